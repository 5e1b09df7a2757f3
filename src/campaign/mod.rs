//! The work on one program and on one failure, which `hunt` and the fuzz targets both drive.

pub mod background;
mod comparison;
mod coverage;
pub mod gate;
pub mod hunt;
mod intake;
mod patch;
mod pending;
mod progress;
mod queue;
pub mod reduction;
mod scheduler;
mod shard;
mod shares;
mod tally;
mod teacher;

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;

use anyhow::Result;
use hlslsmith_difftest::{
    Drivers, EarlierStages, Effort, Failure, Reference, Reproducer, Runner, TestCase, Trial,
    Verdict, blame, symptom,
};
use hlslsmith_harness::artifact::Code;
use hlslsmith_harness::compiler::{Compiler, Target};
use hlslsmith_harness::process::Task;
use hlslsmith_reduce::Judgement;
use hlslsmith_triage::known_bugs::KnownBugs;
use hlslsmith_triage::store::{Folder, HuntLog};

use self::comparison::Comparer;
pub use self::coverage::Covering;
use self::intake::{Intake, Sighting};
use self::patch::PatchTally;
use self::queue::{Queue, ReductionJob};
pub use self::scheduler::Plan;
pub use self::shard::Shard;
use self::teacher::Teacher;
use crate::stream::program::TestProgram;
use crate::stream::steering::{FORESEEN_RISK, PatternSet, Steering, SteeringMode};
use crate::stream::{Novelty, Parents};

#[derive(Clone, Copy, Debug)]
pub struct Policy {
    /// Every module goes to every device, and not only a share of them.
    pub all_devices: bool,
    pub reduce: bool,
    /// Failures that make no finding are reduced too, for what steering can learn from them.
    pub reduce_for_steering: bool,
    pub covering: Covering,
}

pub struct Campaign {
    pub runner: Runner,
    pub known_bugs: KnownBugs,
    pub steering: Steering,
    novelty: Mutex<Novelty>,
    parents: Mutex<Parents>,
    pub log: Mutex<HuntLog>,
    /// Of two builds whose code can be compared.
    patch: Option<Mutex<PatchTally>>,
    policy: Policy,
    queue: Mutex<Queue>,
    explained: AtomicU64,
}

/// What the compilers made of a program.
#[derive(Default)]
pub struct Feedback {
    /// Of all its valid modules, told apart by compiler.
    pub module_features: BTreeSet<u32>,
    pub new: bool,
    /// The basic blocks that it was the first to reach.
    pub new_blocks: Vec<u32>,
    /// How much more it is worth for what it shows of a patch.
    pub gain: f64,
    /// Whether any compiler's module was run, or any fault seen.
    pub was_judged: bool,
    /// Under a baseline, whether the two builds could be compared on it.
    pub was_compared: bool,
    /// The names of its failures that wait to be reduced.
    pub queued: Vec<String>,
}

impl Campaign {
    pub fn open(mut runner: Runner, folder: Folder, log: HuntLog, policy: Policy) -> Result<Self> {
        let steering = Steering::load(&folder, &runner)?;
        let patch = coverage::start(&mut runner, &folder, policy.covering);
        let known_bugs = KnownBugs::open(folder, log.id.clone())?;
        Ok(Self {
            runner,
            known_bugs,
            steering,
            novelty: Mutex::default(),
            parents: Mutex::default(),
            log: Mutex::new(log),
            patch: patch.map(|patch| Mutex::new(PatchTally::new(patch))),
            policy,
            queue: Mutex::default(),
            explained: AtomicU64::new(0),
        })
    }

    /// Queues what earlier hunts left to be reduced, as far as this runner can show it.
    pub fn resume_queue(&self) -> Result<()> {
        let (runner, known_bugs) = (&self.runner, &self.known_bugs);
        for job in pending::load(known_bugs.folder(), &known_bugs.unreduced())? {
            if Reproducer::new(runner, &job.failure).is_some_and(|it| it.is_looked_for()) {
                self.queue.lock().unwrap().push(job);
            }
        }
        Ok(())
    }

    /// Takes a program through its `own` compiler, or with none through all, and deals with its
    /// failures. The other compilers get it too if blame needs their word.
    pub fn test(
        &self,
        prepared: &TestProgram,
        own: Option<&str>,
        mode: SteeringMode,
    ) -> Result<Feedback> {
        let feedback = Task::Judging.time(|| match self.runner.builds() {
            Some(builds) => Comparer { campaign: self, builds }.compare(prepared),
            None => self.test_on_compilers(prepared, own, mode),
        })?;
        tally::count_program(&mut self.log.lock().unwrap(), prepared, mode);
        Ok(feedback)
    }

    fn test_on_compilers(
        &self,
        prepared: &TestProgram,
        own: Option<&str>,
        mode: SteeringMode,
    ) -> Result<Feedback> {
        let test = &prepared.test;
        let patterns = PatternSet::of(&test.features);
        let mut feedback = Feedback::default();
        let (mut trials, mut counted) = (Vec::new(), Vec::new());
        let mut compilers: Vec<_> = self.runner.toolchain.compilers.iter().enumerate().collect();
        compilers.sort_by_key(|(_, compiler)| own != Some(compiler.name()));
        for (index, compiler) in compilers {
            let is_witness = own.is_some_and(|own| own != compiler.name());
            if is_witness && !trials.first().is_some_and(needs_witnesses) {
                break;
            }
            if self.runner.devices().rule_out(&compiler.into(), &test.case).is_some() {
                continue;
            }
            // Such a program has no features to steer by, and each hang costs a whole time limit.
            if let (Reference::IllFormed(refusal), true) =
                (&test.reference, mode != SteeringMode::Unsteered)
                && self.known_bugs.hangs_on(compiler.name(), &symptom(&refusal.message))
            {
                continue;
            }
            let risk = self.steering.risk(compiler.name(), &patterns);
            trials.push(self.trial(compiler, index as u32, test, &trials, &mut feedback)?);
            if !is_witness {
                feedback.new_blocks.extend(trials.last().iter().flat_map(|it| &it.reach.new));
            }
            let foreseen = risk >= FORESEEN_RISK;
            // A witness's program was not made to get past that compiler's known bugs.
            if !(is_witness && foreseen) {
                counted.push((trials.len() - 1, compiler, foreseen));
            }
        }
        blame::assign(&mut trials, test);
        feedback.was_judged = trials.iter().any(Trial::is_judged);
        let seen: Vec<_> =
            counted.iter().flat_map(|&(at, ..)| Failure::all_in(&trials[at])).collect();
        for (at, compiler, foreseen) in counted {
            let trial = &trials[at];
            tally::count_trial(&mut self.log.lock().unwrap(), trial, prepared, trial.executed());
            let mut failures = failures_in(trial, test);
            // Some valid programs need the optimiser, which tells which resource a variable stands for.
            if test.case.flags.tuning().contains(&"-Od") && !prepared.is_users_own {
                failures.retain(|failure| failure.verdict != Verdict::Rejected);
            }
            if trial.executed() || failures.iter().any(Failure::is_the_compilers) {
                self.teacher().observe(compiler, trial, &failures, test, &patterns);
            }
            for failure in &failures {
                let reproducer = Reproducer { runner: &self.runner, compiler, failure };
                let (is_finding, is_users_own) = (is_reportable(reproducer), prepared.is_users_own);
                let sighting = Sighting { stream: own, is_finding, foreseen, is_users_own };
                let queued = Intake(self).take_for_plainest(reproducer, test, sighting, &seen)?;
                feedback.queued.extend(queued);
            }
        }
        Ok(feedback)
    }

    fn teacher(&self) -> Teacher<'_> {
        Teacher { compilers: &self.runner.toolchain.compilers, steering: &self.steering }
    }

    /// Deals with a failure that was seen in a module from elsewhere. False if the compilers here
    /// do not give it.
    pub fn adopt_failure(&self, failure: &Failure, test: &TestCase) -> Result<bool> {
        let Some(reproducer) = Reproducer::new(&self.runner, failure) else { return Ok(false) };
        let shows = matches!(reproducer.judge(&test.case)?, Judgement::Same(_));
        if shows {
            Intake(self).take(
                reproducer,
                test,
                Sighting {
                    stream: None,
                    is_finding: is_reportable(reproducer),
                    foreseen: true,
                    is_users_own: false,
                },
            )?;
        }
        Ok(shows)
    }

    /// Writes all that has been counted and learned to the folder.
    pub fn save(&self) -> Result<()> {
        self.steering.save(self.known_bugs.folder())?;
        coverage::save(&self.runner, self.known_bugs.folder())?;
        self.save_counts()
    }

    /// As [`Self::save`], without steering and coverage, which are megabytes.
    pub fn save_counts(&self) -> Result<()> {
        let folder = self.known_bugs.folder();
        self.known_bugs.synchronise()?;
        if let Some(patch) = &self.patch {
            let functions = Some(patch.lock().unwrap().functions());
            self.log.lock().unwrap().comparison.get_or_insert_default().changed_functions =
                functions;
        }
        let mut log = self.log.lock().unwrap().clone();
        for (compiler, tally) in &mut log.compilers {
            tally.blocked =
                self.steering.blocked(compiler).iter().map(ToString::to_string).collect();
            tally.refused =
                self.steering.refused(compiler).iter().map(ToString::to_string).collect();
        }
        Ok(folder.writer()?.save_hunt(&log)?)
    }

    pub fn waiting(&self) -> usize {
        if self.policy.reduce { self.queue.lock().unwrap().len() } else { 0 }
    }

    pub fn may_have_new_bug(&self) -> bool {
        self.policy.reduce && self.queue.lock().unwrap().may_hold_new_bug()
    }

    pub fn is_poisoned(&self) -> bool {
        self.log.is_poisoned()
            || self.queue.is_poisoned()
            || self.novelty.is_poisoned()
            || self.parents.is_poisoned()
            || self.steering.is_poisoned()
    }

    fn trial(
        &self,
        compiler: &Compiler,
        salt: u32,
        test: &TestCase,
        earlier: &[Trial],
        feedback: &mut Feedback,
    ) -> Result<Trial> {
        let mut trial = self.runner.compile(compiler, &test.case, Effort::Quick)?;
        if trial.is_valid && !earlier.iter().any(|earlier| trial.adopt_runs(earlier)) {
            let drivers = self.drivers_for(&trial, salt, test, feedback);
            self.runner.devices().execute(&mut trial, test, drivers, Effort::Quick)?;
        }
        Task::Explaining.time(|| {
            self.runner.locate(
                compiler,
                &mut trial,
                test,
                EarlierStages::AfterAFault,
                Effort::Quick,
            )
        })?;
        Ok(trial)
    }

    /// Also notes what the valid artifact of `trial` shows that is new.
    fn drivers_for(
        &self,
        trial: &Trial,
        salt: u32,
        test: &TestCase,
        feedback: &mut Feedback,
    ) -> Drivers<'static> {
        let features = match trial.code() {
            Some(Code::Spirv(words)) => hlslsmith_oracle::spirv::features(words),
            Some(Code::Dxil(_)) => Default::default(),
            _ => return Drivers::IfNeeded,
        };
        let features: BTreeSet<u32> = features.iter().map(|hash| hash.wrapping_add(salt)).collect();
        let mut novelty = self.novelty.lock().unwrap();
        let new = novelty.is_new(&features);
        let runs = test.reference_run().is_some();
        let everywhere = self.policy.all_devices || (runs && novelty.earns_drivers(new));
        drop(novelty);
        feedback.new |= new;
        feedback.module_features.extend(features);
        if everywhere { Drivers::All } else { Drivers::IfNeeded }
    }

    /// Whether so many failures of a compiler, or of all, wait that no more programs should be tested.
    fn is_backlogged(&self, compiler: Option<&str>) -> bool {
        self.queue.lock().unwrap().is_backlogged(compiler)
    }

    fn next_job(&self, compiler: Option<&str>, closing: bool) -> Option<ReductionJob> {
        self.policy.reduce.then(|| self.queue.lock().unwrap().pop(compiler, closing))?
    }
}

/// A refusal may be right, and a wrong result may be our interpreter's. A crash speaks for itself.
fn needs_witnesses(trial: &Trial) -> bool {
    trial.faults().any(|seen| matches!(seen.run.verdict, Verdict::Rejected | Verdict::WrongResult))
}

/// The faults of a trial, and a compiler's lack of something, which steering must learn too.
fn failures_in(trial: &Trial, test: &TestCase) -> Vec<Failure> {
    let mut failures = Failure::all_in(trial);
    if !test.is_well_formed {
        failures.retain(|failure| failure.verdict != Verdict::Rejected);
    } else if trial.artifact.is_none() && failures.is_empty() {
        failures.extend(trial.runs().map(Failure::of));
    }
    failures
}

fn is_reportable(reproducer: Reproducer) -> bool {
    match reproducer.failure.verdict {
        _ if reproducer.runner.baseline.is_some() => reproducer.is_looked_for(),
        // There is no telling whether it is the compiler's, the translator's or the driver's.
        Verdict::WrongResult if reproducer.compiler.target() == Target::Dxil => {
            reproducer.failure.driver.is_none() || !reproducer.failure.is_the_compilers()
        }
        // glslang and Slang take less of HLSL than DXC and clang do, by design.
        Verdict::Rejected => reproducer.compiler.kind().is_reference(),
        verdict => verdict.is_fault(),
    }
}
