//! Joining folders: the same bug becomes one finding, and merging again changes nothing.

use strum::IntoEnumIterator;

use super::disk::Result;
use super::{Attachment, Attachments, Finding, Folder, FolderError, Status};
use crate::signature::same_bug;

#[derive(Debug, Default)]
pub struct Merged {
    pub added: usize,
    pub joined: usize,
    /// What was skipped in the source.
    pub damaged: Vec<FolderError>,
}

impl Folder {
    pub fn merge_from(&self, source: &Folder) -> Result<Merged> {
        let (findings, hunts) = (source.findings()?, source.hunts()?);
        let writer = self.writer()?;
        let mut ours = writer.findings()?.sound;
        let our_hunts = writer.hunts()?.sound;
        let mut merged = Merged::default();
        for theirs in findings.sound {
            let same = (ours.iter().position(|ours| ours.goes_by(&theirs.id)))
                .or_else(|| ours.iter().position(|ours| same_bug(ours, &theirs)));
            let Some(index) = same else {
                writer.save(&theirs, &source.attachments(&theirs.id)?)?;
                ours.push(theirs);
                merged.added += 1;
                continue;
            };
            let mut attachments = Attachments::new();
            let mut joined = ours[index].clone();
            if theirs.reduced && !joined.reduced {
                attachments = source.attachments(&theirs.id)?;
                joined = Finding { id: joined.id, ..theirs.clone() };
                joined.join(&ours[index]);
            }
            joined.join(&theirs);
            if joined != ours[index] {
                writer.save(&joined, &attachments)?;
                ours[index] = joined;
                merged.joined += 1;
            }
        }
        for hunt in hunts.sound {
            if !our_hunts.iter().any(|ours| ours.id == hunt.id && ours.seconds >= hunt.seconds) {
                writer.save_hunt(&hunt)?;
            }
        }
        merged.damaged.extend(findings.damaged.into_iter().chain(hunts.damaged));
        Ok(merged)
    }

    fn attachments(&self, id: &str) -> Result<Attachments> {
        Attachment::iter()
            .filter(|&attachment| self.path(id, attachment).exists())
            .map(|attachment| Ok((attachment, self.attachment(id, attachment)?)))
            .collect()
    }
}

impl Finding {
    pub fn goes_by(&self, id: &str) -> bool {
        self.id == id || self.also_known_as.contains(id)
    }

    /// Takes in the history of another record of the same bug.
    pub(crate) fn join(&mut self, other: &Finding) {
        for (sighting, &count) in &other.hits {
            let ours = self.hits.entry(sighting.clone()).or_default();
            *ours = count.max(*ours);
        }
        let other_ids = other.also_known_as.iter().chain([&other.id]);
        self.also_known_as.extend(other_ids.filter(|&id| *id != self.id).cloned());
        self.found = self.found.min(other.found);
        if self.status == Status::New {
            self.status = other.status;
        }
        self.link = self.link.take().or_else(|| other.link.clone());
    }
}
