//! A crash, as LLVM reports one.

use serde::{Deserialize, Serialize};

use crate::text::{find, pattern};

const FUNCTIONS_KEPT: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Crash {
    pub pass: Option<String>,
    /// The assertion or fatal error, and otherwise how the process ended.
    pub message: String,
    /// The innermost functions below the crash handlers. For clang, only when asked to symbolise.
    pub functions: Vec<String>,
}

/// The innermost pass in LLVM's stack dump.
pub(crate) fn pass(log: &str) -> Option<String> {
    let last =
        pattern!(r#"(?m)^\d+\.\tRunning pass ['"]([^'"<(\n]+)"#).captures_iter(log).last()?;
    Some(last[1].to_owned())
}

/// From frames as LLVM prints them, with a symboliser and without.
pub(crate) fn functions(log: &str) -> Vec<String> {
    let frame = pattern!(r"(?m)(?:#\d+ |^\d+ +\S+ +)0x[0-9a-f]+ (.*)");
    let reporting = pattern!(
        r"(?x) Signal | StackTrace | CrashRecovery | Process::Exit | LLVMErrorHandler
        | report_fatal_error | llvm_unreachable | reportGISel | ^(?:abort|raise|gsignal)$ | ^__"
    );
    let mut names: Vec<_> =
        frame.captures_iter(log).filter_map(|frame| function_name(&frame[1])).collect();
    // Handlers nest when reporting a crash fails in its turn.
    let handlers =
        names.iter().rposition(|name| name.contains("Signal")).map_or(0, |last| last + 1);
    names.drain(..handlers);
    names.retain(|name| !reporting.is_match(name));
    names.dedup();
    names.truncate(FUNCTIONS_KEPT);
    names
}

/// The qualified name alone, without result, template arguments or parameters.
fn function_name(signature: &str) -> Option<String> {
    let mut depth = 0;
    let outside_brackets = |&character: &char| {
        depth += i32::from(character == '<') - i32::from(character == '>');
        depth <= 0 && character != '>'
    };
    let signature = signature.replace("(anonymous namespace)::", "");
    let plain: String = signature.chars().filter(outside_brackets).collect();
    find(pattern!(r"^(?:[^(]* )?([\w:~]+)\("), &plain)
        .or_else(|| find(pattern!(r"^([A-Za-z_][\w:~]*)(?: |$)"), &plain))
        .map(String::from)
}
