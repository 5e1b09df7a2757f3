//! Edits that exchange a part of an expression for its like.

use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_hlsl::syntax::*;
use hlslsmith_hlsl::typed::Intrinsic;
use strum::IntoEnumIterator;

use super::Seed;
use super::editor::{Editor, pick};
use super::value::{COMPARISONS, PORTABLE};
use crate::expr::component_name;

pub fn other_operator(editor: &mut Editor) -> Option<()> {
    use ExprKind::{Assign, Binary, Step, Unary};
    let old = editor.expression(|expr| {
        matches!(expr.kind, Unary { .. } | Step { .. } | Binary { .. } | Assign { .. })
    })?;
    let scalar = editor.seed.numeric_type(old.node)?.scalar;
    let mut new = old.clone();
    match &mut new.kind {
        Unary { op, .. } => {
            *op = editor.choices.one_of([UnaryOp::Negate, UnaryOp::Not, UnaryOp::Complement])
        }
        Step { op, .. } => *op = editor.choices.pick(&StepOp::iter().collect::<Vec<_>>())?,
        Binary { op: op @ BinaryOp::LogicalAnd, .. } => *op = BinaryOp::LogicalOr,
        Binary { op: op @ BinaryOp::LogicalOr, .. } => *op = BinaryOp::LogicalAnd,
        Binary { op, .. } if op.is_comparison() => *op = editor.choices.one_of(COMPARISONS),
        Binary { op, .. } => *op = editor.arithmetic(scalar),
        Assign { op, .. } if scalar != Scalar::Bool => *op = Some(editor.arithmetic(scalar)),
        _ => return None,
    }
    editor.replace(old, new)
}

/// The intrinsic that an expression calls, if it calls one.
pub fn intrinsic_called(seed: &Seed, expr: &Expr) -> Option<Intrinsic> {
    let ExprKind::Call { function, .. } = &expr.kind else { return None };
    function.name.parse().ok().filter(|_| seed.checked.declaration_of(expr.node.id).is_none())
}

pub fn other_intrinsic(editor: &mut Editor) -> Option<()> {
    let seed = editor.seed;
    let old = editor.expression(|expr| intrinsic_called(seed, expr).is_some())?;
    let (ExprKind::Call { arguments, .. }, Some(called)) = (&old.kind, intrinsic_called(seed, old))
    else {
        return None;
    };
    let scalar =
        arguments.first().and_then(|first| seed.numeric_type(first.node)).map(|ty| ty.scalar);
    let shape = |intrinsic: Intrinsic| {
        let signature = intrinsic.signature();
        (signature.parameters, signature.outputs, signature.result)
    };
    let other = pick(editor.choices, &Intrinsic::iter().collect::<Vec<_>>(), |&other| {
        other != called
            && shape(other) == shape(called)
            && scalar.is_none_or(|scalar| other.signature().elements.contains(scalar))
            && if called.is_wave() { other.is_wave() } else { PORTABLE.contains(&other) }
    })?;
    editor.replace(old, Expr::call(other.to_string(), arguments.clone()))
}

pub fn other_literal(editor: &mut Editor) -> Option<()> {
    let old = editor.expression(|expr| matches!(expr.kind, ExprKind::Literal(_)))?;
    let ExprKind::Literal(mut literal) = old.kind else { return None };
    let choices = &mut *editor.choices;
    match &mut literal {
        Literal::Bool(value) => *value = !*value,
        Literal::Integer { value, .. } => {
            let (small, power) = (choices.below(5).into(), 1 << choices.below(31));
            let near = [value.saturating_sub(1), value.saturating_add(1), *value / 2];
            *value =
                choices.one_of([near[0], near[1], near[2], small, small, power, power * 2 - 1]);
        }
        Literal::Float { bits, .. } => *bits = (f64::from(choices.below(33)) / 4.0).to_bits(),
    }
    editor.replace(old, literal.into())
}

pub fn other_swizzle(editor: &mut Editor) -> Option<()> {
    let seed = editor.seed;
    let old = editor.expression(|expr| matches!(&expr.kind, ExprKind::Member { object, .. } if seed.numeric_type(object.node).is_some()))?;
    let ExprKind::Member { object, .. } = &old.kind else { return None };
    let shape = seed.numeric_type(object.node)?.shape;
    let mut order: Vec<usize> = (0..shape.components()).collect();
    editor.choices.shuffle(&mut order);
    let spell = |&index: &usize| component_name(shape, index, false);
    // Without repeats where that is possible, so that it can still be assigned to.
    let length = seed.numeric_type(old.node)?.shape.components();
    editor.replace(
        old,
        object.clone().member(order.iter().cycle().take(length).map(spell).collect::<String>()),
    )
}

pub fn swap_operands(editor: &mut Editor) -> Option<()> {
    use ExprKind::{Binary, Call, Conditional, Construct, List};
    let old = editor.expression(|expr| match &expr.kind {
        Call { arguments, .. } | Construct { arguments, .. } | List(arguments) => {
            arguments.len() > 1
        }
        kind => matches!(kind, Binary { .. } | Conditional { .. }),
    })?;
    let mut new = old.clone();
    match &mut new.kind {
        Binary { left, right, .. } | Conditional { then: left, otherwise: right, .. } => {
            std::mem::swap(left, right)
        }
        Call { arguments, .. } | Construct { arguments, .. } | List(arguments) => {
            editor.choices.shuffle(arguments)
        }
        _ => return None,
    }
    editor.replace(old, new)
}

pub fn other_variable(editor: &mut Editor) -> Option<()> {
    let old = editor.value(|value| !value.scope.is_empty())?;
    let new = editor.new_value(old.ty, &old.scope);
    editor.replace(old.expr, new)
}

pub fn other_expression(editor: &mut Editor) -> Option<()> {
    let is_compound = |expr: &Expr| !matches!(expr.kind, ExprKind::Literal(_) | ExprKind::Name(_));
    let new = editor.value(|value| is_compound(value.expr))?;
    // What comes later is likelier to have the same variables in scope.
    let old = editor.value(|old| {
        (old.ty, old.owner) == (new.ty, new.owner) && old.expr.node.id > new.expr.node.id
    })?;
    editor.replace(old.expr, new.expr.clone())
}
