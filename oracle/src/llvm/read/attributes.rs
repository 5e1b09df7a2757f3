//! Reads attributes. LLVM adds keywords with every release, so any word counts as one that stands
//! where an attribute may and is no type or value.

use super::{
    lexer::Token,
    number::integer,
    parser::Parser,
    types::{starts_type, ty},
    value::starts_value,
};
use crate::{
    llvm::ir::{Attribute, Attributes},
    vm::fault::Result,
};

/// As many as follow on this line.
pub fn attributes(p: &mut Parser) -> Result<Attributes> {
    let mut list = Vec::new();
    while !p.starts_line() {
        match p.peek() {
            Token::Word(word) if !starts_type(p.peek()) && !starts_value(word) => {
                p.advance();
                list.push(keyword(p, word)?);
            }
            Token::String(_) => {
                let key = p.string()?;
                let value = if p.eat_sign(b'=') { p.string()? } else { String::new() };
                list.push(Attribute::Text(key, value));
            }
            Token::Hash(group) => {
                p.advance();
                let known = p.attribute_groups.get(group).map_or(&[][..], |known| &known.0);
                let weight = known.iter().map(weight).sum();
                list.extend_from_slice(known);
                p.expand(weight)?;
            }
            _ => break,
        }
    }
    Ok(Attributes(list))
}

fn keyword(p: &mut Parser, word: &str) -> Result<Attribute> {
    let argument = match word {
        "byval" | "byref" | "sret" | "elementtype" if p.peek() == Token::Sign(b'(') => {
            return Ok(Attribute::Typed(word.into(), p.parenthesised(ty)?));
        }
        "range" => {
            return p.parenthesised(|p| {
                let width = ty(p)?.bits().ok_or_else(|| p.malformed("a range of no integers"))?;
                let low = integer(p, width)?;
                p.sign(b',')?;
                Ok(Attribute::Range(low, integer(p, width)?))
            });
        }
        _ if p.peek() == Token::Sign(b'(') => p.skip_parentheses()?.to_owned(),
        _ if p.eat_sign(b'=') || matches!(word, "align" | "cc") => p.word("a number")?,
        _ => String::new(),
    };
    Ok(Attribute::Keyword(word.into(), argument))
}

/// What a copy costs, in units of about 64 bytes.
fn weight(attribute: &Attribute) -> usize {
    match attribute {
        Attribute::Keyword(key, value) | Attribute::Text(key, value) => {
            1 + (key.len() + value.len()) / 64
        }
        Attribute::Typed(..) | Attribute::Range(..) => 1,
    }
}
