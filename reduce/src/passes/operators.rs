//! Replaces an operation that only joins two values by `+`, and drops casts that change nothing.
//! Labels describe a twin.

use hlslsmith_hlsl::syntax::*;

use super::values::is_loop_test;
use crate::edit::Edit;
use crate::plain;
use crate::specimen::Specimen;

pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    let all = specimen.nodes();
    let mut edits = Vec::new();
    for expr in all.exprs.iter().filter(|expr| !is_loop_test(&all, expr)) {
        let mut propose = |label: String, new| edits.push(Edit::expr(expr, label, new));
        let sum =
            |left: &Expr, right: &Expr| Expr::binary(BinaryOp::Add, left.clone(), right.clone());
        match &expr.kind {
            ExprKind::Binary { op, left, right } if *op != BinaryOp::Add => {
                propose(format!("with `+` in place of `{}`", <&str>::from(op)), sum(left, right));
            }
            ExprKind::Assign { op: Some(op), target, value } => {
                for new in [None, Some(BinaryOp::Add)].into_iter().filter(|&new| new != Some(*op)) {
                    let (spelling, old) = (new.map_or("", <&str>::from), <&str>::from(op));
                    let assignment = Expr::assign(new, (**target).clone(), (**value).clone());
                    propose(format!("with `{spelling}=` in place of `{old}=`"), assignment);
                }
            }
            ExprKind::Call { function, arguments } if specimen.callee(&all, expr).is_none() => {
                if let [.., left, right] = &arguments[..] {
                    propose(format!("with `+` in place of `{function}`"), sum(left, right));
                }
            }
            ExprKind::Cast { operand, .. } if is_idle(specimen, expr, operand) => {
                propose("without a cast".into(), (**operand).clone());
            }
            ExprKind::Construct { arguments, .. } => {
                if let [operand] = &arguments[..]
                    && is_idle(specimen, expr, operand)
                {
                    propose("without a cast".into(), operand.clone());
                }
            }
            _ => {}
        }
    }
    edits
}

/// Whether a conversion is to the same type, or of a scalar that is converted again anyway.
fn is_idle(specimen: &Specimen, conversion: &Expr, operand: &Expr) -> bool {
    let is_scalar = |expr: &Expr| specimen.numeric(expr.node).is_some_and(plain::is_scalar);
    let is_it = |expr: &Expr| expr.node.id == conversion.node.id;
    let converts_it = |parent: &&Expr| match &parent.kind {
        ExprKind::Construct { arguments: parts, .. } | ExprKind::List(parts) => {
            parts.iter().any(is_it)
        }
        ExprKind::Assign { op: None, value, .. } | ExprKind::Cast { operand: value, .. } => {
            is_it(value)
        }
        ExprKind::Index { index, .. } => is_it(index),
        _ => false,
    };
    specimen.type_of(conversion.node) == specimen.type_of(operand.node)
        || (is_scalar(conversion)
            && is_scalar(operand)
            && specimen.nodes().exprs.iter().any(converts_it))
}
