//! A finding's life, and how two records of one bug agree on it.

use serde::{Deserialize, Serialize};
use strum::Display;

/// Of two records of a bug that are equally recent, the later status here has the more to say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    New,
    /// Seen again after it was fixed.
    BackAgain,
    /// Named in the team's mute file.
    Muted,
    Reported,
    Fixed,
}

/// The times are in seconds since 1970.
#[derive(Clone, Copy)]
pub(super) struct Life {
    pub status: Status,
    pub found: u64,
    /// When it last became fixed or came back.
    pub turned: Option<u64>,
}

impl Life {
    pub fn latest_news(self) -> u64 {
        self.turned.unwrap_or(self.found)
    }

    pub fn join(self, other: Self) -> Self {
        let (turned, status) = self.beside(other).max(other.beside(self));
        Self { status, found: self.found.min(other.found), turned }
    }

    /// A bug that one record first saw after the other was fixed is back again.
    fn beside(self, other: Self) -> (Option<u64>, Status) {
        let fixed_before = other.status == Status::Fixed && other.latest_news() < self.found;
        match self.status {
            Status::New if fixed_before => (Some(self.found), Status::BackAgain),
            status if fixed_before => (Some(self.latest_news()), status),
            status => (self.turned, status),
        }
    }
}
