//! CPU interpreters for HLSL and SPIR-V.
