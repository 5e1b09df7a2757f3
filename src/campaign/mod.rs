//! The work on one program and on one failure, which `hunt` and the fuzz targets both drive.

pub mod audition;
mod hazards;
mod novelty;
mod pending;
pub mod program;
mod queue;
mod reduction;
mod steering;
mod tally;

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use hlslsmith_harness::compiler::{Compiler, Kind, Target};
use hlslsmith_triage::casebook::{Casebook, Explanation};
use hlslsmith_triage::diagnosed::diagnosed;
use hlslsmith_triage::failure::{Failure, Inquiry};
use hlslsmith_triage::findings::{Folder, HuntLog};
use hlslsmith_triage::lab::{Care, Lab, Reach, Trial, cross_examine};
use hlslsmith_triage::reduce::Judgement;
use hlslsmith_triage::subject::{Meaning, Subject};
use hlslsmith_triage::verdict::Verdict;

use hazards::{Cues, FORESEEN_RISK, Setback};
pub use novelty::Novelty;
use program::Prepared;
use queue::{Purpose, Queue, Suspect};
pub use steering::{Course, Steering};

/// One in this many explained failures is reduced anyway.
const AUDIT_INTERVAL: u64 = 20;

#[derive(Clone, Copy, Debug)]
pub struct Policy {
    /// Every module goes to every device, and not only a share of them.
    pub all_devices: bool,
    pub reduce: bool,
    /// Failures that make no finding are reduced too, for what steering can learn from them.
    pub lessons: bool,
}

pub struct Campaign {
    pub lab: Lab,
    pub casebook: Casebook,
    pub steering: Steering,
    pub novelty: Mutex<Novelty>,
    pub log: Mutex<HuntLog>,
    policy: Policy,
    queue: Mutex<Queue>,
    explained: AtomicU64,
}

/// What the compilers made of a program.
#[derive(Default)]
pub struct Feedback {
    /// Of all its valid modules, told apart by compiler.
    pub traits: BTreeSet<u32>,
    pub new: bool,
    /// The names of its failures that wait to be reduced.
    pub queued: Vec<String>,
}

impl Campaign {
    pub fn open(lab: Lab, folder: Folder, log: HuntLog, policy: Policy) -> Result<Self> {
        let steering = Steering::load(&folder, &lab.toolchain.compilers)?;
        let casebook = Casebook::open(folder, log.id.clone())?;
        Ok(Self {
            lab,
            casebook,
            steering,
            novelty: Mutex::default(),
            log: Mutex::new(log),
            policy,
            queue: Mutex::default(),
            explained: AtomicU64::new(0),
        })
    }

    /// Queues what earlier hunts left to be reduced, as far as this lab can show it.
    pub fn resume_queue(&self) -> Result<()> {
        let (lab, casebook) = (&self.lab, &self.casebook);
        for suspect in
            casebook.with_findings(|findings| pending::load(casebook.folder(), findings))?
        {
            if Inquiry::new(lab, &suspect.failure).is_some() && lab.looks_for(&suspect.failure) {
                self.queue.lock().unwrap().push(suspect);
            }
        }
        Ok(())
    }

    /// Takes a program through the compilers and devices, and deals with its failures.
    pub fn test(&self, prepared: &Prepared, course: Course) -> Result<Feedback> {
        let subject = &prepared.subject;
        let cues = Cues::of(&subject.features);
        let mut feedback = Feedback::default();
        let (mut trials, mut foreseen) = (Vec::new(), Vec::new());
        for (index, compiler) in self.lab.toolchain.compilers.iter().enumerate() {
            if self.lab.ruling_out(compiler, &subject.case).is_some() {
                continue;
            }
            let risk = self.steering.risk(compiler.name(), &cues);
            // A failure that is foreseen in one build may be just what the other has fixed.
            if self.lab.baseline.is_none()
                && self.steering.skips(compiler.name(), course, &subject.features, risk)
            {
                continue;
            }
            trials.push(self.trial(compiler, index as u32, subject, &trials, &mut feedback)?);
            foreseen.push(risk >= FORESEEN_RISK);
        }
        cross_examine(&mut trials, subject);
        for (trial, foreseen) in trials.iter().zip(foreseen) {
            tally::count_trial(&mut self.log.lock().unwrap(), trial, prepared);
            let failures = setbacks(trial, subject);
            self.teach_steering(trial, &failures, subject, &cues);
            for failure in failures {
                let failure = &self.lab.contrasted(failure, &subject.case)?;
                let inquiry = Inquiry { lab: &self.lab, compiler: trial.compiler, failure };
                feedback.queued.extend(self.attend(inquiry, subject, foreseen)?);
            }
        }
        tally::count_program(&mut self.log.lock().unwrap(), prepared, course);
        Ok(feedback)
    }

    fn teach_steering(&self, trial: &Trial, failures: &[Failure], subject: &Subject, cues: &Cues) {
        let setback = failures.iter().find(|failure| !failure.drivers_fault).map(setback);
        if setback.is_none() && !trial.executed() {
            return;
        }
        let pointed_at = match setback {
            Some(_) if trial.words.is_none() => diagnosed(&subject.case, &trial.log),
            _ => Vec::new(),
        };
        self.steering.with_hazards(trial.compiler.name(), |hazards| {
            for (setback, trigger) in setback.iter().cycle().zip(&pointed_at) {
                hazards.propose(setback, trigger);
            }
            hazards.observe(&subject.features, cues, setback);
        });
    }

    /// Deals with a failure that was seen in a module from elsewhere. False if the compilers here
    /// do not give it.
    pub fn take_up(&self, failure: &Failure, subject: &Subject) -> Result<bool> {
        let Some(inquiry) = Inquiry::new(&self.lab, failure) else { return Ok(false) };
        let shows = matches!(inquiry.judge(&subject.case)?, Judgement::Same(_));
        if shows {
            self.attend(inquiry, subject, true)?;
        }
        Ok(shows)
    }

    /// Writes all that has been counted and learned to the folder.
    pub fn save(&self) -> Result<()> {
        self.steering.save(self.casebook.folder())?;
        self.save_counts()
    }

    /// As [`Self::save`], without steering, which is megabytes.
    pub fn save_counts(&self) -> Result<()> {
        let folder = self.casebook.folder();
        self.casebook.synchronise()?;
        let mut log = self.log.lock().unwrap().clone();
        for (compiler, tally) in &mut log.compilers {
            tally.blocked =
                self.steering.blocked(compiler).iter().map(ToString::to_string).collect();
        }
        Ok(folder.writer()?.save_hunt(&log)?)
    }

    pub fn is_poisoned(&self) -> bool {
        self.log.is_poisoned()
            || self.queue.is_poisoned()
            || self.novelty.is_poisoned()
            || self.steering.is_poisoned()
    }

    fn trial<'a>(
        &'a self,
        compiler: &'a Compiler,
        salt: u32,
        subject: &Subject,
        earlier: &[Trial<'a>],
        feedback: &mut Feedback,
    ) -> Result<Trial<'a>> {
        let mut trial = self.lab.build(compiler, &subject.case, Care::Quick)?;
        if earlier.iter().any(|earlier| trial.adopt_runs(earlier)) {
            return Ok(trial);
        }
        let Some(words) = trial.words.as_ref().filter(|_| trial.module().is_some()) else {
            return Ok(trial);
        };
        let traits = hlslsmith_oracle::spirv::features(words);
        let traits: BTreeSet<u32> = traits.iter().map(|hash| hash.wrapping_add(salt)).collect();
        let mut novelty = self.novelty.lock().unwrap();
        let new = novelty.is_new(&traits);
        let runs = subject.proof().is_some();
        let everywhere = self.policy.all_devices || (runs && novelty.earns_drivers(new));
        drop(novelty);
        feedback.new |= new;
        feedback.traits.extend(traits);
        let reach = if everywhere { Reach::All } else { Reach::Cpu };
        self.lab.execute(&mut trial, subject, reach, Care::Quick)?;
        Ok(trial)
    }

    /// Counts a failure, records it or queues it, and in the last case gives its name in the queue.
    fn attend(
        &self,
        inquiry: Inquiry,
        subject: &Subject,
        foreseen: bool,
    ) -> Result<Option<String>> {
        let failure = inquiry.failure;
        let lesson = self.policy.lessons
            && !foreseen
            && !failure.drivers_fault
            && !subject.features.is_empty();
        let mut case = &subject.case;
        let stripped;
        let purpose = if !is_reportable(inquiry) || inquiry.without_its_flags(case)?.is_some() {
            lesson.then_some(Purpose::Lesson)
        } else {
            match self.casebook.explain(inquiry, subject)? {
                Explanation::FirstOfItsClass => {
                    let Some(dossier) = inquiry.dossier(subject)? else { return Ok(None) };
                    let recorded = self.casebook.record(dossier, None)?;
                    recorded.new.then_some(Purpose::Finding(recorded.finding.id))
                }
                Explanation::Known(id) if self.queue.lock().unwrap().reclaim(&id) => {
                    Some(Purpose::Finding(id))
                }
                Explanation::Named(id) => {
                    self.casebook.hit(&id);
                    lesson.then_some(Purpose::Lesson)
                }
                Explanation::Known(id) => {
                    self.casebook.hit(&id);
                    let count = self.explained.fetch_add(1, Ordering::Relaxed) + 1;
                    let audit = count.is_multiple_of(AUDIT_INTERVAL).then_some(Purpose::Audit);
                    audit.or(lesson.then_some(Purpose::Lesson))
                }
                Explanation::Unexplained(remainder) => {
                    stripped = remainder;
                    case = &stripped;
                    Some(Purpose::Unexplained)
                }
            }
        };
        let wanted = |purpose: &Purpose| self.queue.lock().unwrap().wants(failure, purpose);
        let Some(purpose) = purpose.filter(wanted) else { return Ok(None) };
        let name = format!("{:016x}", rand::random::<u64>());
        let (failure, original) = (failure.clone(), case.clone());
        let suspect = Suspect { name: name.clone(), failure, purpose, original, smallest: None };
        pending::save(self.casebook.folder(), &suspect)?;
        self.queue.lock().unwrap().push(suspect);
        Ok(Some(name))
    }
}

fn setback(failure: &Failure) -> Setback {
    Setback::new(failure.class(), failure.verdict)
}

/// The faults of a trial, and a compiler's lack of something, which steering must learn too.
fn setbacks(trial: &Trial, subject: &Subject) -> Vec<Failure> {
    let mut failures = Failure::all_in(trial);
    if matches!(subject.meaning, Meaning::IllFormed(_)) {
        failures.retain(|failure| failure.verdict != Verdict::Rejected);
    } else if trial.words.is_none() && failures.is_empty() {
        failures.extend(trial.runs().map(Failure::of));
    }
    failures
}

fn is_reportable(inquiry: Inquiry) -> bool {
    match inquiry.failure.verdict {
        _ if inquiry.lab.baseline.is_some() => inquiry.lab.looks_for(inquiry.failure),
        // It is the translator's or the driver's, and there is no telling which.
        Verdict::WrongResult if inquiry.compiler.target() == Target::Dxil => {
            inquiry.failure.driver.is_none() || inquiry.failure.drivers_fault
        }
        // glslang and Slang take less of HLSL than DXC and clang do, by design.
        Verdict::Rejected => matches!(inquiry.compiler.kind(), Kind::Dxc | Kind::Clang),
        verdict => verdict.is_fault(),
    }
}
