//! Edits that bring in code from another seed, fed with values of this one.

use std::ops::RangeFrom;

use hlslsmith_hlsl::numeric::Numeric;
use hlslsmith_hlsl::syntax::visit::VisitMut;
use hlslsmith_hlsl::syntax::*;

use super::Seed;
use super::editor::{Editor, Rewriter, pick};
use super::expression::intrinsic_called;
use super::sites::Sites;
use super::statement::is_action;
use super::value::{PORTABLE, convert};

pub fn expression(editor: &mut Editor) -> Option<()> {
    let donor = editor.donor;
    let graft = pick(editor.choices, &Sites::of(donor).values, |value| {
        !matches!(value.expr.kind, ExprKind::Literal(_))
            && !is_foreign(donor, value.expr, &(value.expr.node.id..))
    })?;
    let old = editor.value(|old| old.ty == graft.ty).or_else(|| editor.value(|_| true))?;
    let mut new = graft.expr.clone();
    let own = graft.expr.node.id..;
    Rewriter(|expr: &Expr| Some(editor.new_value(foreign_type(donor, expr, &own)?, &old.scope)))
        .expr(&mut new);
    editor.replace(old.expr, convert(new, graft.ty, old.ty))
}

/// New variables stand in for all that the statement used of its own program, and one of them
/// flows back into ours.
pub fn statement(editor: &mut Editor) -> Option<()> {
    let donor = editor.donor;
    let graft = pick(editor.choices, &Sites::of(donor).statements, is_action)?.stmt;
    let next = editor.statement(|site| site.scope.iter().any(|local| local.is_writable()))?;
    let target = pick(editor.choices, &next.scope, |local| local.is_writable())?;
    let mut stand_ins: Vec<(Expr, String, Numeric)> = Vec::new();
    let (mut new, own) = (graft.clone(), graft.node.id..);
    Rewriter(|expr: &Expr| {
        let ty = foreign_type(donor, expr, &own)?;
        if stand_ins.iter().all(|(known, ..)| known != expr) {
            stand_ins.push((expr.clone(), editor.fresh_name("guest"), ty));
        }
        stand_ins.iter().find(|(known, ..)| known == expr).map(|(_, name, _)| Expr::name(name))
    })
    .stmt(&mut new);
    // In an assignment, which most statements are, the first is the one that is written.
    let (_, result, result_type) = stand_ins.first()?;
    let declare = |(_, name, ty): &(Expr, String, Numeric)| {
        Variable::new(*ty, name, Some(editor.new_value(*ty, &next.scope))).into()
    };
    let mut block: Block = stand_ins.iter().map(declare).collect();
    block.push(new);
    block.push(
        Expr::assign(None, target.expr(), convert(Expr::name(result), *result_type, target.ty))
            .into(),
    );
    editor.insert_before(next.stmt, StmtKind::Block(block).into())
}

fn foreign_type(donor: &Seed, expr: &Expr, own: &RangeFrom<NodeId>) -> Option<Numeric> {
    donor.numeric_type(expr.node).filter(|_| is_foreign(donor, expr, own))
}

/// Whether an expression means nothing outside the donor. `own` holds the ids of what is spliced.
fn is_foreign(donor: &Seed, expr: &Expr, own: &RangeFrom<NodeId>) -> bool {
    match &expr.kind {
        ExprKind::Name(_) => donor
            .checked
            .declaration_of(expr.node.id)
            .is_none_or(|declaration| !own.contains(&declaration)),
        ExprKind::Call { .. } => {
            intrinsic_called(donor, expr).is_none_or(|called| !PORTABLE.contains(&called))
        }
        ExprKind::Member { object, .. } | ExprKind::Index { object, .. } => {
            donor.numeric_type(object.node).is_none() && is_foreign(donor, object, own)
        }
        ExprKind::MethodCall { .. } => true,
        _ => false,
    }
}
