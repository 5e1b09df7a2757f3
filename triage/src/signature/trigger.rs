//! What a bug needs of a program: the features that are left when the program has been reduced.

use std::collections::BTreeSet;

use hlslsmith_difftest::{Failure, TestCase};
use hlslsmith_hlsl::case::ResourceKind;
use hlslsmith_hlsl::feature::{Construct, Context, Feature, Part, Pattern, ShapeClass};
use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_hlsl::syntax::{BinaryOp, StepOp};
use hlslsmith_hlsl::typed::{Direction, Intrinsic};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trigger {
    patterns: BTreeSet<Pattern>,
    /// What a version with another vocabulary wrote. No program has such a feature.
    unknown: BTreeSet<String>,
}

/// How much a feature says about a bug, if it survives reduction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    /// Any program that reads and writes a buffer has it.
    Frame,
    /// It only gets a value into or out of a vector, matrix or aggregate.
    Carrier,
    Telling,
}

impl Trigger {
    /// Keeps the most telling class of the features of a reduced program.
    pub fn of(features: impl IntoIterator<Item = Feature>) -> Self {
        let features: Vec<Feature> = features.into_iter().collect();
        let most = features.iter().map(weight).max().unwrap_or(Weight::Frame).max(Weight::Carrier);
        let pattern = |feature: Feature| Pattern {
            // Had it needed straight-line code, the reducer could not have told us.
            context: Some(feature.context).filter(|&context| context != Context::Straight),
            ..feature.into()
        };
        let patterns =
            features.into_iter().filter(|feature| weight(feature) == most).map(pattern).collect();
        Self { patterns, unknown: BTreeSet::new() }
    }

    /// What a reduced program has besides its trigger, to get values into and out of composites.
    pub fn carriers(features: &[Feature]) -> Self {
        Self::of(features.iter().copied().filter(|feature| weight(feature) == Weight::Carrier))
    }

    /// `reduced` fails in this way, and holds nothing that it does not need.
    pub fn of_failure(failure: &Failure, reduced: &TestCase) -> Self {
        let mut trigger = Self::of(reduced.features.iter().copied());
        // A driver sees control flow, but none of HLSL's other constructs.
        if failure.drivers_fault && trigger.has_flow() {
            trigger.patterns.retain(is_flow);
        }
        trigger
    }

    pub fn from_names(names: &[String]) -> Self {
        let unknown =
            names.iter().filter(|name| name.parse::<Pattern>().is_err()).cloned().collect();
        Self { patterns: names.iter().filter_map(|name| name.parse().ok()).collect(), unknown }
    }

    pub fn names(&self) -> Vec<String> {
        self.patterns.iter().map(Pattern::to_string).chain(self.unknown.iter().cloned()).collect()
    }

    pub fn patterns(&self) -> impl Iterator<Item = Pattern> + '_ {
        self.patterns.iter().copied()
    }

    /// The patterns, open to any type where the reducer reached the plainest one.
    pub fn loosened(&self) -> impl Iterator<Item = Pattern> + '_ {
        self.patterns().map(|pattern| Pattern {
            element: pattern.element.filter(|&element| !is_plain(element)),
            shape: pattern.shape.filter(|&shape| shape != ShapeClass::Scalar),
            ..pattern
        })
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// Whether it has a loop or a switch.
    pub fn has_flow(&self) -> bool {
        self.patterns.iter().any(is_flow)
    }

    /// False if it has a name from another vocabulary.
    pub(super) fn is_understood(&self) -> bool {
        self.unknown.is_empty()
    }

    /// The least ordinary pattern.
    pub(crate) fn rarest(&self) -> Option<Pattern> {
        self.patterns().max_by_key(unusualness)
    }

    /// Without plain arithmetic and control flow, unless there is nothing else.
    pub fn unusual_patterns(&self) -> impl Iterator<Item = Pattern> + '_ {
        let least =
            self.patterns().map(|pattern| unusualness(&pattern).0.min(1)).max().unwrap_or(0);
        self.patterns().filter(move |pattern| unusualness(pattern).0 >= least)
    }
}

impl FromIterator<Pattern> for Trigger {
    fn from_iter<I: IntoIterator<Item = Pattern>>(patterns: I) -> Self {
        Self { patterns: patterns.into_iter().collect(), unknown: BTreeSet::new() }
    }
}

fn is_flow(pattern: &Pattern) -> bool {
    use Construct::*;
    matches!(pattern.construct, Some(For | While | DoWhile | Switch))
}

fn is_plain(element: Scalar) -> bool {
    matches!(element, Scalar::Int | Scalar::Uint)
}

fn weight(feature: &Feature) -> Weight {
    use Construct::*;
    let is_word = |element| is_plain(element) || matches!(element, Scalar::Float | Scalar::Bool);
    let word = feature.shape == ShapeClass::Scalar && feature.element.is_some_and(is_word);
    let plain_word = word && feature.element.is_some_and(is_plain);
    match feature.construct {
        Resource(ResourceKind::RWStructuredBuffer)
        | Load(ResourceKind::RWStructuredBuffer)
        | Store(ResourceKind::RWStructuredBuffer)
            if plain_word =>
        {
            Weight::Frame
        }
        ConvertFrom(from) if word && is_word(from) && (plain_word || is_plain(from)) => {
            Weight::Frame
        }
        Local | Assign | ImplicitConversion | Constructor if word => Weight::Frame,
        construct if construct.is_incidental() => Weight::Frame,
        Local
        | Assign
        | ImplicitConversion
        | Constructor
        | InitialiserList
        | ConstantInitialiser
        | Field
        | Call
        | StaticHelper
        | Parameter(Direction::In)
        | ConstructFrom(_)
        | Read(Part::Field | Part::Component | Part::Index | Part::Element) => Weight::Carrier,
        _ => Weight::Telling,
    }
}

pub(super) fn unusualness(pattern: &Pattern) -> (u8, bool, bool) {
    use Construct::*;
    let of_construct = match pattern.construct {
        Some(If | IfElse | For | While | DoWhile) => 0,
        Some(Switch | Carried | Merged) => 1,
        Some(Binary(_) | Compound(_) | ConvertFrom(_) | Step(_))
            if pattern.shape == Some(ShapeClass::Scalar) =>
        {
            if pattern.element.is_some_and(is_plain) { 0 } else { 2 }
        }
        _ => 3,
    };
    let composite = pattern.shape.is_some_and(|shape| shape > ShapeClass::Scalar);
    (of_construct, composite, pattern.element.is_some_and(|element| !is_plain(element)))
}

/// One construct that stands for all those which look alike. Steering widens its guesses by it, and
/// findings are related by it, but never joined.
pub fn family(construct: Construct) -> Construct {
    use Construct::*;
    let part = |part| match part {
        Part::Component => Part::Swizzle,
        Part::RunTimeRowSwizzle => Part::RowSwizzle,
        other => other,
    };
    match construct {
        Binary(op) | BinaryWithScalar(op) | Compound(op) | CompoundWithScalar(op) => match op {
            BinaryOp::LogicalAnd | BinaryOp::LogicalOr => Binary(BinaryOp::LogicalAnd),
            BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor => Binary(BinaryOp::BitAnd),
            BinaryOp::ShiftLeft | BinaryOp::ShiftRight => Binary(BinaryOp::ShiftRight),
            _ if op.is_comparison() => Binary(BinaryOp::Less),
            _ => Binary(op),
        },
        Construct::Intrinsic(intrinsic) => Construct::Intrinsic(intrinsic_family(intrinsic)),
        Step(_) => Step(StepOp::PreIncrement),
        While | DoWhile => For,
        IfElse => If,
        Carried => Merged,
        StaticLocal | StaticConstLocal | StaticConstGlobal => StaticGlobal,
        Parameter(Direction::Out) => Parameter(Direction::Inout),
        ExportedParameter(Direction::Out) => ExportedParameter(Direction::Inout),
        ReshapeFrom(shape) if shape.is_matrix() => ReshapeFrom(ShapeClass::Matrix2x2),
        Read(Part::RowSwizzle | Part::RunTimeRowSwizzle) => Read(Part::RowSwizzle),
        Write(written) | Pass(written) => Write(part(written)),
        other => other,
    }
}

fn intrinsic_family(intrinsic: Intrinsic) -> Intrinsic {
    use Intrinsic::*;
    match intrinsic {
        Or => And,
        All => Any,
        Max => Min,
        IsInf | IsFinite => IsNan,
        ReverseBits | FirstBitHigh | FirstBitLow => CountBits,
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::features;

    fn trigger(body: &str) -> Trigger {
        Trigger::of(features(body))
    }

    const ROW_WRITE: &str =
        "int2x2 m = int2x2(1, 2, 3, 4); m[In[0]] = int2(5, 6); Out[0] = m[0][0];";

    #[test]
    fn what_only_carries_values_is_left_out() {
        assert_eq!(trigger(ROW_WRITE).names(), ["write(run-time-index) int matrix2x2 *"]);
        assert_eq!(trigger("Out[0] = In[0];"), Trigger::default());
    }

    #[test]
    fn a_name_from_another_vocabulary_is_kept() {
        let names = ["binary(*) uint scalar *", "a later feature"].map(String::from);
        let trigger = Trigger::from_names(&names);
        assert_eq!(trigger.names(), names);
        assert!(!trigger.is_understood());
    }
}
