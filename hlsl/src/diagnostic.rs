//! Why a source text or a tree was not accepted, and where.

use codespan_reporting::diagnostic::{Diagnostic as Report, Label};
use codespan_reporting::files::SimpleFile;
use codespan_reporting::term::{self, Config, DisplayStyle};

use crate::syntax::Span;

/// A longer line is named but not quoted.
const LONGEST_QUOTED_LINE: usize = 400;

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

    pub fn is_invalid(&self) -> bool {
        self.kind == DiagnosticKind::Invalid
    }

    /// The line of `source` that it is about, counting from 1.
    pub fn line(&self, source: &str) -> Option<usize> {
        self.span.map(|span| span.line(source))
    }

    /// The message with the line that it is about. `source` is the text that was parsed, and
    /// `lines_before` is how many lines of `file` precede it.
    pub fn render(&self, file: &str, source: &str, lines_before: usize) -> String {
        let message = match self.kind {
            DiagnosticKind::Invalid => self.message.clone(),
            DiagnosticKind::Unsupported => format!("unsupported: {}", self.message),
        };
        let Some(range) = self.span.map(Span::range) else { return format!("{file}: {message}") };
        let newline = source.get(..range.start).and_then(|before| before.rfind('\n'));
        let start = newline.map_or(0, |at| at + 1);
        let line = source[start..].lines().next().unwrap_or_default();
        let mut config = Config::default();
        if line.len() > LONGEST_QUOTED_LINE {
            config.display_style = DisplayStyle::Short;
        }
        let end = range.end.min(start + line.len()).max(range.start);
        let label = Label::primary((), range.start + lines_before..end + lines_before);
        let report = Report::error().with_message(&message).with_label(label);
        let text = SimpleFile::new(file, "\n".repeat(lines_before) + source);
        term::emit_into_string(&config, &text, &report)
            .map_or_else(|_| format!("{file}: {message}"), |text| text.trim_end().into())
    }
}
