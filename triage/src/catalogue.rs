//! A copy in memory of a folder's findings, which rereads only the records that have changed.

use std::collections::BTreeMap;
use std::time::SystemTime;

use crate::signature::{Likenesses, Signature, same_bug};
use crate::store::{Finding, Folder, FolderError};

#[derive(Default)]
pub(crate) struct Catalogue(BTreeMap<String, Entry>);

pub(crate) struct Entry {
    stamp: Option<(SystemTime, u64)>,
    pub finding: Finding,
    pub class: String,
    pub likenesses: Likenesses,
    /// Its own, and then that of each variant.
    pub signatures: Vec<Signature>,
}

impl Catalogue {
    pub fn refresh(&mut self, folder: &Folder) -> Result<(), FolderError> {
        let mut before = std::mem::take(&mut self.0);
        for id in folder.ids()? {
            match before.remove(&id).filter(|entry| entry.stamp == folder.stamp(&id)) {
                Some(unchanged) => drop(self.0.insert(id, unchanged)),
                None => self.reread(folder, &id),
            }
        }
        Ok(())
    }

    /// A record that is damaged or gone is left out.
    pub fn reread(&mut self, folder: &Folder, id: &str) {
        let stamp = folder.stamp(id);
        self.0.remove(id);
        if let Ok(finding) = folder.finding(id) {
            let (class, signatures) = (finding.class(), finding.signatures().collect());
            self.0.insert(
                id.into(),
                Entry { stamp, likenesses: finding.likenesses(), finding, class, signatures },
            );
        }
    }

    pub fn entries(&self) -> impl ExactSizeIterator<Item = &Entry> {
        self.0.values()
    }

    /// By its own id, or that of a finding that was joined to it.
    pub fn finding(&self, id: &str) -> Option<&Finding> {
        let entry =
            self.0.get(id).or_else(|| self.entries().find(|entry| entry.finding.goes_by(id)));
        entry.map(|entry| &entry.finding)
    }

    /// One that is reduced comes before one that is not, and one with keys before one without.
    pub fn same_bug(&self, signature: &Signature) -> Option<&Finding> {
        let is_same = |other: &Signature| {
            // Most are ruled out by what is cheap to compare.
            (other.trigger == signature.trigger
                || other.symptom == signature.symptom && signature.is_located())
                && same_bug(other, signature)
        };
        let same = self.entries().filter(|entry| entry.signatures.iter().any(is_same));
        same.map(|entry| &entry.finding)
            .min_by_key(|finding| (!finding.reduced, finding.keys.is_none()))
    }
}
