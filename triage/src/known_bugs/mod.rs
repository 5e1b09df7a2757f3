//! The bugs that a hunt knows: whether a failure is one of them, and the recording of new ones.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Mutex;

use hlslsmith_hlsl::case::Case;
use hlslsmith_hlsl::feature::Construct;

use crate::evidence::Evidence;
use crate::signature::Signature;
use crate::signature::kinship::Site;
use crate::signature::trigger::Trigger;
use crate::store::{
    Attachment, Finding, Folder, FolderError, Likeness, Status, Writer, likest, same_bug,
};
use hlslsmith_difftest::TestCase;
use hlslsmith_difftest::{self as difftest, Reproducer};
use hlslsmith_difftest::{Blame, Verdict};
use hlslsmith_reduce::{Judgement, without};

type Result<T> = std::result::Result<T, FolderError>;

pub struct KnownBugs {
    folder: Folder,
    hunt: String,
    /// A copy of the folder's findings, which other hunts may have added to since.
    known: Mutex<Vec<Finding>>,
    unsaved_hits: Mutex<BTreeMap<String, u64>>,
}

pub enum Explanation {
    /// Nothing has failed in this way before.
    FirstOfItsClass,
    /// Its message alone says that it is the finding with this id again.
    Named(String),
    /// It goes away without the trigger of the finding with this id.
    Known(String),
    /// The case, which fails still, with any known triggers taken out.
    Unexplained(Box<Case>),
}

pub struct Recorded {
    pub finding: Finding,
    /// False if it proved to be a bug that was known.
    pub new: bool,
}

impl KnownBugs {
    pub fn open(folder: Folder, hunt: String) -> Result<Self> {
        let known = Mutex::new(folder.findings()?.sound);
        Ok(Self { folder, hunt, known, unsaved_hits: Mutex::default() })
    }

    /// The id under which its hits are counted.
    pub fn hunt(&self) -> &str {
        &self.hunt
    }

    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    pub fn with_findings<T>(&self, look: impl FnOnce(&[Finding]) -> T) -> T {
        look(&self.known.lock().unwrap())
    }

    /// A known trigger explains a failure if the failure goes away without it.
    pub fn explain(
        &self,
        reproducer: Reproducer,
        test: &TestCase,
    ) -> difftest::Result<Explanation> {
        let class = reproducer.failure.class();
        let of_class: Vec<Finding> = self.with_findings(|findings| {
            findings.iter().filter(|finding| finding.has_class(&class)).cloned().collect()
        });
        let unexplained = |case: Case| Ok(Explanation::Unexplained(Box::new(case)));
        let Some(first) = of_class.first() else { return Ok(Explanation::FirstOfItsClass) };
        // Only a reduction is proof enough that a fixed bug is back.
        let open =
            of_class.iter().filter(|finding| finding.reduced && finding.status != Status::Fixed);
        let verdict = reproducer.failure.verdict;
        let mut suspects: Vec<(&Finding, Trigger)> = Vec::new();
        let has_switch = test.features.iter().any(|it| it.construct == Construct::Switch);
        let site = Site::of(&reproducer.failure.symptom);
        for finding in open {
            let is_named = match site {
                _ if verdict.needs_execution() => false,
                Site::Named(_) => true,
                Site::Instruction(_) if finding.niche.is_none() => true,
                _ => {
                    verdict == Verdict::Rejected
                        || finding.trigger.is_empty() && test.features.is_empty()
                }
            };
            if is_named {
                return Ok(Explanation::Named(finding.id.clone()));
            }
            // Any program has branches, and taking them out would prove nothing.
            if site == Site::ControlFlow && !has_switch && !finding.signature().trigger.has_switch()
            {
                return Ok(Explanation::Known(finding.id.clone()));
            }
            let present = finding.triggers().filter(|trigger| trigger.is_in(&test.features));
            suspects.extend(present.map(|trigger| (finding, trigger)));
        }
        let Some((likeliest, _)) = suspects.iter().max_by_key(|(finding, _)| finding.total_hits())
        else {
            if !verdict.needs_execution() && of_class.iter().all(|finding| !finding.reduced) {
                return Ok(Explanation::Known(first.id.clone()));
            }
            return unexplained(test.case.clone());
        };
        let is_key = |feature| suspects.iter().any(|(_, trigger)| trigger.is_key(feature));
        let Some(stripped) = without(&test.case, &is_key) else {
            return unexplained(test.case.clone());
        };
        match reproducer.judge(&stripped)? {
            Judgement::Same(_) => unexplained(stripped),
            // A crash now hides whether the result is still wrong.
            Judgement::Other if verdict.needs_execution() => unexplained(test.case.clone()),
            _ => Ok(Explanation::Known(likeliest.id.clone())),
        }
    }

    pub fn hit(&self, id: &str) {
        *self.unsaved_hits.lock().unwrap().entry(id.into()).or_default() += 1;
    }

    /// Whether [`Self::recognise`] would keep the case of such a failure.
    pub fn would_keep(&self, signature: &Signature) -> bool {
        self.with_findings(|all| {
            likest(all, signature).is_none_or(|same| same.would_keep(signature))
        })
    }

    /// The reduced finding, if any, that a reduced failure is a duplicate of. It learns the
    /// failure's trigger, and keeps `case` as a variant if that looks different from its own.
    pub fn recognise(
        &self,
        signature: &Signature,
        case: &Case,
        unreduced: Option<&str>,
    ) -> Result<Option<Finding>> {
        let writer = self.folder.writer()?;
        let findings = writer.findings()?.sound;
        let Some(same) = likest(&findings, signature).filter(|same| same.status != Status::Fixed)
        else {
            return Ok(None);
        };
        let unreduced = findings.iter().find(|f| !f.reduced && Some(f.id.as_str()) == unreduced);
        let mut finding = same.clone();
        let variant = finding.take_in(signature).map(|variant| (variant, case.to_test_file()));
        match unreduced {
            Some(unreduced) => finding.join(unreduced),
            None => self.count(&mut finding, 1),
        }
        writer.save(&finding, &variant.into_iter().collect())?;
        if let Some(unreduced) = unreduced {
            writer.remove(&unreduced.id)?;
        }
        self.refresh(&writer)?;
        Ok(Some(finding))
    }

    /// Whether `case`, which shows the same bug, would make a clearly better report of `finding`.
    pub fn is_plainer(&self, case: &Case, signature: &Signature, finding: &Finding) -> bool {
        let is_shorter = |own: Case| 4 * case.source.len() < 3 * own.source.len();
        self.is_untouched(finding)
            && finding.link.is_none()
            && finding.likeness(signature) == Some(Likeness::Same)
            && finding.signature().trigger.has_switch() == signature.trigger.has_switch()
            && self.folder.case(&finding.id).is_ok_and(is_shorter)
    }

    /// Gives a finding another case, and keeps its id and its history.
    pub fn improve(&self, id: &str, evidence: Evidence) -> Result<()> {
        let writer = self.folder.writer()?;
        let Evidence { finding: better, attachments } = evidence;
        let Some(old) = writer.finding(id).ok().filter(|old| self.is_untouched(old)) else {
            return Ok(());
        };
        let is_as_sound = (better.verdict, better.blame) == (old.verdict, old.blame)
            && better.caveats.iter().all(|caveat| old.caveats.contains(caveat));
        if !is_as_sound {
            return Ok(());
        }
        // If we are killed among the writes that follow, the next hunt reduces whichever case is there.
        writer.update(id, |finding| finding.reduced = false)?;
        let mut other_triggers = old.other_triggers.clone();
        other_triggers.retain(|names| *names != better.trigger);
        other_triggers.push(old.trigger.clone());
        let mut finding = Finding {
            id: id.into(),
            other_triggers,
            other_classes: old.other_classes.clone(),
            variants: old.variants.clone(),
            ..better
        };
        finding.join(&old);
        writer.save(&finding, &attachments)?;
        let is_stale = |it: &Attachment| {
            !matches!(it, Attachment::Variant(_)) && !attachments.contains_key(it)
        };
        old.attachments().filter(is_stale).try_for_each(|it| writer.detach(id, it))?;
        self.refresh(&writer)
    }

    /// Adds a finding. A reduced one takes the place and the id of `unreduced`, if that is given.
    pub fn record(&self, evidence: Evidence, unreduced: Option<&str>) -> Result<Recorded> {
        let Evidence { mut finding, mut attachments } = evidence;
        let writer = self.folder.writer()?;
        let findings = writer.findings()?.sound;
        let unreduced = unreduced.or(finding.reduced.then_some(&finding.id));
        let replaced = findings.iter().find(|f| !f.reduced && Some(f.id.as_str()) == unreduced);
        // Another thread or hunt may have got there first.
        let same = match finding.reduced {
            true => likest(&findings, &finding.signature()),
            // Only a reduction can show that a reduced bug is back.
            false => findings.iter().find(|other| {
                same_bug(other, &finding) && !(other.reduced && other.status == Status::Fixed)
            }),
        };
        // An id is a hash of the first case, which a pack or a seed can bring again.
        let namesake = findings.iter().find(|it| replaced.is_none() && it.goes_by(&finding.id));
        let recorded = if let Some(same) = same.or(namesake) {
            let finding = writer.update(&same.id, |same| {
                self.count(same, 1);
                replaced.inspect(|replaced| same.join(replaced));
                // A pack's module is of an old compiler, and meets today's driver.
                if finding.reduced || !same.reduced || finding.blame == Blame::Device {
                    same.observe(true);
                }
            })?;
            replaced.map(|replaced| writer.remove(&replaced.id)).transpose()?;
            Recorded { finding, new: false }
        } else {
            if let Some(replaced) = replaced {
                finding.id = replaced.id.clone();
                finding.join(replaced);
                attachments.remove(&Attachment::Original);
            } else {
                self.count(&mut finding, 1);
            }
            writer.save(&finding, &attachments)?;
            Recorded { finding, new: true }
        };
        self.refresh(&writer)?;
        Ok(recorded)
    }

    /// Writes the hits that were counted, and reads what other hunts have found.
    pub fn synchronise(&self) -> Result<()> {
        let writer = self.folder.writer()?;
        let findings = writer.findings()?.sound;
        let unsaved = std::mem::take(&mut *self.unsaved_hits.lock().unwrap());
        for (id, hits) in unsaved {
            if let Some(finding) = findings.iter().find(|finding| finding.goes_by(&id)) {
                writer.update(&finding.id, |finding| self.count(finding, hits))?;
            }
        }
        self.refresh(&writer)
    }

    /// A draft may have been read, or sent under the fingerprint of the case that it has now.
    fn is_untouched(&self, finding: &Finding) -> bool {
        finding.status == Status::New && !self.folder.draft_path(&finding.id).exists()
    }

    fn count(&self, finding: &mut Finding, hits: u64) {
        *finding.hits.entry(format!("{}/{}", self.hunt, finding.id)).or_default() += hits;
    }

    fn refresh(&self, writer: &Writer) -> Result<()> {
        *self.known.lock().unwrap() = writer.findings()?.sound;
        Ok(())
    }
}
