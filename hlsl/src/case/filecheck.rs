//! The part of LLVM's FileCheck that tests use on the printed pipeline.

use std::ops::Range;

use regex::Regex;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use super::Mismatch;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Directive {
    pub kind: Kind,
    /// Text with `{{regex}}` pieces.
    pub pattern: String,
}

/// Spelled as what follows the prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, Serialize, Deserialize)]
pub enum Kind {
    #[strum(to_string = "", serialize = "-LABEL")]
    Later,
    #[strum(serialize = "-NEXT")]
    Next,
    #[strum(serialize = "-SAME")]
    Same,
    #[strum(serialize = "-EMPTY")]
    Empty,
    #[strum(serialize = "-NOT")]
    Not,
    #[strum(serialize = "-DAG")]
    AnyOrder,
}

impl Directive {
    pub fn new(kind: Kind, pattern: &str) -> Result<Self, String> {
        let directive = Self { kind, pattern: collapse_blanks(pattern.trim()) };
        if directive.pattern.is_empty() != (kind == Kind::Empty) {
            return Err("CHECK-EMPTY takes no pattern, and every other CHECK line needs one".into());
        }
        directive.regex().map(|_| directive)
    }

    fn regex(&self) -> Result<Regex, String> {
        let mut regex = String::from("(?m)");
        let mut rest = self.pattern.as_str();
        loop {
            let (literal, tail) = rest.split_at(rest.find("{{").unwrap_or(rest.len()));
            if literal.contains("[[") {
                return Err("FileCheck's `[[variables]]` are not supported".into());
            }
            regex += &regex::escape(literal);
            if tail.is_empty() {
                return Regex::new(&regex).map_err(|error| error.to_string());
            }
            let (inner, after) = tail[2..].split_once("}}").ok_or("`{{` has no closing `}}`")?;
            regex += &format!("(?:{inner})");
            rest = after;
        }
    }

    fn find(&self, text: &str, from: usize) -> Option<Range<usize>> {
        if self.kind == Kind::Empty {
            return text[from..].find("\n\n").map(|at| from + at + 1..from + at + 1);
        }
        if !self.pattern.contains("{{") {
            return text[from..]
                .find(&self.pattern)
                .map(|at| from + at..from + at + self.pattern.len());
        }
        self.regex().ok()?.find_at(text, from).map(|found| found.range())
    }
}

/// FileCheck takes any run of spaces and tabs for one space.
fn collapse_blanks(text: &str) -> String {
    let mut characters: Vec<_> = text.chars().map(|c| if c == '\t' { ' ' } else { c }).collect();
    characters.dedup_by(|a, b| *a == ' ' && *b == ' ');
    characters.into_iter().collect()
}

/// Fails with the first directive that does not hold.
pub fn run(directives: &[Directive], printed: &str) -> Result<(), Mismatch> {
    let text = collapse_blanks(printed);
    let mut position = 0;
    let mut forbidden = Vec::new();
    let both_any_order = |a: &Directive, b: &Directive| [a.kind, b.kind] == [Kind::AnyOrder; 2];
    for group in directives.chunk_by(both_any_order) {
        if group[0].kind == Kind::Not {
            forbidden.push(&group[0]);
            continue;
        }
        let matched = match_group(group, &text, position)?;
        forbid(&std::mem::take(&mut forbidden), &text, position..matched.start)?;
        position = matched.end;
    }
    forbid(&forbidden, &text, position..text.len())
}

/// The range spanned by one directive, or by a run of `-DAG` ones, whose matches may not overlap.
fn match_group(group: &[Directive], text: &str, from: usize) -> Result<Range<usize>, Mismatch> {
    let mut taken: Vec<Range<usize>> = Vec::new();
    for directive in group {
        let missing = || mismatch(directive, text, from);
        let mut found = directive.find(text, from).ok_or_else(missing)?;
        while let Some(other) = taken.iter().find(|t| t.start < found.end && found.start < t.end) {
            found = directive.find(text, other.end).ok_or_else(missing)?;
        }
        let lines_skipped = text[from..found.start].matches('\n').count();
        match (directive.kind, lines_skipped) {
            (Kind::Next | Kind::Empty, 0 | 2..) | (Kind::Same, 1..) => return Err(missing()),
            _ => taken.push(found),
        }
    }
    let start = taken.iter().map(|found| found.start).min().unwrap_or(from);
    Ok(start..taken.iter().map(|found| found.end).max().unwrap_or(from))
}

fn forbid(directives: &[&Directive], text: &str, range: Range<usize>) -> Result<(), Mismatch> {
    directives.iter().try_for_each(|directive| {
        match directive.find(&text[..range.end], range.start) {
            Some(found) => Err(mismatch(directive, text, found.start)),
            None => Ok(()),
        }
    })
}

/// Shows the buffer that the scan had reached at `position`.
fn mismatch(directive: &Directive, text: &str, position: usize) -> Mismatch {
    const ENTRY: &str = "- Name: ";
    const SHOWN: usize = 240;
    let line_end = text[position..].find('\n').map_or(text.len(), |at| position + at);
    let start = text[..line_end].rfind(ENTRY).or(text.find(ENTRY)).map_or(0, |at| at + ENTRY.len());
    let (buffer, rest) = text[start..].split_once('\n').unwrap_or_default();
    let entry =
        rest.lines().take_while(|line| line.starts_with(' ') && !line.starts_with(" OutputProps"));
    let values =
        entry.skip_while(|line| !line.starts_with(" Data") && !line.starts_with(" Counter"));
    Mismatch {
        buffer: buffer.into(),
        index: None,
        expected: format!("`CHECK{}: {}`", directive.kind, directive.pattern),
        actual: format!(
            "`{}`",
            values.flat_map(|line| line.trim_end().chars()).skip(1).take(SHOWN).collect::<String>()
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PRINTED: &str = "  - Name:   A\n    Format: Int32\n    Data: [ 1, 22 ]\n    OutputProps:\n  - Name: B\n    Data: [ 3.14159 ]\n";

    fn check(lines: &str) -> Result<(), Mismatch> {
        let directive = |line: &str| {
            let (kind, pattern) = line.split_once(':').unwrap();
            Directive::new(kind.parse().unwrap(), pattern).unwrap()
        };
        run(&lines.split('|').map(directive).collect::<Vec<_>>(), PRINTED)
    }

    #[test]
    fn directives_hold_where_filecheck_says_so() {
        for (lines, holds) in [
            (":Name:  A|-NEXT:Format|:[ 1,|-SAME:22", true),
            (":Name: B|:Name: A", false),
            (":Name: A|-NEXT:Data", false),
            (":Name: A|-SAME:Format", false),
            (":[ {{3.14.*}} ]", true),
            (":[ 3.14.* ]", false),
            (":Name: A|-NOT:22|:Name: B", false),
            ("-LABEL:Name: B|-NOT:22", true),
            ("-DAG:Name: B|-DAG:Name: A|:3.14", true),
            ("-DAG:22|-DAG:22", false),
            (":Name: A|-EMPTY:", false),
        ] {
            assert_eq!(check(lines).is_ok(), holds, "{lines}");
        }
    }

    #[test]
    fn a_failure_shows_the_buffer_being_scanned() {
        let message = check(":Name: A|:Data: [ 1, 2 ]").unwrap_err().to_string();
        assert_eq!(message, "A: expected `CHECK: Data: [ 1, 2 ]`, got `Data: [ 1, 22 ]`");
    }
}
