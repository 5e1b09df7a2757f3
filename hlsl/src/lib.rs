//! The HLSL language and the `.test` files that hold it.

pub mod case;
pub mod diagnostic;
pub mod numeric;
pub mod syntax;
