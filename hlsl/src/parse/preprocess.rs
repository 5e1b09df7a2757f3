//! Macros and conditionals, by way of the system's `cpp`.

use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::sync::{LazyLock, mpsc};
use std::thread;
use std::time::Duration;

use regex::Regex;

use super::lexer::{self, Token};
use super::{MAX_SOURCE_BYTES, Parsed, too_large};
use crate::diagnostic::Diagnostic;
use crate::syntax::Span;

/// A few lines of macros can take for ever to expand.
const TIME_LIMIT: Duration = Duration::from_secs(5);

/// How the predefined macros start that only some compilers have, under which a program has no one
/// meaning.
#[rustfmt::skip]
const COMPILER_MACROS: [&str; 9] = [
    "__clang_", "__hlsl_clang", "__hlsl_dx_compiler", "__DXC_VERSION_", "__spirv", "__SPIRV",
    "__HLSL_202", "__SHADER_TARGET_MAJOR", "__SHADER_TARGET_MINOR",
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

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

static SPLICE: LazyLock<Regex> = LazyLock::new(|| regex(r"\\[ \t\f\v\x00]*(\r\n?|\n)"));
static INCLUDE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"((?:#|%:)(?:[ \t\f\v\x00]|/\*(?s:.*?)\*/)*)(?:include_next|include|import|embed)\b")
});
static LINE_MARKER: LazyLock<Regex> = LazyLock::new(|| regex(r#"^# ([0-9]+) ""#));
static ERROR: LazyLock<Regex> = LazyLock::new(|| regex(r"(?:<stdin>:([0-9]+).*)?error: (.*)"));

/// The `NAME` of `NAME=VALUE`.
fn name_of(define: &str) -> &str {
    define.split_once('=').map_or(define, |(name, _)| name)
}

pub(super) fn is_needed(source: &str, defines: &[String]) -> bool {
    let all = defines.iter().map(String::as_str).chain(STAGE_MACROS).chain([VERSION_MACRO]);
    all.map(name_of).any(|name| source.contains(name))
        || SPLICE.is_match(source)
        || (source.contains('#') && lexer::tokens(source).any(|token| token.text == "#"))
}

/// The output of `cpp`, with its line markers, if that is the same in every compiler.
pub(super) fn expand(source: &str, defines: &[String]) -> Parsed<String> {
    let tells_apart = |name: &str| COMPILER_MACROS.iter().any(|start| name.starts_with(start));
    if let Some(token) = lexer::tokens(source).find(|token| tells_apart(token.text)) {
        let construct = format!("`{}`, which depends on the compiler", token.text);
        return Err(Diagnostic::unsupported(construct, Some(token.span)));
    }
    let [first, others @ ..] = VERSIONS;
    let expanded = expand_as(first, source, defines);
    let asks_version =
        source.contains(VERSION_MACRO) || defines.iter().any(|it| it.contains(VERSION_MACRO));
    if asks_version && others.into_iter().any(|other| expand_as(other, source, defines) != expanded)
    {
        let span = lexer::tokens(source).find(|it| it.text == VERSION_MACRO).map(|it| it.span);
        let construct = format!("`{VERSION_MACRO}`, which depends on the compiler: add `-HV 2021`");
        return Err(Diagnostic::unsupported(construct, span));
    }
    expanded
}

/// `version` holds unless `defines` give one.
fn expand_as(version: u32, source: &str, defines: &[String]) -> Parsed<String> {
    let defines = [&[format!("{VERSION_MACRO}={version}")], defines].concat();
    // An inclusion becomes an error, which a comment or a false condition still hides.
    let input = INCLUDE.replace_all(&splice(source), format!("${{1}}error {INCLUDE_MARK}")).into();
    let (output, messages) = run_cpp(input, &defines)?;
    let Some(error) = ERROR.captures(&messages) else { return Ok(output) };
    let line = error.get(1).and_then(|line| line.as_str().parse::<usize>().ok());
    let span = line.and_then(|line| line_spans(source).get(line.wrapping_sub(1)).copied());
    Err(if error[2].contains(INCLUDE_MARK) {
        Diagnostic::unsupported("`#include`: paste the file's text in its place", span)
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

/// Returns standard output and standard error.
fn run_cpp(input: String, defines: &[String]) -> Parsed<(String, String)> {
    let mut child = Command::new("cpp")
        .args(["-undef", "-nostdinc", "-w", "-Wfatal-errors"])
        .args(STAGE_MACROS.iter().flat_map(|define| ["-D", define]))
        .args(defines.iter().flat_map(|define| ["-D", define]))
        .env("LC_ALL", "C")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(|error| {
            let construct = format!("macros without `cpp` ({error}): install a C compiler");
            Diagnostic::unsupported(construct, None)
        })?;
    let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
    let ((mut stdin, stdout), stderr) = pipes.expect("all three are piped");
    thread::spawn(move || stdin.write_all(input.as_bytes()));
    let (output, messages) = (collect(stdout), collect(stderr));
    let texts = output.recv_timeout(TIME_LIMIT).and_then(|output| {
        let complete = output.len() <= MAX_SOURCE_BYTES;
        Ok(if complete { Some((output, messages.recv_timeout(TIME_LIMIT)?)) } else { None })
    });
    // GCC's `cpp` works in a child, which this misses: `std` cannot signal a process group. That
    // child ends with its work, or when it writes to the pipe that `collect` has closed.
    // Either fails only if the process has already gone.
    let _ = (child.kill(), child.wait());
    let too_slow = format!("the macros take more than {} s to expand", TIME_LIMIT.as_secs());
    texts.map_err(|_| Diagnostic::invalid(too_slow, None))?.ok_or_else(too_large)
}

/// Reads a pipe in the background, up to just past the limit on size.
fn collect(pipe: impl Read + Send + 'static) -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        pipe.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes).ok()?;
        sender.send(String::from_utf8_lossy(&bytes).into_owned()).ok()
    });
    receiver
}

/// The tokens of `expanded`, each with the span of the line of `source` that it came from.
pub(super) fn tokens<'a>(expanded: &'a str, source: &str) -> Parsed<Vec<Token<'a>>> {
    let spans = line_spans(source);
    let mut tokens = Vec::new();
    let mut number = 1usize;
    for line in expanded.lines() {
        if let Some(marker) = LINE_MARKER.captures(line) {
            number = marker[1].parse().unwrap_or(1);
            continue;
        }
        let span = spans[number.clamp(1, spans.len()) - 1];
        match line.strip_prefix("#pragma") {
            Some(pragma) if pragma.contains("pack_matrix") => {
                return Err(Diagnostic::unsupported("`#pragma pack_matrix`", Some(span)));
            }
            Some(_) => {}
            None => tokens.extend(lexer::tokens(line).map(|token| Token { span, ..token })),
        }
        number = number.saturating_add(1);
    }
    Ok(tokens)
}

fn line_spans(source: &str) -> Vec<Span> {
    let mut next = 0;
    let span = |line: &str| {
        let start = next + line.len() - line.trim_start().len();
        next += line.len() + 1;
        Span { start: start as u32, end: (start + line.trim().len()) as u32 }
    };
    source.split('\n').map(span).collect()
}
