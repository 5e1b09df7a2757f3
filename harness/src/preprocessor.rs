//! Macros and conditionals, by way of the system's `cpp`.

mod portability;
#[cfg(test)]
mod tests;

use std::fmt::Display;
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use hlslsmith_hlsl::diagnostic::Diagnostic;
use hlslsmith_hlsl::parse::{MAX_SOURCE_BYTES, line_spans, parse_expanded, token_ranges};
use hlslsmith_hlsl::syntax::{Program, Span};
use regex::Regex;

pub use self::portability::needs_dxc_or_clang;
use crate::disarm::without_file_queries;
use crate::process::{self, Activity, Ending, Finished, Limits};
use crate::scratch::Scratch;

type Parsed<T> = Result<T, Diagnostic>;

/// A few lines of macros can take for ever to expand.
const TIME_LIMIT: Duration = Duration::from_secs(5);

/// As C++, where `#if true` holds, but with neither its operator names nor its macros.
#[rustfmt::skip]
const LIKE_HLSL: [&str; 9] = [
    "-xc++", "-std=gnu++98", "-fno-operator-names", "-undef", "-nostdinc", "-U__cplusplus",
    "-U__STDC__", "-U__STDC_HOSTED__", "-U_GNU_SOURCE",
];

/// What DXC and clang both predefine for a compute shader, whatever the flags.
#[rustfmt::skip]
const STAGE_MACROS: [&str; 10] = [
    "__SHADER_TARGET_STAGE=5", "__SHADER_STAGE_PIXEL=0", "__SHADER_STAGE_VERTEX=1",
    "__SHADER_STAGE_GEOMETRY=2", "__SHADER_STAGE_HULL=3", "__SHADER_STAGE_DOMAIN=4",
    "__SHADER_STAGE_COMPUTE=5", "__SHADER_STAGE_LIBRARY=6", "__SHADER_STAGE_MESH=13",
    "__SHADER_STAGE_AMPLIFICATION=14",
];

const VERSION_MACRO: &str = "__HLSL_VERSION";
/// Its values unless `-HV` names a year: DXC's default, clang's 202x and default, and DXC's 202x.
const VERSIONS: [u32; 3] = [2021, 2028, 2029];

const INCLUDE_MARK: &str = "hlslsmith_include";
const FAILURE_MARK: &str = "cpp ended with exit status";

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

static SPLICE: LazyLock<Regex> = LazyLock::new(|| regex(r"\\[ \t\f\v\x00]*(\r\n?|\n)"));
static INCLUDE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"((?:#|%:)(?:[ \t\f\v\x00]|/\*(?s:.*?)\*/)*)(?:include_next|include|import|embed)\b")
});
static ERROR: LazyLock<Regex> = LazyLock::new(|| regex(r"(?:<stdin>:([0-9]+).*)?error: (.*)"));

/// Parses a shader that a user wrote, after `cpp` if it needs that. No file is ever included.
/// Each of `defines` is `NAME` or `NAME=VALUE`, as after `-D`.
pub fn parse(source: &str, defines: &[String]) -> Result<Program, Diagnostic> {
    if source.len() <= MAX_SOURCE_BYTES {
        portability::check(source, defines)?;
    }
    if source.len() <= MAX_SOURCE_BYTES && is_needed(source, defines) {
        parse_expanded(&expand(source, defines)?, source)
    } else {
        hlslsmith_hlsl::parse(source)
    }
}

/// The text that DXC makes of a source, as far as `cpp` can tell, without any directive.
pub fn expand_as_dxc(source: &str, defines: &[String]) -> Result<String, Diagnostic> {
    let own = ["__hlsl_dx_compiler", "__SHADER_TARGET_MAJOR=6", "__SHADER_TARGET_MINOR=6"];
    let defines = [&own.map(String::from), defines].concat();
    let expanded = match is_needed(source, &defines) {
        true => expand_as(VERSIONS[0], source, &defines)?,
        false => source.into(),
    };
    let code = expanded.lines().filter(|line| !line.starts_with('#'));
    Ok(code.flat_map(|line| [line, "\n"]).collect())
}

/// The first token that is `wanted`.
fn find_token(source: &str, wanted: impl Fn(&str) -> bool) -> Option<Span> {
    let range = token_ranges(source).into_iter().find(|range| wanted(&source[range.clone()]))?;
    Some(Span { start: range.start as u32, end: range.end as u32 })
}

/// The `NAME` of `NAME=VALUE`.
fn name_of(define: &str) -> &str {
    define.split_once('=').map_or(define, |(name, _)| name)
}

/// Whether `cpp` could change the source.
pub fn is_needed(source: &str, defines: &[String]) -> bool {
    let all = defines.iter().map(String::as_str).chain(STAGE_MACROS).chain([VERSION_MACRO]);
    all.map(name_of).any(|name| source.contains(name))
        || SPLICE.is_match(source)
        || (source.contains('#') && find_token(source, |token| token == "#").is_some())
}

/// The output of `cpp`, with its line markers, if that is the same in every compiler.
fn expand(source: &str, defines: &[String]) -> Parsed<String> {
    let [first, others @ ..] = VERSIONS;
    let expanded = expand_as(first, source, defines);
    let asks_version =
        source.contains(VERSION_MACRO) || defines.iter().any(|it| it.contains(VERSION_MACRO));
    if asks_version && others.into_iter().any(|other| expand_as(other, source, defines) != expanded)
    {
        let span = find_token(source, |token| token == VERSION_MACRO);
        let construct = format!("`{VERSION_MACRO}`, which depends on the compiler: add `-HV 2021`");
        return Err(Diagnostic::unsupported(construct, span));
    }
    expanded
}

/// `version` holds unless `defines` give one.
fn expand_as(version: u32, source: &str, defines: &[String]) -> Parsed<String> {
    let defines = [&[format!("{VERSION_MACRO}={version}")], defines].concat();
    // An inclusion becomes an error, which a comment or a false condition still hides.
    let spliced = splice(&without_file_queries(source));
    let input = INCLUDE.replace_all(&spliced, format!("${{1}}error {INCLUDE_MARK}"));
    let cannot_run = |cause: &dyn Display| {
        Diagnostic::unsupported(format!("macros without a C++ compiler's `cpp`: {cause}"), None)
    };
    let cpp = run_cpp(&input, &defines).map_err(|error| cannot_run(&error))?;
    if cpp.ending == Ending::Hung {
        let message = format!("the macros take more than {} s to expand", TIME_LIMIT.as_secs());
        return Err(Diagnostic::invalid(message, None));
    }
    // Output that was cut off is too large, which the parser says.
    if cpp.stdout.len() > MAX_SOURCE_BYTES || cpp.succeeded() && !cpp.stderr.contains(FAILURE_MARK)
    {
        return Ok(cpp.stdout);
    }
    let error = ERROR.captures(&cpp.stderr).ok_or_else(|| cannot_run(&cpp.stderr.trim()))?;
    let line = error.get(1).and_then(|line| line.as_str().parse::<usize>().ok());
    let span = line.and_then(|line| line_spans(source).get(line.wrapping_sub(1)).copied());
    Err(if error[2].contains(INCLUDE_MARK) {
        Diagnostic::unsupported("an `#include` that was not pasted in", span)
    } else {
        Diagnostic::invalid(&error[2], span)
    })
}

/// Joins continued lines, with blank lines after them so that the others keep their numbers.
fn splice(source: &str) -> String {
    let mut joined = String::new();
    let mut owed = 0;
    for piece in SPLICE.split(source) {
        if let Some((line, rest)) = piece.split_once('\n') {
            joined.extend([line, "\n", &"\n".repeat(owed), rest]);
            owed = 0;
        } else {
            joined += piece;
        }
        owed += 1;
    }
    joined
}

fn run_cpp(input: &str, defines: &[String]) -> Result<Finished, process::Error> {
    // `head` stops macros that expand without end. The pipe hides the exit status of `cpp`.
    let script = format!(
        r#"(cpp "$@" || echo "{FAILURE_MARK} $?" >&2) <source.hlsl | head -c {}"#,
        MAX_SOURCE_BYTES + 1
    );
    let scratch = Scratch::holding(&[("source.hlsl", input.as_bytes())])?;
    let defines = STAGE_MACROS.into_iter().chain(defines.iter().map(String::as_str));
    let mut command = Command::new("/bin/sh");
    command
        .args(["-c", &script, "sh", "-w", "-Wfatal-errors"])
        .args(LIKE_HLSL)
        .args(defines.flat_map(|define| ["-D", define]))
        .env("LC_ALL", "C")
        .current_dir(scratch.path());
    process::run(command, Limits::with_cpu(TIME_LIMIT), &Activity::Preprocess)
}
