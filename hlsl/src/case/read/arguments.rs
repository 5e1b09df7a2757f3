//! The compiler flags that a file may ask for.
//!
//! Compilers have flags that write files and load code, so only listed flags are let through.

use super::{ReadError, Result};
use crate::case::{Flags, ShaderStage};

/// Matched whole.
const SWITCHES: [&str; 25] = [
    "-O0",
    "-O1",
    "-O2",
    "-O3",
    "-Od",
    "-Zpr",
    "-Zpc",
    "-Zi",
    "-Gis",
    "-Ges",
    "-Gec",
    "-Gfa",
    "-Gfp",
    "-Vd",
    "-w",
    "-enable-16bit-types",
    "-all-resources-bound",
    "-res-may-alias",
    "-no-warnings",
    "-ffinite-math-only",
    "-fno-finite-math-only",
    "-Qembed_debug",
    "-enable-payload-qualifiers",
    "-disable-payload-qualifiers",
    "-pack-optimized",
];

/// Matched as prefixes: SPIR-V options, warnings, and values joined to their flag.
const FAMILIES: [&str; 5] = ["-fspv-", "-fvk-", "-W", "-D", "-HV"];

/// How many words after `flag` belong to it, if it is allowed.
fn value_count(flag: &str) -> Option<usize> {
    match flag {
        "-fvk-bind-register" => Some(4),
        "-fvk-b-shift" | "-fvk-s-shift" | "-fvk-t-shift" | "-fvk-u-shift" => Some(2),
        _ if flag.starts_with("-fvk-bind-") => Some(2),
        "-D"
        | "-HV"
        | "-denorm"
        | "-validator-version"
        | "-auto-binding-space"
        | "-fspv-max-id" => Some(1),
        _ if SWITCHES.contains(&flag) || FAMILIES.iter().any(|family| flag.starts_with(family)) => {
            Some(0)
        }
        _ => None,
    }
}

/// With no slash there is no path, and with no comma no `-Wp,` that hands flags to another stage.
fn is_inert(word: &str) -> bool {
    word.chars().all(|c| c.is_ascii_alphanumeric() || "_-+=.".contains(c))
}

/// What a compiler's command asks for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RunLine {
    pub profile: Option<String>,
    pub entry: Option<String>,
    /// The flags that are let through.
    pub arguments: Vec<String>,
    /// Those that are not.
    pub left_out: Vec<String>,
}

impl RunLine {
    /// A word that is no flag, and belongs to none that is let through, is left out too.
    pub(super) fn of(arguments: &[String]) -> Self {
        let mut run = Self::default();
        let mut words = arguments.iter().peekable();
        while let Some(word) = words.next() {
            let flag = word
                .strip_prefix("--")
                .or(word.strip_prefix('/'))
                .map_or(word.clone(), |name| format!("-{name}"));
            let count = match flag.split_at_checked(2) {
                _ if Flags::TUNING.contains(&flag.as_str()) => Some(0),
                _ if !is_inert(&flag) => None,
                _ if flag == "-spirv" => continue,
                Some(("-T" | "-E", joined)) => Some(usize::from(joined.is_empty())),
                _ => value_count(&flag),
            };
            let values = std::iter::from_fn(|| words.next_if(|it| !it.starts_with('-')));
            let values: Vec<_> = values.take(count.unwrap_or(0)).cloned().collect();
            if count != Some(values.len()) || !values.iter().all(|value| is_inert(value)) {
                run.left_out.push([vec![word.clone()], values].concat().join(" "));
                continue;
            }
            match flag.split_at(2) {
                ("-T", joined) => run.profile = Some(values.concat() + joined),
                ("-E", joined) => run.entry = Some(values.concat() + joined),
                _ => run.arguments.extend([flag].into_iter().chain(values)),
            }
        }
        run
    }
}

/// The flags among a compiler's `arguments`, and the entry point if they name one.
pub fn flags(arguments: &[String], line: usize) -> Result<(Flags, Option<String>)> {
    let invalid = |message: String| ReadError::invalid(line, message);
    let RunLine { profile, entry, arguments, left_out } = RunLine::of(arguments);
    if let Some(words) = left_out.first() {
        let flag = words.split(' ').next().unwrap_or_default();
        return Err(invalid(if ["-T", "-E"].contains(&flag) || value_count(flag) > Some(0) {
            format!("`{flag}` needs a plain value after it")
        } else {
            format!(
                "the flag `{flag}` is not among those that are safe to take from a file: remove it"
            )
        }));
    }
    let no_profile = || invalid("the compiler is given no profile: add `-T cs_6_0`".into());
    let profile = profile.ok_or_else(no_profile)?;
    ShaderStage::of_profile(&profile).map_err(invalid)?;
    Ok((Flags { profile, arguments }, entry))
}
