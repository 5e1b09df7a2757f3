//! The preprocessor's directives in a text.

use std::ops::Range;

use regex::Captures;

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
