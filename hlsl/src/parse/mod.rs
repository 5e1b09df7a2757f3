//! Reads HLSL 2021 into the syntax tree, by recursive descent.

mod cursor;
mod decl;
mod expanded;
mod expr;
mod lexer;
mod names;
mod stmt;
#[cfg(test)]
mod tests;
mod ty;
mod variable;

use crate::diagnostic::Diagnostic;
use crate::syntax::Program;
use cursor::Parser;
pub use expanded::line_spans;
pub use lexer::token_ranges;

/// The most text that is read, before and after macros are expanded.
pub const MAX_SOURCE_BYTES: usize = 1 << 20;

/// The greatest height of a tree, so that no recursive pass can overflow its stack. Every
/// enclosing block, bracket and operator counts: `a + b + c` is three deep.
pub const MAX_NESTING: usize = 128;

type Parsed<T> = Result<T, Diagnostic>;

/// Parses and renumbers a program that has no macros or directives, as a printed one has none.
pub fn parse(source: &str) -> Result<Program, Diagnostic> {
    check_size(source)?;
    program(lexer::tokens(source).collect())
}

/// Parses what a C preprocessor made of `source`, line markers included. Spans are whole lines of
/// `source`.
pub fn parse_expanded(expanded: &str, source: &str) -> Result<Program, Diagnostic> {
    check_size(expanded)?;
    program(expanded::tokens(expanded, source)?)
}

fn program(tokens: Vec<lexer::Token>) -> Parsed<Program> {
    let mut program = Parser::new(tokens).program()?;
    program.renumber();
    Ok(program)
}

fn check_size(text: &str) -> Parsed<()> {
    if text.len() > MAX_SOURCE_BYTES {
        let message =
            format!("the shader is larger than the limit of {} MiB", MAX_SOURCE_BYTES >> 20);
        return Err(Diagnostic::invalid(message, None));
    }
    Ok(())
}
