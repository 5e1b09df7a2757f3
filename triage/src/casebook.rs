//! The bugs that a hunt knows: whether a failure is one of them, and the recording of new ones.

use std::collections::BTreeMap;
use std::sync::Mutex;

use hlslsmith_hlsl::case::Case;

use crate::dossier::Dossier;
use crate::failure::Inquiry;
use crate::findings::{Attachment, Finding, Folder, FolderError, Status, Writer};
use crate::lab;
use crate::reduce::{Judgement, without};
use crate::signature::same_bug;
use crate::subject::Subject;
use crate::trigger::Trigger;
use crate::verdict::Verdict;

const MAX_OTHER_TRIGGERS: usize = 24;

type Result<T> = std::result::Result<T, FolderError>;

pub struct Casebook {
    folder: Folder,
    hunt: String,
    /// A copy of the folder's findings, which other hunts may have added to since.
    known: Mutex<Vec<Finding>>,
    unsaved_hits: Mutex<BTreeMap<String, u64>>,
}

pub enum Explanation {
    /// Nothing has failed in this way before.
    FirstOfItsClass,
    /// It is the finding with this id again.
    Known(String),
    /// The case, which fails still, with any known triggers taken out.
    Unexplained(Box<Case>),
}

pub struct Recorded {
    pub finding: Finding,
    /// False if it proved to be a bug that was known.
    pub new: bool,
}

impl Casebook {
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
    pub fn explain(&self, inquiry: Inquiry, subject: &Subject) -> lab::Result<Explanation> {
        let class = inquiry.failure.class();
        let of_class: Vec<Finding> = self.with_findings(|findings| {
            findings.iter().filter(|finding| finding.has_class(&class)).cloned().collect()
        });
        let unexplained = |case: Case| Ok(Explanation::Unexplained(Box::new(case)));
        let Some(first) = of_class.first() else { return Ok(Explanation::FirstOfItsClass) };
        // Only a reduction is proof enough that a fixed bug is back.
        let open =
            of_class.iter().filter(|finding| finding.reduced && finding.status != Status::Fixed);
        let verdict = inquiry.failure.verdict;
        let mut suspects: Vec<(&Finding, Trigger)> = Vec::new();
        for finding in open {
            if verdict == Verdict::Rejected
                || (finding.trigger.is_empty()
                    && subject.features.is_empty()
                    && !verdict.needs_execution())
            {
                return Ok(Explanation::Known(finding.id.clone()));
            }
            let present = finding.triggers().filter(|trigger| trigger.is_in(&subject.features));
            suspects.extend(present.map(|trigger| (finding, trigger)));
        }
        let Some((likeliest, _)) = suspects.iter().max_by_key(|(finding, _)| finding.total_hits())
        else {
            if !verdict.needs_execution() && of_class.iter().all(|finding| !finding.reduced) {
                return Ok(Explanation::Known(first.id.clone()));
            }
            return unexplained(subject.case.clone());
        };
        let is_key = |feature| suspects.iter().any(|(_, trigger)| trigger.is_key(feature));
        let Some(stripped) = without(&subject.case, &is_key) else {
            return unexplained(subject.case.clone());
        };
        match inquiry.judge(&stripped)? {
            Judgement::Same(_) => unexplained(stripped),
            // A crash now hides whether the result is still wrong.
            Judgement::Other if verdict.needs_execution() => unexplained(subject.case.clone()),
            _ => Ok(Explanation::Known(likeliest.id.clone())),
        }
    }

    pub fn hit(&self, id: &str) {
        *self.unsaved_hits.lock().unwrap().entry(id.into()).or_default() += 1;
    }

    /// The reduced finding, if any, that a reduced failure is a duplicate of. It learns `trigger`.
    pub fn recognise(
        &self,
        class: &str,
        trigger: &Trigger,
        unreduced: Option<&str>,
    ) -> Result<Option<Finding>> {
        let writer = self.folder.writer()?;
        let findings = writer.findings()?.sound;
        let same =
            findings.iter().find(|finding| finding.reduced && finding.covers(class, trigger));
        let Some(same) = same.filter(|same| same.status != Status::Fixed) else { return Ok(None) };
        let unreduced = findings.iter().find(|f| !f.reduced && Some(f.id.as_str()) == unreduced);
        let finding = writer.update(&same.id, |finding| {
            if !finding.has_class(class) {
                finding.other_classes.insert(class.into());
            }
            let names = trigger.names();
            let known = finding.trigger == names || finding.other_triggers.contains(&names);
            if !known && finding.other_triggers.len() < MAX_OTHER_TRIGGERS {
                finding.other_triggers.push(names);
            }
            match unreduced {
                Some(unreduced) => finding.join(unreduced),
                None => self.count(finding, 1),
            }
        })?;
        if let Some(unreduced) = unreduced {
            writer.remove(&unreduced.id)?;
        }
        self.refresh(&writer)?;
        Ok(Some(finding))
    }

    /// Adds a finding. A reduced one takes the place and the id of `unreduced`, if that is given.
    pub fn record(&self, dossier: Dossier, unreduced: Option<&str>) -> Result<Recorded> {
        let Dossier { mut finding, mut attachments } = dossier;
        let writer = self.folder.writer()?;
        let findings = writer.findings()?.sound;
        let replaced = findings.iter().find(|f| !f.reduced && Some(f.id.as_str()) == unreduced);
        // Another thread or hunt may have got there first.
        let rival = findings.iter().filter(|other| other.reduced || !finding.reduced);
        let recorded = if let Some(same) = rival.into_iter().find(|other| same_bug(other, &finding))
        {
            let finding = writer.update(&same.id, |same| {
                self.count(same, 1);
                replaced.inspect(|replaced| same.join(replaced));
                if finding.reduced {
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

    fn count(&self, finding: &mut Finding, hits: u64) {
        *finding.hits.entry(format!("{}/{}", self.hunt, finding.id)).or_default() += hits;
    }

    fn refresh(&self, writer: &Writer) -> Result<()> {
        *self.known.lock().unwrap() = writer.findings()?.sound;
        Ok(())
    }
}
