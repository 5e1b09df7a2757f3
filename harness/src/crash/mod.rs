//! A compiler's crash, from a report in the form that LLVM prints.

mod stack;
mod symbols;

use serde::{Deserialize, Serialize};

pub(crate) use self::symbols::needs_sanitiser;
use crate::text::{find, pattern, tidy};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Crash {
    pub pass: Option<String>,
    /// The assertion or fatal error, and otherwise how the process ended.
    pub message: String,
    pub assertion: Option<Box<Assertion>>,
    /// The innermost functions, below those that report the crash. Qualified names, without
    /// parameters or template arguments. Empty for a build without symbols.
    pub functions: Vec<String>,
    /// Where the stack runs out is a matter of chance, so `functions` then has those of the
    /// recursion, in alphabetical order.
    pub is_stack_overflow: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Assertion {
    pub expression: String,
    /// As the compiler names it, without parameters or template arguments.
    pub function: String,
}

impl Crash {
    /// `fatal_error` is what it said of the cause, and `ending` stands in for that.
    pub(crate) fn read(log: &str, fatal_error: Option<&str>, ending: String) -> Self {
        let frames = stack::frames(log);
        let recursion = stack::recursion(&frames).filter(|_| fatal_error.is_none());
        Self {
            pass: pass(log),
            message: fatal_error.map_or(ending, tidy),
            assertion: assertion(log).map(Box::new),
            is_stack_overflow: recursion.is_some(),
            functions: recursion.unwrap_or_else(|| stack::innermost(&frames)),
        }
    }
}

/// The innermost pass in LLVM's stack dump. Printing its name needs the heap, and so may be cut
/// short by a complaint of the allocator's.
pub(crate) fn pass(log: &str) -> Option<String> {
    let last = pattern!(r"(?m)^\d+\.\tRunning pass (.*)").captures_iter(log).last()?;
    find(pattern!(r#"^['"]([^'"<(]+)(?:[<(][^'"]*)?['"] on "#), &last[1]).map(String::from)
}

/// The function that runs a pass of LLVM or spirv-opt. The frames within it differ from one look
/// at a hang to the next.
pub(crate) fn pass_on_stack(log: &str) -> Option<String> {
    let runs_a_pass = pattern!(r"::runOn(?:Module|Function|Loop|SCC)$|^spvtools::.*::Process$");
    let mut names = stack::frames(log).into_iter().flatten();
    names.rfind(|name| runs_a_pass.is_match(name) && !name.contains("Manager"))
}

/// As the C library prints one, and as DXC does.
fn assertion(log: &str) -> Option<Assertion> {
    let of_libc = pattern!(r"(?m):\d+: (?<function>.*): Assertion `(?<expression>.*)' failed");
    let of_dxc =
        pattern!(r"Error: assert\((?<expression>.*)\)\s+File:\s+.*\s+Func:\s*(?<function>.*)");
    let found = of_libc.captures(log).or_else(|| of_dxc.captures(log))?;
    let function = stack::function_name(&found["function"]);
    let function = function.unwrap_or_else(|| found["function"].into());
    Some(Assertion { expression: found["expression"].into(), function })
}
