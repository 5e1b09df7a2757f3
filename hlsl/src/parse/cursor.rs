//! The parser's state: its place among the tokens, its depth, and how it reports errors.

use super::lexer::{Kind, Token};
use super::names::{self, Names};
use super::{MAX_NESTING, Parsed};
use crate::diagnostic::Diagnostic;
use crate::syntax::{Node, Span};

pub(super) struct Parser<'a> {
    /// Ends with one token of [`Kind::End`].
    tokens: Vec<Token<'a>>,
    position: usize,
    /// The levels above what is being read.
    depth: usize,
    /// The level of the deepest node read at the present depth or below it.
    deepest: usize,
    pub names: Names<'a>,
}

impl<'a> Parser<'a> {
    pub(super) fn new(mut tokens: Vec<Token<'a>>) -> Self {
        let span = tokens.last().map_or(Span { start: 0, end: 0 }, |last| last.span);
        tokens.push(Token { kind: Kind::End, text: "", span });
        Self { tokens, position: 0, depth: 0, deepest: 0, names: Names::default() }
    }

    pub(super) fn ahead(&self, distance: usize) -> Token<'a> {
        self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    pub(super) fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    pub(super) fn position(&self) -> usize {
        self.position
    }

    pub(super) fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        self.position += usize::from(token.kind != Kind::End);
        token
    }

    pub(super) fn at(&self, text: &str) -> bool {
        self.peek().text == text
    }

    pub(super) fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        self.position += usize::from(found);
        found
    }

    pub(super) fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) {
            return Ok(());
        }
        let mut error = self.expected(&format!("`{text}`"));
        if text == ";" && self.peek().kind == Kind::Word {
            // It is missing from the line before.
            error.span = Some(self.previous_span());
        }
        Err(error)
    }

    /// Takes one `>`, even from the front of `>>`.
    pub(super) fn close_angle(&mut self) -> Parsed<()> {
        match self.peek().text.strip_prefix('>') {
            Some("") | None => self.expect(">"),
            Some(rest) => {
                self.tokens[self.position].text = rest;
                Ok(())
            }
        }
    }

    pub(super) fn is_name(&self, distance: usize) -> bool {
        let token = self.ahead(distance);
        token.kind == Kind::Word && !names::is_keyword(token.text)
    }

    pub(super) fn name(&mut self) -> Parsed<&'a str> {
        if self.is_name(0) { Ok(self.advance().text) } else { Err(self.expected("a name")) }
    }

    /// Items up to and including `close`, between commas. `{a, b,}` may end in one.
    pub(super) fn separated<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        let mut more = !self.at(close);
        while more {
            items.push(item(self)?);
            more = self.eat(",") && !(close == "}" && self.at(close));
        }
        if close == ">" { self.close_angle() } else { self.expect(close) }?;
        Ok(items)
    }

    fn previous_span(&self) -> Span {
        self.tokens[self.position.saturating_sub(1)].span
    }

    /// A node from `start` to the last token taken.
    pub(super) fn node(&self, start: Span) -> Node {
        let end = self.previous_span().end.max(start.end);
        Node { span: Some(Span { start: start.start, end }), ..Node::default() }
    }

    /// Reads something one level further down.
    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let beside = std::mem::replace(&mut self.deepest, self.depth);
        self.depth += 1;
        self.sink()?;
        let result = read(self);
        self.depth -= 1;
        self.deepest = self.deepest.max(beside);
        result
    }

    /// Notes that what has been read at this depth gets a new parent, as `a + b` does at `+ c`.
    pub(super) fn sink(&mut self) -> Parsed<()> {
        self.deepest += 1;
        if self.deepest <= MAX_NESTING {
            return Ok(());
        }
        Err(self.invalid(&format!(
            "blocks, brackets and operators are nested beyond the limit of {MAX_NESTING} levels: \
             split this with variables or functions"
        )))
    }

    pub(super) fn invalid(&self, message: &str) -> Diagnostic {
        Diagnostic::invalid(message, Some(self.peek().span))
    }

    pub(super) fn unsupported(&self, construct: &str) -> Diagnostic {
        Diagnostic::unsupported(construct, Some(self.peek().span))
    }

    pub(super) fn expected(&self, what: &str) -> Diagnostic {
        let Token { kind, text, .. } = self.peek();
        match kind {
            Kind::End => self.invalid(&format!("expected {what}, found the end of the shader")),
            Kind::UnclosedComment => self.invalid("this comment is never closed"),
            Kind::String => self.unsupported("a string"),
            Kind::Unknown if text == "'" => self.unsupported("a character literal"),
            _ if names::is_unsupported_keyword(text) => self.unsupported(&format!("`{text}`")),
            _ => self.invalid(&format!("expected {what}, found `{}`", text.escape_debug())),
        }
    }
}
