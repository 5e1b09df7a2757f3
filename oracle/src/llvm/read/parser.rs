//! The state of reading: a position among the tokens, the names that are known, and the limits.

use std::{collections::HashMap, str::FromStr};

use super::{
    lexer::{Spanned, Token, line_number, tokens, unescaped},
    scope::Scope,
};
use crate::{
    llvm::ir::{Attributes, Type, ValueKind},
    vm::fault::{Fault, Result},
};

pub const MAX_DEPTH: u32 = 64;
/// How many elements and attributes `splat` and `#0` may stand for, all together.
const MAX_EXPANSION: usize = 1 << 20;

pub struct Parser<'a> {
    text: &'a str,
    tokens: Vec<Spanned<'a>>,
    pub position: usize,
    depth: u32,
    expansion: usize,
    /// Global variables and functions.
    pub symbols: HashMap<&'a str, ValueKind>,
    pub types: HashMap<&'a str, NamedType>,
    pub attribute_groups: HashMap<&'a str, Attributes>,
    /// Inside a function.
    pub scope: Option<Scope>,
}

#[derive(Clone)]
pub enum NamedType {
    /// Its body is at this position.
    Unread(usize),
    Read(Type, TreeSize),
}

/// The size of a type with its named parts written out.
#[derive(Clone, Copy, Default)]
pub struct TreeSize {
    pub nodes: u32,
    pub depth: u32,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Result<Self> {
        Ok(Self {
            text,
            tokens: tokens(text)?,
            position: 0,
            depth: 0,
            expansion: 0,
            symbols: HashMap::new(),
            types: HashMap::new(),
            attribute_groups: HashMap::new(),
            scope: None,
        })
    }

    fn spanned(&self, position: usize) -> &Spanned<'a> {
        &self.tokens[position.min(self.tokens.len() - 1)]
    }

    pub fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    pub fn ahead(&self, distance: usize) -> Token<'a> {
        self.spanned(self.position + distance).token
    }

    pub fn advance(&mut self) {
        self.position += 1;
    }

    pub fn starts_line(&self) -> bool {
        self.spanned(self.position).starts_line
    }

    pub fn skip_line(&mut self) {
        self.advance();
        while !self.starts_line() {
            self.advance();
        }
    }

    /// The text from the token at `start` to the last that was taken.
    pub fn text_from(&self, start: usize) -> &'a str {
        let (first, last) = (self.spanned(start), self.spanned(self.position.saturating_sub(1)));
        self.text.get(first.start as usize..last.end as usize).unwrap_or_default()
    }

    pub fn eat(&mut self, token: Token) -> bool {
        let is_next = self.peek() == token;
        self.position += usize::from(is_next);
        is_next
    }

    pub fn eat_sign(&mut self, sign: u8) -> bool {
        self.eat(Token::Sign(sign))
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.eat(Token::Word(word))
    }

    /// Takes `, word`.
    pub fn eat_option(&mut self, word: &str) -> bool {
        let is_next = self.peek() == Token::Sign(b',') && self.ahead(1) == Token::Word(word);
        self.position += 2 * usize::from(is_next);
        is_next
    }

    pub fn sign(&mut self, sign: u8) -> Result<()> {
        if self.eat_sign(sign) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{}`", sign as char)))
        }
    }

    pub fn keyword(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    /// Takes the next token if `pick` makes something of it.
    pub fn take<T>(&mut self, what: &str, pick: impl FnOnce(Token<'a>) -> Option<T>) -> Result<T> {
        let picked = pick(self.peek()).ok_or_else(|| self.expected(what))?;
        self.advance();
        Ok(picked)
    }

    /// A number, or one of the keywords of an enum.
    pub fn word<T: FromStr>(&mut self, what: &str) -> Result<T> {
        self.take(
            what,
            |token| if let Token::Word(word) = token { word.parse().ok() } else { None },
        )
    }

    pub fn string(&mut self) -> Result<String> {
        self.take("a string", |token| match token {
            Token::String(text) => Some(unescaped(text)),
            _ => None,
        })
    }

    pub fn parenthesised<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.sign(b'(')?;
        let inner = read(self)?;
        self.sign(b')')?;
        Ok(inner)
    }

    /// Items between commas, up to and including the sign `close`.
    pub fn list<T>(
        &mut self,
        close: u8,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat_sign(close) {
            if !items.is_empty() {
                self.sign(b',')?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Passes over balanced parentheses, and gives the text between them.
    pub fn skip_parentheses(&mut self) -> Result<&'a str> {
        let start = self.position;
        self.sign(b'(')?;
        let mut open = 1;
        while open > 0 {
            open += self.take("`)`", |token| match token {
                Token::Sign(b'(') => Some(1),
                Token::Sign(b')') => Some(-1),
                Token::End => None,
                _ => Some(0),
            })?;
        }
        let text = self.text_from(start);
        Ok(&text[1..text.len() - 1])
    }

    /// Every recursion goes through here.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(self.unsupported(format!("nesting deeper than {MAX_DEPTH}")));
        }
        self.depth += 1;
        let inner = read(self);
        self.depth -= 1;
        inner
    }

    /// Accounts for `count` things that short text stands for.
    pub fn expand(&mut self, count: usize) -> Result<()> {
        self.expansion += count;
        if self.expansion > MAX_EXPANSION {
            let what = format!("splats and attribute groups of more than {MAX_EXPANSION} items");
            return Err(self.unsupported(what));
        }
        Ok(())
    }

    /// Syntax that we do not know may be a later LLVM's, so it is not held against the module.
    pub fn expected(&self, what: &str) -> Fault {
        let &Spanned { token, start, end, .. } = self.spanned(self.position);
        let found: String = self.text[start as usize..end as usize].chars().take(40).collect();
        self.unsupported(match token {
            Token::End => format!("expected {what}, but the text ends"),
            _ => format!("expected {what}, found `{found}`"),
        })
    }

    pub fn unsupported(&self, detail: impl AsRef<str>) -> Fault {
        Fault::unsupported(self.located(self.position, detail.as_ref()))
    }

    /// Of what has just been read.
    pub fn malformed(&self, detail: impl AsRef<str>) -> Fault {
        Fault::malformed(self.located(self.position.saturating_sub(1), detail.as_ref()))
    }

    fn located(&self, position: usize, detail: &str) -> String {
        format!("line {}: {detail}", line_number(self.text, self.spanned(position).start as usize))
    }
}
