//! The syntax tree. The generator builds it, the parser reads into it and the reducer edits it.
//!
//! It says what the text says and no more: names are strings, and conversions are explicit only
//! where the text has a cast. Parentheses are not nodes; the printer adds those that are needed.

mod decl;
mod expr;
mod node;
mod precedence;
mod stmt;
mod ty;
pub mod visit;

pub use decl::*;
pub use expr::*;
pub use node::*;
pub(crate) use precedence::Precedence;
pub use stmt::*;
pub use ty::*;
