//! What became of each finding in a run of filing.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use super::Issue;

#[derive(Debug, Serialize)]
pub struct Receipt {
    /// Empty for a record that is too damaged to have one.
    pub id: String,
    #[serde(flatten)]
    pub action: Action,
    pub draft: Option<PathBuf>,
    /// Issues that may be about the same bug.
    pub duplicates: Vec<Issue>,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "action", rename_all = "kebab-case")]
pub enum Action {
    /// It would be filed if sending were on.
    Drafted,
    Filed {
        link: String,
    },
    AlreadyFiled {
        link: String,
    },
    NeedsApproval {
        reason: &'static str,
    },
    /// The run's cap is reached.
    Deferred,
    Skipped {
        reason: &'static str,
    },
    Damaged {
        reason: String,
    },
}

impl Receipt {
    pub(super) fn new(id: &str, action: Action) -> Self {
        Self { id: id.into(), action, draft: None, duplicates: Vec::new() }
    }
}

impl fmt::Display for Receipt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let id = &self.id;
        match &self.action {
            Action::Drafted => write!(f, "{id}: ready for --send"),
            Action::Filed { link } => write!(f, "{id}: filed as {link}"),
            Action::AlreadyFiled { link } => write!(f, "{id}: already filed as {link}"),
            Action::NeedsApproval { reason } => {
                write!(f, "{id}: filed only when named by id, since {reason}")
            }
            Action::Deferred => {
                write!(f, "{id}: left for a later run, since this one has reached its cap")
            }
            Action::Skipped { reason } => write!(f, "{id}: skipped, since {reason}"),
            Action::Damaged { reason } => write!(f, "skipped: {reason}"),
        }?;
        if let Some(path) = &self.draft {
            write!(f, "\n  draft: {}", path.display())?;
        }
        self.duplicates.iter().try_for_each(|Issue { state, html_url, title, .. }| {
            write!(
                f,
                "\n  possible duplicate ({}): {} {title:?}",
                state.escape_debug(),
                html_url.escape_debug()
            )
        })
    }
}
