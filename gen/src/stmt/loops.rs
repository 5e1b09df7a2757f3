//! Loops with a counter that their body cannot change, so that each ends.

use hlslsmith_hlsl::feature::rules::Region;
use hlslsmith_hlsl::feature::{Access, Construct, Context, Subject};
use hlslsmith_hlsl::numeric::{Numeric, Scalar, Shape};
use hlslsmith_hlsl::syntax::BinaryOp::{self, *};
use hlslsmith_hlsl::syntax::{Block, Expr, Literal, StepOp, Stmt, StmtKind, Variable};

use super::induction::Induction;
use crate::expr::{Spelling, literal_of};
use crate::frame::UINT;
use crate::generator::{Generator, require};
use crate::profile::Switch;
use crate::types::is_matrix;
use crate::variables::Binding;

/// For one invocation, over all loops. Some devices silently cap the total over a dispatch.
const MAX_ITERATIONS: u32 = 150;
/// How often one statement may run. Values grow each time, and must stay in range.
const MAX_REPEATS: u32 = 32;
/// Of any loop that is meant to end. With long loops, the two limits above are raised by as much.
pub const MAX_TRIPS: u32 = 320;
const MAX_UNROLLED_TRIPS: u32 = 16;

const LOOP_HINT: (&str, Construct) = ("loop", Construct::LoopHint);
const UNROLL_HINT: (&str, Construct) = ("unroll", Construct::UnrollHint);

#[derive(Clone, Copy, PartialEq)]
enum Form {
    For,
    /// With its counter declared before it, so that the exit value can be used.
    ForAfterDeclaration,
    While,
    DoWhile,
    /// `while (true)` or `for (;;)`, with the test in the body.
    Unconditional(Construct),
}

impl Form {
    /// The other forms count before they test, and would run past a test that fails at once.
    fn tests_first(self) -> bool {
        !matches!(self, Self::DoWhile | Self::Unconditional(_))
    }
}

/// Which end of the counter's way depends on the inputs.
#[derive(Clone, Copy, PartialEq)]
enum Length {
    Fixed,
    ByStart,
    ByBound,
}

struct Counter {
    expr: Expr,
    ty: Numeric,
    variable: usize,
}

fn negated(comparison: BinaryOp) -> BinaryOp {
    match comparison {
        Less => GreaterEqual,
        LessEqual => Greater,
        Greater => LessEqual,
        GreaterEqual => Less,
        Equal => NotEqual,
        _ => Equal,
    }
}

fn mirrored(comparison: BinaryOp) -> BinaryOp {
    match comparison {
        Less => Greater,
        LessEqual => GreaterEqual,
        Greater => Less,
        GreaterEqual => LessEqual,
        other => other,
    }
}

impl Generator<'_> {
    pub fn some_loop(&mut self) -> Option<Block> {
        self.may_nest()?;
        let is_nested = self.function.nesting.context() == Context::Loop;
        require(!is_nested || self.is_on(Switch::NestedLoops) || self.function.path.is_some())?;
        let is_rich = self.sometimes(Switch::RichLoops, 85);
        let form = match self.choices.below(if is_rich { 14 } else { 10 }) {
            0..6 => Form::For,
            6..8 => Form::While,
            8..10 => Form::DoWhile,
            10..12 => Form::ForAfterDeclaration,
            _ => Form::Unconditional(self.choices.one_of([Construct::While, Construct::For])),
        };
        let trips = match self.choices.below(20) {
            0..7 if self.is_on(Switch::LongLoops) => {
                let most = self.choices.one_of([16, 40, MAX_TRIPS]);
                self.choices.between(6, most)
            }
            7 if form.tests_first() && self.is_on(Switch::DeadCode) => 0,
            8 if is_rich => 1,
            _ => self.choices.one_of([2, 3, 3, 4, 4, 5]),
        };
        self.enter_loop(trips)?;
        let induction = if is_rich {
            self.retry(8, |g| g.some_induction(trips))?
        } else {
            let is_signed = self.sometimes(Switch::Signed, 50);
            Induction::plain(if is_signed { Scalar::Int } else { Scalar::Uint }, trips)
        };
        let length = match self.choices.below(10) {
            _ if induction.stride().is_none() || trips < 2 => Length::Fixed,
            0..5 => Length::Fixed,
            // A bound is read anew on each trip, so the counter could miss one that it must equal.
            5..8 if !matches!(induction.test.0, Equal | NotEqual) => Length::ByBound,
            _ if is_rich => Length::ByStart,
            _ => Length::ByBound,
        };
        self.loop_of(form, &induction, length, is_rich)
    }

    /// Accounts for a loop of so many trips at this point.
    pub(super) fn enter_loop(&mut self, trips: u32) -> Option<()> {
        require(self.function.repeats * trips <= MAX_REPEATS + self.room_for_long_loops())?;
        self.spend_iterations(trips)
    }

    /// Accounts for something that runs `count` iterations each time this point is reached.
    pub fn spend_iterations(&mut self, count: u32) -> Option<()> {
        self.ledger.iterations += self.function.repeats * count;
        require(self.ledger.iterations <= MAX_ITERATIONS + self.room_for_long_loops())
    }

    fn room_for_long_loops(&self) -> u32 {
        if self.is_on(Switch::LongLoops) { MAX_TRIPS } else { 0 }
    }

    fn loop_of(
        &mut self,
        form: Form,
        induction: &Induction,
        length: Length,
        is_rich: bool,
    ) -> Option<Block> {
        let construct = match form {
            Form::For | Form::ForAfterDeclaration => Construct::For,
            Form::While => Construct::While,
            Form::DoWhile => Construct::DoWhile,
            Form::Unconditional(construct) => construct,
        };
        self.permit(construct, Subject::NONE)?;
        let choices = induction.trips() + u32::from(form.tests_first());
        let declare = |g: &mut Self| {
            let start = match length {
                Length::ByStart => g.some_way_from(induction, induction.values[0], choices)?,
                _ => literal_of(induction.scalar, induction.values[0]),
            };
            g.counter(induction, start, form != Form::For)
        };
        let outer = if form == Form::For { None } else { Some(declare(self)?) };
        let mut block =
            Block::from_iter(outer.as_ref().map(|(_, declaration)| declaration.clone()));
        let exit_value = outer.as_ref().map(|(counter, _)| counter.variable);
        let kind = self.within(Region::Loop, |g| {
            let (counter, init) = match outer {
                Some((counter, _)) => {
                    g.permit(Construct::Carried, counter.ty).map(|()| (counter, vec![]))?
                }
                None => declare(g).map(|(counter, declaration)| (counter, vec![declaration]))?,
            };
            let (op, bound) = induction.test;
            let bound = if length == Length::ByBound {
                g.ledger.reserved |= 1 << counter.variable;
                let nearest = bound - i128::from(choices - 1) * induction.stride()?;
                let bound = g.some_way_from(induction, nearest, choices)?;
                g.ledger.reserved &= !(1 << counter.variable);
                bound
            } else {
                literal_of(induction.scalar, bound)
            };
            let op = if matches!(form, Form::Unconditional(_)) { negated(op) } else { op };
            let [own, bound] = [counter.expr.clone(), bound].map(|it| (it, counter.ty));
            let mut condition = match is_rich && g.choices.percent(15) {
                true => g.operate(mirrored(op), bound, own)?,
                false => g.operate(op, own, bound)?,
            };
            if matches!(form, Form::While | Form::DoWhile) && g.sometimes(Switch::Conditionals, 30)
            {
                let (also, bool) = (g.condition(1)?, Scalar::Bool.into());
                condition = g.operate(LogicalAnd, (condition, bool), (also, bool))?;
            }
            g.function.repeats *= induction.trips().max(1);
            let mut step = g.advance(&counter, induction.step)?;
            if is_rich
                && g.choices.percent(35)
                && let Some(companion) = g.attempt(|g| g.companion_step(counter.variable))
            {
                step = Expr::binary(Comma, step, companion);
            }
            let is_empty = is_rich && g.choices.percent(8);
            if matches!(form, Form::For | Form::ForAfterDeclaration) {
                let body = if is_empty { Block::new() } else { g.loop_body(induction.trips())? };
                return Some(StmtKind::For {
                    init,
                    condition: Some(condition),
                    step: Some(step),
                    body,
                });
            }
            // These count first, so that `continue` cannot skip the step or the test.
            let mut body = vec![step.into()];
            if let Form::Unconditional(_) = form {
                if g.choices.percent(50) {
                    body.extend(g.compound_assignment()?);
                }
                body.push(
                    g.break_if(std::mem::replace(&mut condition, Literal::Bool(true).into()))?,
                );
                body.extend(
                    g.attempt(Self::early_return)
                        .or_else(|| g.attempt(Self::loop_exit))
                        .into_iter()
                        .flatten(),
                );
            }
            if !is_empty {
                body.extend(g.loop_body(induction.trips())?);
            }
            Some(match construct {
                Construct::While => StmtKind::While { condition, body },
                Construct::DoWhile => StmtKind::DoWhile { body, condition },
                _ => StmtKind::For { init, condition: None, step: None, body },
            })
        })?;
        // Nothing in its header would tell DXC that it cannot unroll a loop with a run-time start.
        let may_unroll = length != Length::ByStart && induction.trips() <= MAX_UNROLLED_TRIPS;
        block.push(self.hinted_loop(kind, may_unroll)?);
        if let Some(counter) = exit_value.filter(|_| is_rich && self.choices.percent(75)) {
            self.wrote(counter);
        }
        Some(block)
    }

    pub(super) fn hinted_loop(&mut self, kind: StmtKind, may_unroll: bool) -> Option<Stmt> {
        let hints: &[_] = if may_unroll {
            &[LOOP_HINT, UNROLL_HINT, UNROLL_HINT, UNROLL_HINT]
        } else {
            &[LOOP_HINT]
        };
        let mut stmt = Stmt::from(kind);
        let is_allowed = self.attempt(|g| {
            stmt.attributes = g.hint(hints);
            g.permit_traits(&stmt)
        });
        if is_allowed.is_none() {
            stmt.attributes.clear();
        }
        self.permit_traits(&stmt).map(|()| stmt)
    }

    pub(super) fn break_if(&mut self, condition: Expr) -> Option<Stmt> {
        self.guarded(condition, |g| {
            g.permit(Construct::Break(g.function.nesting.enclosure()), Subject::NONE)?;
            Some(vec![StmtKind::Break.into()])
        })
    }

    /// `first`, or up to `choices - 1` strides beyond it, as the inputs have it.
    fn some_way_from(&mut self, induction: &Induction, first: i128, choices: u32) -> Option<Expr> {
        let (stride, ty) = (induction.stride()?, Numeric::from(induction.scalar));
        require(induction.can_hold(first))?;
        let constant = |value| (literal_of(ty.scalar, value), ty);
        let strides = self.below(choices, 0)?;
        let mut way = self.cast(strides, UINT, ty, Spelling::Cast)?;
        if stride.abs() > 1 {
            way = self.operate(Multiply, (way, ty), constant(stride.abs()))?;
        }
        match (first, stride > 0) {
            (0, true) => Some(way),
            (_, true) => self.operate(Add, constant(first), (way, ty)),
            (_, false) => self.operate(Subtract, constant(first), (way, ty)),
        }
    }

    /// The step of a second induction variable, which is any scalar that outlives the loop.
    fn companion_step(&mut self, counter: usize) -> Option<Expr> {
        let is_scalar = |it: &Binding| it.ty.numeric().is_some_and(|ty| ty.shape == Shape::Scalar);
        let variable = self.some_variable(Access::Pass, |_, it| u32::from(is_scalar(it)))?;
        self.function.favourite = Some(counter);
        let (step, goal) = self.compound(variable, 0)?;
        self.function.favourite = None;
        self.permit(Construct::Binary(Comma), goal.ty).map(|()| step)
    }

    /// An outermost loop begins by changing a matrix, or failing that by reading one.
    fn loop_body(&mut self, trips: u32) -> Option<Block> {
        let mut body = Block::new();
        let is_long = trips > MAX_REPEATS;
        if self.function.nesting.depth() == 1 && self.choices.percent(if is_long { 30 } else { 85 })
        {
            body.extend(self.retry(3, Self::use_matrix).map(Stmt::from));
        }
        self.ledger.lines += body.len() as u32;
        let least = if is_long { 1 } else { 2 - body.len() as u32 };
        body.extend(self.block(least, if is_long { 2 } else { 4 })?);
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

    /// `outlives` is whether it is read at its exit value too.
    fn counter(
        &mut self,
        induction: &Induction,
        start: Expr,
        outlives: bool,
    ) -> Option<(Counter, Stmt)> {
        let (scalar, name) = (induction.scalar, self.fresh_name("i"));
        self.permit(Construct::Local, scalar)?;
        let binding = Binding::new(&name, scalar.into(), induction.bits(), self.local_residence());
        let variable =
            self.bind(Binding { below: induction.below(outlives), ..binding.read_only() })?;
        self.ledger.unread &= !(1 << variable);
        let declaration = Variable::new(scalar, &name, Some(start));
        Some((Counter { expr: Expr::name(name), ty: scalar.into(), variable }, declaration.into()))
    }

    fn advance(&mut self, counter: &Counter, (op, amount): (BinaryOp, i128)) -> Option<Expr> {
        let steps = match (op, amount) {
            (Add, 1) => Some([StepOp::PostIncrement, StepOp::PreIncrement]),
            (Subtract, 1) => Some([StepOp::PostDecrement, StepOp::PreDecrement]),
            _ => None,
        };
        let step = steps.map(|steps| self.choices.one_of(steps));
        step.and_then(|step| self.stepped(step, counter.expr.clone(), counter.ty)).or_else(|| {
            self.permit_operator(op, true, counter.ty, counter.ty)?;
            let amount = literal_of(counter.ty.scalar, amount);
            Some(Expr::assign(Some(op), counter.expr.clone(), amount))
        })
    }

    /// `for (uint i = 0u; i < trips; i++)`, around what `body` builds of the counter.
    pub fn counted(
        &mut self,
        trips: u32,
        body: impl FnOnce(&mut Self, Expr) -> Option<Block>,
    ) -> Option<Stmt> {
        self.permit(Construct::For, Subject::NONE)?;
        self.within(Region::Loop, |g| {
            let induction = Induction::plain(Scalar::Uint, trips);
            let (counter, declaration) = g.counter(&induction, Expr::uint(0), false)?;
            let condition =
                Some(g.operate(Less, (counter.expr.clone(), UINT), (Expr::uint(trips), UINT))?);
            let step = Some(g.advance(&counter, induction.step)?);
            g.function.repeats *= trips;
            let body = body(g, counter.expr)?;
            Some(StmtKind::For { init: vec![declaration], condition, step, body }.into())
        })
    }
}
