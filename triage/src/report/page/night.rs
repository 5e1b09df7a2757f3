//! The latest hunts in a folder, which the page opens on.

use serde::Serialize;

use crate::store::{Finding, HuntLog, Status};

/// Hunts that end this close to the last are one night's: its shards, or one that was resumed.
const SECONDS: f64 = 12.0 * 3600.0;

/// The times are in seconds since 1970.
#[derive(Serialize)]
pub struct Night {
    hunts: usize,
    start: u64,
    end: f64,
    seconds: f64,
    programs: u64,
    /// As [`HuntLog::unreduced`] and [`HuntLog::panics`].
    unreduced: u64,
    panics: u64,
}

impl Night {
    pub fn of(hunts: &[HuntLog]) -> Option<Self> {
        let end = hunts.iter().map(HuntLog::ended).reduce(f64::max)?;
        let hunts: Vec<_> = hunts.iter().filter(|hunt| hunt.ended() >= end - SECONDS).collect();
        let sum = |count: fn(&HuntLog) -> u64| hunts.iter().map(|hunt| count(hunt)).sum();
        Some(Self {
            hunts: hunts.len(),
            start: hunts.iter().map(|hunt| hunt.started).min()?,
            end,
            seconds: hunts.iter().map(|hunt| hunt.seconds).sum(),
            programs: sum(|hunt| hunt.programs),
            unreduced: sum(|hunt| hunt.unreduced),
            panics: sum(|hunt| hunt.panics),
        })
    }

    /// Whether the finding was first seen, or came back, since it began. A muted one was known.
    pub fn brought(&self, finding: &Finding) -> bool {
        !matches!(finding.status, Status::Muted | Status::Fixed)
            && finding.turned.unwrap_or(finding.found) >= self.start
    }
}
