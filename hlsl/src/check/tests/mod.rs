//! Each program is one line: declarations, then ` @ `, then the body of `main`.

mod acceptance;
mod limits;
mod meaning;
mod resources;

use super::{Result, check};
use crate::case::Flags;
use crate::syntax::Program;
use crate::typed::Checked;

fn parsed(line: &str) -> Program {
    let (declarations, body) = line.split_once(" @ ").unwrap_or(("", line));
    let source = format!("{declarations}\n[numthreads(1, 1, 1)] void main() {{ {body} }}");
    crate::parse(&source).unwrap_or_else(|error| panic!("{line}: {error}"))
}

fn checked_with(line: &str, flags: &[&str]) -> Result<Checked> {
    let flags = Flags::new("cs_6_6", &[&["-enable-16bit-types"], flags].concat());
    check(&parsed(line), flags.dialect())
}

fn accepted(line: &str, flags: &[&str]) -> Checked {
    checked_with(line, flags).unwrap_or_else(|error| panic!("{line}: {error}"))
}

/// The cases of a table, one on each line.
fn lines(table: &str) -> impl Iterator<Item = &str> {
    table.lines().map(str::trim).filter(|line| !line.is_empty())
}

/// The cases of a table with the expected answer after ` => `.
fn rows(table: &str) -> impl Iterator<Item = (&str, &str)> {
    lines(table).map(|line| line.rsplit_once(" => ").expect("a row has an answer"))
}
