//! Reads values, metadata, and the operations that may be either instructions or constants. Each of
//! the three can contain the others.

use super::{
    lexer::{Token, unescaped, unescaped_bytes},
    number::{float, integer},
    parser::Parser,
    types::ty,
};
use crate::{
    llvm::ir::{Attachments, BinaryOp, CastOp, Flags, Metadata, Op, Type, Value, ValueKind},
    vm::fault::Result,
};

/// A type and then a value.
pub fn typed(p: &mut Parser) -> Result<Value> {
    let ty = ty(p)?;
    value(p, ty)
}

/// A comma, a type and a value.
pub fn next_typed(p: &mut Parser) -> Result<Value> {
    p.sign(b',')?;
    typed(p)
}

pub fn value(p: &mut Parser, ty: Type) -> Result<Value> {
    let kind = match p.peek() {
        _ if ty == Type::Metadata => ValueKind::Metadata(Box::new(metadata(p)?)),
        Token::Local(name) => {
            let scope = p.scope.as_mut().ok_or_else(|| format!("%{name} is outside a function"));
            let id = scope.and_then(|scope| scope.local(name, &ty));
            p.advance();
            ValueKind::Local(id.map_err(|detail| p.malformed(detail))?)
        }
        _ => p.nested(|p| constant(p, &ty))?,
    };
    Ok(Value { ty, kind })
}

/// Whether a word after a type is the start of the value, and no attribute.
pub fn starts_value(word: &str) -> bool {
    const WORDS: [&str; 9] =
        ["true", "false", "null", "none", "undef", "poison", "zeroinitializer", "splat", "c"];
    let is_number = !word.starts_with(char::is_alphabetic) || word.starts_with("f0x");
    is_number || WORDS.contains(&word) || is_operation(word)
}

fn constant(p: &mut Parser, ty: &Type) -> Result<ValueKind> {
    let kind = match (p.peek(), ty) {
        (Token::Word("zeroinitializer"), _)
        | (Token::Word("null"), Type::Pointer(_))
        | (Token::Word("none"), Type::Token) => ValueKind::Zero,
        (Token::Word("undef"), _) => ValueKind::Undef,
        (Token::Word("poison"), _) => ValueKind::Poison,
        (Token::Global(name), Type::Pointer(_)) => {
            let symbol = p.symbols.get(name).cloned();
            symbol.ok_or_else(|| p.malformed(format!("@{name} is used but not defined")))?
        }
        (Token::Word(word), _) if is_operation(word) => return expression(p, word, ty),
        (_, &Type::Int(width)) => return integer(p, width).map(ValueKind::Int),
        _ if ty.is_float() => return float(p, ty).map(ValueKind::Float),
        _ => return aggregate(p, ty),
    };
    p.advance();
    Ok(kind)
}

fn aggregate(p: &mut Parser, ty: &Type) -> Result<ValueKind> {
    let members = match ty {
        Type::Array(length, element) if **element == Type::Int(8) && p.eat_word("c") => {
            return p.take(&format!("a string of {length} bytes"), |token| {
                let Token::String(text) = token else { return None };
                let bytes = unescaped_bytes(text);
                (bytes.len() as u64 == *length).then_some(ValueKind::Bytes(bytes))
            });
        }
        &Type::Vector(lanes, _) if p.eat_word("splat") => {
            let element = p.parenthesised(typed)?;
            if let ValueKind::Expression(..) = element.kind {
                return Err(p.unsupported("a splat of a constant expression"));
            }
            p.expand(lanes as usize)?;
            vec![element; lanes as usize]
        }
        Type::Vector(..) if p.eat_sign(b'<') => p.list(b'>', typed)?,
        Type::Array(..) if p.eat_sign(b'[') => p.list(b']', typed)?,
        Type::Struct(it) if !it.is_packed && p.eat_sign(b'{') => p.list(b'}', typed)?,
        Type::Struct(it) if it.is_packed && p.eat_sign(b'<') => {
            p.sign(b'{')?;
            let fields = p.list(b'}', typed)?;
            p.sign(b'>')?;
            fields
        }
        _ => return Err(p.expected(&format!("a value of the type {ty}"))),
    };
    let fits = ty.member_count() == Some(members.len() as u64)
        && (0..).zip(&members).all(|(index, member)| ty.member(index) == Some(&member.ty));
    if !fits {
        return Err(p.malformed(format!("the members of a constant do not fit its type {ty}")));
    }
    Ok(ValueKind::Aggregate(members))
}

fn expression(p: &mut Parser, opcode: &str, ty: &Type) -> Result<ValueKind> {
    p.advance();
    let flags = flags(p);
    let (op, result) = operation(p, opcode, true)?;
    if result != *ty {
        return Err(p.malformed(format!("a constant has both the types {result} and {ty}")));
    }
    Ok(ValueKind::Expression(Box::new(op), flags))
}

pub fn flags(p: &mut Parser) -> Flags {
    let mut it = Flags::default();
    while let Token::Word(word) = p.peek() {
        match word {
            "nsw" => it.nsw = true,
            "nuw" => it.nuw = true,
            "exact" => it.exact = true,
            "disjoint" => it.disjoint = true,
            "nneg" => it.nneg = true,
            "samesign" => it.samesign = true,
            "inbounds" => it.inbounds = true,
            "nusw" => it.nusw = true,
            "volatile" => it.volatile = true,
            "weak" => it.weak = true,
            "nnan" => it.nnan = true,
            "ninf" => it.ninf = true,
            "nsz" => it.nsz = true,
            "arcp" => it.arcp = true,
            "contract" => it.contract = true,
            "afn" => it.afn = true,
            "reassoc" => it.reassoc = true,
            "fast" => {
                [it.nnan, it.ninf, it.nsz, it.arcp, it.contract, it.afn, it.reassoc] = [true; 7]
            }
            _ => break,
        }
        p.advance();
    }
    it
}

pub fn is_operation(opcode: &str) -> bool {
    matches!(opcode, "getelementptr" | "icmp" | "fcmp" | "select")
        || matches!(opcode, "extractelement" | "insertelement" | "shufflevector")
        || opcode.parse::<BinaryOp>().is_ok()
        || opcode.parse::<CastOp>().is_ok()
}

/// What follows the opcode and the flags, and the type of the result. A constant has its operands
/// in parentheses, and a type before each.
pub fn operation(p: &mut Parser, opcode: &str, is_constant: bool) -> Result<(Op, Type)> {
    let pair = |p: &mut Parser| -> Result<(Value, Value)> {
        let left = typed(p)?;
        p.sign(b',')?;
        let right = if is_constant { typed(p)? } else { value(p, left.ty.clone())? };
        Ok((left, right))
    };
    let int_predicate = (opcode == "icmp").then(|| p.word("a predicate")).transpose()?;
    let float_predicate = (opcode == "fcmp").then(|| p.word("a predicate")).transpose()?;
    let operands = |p: &mut Parser| {
        let (result, op) = if let Ok(op) = opcode.parse() {
            let (left, right) = pair(p)?;
            (left.ty.clone(), Op::Binary(op, left, right))
        } else if let Some(predicate) = int_predicate {
            let (left, right) = pair(p)?;
            (left.ty.with_scalar(Type::BOOL), Op::ICmp(predicate, left, right))
        } else if let Some(predicate) = float_predicate {
            let (left, right) = pair(p)?;
            (left.ty.with_scalar(Type::BOOL), Op::FCmp(predicate, left, right))
        } else if let Ok(op) = opcode.parse() {
            let operand = typed(p)?;
            p.keyword("to")?;
            (ty(p)?, Op::Cast(op, operand))
        } else {
            selection(p, opcode)?
        };
        Ok((op, result))
    };
    if is_constant { p.parenthesised(operands) } else { operands(p) }
}

/// The operations that pick an element, or its address.
fn selection(p: &mut Parser, opcode: &str) -> Result<(Type, Op)> {
    if opcode == "getelementptr" {
        let (source, pointer, mut indices) = (ty(p)?, next_typed(p)?, Vec::new());
        while p.peek() == Token::Sign(b',') && !matches!(p.ahead(1), Token::Meta(_)) {
            indices.push(next_typed(p)?);
        }
        let vector = indices.iter().find(|index| matches!(index.ty, Type::Vector(..)));
        let result = vector.unwrap_or(&pointer).ty.with_scalar(pointer.ty.scalar().clone());
        return Ok((result, Op::GetElementPtr { source, pointer, indices }));
    }
    let (first, second) = (typed(p)?, next_typed(p)?);
    Ok(match opcode {
        "select" => {
            let result = second.ty.clone();
            (result, Op::Select { condition: first, if_true: second, if_false: next_typed(p)? })
        }
        "extractelement" => {
            (first.ty.scalar().clone(), Op::ExtractElement { vector: first, index: second })
        }
        "insertelement" => {
            let result = first.ty.clone();
            (result, Op::InsertElement { vector: first, element: second, index: next_typed(p)? })
        }
        _ => {
            let mask = next_typed(p)?;
            let result = mask.ty.with_scalar(first.ty.scalar().clone());
            let mask = shuffle_mask(p, &mask, 2 * first.ty.lanes())?;
            (result, Op::ShuffleVector { left: first, right: second, mask })
        }
    })
}

fn shuffle_mask(p: &mut Parser, mask: &Value, sources: u32) -> Result<Vec<Option<u32>>> {
    let index = |value: &Value| match value.kind {
        ValueKind::Undef | ValueKind::Poison => Some(None),
        ValueKind::Zero => Some(Some(0)),
        ValueKind::Int(index) if index < sources.into() => Some(Some(index as u32)),
        _ => None,
    };
    let indices = match &mask.kind {
        ValueKind::Aggregate(elements) => elements.iter().map(index).collect(),
        _ => {
            p.expand(mask.ty.lanes() as usize)?;
            index(mask).map(|index| vec![index; mask.ty.lanes() as usize])
        }
    };
    let indices = indices.filter(|_| matches!(mask.ty, Type::Vector(..)));
    indices.ok_or_else(|| p.malformed("a shuffle's mask is no vector of indices in range"))
}

pub fn metadata(p: &mut Parser) -> Result<Metadata> {
    p.eat_word("distinct");
    match p.peek() {
        Token::Word("null") => {
            p.advance();
            Ok(Metadata::Null)
        }
        Token::Meta(name) => {
            p.advance();
            match name.parse() {
                Ok(number) => Ok(Metadata::Node(number)),
                Err(_) => p.skip_parentheses().map(|_| Metadata::Specialized),
            }
        }
        Token::Sign(b'!') => {
            p.advance();
            if p.eat_sign(b'{') {
                p.nested(|p| p.list(b'}', metadata)).map(Metadata::Tuple)
            } else {
                p.string().map(Metadata::String)
            }
        }
        _ => p.nested(typed).map(Metadata::Value),
    }
}

/// `, !name !7`, any number of times.
pub fn attachments(p: &mut Parser) -> Result<Attachments> {
    let mut attachments = Vec::new();
    while let (Token::Sign(b','), Token::Meta(name)) = (p.peek(), p.ahead(1)) {
        p.position += 2;
        attachments.push((unescaped(name), metadata(p)?));
    }
    Ok(attachments)
}
