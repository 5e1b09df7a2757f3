//! The threads of a hunt on one toolchain, and how they share their time.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use anyhow::Result;
use hlslsmith_gen::bytes_for_seed;
use hlslsmith_harness::process;
use hlslsmith_triage::findings::Sample;
use hlslsmith_triage::symptom::symptom;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rayon::ThreadPool;

use super::Plan;
use super::progress::Progress;
use crate::campaign::audition::Audition;
use crate::campaign::program::Dropped;
use crate::campaign::{Campaign, Course};
use crate::seeds::Seeds;

/// The most of a hunt's time that reduction may take while there are programs to generate.
const REDUCTION_SHARE: f64 = 0.65;
/// In this last part of a timed hunt, findings that are still unreduced come before all else.
const CLOSING_SHARE: f64 = 0.15;
/// Programs that grow from one whose module showed something new.
const OFFSPRING_SHARE: f64 = 0.2;
/// What both builds get wrong is worth avoiding, but a difference may lie among it.
const BASELINE_UNSTEERED_SHARE: f64 = 0.5;
const TICK: Duration = Duration::from_millis(250);
const SAVE_INTERVAL: Duration = Duration::from_secs(10);
const SAVES_PER_STEERING: u32 = 6;

struct Shift<'a> {
    campaign: &'a Campaign,
    plan: &'a Plan,
    started: Instant,
    progress: &'a Progress,
    failed: AtomicBool,
    /// Programs begun in this hunt.
    begun: AtomicU64,
    /// How far this toolchain has got with the cases that come before any mutant.
    openings: AtomicUsize,
    clock: Mutex<Clock>,
    audition: OnceLock<Audition>,
}

#[derive(Default)]
struct Clock {
    generating: Duration,
    reducing: Duration,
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
    let shift = Shift {
        campaign,
        plan,
        started,
        progress,
        failed: AtomicBool::new(false),
        begun,
        openings: AtomicUsize::new(0),
        clock: Mutex::default(),
        audition: OnceLock::new(),
    };
    let (ended, end) = mpsc::channel();
    std::thread::scope(|scope| {
        let shift = &shift;
        scope
            .spawn(move || ended.send(pool.broadcast(|_| shift.stop_all_on_error(shift.thread()))));
        shift.stop_all_on_error(shift.supervise(&end))
    })
}

impl Shift<'_> {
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
            let findings = self.campaign.casebook.with_findings(<[_]>::len);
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
                };
                log.record(sample);
            }
            self.progress.show(&log, findings, waiting);
            drop(log);
            let retirements =
                self.campaign.lab.toolchain.devices.iter().filter_map(|device| device.retirement());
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
            let began = Instant::now();
            let waiting = self.campaign.waiting() > 0;
            if !(waiting && self.is_time_to_reduce()) && self.claim_program() {
                self.survive(|| self.test_next())?;
                self.clock.lock().unwrap().generating += began.elapsed();
            } else if waiting {
                self.survive(|| self.reduce_next())?;
                self.clock.lock().unwrap().reducing += began.elapsed();
            } else {
                break;
            }
        }
        Ok(())
    }

    /// A bug of ours that one program meets is shown, and does not cost the rest of the night.
    fn survive(&self, step: impl FnOnce() -> Result<()>) -> Result<()> {
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(step)).unwrap_or_else(|_| {
            self.progress.say("warning: that is a bug in hlslsmith; the program was passed over");
            // A panic under one of the campaign's locks would come back with every program.
            anyhow::ensure!(!self.campaign.is_poisoned(), "the hunt cannot go on after that");
            Ok(())
        })
    }

    fn is_closing(&self) -> bool {
        self.plan
            .duration
            .is_some_and(|limit| self.started.elapsed() >= limit.mul_f64(1.0 - CLOSING_SHARE))
    }

    fn is_time_to_reduce(&self) -> bool {
        let Clock { generating, reducing } = *self.clock.lock().unwrap();
        reducing <= (generating + reducing).mul_f64(REDUCTION_SHARE)
            || (self.is_closing() && self.campaign.has_unreduced_finding())
    }

    fn claim_program(&self) -> bool {
        let within_limit =
            |begun| self.plan.programs.is_none_or(|limit| begun < limit).then_some(begun + 1);
        self.begun.fetch_update(Ordering::Relaxed, Ordering::Relaxed, within_limit).is_ok()
    }

    /// Passes over programs that are dropped as undefined.
    fn test_next(&self) -> Result<()> {
        if let Some(opening) =
            self.plan.seeds.opening(self.openings.fetch_add(1, Ordering::Relaxed))
        {
            return self.campaign.test(&opening, Course::Unsteered).map(drop);
        }
        while !self.should_stop() {
            let (bytes, course) = self.next_bytes();
            let prepared = match self.plan.seeds.prepare(self.plan.profile, &bytes) {
                Ok(prepared) => prepared,
                Err(Dropped(reason)) => {
                    let mut log = self.campaign.log.lock().unwrap();
                    *log.dropped.entry(symptom(&reason)).or_default() += 1;
                    continue;
                }
            };
            if self.campaign.test(&prepared, course)?.new {
                self.campaign.novelty.lock().unwrap().keep(bytes);
            }
            break;
        }
        Ok(())
    }

    fn next_bytes(&self) -> (Vec<u8>, Course) {
        let mut log = self.campaign.log.lock().unwrap();
        let seed = self.plan.shard.seed(log.seed, log.next_index);
        log.next_index += 1;
        drop(log);
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let bytes = bytes_for_seed(seed, None);

        let sweeping =
            self.campaign.lab.baseline.is_some() && random.random_bool(BASELINE_UNSTEERED_SHARE);
        if !self.plan.steer || sweeping {
            return (self.plan.seeds.assign(&bytes, &mut random), Course::Unsteered);
        }

        let offspring = random
            .random_bool(OFFSPRING_SHARE)
            .then(|| self.campaign.novelty.lock().unwrap().offspring(&bytes, &mut random));
        let bytes = self.plan.seeds.assign(&offspring.flatten().unwrap_or(bytes), &mut random);
        match self.campaign.steering.steer(&bytes, &mut random) {
            (bytes, Course::Steered)
                if !Seeds::is_mutant(&bytes) && self.campaign.lab.baseline.is_none() =>
            {
                let audition = self.audition.get_or_init(|| Audition::new(self.plan.profile));
                (audition.choose(self.campaign, bytes, &mut random), Course::Steered)
            }
            steered => steered,
        }
    }

    fn reduce_next(&self) -> Result<()> {
        let recorded = self.campaign.reduce_next(self.is_closing(), &|| self.should_stop())?;
        if let Some(recorded) = recorded.filter(|recorded| recorded.new) {
            self.progress.say(format_args!(
                "{}  {}",
                recorded.finding.id,
                recorded.finding.signature()
            ));
        }
        Ok(())
    }
}
