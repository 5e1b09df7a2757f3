//! Statements. Lanes that take another path wait in a mask until their paths join.

use std::mem::take;

use hlslsmith_hlsl::syntax::Node;
use hlslsmith_hlsl::typed::{Expr, ExprKind, Slot, Stmt, StmtKind, Storage, SwitchArm};

use super::inspect::scalar;
use super::lanes::Lanes;
use super::machine::{Machine, Run};
use super::number::Cell;
use super::{Reason, Reliance};

impl<'a> Machine<'a> {
    pub fn block(&mut self, block: &'a [Stmt]) -> Run {
        for stmt in block {
            if self.active.is_empty() {
                break;
            }
            self.steps += self.active.len();
            self.check_budget()?;
            let top = self.stack.top;
            self.enter(stmt.node, |machine| machine.statement(stmt))?;
            self.stack.top = top;
        }
        Ok(())
    }

    fn statement(&mut self, stmt: &'a Stmt) -> Run {
        match &stmt.kind {
            StmtKind::Declare { slot, components, initializer } => {
                self.declare(*slot, *components, initializer.as_ref())?;
            }
            StmtKind::Expr(expr) => self.discard(expr)?,
            StmtKind::Block(block) => self.block(block)?,
            StmtKind::If { condition, then, otherwise } => {
                let others = self.test(condition)?;
                self.block(then)?;
                let done = std::mem::replace(&mut self.active, others);
                self.block(otherwise)?;
                self.active |= done;
            }
            StmtKind::Switch { selector, arms } => self.switch(selector, arms)?,
            StmtKind::Loop { init, condition, test_first, step, body, unroll } => {
                self.block(init)?;
                let limit = match unroll.map(u64::from) {
                    Some(times) => (times, stmt.node, Reason::UnrollLimit),
                    None => (self.options.max_trips, stmt.node, Reason::EndlessLoop),
                };
                self.repeat(condition.as_ref(), *test_first, step.as_ref(), body, limit)?;
            }
            StmtKind::Break => self.frame.broke |= take(&mut self.active),
            StmtKind::Continue => self.frame.continued |= take(&mut self.active),
            StmtKind::Return(value) => {
                if let Some(value) = value {
                    let value = self.full_expression(value)?;
                    self.copy(value, self.frame.result);
                }
                self.frame.returned |= take(&mut self.active);
            }
        }
        Ok(())
    }

    /// Evaluates an expression for its side effects alone.
    fn discard(&mut self, expr: &'a Expr) -> Run {
        match &expr.kind {
            ExprKind::BufferQuery { query, buffer, outputs } if outputs.is_empty() => {
                let handle = self.full_expression(buffer)?;
                self.count(expr.node, *query, handle, false)?
            }
            _ => self.full_expression(expr)?,
        };
        Ok(())
    }

    /// Leaves active the lanes in which the condition holds, and returns the others.
    fn test(&mut self, condition: &'a Expr) -> Run<Lanes> {
        let value = self.full_expression(condition)?;
        Ok(self.keep_where(value))
    }

    pub fn declare(&mut self, slot: Slot, components: usize, initializer: Option<&'a Expr>) -> Run {
        let variable = self.variable(slot, components);
        let mut done = Lanes::default();
        match slot.storage {
            Storage::Shared => return Ok(()),
            Storage::Local => self.fill(variable, Cell::UNINITIALISED),
            Storage::Static => {
                let started = |lane| {
                    self.stack.run(variable, lane).first().is_some_and(|c| c.is_initialised())
                };
                done = self.active.filter(started);
                self.active = self.active - done;
            }
        }
        if let Some(initializer) = initializer {
            let value = self.full_expression(initializer)?;
            self.copy(value, variable);
        } else if slot.storage == Storage::Static {
            self.rules.rely_on(Reliance::StaticsStartAtZero);
            self.fill(variable, Cell::ZERO);
        }
        self.active |= done;
        Ok(())
    }

    fn repeat(
        &mut self,
        condition: Option<&'a Expr>,
        test_first: bool,
        step: Option<&'a Expr>,
        body: &'a [Stmt],
        (most_trips, node, excess): (u64, Node, Reason),
    ) -> Run {
        let outer = (take(&mut self.frame.broke), take(&mut self.frame.continued));
        let top = self.stack.top;
        for iteration in 0u64.. {
            if let Some(condition) = condition.filter(|_| test_first || iteration > 0) {
                let finished = self.test(condition)?;
                self.frame.broke |= finished;
            }
            if iteration == most_trips {
                self.fault_all(node, excess);
            }
            if self.active.is_empty() {
                break;
            }
            self.steps += self.active.len();
            self.loop_iterations += self.active.len();
            self.check_budget()?;
            self.block(body)?;
            self.active |= take(&mut self.frame.continued);
            step.map_or(Ok(()), |step| self.discard(step))?;
            self.stack.top = top;
        }
        self.active = self.frame.broke;
        (self.frame.broke, self.frame.continued) = outer;
        Ok(())
    }

    fn switch(&mut self, selector: &'a Expr, arms: &'a [SwitchArm]) -> Run {
        let (value, scalar) = (self.full_expression(selector)?, scalar(selector));
        // A jump to a label may pass over the declaration of a variable that is in scope there.
        for stmt in arms.iter().flat_map(|arm| &arm.body) {
            if let StmtKind::Declare { slot, components, .. } = stmt.kind
                && slot.storage == Storage::Local
            {
                self.declare(slot, components, None)?;
            }
        }
        let entering = take(&mut self.active);
        let selecting = |machine: &Self, label| {
            entering.filter(|lane| machine.stack.get(value, lane, 0).integer(scalar) == label)
        };
        let labels = arms.iter().filter_map(|arm| arm.label);
        let mut unmatched = labels.fold(entering, |rest, label| rest - selecting(self, label));
        let (outer_broke, outer_continued) = (take(&mut self.frame.broke), self.frame.continued);
        let first =
            entering.iter().next().map(|lane| self.stack.get(value, lane, 0).integer(scalar));
        let diverges = first.is_some_and(|first| selecting(self, first) != entering);
        let was_in_divergent_switch = self.waves.in_divergent_switch;
        self.waves.in_divergent_switch |= diverges;
        let mut fell = false;
        for arm in arms {
            if fell {
                self.rules.rely_on(Reliance::SwitchAsInC);
            }
            self.active |=
                arm.label.map_or_else(|| take(&mut unmatched), |label| selecting(self, label));
            self.block(&arm.body)?;
            fell = !arm.body.is_empty() && !self.active.is_empty();
        }
        self.waves.in_divergent_switch = was_in_divergent_switch;
        if self.frame.continued != outer_continued {
            self.rules.rely_on(Reliance::SwitchAsInC);
        }
        self.active |= unmatched | std::mem::replace(&mut self.frame.broke, outer_broke);
        Ok(())
    }
}
