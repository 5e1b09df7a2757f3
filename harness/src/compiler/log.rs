//! Reads what a compiler printed.

use std::sync::LazyLock;

use regex::Regex;

use super::{Crash, Outcome};
use crate::process::Ending;

/// A regular expression that is compiled once.
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($text).expect("a valid pattern"));
        &*PATTERN
    }};
}
pub(super) use pattern;

const FUNCTIONS_KEPT: usize = 5;

/// The first group that took part in the first match.
pub(super) fn find<'a>(pattern: &Regex, text: &'a str) -> Option<&'a str> {
    pattern.captures(text)?.iter().skip(1).flatten().next().map(|group| group.as_str())
}

/// Why a compile gave no module.
pub(super) fn failure(ending: Ending, log: &str) -> Outcome {
    // Diagnostics quote the source, whose comments may hold anything, such as a pasted crash.
    let log = &*pattern!(r"(?m)^ *\d+ \|.*$|^.*\n[ \t~]*\^[ ~^]*$").replace_all(log, "");
    if ending == Ending::Hung && !crashed_before_hanging(log) {
        return Outcome::Hang { pass: pass(log) };
    }
    if let Some(message) = find(&INVALID_OUTPUT, log) {
        return Outcome::Invalid { message: tidy(message), module: None };
    }
    let fatal = find(&FATAL_ERROR, log);
    // A shell's statuses are 126 and 127 if it cannot start a program, and above that for a signal.
    let refused = matches!(ending, Ending::Exited(1..126 | 255)) && !log.contains("Stack dump:");
    // When DXC dumps a syntax tree with an error, the dump takes the error's place.
    match find(&FIRST_ERROR, log).or_else(|| log.trim().lines().next()) {
        Some(error) if refused && fatal.is_none() => match find(&UNKNOWN_FLAG, log) {
            Some(reason) => Outcome::Unsupported { reason: tidy(reason) },
            None if BY_DESIGN.is_match(error) || is_beyond_dxcs_wave_bit_operations(log) => {
                Outcome::Unsupported { reason: tidy(error) }
            }
            None => Outcome::Rejected { message: tidy(error) },
        },
        _ => {
            let message = fatal.map_or_else(|| describe(ending, log), tidy);
            Outcome::Crash(Crash { pass: pass(log), message, functions: functions(log) })
        }
    }
}

static INVALID_OUTPUT: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"generated SPIR-V is invalid: (.*)",
        r"error: (failed to (?:legalize|optimize) SPIR-V.*)",
        r"error: validation errors\s+(?:.*error: )?(.*)",
    ])
});

static FATAL_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"(Assertion .* failed)",
        r"^(.+)\nUNREACHABLE executed",
        r"(UNREACHABLE executed)",
        r"error in backend: (.*)",
        r"^LLVM ERROR: (.*)",
        r"([Ii]nternal [Cc]ompiler [Ee]rror.*)",
        r"^(?:error: )?(\w*cast<X>\(\) argument of incompatible type.*)",
        r"^ *what\(\): +(.*)",
        r"^(?:\S+ )?(?:internal error|error ?\[?E?9999\d\]?)[^:\n]*: (.*)",
    ])
});

static UNKNOWN_FLAG: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"([Uu]nknown argument.*)",
        r"(the clang compiler does not support '-.*)",
        r"(-\S+ is not supported with -spirv)",
        r"(unknown command-line option.*)",
        r"Error: (\S+ unrecognized command-line option)",
        r"(invalid profile.*)",
    ])
});

/// Refusals that a compiler's makers intend, of what another compiler takes.
static BY_DESIGN: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        // DXC.
        r"multiple concrete base types specified",
        r"arrays of RW\S* structured buffers unsupported",
        r"non-floating-point column-major matrices not supported yet",
        r"is currently limited to 32-bit width components",
        r"modulo cannot be used with doubles",
        r"signed integer division is not supported on minimum-precision types",
        // clang resolves overloads as C++ does, and `reversebits` has only unsigned ones.
        r"argument must be a scalar or vector of unsigned integer types \(was '(?:vector<)?int",
        r"call to 'reversebits' is ambiguous",
        // Slang.
        r"may only inherit from one other struct type",
    ])
});

static FIRST_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"^ERROR: (?:\S+:\d+: )?(.*)",
        r"\b[Ee]rror(?: \d+|\[\w+\])?: (.*)",
        r"^\S+\(\d+\): error at column \d+, (.*)",
    ])
});

fn any_of(alternatives: &[&str]) -> Regex {
    Regex::new(&format!("(?m){}", alternatives.join("|"))).expect("valid patterns")
}

/// They take only `uint` and `uint64_t`, and DXC converts nothing to fit.
fn is_beyond_dxcs_wave_bit_operations(log: &str) -> bool {
    let refusal = pattern!(
        r"call to 'WaveActiveBit(?:And|Or|Xor)'\s+.*no known conversion from '(?:\w+<)?([\w ]+)"
    );
    find(refusal, log).is_some_and(|ty| !["uint", "unsigned int", "uint64_t"].contains(&ty))
}

/// With its heap damaged, LLVM can loop for ever in the middle of reporting a crash. The signal
/// that ends the hang then starts the list of frames before the last line has ended.
fn crashed_before_hanging(log: &str) -> bool {
    pattern!(r"(?m)^\d+\.\tRunning pass .*(?:Stack dump| #0 0x)").is_match(log)
}

/// After catching a signal, LLVM ends in several ways for one and the same crash.
fn describe(ending: Ending, log: &str) -> String {
    match ending {
        _ if log.contains("Stack dump:") => "fatal signal".into(),
        Ending::Exited(status @ 129..=159) => Ending::Signalled(status - 128).to_string(),
        Ending::Exited(_) => format!("no module and no error message, {ending}"),
        _ => ending.to_string(),
    }
}

/// The innermost pass in LLVM's stack dump.
fn pass(log: &str) -> Option<String> {
    let last =
        pattern!(r#"(?m)^\d+\.\tRunning pass ['"]([^'"<(\n]+)"#).captures_iter(log).last()?;
    Some(last[1].to_owned())
}

/// From frames as LLVM prints them, with a symboliser and without.
fn functions(log: &str) -> Vec<String> {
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

/// Takes out what differs between two meetings with one bug.
pub(super) fn tidy(message: &str) -> String {
    let noise =
        pattern!(r" \(in function: .*| at (?:address )?0x[0-9a-f]+|(?:/[\w.+-]+){2,}(?::\d+)*:?");
    let message = noise.replace_all(message, "");
    pattern!(r"0x[0-9a-f]{9,}").replace_all(&message, "0x").trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn crash(ending: Ending, log: &str) -> Crash {
        match failure(ending, log) {
            Outcome::Crash(crash) => crash,
            other => panic!("not a crash: {other:?}"),
        }
    }

    #[test]
    fn an_assertion_loses_its_path_and_its_handlers() {
        let log = "clang: /src/llvm/lib/IR/Value.cpp:51: void f(): Assertion `N < 4' failed.\n\
            Stack dump:\n\
            1.\tRunning pass \"function<eager-inv>(sroa)\" on module \"a\"\n\
            2.\tRunning pass \"sroa<modify-cfg>\" on function \"main\"\n \
            #0 0x00007f0d43bd91a9 llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) (/l/a.so+0x1)\n \
            #1 0x00007f0d43bd91a9 SignalHandler(int) Signals.cpp:0:0\n \
            #2 0x00007effcc65a050 (/lib/libc.so.6+0x3c050)\n \
            #3 0x00007effcc65a050 abort ./stdlib/abort.c:81:7\n \
            #4 0x00007effcc65a050 bool llvm::is<a (*)(b), c<d>>(int) /src/a.h:1:2\n \
            #5 0x00007effcc65a050 (anonymous namespace)::SROA::run(llvm::Function&) SROA.cpp:0:0\n";
        let expected = Crash {
            pass: Some("sroa".into()),
            message: "Assertion `N < 4' failed".into(),
            functions: vec!["llvm::is".into(), "SROA::run".into()],
        };
        assert_eq!(crash(Ending::Signalled(6), log), expected);
    }

    #[test]
    fn quoted_source_is_not_taken_for_a_crash() {
        for quote in ["  3 | x; // Assertion `a' failed\n    | ^", "x; // Assertion `a' failed\n^"]
        {
            let log = format!("source.hlsl:3:1: error: no x\n{quote}\n");
            assert_eq!(
                failure(Ending::Exited(1), &log),
                Outcome::Rejected { message: "no x".into() }
            );
        }
    }

    #[test]
    fn a_signal_is_a_crash_whatever_was_said_before_and_whoever_reports_it() {
        for ending in [Ending::Signalled(11), Ending::Exited(139)] {
            assert_eq!(crash(ending, "source.hlsl:1:1: error: no\n").message, "SIGSEGV");
        }
    }

    #[test]
    fn a_crash_report_that_never_ends_is_a_crash() {
        let dump = "Stack dump:\n4.\tRunning pass \"sroa\" on function \"";
        let frames = "Stack dump without symbol names\n";
        assert_eq!(crash(Ending::Hung, &format!("{dump}{frames}")).pass.as_deref(), Some("sroa"));
        let hang = failure(Ending::Hung, &format!("{dump}main\"\n{frames}"));
        assert_eq!(hang, Outcome::Hang { pass: Some("sroa".into()) });
    }
}
