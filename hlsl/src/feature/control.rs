//! What a loop or a switch counts as, besides its kind.

use super::Construct;
use super::rules::is_constant;
use crate::syntax::visit::Visit;
use crate::syntax::{Expr, ExprKind, Literal, Stmt, StmtKind, SwitchArm, UnaryOp};

const FEW_ARMS: usize = 4;

/// Of a loop or a switch, and none for any other statement.
pub fn traits(stmt: &Stmt) -> Vec<Construct> {
    match &stmt.kind {
        StmtKind::Switch { arms, .. } => of_switch(arms),
        StmtKind::For { condition, body, .. } => of_loop(stmt, condition.as_ref(), body),
        StmtKind::While { condition, body } | StmtKind::DoWhile { body, condition } => {
            of_loop(stmt, Some(condition), body)
        }
        _ => Vec::new(),
    }
}

fn those_that_hold<const N: usize>(traits: [(Construct, bool); N]) -> Vec<Construct> {
    traits.into_iter().filter_map(|(construct, holds)| holds.then_some(construct)).collect()
}

fn of_loop(stmt: &Stmt, condition: Option<&Expr>, body: &[Stmt]) -> Vec<Construct> {
    let kind = condition.map(|condition| &condition.kind);
    let is_unconditional = matches!(kind, None | Some(ExprKind::Literal(Literal::Bool(true))));
    let has_constant_bound = matches!(kind, Some(ExprKind::Binary { op, left, right })
        if op.is_comparison() && (is_constant(left) || is_constant(right)));
    let is_unrolled = stmt.attributes.iter().any(|hint| hint.name == "unroll");
    let mut exits = Exits { breaks_leave: true, any: false };
    body.iter().for_each(|stmt| exits.stmt(stmt));
    those_that_hold([
        (Construct::UnconditionalLoop, is_unconditional),
        (Construct::EndlessLoop, is_unconditional && !exits.any),
        (Construct::EmptyLoop, body.is_empty()),
        (Construct::RunTimeUnroll, is_unrolled && !has_constant_bound),
    ])
}

struct Exits {
    breaks_leave: bool,
    any: bool,
}

impl Visit<'_> for Exits {
    fn stmt(&mut self, stmt: &Stmt) {
        let outer = self.breaks_leave;
        match stmt.kind {
            StmtKind::Return(_) => self.any = true,
            StmtKind::Break => self.any |= outer,
            StmtKind::If { .. } | StmtKind::Block(_) => {}
            _ => self.breaks_leave = false,
        }
        self.walk_stmt(stmt);
        self.breaks_leave = outer;
    }
}

fn of_switch(arms: &[SwitchArm]) -> Vec<Construct> {
    let labels: Vec<i128> = arms.iter().filter_map(|arm| number(arm.label.as_ref()?)).collect();
    let range = labels.iter().max().zip(labels.iter().min()).map_or(0, |(high, low)| high - low);
    let falls = |arm: &SwitchArm| !arm.body.last().is_none_or(ends_arm);
    let before_another = || arms.iter().rev().skip(1);
    those_that_hold([
        (Construct::Fallthrough, before_another().any(falls)),
        (Construct::ManyArms, arms.len() > FEW_ARMS),
        (Construct::NegativeLabel, labels.iter().any(|&label| label < 0)),
        (Construct::SparseLabels, range > 2 * labels.len() as i128),
        (Construct::StackedLabels, before_another().any(|arm| arm.body.is_empty())),
    ])
}

fn number(label: &Expr) -> Option<i128> {
    match &label.kind {
        ExprKind::Literal(Literal::Integer { value, .. }) => Some((*value).into()),
        ExprKind::Unary { op: UnaryOp::Negate, operand } => Some(-number(operand)?),
        _ => None,
    }
}

fn ends_arm(stmt: &Stmt) -> bool {
    match &stmt.kind {
        StmtKind::Block(block) => block.last().is_some_and(ends_arm),
        kind => matches!(kind, StmtKind::Break | StmtKind::Continue | StmtKind::Return(_)),
    }
}
