//! The output of a C preprocessor, traced back to the lines of its input.

use super::Parsed;
use super::lexer::{self, Token};
use crate::diagnostic::Diagnostic;
use crate::syntax::Span;

/// The tokens of `expanded`, each with the span of the line of `source` that it came from.
pub(super) fn tokens<'a>(expanded: &'a str, source: &str) -> Parsed<Vec<Token<'a>>> {
    let spans = line_spans(source);
    let mut tokens = Vec::new();
    let mut number = 1usize;
    for line in expanded.lines() {
        if let Some((marked, _file)) = line.strip_prefix("# ").and_then(|it| it.split_once(" \"")) {
            number = marked.parse().unwrap_or(1);
            continue;
        }
        let span = spans[number.clamp(1, spans.len()) - 1];
        match line.strip_prefix("#pragma") {
            Some(pragma) if pragma.contains("pack_matrix") => {
                return Err(Diagnostic::unsupported("`#pragma pack_matrix`", Some(span)));
            }
            Some(_) => {}
            None => tokens.extend(lexer::tokens(line).map(|token| Token { span, ..token })),
        }
        number = number.saturating_add(1);
    }
    Ok(tokens)
}

/// Of each line, without the white space around it.
pub fn line_spans(source: &str) -> Vec<Span> {
    let mut next = 0;
    let span = |line: &str| {
        let start = next + line.len() - line.trim_start().len();
        next += line.len() + 1;
        Span { start: start as u32, end: (start + line.trim().len()) as u32 }
    };
    source.split('\n').map(span).collect()
}
