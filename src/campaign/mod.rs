//! The work on one program and on one failure, which `hunt` and the fuzz targets both drive.

pub mod background;
mod comparison;
mod coverage;
pub mod gate;
pub mod hunt;
mod patch;
mod pending;
mod progress;
mod queue;
pub mod reduction;
mod scheduler;
mod shard;
mod shares;
mod tally;

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use hlslsmith_difftest::{
    Component, Drivers, EarlierStages, Effort, Failure, Reference, Reproducer, Runner, TestCase,
    Trial, Verdict, blame, configuration, symptom,
};
use hlslsmith_harness::artifact::{Code, Stage};
use hlslsmith_harness::compiler::{Compiler, Target};
use hlslsmith_reduce::Judgement;
use hlslsmith_triage::evidence::Evidence;
use hlslsmith_triage::known_bugs::{Classified, KnownBugs, Recorded, Submission};
use hlslsmith_triage::signature::Signature;
use hlslsmith_triage::signature::diagnosed::diagnosed;
use hlslsmith_triage::signature::trigger::Trigger;
use hlslsmith_triage::store::{Folder, HuntLog, Purpose};

use self::comparison::Comparer;
pub use self::coverage::Covering;
use self::patch::PatchTally;
use self::queue::{Queue, ReductionJob};
pub use self::scheduler::Plan;
pub use self::shard::Shard;
use crate::stream::Novelty;
use crate::stream::program::TestProgram;
use crate::stream::steering::{
    FORESEEN_RISK, FailureClass, FailureModel, PatternSet, Steering, SteeringMode,
};

/// One in this many explained failures is reduced anyway.
const AUDIT_INTERVAL: u64 = 20;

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
    pub novelty: Mutex<Novelty>,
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

/// What is known of a failure before it is classified.
struct Sighting<'a> {
    /// The compiler that the program was made for, if it was made for one.
    stream: Option<&'a str>,
    /// False if it is only something for steering to avoid.
    is_finding: bool,
    /// Whether steering saw it coming.
    foreseen: bool,
    /// A user's own file is reduced even if a known bug seems to explain it.
    is_users_own: bool,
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
        let feedback = match self.runner.builds() {
            Some(builds) => Comparer { campaign: self, builds }.compare(prepared)?,
            None => self.test_on_compilers(prepared, own, mode)?,
        };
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
        let (mut trials, mut foreseen) = (Vec::new(), Vec::new());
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
            foreseen.push((compiler, risk >= FORESEEN_RISK, is_witness));
        }
        blame::assign(&mut trials, test);
        feedback.was_judged = trials.iter().any(Trial::is_judged);
        for (trial, (compiler, foreseen, is_witness)) in trials.iter().zip(foreseen) {
            // The program was not made to get past this compiler's known bugs.
            if is_witness && foreseen {
                continue;
            }
            tally::count_trial(&mut self.log.lock().unwrap(), trial, prepared, trial.executed());
            let mut failures = failures_in(trial, test);
            // Some valid programs need the optimiser, which tells which resource a variable stands for.
            if test.case.flags.tuning().iter().any(|flag| flag.starts_with("-O"))
                && !prepared.is_users_own
            {
                failures.retain(|failure| failure.verdict != Verdict::Rejected);
            }
            if trial.executed() || failures.iter().any(Failure::is_the_compilers) {
                self.teach_steering(compiler, trial, &failures, test, &patterns);
            }
            for failure in failures {
                let reproducer = Reproducer { runner: &self.runner, compiler, failure: &failure };
                let is_users_own = prepared.is_users_own;
                let plain = match is_reportable(reproducer) {
                    true => configuration::shared_with_fewest_flags(reproducer, &test.case)?,
                    false => None,
                };
                let is_finding = is_reportable(reproducer) && plain.is_none();
                feedback.queued.extend(self.handle(
                    reproducer,
                    test,
                    Sighting { stream: own, is_finding, foreseen, is_users_own },
                )?);
                // The plainer configuration may have been skipped, or have hidden the fault.
                let is_seen = |plain: &Failure| {
                    trials.iter().flat_map(Failure::all_in).any(|it| it.class() == plain.class())
                };
                if let Some(plain) = plain.filter(|plain| !is_seen(plain))
                    && let Some(reproducer) = Reproducer::new(&self.runner, &plain)
                {
                    feedback.queued.extend(self.handle(
                        reproducer,
                        test,
                        Sighting { stream: own, is_finding: true, foreseen: true, is_users_own },
                    )?);
                }
            }
        }
        Ok(feedback)
    }

    fn teach_steering(
        &self,
        compiler: &Compiler,
        trial: &Trial,
        failures: &[Failure],
        test: &TestCase,
        patterns: &PatternSet,
    ) {
        // The flags may be what decides, and steering knows only features.
        if !test.case.flags.tuning().is_empty() {
            return;
        }
        let failure = failures.iter().find(|failure| failure.is_the_compilers());
        if let (Some(failure), None) = (failure, &trial.artifact) {
            let pointed_at = diagnosed(trial.compiler.kind, &test.case, &trial.log);
            self.with_models(compiler, failure, |model, class| {
                pointed_at.iter().for_each(|trigger| model.propose(class, trigger));
            });
        }
        self.steering.with_model(compiler.name(), |model| {
            match failure.is_none() && !trial.executed() {
                true => model.observe_compiled(&test.features, patterns),
                false => model.observe(&test.features, patterns, failure.map(failure_class)),
            }
        });
    }

    /// The model of a compiler, and of its other targets if the failure comes before their back ends.
    fn with_models(
        &self,
        compiler: &Compiler,
        failure: &Failure,
        teach: impl Fn(&mut FailureModel, &FailureClass),
    ) {
        let is_early = failure.verdict == Verdict::Unsupported
            || matches!(failure.component, Some(Component::FrontEnd | Component::Optimiser));
        let is_shared = is_early && compiler.yields_llvm_ir(Stage::FrontEnd);
        let has_it = |other: &&Compiler| {
            other.name() == compiler.name()
                || is_shared
                    && other.target() != compiler.target()
                    && other.identity() == compiler.identity()
        };
        for other in self.runner.toolchain.compilers.iter().filter(has_it) {
            let class =
                failure_class(&Failure { compiler: other.name().into(), ..failure.clone() });
            self.steering.with_model(other.name(), |model| teach(model, &class));
        }
    }

    /// Deals with a failure that was seen in a module from elsewhere. False if the compilers here
    /// do not give it.
    pub fn adopt_failure(&self, failure: &Failure, test: &TestCase) -> Result<bool> {
        let Some(reproducer) = Reproducer::new(&self.runner, failure) else { return Ok(false) };
        let shows = matches!(reproducer.judge(&test.case)?, Judgement::Same(_));
        if shows {
            self.handle(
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
        self.runner.locate(
            compiler,
            &mut trial,
            test,
            EarlierStages::AfterAFault,
            Effort::Quick,
        )?;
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

    /// Counts a failure, records it or queues it, and in the last case gives its name in the queue.
    fn handle(
        &self,
        reproducer: Reproducer,
        test: &TestCase,
        sighting: Sighting,
    ) -> Result<Option<String>> {
        let Sighting { stream, is_finding, foreseen, is_users_own } = sighting;
        let failure = reproducer.failure;
        let teaches = self.policy.reduce_for_steering
            && !foreseen
            && failure.is_the_compilers()
            && !test.features.is_empty()
            && test.case.flags.tuning().is_empty();
        let for_steering = teaches.then_some(Purpose::Steering);
        let mut smallest = None;
        let is_first =
            || self.known_bugs.is_first_of_its_class(&Signature::unreduced(failure, test), test);
        let purpose = if !is_finding {
            for_steering
        } else if is_users_own && self.policy.reduce && !is_first() {
            smallest = Some(test.case.clone());
            Some(Purpose::Unexplained)
        } else if is_users_own && self.policy.reduce {
            smallest = Some(test.case.clone());
            self.record_first(reproducer, test, None)?
        } else {
            match self.known_bugs.classify(reproducer, test)? {
                Classified::FirstOfItsClass(muted) => self.record_first(reproducer, test, muted)?,
                Classified::Known(id) if self.queue.lock().unwrap().reclaim(&id) => {
                    Some(Purpose::Finding(id))
                }
                Classified::Known(_) => {
                    let count = self.explained.fetch_add(1, Ordering::Relaxed) + 1;
                    count.is_multiple_of(AUDIT_INTERVAL).then_some(Purpose::Audit).or(for_steering)
                }
                Classified::Unexplained(_) => Some(Purpose::Unexplained),
            }
        };
        let Some(purpose) = purpose else { return Ok(None) };
        let has_room = self.queue.lock().unwrap().has_room(failure, &purpose);
        if purpose == Purpose::Unexplained && !self.policy.reduce {
            self.known_bugs.count_unreduced(&Signature::unreduced(failure, test));
            self.log.lock().unwrap().unreduced += u64::from(!has_room && !failure.is_fixed());
        }
        // What may be a new bug waits however long the queue is: the scheduler then stops generating.
        if !(has_room || purpose.may_be_new() && self.policy.reduce) {
            return Ok(None);
        }
        let name = format!("{:016x}", rand::random::<u64>());
        let job = ReductionJob {
            name: name.clone(),
            stream: stream.unwrap_or(&failure.compiler).into(),
            failure: failure.clone(),
            purpose,
            original: test.case.clone(),
            smallest,
        };
        pending::save(self.known_bugs.folder(), &job)?;
        self.queue.lock().unwrap().push(job);
        Ok(Some(name))
    }

    /// The first failure of a class is a finding at once, so that a hunt that is killed shows it.
    fn record_first(
        &self,
        reproducer: Reproducer,
        test: &TestCase,
        muted: Option<Trigger>,
    ) -> Result<Option<Purpose>> {
        Ok(self.record_unreduced(reproducer, test, muted)?.map(|recorded| match recorded {
            Recorded { finding, new: true } => Purpose::Finding(finding.id),
            _ => Purpose::Unexplained,
        }))
    }

    /// `None` if fresh processes do not show the failure. `muted` is the trigger that explains it.
    fn record_unreduced(
        &self,
        reproducer: Reproducer,
        test: &TestCase,
        muted: Option<Trigger>,
    ) -> Result<Option<Recorded>> {
        let Some(confirmed) = reproducer.confirm(test)? else { return Ok(None) };
        let signature = &Signature::unreduced(reproducer.failure, test);
        let gather = || {
            let mut evidence = Evidence::gather(reproducer, confirmed, test)?;
            if let (Some(Evidence { finding, .. }), Some(trigger)) = (&mut evidence, muted) {
                // The keys that only reduction measures are missing, so it matches as a record without any does.
                (finding.trigger, finding.keys) = (trigger.names(), None);
            }
            Ok(evidence)
        };
        Ok(self.known_bugs.submit(
            Submission { signature, case: &test.case, replaces: None, needs: None },
            gather,
        )?)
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

fn failure_class(failure: &Failure) -> FailureClass {
    FailureClass::new(failure.class(), failure.verdict)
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
