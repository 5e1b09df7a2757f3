//! The preprocessor's directives in a text.

use std::{borrow::Cow, ops::Range, sync::LazyLock};

use regex::{Captures, Regex};

use crate::text::pattern;

pub(super) struct Directive {
    /// From the `#` to the end of the operand, without any comment after it.
    pub range: Range<usize>,
    pub name: String,
    pub operand: String,
}

pub(super) struct Directives {
    pub all: Vec<Directive>,
    /// The macro of an `#ifndef` that holds the whole text, and is defined at once.
    pub guard: Option<String>,
}

impl Directives {
    pub fn of(text: &str) -> Self {
        // Comments become spaces, so that each byte keeps its place.
        let blank = pattern!(r#""(?:[^"\\\n]|\\.)*"|//(?:\\\n|.)*|/\*(?s:.*?)\*/|\\\n"#);
        let code = blank.replace_all(text, |found: &Captures| match &found[0] {
            string if string.starts_with('"') => string.into(),
            comment => " ".repeat(comment.len()),
        });
        let directive = |found: Captures| Directive {
            range: found.get(1).expect("it always takes part").range(),
            name: found[2].into(),
            operand: found[3].trim().into(),
        };
        let lines = pattern!(r"(?m)^[ \t]*(#[ \t]*(\w+)((?:.*\S)?))").captures_iter(&code);
        let all: Vec<_> = lines.map(directive).collect();
        Self { guard: guard(&all, &code), all }
    }
}

impl Directive {
    /// What it does to the number of open conditions.
    pub fn nesting(&self) -> isize {
        isize::from(self.name.starts_with("if")) - isize::from(self.name == "endif")
    }

    pub fn is_once(&self) -> bool {
        self.name == "pragma" && self.operand == "once"
    }
}

fn guard(directives: &[Directive], code: &str) -> Option<String> {
    let [test, definition, inner @ .., end] = directives else { return None };
    let mut depth = 0;
    let stays_inside = inner.iter().all(|it| {
        depth += it.nesting();
        depth > 0 || depth == 0 && !it.name.starts_with("el")
    });
    let is_guard = [&test.name, &definition.name, &end.name] == ["ifndef", "define", "endif"]
        && definition.operand.split_whitespace().next() == Some(&test.operand)
        && [&code[..test.range.start], &code[end.range.end..]]
            .iter()
            .all(|it| it.trim().is_empty());
    (is_guard && stays_inside).then(|| test.operand.clone())
}

/// The source with an `#error` for whatever a compiler might take for a directive that reads a
/// file. Compilers differ on what is a comment, so none is spared. `#line` names a file that is
/// read only for debug information.
pub(crate) fn disarmed(source: &str, has_debug_information: bool) -> Cow<'_, str> {
    static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
        let splices = r"(?:(?:\\|\?\?/)[^\S\r\n]*(?:\r\n?|\n\r?))*";
        let spliced =
            |word: &str| word.chars().map(|c| format!("[{c}]{splices}")).collect::<String>();
        let [digraph, open, close] = ["%:", "/*", "*/"].map(spliced);
        let names = ["include", "import", "embed", "__include_macros"].map(spliced).join("|");
        let gap = format!(
            r"(?:{splices}(?:[^\S\n]|[\x00\u{{180E}}\u{{FEFF}}]|{open}(?s:.*?){close}))*{splices}"
        );
        let line = spliced("line");
        Regex::new(&format!(r"((?:#|{digraph}|\?\?=){gap})(?:({names})\w*|({line}|\d))"))
            .expect("a valid pattern")
    });
    let sign = pattern!(r"include|import|embed|(?:\\|\?\?/)[^\S\r\n]*[\r\n]");
    if !has_debug_information && !sign.is_match(source) {
        return source.into();
    }
    let disarm = |found: &Captures| match found.get(2) {
        Some(_) => {
            format!("{}error{}", &found[1], " \\\n".repeat(found[2].matches('\n').count()) + " ")
        }
        None if has_debug_information => format!("{}pragma {}", &found[1], &found[3]),
        None => found[0].into(),
    };
    // A match that starts in a comment can swallow the start of a directive.
    let mut text = String::from(source);
    let mut from = 0;
    while let Some(found) = DIRECTIVE.captures_at(&text, from) {
        let (range, replacement) = (found.get_match().range(), disarm(&found));
        from = range.start + 1;
        text.replace_range(range, &replacement);
    }
    text.into()
}
