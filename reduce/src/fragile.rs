//! Keeps a reduction from wandering into another bug.
//!
//! Any two wrong results look alike to a judge, and so do two crashes in one pass. An edit may
//! therefore not bring in a construct of the kinds that compilers often get wrong.

use std::collections::HashSet;

use hlslsmith_hlsl::feature::{Construct, Feature, Part, ShapeClass, features};
use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_hlsl::syntax::BinaryOp;

use super::specimen::Specimen;

/// A construct, and whether it is applied to bools and to a matrix.
type Fragile = (Construct, bool, bool);

pub(super) struct FragileConstructs(HashSet<Fragile>);

impl FragileConstructs {
    pub fn of(specimen: &Specimen) -> Self {
        let features = features(&specimen.program, &specimen.checked);
        Self(features.into_iter().filter_map(|(_, feature)| fragile(feature)).collect())
    }

    /// Whether `candidate` has none but these, or these on simpler types.
    pub fn cover(&self, candidate: &Specimen) -> bool {
        Self::of(candidate).0.iter().all(|&(construct, bool, matrix)| {
            let mut simpler =
                [(bool, matrix), (true, matrix), (bool, true), (true, true)].into_iter();
            simpler.any(|(bool, matrix)| self.0.contains(&(construct, bool, matrix)))
        })
    }
}

fn fragile(Feature { construct, element, shape, .. }: Feature) -> Option<Fragile> {
    use Construct::*;
    let (bool, matrix) = (element == Some(Scalar::Bool), shape.is_matrix());
    let is_fragile = match construct {
        ComparisonAsNumber => shape != ShapeClass::Scalar,
        ResourceInExportedHelper | Splat | ReshapeFrom(_) => true,
        Write(Part::RunTimeIndex | Part::RunTimeElement) => !matrix && shape == ShapeClass::Vector,
        Binary(BinaryOp::Add) | BinaryWithScalar(BinaryOp::Add) => bool,
        Unary(_)
        | Step(_)
        | Binary(_)
        | BinaryWithScalar(_)
        | Compound(_)
        | CompoundWithScalar(_)
        | Intrinsic(_)
        | Conditional => bool || matrix,
        ConvertFrom(_) => matrix,
        _ => false,
    };
    is_fragile.then_some((construct, bool, matrix))
}
