//! Reads types.

use std::sync::Arc;

use super::{
    lexer::{Token, unescaped},
    parser::{MAX_DEPTH, NamedType, Parser, TreeSize},
};
use crate::{
    llvm::ir::{StructType, TargetType, Type},
    vm::fault::Result,
};

/// Named structs can double the size of a type's tree with each line.
const MAX_NODES: u32 = 1 << 14;
const MAX_LANES: u32 = 4096;
const MAX_INTEGER_BITS: u32 = 1 << 16;

/// The type of a function, as a call may write it, is read as the type of its result.
pub fn ty(p: &mut Parser) -> Result<Type> {
    part(p, &mut TreeSize::default())
}

pub fn starts_type(token: Token) -> bool {
    match token {
        Token::Word(word) => matches!(word, "ptr" | "target") || simple(word).is_some(),
        _ => matches!(token, Token::Local(_) | Token::Sign(b'<' | b'[' | b'{')),
    }
}

/// `addrspace(n)`, or 0 if that is not next.
pub fn address_space(p: &mut Parser) -> Result<u32> {
    if p.eat_word("addrspace") { p.parenthesised(|p| p.word("an address space")) } else { Ok(0) }
}

/// Reads a type, and adds its size to that of the type of which it is part.
fn part(p: &mut Parser, whole: &mut TreeSize) -> Result<Type> {
    let mut size = TreeSize::default();
    let read = p.nested(|p| {
        let mut read = base(p, &mut size)?;
        loop {
            match p.peek() {
                Token::Sign(b'*') | Token::Word("addrspace") => {
                    (read, size) = (Type::Pointer(address_space(p)?), TreeSize::default());
                    p.sign(b'*')?;
                }
                Token::Sign(b'(') => drop(p.skip_parentheses()?),
                _ => return Ok(read),
            }
        }
    })?;
    whole.nodes += size.nodes + 1;
    whole.depth = whole.depth.max(size.depth + 1);
    if whole.nodes > MAX_NODES || whole.depth > MAX_DEPTH {
        return Err(
            p.unsupported(format!("a type of over {MAX_NODES} parts or {MAX_DEPTH} levels"))
        );
    }
    Ok(read)
}

fn base(p: &mut Parser, size: &mut TreeSize) -> Result<Type> {
    if starts_struct(p) {
        return structure(p, None, size);
    }
    let first = p.take("a type", |token| starts_type(token).then_some(token))?;
    match first {
        Token::Word("ptr") => Ok(Type::Pointer(address_space(p)?)),
        Token::Word("target") => p.parenthesised(|p| target(p, size)),
        Token::Word(word) => simple(word).ok_or_else(|| p.expected("a type")),
        // What a pointer points to is dropped, and may be the struct that is being read.
        Token::Local(_) if matches!(p.peek(), Token::Sign(b'*') | Token::Word("addrspace")) => {
            Ok(Type::Void)
        }
        Token::Local(name) => named(p, name, size),
        Token::Sign(b'[') => {
            let (length, element) = sequence(p, b']', size)?;
            Ok(Type::Array(length, Arc::new(element)))
        }
        _ => match sequence(p, b'>', size)? {
            (lanes, _) if lanes > MAX_LANES.into() => {
                Err(p.unsupported(format!("a vector of more than {MAX_LANES} elements")))
            }
            (lanes @ 1.., element)
                if element.bits().is_some() || matches!(element, Type::Pointer(_)) =>
            {
                Ok(Type::Vector(lanes as u32, Arc::new(element)))
            }
            (lanes, element) => Err(p.unsupported(format!("a vector of {lanes} x {element}"))),
        },
    }
}

fn simple(word: &str) -> Option<Type> {
    Some(match word {
        "void" => Type::Void,
        "half" => Type::Half,
        "float" => Type::Float,
        "double" => Type::Double,
        "token" => Type::Token,
        "metadata" => Type::Metadata,
        _ => {
            let bits = word.strip_prefix('i')?.parse().ok();
            Type::Int(bits.filter(|bits| (1..=MAX_INTEGER_BITS).contains(bits))?)
        }
    })
}

fn sequence(p: &mut Parser, close: u8, size: &mut TreeSize) -> Result<(u64, Type)> {
    let length = p.word("a length")?;
    p.keyword("x")?;
    let element = part(p, size)?;
    p.sign(close)?;
    Ok((length, element))
}

fn starts_struct(p: &Parser) -> bool {
    p.ahead(usize::from(p.peek() == Token::Sign(b'<'))) == Token::Sign(b'{')
}

fn structure(p: &mut Parser, name: Option<String>, size: &mut TreeSize) -> Result<Type> {
    let is_packed = p.eat_sign(b'<');
    p.sign(b'{')?;
    let fields = p.list(b'}', |p| part(p, size))?;
    if is_packed {
        p.sign(b'>')?;
    }
    Ok(Type::Struct(Arc::new(StructType { name, is_packed, fields })))
}

fn target(p: &mut Parser, size: &mut TreeSize) -> Result<Type> {
    let mut ty = TargetType { name: p.string()?, types: Vec::new(), integers: Vec::new() };
    while p.eat_sign(b',') {
        if starts_type(p.peek()) {
            ty.types.push(part(p, size)?);
        } else {
            ty.integers.push(p.word("a type or an integer")?);
        }
    }
    Ok(Type::Target(Arc::new(ty)))
}

/// A definition is read when it is first used. One that contains itself ends at the depth limit.
fn named(p: &mut Parser, name: &str, size: &mut TreeSize) -> Result<Type> {
    let body = match p.types.get(name) {
        None => return Err(p.malformed(format!("the type %{name} is used but not defined"))),
        Some(NamedType::Read(ty, known)) => {
            *size = *known;
            return Ok(ty.clone());
        }
        Some(&NamedType::Unread(body)) => body,
    };
    let (resume, own_name) = (std::mem::replace(&mut p.position, body), Some(unescaped(name)));
    let ty = if p.eat_word("opaque") {
        Type::Struct(Arc::new(StructType { name: own_name, is_packed: false, fields: Vec::new() }))
    } else {
        structure(p, own_name, size)?
    };
    p.position = resume;
    if let Some(entry) = p.types.get_mut(name) {
        *entry = NamedType::Read(ty.clone(), *size);
    }
    Ok(ty)
}
