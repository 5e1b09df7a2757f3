//! A hunt from start to end: its log, its threads, and its pause while a compiler is rebuilt.

use std::time::{Duration, Instant};

use anyhow::Result;
use hlslsmith_difftest::{DeviceId, Effort, Runner};
use hlslsmith_gen::Profile;
use hlslsmith_harness::compiler::Compiler;
use hlslsmith_harness::process;
use hlslsmith_triage::store::{Folder, HuntLog, now};
use rayon::ThreadPool;

use super::progress::Progress;
use super::scheduler::{self, Plan};
use super::{Campaign, Shard};
use crate::stream::program::bare_frame;

/// How long a rebuilt compiler must stay unchanged before the hunt goes on.
const SETTLING_TIME: Duration = Duration::from_secs(3);

pub fn hunt(
    plan: &Plan,
    mut runner: Runner,
    reopen: &dyn Fn() -> Result<Runner>,
    folder: &Folder,
    pool: &ThreadPool,
) -> Result<HuntLog> {
    let started = Instant::now();
    let progress = Progress::start();
    let mut log = new_log(folder, plan.stream.profile, plan.seed, plan.shard)?;
    progress.say(opening_line(&runner, &log));
    let out_of_time =
        || process::interrupted() || plan.duration.is_some_and(|limit| started.elapsed() >= limit);
    loop {
        let campaign = Campaign::open(runner, folder.clone(), log, plan.policy)?;
        campaign.resume_queue()?;
        let outcome = scheduler::work(&campaign, plan, started, &progress, pool);
        let saved = campaign.save();
        log = campaign.log.into_inner().unwrap();
        // Whatever went wrong with a compiler that was being linked, that is why.
        let changed =
            campaign.runner.toolchain.compilers.iter().find(|compiler| compiler.changed_on_disk());
        let rebuilt = match outcome {
            Err(error) if !process::interrupted() => changed.ok_or(error)?.name(),
            _ => return saved.map(|()| log),
        };
        saved?;
        progress.say(format_args!(
            "paused: {rebuilt} changed on disk; waiting until it works and stays unchanged"
        ));
        match settled_runner(reopen, &out_of_time) {
            Some(settled) => runner = settled,
            None => return Ok(log),
        }
        progress.say(format_args!("resumed with the new {rebuilt}"));
    }
}

fn opening_line(runner: &Runner, log: &HuntLog) -> String {
    let build = |compiler: &Compiler| format!("{} {}", compiler.name(), compiler.version());
    let compilers: Vec<_> = runner.toolchain.compilers.iter().map(build).collect();
    let devices: Vec<_> = [DeviceId::Cpu.to_string()]
        .into_iter()
        .chain(runner.toolchain.devices.iter().map(|it| it.name().into()))
        .collect();
    format!(
        "hunting with {} on {}; profile {}, seed {}",
        compilers.join(", "),
        devices.join(", "),
        log.profile,
        log.seed
    )
}

/// A hunt with the seed, profile and shard of an earlier one goes on from where that stopped.
pub fn new_log(
    folder: &Folder,
    profile: Profile,
    seed: Option<u64>,
    shard: Shard,
) -> Result<HuntLog> {
    // Small enough for every JSON reader to keep exact.
    let seed = seed.unwrap_or_else(|| rand::random::<u64>() >> 16);
    let (profile, shard) = (profile.to_string(), shard.to_string());
    let earlier = folder.hunts()?.sound;
    let same = earlier
        .iter()
        .filter(|log| (log.seed, &log.profile, &log.shard) == (seed, &profile, &shard));
    Ok(HuntLog {
        id: format!("{:012x}", rand::random::<u64>() >> 16),
        started: now(),
        next_index: same.map(|log| log.next_index).max().unwrap_or(0),
        profile,
        seed,
        shard,
        ..HuntLog::default()
    })
}

fn settled_runner(
    reopen: &dyn Fn() -> Result<Runner>,
    out_of_time: &dyn Fn() -> bool,
) -> Option<Runner> {
    let frame = bare_frame();
    while !out_of_time() {
        let runner = reopen();
        std::thread::sleep(SETTLING_TIME);
        let Ok(runner) = runner else { continue };
        let works = |compiler: &Compiler| {
            runner
                .compile(compiler, &frame.case, Effort::Thorough)
                .is_ok_and(|trial| trial.is_valid)
        };
        if runner.toolchain.compilers.iter().all(works) {
            return Some(runner);
        }
    }
    None
}
