//! The HLSL language and the `.test` files that hold it.

pub mod case;
pub mod diagnostic;
pub mod layout;
pub mod numeric;
pub mod syntax;
pub mod typed;
