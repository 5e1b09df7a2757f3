//! Reads what a compiler printed.

use std::borrow::Cow;

use regex::Regex;

use super::compilation::CompileFailure;
use crate::{
    crash::{self, Crash},
    process::Ending,
    text::{any_of, find, pattern, tidy},
};

pub(super) const LLVM_ERROR_PLACE: &str = r"source\.hlsl:(\d+):(\d+): (?:fatal )?error";
pub(super) const LLVM_DIAGNOSTIC: &str =
    r"^.*:\d+:\d+: (?:(?:fatal )?error|warning|note|remark): .*";
pub(super) const LLVM_FATAL_ERROR: &str =
    r"^(.+)\nUNREACHABLE executed|(UNREACHABLE executed)|error in backend: (.*)|^LLVM ERROR: (.*)";

/// What any program, or a script around it, may say.
const ERROR: &str = r"\b[Ee]rror: (.*)";
const FATAL_ERROR: &[&str] = &[
    r"(Assertion .* failed)|([Ii]nternal [Cc]ompiler [Ee]rror.*)|^ *what\(\): +(.*)",
    r"^SUMMARY: (AddressSanitizer: [A-Za-z][\w-]*)|^==\d+==(AddressSanitizer: hard rss limit exhausted)",
];

/// How one kind of compiler words things. In the lists, a pattern's group is the message.
#[derive(Default)]
pub(super) struct Patterns {
    pub error: &'static [&'static str],
    /// The groups are the line, and the column or else a word in that line.
    pub error_place: &'static str,
    /// A line about the source. It may quote that, as `#error` does, and so shows no crash.
    pub diagnostic: &'static [&'static str],
    /// Its own validator refuses what it has made.
    pub invalid_output: &'static [&'static str],
    pub fatal_error: &'static [&'static str],
    pub unknown_flag: &'static [&'static str],
    /// Errors that its makers intend, for a source that another compiler takes.
    pub intended_refusal: &'static [&'static str],
    /// Refusals by a rule of the stage or of a semantic, which holds for every target and compiler.
    pub rule_of_the_stage: &'static [&'static str],
    /// Reads the refusals for which the first error is not enough.
    pub refusal: Option<fn(&str) -> Option<CompileFailure>>,
}

/// [`Patterns`], compiled.
pub(super) struct Messages {
    error: Regex,
    error_place: Regex,
    diagnostic: Regex,
    invalid_output: Regex,
    fatal_error: Regex,
    unknown_flag: Regex,
    intended_refusal: Regex,
    rule_of_the_stage: Regex,
    refusal: fn(&str) -> Option<CompileFailure>,
}

impl Messages {
    pub fn new(patterns: Patterns) -> Self {
        Self {
            error: any_of(&[patterns.error, &[ERROR]].concat()),
            error_place: any_of(&[patterns.error_place]),
            diagnostic: any_of(patterns.diagnostic),
            invalid_output: any_of(patterns.invalid_output),
            fatal_error: any_of(&[patterns.fatal_error, FATAL_ERROR].concat()),
            unknown_flag: any_of(patterns.unknown_flag),
            intended_refusal: any_of(patterns.intended_refusal),
            rule_of_the_stage: any_of(patterns.rule_of_the_stage),
            refusal: patterns.refusal.unwrap_or(|_| None),
        }
    }

    /// Why a compile gave no module.
    pub fn failure(&self, ending: Ending, log: &str) -> CompileFailure {
        let (said, log) = (&*without_excerpts(log), &*self.own_words(log));
        if ending == Ending::Hung && !crashed_before_hanging(log) {
            return CompileFailure::Hang {
                pass: crash::pass(log),
                function: crash::pass_on_stack(log),
            };
        }
        if let Some(message) = find(&self.invalid_output, log) {
            return CompileFailure::Invalid { message: tidy(message) };
        }
        let fatal = find(&self.fatal_error, log);
        // A shell's statuses are 126 and 127 if it cannot start a program, and above that for a signal.
        let refused =
            matches!(ending, Ending::Exited(1..126 | 255)) && !log.contains("Stack dump:");
        // When DXC dumps a syntax tree with an error, the dump takes the error's place.
        match find(&self.error, said).or_else(|| said.trim().lines().next()) {
            Some(error) if refused && fatal.is_none() => match find(&self.unknown_flag, log) {
                Some(reason) => CompileFailure::Unsupported { reason: tidy(reason) },
                None if self.intended_refusal.is_match(error) => {
                    CompileFailure::Unsupported { reason: tidy(error) }
                }
                None => (self.refusal)(said)
                    .unwrap_or_else(|| CompileFailure::Rejected { message: tidy(error) }),
            },
            _ => CompileFailure::Crash(Crash::read(log, fatal, describe(ending, log))),
        }
    }

    /// The log without any line whose words the source may have chosen.
    pub fn own_words(&self, log: &str) -> String {
        self.diagnostic.replace_all(&without_excerpts(log), "").into()
    }

    pub fn points_at_the_source(&self, log: &str) -> bool {
        self.error_place.is_match(log)
    }

    pub fn is_rule_of_the_stage(&self, reason: &str) -> bool {
        self.rule_of_the_stage.is_match(reason)
    }

    pub fn is_fatal(&self, log: &str) -> bool {
        self.fatal_error.is_match(&self.own_words(log))
    }

    pub fn error_offsets(&self, source: &str, log: &str) -> Vec<usize> {
        let offset = |[line, within]: [&str; 2]| {
            let mut lines = source.split_inclusive('\n');
            let before = lines.by_ref().take(line.parse::<usize>().ok()?.checked_sub(1)?);
            let before: usize = before.map(str::len).sum();
            let column = match within.parse::<usize>() {
                Ok(column) => column.checked_sub(1)?,
                Err(_) => lines.next()?.find(within)?,
            };
            before.checked_add(column).filter(|&offset| offset < source.len())
        };
        self.error_place.captures_iter(log).filter_map(|place| offset(place.extract().1)).collect()
    }
}

/// Diagnostics quote the source, whose comments may hold anything, such as a pasted crash.
fn without_excerpts(log: &str) -> Cow<'_, str> {
    pattern!(r"(?m)^ *\d* \|.*$|^.*\n[ \t~]*\^[ ~^]*$").replace_all(log, "")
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

#[cfg(test)]
mod tests {
    use super::*;

    fn failure(ending: Ending, log: &str) -> CompileFailure {
        crate::compiler::Kind::Clang.facts().messages.failure(ending, log)
    }

    fn crash(ending: Ending, log: &str) -> Crash {
        match failure(ending, log) {
            CompileFailure::Crash(crash) => crash,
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
            assertion: Some(Box::new(crash::Assertion {
                expression: "N < 4".into(),
                function: "f".into(),
            })),
            functions: vec!["llvm::is".into(), "SROA::run".into()],
            is_stack_overflow: false,
        };
        assert_eq!(crash(Ending::Signalled(6), log), expected);
    }

    #[test]
    fn an_assertion_of_dxc_is_told_from_its_signal() {
        let log = "no such castError: assert(false && \"no such cast\")\nFile:\n/src/lib/HLSL/Lower.cpp(12)\nFunc:\tlowerCast\n";
        let failure =
            crate::compiler::Kind::Dxc.facts().messages.failure(Ending::Signalled(4), log);
        let expression = r#"false && "no such cast""#;
        let assertion = Some(Box::new(crash::Assertion {
            expression: expression.into(),
            function: "lowerCast".into(),
        }));
        let message = format!("assert({expression})");
        assert_eq!(
            failure,
            CompileFailure::Crash(Crash { message, assertion, ..Crash::default() })
        );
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
        assert_eq!(hang, CompileFailure::Hang { pass: Some("sroa".into()), function: None });
        let cut_short =
            "Stack dump:\n3.\tRunning pass \"Fatal glibc error: malloc assertion failure\n";
        assert_eq!(
            failure(Ending::Hung, cut_short),
            CompileFailure::Hang { pass: None, function: None }
        );
    }
}
