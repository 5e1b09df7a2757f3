//! Spells a swizzle with subscripts, so that one is left only where the fault needs it.

use hlslsmith_hlsl::numeric::Shape;
use hlslsmith_hlsl::syntax::*;

use crate::edit::Edit;
use crate::nodes;
use crate::specimen::Specimen;

pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    let edit = |expr: &&Expr| {
        let subscripted = match &expr.kind {
            ExprKind::Index { object, index } => {
                components(specimen, object)?.get(specimen.fixed_index(index)? as usize)?.clone()
            }
            ExprKind::Member { object, .. } => match &components(specimen, expr)?[..] {
                [only] => only.clone(),
                _ if is_name(object) => return None,
                all => Expr::construct(specimen.numeric(expr.node)?, all.to_vec()),
            },
            _ => return None,
        };
        Some(Edit::expr(expr, "subscripts", subscripted))
    };
    specimen.nodes().exprs.iter().filter_map(edit).collect()
}

fn is_name(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Name(_))
}

/// Each component that a swizzle selects.
fn components(specimen: &Specimen, swizzle: &Expr) -> Option<Vec<Expr>> {
    let ExprKind::Member { name, .. } = &swizzle.kind else { return None };
    let object = nodes::object(swizzle)?;
    let shape = specimen.numeric(object.node)?.shape;
    let subscript = |expr: Expr, index: u8| expr.at(Expr::count(index.into()));
    let select = |component| match shape {
        Shape::Scalar => object.clone(),
        Shape::Vector(_) => subscript(object.clone(), component),
        Shape::Matrix { columns, .. } => {
            subscript(subscript(object.clone(), component / columns), component % columns)
        }
    };
    Some(shape.swizzle(name)?.into_iter().map(select).collect())
}
