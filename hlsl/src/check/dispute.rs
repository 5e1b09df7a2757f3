//! Marking what DXC and clang both accept but compute differently.

use super::typed;
use crate::numeric::{Scalar, Shape};
use crate::syntax::{BinaryOp, StepOp};
use crate::typed::{Constant, Expr, ExprKind, Pattern, Type};

const MIXED_SHAPES: &str = "the compilers combine matrices of different shapes differently";
const OVERLOAD: &str = "the compilers choose different overloads for mixed integer arguments";
pub const OF_BOOLS: &str =
    "DXC computes an arithmetic intrinsic of bools in float, and clang in int";
pub const SIGN_OF_ATOMIC: &str =
    "the sign of this minimum or maximum is that of a value that is converted";
const SIGN: &str =
    "the compilers differ on whether an unsigned bit-field or enum is an int in arithmetic";

pub fn disputed(operand: Expr, reason: &'static str, unless_fits: Option<Scalar>) -> Expr {
    let (node, ty) = (operand.node, operand.ty.clone());
    typed(node, ty, ExprKind::Disputed { operand: operand.into(), reason, unless_fits })
}

/// How far the compilers agree on the result of an operation, and why not further.
#[derive(Clone, Copy)]
pub enum Agreement {
    Always,
    /// If the result is also a value of the type in which the other compiler computes it.
    IfFits(Scalar, &'static str),
    Never(&'static str),
}

impl Agreement {
    /// For an operation whose result has the type of this operand.
    pub fn following(operand: &Expr) -> Self {
        match operand.kind {
            ExprKind::Disputed { unless_fits: Some(other), reason, .. } => {
                Self::IfFits(other, reason)
            }
            _ if has_open_sign(operand) => Self::IfFits(Scalar::Int, SIGN),
            _ => Self::Always,
        }
    }

    pub fn mark(self, result: Expr) -> Expr {
        match self {
            Self::Always => result,
            Self::IfFits(scalar, reason) => disputed(result, reason, Some(scalar)),
            Self::Never(reason) => disputed(result, reason, None),
        }
    }
}

/// Ends a dispute over the type of a result that is stored as `to`, which makes both results one.
pub fn narrowed(expr: Expr, to: &Type) -> Expr {
    let Some(to) = to.numeric().map(|numeric| numeric.scalar) else { return expr };
    match expr.kind {
        ExprKind::Disputed { operand, unless_fits: Some(other), .. }
            if to == other
                || (to.is_integer() && other.is_integer() && to.bits() <= other.bits()) =>
        {
            *operand
        }
        _ => expr,
    }
}

/// Only clang promotes a narrow `uint` bit-field to `int`, and only DXC an enum based on `uint`.
fn has_open_sign(operand: &Expr) -> bool {
    use ExprKind::*;
    match (&operand.ty, &operand.kind) {
        (Type::Enum(enumeration), _) => enumeration.underlying == Scalar::Uint,
        (ty, _) if ty.numeric().is_none_or(|numeric| numeric.scalar != Scalar::Uint) => false,
        (_, Field { bits: Some(..32), .. } | Disputed { reason: SIGN, .. }) => true,
        // These stand for the bit-field itself, as in C++.
        (
            _,
            Assign { target: field, .. }
            | Compound { target: field, .. }
            | Step { op: StepOp::PreIncrement | StepOp::PreDecrement, target: field }
            | Binary { op: BinaryOp::Comma, right: field, .. },
        ) => has_open_sign(field),
        _ => false,
    }
}

/// Whether we combine the operands as `uint`, and some compiler as `int`.
fn may_combine_as_int(operands: [&Expr; 2]) -> bool {
    use Scalar::*;
    let may_be_int = |operand: &Expr| {
        let element = operand.ty.numeric().map(|numeric| numeric.scalar);
        has_open_sign(operand) || matches!(element, Some(Bool | Int16 | Uint16 | Int))
    };
    operands.into_iter().any(has_open_sign) && operands.into_iter().all(may_be_int)
}

/// The type of the other sign, of which an operand must be a value too for its sign not to matter.
fn other_sign(operand: &Expr) -> Scalar {
    if has_open_sign(operand) { Scalar::Int } else { Scalar::Uint }
}

fn of_either_sign(operand: Expr) -> Expr {
    let other = other_sign(&operand);
    disputed(operand, SIGN, Some(other))
}

/// Amends the agreement on a binary operation that is signed in only one of the compilers.
pub fn sign_dispute(
    op: BinaryOp,
    operands: [Expr; 2],
    agreement: Agreement,
) -> (Agreement, [Expr; 2]) {
    use BinaryOp::*;
    let is_open = may_combine_as_int(operands.each_ref());
    match op {
        _ if !is_open || matches!(agreement, Agreement::Never(_)) => (agreement, operands),
        ShiftLeft | Equal | NotEqual => (agreement, operands),
        Add | Subtract | Multiply | BitAnd | BitOr | BitXor => {
            (Agreement::IfFits(Scalar::Int, SIGN), operands)
        }
        _ => {
            let result = if op.is_comparison() {
                Agreement::Always
            } else {
                Agreement::IfFits(Scalar::Int, SIGN)
            };
            (result, operands.map(of_either_sign))
        }
    }
}

/// As [`sign_dispute`] for `target op= value`, where the store ends any dispute over the result.
/// Gives what the target's old value must fit, and the value.
pub fn compound_sign_dispute(
    op: BinaryOp,
    target: &Expr,
    value: Expr,
) -> (Option<(Scalar, &'static str)>, Expr) {
    if matches!(op, BinaryOp::Divide | BinaryOp::Remainder) && may_combine_as_int([target, &value])
    {
        (Some((other_sign(target), SIGN)), of_either_sign(value))
    } else {
        (None, value)
    }
}

/// As [`sign_dispute`] for the arms of `?:`. No compiler promotes a pair of bit-fields.
pub fn choice_sign_dispute(arms: [&Expr; 2], agreement: Agreement) -> Agreement {
    let is_bit_field = |arm: &Expr| matches!(arm.kind, ExprKind::Field { bits: Some(_), .. });
    let is_pair = arms[0].ty == arms[1].ty && arms.into_iter().all(is_bit_field);
    match agreement {
        Agreement::Never(_) => agreement,
        _ if may_combine_as_int(arms) && !is_pair => Agreement::IfFits(Scalar::Int, SIGN),
        _ => agreement,
    }
}

/// Any of the integer types among an intrinsic's arguments may be the one that a compiler picks.
/// A plain small literal suits every overload, and so has no say.
pub fn mark_mixed_integers(arguments: Vec<Expr>, parameters: &[Pattern]) -> Vec<Expr> {
    let deciding = |index: usize, argument: &Expr| {
        let is_generic = !matches!(parameters.get(index)?, Pattern::Fixed(..) | Pattern::Each(_));
        let is_plain_literal = argument.ty == Scalar::Int.into()
            && matches!(argument.kind, ExprKind::Constant(Constant::Integer(0..=0x7fff)));
        Some(argument.ty.numeric()?.scalar).filter(|_| is_generic && !is_plain_literal)
    };
    let own: Vec<_> =
        arguments.iter().enumerate().map(|(i, argument)| deciding(i, argument)).collect();
    if !own.iter().flatten().all(|scalar| scalar.is_integer()) {
        return arguments;
    }
    let mark = |(argument, scalar): (Expr, &Option<Scalar>)| {
        let others = own.iter().flatten().filter(|&&other| scalar.is_some_and(|own| own != other));
        others.fold(argument, |argument, &other| disputed(argument, OVERLOAD, Some(other)))
    };
    arguments.into_iter().zip(&own).map(mark).collect()
}

pub fn mark_mixed_shapes(result: Expr, a: Shape, b: Shape) -> Expr {
    let is_mixed =
        a != b && (a.is_matrix() || b.is_matrix()) && a.components().min(b.components()) > 1;
    if is_mixed { disputed(result, MIXED_SHAPES, None) } else { result }
}
