//! Expressions: the table of productions, and the leaves.

mod aggregate;
mod construct;
mod convert;
mod idiom;
mod idioms;
mod intrinsic;
mod literal;
mod operator;
mod packed;
mod part;
mod policy;

use hlslsmith_hlsl::feature::{Access, Construct};
use hlslsmith_hlsl::numeric::{Scalar, Shape};
use hlslsmith_hlsl::syntax::BinaryOp::*;
use hlslsmith_hlsl::syntax::UnaryOp::*;
use hlslsmith_hlsl::syntax::{Expr, ExprKind};

pub use self::convert::Spelling;
pub use self::literal::{float_literal, literal_of};
pub use self::part::component_name;
pub use self::policy::{Family, Subexpression};
use crate::generator::{Generator, Production, productions, require};
use crate::goal::Goal;
use crate::profile::Switch;

/// A goal, and how many levels of operations may lie below the one being built.
#[derive(Clone, Copy)]
pub struct Request {
    pub goal: Goal,
    pub depth: u32,
}

/// Every operation that yields a scalar, vector or matrix. A row that does not apply to the type
/// asked for says so by returning `None`.
const OPERATIONS: &[Production<Request, Expr>] = productions! {
    14 => |g, r| g.binary(Add, r),
    10 => |g, r| g.binary(Subtract, r),
    10 => |g, r| g.binary(Multiply, r),
    5 if Division => |g, r| g.binary(Divide, r),
    4 if Division => |g, r| g.binary(Remainder, r),
    3 if Bitwise => |g, r| g.binary(BitAnd, r),
    3 if Bitwise => |g, r| g.binary(BitOr, r),
    6 if Bitwise => |g, r| g.binary(BitXor, r),
    3 if Bitwise => |g, r| g.binary(ShiftLeft, r),
    3 if Bitwise => |g, r| g.binary(ShiftRight, r),
    2 if Bitwise => |g, r| g.unary(Complement, r),
    4 => |g, r| g.unary(Negate, r),
    1 => |g, r| g.unary(Plus, r),
    5 => |g, r| g.unary(Not, r),
    45 => |g, r| g.comparison(r),
    6 if Conditionals => |g, r| g.short_circuit(LogicalAnd, r),
    6 if Conditionals => |g, r| g.short_circuit(LogicalOr, r),
    6 if Conditionals => |g, r| g.conditional(r),
    9 if Folding => |g, r| g.chain(r),
    30 if Idioms => |g, r| g.idiom(r),
    4 if BoolArithmetic => |g, r| g.bool_arithmetic(r),
    24 => |g, r| g.intrinsic(r),
    9 => |g, r| g.product(r),
    8 if BitCasts => |g, r| g.through_bits(r),
    6 if Doubles => |g, r| g.double_from_words(r),
    14 if SixteenBits => |g, r| g.half_dot_product(r),
    9 => |g, r| g.element_cast(r),
    4 => |g, r| g.reshaped(r),
    5 if FlatCasts => |g, r| g.flat_cast(&r.goal.ty.into(), r.goal.bits),
    7 => |g, r| g.constructor(r),
    5 if Helpers => |g, r| g.pure_call(r.goal.into()),
};

impl Generator<'_> {
    /// An expression of exactly the goal's type that depends on a run-time value, with at most
    /// `depth` levels of operations.
    pub fn expr(&mut self, goal: Goal, depth: u32) -> Option<Expr> {
        if let Some(reused) = self.reuse(goal) {
            return Some(reused);
        }
        if depth > 0 && self.fuel > 0 {
            let (request, has_effect) =
                (Request { goal, depth: depth - 1 }, self.function.effect.is_some());
            let of_family = self.operation_of_family(request);
            if let Some(expr) = of_family.or_else(|| self.produce(OPERATIONS, request)) {
                if !has_effect {
                    self.remember(&expr, goal);
                }
                return Some(expr);
            }
        }
        self.leaf(goal)
    }

    /// The operand that makes an operation depend on a run-time value.
    pub fn operand(&mut self, goal: Goal, depth: u32) -> Option<Expr> {
        let depth = if self.choices.percent(45) { 0 } else { depth };
        self.expr(goal, depth)
    }

    /// A further operand, which may be a constant.
    pub fn other_operand(&mut self, goal: Goal, depth: u32) -> Option<Expr> {
        let chance = if goal.shape().components() > 4 { 4 } else { 25 };
        if !goal.is_bool()
            && self.choices.percent(chance)
            && let Some(constant) = self.attempt(|g| g.constant(goal))
        {
            return Some(constant);
        }
        self.operand(goal, depth)
    }

    /// A literal, or an operation on literals for the compiler to fold.
    pub fn constant(&mut self, goal: Goal) -> Option<Expr> {
        if self.function.is_folding || !self.sometimes(Switch::Folding, 40) {
            return self.literal(goal);
        }
        self.function.is_folding = true;
        let depth = u32::from(self.sometimes(Switch::Policies, 50));
        let call = self.choices.percent(40).then(|| self.intrinsic(Request { goal, depth }));
        let folded = call.flatten().or_else(|| self.expr(goal, 1 + depth))?;
        self.function.is_folding = false;
        Some(folded)
    }

    fn leaf(&mut self, goal: Goal) -> Option<Expr> {
        if self.function.is_folding {
            return self.literal(goal);
        }
        let is_scalar = goal.shape() == Shape::Scalar;
        let request = Request { goal, depth: 0 };
        self.attempt(|g| g.side_effect(goal))
            .or_else(|| {
                self.attempt(|g| {
                    require(g.sometimes(Switch::ScatteredAccess, 8)).and_then(|()| g.load(goal))
                })
            })
            .or_else(|| self.retry(3, |g| g.some_source(goal).and_then(|v| g.read(v, goal))))
            .or_else(|| {
                self.attempt(|g| require(goal.is_bool()).and_then(|()| g.comparison(request)))
            })
            .or_else(|| self.attempt(|g| require(!is_scalar).and_then(|()| g.constructor(request))))
            .or_else(|| self.attempt(|g| g.load(goal)))
    }

    /// The value of a variable or of a part of it, made to meet the goal.
    pub fn read(&mut self, variable: usize, goal: Goal) -> Option<Expr> {
        let place = self.descend(variable, Access::Read, |_| false)?;
        let (expr, own) = self.number_in(place)?;
        // Nearly every number is true, and a splat is a poor stand-in for a whole value.
        require(own.is_bool() || !goal.is_bool())?;
        require(
            own.shape() == goal.shape() || own.shape() != Shape::Scalar || self.choices.percent(25),
        )?;
        self.coerce(expr, own.likely_within(goal), goal, Spelling::Cast)
    }

    fn side_effect(&mut self, goal: Goal) -> Option<Expr> {
        let (expr, own) = self.function.effect.take()?;
        self.permit(Construct::SideEffect, own.ty)?;
        require(!goal.is_bool())?;
        self.coerce(expr, own, goal, Spelling::Cast)
    }

    /// A `bool` that is true for some inputs and false for others.
    pub fn condition(&mut self, depth: u32) -> Option<Expr> {
        if let Some(decision) = self.attempt(Self::decision) {
            return Some(decision);
        }
        if self.sometimes(Switch::ImplicitCasts, 8) {
            return self.converted(Goal::new(Scalar::Bool, 1), 0, Spelling::Implicit);
        }
        self.expr(Goal::new(Scalar::Bool, 1), depth)
    }

    /// A `bool` that is seldom true, for a jump that should leave later code alive.
    pub fn rare_condition(&mut self, odds: u32) -> Option<Expr> {
        let value = self.below(odds, 1)?;
        let wanted = Expr::uint(self.choices.below(odds));
        self.operate(Equal, (value, Scalar::Uint.into()), (wanted, Scalar::Uint.into()))
    }

    /// A `uint` that is certainly less than `bound`.
    pub fn below(&mut self, bound: u32, depth: u32) -> Option<Expr> {
        let ty = Scalar::Uint.into();
        let value = self.operand(Goal::any(Scalar::Uint), depth)?;
        let masks = bound.is_power_of_two() && self.choices.percent(60);
        let (op, constant) = if masks { (BitAnd, bound - 1) } else { (Remainder, bound) };
        self.operate(op, (value, ty), (Expr::uint(constant), ty))
    }

    /// An idiom as the whole of an expression.
    pub fn some_idiom(&mut self, goal: Goal) -> Option<Expr> {
        self.idiom(Request { goal, depth: 1 })
    }

    fn conditional(&mut self, Request { goal, depth }: Request) -> Option<Expr> {
        self.permit(Construct::Conditional, goal.ty)?;
        let condition = Box::new(self.condition(depth.max(1))?);
        let then = Box::new(self.operand(goal, depth)?);
        let otherwise = Box::new(self.other_operand(goal, depth)?);
        require(then != otherwise)?;
        Some(ExprKind::Conditional { condition, then, otherwise }.into())
    }

    /// A goal that some variable meets with no guard, for values that are only compared.
    pub fn some_subject(&mut self, shape: Shape) -> Goal {
        let wanted = Goal::any(self.some_numeric_of(shape));
        let like = self.some_source(wanted).map(|variable| &self.variables[variable]);
        let own = like.and_then(|like| Some(Goal::new(like.ty.innermost().numeric()?, like.bits)));
        own.map(|own| own.with_shape(shape)).filter(|own| self.has_type(own.ty)).unwrap_or(wanted)
    }
}
