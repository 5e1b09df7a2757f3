//! A finding's life, and how two records of one bug agree on it.

use serde::{Deserialize, Serialize};
use strum::Display;

use super::{Attachment, Finding, Variant, now};
use crate::signature::Signature;
use hlslsmith_difftest::Verdict;

const MAX_OTHER_TRIGGERS: usize = 24;
const MAX_VARIANTS: usize = 12;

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

impl Finding {
    pub fn goes_by(&self, id: &str) -> bool {
        self.id == id || self.also_known_as.contains(id)
    }

    /// Notes whether its case has just been seen to fail.
    pub(crate) fn observe(&mut self, fails: bool) {
        if fails == (self.status == Status::Fixed) {
            self.status = if fails { Status::BackAgain } else { Status::Fixed };
            // Later than its last turn, whatever this machine's clock says.
            self.turned = Some(now().max(self.latest_news().saturating_add(1)));
        }
    }

    /// Takes in the history of another record of the same bug.
    pub(crate) fn join(&mut self, other: &Finding) {
        for (counter, &count) in &other.hits {
            let ours = self.hits.entry(counter.clone()).or_default();
            *ours = count.max(*ours);
        }
        // It was found under flags that it proved not to need, and must not be found again.
        if !other.reduced && !self.has_class(&other.class()) {
            self.other_classes.insert(other.class());
        }
        let other_ids = other.also_known_as.iter().chain([&other.id]);
        self.also_known_as.extend(other_ids.filter(|&id| *id != self.id).cloned());
        (self.turned, self.status) = self.life_beside(other).max(other.life_beside(self));
        self.found = self.found.min(other.found);
        self.link = self.link.take().or_else(|| other.link.clone());
    }

    /// Learns another way in which the bug shows. If its case is worth keeping, says as what.
    pub(crate) fn take_in(&mut self, other: &Signature) -> Option<Attachment> {
        let (class, names) = (other.class(), other.trigger.names());
        let keeps = self.would_keep(other);
        if !self.has_class(&class) {
            self.other_classes.insert(class);
        }
        let known = self.trigger == names || self.other_triggers.contains(&names);
        if !known && self.other_triggers.len() < MAX_OTHER_TRIGGERS {
            self.other_triggers.push(names.clone());
        }
        keeps.then(|| {
            let (verdict, symptom) = (other.verdict, other.symptom.clone());
            self.variants.push(Variant { verdict, symptom, trigger: names });
            Attachment::Variant(self.variants.len())
        })
    }

    /// Whether a failure that is taken for this bug looks unlike all that it has shown so far.
    pub fn would_keep(&self, other: &Signature) -> bool {
        !self.has_shown(other)
            && self.verdict != Verdict::Rejected
            && self.variants.len() < MAX_VARIANTS
    }

    /// A bug that one record first saw after the other was fixed is back again.
    fn life_beside(&self, other: &Finding) -> (Option<u64>, Status) {
        let fixed_before = other.status == Status::Fixed && other.latest_news() < self.found;
        match self.status {
            Status::New if fixed_before => (Some(self.found), Status::BackAgain),
            status if fixed_before => (Some(self.latest_news()), status),
            status => (self.turned, status),
        }
    }

    fn latest_news(&self) -> u64 {
        self.turned.unwrap_or(self.found)
    }
}
