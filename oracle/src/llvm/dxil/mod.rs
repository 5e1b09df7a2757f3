//! What DXIL adds to LLVM IR: numbered operations, metadata, and rules.

mod check;
pub mod metadata;
mod opcode;

pub use check::check_dxil;
pub use opcode::Opcode;
