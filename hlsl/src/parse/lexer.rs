//! Splits text into tokens. Keywords are words like any other.

use std::ops::Range;

use logos::{FilterResult, Lexer, Logos};

use crate::syntax::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Logos)]
#[logos(skip r"[ \t\r\n\f\v\u{FEFF}\u{A0}]+")]
#[logos(skip(r"//[^\n]*", allow_greedy = true))]
pub(super) enum Kind {
    #[regex("[A-Za-z_][A-Za-z0-9_]*")]
    Word,
    #[regex("[0-9]+[uUlL]*|0[xX][0-9A-Fa-f]+[uUlL]*")]
    Integer,
    #[regex(r"([0-9]+\.[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?[fFhHlL]?")]
    #[regex(r"[0-9]+([eE][+-]?[0-9]+[fFhHlL]?|[fFhH])")]
    Float,
    #[regex(r#""([^"\\\n]|\\.)*""#)]
    String,
    #[regex(r"(<<|>>|[-+*/%&|^<>=!])=?|\+\+|--|&&|\|\||::|[~?:;,.(){}\[\]#]")]
    Punctuation,
    #[token("/*", skip_comment)]
    UnclosedComment,
    Unknown,
    End,
}

fn skip_comment(lexer: &mut Lexer<Kind>) -> FilterResult<(), ()> {
    let rest = lexer.remainder();
    let end = rest.find("*/");
    lexer.bump(end.map_or(rest.len(), |end| end + "*/".len()));
    if end.is_some() { FilterResult::Skip } else { FilterResult::Emit(()) }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
}

pub(super) fn tokens(source: &str) -> impl Iterator<Item = Token<'_>> {
    let token = |kind, range: Range<usize>| {
        let span = Span { start: range.start as u32, end: range.end as u32 };
        Token { kind, text: &source[range], span }
    };
    Kind::lexer(source).spanned().flat_map(move |(kind, range)| {
        // `1.xx` is a swizzle of the integer 1.
        let swizzled = kind == Ok(Kind::Float)
            && source[..range.end].ends_with('.')
            && source[range.end..].starts_with(['x', 'r']);
        if swizzled {
            let dot = range.end - 1;
            let integer = token(Kind::Integer, range.start..dot);
            [Some(integer), Some(token(Kind::Punctuation, dot..range.end))]
        } else {
            [Some(token(kind.unwrap_or(Kind::Unknown), range)), None]
        }
        .into_iter()
        .flatten()
    })
}

/// Where the tokens of any text lie, whether or not it parses. Comments are not tokens.
pub fn token_ranges(source: &str) -> Vec<Range<usize>> {
    tokens(source).map(|token| token.span.range()).collect()
}
