//! What a bug needs of a program: the features that are left when the program has been reduced.

use std::collections::BTreeSet;

use hlslsmith_hlsl::case::ResourceKind;
use hlslsmith_hlsl::feature::{Construct, Context, Feature, Part, Pattern, ShapeClass};
use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_hlsl::syntax::{BinaryOp, StepOp, UnaryOp};
use hlslsmith_hlsl::typed::{Direction, Intrinsic};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trigger(BTreeSet<Pattern>);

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
        Self(features.into_iter().filter(|feature| weight(feature) == most).map(pattern).collect())
    }

    /// Passes over what a version with another vocabulary wrote.
    pub fn from_names(names: &[String]) -> Self {
        Self(names.iter().filter_map(|name| name.parse().ok()).collect())
    }

    pub fn names(&self) -> Vec<String> {
        self.0.iter().map(Pattern::to_string).collect()
    }

    pub fn patterns(&self) -> impl Iterator<Item = Pattern> + '_ {
        self.0.iter().copied()
    }

    /// The patterns, open to any type where the reducer reached the plainest one.
    pub fn loosened(&self) -> impl Iterator<Item = Pattern> + '_ {
        self.patterns().map(|pattern| Pattern {
            element: pattern.element.filter(|&element| !is_plain(element)),
            shape: pattern.shape.filter(|&shape| shape != ShapeClass::Scalar),
            ..pattern
        })
    }

    /// Whether `feature` resembles the least ordinary of the patterns. Taking a loop out of a
    /// program makes any failure go away, so only taking out that one shows something.
    pub fn is_key(&self, feature: Feature) -> bool {
        self.key().is_some_and(|key| resembles(key, feature))
    }

    pub fn reads_row_swizzle(&self) -> bool {
        self.patterns()
            .any(|it| it.construct.map(family) == Some(Construct::Read(Part::RowSwizzle)))
    }

    pub(crate) fn has_intrinsic_of_matrix(&self) -> bool {
        self.patterns().any(|it| {
            matches!(it.construct, Some(Construct::Intrinsic(_)))
                && it.shape.is_some_and(ShapeClass::is_matrix)
        })
    }

    /// Whether it only makes and reads a matrix, of a type that `other` has too.
    pub(crate) fn is_bare_matrix_of(&self, other: &Self) -> bool {
        use Construct::*;
        let is_bare = |it: Pattern| {
            matches!(
                it.construct,
                Some(Local | ConstantInitialiser | Constructor | Read(Part::Element))
            ) && it.shape.is_some_and(ShapeClass::is_matrix)
                && other
                    .patterns()
                    .any(|theirs| (theirs.element, theirs.shape) == (it.element, it.shape))
        };
        !self.is_empty() && self.patterns().all(is_bare)
    }

    pub fn has_switch(&self) -> bool {
        self.patterns().any(|pattern| pattern.construct == Some(Construct::Switch))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_in(&self, features: &[Feature]) -> bool {
        let found = |pattern| features.iter().any(|&feature| resembles(pattern, feature));
        !self.0.is_empty() && self.patterns().all(found)
    }

    /// Whether the two differ only in their types, or in what reduction failed to take from one.
    pub fn is_like(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.kinds(), other.kinds());
        let shared = ours.intersection(&theirs).count();
        let one_holds_the_other = shared == ours.len().min(theirs.len());
        let mostly_shared = 2 * shared >= ours.union(&theirs).count();
        mostly_shared || (one_holds_the_other && shared > 0)
    }

    /// Stricter than [`Self::is_like`]: their least ordinary constructs are of one kind too.
    pub fn is_same(&self, other: &Self) -> bool {
        let key = |trigger: &Self| {
            let key = trigger.key()?;
            Some(kind(key.construct?, key.element, key.shape))
        };
        self.is_like(other) && key(self).is_some_and(|ours| key(other) == Some(ours))
    }

    /// What is left for a driver, which sees control flow but none of HLSL's other constructs.
    pub fn for_driver(self) -> Self {
        use Construct::*;
        let is_flow =
            |pattern: &Pattern| matches!(pattern.construct, Some(For | While | DoWhile | Switch));
        let flow: BTreeSet<_> = self.patterns().filter(is_flow).collect();
        if flow.is_empty() { self } else { Self(flow) }
    }

    /// Without plain arithmetic and control flow, unless there is nothing else.
    pub fn odd_patterns(&self) -> impl Iterator<Item = Pattern> + '_ {
        let least = self.patterns().map(|pattern| oddity(&pattern).0.min(1)).max().unwrap_or(0);
        self.patterns().filter(move |pattern| oddity(pattern).0 >= least)
    }

    /// The same for triggers that differ only in their types.
    pub(crate) fn gist(&self) -> String {
        let name = |(kind, on_bools)| format!("{kind}{}", if on_bools { " bool" } else { "" });
        let names: BTreeSet<_> = self.kinds().into_iter().map(name).collect();
        Vec::from_iter(names).join(", ")
    }

    fn key(&self) -> Option<Pattern> {
        self.patterns().max_by_key(oddity)
    }

    fn kinds(&self) -> BTreeSet<(Construct, bool)> {
        let is_operator = |construct| matches!(construct, Construct::Binary(_));
        self.odd_patterns()
            .filter_map(|pattern| {
                let kind = kind(pattern.construct?, pattern.element, pattern.shape);
                Some((kind, is_operator(kind) && pattern.element == Some(Scalar::Bool)))
            })
            .collect()
    }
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

fn oddity(pattern: &Pattern) -> (u8, bool, bool) {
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

/// One construct that stands for all those which compilers lower alike.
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

/// As [`family`], but with what depends on the type: arithmetic on `bool` is a promotion, a scalar
/// beside a matrix is a splat, and a part of a matrix is reached through its row.
fn kind(construct: Construct, element: Option<Scalar>, shape: Option<ShapeClass>) -> Construct {
    use BinaryOp::{Add, Multiply, ShiftRight, Subtract};
    let on_matrix = shape.is_some_and(ShapeClass::is_matrix);
    let with_scalar =
        matches!(construct, Construct::BinaryWithScalar(_) | Construct::CompoundWithScalar(_));
    match family(construct) {
        Construct::Binary(Add | Subtract | Multiply) if on_matrix && with_scalar => {
            Construct::Splat
        }
        Construct::ReshapeFrom(_) if shape == Some(ShapeClass::Struct) => {
            Construct::ReshapeFrom(ShapeClass::Struct)
        }
        Construct::Resource(resource) | Construct::Load(resource) | Construct::Store(resource) => {
            Construct::Resource(match resource {
                ResourceKind::RWStructuredBuffer => ResourceKind::StructuredBuffer,
                ResourceKind::RWByteAddressBuffer => ResourceKind::ByteAddressBuffer,
                ResourceKind::RWBuffer => ResourceKind::Buffer,
                other => other,
            })
        }
        Construct::ColumnMajor => Construct::RowMajor,
        Construct::FlattenHint => Construct::BranchHint,
        Construct::Intrinsic(Intrinsic::AsInt | Intrinsic::AsFloat) => {
            Construct::Intrinsic(Intrinsic::AsUint)
        }
        Construct::Read(Part::RowSwizzle) => Construct::Write(Part::RowSwizzle),
        Construct::Write(Part::RunTimeElement) => Construct::Write(Part::RunTimeIndex),
        Construct::Binary(Subtract | Multiply | ShiftRight)
        | Construct::Unary(UnaryOp::Plus | UnaryOp::Negate | UnaryOp::Complement)
            if element == Some(Scalar::Bool) =>
        {
            Construct::Binary(Add)
        }
        other => other,
    }
}

fn resembles(pattern: Pattern, feature: Feature) -> bool {
    let is_bool = |element| element == Some(Scalar::Bool);
    let like_shape = |shape: ShapeClass| {
        shape == ShapeClass::Scalar
            || shape == feature.shape
            || (feature.shape.is_matrix() && (shape.is_matrix() || shape == ShapeClass::Vector))
    };
    pattern.construct.is_none_or(|construct| {
        kind(construct, pattern.element, pattern.shape)
            == kind(feature.construct, feature.element, Some(feature.shape))
    }) && (is_bool(feature.element) || !is_bool(pattern.element))
        && pattern.shape.is_none_or(like_shape)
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
    fn one_bug_is_recognised_across_shapes_types_and_spellings() {
        let wide = "float2x3 m = float2x3(1, 2, 3, 4, 5, 6); m[In[0]] = float3(5, 6, 7); Out[0] = m[0][0];";
        assert!(trigger(ROW_WRITE).is_like(&trigger(wide)));
        assert!(trigger(ROW_WRITE).is_in(&features(wide)));
        assert!(
            trigger("Out[0] = In[0] * 3u;")
                .is_like(&trigger("uint x = In[0]; x *= 3u; Out[0] = x;"))
        );
    }

    #[test]
    fn other_constructs_are_another_bug() {
        let element = "int2x2 m = int2x2(1, 2, 3, 4); m[1].y = In[0]; Out[0] = m[0][0];";
        assert!(!trigger(ROW_WRITE).is_like(&trigger(element)));
        assert!(!trigger(ROW_WRITE).is_in(&features(element)));
    }

    #[test]
    fn the_key_of_a_trigger_is_not_its_loop() {
        let features =
            features("uint x = 0u; for (uint i = 0u; i < In[0]; i++) { x = abs(x); } Out[0] = x;");
        let trigger = Trigger::of(features.iter().copied());
        let keys: Vec<_> =
            features.into_iter().filter(|&feature| trigger.is_key(feature)).collect();
        assert_eq!(keys, ["intrinsic(abs) uint scalar loop".parse().unwrap()]);
    }
}
