//! A program after type checking: what [`check`](crate::check()) makes of a syntax tree.
//!
//! Names are resolved, templates instantiated and conversions explicit. Every value is a flat run
//! of scalar components: matrices row by row, structs and arrays depth first. Nodes keep the id of
//! the syntax that they came from; an implicit conversion has that of its operand.

mod expr;
mod intrinsic;
mod placement;
mod program;
mod stmt;
mod ty;

pub use expr::*;
pub use intrinsic::*;
pub use placement::*;
pub use program::*;
pub use stmt::*;
pub use ty::*;
