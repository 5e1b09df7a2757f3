//! Policies: ways of making expressions alike, so that an optimiser finds something to combine.

use hlslsmith_hlsl::feature::Context;
use hlslsmith_hlsl::syntax::BinaryOp::*;
use hlslsmith_hlsl::syntax::Expr;
use hlslsmith_hlsl::syntax::UnaryOp::*;

use super::Request;
use crate::generator::{Generator, Production, productions, require};
use crate::goal::Goal;
use crate::profile::Switch;

/// Constants that stand near each other are the ones that meet.
const RECENT_CONSTANTS: usize = 6;

/// Operators that an optimiser's rules relate.
#[derive(Clone, Copy)]
pub enum Family {
    Sums,
    Products,
    Polynomials,
    Bits,
    Shifts,
    Choices,
}

/// An expression that may stand again while its variables are in scope.
pub struct Subexpression {
    expr: Expr,
    goal: Goal,
    context: Context,
    first_variable: usize,
    /// The last variable that was in scope, and how it is written.
    newest: (usize, Expr),
}

impl Family {
    fn operations(self) -> &'static [Production<Request, Expr>] {
        match self {
            Self::Sums => productions! {
                3 => |g, r| g.binary(Add, r),
                3 => |g, r| g.binary(Subtract, r),
                2 => |g, r| g.unary(Negate, r),
            },
            Self::Products => productions! {
                4 => |g, r| g.binary(Multiply, r),
                3 => |g, r| g.binary(Divide, r),
                1 => |g, r| g.binary(Remainder, r),
                2 => |g, r| g.unary(Negate, r),
            },
            Self::Polynomials => productions! {
                3 => |g, r| g.binary(Add, r),
                2 => |g, r| g.binary(Subtract, r),
                4 => |g, r| g.binary(Multiply, r),
            },
            Self::Bits => productions! {
                3 => |g, r| g.binary(BitAnd, r),
                3 => |g, r| g.binary(BitOr, r),
                3 => |g, r| g.binary(BitXor, r),
                2 => |g, r| g.unary(Complement, r),
            },
            Self::Shifts => productions! {
                3 => |g, r| g.binary(ShiftLeft, r),
                3 => |g, r| g.binary(ShiftRight, r),
                2 => |g, r| g.binary(BitAnd, r),
                1 => |g, r| g.binary(BitOr, r),
            },
            Self::Choices => productions! {
                4 => |g, r| g.conditional(r),
                4 => |g, r| g.comparison(r),
                2 => |g, r| g.short_circuit(LogicalAnd, r),
                2 => |g, r| g.short_circuit(LogicalOr, r),
                1 => |g, r| g.unary(Not, r),
            },
        }
    }
}

impl Generator<'_> {
    /// For one statement, and all those within it.
    pub fn some_family(&mut self) -> Option<Family> {
        use Family::*;
        require(self.is_on(Switch::Policies) && self.choices.percent(35))?;
        Some(self.choices.one_of([Sums, Products, Polynomials, Bits, Shifts, Choices]))
    }

    pub(super) fn operation_of_family(&mut self, request: Request) -> Option<Expr> {
        let family = self.function.family.filter(|_| self.choices.percent(90))?;
        self.produce(family.operations(), request)
    }

    /// A number other than zero that meets the goal, made from one that a literal has had.
    pub(super) fn related_number(&mut self, goal: Goal, greatest: i128) -> Option<i128> {
        require(self.is_on(Switch::Policies) && self.choices.percent(50))?;
        let recent = &self.constants[self.constants.len().saturating_sub(RECENT_CONSTANTS)..];
        let base = self.choices.pick(recent)?;
        let top_bit = 1 << base.ilog2();
        let relatives = [
            base,
            base,
            -base,
            !base,
            base + 1,
            base - 1,
            2 * base,
            base / 2,
            top_bit,
            2 * top_bit - 1,
        ];
        let number = self.choices.one_of(relatives);
        let number = if goal.wraps() { number & greatest } else { number };
        let least = if goal.may_be_negative() { -greatest } else { 1 };
        (number != 0 && (least..=greatest).contains(&number)).then_some(number)
    }

    pub(super) fn remember(&mut self, expr: &Expr, goal: Goal) {
        if self.is_on(Switch::Policies)
            && !self.function.is_folding
            && let Some(newest) = self.variables.last()
        {
            self.subexpressions.push(Subexpression {
                expr: expr.clone(),
                goal,
                context: self.function.nesting.context(),
                first_variable: self.function.first_variable,
                newest: (self.variables.len() - 1, newest.root.clone()),
            });
        }
    }

    /// Sometimes an earlier expression that meets the goal.
    pub(super) fn reuse(&mut self, goal: Goal) -> Option<Expr> {
        let function = &self.function;
        let is_free = !function.is_folding && !function.is_indexing && self.ledger.reserved == 0;
        let chance = if goal.is_bool() { 30 } else { 12 };
        require(is_free && self.is_on(Switch::Policies) && self.choices.percent(chance))?;
        let fits = |it: &&Subexpression| {
            let (position, root) = &it.newest;
            it.goal.ty == goal.ty
                && it.goal.bits <= goal.bits
                && (it.context, it.first_variable)
                    == (function.nesting.context(), function.first_variable)
                && self.variables.get(*position).is_some_and(|variable| variable.root == *root)
        };
        let recent: Vec<_> = self.subexpressions.iter().rev().filter(fits).take(4).collect();
        Some(self.choices.pick(&recent)?.expr.clone())
    }
}
