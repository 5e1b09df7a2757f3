//! The YAML part as a serde type, with values and errors that know their line in the file.

use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::Deserialize;
use serde::de::{self, DeserializeOwned, value::SeqAccessDeserializer};
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{Error, MessageFormatter, NonFiniteFloatPolicy, Spanned, UserMessageFormatter};

use super::parts::Part;
use super::{MAX_FILE_BYTES, ReadError, Result};
use crate::case::Format;

const MAX_NESTING: usize = 32;

/// YAML has no tabs in indentation, but editors put them there.
const TAB: &str = "    ";

/// The part as standard YAML. Blank lines come first, so that its lines are those of the file.
pub fn document(part: Part) -> String {
    let mut document = "\n".repeat(part.marker.number);
    for line in part.lines.iter().take_while(|line| line.text.trim_end() != "...") {
        let rest = line.text.trim_start();
        let indentation = &line.text[..line.text.len() - rest.len()];
        document.extend([&indentation.replace('\t', TAB), rest, "\n"]);
    }
    // In a list, LLVM's reader skips spare commas and needs no space before a comment. Quoted text
    // and other comments are matched only to be passed over.
    static GAP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""(?:[^"\\\n]|\\.)*"?|'[^'\n]*'?|#.*|[\[,](?:\s*(?:,|#.*))+|\]#.*"#)
            .expect("the pattern is valid")
    });
    let mended = GAP.replace_all(&document, |found: &Captures| match found[0].split_at(1) {
        (mark @ ("[" | "," | "]"), gap) => format!("{mark} {}", gap.replace(',', " ")),
        _ => found[0].into(),
    });
    mended.into_owned()
}

pub fn parse<T: DeserializeOwned>(document: &str) -> std::result::Result<T, Error> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_aliases: 0,
            max_depth: MAX_NESTING,
            flow_nesting_limit: MAX_NESTING,
            max_events: MAX_FILE_BYTES,
            max_nodes: MAX_FILE_BYTES,
        },
        coerce_quoted_scalars: true,
        merge_keys: serde_saphyr::MergeKeyPolicy::Error,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        null_as_string: true,
        with_snippet: false,
    };
    serde_saphyr::from_str_with_options(document, options)
}

impl From<Error> for ReadError {
    fn from(error: Error) -> Self {
        let cause = UserMessageFormatter.format_message(&error);
        let too_deep = || format!("the YAML nests deeper than the limit of {MAX_NESTING}");
        let message = match &error {
            Error::Budget { breach: BudgetBreach::Aliases { .. }, .. } => {
                "YAML aliases are not allowed: write the value out".into()
            }
            Error::Budget { breach: BudgetBreach::Depth { .. }, .. } => too_deep(),
            Error::ExternalMessage { .. } if cause.contains("recursion limit") => too_deep(),
            Error::ExternalMessage { .. } => {
                format!("the pipeline is not valid YAML: {cause}")
            }
            _ => cause.into_owned(),
        };
        Self::invalid(error.location().map(|place| place.line() as usize), message)
    }
}

/// A value and its line.
#[derive(Deserialize)]
#[serde(from = "Spanned<T>")]
pub struct At<T> {
    pub line: usize,
    pub value: T,
}

impl<T> From<Spanned<T>> for At<T> {
    fn from(spanned: Spanned<T>) -> Self {
        Self { line: spanned.referenced.line() as usize, value: spanned.value }
    }
}

impl<T> std::ops::Deref for At<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> At<T> {
    pub fn error(&self, message: impl Into<String>) -> ReadError {
        ReadError::invalid(self.line, message)
    }
}

/// Numbers are kept as text, since LLVM's syntax for them is not YAML's: `010` is 8.
impl<T: AsRef<str>> At<T> {
    pub fn bits(&self, format: Format) -> Result<u64> {
        let text = self.value.as_ref();
        let hint = match format {
            Format::Float16 => ", which takes bit patterns such as 0x3C00",
            _ => "",
        };
        format
            .parse(text)
            .ok_or_else(|| self.error(format!("`{text}` is not a value of format {format}{hint}")))
    }

    pub fn number(&self) -> Result<u32> {
        let text = self.value.as_ref();
        Format::UInt32.parse(text).map(|bits| bits as u32).ok_or_else(|| {
            self.error(format!("`{text}` is not a whole number within the limit of {}", u32::MAX))
        })
    }

    /// A number in `1..=limit`, called `what` in the message.
    pub fn count(&self, what: &str, limit: u32) -> Result<u32> {
        match self.number()? {
            count if (1..=limit).contains(&count) => Ok(count),
            count => Err(self
                .error(format!("{what} is {count}, but must be from 1 to the limit of {limit}"))),
        }
    }
}

/// An entry of a list that holds either numbers or lists of them. Where serde is not told which,
/// it reads a number by YAML's rules, so the number's place in the document is kept instead.
#[derive(Deserialize)]
#[serde(from = "Spanned<Nested>")]
pub struct Item {
    line: usize,
    bytes: Range<usize>,
    pub list: Option<Vec<Item>>,
}

impl Item {
    pub fn text<'a>(&self, document: &'a str) -> At<&'a str> {
        let text = document.get(self.bytes.clone()).unwrap_or_default();
        At { line: self.line, value: text.trim_matches(['"', '\'']) }
    }
}

impl From<Spanned<Nested>> for Item {
    fn from(Spanned { value, referenced, .. }: Spanned<Nested>) -> Self {
        let start = referenced.span().byte_offset().unwrap_or_default() as usize;
        let end = start + referenced.span().byte_len().unwrap_or_default() as usize;
        Self { line: referenced.line() as usize, bytes: start..end, list: value.0 }
    }
}

/// `None` for a single value.
struct Nested(Option<Vec<Item>>);

macro_rules! single_values {
    ($($visit:ident: $type:ty),*) => {$(
        fn $visit<E>(self, _: $type) -> std::result::Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> de::Visitor<'de> for Nested {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a number or a list of numbers")
    }

    single_values!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64);
    single_values!(visit_i128: i128, visit_u128: u128, visit_str: &str);

    fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> std::result::Result<Self, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items)).map(|list| Self(Some(list)))
    }
}

impl<'de> Deserialize<'de> for Nested {
    fn deserialize<D: de::Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
        input.deserialize_any(Self(None))
    }
}
