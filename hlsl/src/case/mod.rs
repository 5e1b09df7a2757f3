//! A case: a shader, how to compile it, what to run it on and what it should leave behind.

mod flags;
mod pipeline;

pub use flags::*;
pub use pipeline::*;
