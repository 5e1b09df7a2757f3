//! Replaces an expression by one of its operands. This also drops casts and guards such as `% 3`,
//! and puts `i` in place of `a[i]`.

use hlslsmith_hlsl::syntax::{Expr, ExprKind};

use super::values::{self, Site};
use crate::edit::Edit;
use crate::nodes::{self, Nodes};
use crate::specimen::Specimen;

pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    let all = specimen.nodes();
    let mut edits = Vec::new();
    for Site { expr, .. } in values::sites(specimen) {
        if specimen.is_plain(expr) || values::is_loop_test(&all, expr) {
            continue;
        }
        let mut found = Vec::new();
        substitutes(specimen, expr, expr, &mut found);
        // The larger an operand, the likelier that the fault is in it.
        found.sort_by_key(|it| it.node.id.0 as i64 - specimen.subtree(it.node.id).end.0 as i64);
        let label = |operand: &Expr| specimen.lineage(operand.node.id).0;
        for operand in found {
            let new = match (specimen.numeric(expr.node), specimen.numeric(operand.node)) {
                (Some(wanted), Some(own)) if wanted != own && is_operand(&all, expr) => {
                    operand.clone().cast(wanted)
                }
                _ => operand.clone(),
            };
            edits.extend((new != *expr).then(|| Edit::expr(expr, label(operand), new)));
        }
    }
    edits
}

/// Whether its type decides which operation its parent is.
fn is_operand(all: &Nodes, expr: &Expr) -> bool {
    use ExprKind::*;
    all.exprs.iter().any(|parent| {
        matches!(
            parent.kind,
            Unary { .. } | Binary { .. } | Assign { op: Some(_), .. } | Call { .. }
        ) && nodes::operands(parent).iter().any(|it| it.node.id == expr.node.id)
    })
}

/// The outermost expressions below `below` that are shaped like `whole`. Plain values are left to
/// their own pass.
fn substitutes<'a>(specimen: &Specimen, whole: &Expr, below: &'a Expr, into: &mut Vec<&'a Expr>) {
    let shape = |expr: &Expr| specimen.numeric(expr.node).map(|numeric| numeric.shape);
    for operand in nodes::operands(below) {
        let is_alike = match shape(whole) {
            Some(wanted) => shape(operand) == Some(wanted),
            None => specimen.type_of(operand.node) == specimen.type_of(whole.node),
        };
        if specimen.is_plain(operand) || matches!(whole.kind, ExprKind::List(_)) {
            continue;
        }
        if is_alike {
            into.push(operand);
        } else {
            substitutes(specimen, whole, operand, into);
        }
    }
}
