//! Reads LLVM IR as LLVM prints it, from 3.7 on: each instruction and each item of the module
//! starts a line.

mod attributes;
mod function;
mod instruction;
mod lexer;
mod number;
mod parser;
mod scope;
#[cfg(test)]
mod tests;
mod types;
mod value;

use self::{
    attributes::attributes,
    function::function,
    lexer::{Token, unescaped},
    parser::{NamedType, Parser},
    types::{address_space, ty},
    value::{attachments, metadata, value},
};
use super::ir::{DataLayout, Global, Module, ValueKind};
use crate::vm::fault::Result;

/// The fault is `Malformed` only for what no LLVM would take, such as a value with two types. Syntax
/// that the reader does not know, and text beyond its limits, are `Unsupported`.
pub fn read(text: &str) -> Result<Module> {
    let p = &mut Parser::new(text)?;
    for group in declare_names(p)? {
        p.position = group;
        attribute_group(p)?;
    }
    p.position = 0;
    let mut module = Module::default();
    while p.peek() != Token::End {
        item(p, &mut module)?;
        if !p.starts_line() {
            return Err(p.expected("the end of the line"));
        }
    }
    // The ids that were given out beforehand are right only if each line was what it seemed.
    if module.globals.len() + module.functions.len() != p.symbols.len() {
        return Err(p.unsupported("a declaration inside another"));
    }
    if module.is_dxil() {
        module.layout.lay_vectors_as_arrays();
    }
    Ok(module)
}

/// Finds what may be used before it is defined. Gives the positions of the attribute groups.
fn declare_names(p: &mut Parser) -> Result<Vec<usize>> {
    let (mut globals, mut functions, mut groups) = (0, 0, Vec::new());
    loop {
        let (name, is_new) = match (p.peek(), p.ahead(1), p.ahead(2)) {
            (Token::End, ..) => return Ok(groups),
            (Token::Local(name), Token::Sign(b'='), Token::Word("type")) => {
                (name, p.types.insert(name, NamedType::Unread(p.position + 3)).is_none())
            }
            (Token::Global(name), Token::Sign(b'='), _) => {
                globals += 1;
                (name, p.symbols.insert(name, ValueKind::Global(globals - 1)).is_none())
            }
            (Token::Word("define" | "declare"), ..) => {
                let name = loop {
                    p.advance();
                    match p.peek() {
                        _ if p.starts_line() => return Err(p.expected("a function's name")),
                        Token::Global(name) => break name,
                        _ => {}
                    }
                };
                functions += 1;
                (name, p.symbols.insert(name, ValueKind::Function(functions - 1)).is_none())
            }
            (Token::Word("attributes"), Token::Hash(name), _) => {
                groups.push(p.position + 1);
                (name, true)
            }
            _ => ("", true),
        };
        p.skip_line();
        if !is_new {
            return Err(p.malformed(format!("{name} is defined twice")));
        }
    }
}

fn attribute_group(p: &mut Parser) -> Result<()> {
    let name = p.take("a group", |token| match token {
        Token::Hash(name) => Some(name),
        _ => None,
    })?;
    p.sign(b'=')?;
    p.sign(b'{')?;
    let group = attributes(p)?;
    p.attribute_groups.insert(name, group);
    p.sign(b'}')
}

fn item(p: &mut Parser, module: &mut Module) -> Result<()> {
    match (p.peek(), p.ahead(1)) {
        (Token::Word("define" | "declare"), _) => module.functions.push(function(p)?),
        (Token::Global(name), Token::Sign(b'=')) => module.globals.push(global(p, name)?),
        (Token::Word("target"), Token::Word(what @ ("triple" | "datalayout"))) => {
            p.position += 2;
            p.sign(b'=')?;
            let text = p.string()?;
            if what == "triple" {
                module.triple = text;
            } else {
                let layout = DataLayout::parse(&text);
                module.layout = layout.ok_or_else(|| p.unsupported("this data layout"))?;
            }
        }
        (Token::Meta(name), Token::Sign(b'=')) => {
            p.position += 2;
            if let Ok(number) = name.parse() {
                module.metadata.insert(number, metadata(p)?);
            } else {
                p.sign(b'!')?;
                p.sign(b'{')?;
                module.named_metadata.insert(unescaped(name), p.list(b'}', metadata)?);
            }
        }
        (Token::Local(_), Token::Sign(b'=')) if p.ahead(2) == Token::Word("type") => p.skip_line(),
        (Token::Word("source_filename" | "attributes"), _) => p.skip_line(),
        (Token::Word(comdat), _) if comdat.starts_with('$') => p.skip_line(),
        _ => return Err(p.expected("a type, a global, a function or metadata")),
    }
    Ok(())
}

fn global(p: &mut Parser, name: &str) -> Result<Global> {
    p.position += 2;
    let (mut space, mut is_external, mut is_externally_initialized) = (0, false, false);
    let is_constant = loop {
        if p.peek() == Token::Word("addrspace") {
            space = address_space(p)?;
        }
        let word = p.take("`global` or `constant`", |token| match token {
            Token::Word(word) if !matches!(word, "alias" | "ifunc") => Some(word),
            _ => None,
        })?;
        match word {
            "global" | "constant" => break word == "constant",
            "external" | "extern_weak" => is_external = true,
            "externally_initialized" => is_externally_initialized = true,
            _ => {}
        }
    };
    let ty = ty(p)?;
    let initializer = if is_external { None } else { Some(value(p, ty.clone())?) };
    let mut align = None;
    while let (Token::Sign(b','), Token::Word(_)) = (p.peek(), p.ahead(1)) {
        if p.eat_option("align") {
            align = Some(p.word("an alignment")?);
        } else {
            p.advance();
            attributes(p)?;
        }
    }
    let attachments = attachments(p)?;
    attributes(p)?;
    Ok(Global {
        name: unescaped(name),
        ty,
        address_space: space,
        is_constant,
        is_externally_initialized,
        initializer,
        align,
        attachments,
    })
}
