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
    /// Whether the draft is as a person left it.
    pub edited: bool,
    /// The address at which the report belongs, unless that is the user's own tracker.
    pub tracker: Option<String>,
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
    /// It is drafted for a tracker that hlslsmith cannot write to.
    ByHand,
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
        Self {
            id: id.into(),
            action,
            draft: None,
            edited: false,
            tracker: None,
            duplicates: Vec::new(),
        }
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
            Action::ByHand => write!(f, "{id}: drafted, to be reported by hand"),
            Action::Deferred => {
                write!(f, "{id}: left for a later run, since this one has reached its cap")
            }
            Action::Skipped { reason } => write!(f, "{id}: skipped, since {reason}"),
            Action::Damaged { reason } => write!(f, "skipped: {reason}"),
        }?;
        if let Some(path) = &self.draft {
            let edited = if self.edited { " (edited, so kept as it is)" } else { "" };
            write!(f, "\n  draft: {}{edited}", path.display())?;
        }
        if let Some(address) = &self.tracker {
            write!(f, "\n  tracker: {address}")?;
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
