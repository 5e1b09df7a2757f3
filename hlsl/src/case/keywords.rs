//! Keeps text in a shader from being taken for a directive of the file around it.
//!
//! lit, FileCheck and split-file find their keywords anywhere, so each is broken with a backslash
//! and a newline. Compilers splice such lines before they look at anything else.

use std::sync::LazyLock;

use regex::Regex;

/// Labels the comment that holds [`FORMAT_VERSION`].
pub const VERSION_KEY: &str = "hlslsmith-format";
pub const FORMAT_VERSION: u32 = 1;

const SPLICE: &str = "\\\n";

/// The two halves of everything that must not appear whole.
const KEYWORDS: [(&str, &str); 4] = [
    (r"RUN|XFAIL|REQUIRES|UNSUPPORTED|ALLOW_RETRIES|DEFINE|CHECK[-\w]*|hlslsmith-format", ":"),
    ("END", r"\."),
    ("^(?:.|//)", "--- "),
    ("^ *`", "``"),
];

fn patterns(between: &str) -> [Regex; 4] {
    let between = regex::escape(between);
    KEYWORDS.map(|(head, tail)| Regex::new(&format!("(?m)({head}){between}({tail})")).unwrap())
}

fn rejoin(source: &str, patterns: &[Regex], between: &str) -> String {
    let replacement = format!("${{1}}{between}${{2}}");
    patterns
        .iter()
        .fold(source.into(), |text, pattern| pattern.replace_all(&text, &replacement).into_owned())
}

pub fn hide(source: &str) -> String {
    static WHOLE: LazyLock<[Regex; 4]> = LazyLock::new(|| patterns(""));
    rejoin(source, &*WHOLE, SPLICE)
}

pub fn restore(source: &str) -> String {
    static BROKEN: LazyLock<[Regex; 4]> = LazyLock::new(|| patterns(SPLICE));
    rejoin(source, &*BROKEN, "")
}
