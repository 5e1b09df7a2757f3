//! Questions that are answered by the form of an expression, without running it.

use hlslsmith_hlsl::numeric::{Scalar, Shape};
use hlslsmith_hlsl::syntax::{BinaryOp, UnaryOp};
use hlslsmith_hlsl::typed::{Argument, Checked, Direction, Expr, ExprKind, Intrinsic, Type};

use super::Reliance;

/// Whether `test` holds for the expression or any below it.
fn contains(expr: &Expr, test: fn(&ExprKind) -> bool) -> bool {
    use ExprKind::*;
    let one = |expr: &Expr| contains(expr, test);
    let maybe = |expr: &Option<Box<Expr>>| expr.as_deref().is_some_and(one);
    let among = |arguments: &[Argument]| arguments.iter().any(|argument| one(&argument.expr));
    test(&expr.kind)
        || match &expr.kind {
            Constant(_) | Variable(_) | This | Resource(_) => false,
            Field { object: a, .. }
            | Swizzle { object: a, .. }
            | Convert { operand: a, .. }
            | Unary { operand: a, .. }
            | Step { target: a, .. }
            | Disputed { operand: a, .. } => one(a),
            Bytes { buffer: a, address: b, .. }
            | Index { object: a, index: b, .. }
            | Binary { left: a, right: b, .. }
            | Assign { target: a, value: b }
            | Compound { target: a, value: b, .. } => one(a) || one(b),
            Element { buffer, index } => one(buffer) || maybe(index),
            Conditional { condition, then, otherwise } => {
                one(condition) || one(then) || one(otherwise)
            }
            Construct(parts) => parts.iter().any(one),
            Call { object, arguments, .. } => maybe(object) || among(arguments),
            Intrinsic { arguments, .. } => among(arguments),
            Atomic { target, compare, value, original, .. } => {
                one(target) || maybe(compare) || one(value) || maybe(original)
            }
            BufferQuery { buffer, outputs, .. } => one(buffer) || outputs.iter().any(one),
        }
}

fn is_assignment(kind: &ExprKind) -> bool {
    matches!(kind, ExprKind::Step { .. } | ExprKind::Assign { .. } | ExprKind::Compound { .. })
}

fn is_division(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::Divide | BinaryOp::Remainder)
}

fn is_effect(kind: &ExprKind) -> bool {
    match kind {
        ExprKind::Call { .. } | ExprKind::Atomic { .. } | ExprKind::BufferQuery { .. } => true,
        ExprKind::Intrinsic { arguments, .. } => {
            arguments.iter().any(|argument| argument.direction != Direction::In)
        }
        _ => is_assignment(kind),
    }
}

/// Whether it assigns by itself, and not merely through a call, which is over before its value is.
pub fn assigns(expr: &Expr) -> bool {
    contains(expr, is_assignment)
}

/// Whether a full expression has side effects before its last step.
pub fn has_inner_effects(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Assign { target, value } | ExprKind::Compound { target, value, .. } => {
            contains(target, is_effect) || contains(value, is_effect)
        }
        _ => contains(expr, is_effect),
    }
}

/// Whether evaluating it may change a variable, or what another lane computes.
pub fn is_observable(expr: &Expr) -> bool {
    contains(expr, |kind| {
        is_effect(kind)
            || matches!(kind, ExprKind::Intrinsic { intrinsic, .. } if intrinsic.is_wave())
    })
}

/// Whether evaluating it needlessly could do harm.
pub fn is_unsafe_to_speculate(expr: &Expr) -> bool {
    contains(expr, |kind| match kind {
        ExprKind::Binary { op, .. } => is_division(*op),
        ExprKind::Index { index, .. } => !matches!(index.kind, ExprKind::Constant(_)),
        ExprKind::Element { .. } | ExprKind::Bytes { .. } => true,
        _ => is_effect(kind),
    })
}

/// The rules that a program relies on whichever way it runs.
pub fn standing_reliances(program: &Checked) -> impl Iterator<Item = Reliance> {
    let row_major = program.dialect.row_major;
    let columns =
        program.resources.iter().any(|it| has_non_float_columns(&it.ty.element, row_major));
    let literal = program.has_widened_literal.then_some(Reliance::WidenedLiteral);
    let overload = program.has_inexact_overload.then_some(Reliance::InexactOverload);
    literal.into_iter().chain(overload).chain(columns.then_some(Reliance::NonFloatColumns))
}

fn has_non_float_columns(ty: &Type, row_major: bool) -> bool {
    match ty.innermost() {
        Type::Struct(it) => it.fields.iter().any(|f| has_non_float_columns(&f.ty, f.row_major)),
        Type::Numeric(it) => it.shape.is_matrix() && !it.scalar.is_float() && !row_major,
        _ => false,
    }
}

pub fn is_marked_non_uniform(index: &Expr) -> bool {
    contains(index, |kind| {
        matches!(kind, ExprKind::Intrinsic { intrinsic: Intrinsic::NonUniformResourceIndex, .. })
    })
}

/// The element type of a number or an enum.
pub fn scalar(expr: &Expr) -> Scalar {
    expr.ty.numeric().expect("an operand of arithmetic is checked to be numeric").scalar
}

pub fn shape(expr: &Expr) -> Shape {
    expr.ty.numeric().map_or(Shape::Scalar, |numeric| numeric.shape)
}

/// The expression as it was written, before implicit conversions.
fn written(expr: &Expr) -> &Expr {
    match &expr.kind {
        ExprKind::Convert { operand, written: false, .. } | ExprKind::Disputed { operand, .. } => {
            written(operand)
        }
        _ => expr,
    }
}

fn holds_bools(expr: &Expr) -> bool {
    expr.ty.numeric().is_some_and(|numeric| numeric.scalar == Scalar::Bool)
}

fn is_wide_comparison(expr: &Expr) -> bool {
    expr.ty.components() > 1
        && matches!(expr.kind, ExprKind::Binary { op, .. } if op.is_comparison())
}

/// The rule of lesser authority that this one operation rests on, if any.
pub fn reliance(expr: &Expr) -> Option<Reliance> {
    match &expr.kind {
        ExprKind::Unary { op: UnaryOp::Negate | UnaryOp::Complement, operand } => {
            holds_bools(written(operand)).then_some(Reliance::BoolArithmetic)
        }
        ExprKind::Binary { op, left, right } => operator_reliance(*op, left, right),
        ExprKind::Compound { op, target, operation, .. }
            if operation.scalar != scalar(target)
                && (operation.scalar.is_float() || is_division(*op)) =>
        {
            Some(Reliance::MixedCompoundAssignment)
        }
        ExprKind::Compound { op, target, value, .. } => operator_reliance(*op, target, value),
        ExprKind::Convert { operand, .. } if expr.ty.numeric().is_none() => {
            let splat = operand.ty.components() == 1 && expr.ty.components() > 1;
            splat.then_some(Reliance::AggregateSplat)
        }
        ExprKind::Convert { operand, .. } if !holds_bools(expr) => {
            is_wide_comparison(operand).then_some(Reliance::ComparisonAsNumber)
        }
        ExprKind::Construct(parts) if !holds_bools(expr) => {
            parts.iter().any(is_wide_comparison).then_some(Reliance::ComparisonAsNumber)
        }
        _ => None,
    }
}

fn operator_reliance(op: BinaryOp, left: &Expr, right: &Expr) -> Option<Reliance> {
    use BinaryOp::*;
    let (first, second) = (written(left), written(right));
    match op {
        Comma | LogicalAnd | LogicalOr => None,
        ShiftLeft | ShiftRight if holds_bools(first) => Some(Reliance::BoolArithmetic),
        ShiftLeft | ShiftRight if shape(first) != shape(left) && scalar(left) != scalar(right) => {
            Some(Reliance::MixedShift)
        }
        Add | Subtract | Multiply | Divide | Remainder | Less | LessEqual | Greater
        | GreaterEqual
            if holds_bools(first) && holds_bools(second) =>
        {
            Some(Reliance::BoolArithmetic)
        }
        _ => (shape(first).is_matrix() && shape(second).is_matrix())
            .then_some(Reliance::ElementwiseMatrixOperator),
    }
}
