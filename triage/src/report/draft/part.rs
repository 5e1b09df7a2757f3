//! The paragraphs of a report, for a tracker and for a terminal.

use serde::Serialize;

use crate::report::markdown::{block, inline};
use crate::report::text::clipped;

const MAX_FACT: usize = 120;

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    /// Markdown, in which all text from outside is code.
    Prose(String),
    Code {
        language: &'static str,
        text: String,
    },
    /// What most readers pass over. The summary holds no text from outside.
    Folded {
        summary: &'static str,
        parts: Vec<Part>,
    },
}

impl Part {
    pub fn prose(text: impl Into<String>) -> Self {
        Self::Prose(text.into())
    }

    pub fn code(language: &'static str, text: impl Into<String>) -> Self {
        Self::Code { language, text: text.into() }
    }

    pub fn len(&self) -> usize {
        self.to_markdown().len()
    }

    /// Half of a script or of a module would be of no use.
    pub fn leave_out(&mut self) {
        let what =
            if let Self::Folded { summary, .. } = self { summary } else { "A part of this report" };
        *self = Self::Prose(format!("*{what}: too long to quote, so it has to be attached.*"));
    }

    pub fn to_markdown(&self) -> String {
        match self {
            Self::Prose(text) => text.clone(),
            Self::Code { language, text } => block(language, text),
            Self::Folded { summary, parts } => {
                let inner = Vec::from_iter(parts.iter().map(Self::to_markdown)).join("\n\n");
                format!("<details><summary>{summary}</summary>\n\n{inner}\n\n</details>")
            }
        }
    }

    /// Code is not indented, since a script has to be pasted as it is.
    pub fn to_plain_text(&self) -> Option<String> {
        match self {
            Self::Prose(text) | Self::Code { text, .. } => Some(text.trim_end().into()),
            Self::Folded { .. } => None,
        }
    }
}

/// A name or a version from outside, as code.
pub(super) fn fact(text: &str) -> String {
    inline(&clipped(text, MAX_FACT))
}
