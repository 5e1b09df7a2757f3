//! `if`, and the jumps and dead blocks that it guards.

use hlslsmith_hlsl::feature::rules::Region;
use hlslsmith_hlsl::feature::{Construct, Enclosure, Subject};
use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_hlsl::syntax::{BinaryOp, Block, Expr, Literal, Stmt, StmtKind};

use crate::frame::UINT;
use crate::generator::{Generator, require};
use crate::goal::{ANY, Goal};
use crate::inputs::Domain;

pub(super) const HINTS: &[(&str, Construct)] =
    &[("branch", Construct::BranchHint), ("flatten", Construct::FlattenHint)];

impl Generator<'_> {
    pub(super) fn branch(&mut self) -> Option<Block> {
        self.may_nest()?;
        let has_else = self.choices.percent(55);
        self.permit(if has_else { Construct::IfElse } else { Construct::If }, Subject::NONE)?;
        let depth = self.choices.one_of([1, 1, 2]);
        let condition = self.condition(depth)?;
        let shared = self
            .some_target()
            .filter(|_| has_else && self.function.path.is_none() && self.choices.percent(35));
        let arm = |g: &mut Self| match shared {
            Some(variable) => {
                let change = g.change(variable)?.into();
                g.ledger.lines += 1;
                Some([vec![change], g.block(0, 1)?].concat())
            }
            None => g.block(1, 3),
        };
        let then = self.within(Region::If, arm)?;
        let otherwise = if has_else { self.within(Region::If, arm)? } else { Block::new() };
        let attributes = self.hint(HINTS);
        Some(vec![Stmt { attributes, ..StmtKind::If { condition, then, otherwise }.into() }])
    }

    /// `if (condition) { .. }`, around what `body` builds.
    pub fn guarded(
        &mut self,
        condition: Expr,
        body: impl FnOnce(&mut Self) -> Option<Block>,
    ) -> Option<Stmt> {
        self.permit(Construct::If, Subject::NONE)?;
        let then = self.within(Region::If, body)?;
        self.ledger.lines += 2;
        Some(StmtKind::If { condition, then, otherwise: Block::new() }.into())
    }

    /// A block behind a test that no input passes, and that the compiler knows nothing of.
    pub(super) fn dead_block(&mut self) -> Option<Block> {
        self.may_nest()?;
        let word = self.input(Domain::Between(0, 3))?;
        let op = self.choices.one_of([BinaryOp::Greater, BinaryOp::Equal]);
        let limit = Expr::uint(self.choices.between(4, 9));
        let test = |g: &mut Self| g.operate(op, (word.clone(), UINT), (limit.clone(), UINT));
        let (condition, unread) = (test(self)?, self.ledger.unread);
        let guarded = self.guarded(condition, |g| {
            let block = g.block(1, 2)?;
            let endless = g.choices.percent(50).then(|| g.retry(2, |g| g.endless_loop(test)));
            Some(block.into_iter().chain(endless.flatten()).collect())
        })?;
        self.ledger.unread |= unread;
        Some(vec![guarded])
    }

    /// It has no exit, or one that is shut wherever `holds` has let it be reached.
    fn endless_loop(&mut self, holds: impl Fn(&mut Self) -> Option<Expr>) -> Option<Stmt> {
        self.permit(Construct::While, Subject::NONE)?;
        let endless = self.within(Region::Loop, |g| {
            let condition =
                if g.choices.percent(50) { Literal::Bool(true).into() } else { holds(g)? };
            Some(StmtKind::While { condition, body: g.block(0, 1)? }.into())
        })?;
        self.permit_traits(&endless).map(|()| endless)
    }

    /// A guarded `break` or `continue`.
    pub(super) fn loop_exit(&mut self) -> Option<Block> {
        let enclosure = self.function.nesting.enclosure();
        require(enclosure != Enclosure::Branch)?;
        let (jump, construct) = if enclosure == Enclosure::Switch || self.choices.percent(55) {
            (StmtKind::Break, Construct::Break(enclosure))
        } else {
            (StmtKind::Continue, Construct::Continue(enclosure))
        };
        self.jump(construct, 3, |_| Some(vec![jump.into()]))
    }

    pub(super) fn early_return(&mut self) -> Option<Block> {
        let construct = Construct::Return(self.function.nesting.enclosure());
        if self.function.call_depth > 0 {
            return self.jump(construct, 3, |g| {
                let value = match g.function.result.clone() {
                    Some(result) if result.ty == UINT.into() && result.bits == ANY => {
                        Some(g.path_so_far().or_else(|| g.value(&result.ty, ANY, 1))?)
                    }
                    Some(result) => Some(g.value(&result.ty, result.bits, 1)?),
                    None => None,
                };
                Some(vec![StmtKind::Return(value).into()])
            });
        }
        // An invocation that leaves `main` early shows little, so few may.
        require(self.ledger.main_may_return && self.function.repeats <= 8 && !self.is_outermost())?;
        self.ledger.main_may_return = false;
        self.jump(construct, 11, |g| {
            let value = g.path_so_far().or_else(|| g.expr(Goal::any(Scalar::Uint), 1))?;
            Some(vec![g.output(None, value)?, StmtKind::Return(None).into()])
        })
    }

    /// Guards a jump so that it is taken once in about `odds` times.
    fn jump(
        &mut self,
        construct: Construct,
        odds: u32,
        leave: impl FnOnce(&mut Self) -> Option<Block>,
    ) -> Option<Block> {
        let is_plain = odds < 4 && self.choices.percent(60);
        let odds = self.choices.between(odds, odds + 2);
        let condition = if is_plain { self.condition(1)? } else { self.rare_condition(odds)? };
        let guarded = self.guarded(condition, |g| {
            g.permit(construct, Subject::NONE)?;
            let mut before = Block::from_iter(g.attempt(Self::mark));
            if g.choices.percent(if before.is_empty() { 40 } else { 15 }) {
                before.extend(g.compound_assignment()?);
            }
            // What is read on the way out is still unused for those who stay.
            let unread = g.ledger.unread;
            let jump = leave(g)?;
            g.ledger.unread |= unread;
            Some([before, jump].concat())
        })?;
        Some(vec![guarded])
    }
}
