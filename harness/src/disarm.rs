//! Keeps a source from reading files, and from asking whether they exist.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};

use crate::text::pattern;

const SPLICES: &str = r"(?:(?:\\|\?\?/)[^\S\r\n]*(?:\r\n?|\n\r?))*";
const WORD_EDGE: &str = r"(?-u:\b)";

/// A pattern for `word`, wherever continued lines break it.
fn spliced(word: &str) -> String {
    word.chars().map(|c| format!("[{c}]{SPLICES}")).collect()
}

/// A pattern for what may stand between two tokens of a directive.
fn gap() -> String {
    let [open, close] = ["/*", "*/"].map(spliced);
    format!(r"(?:{SPLICES}(?:[^\S\n]|[\x00\u{{180E}}\u{{FEFF}}]|{open}(?s:.*?){close}))*{SPLICES}")
}

/// As many continued lines as `text` has, so that later lines keep their numbers.
fn splices_of(text: &str) -> String {
    " \\\n".repeat(text.matches('\n').count())
}

/// The source without `__has_include` and `#pragma GCC dependency`.
pub(crate) fn without_file_queries(source: &str) -> Cow<'_, str> {
    static QUERY: LazyLock<Regex> = LazyLock::new(|| {
        let tests = ["__has_include_next", "__has_include", "__has_embed"].map(spliced).join("|");
        let [gcc, clang, dependency] = ["GCC", "clang", "dependency"].map(spliced);
        let pragma = format!("((?:{gcc}|{clang}){}){dependency}", gap());
        Regex::new(&format!("{WORD_EDGE}(?:{tests}|{pragma}){WORD_EDGE}")).expect("a valid pattern")
    });
    let mut text = Cow::from(source);
    // A match that starts in a comment can swallow another.
    while let Cow::Owned(changed) = QUERY.replace_all(&text, |found: &Captures| {
        let kept = found.get(1).map_or("", |it| it.as_str());
        // `#ifdef __has_include` must still hold, since it guards the answers that were pasted in.
        let word = if kept.is_empty() { "__LINE__" } else { "ignored" };
        format!("{kept}{word}{}", splices_of(&found[0][kept.len()..]))
    }) {
        text = changed.into();
    }
    text
}

/// The source with an `#error` for whatever a compiler might take for a directive that reads a
/// file. Compilers differ on what is a comment, so none is spared. `#line` names a file that is
/// read only for debug information.
pub(crate) fn disarmed(source: &str, has_debug_information: bool) -> Cow<'_, str> {
    static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
        let names = ["include_next", "include", "import", "embed", "__include_macros"];
        let names = names.map(spliced).join("|");
        let ([digraph, line], gap) = (["%:", "line"].map(spliced), gap());
        let name = format!(r"({names}){WORD_EDGE}|({line}{WORD_EDGE}|\d)");
        Regex::new(&format!(r"((?:#|{digraph}|\?\?=){gap})(?:{name})")).expect("a valid pattern")
    });
    let sign = pattern!(r"include|import|embed|dependency|(?:\\|\?\?/)[^\S\r\n]*[\r\n]");
    if !has_debug_information && !sign.is_match(source) {
        return source.into();
    }
    let disarm = |found: &Captures| match found.get(2) {
        Some(_) => format!("{}error{} ", &found[1], splices_of(&found[2])),
        None if has_debug_information => format!("{}pragma {}", &found[1], &found[3]),
        None => found[0].into(),
    };
    // A match that starts in a comment can swallow the start of a directive.
    let mut text = without_file_queries(source).into_owned();
    let mut from = 0;
    while let Some(found) = DIRECTIVE.captures_at(&text, from) {
        let (range, replacement) = (found.get_match().range(), disarm(&found));
        from = range.start + 1;
        // The second half of `##` is never first on its line.
        if !text[..range.start].ends_with('#') {
            text.replace_range(range, &replacement);
        }
    }
    text.into()
}
