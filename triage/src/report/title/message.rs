//! Compilers' and validators' messages, cut down to what belongs in a title.

use std::sync::LazyLock;

use regex::Regex;

use crate::report::text::clipped;

const MAX_GIST: usize = 110;
const MAX_CODE: usize = 70;

/// Applied in order. What means nothing outside one module is dropped, with no stand-in for it.
const EDITS: &[(&str, &str)] = &[
    (r"^(front-end|optimised) IR: |^\S*:\d+(:\d+)?: ", ""),
    (r"^((fatal )?error: |line \d+: )+", ""),
    (r"\[VUID[^\]]*\] | \(in function: [^)]*\)| \((aka '[^']*'|vector of [^)]*)\)", ""),
    (r"(unable to legalize|cannot select)[ a-z]*:.*?\b(G_[A-Z_]+)\b.*?( in [\w ]+)?$", "$1 `$2`$3"),
    // An instruction that is quoted in full.
    (r":? `[^`]*%[^`]*`", ""),
    (
        r",? (<(id|ID)> )?'\d+\[%[^\]]*\]'(s\b|'s\b|,)?| (<(id|ID)>|id) \d+| <id>| %\w+| 0x[0-9a-f]*\b",
        "",
    ),
    (r"'%\w+'", "a value"),
    // A mangled name.
    (r" '(\\01|_Z)[^']*'", ""),
    (r"(^|[ (])'([^']+)'", "$1`$2`"),
    // The first sentence.
    (r"[.!]( [A-Z].*)?$", ""),
];

/// `None` if nothing short enough is left.
pub(super) fn gist(message: &str) -> Option<String> {
    static RULES: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        let compile = |&(pattern, with)| (Regex::new(pattern).expect("a valid pattern"), with);
        EDITS.iter().map(compile).collect()
    });
    let line = message.lines().map(str::trim).find(|line| !line.is_empty())?;
    // As release 0.2 recorded one.
    if let Some((_, rest)) = line.split_once("Assertion `") {
        return Some(assertion(rest.split("' failed").next()?));
    }
    let edit =
        |text: String, (pattern, with): &(Regex, &str)| pattern.replace_all(&text, *with).into();
    let text = RULES.iter().fold(line.into(), edit);
    // Of a long message, the clause that says what is wrong is mostly the last.
    let clauses = [text.as_str()].into_iter().chain(text.rsplit(": "));
    let is_fit =
        |it: &&str| it.len() <= MAX_GIST && (*it == text || it.starts_with(char::is_lowercase));
    clauses.filter(|it| !it.is_empty()).find(is_fit).map(String::from)
}

/// Without the comment that is often joined to the condition, unless that is all there is.
pub(super) fn assertion(condition: &str) -> String {
    let said = match condition.rsplit_once(" && \"") {
        Some(("false" | "0" | "(false)" | "(0)", comment)) => comment.trim_end_matches('"'),
        Some((condition, _)) => condition,
        None => condition,
    };
    format!("Assertion {}", code(said))
}

/// The instruction that spirv-val quotes under its complaint.
pub(super) fn quoted_spirv(log: &str) -> Option<&str> {
    let is_spirv = |line: &&str| line.split(" = ").last().is_some_and(|it| it.starts_with("Op"));
    log.lines().filter(|line| line.starts_with(' ')).map(str::trim).rfind(is_spirv)
}

/// A frame as `Class::method`, unless it is the standard library's or is no name at all.
pub(super) fn function(frame: &str) -> Option<String> {
    let is_name = frame.chars().all(|c| c.is_ascii_alphanumeric() || "_:~".contains(c));
    if !is_name || frame.starts_with("std::") {
        return None;
    }
    let (scopes, name) = frame.rsplit_once("::").unwrap_or(("", frame));
    let class = scopes.rsplit("::").next().filter(|it| it.starts_with(char::is_uppercase));
    Some(code(&class.map_or(name.into(), |class| format!("{class}::{name}"))))
}

pub(super) fn code(text: &str) -> String {
    format!("`{}`", clipped(&text.replace('`', "'"), MAX_CODE))
}
