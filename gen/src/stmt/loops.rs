//! Loops. Each has a counter that its body cannot change, so each ends.

use hlslsmith_hlsl::feature::rules::{Region, is_constant};
use hlslsmith_hlsl::feature::{Access, Construct, Context, Subject};
use hlslsmith_hlsl::numeric::{Numeric, Scalar};
use hlslsmith_hlsl::syntax::{BinaryOp, Block, Expr, ExprKind, StepOp, Stmt, StmtKind, Variable};

use crate::expr::{Spelling, literal_of};
use crate::generator::{Generator, require};
use crate::goal::SMALL;
use crate::profile::Switch;
use crate::types::is_matrix;
use crate::variables::Binding;

/// For one invocation, over all loops. Some devices silently cap the total over a dispatch.
const MAX_ITERATIONS: u32 = 150;

/// How often one statement may run. Values grow each time, and must stay in range.
const MAX_REPEATS: u32 = 32;

const LOOP_HINT: (&str, Construct) = ("loop", Construct::LoopHint);
const UNROLL_HINT: (&str, Construct) = ("unroll", Construct::UnrollHint);

#[derive(Clone)]
pub struct Counter {
    pub expr: Expr,
    ty: Numeric,
    variable: usize,
}

impl Generator<'_> {
    pub fn some_loop(&mut self) -> Option<Block> {
        self.may_nest()?;
        require(
            self.function.nesting.context() != Context::Loop || self.is_on(Switch::NestedLoops),
        )?;
        let trips = self.choices.one_of([2, 3, 3, 4, 4, 5]);
        require(self.function.repeats * trips <= MAX_REPEATS)?;
        self.spend_iterations(trips)?;
        let scalar = if self.sometimes(Switch::Signed, 50) { Scalar::Int } else { Scalar::Uint };
        let mut statements = match self.choices.below(10) {
            0..3 => vec![self.counted(scalar, trips, true, |g, _| g.loop_body())?],
            3..6 => vec![self.counted(scalar, trips, false, |g, _| g.loop_body())?],
            6..8 => self.uncounted(Construct::While, scalar, trips)?,
            _ => self.uncounted(Construct::DoWhile, scalar, trips)?,
        };
        let last = statements.last_mut()?;
        // DXC's DXIL path refuses to unroll a loop whose length it cannot tell.
        let is_fixed = matches!(&last.kind, StmtKind::For { condition: Some(condition), .. } if has_constant_bound(condition));
        last.attributes =
            self.hint(if is_fixed { &[LOOP_HINT, UNROLL_HINT, UNROLL_HINT] } else { &[LOOP_HINT] });
        Some(statements)
    }

    /// Accounts for something that runs `count` iterations each time this point is reached.
    pub fn spend_iterations(&mut self, count: u32) -> Option<()> {
        self.ledger.iterations += self.function.repeats * count;
        require(self.ledger.iterations <= MAX_ITERATIONS)
    }

    /// An outermost loop begins by changing a matrix, or failing that by reading one.
    fn loop_body(&mut self) -> Option<Block> {
        let mut body = Block::new();
        if self.function.nesting.depth() == 1 && self.choices.percent(85) {
            body.extend(self.retry(3, Self::use_matrix).map(Stmt::from));
        }
        self.ledger.lines += body.len() as u32;
        body.extend(self.block(2 - body.len() as u32, 4)?);
        Some(body)
    }

    fn use_matrix(&mut self) -> Option<Expr> {
        let matrix =
            self.some_variable(Access::Write, |_, variable| u32::from(is_matrix(&variable.ty)))?;
        self.attempt(|g| g.change(matrix)).or_else(|| {
            let target = self.some_target()?;
            self.ledger.unread |= 1 << matrix;
            self.function.favourite = Some(matrix);
            let change = self.compound(target, 1)?.0;
            self.function.favourite = None;
            (!self.is_unread(matrix)).then_some(change)
        })
    }

    /// Declares a counter that starts at 0 and stays below `below` wherever it is read.
    fn counter(&mut self, scalar: Scalar, below: u32) -> Option<(Counter, Stmt)> {
        self.permit(Construct::Local, scalar)?;
        let name = self.fresh_name("i");
        let binding = Binding::new(&name, scalar.into(), SMALL, self.local_residence()).read_only();
        let variable = self.bind(Binding { below: Some(below), ..binding })?;
        self.ledger.unread &= !(1 << variable);
        let declaration = Variable::new(scalar, &name, Some(literal_of(scalar, 0)));
        Some((Counter { expr: Expr::name(name), ty: scalar.into(), variable }, declaration.into()))
    }

    /// `counter < bound`, where the bound is `trips` or a run-time value no greater.
    fn goes_on(&mut self, counter: &Counter, trips: u32, is_fixed: bool) -> Option<Expr> {
        let bound = if is_fixed {
            literal_of(counter.ty.scalar, trips.into())
        } else {
            self.ledger.reserved |= 1 << counter.variable;
            let bound = self.below(trips + 1, 0)?;
            self.ledger.reserved &= !(1 << counter.variable);
            self.cast(bound, Scalar::Uint.into(), counter.ty, Spelling::Cast)?
        };
        self.operate(BinaryOp::Less, (counter.expr.clone(), counter.ty), (bound, counter.ty))
    }

    fn advance(&mut self, counter: &Counter) -> Option<Expr> {
        let op = self.choices.one_of([StepOp::PostIncrement, StepOp::PreIncrement]);
        self.stepped(op, counter.expr.clone(), counter.ty).or_else(|| {
            self.permit_operator(BinaryOp::Add, true, counter.ty, counter.ty)?;
            let one = literal_of(counter.ty.scalar, 1);
            Some(Expr::assign(Some(BinaryOp::Add), counter.expr.clone(), one))
        })
    }

    /// A `for` loop of at most `trips` iterations, or if `is_fixed` exactly that many.
    pub fn counted(
        &mut self,
        scalar: Scalar,
        trips: u32,
        is_fixed: bool,
        body: impl FnOnce(&mut Self, Expr) -> Option<Block>,
    ) -> Option<Stmt> {
        self.permit(Construct::For, Subject::NONE)?;
        self.within(Region::Loop, |g| {
            let (counter, declaration) = g.counter(scalar, trips)?;
            let (condition, step) =
                (Some(g.goes_on(&counter, trips, is_fixed)?), Some(g.advance(&counter)?));
            g.function.repeats *= trips;
            let body = body(g, counter.expr)?;
            Some(StmtKind::For { init: vec![declaration], condition, step, body }.into())
        })
    }

    /// A `while` or `do` loop, which counts first so that `continue` cannot skip it.
    fn uncounted(&mut self, form: Construct, scalar: Scalar, trips: u32) -> Option<Block> {
        self.permit(form, Subject::NONE)?;
        let (counter, declaration) = self.counter(scalar, trips + 1)?;
        let repeated = self.within(Region::Loop, |g| {
            g.permit(Construct::Carried, scalar)?;
            let is_fixed = g.choices.percent(60);
            let mut condition = g.goes_on(&counter, trips, is_fixed)?;
            if is_fixed && g.sometimes(Switch::Conditionals, 60) {
                let bool = Scalar::Bool.into();
                let also = g.condition(1)?;
                condition = g.operate(BinaryOp::LogicalAnd, (condition, bool), (also, bool))?;
            }
            g.function.repeats *= trips;
            let body = [vec![g.advance(&counter)?.into()], g.loop_body()?].concat();
            let is_while = form == Construct::While;
            Some(if is_while {
                StmtKind::While { condition, body }
            } else {
                StmtKind::DoWhile { body, condition }
            })
        })?;
        Some(vec![declaration, repeated.into()])
    }
}

fn has_constant_bound(condition: &Expr) -> bool {
    matches!(&condition.kind, ExprKind::Binary { right, .. } if is_constant(right))
}
