//! The failures that wait in a folder to be reduced.

use hlslsmith_difftest::Failure;
use serde::{Deserialize, Serialize};

use super::{Folder, Status};

/// Cases are held as `.test` files, which outlive changes to our own types.
#[derive(Serialize, Deserialize)]
pub struct PendingFailure {
    pub name: String,
    pub failure: Failure,
    pub purpose: Purpose,
    pub original: String,
    pub smallest: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Purpose {
    /// It is the unreduced finding with this id.
    Finding(String),
    /// No known trigger explains it.
    Unexplained,
    /// It is a known bug or none at all, but steering did not see it coming.
    #[serde(rename = "lesson")]
    Steering,
    /// A known trigger explains it, and reducing it checks that explanation.
    Audit,
}

impl Purpose {
    pub fn may_be_new(&self) -> bool {
        matches!(self, Self::Finding(_) | Self::Unexplained)
    }
}

impl PendingFailure {
    /// Whether it may be a bug that nobody knows of.
    pub fn is_unexplained(&self, folder: &Folder) -> bool {
        match &self.purpose {
            _ if self.failure.is_fixed() => false,
            Purpose::Finding(id) => {
                folder.finding(id).is_ok_and(|it| !it.reduced && it.status != Status::Muted)
            }
            purpose => purpose.may_be_new(),
        }
    }
}
