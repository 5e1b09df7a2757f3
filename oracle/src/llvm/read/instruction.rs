//! Reads an instruction.

use std::sync::Arc;

use super::{
    attributes::attributes,
    lexer::Token,
    number::integer,
    parser::Parser,
    types::{address_space, starts_type, ty},
    value::{attachments, flags, is_operation, next_typed, operation, typed, value},
};
use crate::{
    llvm::ir::{Atomicity, BlockId, Call, Instruction, Op, StructType, Type},
    vm::fault::Result,
};

pub fn instruction(p: &mut Parser) -> Result<Instruction> {
    let (start, mut name) = (p.position, None);
    if let (Token::Local(result), Token::Sign(b'=')) = (p.peek(), p.ahead(1)) {
        name = Some(result);
        p.position += 2;
    }
    if let Token::Word("tail" | "musttail" | "notail") = p.peek() {
        p.advance();
    }
    let opcode = p.take("an instruction", |token| match token {
        Token::Word(word) => Some(word),
        _ => None,
    })?;
    let is_atomic = p.eat_word("atomic");
    let flags = flags(p);
    let (op, ty) = match opcode {
        _ if is_operation(opcode) => operation(p, opcode, false)?,
        "call" => call(p)?,
        "fneg" | "freeze" | "phi" | "extractvalue" | "insertvalue" => on_values(p, opcode)?,
        "alloca" | "load" | "store" | "atomicrmw" | "cmpxchg" | "fence" => {
            on_memory(p, opcode, is_atomic)?
        }
        _ => (terminator(p, opcode)?, Type::Void),
    };
    let words = p.text_from(start).split_ascii_whitespace();
    let text = words.collect::<Vec<_>>().join(" ");
    let attachments = attachments(p)?;
    if !p.starts_line() && p.peek() != Token::Sign(b'}') {
        return Err(p.expected("the end of the instruction"));
    }
    let result = match (&ty, name) {
        (Type::Void, None) => None,
        (Type::Void, Some(name)) => return Err(p.malformed(format!("%{name} names no value"))),
        _ => {
            let id = p.scope.get_or_insert_default().define_local(name, &ty);
            Some(id.map_err(|detail| p.malformed(detail))?)
        }
    };
    Ok(Instruction { result, ty, op, flags, attachments, text })
}

fn on_values(p: &mut Parser, opcode: &str) -> Result<(Op, Type)> {
    if opcode == "phi" {
        let (ty, mut incoming) = (ty(p)?, Vec::new());
        while p.eat_sign(b'[') {
            let value = value(p, ty.clone())?;
            p.sign(b',')?;
            incoming.push((value, block(p)?));
            p.sign(b']')?;
            if p.ahead(1) == Token::Sign(b'[') {
                p.sign(b',')?;
            }
        }
        return Ok((Op::Phi(incoming), ty));
    }
    let operand = typed(p)?;
    let ty = operand.ty.clone();
    Ok(match opcode {
        "fneg" => (Op::FNeg(operand), ty),
        "freeze" => (Op::Freeze(operand), ty),
        "extractvalue" => {
            let (indices, member) = member_path(p, &ty)?;
            (Op::ExtractValue { aggregate: operand, indices }, member)
        }
        _ => {
            let element = next_typed(p)?;
            let (indices, member) = member_path(p, &ty)?;
            if member != element.ty {
                return Err(p.malformed(format!("{} is inserted for {member}", element.ty)));
            }
            (Op::InsertValue { aggregate: operand, element, indices }, ty)
        }
    })
}

fn member_path(p: &mut Parser, mut ty: &Type) -> Result<(Vec<u32>, Type)> {
    let mut indices = Vec::new();
    while indices.is_empty()
        || matches!((p.peek(), p.ahead(1)), (Token::Sign(b','), Token::Word(_)))
    {
        p.sign(b',')?;
        let index: u32 = p.word("an index")?;
        let member = ty.member(index.into());
        ty = member.ok_or_else(|| p.malformed(format!("{ty} has no member {index}")))?;
        indices.push(index);
    }
    Ok((indices, ty.clone()))
}

fn on_memory(p: &mut Parser, opcode: &str, is_atomic: bool) -> Result<(Op, Type)> {
    let if_atomic = |p: &mut Parser| is_atomic.then(|| atomicity(p)).transpose();
    Ok(match opcode {
        "alloca" => {
            let ty = ty(p)?;
            let has_count = p.peek() == Token::Sign(b',') && starts_type(p.ahead(1));
            let count = has_count.then(|| next_typed(p)).transpose()?;
            let align = align(p)?;
            if p.ahead(1) == Token::Word("addrspace") {
                p.sign(b',')?;
            }
            (Op::Alloca { ty, count, align }, Type::Pointer(address_space(p)?))
        }
        "load" => {
            let (ty, pointer, atomic) = (ty(p)?, next_typed(p)?, if_atomic(p)?);
            (Op::Load { pointer, align: align(p)?, atomic }, ty)
        }
        "store" => {
            let (value, pointer, atomic) = (typed(p)?, next_typed(p)?, if_atomic(p)?);
            (Op::Store { value, pointer, align: align(p)?, atomic }, Type::Void)
        }
        "atomicrmw" => {
            let (op, pointer, value) = (p.word("an atomic operation")?, typed(p)?, next_typed(p)?);
            let (ty, atomic) = (value.ty.clone(), atomicity(p)?);
            align(p)?;
            (Op::AtomicRmw { op, pointer, value, atomic }, ty)
        }
        "cmpxchg" => {
            let (pointer, expected, new) = (typed(p)?, next_typed(p)?, next_typed(p)?);
            let (atomic, _on_failure, _) = (atomicity(p)?, atomicity(p)?, align(p)?);
            let fields = vec![new.ty.clone(), Type::BOOL];
            let ty = Type::Struct(Arc::new(StructType { name: None, is_packed: false, fields }));
            (Op::CmpXchg { pointer, expected, new, atomic }, ty)
        }
        _ => (Op::Fence(atomicity(p)?), Type::Void),
    })
}

fn align(p: &mut Parser) -> Result<Option<u64>> {
    p.eat_option("align").then(|| p.word("an alignment")).transpose()
}

fn atomicity(p: &mut Parser) -> Result<Atomicity> {
    let scope = if p.eat_word("syncscope") {
        Some(p.parenthesised(Parser::string)?)
    } else {
        p.eat_word("singlethread").then(|| "singlethread".into())
    };
    Ok(Atomicity { scope, ordering: p.word("an ordering")? })
}

fn call(p: &mut Parser) -> Result<(Op, Type)> {
    let (result_attributes, result) = (attributes(p)?, ty(p)?);
    let callee = value(p, Type::Pointer(0))?;
    p.sign(b'(')?;
    let arguments = p.list(b')', |p| {
        let (ty, attributes) = (ty(p)?, attributes(p)?);
        Ok((value(p, ty)?, attributes))
    })?;
    let (arguments, argument_attributes) = arguments.into_iter().unzip();
    let (attributes, mut bundles) = (attributes(p)?, Vec::new());
    if p.eat_sign(b'[') {
        bundles = p.list(b']', |p| {
            let name = p.string()?;
            p.sign(b'(')?;
            Ok((name, p.list(b')', typed)?))
        })?;
    }
    let call =
        Call { callee, arguments, argument_attributes, result_attributes, attributes, bundles };
    Ok((Op::Call(call), result))
}

fn terminator(p: &mut Parser, opcode: &str) -> Result<Op> {
    let next_label = |p: &mut Parser| {
        p.sign(b',')?;
        p.keyword("label")?;
        block(p)
    };
    Ok(match opcode {
        "unreachable" => Op::Unreachable,
        "ret" if p.eat_word("void") => Op::Ret(None),
        "ret" => Op::Ret(Some(typed(p)?)),
        "br" if p.eat_word("label") => Op::Br(block(p)?),
        "br" => {
            Op::CondBr { condition: typed(p)?, if_true: next_label(p)?, if_false: next_label(p)? }
        }
        "switch" => {
            let (selector, default, mut cases) = (typed(p)?, next_label(p)?, Vec::new());
            p.sign(b'[')?;
            while !p.eat_sign(b']') {
                match ty(p)? {
                    ty @ Type::Int(width) if ty == selector.ty => {
                        cases.push((integer(p, width)?, next_label(p)?));
                    }
                    ty => return Err(p.malformed(format!("a case of {ty} for {}", selector.ty))),
                }
            }
            Op::Switch { selector, default, cases }
        }
        _ => {
            p.position -= 1;
            return Err(p.expected("an instruction"));
        }
    })
}

fn block(p: &mut Parser) -> Result<BlockId> {
    let name = p.take("a block", |token| match token {
        Token::Local(name) => Some(name),
        _ => None,
    })?;
    Ok(p.scope.get_or_insert_default().label(name))
}
