//! The bugs that a hunt knows. It has two questions: what is this failure, and is this reduced one new?

#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard};

use hlslsmith_difftest::{self as difftest, Blame, Reproducer, TestCase, Verdict, passes};
use hlslsmith_hlsl::case::Case;

use crate::catalogue::{Catalogue, Entry};
use crate::evidence::Evidence;
use crate::explain::{Explained, test_suspects};
use crate::signature::trigger::Trigger;
use crate::signature::{Signature, TriggerMatch, suspect};
use crate::store::{
    Attachment, Attachments, Finding, Folder, FolderError, Status, Variant, Writer,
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
    /// Findings of other builds, once a failure that they explain has been handed on for reduction.
    doubted: Mutex<BTreeSet<String>>,
}

pub enum Classified {
    Known {
        /// The finding that it has been counted under. A mute may have none in this folder.
        id: Option<String>,
        /// Those without which it goes away. There are none if its keys say what it is.
        triggers: Vec<Trigger>,
    },
    /// A wrong result with the trigger of a bug that this build may no longer have.
    KnownInAnotherBuild,
    /// Nothing has failed in this way before. The trigger is that of a mute that explains it.
    FirstOfItsClass(Option<Trigger>),
    /// The case, which fails still, with any known triggers taken out.
    Unexplained(Box<Case>),
}

enum Explanation {
    Finding(String),
    /// With its own trigger.
    Mute(Trigger),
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
        let (unsaved_hits, doubted) = Default::default();
        Ok(Self { folder, hunt, catalogue: Mutex::new(catalogue), unsaved_hits, doubted })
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
        let catalogue = self.catalogue();
        let Some(own) = catalogue.entries().find(|it| it.finding.id == id) else { return false };
        catalogue.entries().any(|it| it.finding.id != id && it.likenesses.overlap(&own.likenesses))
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
        let signature = self.measured_early(reproducer, test)?;
        let (located, mut suspects, is_first) = self.candidates(&signature, test);
        let cause = match located {
            Some(id) => Explained::Known(Explanation::Finding(id), Vec::new()),
            None => {
                // A message that no finding has had is worth a case of its own.
                suspects.retain(|_| !is_first);
                suspects.extend(self.muted_suspects(&signature, test, is_first));
                test_suspects(reproducer, test, suspects)?
            }
        };
        Ok(match cause {
            // The reduction will mend a case that is damaged.
            Explained::Known(Explanation::Finding(id), _) if self.folder.case(&id).is_err() => {
                Classified::Unexplained(test.case.clone().into())
            }
            Explained::Known(Explanation::Finding(id), _) if self.doubts(&id, reproducer) => {
                Classified::KnownInAnotherBuild
            }
            Explained::Known(Explanation::Finding(id), triggers) => {
                self.hit(&id);
                Classified::Known { id: Some(id), triggers }
            }
            Explained::Known(Explanation::Mute(trigger), _) if is_first => {
                Classified::FirstOfItsClass(Some(trigger))
            }
            Explained::Known(Explanation::Mute(_), triggers) => {
                Classified::Known { id: None, triggers }
            }
            Explained::Unknown(_) if is_first => Classified::FirstOfItsClass(None),
            Explained::Unknown(case) => Classified::Unexplained(case),
        })
    }

    /// True once for each wrong result that another build gave. A construct that was miscompiled
    /// there may be so here in another way, which only the keys of a reduction tell.
    fn doubts(&self, id: &str, reproducer: Reproducer) -> bool {
        let is_of_another_build = |finding: &Finding| {
            (finding.verdict, finding.blame) == (Verdict::WrongResult, Blame::Compiler)
                && finding.compiler.identity != reproducer.compiler.identity()
        };
        self.catalogue().finding(id).is_some_and(is_of_another_build)
            && self.doubted.lock().unwrap().insert(id.into())
    }

    /// With the pass at fault, if that may show it to be a known bug. It is cheaper than a reduction.
    fn measured_early(&self, reproducer: Reproducer, test: &TestCase) -> Result<Signature> {
        let mut signature = Signature::unreduced(reproducer.failure, test);
        let is_of_a_pass = |entry: &Entry| {
            !entry.finding.passes().is_empty() && is_of_class(&entry.signatures[0], &signature)
        };
        let may_locate =
            !signature.verdict.needs_execution() && self.catalogue().entries().any(is_of_a_pass);
        if let Some(keys) = signature.keys.as_mut().filter(|_| may_locate) {
            keys.passes.extend(passes::at_fault(reproducer, test)?.map(|pass| pass.name));
        }
        Ok(signature)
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

    /// Counts a failure under the unreduced finding of its class, if there is one.
    /// Nothing shows that they are one bug, so this is only for failures that cannot be reduced.
    pub fn count_unreduced(&self, signature: &Signature) {
        self.unreduced_of_class(signature).first().inspect(|id| self.hit(id));
    }

    /// The ids of those that are not fixed.
    pub fn unreduced_of_class(&self, signature: &Signature) -> Vec<String> {
        let is_its = |entry: &&Entry| {
            !entry.finding.reduced
                && entry.finding.status != Status::Fixed
                && is_of_class(&entry.signatures[0], signature)
        };
        self.catalogue().entries().filter(is_its).map(|it| it.finding.id.clone()).collect()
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
    ) -> (Option<String>, Vec<(Explanation, TriggerMatch)>, bool) {
        let (catalogue, class) = (self.catalogue(), signature.class());
        // Only a reduction is proof enough that a fixed bug is back.
        let is_open = |finding: &Finding| finding.status != Status::Fixed;
        let located =
            catalogue.same_bug(signature).filter(|it| is_open(it)).map(|it| it.id.clone());
        let mut suspects = Vec::new();
        for entry in
            catalogue.entries().filter(|entry| located.is_none() && is_open(&entry.finding))
        {
            let held =
                entry.signatures.iter().filter_map(|it| suspect(it, signature, &test.features));
            suspects.extend(held.map(|suspect| (&entry.finding, suspect)));
        }
        suspects.sort_by_key(|(finding, _)| Reverse(finding.total_hits()));
        let is_first = !catalogue.entries().any(|entry| {
            entry.class == class && is_of_class(&entry.signatures[0], signature)
                || entry.finding.other_classes.contains(&class)
        });
        let named = |(finding, it): (&Finding, _)| (Explanation::Finding(finding.id.clone()), it);
        (located, suspects.into_iter().map(named).collect(), is_first)
    }

    fn muted_suspects(
        &self,
        signature: &Signature,
        test: &TestCase,
        is_first: bool,
    ) -> Vec<(Explanation, TriggerMatch)> {
        let mutes = self.folder.mutes().into_iter().flat_map(|mutes| mutes.signatures());
        let is_fixed =
            |mute| self.catalogue().same_bug(mute).is_some_and(|it| it.status == Status::Fixed);
        let held = |mute| {
            let suspect = suspect(mute, signature, &test.features).filter(|_| !is_fixed(mute))?;
            Some((Explanation::Mute(mute.trigger.clone()?), suspect))
        };
        // The first of a class is recorded with the mute's trigger, which the mute must then match.
        let will_match = |mute: &&Signature| {
            !is_first || mute.keys.is_none() || mute.class() == signature.class()
        };
        mutes.filter(will_match).filter_map(held).collect()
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

    pub fn hit(&self, id: &str) {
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
