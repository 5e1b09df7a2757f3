//! Descriptions of features at several levels of generality, since one bug covers many features.

use std::sync::LazyLock;

use hlslsmith_hlsl::feature::{Construct, Feature, Pattern, ShapeClass};
use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_triage::signature::trigger::family;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

use crate::stream::program::bare_frame;

/// A [`Pattern`] that may also stand for related constructs or shapes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FeaturePattern {
    pattern: Pattern,
    /// The pattern's construct stands for its whole family.
    family: bool,
    /// In place of the pattern's shape.
    shapes: Option<Shapes>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::EnumIter,
)]
#[serde(rename_all = "kebab-case")]
enum Shapes {
    Matrices,
    WideMatrices,
    /// Those with an extent of one.
    Thin,
}

impl Shapes {
    fn contain(self, shape: ShapeClass) -> bool {
        use ShapeClass::*;
        match self {
            Self::Matrices => shape.is_matrix(),
            Self::WideMatrices => matches!(shape, WideSquare | WideOblong),
            Self::Thin => shape.is_thin(),
        }
    }
}

impl From<Pattern> for FeaturePattern {
    fn from(pattern: Pattern) -> Self {
        Self { pattern, family: false, shapes: None }
    }
}

impl FeaturePattern {
    /// The one for `pattern` itself, and each wider one that keeps something of its construct.
    pub fn widenings(pattern: Pattern) -> impl Iterator<Item = Self> {
        fn or_any<T: Copy>(field: Option<T>) -> impl Iterator<Item = Option<T>> + Clone {
            field.map(Some).into_iter().chain([None])
        }
        let groups = Shapes::iter()
            .filter(move |group| pattern.shape.is_some_and(|shape| group.contain(shape)));
        let shapes = or_any(pattern.shape)
            .map(|shape| (shape, None))
            .chain(groups.map(|group| (None, Some(group))));
        let of_family = pattern.construct.map(family).filter(|&head| has_relatives(head));
        let constructs = [(pattern.construct, false)]
            .into_iter()
            .chain(of_family.map(|head| (Some(head), true)));
        constructs.flat_map(move |(construct, family)| {
            shapes.clone().flat_map(move |(shape, shapes)| {
                or_any(pattern.element).flat_map(move |element| {
                    or_any(pattern.context).map(move |context| Self {
                        pattern: Pattern { construct, element, shape, context },
                        family,
                        shapes,
                    })
                })
            })
        })
    }

    /// The widenings that one bug usually covers, widest first. They keep what a reducer would
    /// have simplified if it could: an unusual element type, and the kind of shape.
    pub fn likely_widenings(pattern: Pattern) -> impl Iterator<Item = Self> {
        let element =
            pattern.element.filter(|&element| !matches!(element, Scalar::Int | Scalar::Uint));
        let groups = [Shapes::WideMatrices, Shapes::Thin, Shapes::Matrices];
        let group = groups
            .into_iter()
            .find(|group| pattern.shape.is_some_and(|shape| group.contain(shape)));
        let shape = pattern.shape.filter(|&shape| group.is_none() && shape != ShapeClass::Scalar);
        let mut likely: Vec<Self> = Self::widenings(pattern)
            .filter(|widened| widened.pattern.context.is_none())
            .filter(|widened| [element, pattern.element].contains(&widened.pattern.element))
            .filter(|widened| {
                (widened.pattern.shape, widened.shapes) == (shape, group)
                    || widened.pattern.shape == pattern.shape
            })
            .collect();
        likely.sort_by_key(|widened| {
            (widened.pattern.shape.is_some(), widened.pattern.element.is_some(), !widened.family)
        });
        likely.into_iter()
    }

    /// A few patterns for a feature, each wide enough to gather evidence quickly.
    pub fn coarse(feature: Feature) -> [Self; 3] {
        let any = Pattern::default();
        let of_family = |pattern| Self {
            family: true,
            ..Self::from(Pattern { construct: Some(family(feature.construct)), ..pattern })
        };
        [
            of_family(Pattern { shape: Some(feature.shape), ..any }),
            Pattern { construct: Some(feature.construct), context: Some(feature.context), ..any }
                .into(),
            Pattern { element: feature.element, shape: Some(feature.shape), ..any }.into(),
        ]
    }

    pub fn matches(&self, feature: Feature) -> bool {
        let construct = if self.family { family(feature.construct) } else { feature.construct };
        self.pattern.matches(Feature { construct, ..feature })
            && self.shapes.is_none_or(|shapes| shapes.contain(feature.shape))
    }

    /// The patterns that together match what this matches.
    pub fn expand(&self) -> Vec<Pattern> {
        let constructs: Vec<_> = match self.pattern.construct {
            Some(head) if self.family => relatives(head).map(Some).collect(),
            construct => vec![construct],
        };
        let shapes: Vec<_> = match self.shapes {
            Some(group) => {
                ShapeClass::iter().filter(|&shape| group.contain(shape)).map(Some).collect()
            }
            None => vec![self.pattern.shape],
        };
        let each_shape = |construct| {
            shapes.iter().map(move |&shape| Pattern { construct, shape, ..self.pattern })
        };
        constructs.into_iter().flat_map(each_shape).collect()
    }
}

fn relatives(head: Construct) -> impl Iterator<Item = Construct> {
    Construct::all().iter().copied().filter(move |&construct| family(construct) == head)
}

fn has_relatives(head: Construct) -> bool {
    static HEADS: LazyLock<FxHashSet<Construct>> = LazyLock::new(|| {
        Construct::all()
            .iter()
            .filter(|&&construct| family(construct) != construct)
            .map(|&c| family(c))
            .collect()
    });
    HEADS.contains(&head)
}

/// What every program has. It cannot be banned, and every compiler that works at all takes it.
pub static FRAME: LazyLock<PatternSet> = LazyLock::new(|| PatternSet::of(&bare_frame().features));

/// Every pattern that some feature of a program matches.
pub struct PatternSet(pub(super) FxHashSet<FeaturePattern>);

impl PatternSet {
    pub fn of(features: &[Feature]) -> Self {
        Self(
            features
                .iter()
                .flat_map(|&feature| FeaturePattern::widenings(feature.into()))
                .collect(),
        )
    }

    pub fn contain_all(&self, patterns: &[FeaturePattern]) -> bool {
        patterns.iter().all(|widened| self.0.contains(widened))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wide_pattern_matches_what_its_patterns_match_and_what_widens_to_it() {
        let features = [
            "compound(%) uint wide-oblong loop",
            "binary(%) int matrix1xN straight",
            "binary(%) uint vector loop",
            "binary(+) uint wide-oblong loop",
        ]
        .map(|name| name.parse::<Feature>().unwrap());
        let mut most_matched = 0;
        for widened in PatternSet::of(&features).0 {
            for feature in features {
                assert_eq!(
                    widened.matches(feature),
                    widened.expand().iter().any(|pattern| pattern.matches(feature))
                );
                assert_eq!(
                    widened.matches(feature),
                    PatternSet::of(&[feature]).contain_all(&[widened])
                );
            }
            most_matched = most_matched
                .max(features.iter().filter(|&&feature| widened.matches(feature)).count());
        }
        assert_eq!(most_matched, 3);
    }
}
