//! The threads of a hunt on one toolchain, and how they share their time.

use std::collections::HashSet;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Result;
use hlslsmith_difftest::{Runner, symptom};
use hlslsmith_harness::process::{self, Task};
use hlslsmith_hlsl::case::Case;
use hlslsmith_triage::known_bugs::Recorded;
use hlslsmith_triage::store::Sample;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rayon::ThreadPool;

use super::progress::Progress;
use super::queue::ReductionJob;
use super::reduction::Reducer;
use super::shares::{Shares, Work};
use super::{Campaign, Policy, Shard, coverage};
use crate::stream::program::Dropped;
use crate::stream::steering::SteeringMode;
use crate::stream::{Explorer, Guidance, Origin, Simplifier, Stream};

/// The most of a stream's time that reduction may take while there are programs to generate, unless its
/// queue is backlogged.
const REDUCTION_SHARE: f64 = 0.65;
/// In this last part of a timed hunt, failures that may be new bugs come before all else.
const CLOSING_SHARE: f64 = 0.15;
/// Except in a gate. What still waits is kept for the next hunt, and a few hangs would take minutes.
const LONGEST_CLOSING: Duration = Duration::from_secs(60);
/// What both builds get wrong is worth avoiding, but a difference may lie among it.
const BASELINE_UNSTEERED_SHARE: f64 = 0.05;
/// A gate begins no program this near its end, so that the last failures can be explained.
const GATE_MARGIN: Duration = Duration::from_secs(60);
/// Of a finding, where a wrong result like no other is worth 1.
const WORTH_OF_LOUD_FAILURE: f64 = 0.3;
const WORTH_OF_RELATED: f64 = 0.2;
/// One bug of ours can be met all night.
const MOST_PANICS_KEPT: u64 = 20;
const TICK: Duration = Duration::from_millis(250);
const SAVE_INTERVAL: Duration = Duration::from_secs(10);
const SAVES_PER_STEERING: u32 = 6;

pub struct Plan {
    pub duration: Option<Duration>,
    pub programs: Option<u64>,
    pub seed: Option<u64>,
    pub stream: Stream,
    pub shard: Shard,
    pub steer: bool,
    /// Whether what the compilers execute decides which programs come next.
    pub guide: bool,
    /// Whether the hunt should end with no failure unexplained.
    pub is_gate: bool,
    pub policy: Policy,
}

struct Scheduler<'a> {
    campaign: &'a Campaign,
    plan: &'a Plan,
    started: Instant,
    progress: &'a Progress,
    failed: AtomicBool,
    /// Programs begun in this hunt.
    begun: AtomicU64,
    /// How far this toolchain has got with the cases that come before any mutant.
    unmutated: AtomicUsize,
    /// The compiler of each stream, or a single `None` if every program goes to all.
    streams: Vec<Option<&'a str>>,
    /// One for each stream, or none without guidance.
    explorers: Vec<Explorer>,
    /// Only under a baseline.
    simplifier: Option<Mutex<Simplifier>>,
    shares: Mutex<Shares>,
}

/// Returns when the plan is fulfilled, on Ctrl-C, or on the first error.
pub fn work(
    campaign: &Campaign,
    plan: &Plan,
    started: Instant,
    progress: &Progress,
    pool: &ThreadPool,
) -> Result<()> {
    let begun = AtomicU64::new(campaign.log.lock().unwrap().programs);
    let Runner { toolchain, baseline, .. } = &campaign.runner;
    let streams: Vec<_> = match plan.steer && baseline.is_none() {
        true => toolchain.compilers.iter().map(|compiler| Some(compiler.name())).collect(),
        false => vec![None],
    };
    // A stream for all compilers is named after the last, which under a baseline is the new build.
    let explored = toolchain.compilers.iter().skip(toolchain.compilers.len() - streams.len());
    let folder = campaign.known_bugs.folder();
    let explorer = |compiler| Explorer::open(folder, plan.stream.profile, compiler);
    let scheduler = Scheduler {
        explorers: explored.filter(|_| plan.guide).map(explorer).collect(),
        simplifier: baseline.as_ref().map(|_| Mutex::new(Simplifier::new(plan.stream.profile))),
        campaign,
        plan,
        started,
        progress,
        failed: AtomicBool::new(false),
        begun,
        unmutated: AtomicUsize::new(0),
        shares: Mutex::new(Shares::new(streams.len())),
        streams,
    };
    let (ended, end) = mpsc::channel();
    std::thread::scope(|scope| {
        let scheduler = &scheduler;
        scope.spawn(move || {
            ended.send(pool.broadcast(|_| scheduler.stop_all_on_error(scheduler.thread())))
        });
        scheduler.stop_all_on_error(scheduler.supervise(&end))
    })
}

impl Scheduler<'_> {
    fn should_stop(&self) -> bool {
        let out_of_time = self.plan.duration.is_some_and(|limit| self.started.elapsed() >= limit);
        out_of_time || process::interrupted() || self.failed.load(Ordering::Relaxed)
    }

    fn stop_all_on_error(&self, result: Result<()>) -> Result<()> {
        self.failed.fetch_or(result.is_err(), Ordering::Relaxed);
        result
    }

    /// Shows progress and saves, until the threads have ended.
    fn supervise(&self, end: &mpsc::Receiver<Vec<Result<()>>>) -> Result<()> {
        let (mut saved, mut saves) = (Instant::now(), 0);
        let mut announced = HashSet::new();
        loop {
            let results = end.recv_timeout(TICK);
            let findings = self.campaign.known_bugs.count();
            let waiting = self.campaign.waiting();
            let due = saved.elapsed() >= SAVE_INTERVAL;
            let samples = due || results.is_ok();
            if samples {
                process::release_free_memory();
            }
            let mut log = self.campaign.log.lock().unwrap();
            log.seconds = self.started.elapsed().as_secs_f64();
            if samples {
                let memory_bytes = process::own_usage().memory;
                let sample = Sample {
                    seconds: log.seconds,
                    programs: log.programs,
                    findings: findings as u64,
                    memory_bytes,
                    blocks: coverage::blocks_reached(&self.campaign.runner),
                };
                if results.is_ok() { log.samples.push(sample) } else { log.record(sample) }
            }
            self.progress.show(&log, findings, waiting);
            drop(log);
            let retirements = self
                .campaign
                .runner
                .toolchain
                .devices
                .iter()
                .filter_map(|device| device.retirement());
            retirements
                .filter(|&notice| announced.insert(notice))
                .for_each(|notice| self.progress.say(notice));
            match results {
                Ok(results) => return results.into_iter().collect(),
                Err(RecvTimeoutError::Disconnected) => {
                    anyhow::bail!("a thread of the hunt panicked")
                }
                Err(RecvTimeoutError::Timeout) if due => {
                    match saves % SAVES_PER_STEERING {
                        0 => self.campaign.save()?,
                        _ => self.campaign.save_counts()?,
                    }
                    saves += 1;
                    saved = Instant::now();
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }

    fn thread(&self) -> Result<()> {
        while !self.should_stop() {
            let (stream, began) = (self.shares.lock().unwrap().next(), Instant::now());
            let work = if let Some(job) = self.due_job(stream) {
                Work::Reducing(self.reduce(job)?)
            } else if self.claim_program() {
                Task::Generating.time(|| self.test_next(stream))?;
                Work::Generating
            } else if let Some(job) = self.campaign.next_job(None, self.is_closing()) {
                Work::Reducing(self.reduce(job)?)
            } else {
                break;
            };
            self.shares.lock().unwrap().charge(stream, work, began.elapsed());
        }
        Ok(())
    }

    fn is_closing(&self) -> bool {
        let longest = if self.plan.is_gate { Duration::MAX } else { LONGEST_CLOSING };
        let closes_at = |limit: Duration| limit - limit.mul_f64(CLOSING_SHARE).min(longest);
        self.plan.duration.is_some_and(|limit| self.started.elapsed() >= closes_at(limit))
    }

    /// The failure to reduce in this turn, if it is not the turn of a new program.
    fn due_job(&self, stream: usize) -> Option<ReductionJob> {
        let (campaign, compiler) = (self.campaign, self.streams[stream]);
        if self.is_closing() && campaign.may_have_new_bug() {
            return campaign.next_job(None, true);
        }
        let has_time = self.shares.lock().unwrap().spent_reducing(stream) <= REDUCTION_SHARE;
        (has_time || campaign.is_backlogged(compiler))
            .then(|| campaign.next_job(compiler, false))?
    }

    fn claim_program(&self) -> bool {
        let is_ending =
            |limit: Duration| self.is_closing() && self.started.elapsed() + GATE_MARGIN >= limit;
        if self.plan.is_gate && self.plan.duration.is_some_and(is_ending) {
            return false;
        }
        let within_limit =
            |begun| self.plan.programs.is_none_or(|limit| begun < limit).then_some(begun + 1);
        self.begun.fetch_update(Ordering::Relaxed, Ordering::Relaxed, within_limit).is_ok()
    }

    /// Passes over programs that are dropped as undefined.
    fn test_next(&self, stream: usize) -> Result<()> {
        let Self { campaign, plan, .. } = self;
        if let Some(unmutated) =
            plan.stream.seeds.unmutated(self.unmutated.fetch_add(1, Ordering::Relaxed))
        {
            return match campaign.test(&unmutated, None, SteeringMode::Unsteered)?.was_judged {
                true => Ok(()),
                false => plan.stream.seeds.require_one_that_runs(&campaign.runner),
            };
        }
        while !self.should_stop() {
            let seed = self.next_seed();
            let (mut bytes, mut case) = (Vec::new(), None);
            let attempt = survive(|| {
                let guidance = self.guidance(seed, stream);
                let (prepared, origin, mode) = match plan.stream.explore(seed, &guidance) {
                    Some((mutant, origin)) => (mutant, origin, SteeringMode::Steered),
                    None => {
                        let mode;
                        (bytes, mode) = plan.stream.bytes(seed, &guidance);
                        (plan.stream.program(&bytes)?, Origin::of(&bytes), mode)
                    }
                };
                case = Some(prepared.test.case.clone());
                Ok((campaign.test(&prepared, self.streams[stream], mode), origin))
            });
            match attempt {
                Some(Ok((feedback, origin))) => {
                    let feedback = feedback?;
                    if let (Some(explorer), Some(case)) = (self.explorers.get(stream), &case) {
                        explorer.credit(
                            &origin,
                            case,
                            feedback.gain + coverage::gain(feedback.new_blocks.len()),
                        )?;
                    }
                    if let (Some(simplifier), Origin::Generated(mask)) = (&self.simplifier, &origin)
                    {
                        simplifier.lock().unwrap().observe(mask, feedback.was_compared);
                    }
                    if feedback.new && !bytes.is_empty() {
                        campaign.parents.lock().unwrap().keep(bytes);
                    }
                    break;
                }
                Some(Err(Dropped(reason))) => {
                    *campaign.log.lock().unwrap().dropped.entry(symptom(&reason)).or_default() += 1;
                }
                None => return self.report_panic(&format!("seed-{seed}"), &bytes, case.as_ref()),
            }
        }
        Ok(())
    }

    fn next_seed(&self) -> u64 {
        let mut log = self.campaign.log.lock().unwrap();
        log.next_index += 1;
        self.plan.shard.seed(log.seed, log.next_index - 1)
    }

    fn guidance(&self, seed: u64, stream: usize) -> Guidance<'_> {
        let Campaign { runner, steering, parents, log, .. } = self.campaign;
        let (compiler, explorer) = (self.streams[stream], self.explorers.get(stream));
        let sweeps =
            || Xoshiro256PlusPlus::seed_from_u64(!seed).random_bool(BASELINE_UNSTEERED_SHARE);
        if !self.plan.steer || (runner.baseline.is_some() && sweeps()) {
            return Guidance::default();
        }
        let tallies = &log.lock().unwrap().compilers;
        let executed = compiler.and_then(|it| tallies.get(it)).map(|it| it.executed_measures);
        let executed = Some(executed.into_iter().collect());
        let simplifier = self.simplifier.as_ref().map(|it| it.lock().unwrap().clone());
        Guidance {
            steering: Some(steering),
            compiler,
            parents: Some(parents),
            explorer,
            simplifier,
            executed,
        }
    }

    /// Gives the worth of what it found.
    fn reduce(&self, job: ReductionJob) -> Result<f64> {
        let (name, case) = (format!("reduction-{}", job.name), job.original.clone());
        let reducer = Reducer { campaign: self.campaign, should_stop: &|| self.should_stop() };
        let Some(recorded) = survive(|| reducer.reduce(job)) else {
            return self.report_panic(&name, &[], Some(&case)).map(|()| 0.0);
        };
        let Some(Recorded { finding, new: true }) = recorded? else { return Ok(0.0) };
        self.progress.say(format_args!("{}  {}", finding.id, finding.signature_line()));
        let of_verdict =
            if finding.verdict.needs_execution() { 1.0 } else { WORTH_OF_LOUD_FAILURE };
        let is_related = self.campaign.known_bugs.has_related(&finding.id);
        Ok(of_verdict * if is_related { WORTH_OF_RELATED } else { 1.0 })
    }

    /// A bug of ours is kept with what it takes to show it, and does not cost the rest of the night.
    fn report_panic(&self, name: &str, bytes: &[u8], case: Option<&Case>) -> Result<()> {
        let is_among_first =
            self.campaign.log.lock().is_ok_and(|log| log.panics < MOST_PANICS_KEPT);
        if is_among_first || self.campaign.is_poisoned() {
            let saved =
                self.campaign.known_bugs.folder().writer()?.save_panic(name, bytes, case)?;
            let saved = saved.display();
            self.progress
                .say(format_args!("warning: that is a bug in hlslsmith; its input is in {saved}"));
        }
        // A panic under one of the campaign's locks would come back with every program.
        anyhow::ensure!(!self.campaign.is_poisoned(), "the hunt cannot go on after that");
        self.campaign.log.lock().unwrap().panics += 1;
        Ok(())
    }
}

/// `None` after a panic.
fn survive<T>(step: impl FnOnce() -> T) -> Option<T> {
    panic::catch_unwind(AssertUnwindSafe(step)).ok()
}
