//! Keeps a reduction from slipping to another bug where the judge cannot tell.
//!
//! Any two wrong results look alike to a judge. So a candidate may have only the operations that
//! its parent has, on the same or plainer types, and the frame that carries values to and from them.

use std::collections::HashSet;

use hlslsmith_hlsl::case::ResourceKind;
use hlslsmith_hlsl::feature::{Construct, Context, Feature, Part, ShapeClass, features};
use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_hlsl::syntax::{BinaryOp, StepOp};
use hlslsmith_hlsl::typed::Direction;

use super::specimen::Specimen;

/// The features of a program, wherever in it they stand.
pub(super) struct Vocabulary {
    features: HashSet<Feature>,
    unused_templates: usize,
}

impl Vocabulary {
    pub fn of(specimen: &Specimen) -> Self {
        let features = features(&specimen.program, &specimen.checked);
        let features = features.into_iter().map(|(_, feature)| anywhere(feature)).collect();
        Self { features, unused_templates: unused_templates(specimen) }
    }

    pub fn admits(&self, candidate: &Specimen) -> bool {
        let features = features(&candidate.program, &candidate.checked);
        let mut new =
            features.into_iter().filter(|(_, it)| !self.features.contains(&anywhere(*it)));
        new.all(|(_, new)| is_frame(new) || self.features.iter().any(|&old| simplifies(new, old)))
            && unused_templates(candidate) <= self.unused_templates
    }
}

/// The checker sees only a template's instances, so nothing would keep such a body valid.
pub(super) fn unused_templates(specimen: &Specimen) -> usize {
    let all = specimen.nodes();
    let is_used = |name: &str| all.paths.iter().any(|path| path.name == name);
    all.functions.iter().filter(|it| !it.template.is_empty() && !is_used(&it.name.name)).count()
}

fn anywhere(feature: Feature) -> Feature {
    Feature { context: Context::Straight, ..feature }
}

fn is_word(element: Scalar) -> bool {
    matches!(element, Scalar::Int | Scalar::Uint)
}

fn is_on_words(feature: Feature) -> bool {
    feature.shape == ShapeClass::Scalar && feature.element.is_some_and(is_word)
}

/// Whether it only takes a value from `In`, holds it, or takes it apart on its way to `Out`.
fn is_frame(feature: Feature) -> bool {
    use Construct::*;
    let is_scalar = feature.shape == ShapeClass::Scalar;
    match feature.construct {
        Resource(kind) | Load(kind) | Store(kind) => {
            kind == ResourceKind::RWStructuredBuffer && is_on_words(feature)
        }
        ConvertFrom(from) => is_on_words(feature) || (is_scalar && is_word(from)),
        ImplicitConversion | ComparisonAsNumber => is_scalar,
        construct if construct.is_incidental() => true,
        Local | Assign | Carried | Merged | Field => true,
        Constructor | InitialiserList | ConstantInitialiser => true,
        Read(Part::Field | Part::Index | Part::Element) => true,
        StaticHelper | Parameter(Direction::In) | Call => true,
        _ => false,
    }
}

fn simplifies(new: Feature, old: Feature) -> bool {
    use Construct::*;
    match (new.construct, old.construct) {
        // Any loop may become `for (uint i = 0u; i < n; i++)`, and any loop or branch an `if`.
        (For | If, For | While | DoWhile) | (While, DoWhile) => true,
        (Binary(BinaryOp::Less) | Step(StepOp::PostIncrement), For | While | DoWhile) => {
            is_on_words(new) && new.context == Context::Loop
        }
        (If | IfElse, IfElse | Switch) => true,
        // A method's object becomes a parameter.
        (Parameter(Direction::Inout) | Write(Part::Field), Method) => true,
        _ => respells(new, old) && has_plainer_type(new, old),
    }
}

/// Whether `new` is the operation of `old`, spelled in the same or a plainer way.
fn respells(new: Feature, old: Feature) -> bool {
    use Construct::*;
    // An operator between a scalar and a matrix is not the one between two matrices.
    let is_scalar = new.shape == ShapeClass::Scalar;
    match (new.construct, old.construct) {
        (Binary(a), Compound(b)) | (BinaryWithScalar(a), CompoundWithScalar(b)) => a == b,
        (Binary(a), BinaryWithScalar(b) | CompoundWithScalar(b))
        | (Compound(a), CompoundWithScalar(b)) => a == b && is_scalar,
        (BinaryWithScalar(op), Step(step)) => op == operator_of(step),
        (Binary(op), Step(step)) => op == operator_of(step) && is_scalar,
        (Step(StepOp::PostIncrement), Step(StepOp::PreIncrement))
        | (Step(StepOp::PostDecrement), Step(StepOp::PreDecrement)) => true,
        (ConvertFrom(a), ConvertFrom(b)) => is_plainer_element(a, b),
        (ReshapeFrom(a), ReshapeFrom(b)) | (ConstructFrom(a), ConstructFrom(b)) => {
            is_plainer_shape(a, b)
        }
        (Read(a), Read(b)) | (Write(a), Write(b) | Pass(b)) | (Pass(a), Pass(b)) => {
            is_plainer_part(a, b)
        }
        (Break(_), Break(_)) | (Continue(_), Continue(_)) | (Return(_), Return(_)) => true,
        (ExportedParameter(Direction::In), ExportedParameter(_))
        | (StaticGlobal | Uninitialised, Groupshared)
        | (StaticGlobal, StaticConstGlobal)
        | (StaticLocal | ConstLocal, StaticConstLocal)
        | (Base, SeveralBases) => true,
        (new, old) => new == old,
    }
}

/// What `++` or `--` computes.
pub(super) fn operator_of(step: StepOp) -> BinaryOp {
    match step {
        StepOp::PreIncrement | StepOp::PostIncrement => BinaryOp::Add,
        StepOp::PreDecrement | StepOp::PostDecrement => BinaryOp::Subtract,
    }
}

fn has_plainer_type(new: Feature, old: Feature) -> bool {
    let elements = new.element.zip(old.element);
    is_plainer_shape(new.shape, old.shape) && elements.is_none_or(|(a, b)| is_plainer_element(a, b))
}

/// These three also hold where `new` is `old`.
fn is_plainer_element(new: Scalar, old: Scalar) -> bool {
    new == old || is_word(new) || (new == Scalar::Float && old.is_float())
}

fn is_plainer_shape(new: ShapeClass, old: ShapeClass) -> bool {
    use ShapeClass::*;
    match (new, old) {
        (None | Scalar, _) | (_, Struct | CompositeArray) => true,
        (Vector, _) => old == Vector || old == Vector1 || old.is_matrix(),
        (Vector1, _) => old.is_thin(),
        (Matrix2x2, _) => old.is_matrix(),
        (WideSquare | WideOblong, WideSquare | WideOblong) => true,
        _ => new == old,
    }
}

fn is_plainer_part(new: Part, old: Part) -> bool {
    use Part::*;
    match (new, old) {
        (Index | Element, _) => true,
        (Component, Swizzle) | (Component | Swizzle, RowSwizzle | RunTimeRowSwizzle) => true,
        (RunTimeIndex, RunTimeElement) => true,
        (RunTimeIndex | RunTimeElement | RowSwizzle, RunTimeRowSwizzle) => true,
        _ => new == old,
    }
}
