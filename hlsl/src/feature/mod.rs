//! What a program is made of, in the one vocabulary of masks, triggers, steering and reports.
//!
//! A [`Feature`] is written as four words, `binary(*) float matrix2x2 loop`, with `-` where there
//! is no element type. A [`Pattern`] is written the same way, with `*` for any, or as a
//! construct's name alone.

mod construct;
mod control;
mod extract;
mod extract_expr;
pub mod rules;
mod shape;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString};

pub use construct::*;
pub use extract::features;
pub use shape::*;

use crate::numeric::Scalar;

/// One construct, applied to one kind of type, in one kind of place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Feature {
    pub construct: Construct,
    /// Of a scalar, vector or matrix, or of an array of those.
    pub element: Option<Scalar>,
    pub shape: ShapeClass,
    pub context: Context,
}

/// The control flow around a construct, within its own function.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumIter, EnumString,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Context {
    Straight,
    /// In an arm of an `if` or `switch`, and in no loop.
    Branch,
    /// In the header or the body of a loop.
    Loop,
}

/// The features that agree with every field that is given.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(into = "String", try_from = "String")]
pub struct Pattern {
    pub construct: Option<Construct>,
    pub element: Option<Scalar>,
    pub shape: Option<ShapeClass>,
    pub context: Option<Context>,
}

impl Feature {
    pub fn new(construct: Construct, subject: impl Into<Subject>, context: Context) -> Self {
        let Subject { element, shape } = subject.into();
        Self { construct, element, shape, context }
    }
}

impl Pattern {
    pub fn matches(&self, feature: Feature) -> bool {
        self.construct.is_none_or(|construct| construct == feature.construct)
            && self.element.is_none_or(|element| Some(element) == feature.element)
            && self.shape.is_none_or(|shape| shape == feature.shape)
            && self.context.is_none_or(|context| context == feature.context)
    }

    /// Whether it matches all that `other` matches.
    pub fn covers(&self, other: &Self) -> bool {
        fn field<T: PartialEq>(wide: Option<T>, narrow: Option<T>) -> bool {
            wide.is_none() || wide == narrow
        }
        field(self.construct, other.construct)
            && field(self.element, other.element)
            && field(self.shape, other.shape)
            && field(self.context, other.context)
    }
}

impl From<Feature> for Pattern {
    fn from(Feature { construct, element, shape, context }: Feature) -> Self {
        Self { construct: Some(construct), element, shape: Some(shape), context: Some(context) }
    }
}

impl From<Construct> for Pattern {
    fn from(construct: Construct) -> Self {
        Self { construct: Some(construct), ..Self::default() }
    }
}

const NO_ELEMENT: &str = "-";
const ANY: &str = "*";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "`{0}` is not a feature: expected a construct, an element type, a shape and a context, \
     as in `binary(*) float matrix2x2 loop`"
)]
pub struct UnknownFeature(String);

fn word_or(field: Option<impl fmt::Display>, absent: &str) -> String {
    field.map_or_else(|| absent.into(), |field| field.to_string())
}

/// The outer `None` is a word that names nothing.
fn field_or<T: FromStr>(word: &str, absent: &str) -> Option<Option<T>> {
    if word == absent { Some(None) } else { word.parse().ok().map(Some) }
}

fn parse_words<T>(
    text: &str,
    parse: impl FnOnce([&str; 4]) -> Option<T>,
) -> Result<T, UnknownFeature> {
    let words: Vec<&str> = text.split_whitespace().collect();
    words.try_into().ok().and_then(parse).ok_or_else(|| UnknownFeature(text.into()))
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { construct, element, shape, context } = *self;
        write!(f, "{construct} {} {shape} {context}", word_or(element, NO_ELEMENT))
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = [
            word_or(self.construct, ANY),
            word_or(self.element, ANY),
            word_or(self.shape, ANY),
            word_or(self.context, ANY),
        ];
        f.write_str(&words.join(" "))
    }
}

impl FromStr for Feature {
    type Err = UnknownFeature;

    fn from_str(text: &str) -> Result<Self, UnknownFeature> {
        parse_words(text, |[construct, element, shape, context]| {
            Some(Self {
                construct: construct.parse().ok()?,
                element: field_or(element, NO_ELEMENT)?,
                shape: shape.parse().ok()?,
                context: context.parse().ok()?,
            })
        })
    }
}

impl FromStr for Pattern {
    type Err = UnknownFeature;

    fn from_str(text: &str) -> Result<Self, UnknownFeature> {
        if let Ok(construct) = text.trim().parse::<Construct>() {
            return Ok(construct.into());
        }
        parse_words(text, |[construct, element, shape, context]| {
            Some(Self {
                construct: field_or(construct, ANY)?,
                element: field_or(element, ANY)?,
                shape: field_or(shape, ANY)?,
                context: field_or(context, ANY)?,
            })
        })
    }
}

macro_rules! stored_as_text {
    ($($ty:ty),*) => {$(
        impl From<$ty> for String {
            fn from(value: $ty) -> Self {
                value.to_string()
            }
        }

        impl TryFrom<String> for $ty {
            type Error = UnknownFeature;

            fn try_from(text: String) -> Result<Self, UnknownFeature> {
                text.parse()
            }
        }
    )*};
}

stored_as_text!(Feature, Pattern);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_construct_reads_back_from_its_own_name() {
        for &construct in Construct::all() {
            let feature = Feature::new(construct, Scalar::Uint16, Context::Loop);
            assert_eq!(feature.to_string().parse(), Ok(feature));
            assert_eq!(format!("{construct} * * *").parse(), Ok(Pattern::from(construct)));
        }
    }

    #[test]
    fn a_pattern_matches_on_the_fields_that_it_gives() {
        let feature: Feature = "binary(*) float matrix2x2 loop".parse().unwrap();
        let matches = |pattern: &str| pattern.parse::<Pattern>().unwrap().matches(feature);
        assert!(matches("* * * *") && matches("binary(*) * matrix2x2 *"));
        assert!(!matches("binary(+) * * *") && !matches("* int * *"));
        assert!(matches("binary(*)") && !matches("switch"));
        assert!(!matches("* * vector *") && !matches("* * * branch"));
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["", "if - none", "iff - none loop", "if * none loop", "if - none loop x"] {
            assert_eq!(text.parse::<Feature>(), Err(UnknownFeature(text.into())));
        }
    }
}
