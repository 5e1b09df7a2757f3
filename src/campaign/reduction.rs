//! From a queued failure to a reduced finding, a known bug or a lesson for steering.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::Result;
use hlslsmith_hlsl::case::Case;
use hlslsmith_triage::casebook::{Explanation, Recorded};
use hlslsmith_triage::dossier::Dossier;
use hlslsmith_triage::failure::Inquiry;
use hlslsmith_triage::findings::Attachment;
use hlslsmith_triage::reduce::{self, Reduction};
use hlslsmith_triage::subject::Subject;

use super::hazards::{Cues, FORESEEN_RISK};
use super::queue::{Purpose, Suspect};
use super::{Campaign, is_reportable, pending, setback};

/// The most reduction that a kill can lose.
const SAVE_INTERVAL: Duration = Duration::from_secs(3);

type ShouldStop<'a> = &'a (dyn Fn() -> bool + Sync);

enum Progress {
    Done(Option<Box<Recorded>>),
    Stopped,
}

impl Campaign {
    pub fn waiting(&self) -> usize {
        if self.policy.reduce { self.queue.lock().unwrap().len() } else { 0 }
    }

    pub fn has_unreduced_finding(&self) -> bool {
        self.policy.reduce && self.queue.lock().unwrap().has_unreduced_finding()
    }

    /// Reduces the most urgent failure, and gives the finding that it led to, if any.
    pub fn reduce_next(&self, closing: bool, should_stop: ShouldStop) -> Result<Option<Recorded>> {
        let suspect = self.queue.lock().unwrap().pop(closing);
        suspect.map_or(Ok(None), |suspect| self.reduce(suspect, should_stop))
    }

    pub fn reduce_named(&self, name: &str, should_stop: ShouldStop) -> Result<Option<Recorded>> {
        let suspect = self.queue.lock().unwrap().take(name);
        suspect.map_or(Ok(None), |suspect| self.reduce(suspect, should_stop))
    }

    fn reduce(&self, mut suspect: Suspect, should_stop: ShouldStop) -> Result<Option<Recorded>> {
        let folder = self.casebook.folder();
        match self.work_on(&mut suspect, should_stop) {
            Ok(Progress::Done(recorded)) => {
                pending::remove(folder, &suspect)?;
                if let (None, Purpose::Finding(id)) = (&recorded, &suspect.purpose) {
                    self.queue.lock().unwrap().abandon(id);
                }
                Ok(recorded.map(|recorded| *recorded))
            }
            unfinished => {
                pending::save(folder, &suspect)?;
                self.queue.lock().unwrap().push(suspect);
                unfinished.map(|_| None)
            }
        }
    }

    fn work_on(&self, suspect: &mut Suspect, should_stop: ShouldStop) -> Result<Progress> {
        let failure = suspect.failure.clone();
        let inquiry =
            Inquiry::new(&self.lab, &failure).expect("only what the lab can run is queued");
        if suspect.smallest.is_none() && self.is_settled(inquiry, suspect)? {
            return Ok(Progress::Done(None));
        }
        let Some(reduction) = self.shrink(inquiry, suspect, should_stop)? else {
            return Ok(Progress::Done(None));
        };
        if !reduction.finished && should_stop() {
            return Ok(Progress::Stopped);
        }
        let recorded = self.conclude(inquiry, suspect, reduction)?;
        let new = recorded.as_ref().is_some_and(|recorded| recorded.new);
        self.queue.lock().unwrap().reduced(&failure, new);
        let mut log = self.log.lock().unwrap();
        log.reductions += 1;
        if suspect.purpose == Purpose::Audit {
            log.audits += 1;
            log.audits_new += u64::from(new);
        }
        Ok(Progress::Done(recorded.map(Box::new)))
    }

    /// Whether what was learned while it waited has made its reduction needless.
    fn is_settled(&self, inquiry: Inquiry, suspect: &mut Suspect) -> Result<bool> {
        let subject = Subject::of(suspect.original.clone());
        Ok(match suspect.purpose {
            Purpose::Finding(_) | Purpose::Audit => false,
            Purpose::Lesson => {
                let cues = Cues::of(&subject.features);
                self.steering.risk(inquiry.compiler.name(), &cues) >= FORESEEN_RISK
            }
            Purpose::Unexplained => match self.casebook.explain(inquiry, &subject)? {
                Explanation::Named(id) | Explanation::Known(id) => {
                    self.casebook.hit(&id);
                    true
                }
                Explanation::Unexplained(remainder) => {
                    suspect.smallest = Some(*remainder);
                    false
                }
                Explanation::FirstOfItsClass => false,
            },
        })
    }

    /// `None` if the failure does not show again.
    fn shrink(
        &self,
        inquiry: Inquiry,
        suspect: &mut Suspect,
        should_stop: ShouldStop,
    ) -> Result<Option<Reduction>> {
        let start = suspect.smallest.clone().unwrap_or_else(|| suspect.original.clone());
        let progress = Mutex::new((&mut *suspect, Instant::now()));
        let on_improvement = |case: &Case| {
            let (suspect, saved) = &mut *progress.lock().unwrap();
            suspect.smallest = Some(case.clone());
            if saved.elapsed() > SAVE_INTERVAL {
                // A folder that cannot be written to is reported when the reduction ends.
                pending::save(self.casebook.folder(), suspect).ok();
                *saved = Instant::now();
            }
        };
        let options =
            reduce::Options { should_stop, on_improvement: &on_improvement, ..Default::default() };
        Ok(inquiry.reduce(&start, options)?.ok())
    }

    fn conclude(
        &self,
        inquiry: Inquiry,
        suspect: &Suspect,
        reduction: Reduction,
    ) -> Result<Option<Recorded>> {
        let failure = inquiry.failure;
        let subject = Subject::recomputed(reduction.case);
        if !failure.drivers_fault {
            self.steering.with_hazards(&failure.compiler, |hazards| {
                hazards.learn(&setback(failure), &failure.trigger(&subject))
            });
        }
        if !is_reportable(inquiry) {
            return Ok(None);
        }
        let plainer = inquiry.without_its_flags(&subject.case)?;
        let inquiry =
            plainer.as_ref().and_then(|it| Inquiry::new(&self.lab, it)).unwrap_or(inquiry);
        let traits = inquiry.failure.traits(&subject);
        // It was seen to pass only with the flags.
        let twin = reduction.twin.filter(|_| plainer.is_none());
        let unreduced = match &suspect.purpose {
            Purpose::Finding(id) => Some(id.as_str()),
            _ => None,
        };
        // The plain build may have this very bug, and optimise it out of so small a case.
        if let Some(plain) = inquiry.of_plain_build().map(|failure| failure.traits(&subject))
            && !self.casebook.would_keep(&plain)
            && let Some(finding) = self.casebook.recognise(&plain, &subject.case, unreduced)?
        {
            return Ok(Some(Recorded { finding, new: false }));
        }
        // A case is proved before it is kept, and a mere duplicate is not proved at all.
        let mut proof = None;
        if self.casebook.would_keep(&traits) {
            let Some(trial) = inquiry.proof(&subject)? else { return Ok(None) };
            proof = Some(trial);
        }
        let dossier = || -> Result<Option<Dossier>> {
            let proof = if proof.is_some() { proof } else { inquiry.proof(&subject)? };
            let Some(proof) = proof else { return Ok(None) };
            let mut dossier = inquiry.final_dossier(proof, &subject, twin.as_ref())?;
            if let Some(dossier) = &mut dossier {
                dossier.attachments.insert(Attachment::Original, suspect.original.to_test_file());
            }
            Ok(dossier)
        };
        let Some(finding) = self.casebook.recognise(&traits, &subject.case, unreduced)? else {
            return Ok(dossier()?.map(|it| self.casebook.record(it, unreduced)).transpose()?);
        };
        if self.casebook.is_plainer(&subject.case, &traits, &finding)
            && let Some(dossier) = dossier()?
        {
            self.casebook.improve(&finding.id, dossier)?;
        }
        Ok(Some(Recorded { finding, new: false }))
    }
}
