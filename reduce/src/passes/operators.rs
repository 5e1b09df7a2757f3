//! Drops the operator of a compound assignment, and casts that change nothing. Labels describe a twin.

use hlslsmith_hlsl::syntax::*;

use super::values::is_loop_test;
use crate::edit::Edit;
use crate::nodes::{self, Nodes};
use crate::plain;
use crate::specimen::Specimen;

pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    let all = specimen.nodes();
    let edit = |expr: &&Expr| {
        let operand = match &expr.kind {
            ExprKind::Assign { op: Some(op), target, value } => {
                let label = format!("with `=` in place of `{}=`", <&str>::from(op));
                let plain = Expr::assign(None, (**target).clone(), (**value).clone());
                return Some(Edit::expr(expr, label, plain));
            }
            ExprKind::Cast { operand, .. } => operand,
            ExprKind::Construct { arguments, .. } if arguments.len() == 1 => &arguments[0],
            _ => return None,
        };
        is_idle(specimen, &all, expr, operand)
            .then(|| Edit::expr(expr, "without a cast", operand.clone()))
    };
    all.exprs.iter().filter_map(edit).collect()
}

/// Puts `+` in place of another operation. That is no simplification, but it shows what is at fault.
pub fn twins(specimen: &Specimen) -> Vec<Edit> {
    let all = specimen.nodes();
    let edit = |expr: &&Expr| {
        let (name, left, right): (&str, &Expr, &Expr) = match &expr.kind {
            ExprKind::Binary { op, left, right } if *op != BinaryOp::Add => {
                (op.into(), left, right)
            }
            ExprKind::Call { function, arguments } if specimen.callee(&all, expr).is_none() => {
                let [.., left, right] = &arguments[..] else { return None };
                (&function.name, left, right)
            }
            _ => return None,
        };
        let sum = Expr::binary(BinaryOp::Add, left.clone(), right.clone());
        Some(Edit::expr(expr, format!("with `+` in place of `{name}`"), sum))
    };
    let sums = all.exprs.iter().filter(|expr| !is_loop_test(&all, expr)).filter_map(edit);
    sums.chain(edits(specimen)).collect()
}

/// Whether a conversion is to the same type, or of a scalar that is converted again anyway.
fn is_idle(specimen: &Specimen, all: &Nodes, conversion: &Expr, operand: &Expr) -> bool {
    let is_scalar = |expr: &Expr| specimen.numeric(expr.node).is_some_and(plain::is_scalar);
    let is_it = |expr: &Expr| expr.node.id == conversion.node.id;
    let converts_it = |parent: &&Expr| match &parent.kind {
        ExprKind::Assign { op: None, value: it, .. }
        | ExprKind::Cast { operand: it, .. }
        | ExprKind::Index { index: it, .. }
        | ExprKind::Conditional { condition: it, .. } => is_it(it),
        _ => false,
    };
    let tests_it = |stmt: &&Stmt| {
        nodes::is_control(stmt) && nodes::parts(stmt).0.first().is_some_and(|it| is_it(it))
    };
    specimen.type_of(conversion.node) == specimen.type_of(operand.node)
        || (is_scalar(conversion)
            && is_scalar(operand)
            && (all.exprs.iter().any(converts_it) || all.stmts.iter().any(tests_it)))
}
