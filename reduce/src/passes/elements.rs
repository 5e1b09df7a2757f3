//! Replaces an element type throughout by that of the buffers. Labels describe a twin.

use std::collections::BTreeSet;

use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_hlsl::syntax::visit::VisitMut;
use hlslsmith_hlsl::syntax::*;

use crate::edit::Edit;
use crate::plain;
use crate::specimen::Specimen;

pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    let word = specimen.frame.word();
    replacements(specimen, |from| match from {
        _ if from == word => vec![],
        Scalar::Int | Scalar::Uint | Scalar::Bool => vec![word],
        Scalar::Half | Scalar::Double => vec![word, Scalar::Int, Scalar::Float],
        _ => vec![word, Scalar::Int],
    })
}

/// Also the replacements that simplify nothing.
pub fn twins(specimen: &Specimen) -> Vec<Edit> {
    let mut edits = edits(specimen);
    let word = specimen.frame.word();
    let other = if word == Scalar::Int { Scalar::Uint } else { Scalar::Int };
    edits.extend(replacements(specimen, |from| Vec::from_iter((from == word).then_some(other))));
    edits
}

fn replacements(specimen: &Specimen, targets: impl Fn(Scalar) -> Vec<Scalar>) -> Vec<Edit> {
    let all = specimen.nodes();
    let typed = all.exprs.iter().map(|it| it.node).chain(all.variables.iter().map(|it| it.node));
    let used: BTreeSet<_> = typed
        .filter_map(|node| Some(specimen.type_of(node)?.innermost().numeric()?.scalar))
        .collect();
    let mut edits = Vec::new();
    for (from, to) in
        used.into_iter().flat_map(|from| targets(from).into_iter().map(move |to| (from, to)))
    {
        let mut draft = specimen.draft();
        let mut retyper = Retyper { from, to, found: false };
        retyper.program(&mut draft.program);
        if retyper.found {
            edits.push(Edit::rewrite(format!("with `{to}` in place of `{from}`"), draft));
        }
    }
    edits
}

struct Retyper {
    from: Scalar,
    to: Scalar,
    found: bool,
}

impl VisitMut<'_> for Retyper {
    /// The elements of buffers stay as they are, as their data does.
    fn path(&mut self, _: &mut Path) {}

    fn ty(&mut self, ty: &mut Type) {
        match ty {
            Type::Numeric(numeric) if numeric.scalar == self.from => {
                numeric.scalar = self.to;
                self.found = true;
            }
            _ => self.walk_ty(ty),
        }
    }

    fn expr(&mut self, expr: &mut Expr) {
        match expr.kind {
            ExprKind::Literal(Literal::Float { bits, .. }) if self.from.is_float() => {
                *expr = plain::literal(self.to, f64::from_bits(bits).ceil() as i64);
            }
            ExprKind::Literal(Literal::Bool(value)) if self.from == Scalar::Bool => {
                *expr = plain::literal(self.to, value.into());
            }
            _ => self.walk_expr(expr),
        }
    }
}
