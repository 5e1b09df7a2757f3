//! CPU interpreters for HLSL and SPIR-V.

pub mod hlsl;
pub mod llvm;
pub mod spirv;
pub mod vm;
