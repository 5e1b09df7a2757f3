//! The bugs that a hunt knows. It has two questions: what is this failure, and is this reduced one new?

#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

use hlslsmith_difftest::{self as difftest, Blame, Reproducer, TestCase, Verdict};
use hlslsmith_hlsl::case::Case;

use crate::catalogue::Catalogue;
use crate::evidence::Evidence;
use crate::explain::{Cause, suspected_trigger, test_suspects};
use crate::signature::Signature;
use crate::signature::trigger::Trigger;
use crate::store::{
    Attachment, Attachments, Finding, Folder, FolderError, Status, Variant, Writer, related,
};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Folder(#[from] FolderError),
    #[error(transparent)]
    Difftest(#[from] difftest::Error),
}

type Result<T> = std::result::Result<T, Error>;

pub struct KnownBugs {
    folder: Folder,
    hunt: String,
    /// Other hunts may have added to the folder since it was refreshed.
    catalogue: Mutex<Catalogue>,
    unsaved_hits: Mutex<BTreeMap<String, u64>>,
}

pub enum Classified {
    /// It is the finding with this id again, and has been counted.
    Known(String),
    /// Nothing has failed in this way before. The trigger is that of a mute that explains it.
    FirstOfItsClass(Option<Trigger>),
    /// The case, which fails still, with any known triggers taken out.
    Unexplained(Box<Case>),
}

pub struct Recorded {
    pub finding: Finding,
    /// False if it proved to be a bug that was known.
    pub new: bool,
}

/// A failure that fresh processes have confirmed.
pub struct Submission<'a> {
    pub signature: &'a Signature,
    pub case: &'a Case,
    /// The id of the unreduced finding that it has been reduced from.
    pub replaces: Option<&'a str>,
    /// The configuration that `case` needs, if that is not the signature's culprit.
    pub needs: Option<&'a str>,
}

impl KnownBugs {
    /// Hits are counted under `hunt`.
    pub fn open(folder: Folder, hunt: String) -> Result<Self> {
        let mut catalogue = Catalogue::default();
        catalogue.refresh(&folder)?;
        Ok(Self { folder, hunt, catalogue: Mutex::new(catalogue), unsaved_hits: Mutex::default() })
    }

    pub fn hunt(&self) -> &str {
        &self.hunt
    }

    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    pub fn count(&self) -> usize {
        self.catalogue().entries().len()
    }

    pub fn knows(&self, signature: &Signature) -> bool {
        self.catalogue()
            .same_bug(signature)
            .is_some_and(|it| it.reduced && it.status != Status::Fixed)
    }

    pub fn unreduced(&self) -> Vec<Finding> {
        self.catalogue()
            .entries()
            .map(|entry| &entry.finding)
            .filter(|it| !it.reduced)
            .cloned()
            .collect()
    }

    /// Whether another finding may share the cause of this one.
    pub fn has_related(&self, id: &str) -> bool {
        let findings: Vec<_> = self.catalogue().entries().map(|it| it.finding.clone()).collect();
        related(&findings).iter().any(|group| group.len() > 1 && group.iter().any(|it| it.id == id))
    }

    /// Whether a compiler is known to hang on programs that our front end refuses for this reason.
    pub fn hangs_on(&self, compiler: &str, ill_formed: &str) -> bool {
        self.catalogue().entries().map(|entry| &entry.finding).any(|finding| {
            (finding.verdict, finding.culprit()) == (Verdict::CompilerHang, compiler)
                && finding.status != Status::Fixed
                && finding
                    .keys
                    .as_ref()
                    .is_some_and(|keys| keys.ill_formed.as_deref() == Some(ill_formed))
        })
    }

    /// A failure is known if its keys locate a known bug, or if it goes away without a known trigger.
    pub fn classify(&self, reproducer: Reproducer, test: &TestCase) -> Result<Classified> {
        let signature = Signature::unreduced(reproducer.failure, test);
        let (located, suspects, is_first) = self.candidates(&signature, test);
        let cause = match located {
            Some(id) => Cause::Known(id),
            None => test_suspects(reproducer, test, suspects)?,
        };
        Ok(match cause {
            // The reduction will mend a case that is damaged.
            Cause::Known(id) if self.folder.case(&id).is_err() => {
                Classified::Unexplained(test.case.clone().into())
            }
            Cause::Known(id) => {
                self.hit(&id);
                Classified::Known(id)
            }
            Cause::Unknown(_) if is_first => {
                Classified::FirstOfItsClass(self.muted_cause(reproducer, &signature, test)?)
            }
            Cause::Unknown(case) => Classified::Unexplained(case),
        })
    }

    /// Whether no finding has failed in this way.
    pub fn is_first_of_its_class(&self, signature: &Signature, test: &TestCase) -> bool {
        let (located, _, is_first) = self.candidates(signature, test);
        located.is_none() && is_first
    }

    /// Counts a bug that is known, keeping the case if it is reduced and differs from those kept, or
    /// records a new one. `gather` is called only if the finding needs its evidence.
    pub fn submit(
        &self,
        submission: Submission,
        gather: impl FnOnce() -> difftest::Result<Option<Evidence>>,
    ) -> Result<Option<Recorded>> {
        let Submission { signature, case, .. } = submission;
        self.catalogue().refresh(&self.folder)?;
        let known = self.catalogue().same_bug(signature).cloned();
        let needs_evidence =
            known.is_none_or(|it| signature.trigger.is_some() && self.wants_case(&it, case));
        // Outside the lock, since it takes seconds.
        let evidence = if needs_evidence { gather()? } else { None };

        let writer = self.folder.writer()?;
        let mut catalogue = self.catalogue();
        catalogue.refresh(&writer)?;
        let replaced = submission
            .replaces
            .and_then(|id| catalogue.finding(id))
            .filter(|it| !it.reduced)
            .cloned();
        // An id is a hash of the first case, which a pack or a seed can bring again.
        let namesake = evidence
            .as_ref()
            .filter(|_| replaced.is_none())
            .and_then(|it| catalogue.finding(&it.finding.id));
        let namesake = namesake.filter(|it| !it.reduced || signature.trigger.is_none());
        let same = catalogue.same_bug(signature).or(namesake).or(replaced.as_ref()).cloned();
        let recorded = match (same, evidence) {
            (Some(same), evidence) => {
                let new = !same.reduced && signature.trigger.is_some() && evidence.is_some();
                Recorded {
                    finding: self.add_to(
                        &writer,
                        same,
                        &submission,
                        replaced.as_ref(),
                        evidence,
                    )?,
                    new,
                }
            }
            (None, Some(Evidence { mut finding, attachments })) => {
                // The same case can show another bug in another build.
                while catalogue.finding(&finding.id).is_some() {
                    finding.id.push('x');
                }
                self.add_hits(&mut finding, 1);
                writer.save(&finding, &attachments)?;
                Recorded { finding, new: true }
            }
            (None, None) => return Ok(None),
        };
        catalogue.reread(&writer, &recorded.finding.id);
        replaced.inspect(|replaced| catalogue.reread(&writer, &replaced.id));
        Ok(Some(recorded))
    }

    /// Counts a failure under the unreduced finding of its class, and says whether there is one.
    /// Nothing shows that they are one bug, so this is only for failures that cannot be reduced.
    pub fn count_unreduced(&self, signature: &Signature) -> bool {
        let id = self
            .unreduced()
            .into_iter()
            .find(|it| it.status != Status::Fixed && is_of_class(&it.signature(), signature));
        id.inspect(|finding| self.hit(&finding.id)).is_some()
    }

    /// Writes the hits that were counted, and reads what other hunts have found.
    pub fn synchronise(&self) -> Result<()> {
        let writer = self.folder.writer()?;
        let mut catalogue = self.catalogue();
        catalogue.refresh(&writer)?;
        let unsaved = std::mem::take(&mut *self.unsaved_hits.lock().unwrap());
        for (id, hits) in unsaved {
            if let Some(id) = catalogue.finding(&id).map(|finding| finding.id.clone()) {
                writer.update(&id, |finding| self.add_hits(finding, hits))?;
                catalogue.reread(&writer, &id);
            }
        }
        Ok(())
    }

    /// The finding that the keys locate, those whose triggers the program holds, and whether no
    /// finding has failed in this way.
    fn candidates(
        &self,
        signature: &Signature,
        test: &TestCase,
    ) -> (Option<String>, Vec<(String, Trigger)>, bool) {
        let (catalogue, class) = (self.catalogue(), signature.class());
        // Only a reduction is proof enough that a fixed bug is back.
        let is_open = |finding: &Finding| finding.status != Status::Fixed;
        let located =
            catalogue.same_bug(signature).filter(|it| is_open(it)).map(|it| it.id.clone());
        let mut suspects = Vec::new();
        for entry in
            catalogue.entries().filter(|entry| located.is_none() && is_open(&entry.finding))
        {
            let triggers = entry
                .signatures
                .iter()
                .filter_map(|known| suspected_trigger(known, signature, test));
            suspects.extend(triggers.map(|trigger| (&entry.finding, trigger)));
        }
        suspects.sort_by_key(|(finding, _)| Reverse(finding.total_hits()));
        let is_first = !catalogue.entries().any(|entry| {
            entry.class == class && is_of_class(&entry.signatures[0], signature)
                || entry.finding.other_classes.contains(&class)
        });
        (
            located,
            suspects.into_iter().map(|(finding, trigger)| (finding.id.clone(), trigger)).collect(),
            is_first,
        )
    }

    fn muted_cause(
        &self,
        reproducer: Reproducer,
        signature: &Signature,
        test: &TestCase,
    ) -> Result<Option<Trigger>> {
        let mutes = self.folder.mutes().into_iter().flat_map(|mutes| mutes.signatures());
        let suspects = mutes.filter_map(|mute| {
            Some((mute.trigger.clone()?, suspected_trigger(mute, signature, test)?))
        });
        Ok(match test_suspects(reproducer, test, suspects.collect())? {
            Cause::Known(trigger) => Some(trigger),
            Cause::Unknown(_) => None,
        })
    }

    /// Gives the finding as it then is.
    fn add_to(
        &self,
        writer: &Writer,
        old: Finding,
        submission: &Submission,
        replaced: Option<&Finding>,
        evidence: Option<Evidence>,
    ) -> Result<Finding> {
        let is_reduced = submission.signature.trigger.is_some();
        let (mut finding, mut files) = (old.clone(), Attachments::new());
        let better =
            evidence.filter(|it| it.finding.reduced && self.wants_case(&old, submission.case));
        let takes_its_place = better.is_some();
        let variant = match better {
            Some(Evidence { finding: better, attachments }) => {
                let Finding { id, variants, other_classes, .. } = old.clone();
                (finding, files) = (
                    Finding { id, variants, other_classes, found: old.found, ..better },
                    attachments,
                );
                finding.join(&old);
                if !old.reduced {
                    files.remove(&Attachment::Original);
                }
                writer
                    .case(&old.id)
                    .ok()
                    .filter(|_| old.reduced)
                    .map(|case| (Variant::from(&old.signature()), case))
            }
            None => {
                (is_reduced && old.reduced && !writer.keeps(&old, submission.case)).then(|| {
                    (
                        Variant {
                            compiler: submission.needs.map(String::from),
                            ..submission.signature.into()
                        },
                        submission.case.clone(),
                    )
                })
            }
        };
        if let Some((variant, case)) = variant {
            finding.variants.push(variant);
            files.insert(Attachment::Variant(finding.variants.len()), case.to_test_file());
        }
        match replaced {
            Some(replaced) => finding.join(replaced),
            None => self.add_hits(&mut finding, 1),
        }
        // A pack's module is of an old compiler, and meets today's driver.
        if is_reduced || !finding.reduced || finding.blame == Blame::Device {
            finding.observe(true);
        }
        if takes_its_place && old.reduced {
            // If we are killed among the writes that follow, the next hunt reduces whichever case is there.
            writer.update(&old.id, |finding| finding.reduced = false)?;
        }
        writer.save(&finding, &files)?;
        let is_stale = |it: &Attachment| {
            !matches!(it, Attachment::Variant(_) | Attachment::Original) && !files.contains_key(it)
        };
        old.attachments()
            .filter(|it| takes_its_place && is_stale(it))
            .try_for_each(|it| writer.detach(&old.id, it))?;
        replaced
            .filter(|it| it.id != old.id)
            .map(|replaced| writer.remove(&replaced.id))
            .transpose()?;
        Ok(finding)
    }

    /// Whether a reduced case of the same bug is to become the finding's own.
    fn wants_case(&self, finding: &Finding, case: &Case) -> bool {
        // A draft may have been read, or sent under the fingerprint of the case that it has now.
        let is_untouched =
            finding.status == Status::New && !self.folder.draft_path(&finding.id).exists();
        let is_plainer = |own: Case| is_untouched && 4 * case.source.len() < 3 * own.source.len();
        !finding.reduced || self.folder.case(&finding.id).map_or(true, is_plainer)
    }

    fn hit(&self, id: &str) {
        *self.unsaved_hits.lock().unwrap().entry(id.into()).or_default() += 1;
    }

    fn add_hits(&self, finding: &mut Finding, hits: u64) {
        *finding.hits.entry(format!("{}/{}", self.hunt, finding.id)).or_default() += hits;
    }

    fn catalogue(&self) -> MutexGuard<'_, Catalogue> {
        self.catalogue.lock().unwrap()
    }
}

/// Whether nothing that shows before reduction tells the two apart.
fn is_of_class(known: &Signature, failure: &Signature) -> bool {
    let keys = known.keys.as_ref().zip(failure.keys.as_ref());
    known.class() == failure.class()
        && keys.is_none_or(|(ours, theirs)| {
            (ours.component, &ours.place) == (theirs.component, &theirs.place)
        })
}
