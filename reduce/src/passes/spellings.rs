//! Gives each operation one spelling, so that another is left only where the fault needs it.
//! Labels describe a twin.

use hlslsmith_hlsl::numeric::{Numeric, Scalar};
use hlslsmith_hlsl::syntax::*;

use crate::drift::operator_of;
use crate::edit::Edit;
use crate::nodes::Nodes;
use crate::plain::{self, Source};
use crate::specimen::Specimen;

pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    let all = specimen.nodes();
    let mut edits = Vec::new();
    for expr in &all.exprs {
        let mut propose = |label: &str, new| edits.push(Edit::expr(expr, label, new));
        let spelled_out = |op, target: &Expr, value| {
            Expr::assign(None, target.clone(), Expr::binary(op, target.clone(), value))
        };
        match &expr.kind {
            ExprKind::Assign { op: Some(op), target, value } => {
                let new = spelled_out(*op, target, (**value).clone());
                propose("without a compound assignment", new);
            }
            ExprKind::Step { op, target } => {
                if let Some(Numeric { scalar, .. }) = specimen.numeric(target.node)
                    && let Some(one) = specimen.plain(&scalar.into(), &[1], Source::Literals)
                    && !steps_a_loop(&all, expr)
                {
                    propose(
                        "with the step spelled out",
                        spelled_out(operator_of(*op), target, one),
                    );
                }
                let op = match op {
                    StepOp::PreIncrement => StepOp::PostIncrement,
                    StepOp::PreDecrement => StepOp::PostDecrement,
                    _ => continue,
                };
                let postfix = ExprKind::Step { op, target: target.clone() };
                propose("with a postfix operator", postfix.into());
            }
            ExprKind::MethodCall { object, method, arguments } if method.name == "Load" => {
                if let [index] = &arguments[..] {
                    propose("with `[]` for `Load`", (**object).clone().at(index.clone()));
                }
            }
            ExprKind::Binary { op, left, right } => {
                if let Some([left, right]) = of_one_type(specimen, *op, [left, right]) {
                    propose("with operands of one type", Expr::binary(*op, left, right));
                }
            }
            _ => {}
        }
    }
    edits
}

fn steps_a_loop(all: &Nodes, expr: &Expr) -> bool {
    all.stmts.iter().any(|stmt| {
        matches!(&stmt.kind, StmtKind::For { step: Some(it), .. } if it.node.id == expr.node.id)
    })
}

/// Both operands with the element type in which the operator works, if they differ in that.
fn of_one_type(specimen: &Specimen, op: BinaryOp, operands: [&Expr; 2]) -> Option<[Expr; 2]> {
    use BinaryOp::*;
    let [left, right] = operands.map(|it| specimen.numeric(it.node).map(|it| it.scalar));
    let (left, right) = (left?, right?);
    if left == right || matches!(op, ShiftLeft | ShiftRight | LogicalAnd | LogicalOr | Comma) {
        return None;
    }
    let rank = |it: &Scalar| (it.is_float(), *it != Scalar::Bool, it.bits(), *it);
    let common = std::cmp::max_by_key(left, right, rank);
    let converted = |operand: &Expr| {
        let own = specimen.numeric(operand.node)?;
        Some(match specimen.seen(operand) {
            _ if own.scalar == common => operand.clone(),
            Some(seen) if plain::is_scalar(own) && matches!(operand.kind, ExprKind::Literal(_)) => {
                specimen.plain(&common.into(), &seen, Source::Literals)?
            }
            _ => operand.clone().cast(own.with_scalar(common)),
        })
    };
    Some([converted(operands[0])?, converted(operands[1])?])
}
