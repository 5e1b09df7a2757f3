//! The one way in which edits show a value: each of its scalars is stored to its own word of `Out`.

use hlslsmith_hlsl::numeric::{Scalar, Shape};
use hlslsmith_hlsl::syntax::*;
use hlslsmith_hlsl::typed;

use super::specimen::Specimen;
use super::{frame, nodes, plain};

/// More stores than this would be no simplification.
const MAX_COMPONENTS: usize = 16;

/// Statements that store `value`.
pub(super) fn probe(specimen: &Specimen, value: &Expr) -> Option<Block> {
    let ty = specimen.type_of(value.node)?;
    if ty.numeric().is_some_and(plain::is_scalar) || nodes::is_place(value) {
        return stores(value, ty);
    }
    let name = format!("v{}", specimen.lineage(value.node.id).0);
    let holder = Variable::new(plain::spelled(ty), &name, Some(value.clone()));
    Some([vec![holder.into()], stores(&Expr::name(name), ty)?].concat())
}

/// Statements that store a scalar or a place of type `ty`.
pub(super) fn stores(value: &Expr, ty: &typed::Type) -> Option<Block> {
    let store = |word| Stmt::from(Expr::assign(None, frame::output(), word));
    (1..=MAX_COMPONENTS).contains(&ty.components()).then_some(())?;
    Some(words(value, ty)?.into_iter().map(store).collect())
}

fn words(value: &Expr, ty: &typed::Type) -> Option<Vec<Expr>> {
    let items = |of: &Expr, count: u32| -> Vec<_> {
        (0..count).map(|index| of.clone().at(Expr::count(index))).collect()
    };
    let parts: Option<Vec<_>> = match ty {
        typed::Type::Numeric(numeric) => {
            let scalars = match numeric.shape {
                Shape::Scalar => vec![value.clone()],
                Shape::Vector(length) => items(value, length.into()),
                Shape::Matrix { rows, columns } => (items(value, rows.into()).iter())
                    .flat_map(|row| items(row, columns.into()))
                    .collect(),
            };
            // A negative float has no value as a `uint`.
            let word = |it: Expr| if numeric.scalar.is_float() { it.cast(Scalar::Int) } else { it };
            return Some(scalars.into_iter().map(word).collect());
        }
        typed::Type::Array(array) => {
            items(value, array.length?).iter().map(|item| words(item, &array.element)).collect()
        }
        typed::Type::Struct(structure) => (structure.fields.iter())
            .map(|field| match field.is_base {
                true => words(value, &field.ty),
                false => words(&value.clone().member(&field.name), &field.ty),
            })
            .collect(),
        _ => None,
    };
    Some(parts?.concat())
}
