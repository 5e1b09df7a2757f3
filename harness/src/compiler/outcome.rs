//! What a compiler can make of a shader.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Compilation {
    pub outcome: Outcome,
    /// Everything that the compiler printed.
    pub log: String,
}

/// Messages are one line, without addresses, paths or source positions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    /// SPIR-V that has yet to be validated.
    Module(Vec<u32>),
    /// The compiler itself found fault with its output, or that is no module at all.
    Invalid {
        message: String,
        module: Option<Vec<u32>>,
    },
    /// The first error.
    Rejected {
        message: String,
    },
    /// A header, a flag or the DXIL translator lacks something, which is nobody's bug.
    Unsupported {
        reason: String,
    },
    Crash(Crash),
    Hang {
        pass: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Crash {
    pub pass: Option<String>,
    /// The assertion or fatal error, and otherwise how the process ended.
    pub message: String,
    /// The innermost functions below the crash handlers. For clang, only when asked to symbolise.
    pub functions: Vec<String>,
}
