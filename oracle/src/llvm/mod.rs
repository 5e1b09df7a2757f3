//! LLVM IR as text: DXIL, and clang's IR for both of its targets.

pub mod ir;
mod read;
mod types;

pub use read::read;
