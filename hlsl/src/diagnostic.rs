//! Why a source text or a tree was not accepted, and where.

use crate::syntax::Span;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Diagnostic {
    pub kind: DiagnosticKind,
    pub message: String,
    pub span: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DiagnosticKind {
    /// The program is not HLSL.
    Invalid,
    /// The program may be HLSL, but uses a construct that we lack. The message names it.
    Unsupported,
}

impl Diagnostic {
    pub fn invalid(message: impl Into<String>, span: Option<Span>) -> Self {
        Self { kind: DiagnosticKind::Invalid, message: message.into(), span }
    }

    pub fn unsupported(construct: impl Into<String>, span: Option<Span>) -> Self {
        Self { kind: DiagnosticKind::Unsupported, message: construct.into(), span }
    }
}
