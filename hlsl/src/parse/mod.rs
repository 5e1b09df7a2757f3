//! Reads compute HLSL 2021 into the syntax tree, by recursive descent.

mod cursor;
mod decl;
mod expr;
mod lexer;
mod names;
mod preprocess;
mod stmt;
#[cfg(test)]
mod tests;
mod ty;
mod variable;

use crate::diagnostic::Diagnostic;
use crate::syntax::Program;
use cursor::Parser;
pub use lexer::token_ranges;

/// The most text that is read, before and after macros are expanded.
pub const MAX_SOURCE_BYTES: usize = 1 << 20;

/// The greatest height of a tree, so that no recursive pass can overflow its stack. Every
/// enclosing block, bracket and operator counts: `a + b + c` is three deep.
pub const MAX_NESTING: usize = 128;

type Parsed<T> = Result<T, Diagnostic>;

/// Parses and renumbers a program. Each of `defines` is `NAME` or `NAME=VALUE`, as after `-D`.
pub fn parse(source: &str, defines: &[String]) -> Result<Program, Diagnostic> {
    if source.len() > MAX_SOURCE_BYTES {
        return Err(too_large());
    }
    let expanded;
    let tokens = if preprocess::is_needed(source, defines) {
        expanded = preprocess::expand(source, defines)?;
        preprocess::tokens(&expanded, source)?
    } else {
        lexer::tokens(source).collect()
    };
    let mut program = Parser::new(tokens).program()?;
    program.renumber();
    Ok(program)
}

fn too_large() -> Diagnostic {
    let limit = MAX_SOURCE_BYTES >> 20;
    Diagnostic::invalid(format!("the shader is larger than the limit of {limit} MiB"), None)
}
