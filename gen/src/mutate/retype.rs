//! Edits to the declared type of a variable or parameter.

use std::collections::HashSet;

use hlslsmith_hlsl::numeric::{Numeric, Shape};
use hlslsmith_hlsl::syntax::visit::VisitMut;
use hlslsmith_hlsl::syntax::{Expr, ExprKind, StmtKind, Variable};

use super::editor::{Editor, pick};
use super::sites::Local;
use super::value::convert;

/// Its uses are left to implicit conversions, so that the new type spreads.
pub fn other_element(editor: &mut Editor) -> Option<()> {
    let local = retypable(editor)?;
    let scalar = editor.other_scalar(local.ty.scalar)?;
    redeclare(editor, local, local.ty.with_scalar(scalar));
    Some(())
}

/// No implicit conversion goes between most shapes, so each read is converted back.
pub fn other_shape(editor: &mut Editor) -> Option<()> {
    let local = retypable(editor).filter(|local| local.variable.initializer.is_some())?;
    let (rows, columns) = (editor.choices.between(1, 4) as u8, editor.choices.between(1, 4) as u8);
    let matrix = Shape::Matrix { rows, columns };
    let alike = if local.ty.shape.is_matrix() { matrix } else { Shape::Vector(columns) };
    let ty =
        local.ty.with_shape(editor.choices.one_of([alike, alike, Shape::Vector(columns), matrix]));
    let checked = &editor.seed.checked;
    let values = editor.sites.values.iter().map(|value| value.expr.node.id);
    let reads: HashSet<_> =
        values.filter(|&id| checked.declaration_of(id) == Some(local.variable.node.id)).collect();
    editor
        .rewrite(|expr| reads.contains(&expr.node.id).then(|| convert(expr.clone(), ty, local.ty)));
    redeclare(editor, local, ty);
    Some(())
}

/// The types of system values are fixed, and the variables of one `for` share theirs.
fn retypable<'a>(editor: &mut Editor<'a, '_>) -> Option<Local<'a>> {
    let statements = editor.sites.statements.iter();
    let inits = statements.filter_map(|site| match &site.stmt.kind {
        StmtKind::For { init, .. } if init.len() > 1 => Some(init),
        _ => None,
    });
    let shared: HashSet<_> = inits
        .flatten()
        .filter_map(|stmt| match &stmt.kind {
            StmtKind::Variable(variable) => Some(variable.node.id),
            _ => None,
        })
        .collect();
    pick(editor.choices, &editor.sites.locals, |Local { variable, .. }| {
        variable.annotations.is_empty() && !shared.contains(&variable.node.id)
    })
}

fn redeclare(editor: &mut Editor, local: Local, ty: Numeric) {
    struct Redeclarer<'a>(Local<'a>, Numeric);
    impl VisitMut<'_> for Redeclarer<'_> {
        fn variable(&mut self, variable: &mut Variable) {
            let Self(local, ty) = *self;
            if variable.node.id == local.variable.node.id {
                variable.ty = ty.into();
                let converted = |old| convert(as_value(old, local.ty), local.ty, ty);
                variable.initializer = variable.initializer.take().map(converted);
            }
        }
    }
    Redeclarer(local, ty).program(&mut editor.program);
}

fn as_value(initializer: Expr, ty: Numeric) -> Expr {
    match initializer.kind {
        ExprKind::List(_) => Expr::construct(ty, leaves(initializer)),
        _ => initializer,
    }
}

fn leaves(expr: Expr) -> Vec<Expr> {
    match expr.kind {
        ExprKind::List(elements) => elements.into_iter().flat_map(leaves).collect(),
        _ => vec![expr],
    }
}
