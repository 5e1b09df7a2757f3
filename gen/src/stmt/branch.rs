//! `if`, `switch`, and the jumps that they guard.

use hlslsmith_hlsl::feature::rules::Region;
use hlslsmith_hlsl::feature::{Construct, Enclosure, Subject};
use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_hlsl::syntax::{Block, Expr, Stmt, StmtKind, SwitchArm};

use crate::expr::Spelling;
use crate::generator::{Generator, require};
use crate::goal::Goal;

const HINTS: &[(&str, Construct)] =
    &[("branch", Construct::BranchHint), ("flatten", Construct::FlattenHint)];

impl Generator<'_> {
    pub(super) fn branch(&mut self) -> Option<Block> {
        self.may_nest()?;
        let has_else = self.choices.percent(55);
        self.permit(if has_else { Construct::IfElse } else { Construct::If }, Subject::NONE)?;
        let depth = self.choices.one_of([1, 1, 2]);
        let condition = self.condition(depth)?;
        let shared = self.some_target().filter(|_| has_else && self.choices.percent(35));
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

    pub(super) fn switch(&mut self) -> Option<Block> {
        self.may_nest()?;
        self.permit(Construct::Switch, Subject::NONE)?;
        let count = self.choices.between(2, 4);
        let mut selector = self.below(count + 1, 1)?;
        let mut label: fn(u32) -> Expr = Expr::uint;
        if self.choices.percent(40) {
            selector =
                self.cast(selector, Scalar::Uint.into(), Scalar::Int.into(), Spelling::Cast)?;
            label = Expr::count;
        }
        let mut labels: Vec<Option<Expr>> = (0..=count).map(|value| Some(label(value))).collect();
        self.choices.shuffle(&mut labels);
        labels.pop();
        if self.choices.percent(70) {
            let position =
                if self.choices.percent(60) { count - 1 } else { self.choices.below(count) };
            labels[position as usize] = None;
        }
        let may_fall = self.permit(Construct::Fallthrough, Subject::NONE).is_some();
        let mut arms = Vec::new();
        for label in labels {
            let mut body = self.within(Region::Switch, |g| g.block(1, 2))?;
            // A label may not be followed by a declaration, nor jump over one.
            if body.iter().any(|stmt| matches!(stmt.kind, StmtKind::Variable(_))) {
                body = vec![StmtKind::Block(body).into()];
            }
            if !may_fall || arms.len() + 1 == count as usize || self.choices.percent(70) {
                body.push(StmtKind::Break.into());
                self.ledger.lines += 1;
            }
            arms.push(SwitchArm { label, body });
        }
        let attributes = self.hint(HINTS);
        Some(vec![Stmt { attributes, ..StmtKind::Switch { selector, arms }.into() }])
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
            let value = g.expr(Goal::any(Scalar::Uint), 1)?;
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
            let before =
                if g.choices.percent(40) { g.compound_assignment()? } else { Block::new() };
            // What is read on the way out is still unused for those who stay.
            let unread = g.ledger.unread;
            let jump = leave(g)?;
            g.ledger.unread |= unread;
            Some([before, jump].concat())
        })?;
        Some(vec![guarded])
    }
}
