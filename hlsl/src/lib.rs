//! The HLSL language and the `.test` files that hold it.

pub mod bare;
pub mod case;
mod check;
pub mod diagnostic;
pub mod feature;
mod layout;
pub mod numeric;
pub mod parse;
mod print;
pub mod syntax;
pub mod text;
pub mod typed;

pub use check::{check, is_beyond_compute};
pub use parse::parse;
pub use print::print;
