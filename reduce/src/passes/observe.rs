//! Stores an intermediate value straight to the output, and drops all that came after it.

use hlslsmith_hlsl::syntax::*;

use super::values::{self, Site};
use crate::edit::{Change, Edit};
use crate::nodes::{self, Nodes};
use crate::plain;
use crate::probe::probe;
use crate::specimen::Specimen;

pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    let all = specimen.nodes();
    let observe = |Site { expr, .. }| {
        let stmt = specimen.statement_around(&all, expr)?;
        is_worth_observing(specimen, &all, stmt, expr).then(|| (stmt, expr, Block::new()))
    };
    ranked(specimen, values::sites(specimen).into_iter().filter_map(observe), specimen.size())
}

/// A call may matter for what it writes and not for what it returns.
pub fn effects(specimen: &Specimen) -> Vec<Edit> {
    let all = specimen.nodes();
    let observe = |Site { expr, .. }| {
        let written = *specimen.targets(&all, expr).first()?;
        Some((specimen.statement_around(&all, expr)?, written, vec![expr.clone().into()]))
    };
    // The statement that is split off is no growth.
    ranked(specimen, values::sites(specimen).into_iter().filter_map(observe), specimen.size() + 2)
}

/// For each statement, value and preamble, the edit that stores the value before the statement and
/// nothing else anywhere. Those that leave the least come first; none reaches `limit`.
fn ranked<'a>(
    specimen: &Specimen,
    observations: impl Iterator<Item = (&'a Stmt, &'a Expr, Block)>,
    limit: usize,
) -> Vec<Edit> {
    let all = specimen.nodes();
    let mut stores = all.stmts.clone();
    stores.retain(|stmt| specimen.is_store(stmt));
    let edit = |(stmt, value, preamble): (&Stmt, &Expr, Block)| {
        let mut changes =
            vec![Change::Before(stmt.node.id, [preamble, probe(specimen, value)?].concat())];
        changes.extend(stores.iter().map(|store| Change::Remove(store.node.id)));
        changes.extend(afterwards(specimen, &all, stmt).into_iter().map(Change::Remove));
        let edit = Edit::alone(specimen.lineage(value.node.id).0, changes);
        Some((specimen.size_after(&edit).filter(|&size| size < limit)?, edit))
    };
    let mut edits: Vec<_> = observations.filter_map(edit).collect();
    edits.sort_by_key(|(size, _)| *size);
    edits.into_iter().map(|(_, edit)| edit).collect()
}

/// Scalars inside an expression are left to the pass for operands. Any value will do to show that
/// a nested assignment ran.
fn is_worth_observing(specimen: &Specimen, all: &Nodes, stmt: &Stmt, expr: &Expr) -> bool {
    let is_computed = !specimen.is_plain(expr) && !nodes::is_place(expr);
    let is_scalar = specimen.numeric(expr.node).is_some_and(plain::is_scalar);
    let is_nested = || {
        let mut bodies = all.functions.iter().flat_map(|it| &it.body);
        !bodies.any(|body| body.iter().any(|it| it.node.id == stmt.node.id))
    };
    // The call may be there only to keep the variable alive.
    let is_passed = || {
        let mut calls = all.exprs.iter().filter(|it| specimen.callee(all, it).is_some());
        calls.any(|call| nodes::operands(call).iter().any(|it| it.node.id == expr.node.id))
    };
    (!is_scalar && (is_computed || nodes::is_place(expr) && is_passed()))
        || nodes::parts(stmt).0.into_iter().any(|part| match &part.kind {
            ExprKind::Assign { value, .. } => {
                value.node.id == expr.node.id && (!specimen.is_plain(expr) || is_nested())
            }
            _ => part.node.id == expr.node.id && is_computed,
        })
}

/// A `Store`, an atomic or another built-in statement may be there only to use one of its arguments.
pub fn arguments(specimen: &Specimen) -> Vec<Edit> {
    let all = specimen.nodes();
    let mut edits = Vec::new();
    for stmt in &all.stmts {
        if let StmtKind::Expr(call) = &stmt.kind
            && let ExprKind::Call { arguments, .. } | ExprKind::MethodCall { arguments, .. } =
                &call.kind
            && specimen.callee(&all, call).is_none()
        {
            let telling = arguments.iter().enumerate().filter(|(_, it)| !specimen.is_plain(it));
            let edit = |(index, it)| Some(Edit::stmt(stmt, index, probe(specimen, it)?));
            edits.extend(telling.filter_map(edit));
        }
    }
    edits
}

/// Stores the operands one by one, where an operator only joins several values into one.
pub fn split(specimen: &Specimen) -> Vec<Edit> {
    let edit = |stmt: &&Stmt| {
        let StmtKind::Expr(Expr { kind: ExprKind::Assign { value, .. }, .. }) = &stmt.kind else {
            return None;
        };
        let mut joined = &**value;
        while let ExprKind::Cast { operand, .. } = &joined.kind {
            joined = operand;
        }
        let mut operands = nodes::operands(joined);
        operands.retain(|operand| !specimen.is_plain(operand));
        (specimen.is_store(stmt) && !nodes::is_place(joined) && operands.len() > 1).then_some(())?;
        let probes: Option<Vec<_>> = operands.iter().map(|it| probe(specimen, it)).collect();
        Some(Edit::stmt(stmt, "", probes?.concat()))
    };
    specimen.nodes().stmts.iter().filter_map(edit).collect()
}

/// The statements of the entry point that cannot run before `stmt` last does. The sweep takes no
/// account of order, and would keep those that write what the probe reads.
fn afterwards(specimen: &Specimen, all: &Nodes, stmt: &Stmt) -> Vec<NodeId> {
    let holds = |outer: Node| specimen.subtree(outer.id).contains(&stmt.node.id);
    let Some(entry) = all.functions.iter().find(|it| specimen.is_entry(it) && holds(it.node))
    else {
        return Vec::new();
    };
    let around = all.stmts.iter().find(|it| nodes::is_loop(it) && holds(it.node));
    let first = around.map_or(stmt.node.id, |it| specimen.subtree(it.node.id).end);
    let later = first..specimen.subtree(entry.node.id).end;
    all.stmts.iter().map(|it| it.node.id).filter(|id| later.contains(id)).collect()
}
