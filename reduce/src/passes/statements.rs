//! Deletes statements, outer ones first. Variables go by themselves, with their last use.

use hlslsmith_hlsl::syntax::*;

use crate::edit::Edit;
use crate::specimen::Specimen;
use crate::{frame, nodes};

pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    let all = specimen.nodes();
    let stores = all.stmts.iter().filter(|stmt| specimen.is_store(stmt)).count();
    let is_sole_store = |stmt| stores == 1 && specimen.is_store(stmt);
    // Without a store, no result can be wrong.
    removals(specimen, |stmt| match &stmt.kind {
        StmtKind::Variable(variable) => specimen.uses(&all, variable.node).is_empty(),
        _ => specimen.mismatches.is_empty() || !is_sole_store(stmt),
    })
}

/// Each takes with it all that only it depends on. Later ones go first, since they depend on more.
pub fn stores(specimen: &Specimen) -> Vec<Edit> {
    let mut edits = removals(specimen, |stmt| specimen.is_store(stmt));
    edits.reverse();
    if edits.len() > 1 { edits } else { Vec::new() }
}

/// Code that never ran seldom has a part in a wrong result, though it may well crash a compiler.
pub fn unreached(specimen: &Specimen) -> Vec<Edit> {
    removals(specimen, |stmt| !specimen.mismatches.is_empty() && !specimen.reached(stmt.node))
}

/// Puts a plain store in place of a statement whose only part is to keep its block from being
/// empty. In a wrong result a statement has more of a part than that.
pub fn markers(specimen: &Specimen) -> Vec<Edit> {
    let all = specimen.nodes();
    let is_plain_store = |stmt: &Stmt| {
        matches!(&stmt.kind, StmtKind::Expr(Expr { kind: ExprKind::Assign { op: None, target, value }, .. })
            if specimen.frame.element(target).is_some() && specimen.is_plain(value))
    };
    let marker = |stmt: &Stmt| {
        let store = Expr::assign(None, frame::output(), Expr::uint(1));
        Edit::stmt(stmt, "", vec![store.into()])
    };
    (all.stmts.iter().filter(|stmt| nodes::is_control(stmt) && specimen.mismatches.is_empty()))
        .flat_map(|stmt| nodes::parts(stmt).1.into_iter().flatten())
        .filter(|stmt| matches!(stmt.kind, StmtKind::Expr(_)) && !is_plain_store(stmt))
        .map(marker)
        .collect()
}

fn removals<'a>(specimen: &'a Specimen, wanted: impl Fn(&'a Stmt) -> bool) -> Vec<Edit> {
    let stmts = specimen.nodes().stmts.into_iter();
    stmts.filter(|stmt| wanted(stmt)).map(|stmt| Edit::remove(stmt.node.id)).collect()
}
