//! Turns a tree into text as a person would lay it out. Expressions and types implement `Display`.

mod decl;
mod expr;
mod lines;
mod stmt;

use std::fmt::Display;

use crate::syntax::Program;
use lines::Lines;

/// The program's source, which parses back to the same tree.
pub fn print(program: &Program) -> String {
    let mut lines = Lines::default();
    lines.declarations(&program.declarations);
    lines.finish()
}

fn join(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

/// Each item followed by a space.
fn prefix(items: &[impl Display]) -> String {
    items.iter().map(|item| format!("{item} ")).collect()
}
