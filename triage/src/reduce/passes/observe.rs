//! Stores an intermediate value straight to the output, and drops all that came after it.

use hlslsmith_hlsl::numeric::Shape;
use hlslsmith_hlsl::syntax::*;

use super::values;
use crate::reduce::edit::{Change, Edit};
use crate::reduce::specimen::Specimen;
use crate::reduce::{frame, nodes, plain};

/// Those that leave the least come first, and the fault is in the first that succeeds.
pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    let stmts = specimen.nodes().stmts;
    let stores: Vec<_> = stmts.iter().filter(|stmt| specimen.is_store(stmt)).collect();
    let mut edits = Vec::new();
    for site in values::sites(specimen) {
        let id = site.expr.node.id;
        let stmt = stmts.iter().rfind(|stmt| specimen.subtree(stmt.node.id).contains(&id));
        let is_computed = !specimen.is_plain(site.expr) && !nodes::is_place(site.expr);
        let is_whole = stmt.is_some_and(|stmt| is_value_of(stmt, site.expr));
        let (Some(stmt), Some(ty)) = (stmt, specimen.numeric(site.expr.node)) else { continue };
        // The pass for operands reaches the scalars inside an expression.
        if !is_computed || (ty.shape == Shape::Scalar && !is_whole) {
            continue;
        }
        let mut value = site.expr.clone();
        let mut probe = Block::new();
        if ty.shape != Shape::Scalar {
            let name = format!("v{}", specimen.lineage(id).0);
            probe.push(Variable::new(ty, &name, Some(value)).into());
            value = Expr::name(name);
        }
        let store = |component| Stmt::from(Expr::assign(None, frame::output(), component));
        probe.extend(plain::components(&value, ty.shape).into_iter().map(store));
        let mut changes = vec![Change::Before(stmt.node.id, probe)];
        changes.extend(stores.iter().map(|store| Change::Remove(store.node.id)));
        let edit = Edit::alone(specimen.lineage(id).0, changes);
        edits.extend(specimen.size_after(&edit).map(|size| (size, edit)));
    }
    let present = specimen.size();
    edits.retain(|(size, _)| *size < present);
    edits.sort_by_key(|(size, _)| *size);
    edits.into_iter().map(|(_, edit)| edit).collect()
}

/// Whether `expr` is all that a statement tests, returns or assigns.
fn is_value_of(stmt: &Stmt, expr: &Expr) -> bool {
    nodes::parts(stmt).0.into_iter().any(|part| match &part.kind {
        ExprKind::Assign { value, .. } => value.node.id == expr.node.id,
        _ => part.node.id == expr.node.id,
    })
}
