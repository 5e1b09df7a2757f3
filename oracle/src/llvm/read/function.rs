//! Reads a function.

use super::{
    attributes::attributes,
    instruction::instruction,
    lexer::{Token, unescaped},
    parser::Parser,
    scope::Scope,
    types::ty,
    value::metadata,
};
use crate::{
    llvm::ir::{Block, Function, Parameter},
    vm::fault::Result,
};

/// From `define` or `declare` on.
pub fn function(p: &mut Parser) -> Result<Function> {
    let is_definition = p.peek() == Token::Word("define");
    p.advance();
    skip_attachments(p)?;
    let (result_attributes, result) = (attributes(p)?, ty(p)?);
    let name = p.take("a function's name", |token| match token {
        Token::Global(name) => Some(unescaped(name)),
        _ => None,
    })?;
    p.sign(b'(')?;
    let mut scope = Scope::default();
    let parameters = p.list(b')', |p| {
        if p.eat_word("...") {
            return Ok(None);
        }
        let (ty, attributes) = (ty(p)?, attributes(p)?);
        let name = if let Token::Local(name) = p.peek() { Some(name) } else { None };
        p.position += usize::from(name.is_some());
        scope.define_local(name, &ty).map_err(|detail| p.malformed(detail))?;
        Ok(Some(Parameter { ty, attributes }))
    })?;
    let parameters = parameters.into_iter().flatten().collect();
    let attributes = attributes(p)?;
    skip_attachments(p)?;

    p.scope = Some(scope);
    let mut blocks = Vec::new();
    if is_definition {
        p.sign(b'{')?;
        while blocks.is_empty() || !p.eat_sign(b'}') {
            blocks.push(block(p, blocks.len())?);
        }
    }
    let locals = p.scope.take().unwrap_or_default().finish(&mut blocks);
    let locals = locals.map_err(|detail| p.malformed(format!("in @{name}, {detail}")))?;
    Ok(Function { name, result, result_attributes, parameters, attributes, locals, blocks })
}

fn skip_attachments(p: &mut Parser) -> Result<()> {
    while matches!(p.peek(), Token::Meta(_)) && !p.starts_line() {
        p.advance();
        metadata(p)?;
    }
    Ok(())
}

/// LLVM 3.7 writes the number of an unnamed block only in a comment.
fn block(p: &mut Parser, place: usize) -> Result<Block> {
    let label = if let Token::Label(name) = p.peek() { Some(name) } else { None };
    p.position += usize::from(label.is_some());
    let name = p.scope.get_or_insert_default().define_label(label, place);
    let name = name.map_err(|detail| p.malformed(detail))?;
    let mut instructions = Vec::new();
    loop {
        match p.peek() {
            Token::Hash(record) if record.starts_with("dbg_") => p.skip_line(),
            Token::Label(_) | Token::Sign(b'}') => {
                return Err(p.malformed(format!("the block %{name} has no terminator")));
            }
            _ => instructions.push(instruction(p)?),
        }
        if instructions.last().is_some_and(|last| last.op.is_terminator()) {
            return Ok(Block { name, instructions });
        }
    }
}
