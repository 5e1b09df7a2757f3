//! Edits that pass a value through something more, which gives back the same type.

use hlslsmith_hlsl::numeric::Shape;
use hlslsmith_hlsl::syntax::*;
use hlslsmith_hlsl::typed::Pattern;

use super::editor::{Editor, pick};
use super::sites::Value;
use super::value::{PORTABLE, convert};

/// Most literals are subscripts, and most changes to a subscript take it out of range.
fn computed_value<'a>(editor: &mut Editor<'a, '_>) -> Option<Value<'a>> {
    editor
        .value(|value| !matches!(value.expr.kind, ExprKind::Literal(_)))
        .or_else(|| editor.value(|_| true))
}

pub fn in_operator(editor: &mut Editor) -> Option<()> {
    let old = computed_value(editor)?;
    let mut operands = [old.expr.clone(), editor.new_value(old.ty, &old.scope)];
    editor.choices.shuffle(&mut operands);
    let [left, right] = operands;
    let op = editor.arithmetic(old.ty.scalar);
    editor.replace(old.expr, Expr::binary(op, left, right))
}

pub fn in_intrinsic(editor: &mut Editor) -> Option<()> {
    let old = computed_value(editor)?;
    let intrinsic = pick(editor.choices, PORTABLE, |intrinsic| {
        let signature = intrinsic.signature();
        signature.elements.contains(old.ty.scalar)
            && signature.shapes.contains(old.ty.shape)
            && signature.parameters.iter().all(|&parameter| parameter == Pattern::Same)
    })?;
    let signature = intrinsic.signature();
    let mut arguments = vec![old.expr.clone()];
    arguments.resize_with(signature.parameters.len(), || editor.new_value(old.ty, &old.scope));
    let call = Expr::call(intrinsic.to_string(), arguments);
    editor.replace(old.expr, convert(call, signature.result?.apply(old.ty), old.ty))
}

pub fn in_cast(editor: &mut Editor) -> Option<()> {
    let old = computed_value(editor)?;
    let between = old.ty.with_scalar(editor.other_scalar(old.ty.scalar)?);
    editor.replace(old.expr, old.expr.clone().cast(between).cast(old.ty))
}

pub fn in_select(editor: &mut Editor) -> Option<()> {
    let old = computed_value(editor)?;
    let (then, otherwise) = (old.expr.clone(), editor.new_value(old.ty, &old.scope));
    let new = if editor.choices.percent(50) {
        Expr::call("select", vec![editor.condition(old.ty.shape, &old.scope), then, otherwise])
    } else {
        let condition = editor.condition(Shape::Scalar, &old.scope).into();
        ExprKind::Conditional { condition, then: then.into(), otherwise: otherwise.into() }.into()
    };
    editor.replace(old.expr, new)
}

/// The helper returns its argument, by one of several ways.
pub fn in_helper(editor: &mut Editor) -> Option<()> {
    let old = computed_value(editor)?;
    let (name, argument, copy) =
        (editor.fresh_name("through"), Expr::name("value"), Expr::name("copy"));
    let give = |result| Stmt::from(StmtKind::Return(Some(result)));
    let body = match editor.choices.below(3) {
        0 => vec![give(argument)],
        1 => vec![
            Variable::new(Type::array(old.ty.into(), 2), "copy", None).into(),
            Expr::assign(None, copy.clone().at(Expr::count(1)), argument).into(),
            give(copy.at(Expr::count(1))),
        ],
        _ => vec![
            Variable { modifiers: vec![Modifier::Static], ..Variable::new(old.ty, "copy", None) }
                .into(),
            Expr::assign(None, copy.clone(), argument).into(),
            give(copy),
        ],
    };
    let helper =
        Function::new(old.ty.into(), &name, vec![Variable::new(old.ty, "value", None)], body);
    editor.replace(old.expr, Expr::call(name, vec![old.expr.clone()]))?;
    editor.program.declarations.insert(old.owner, Declaration::Function(helper));
    Some(())
}
