//! The compiler flags that a file may ask for.
//!
//! Compilers have flags that write files and load code, so only listed flags are let through.

use super::{ReadError, Result};
use crate::case::Flags;

/// Matched whole.
const SWITCHES: [&str; 22] = [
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

/// The flags among a compiler's `arguments`, and the entry point if they name one.
pub fn flags(arguments: &[String], line: usize) -> Result<(Flags, Option<String>)> {
    let invalid = |message: String| ReadError::invalid(line, message);
    let (mut profile, mut entry, mut kept) = (None, None, Vec::new());
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        let flag = word
            .strip_prefix("--")
            .or(word.strip_prefix('/'))
            .map_or(word.clone(), |name| format!("-{name}"));
        let mut value = || {
            let value = words.next().filter(|value| is_inert(value) && !value.starts_with('-'));
            value.cloned().ok_or_else(|| invalid(format!("`{word}` needs a plain value after it")))
        };
        let refused = || {
            invalid(format!(
                "the flag `{word}` is not among those that are safe to take from a file: remove it"
            ))
        };
        match flag.split_at_checked(2) {
            _ if !is_inert(&flag) => return Err(refused()),
            _ if flag == "-spirv" => {}
            Some(("-T", "")) => profile = Some(value()?),
            Some(("-T", joined)) => profile = Some(joined.into()),
            Some(("-E", "")) => entry = Some(value()?),
            Some(("-E", joined)) => entry = Some(joined.into()),
            _ => {
                let count = value_count(&flag).ok_or_else(refused)?;
                kept.push(flag);
                for _ in 0..count {
                    kept.push(value()?);
                }
            }
        }
    }
    match profile {
        Some(profile) if profile.starts_with("cs_") => {
            Ok((Flags { profile, arguments: kept }, entry))
        }
        Some(profile) => Err(ReadError::unsupported(
            line,
            format!("`-T {profile}` is not supported: only compute shaders are"),
        )),
        None => Err(invalid("the compiler is given no profile: add `-T cs_6_0`".into())),
    }
}
