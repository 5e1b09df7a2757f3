//! A hunt from start to end: its log, its threads, and its pause while a compiler is rebuilt.

mod progress;
mod shard;
mod shift;
pub mod upkeep;

use std::time::{Duration, Instant};

use anyhow::Result;
use hlslsmith_gen::Profile;
use hlslsmith_harness::compiler::Compiler;
use hlslsmith_harness::device::Device;
use hlslsmith_harness::process;
use hlslsmith_triage::findings::{Folder, HuntLog, now};
use hlslsmith_triage::lab::{CPU, Care, Lab};
use rayon::ThreadPool;

use crate::campaign::program::bare_frame;
use crate::campaign::{Campaign, Policy};
use crate::seeds::Seeds;
use progress::Progress;
pub use shard::Shard;

/// How long a rebuilt compiler must stay unchanged before the hunt goes on.
const SETTLING_TIME: Duration = Duration::from_secs(3);

pub struct Plan {
    pub duration: Option<Duration>,
    pub programs: Option<u64>,
    pub seed: Option<u64>,
    pub profile: Profile,
    pub seeds: Seeds,
    pub shard: Shard,
    pub steer: bool,
    pub policy: Policy,
}

pub fn hunt(
    plan: &Plan,
    mut lab: Lab,
    reopen: &dyn Fn() -> Result<Lab>,
    folder: &Folder,
    pool: &ThreadPool,
) -> Result<HuntLog> {
    let started = Instant::now();
    let progress = Progress::start();
    let mut log = new_log(folder, plan.profile, plan.seed, plan.shard)?;
    progress.say(opening_line(&lab, &log));
    let out_of_time =
        || process::interrupted() || plan.duration.is_some_and(|limit| started.elapsed() >= limit);
    loop {
        let campaign = Campaign::open(lab, folder.clone(), log, plan.policy)?;
        campaign.resume_queue()?;
        let outcome = shift::work(&campaign, plan, started, &progress, pool);
        let saved = campaign.save();
        log = campaign.log.into_inner().unwrap();
        // Whatever went wrong with a compiler that was being linked, that is why.
        let changed =
            campaign.lab.toolchain.compilers.iter().find(|compiler| compiler.changed_on_disk());
        let rebuilt = match outcome {
            Err(error) if !process::interrupted() => changed.ok_or(error)?.name(),
            _ => return saved.map(|()| log),
        };
        saved?;
        progress.say(format_args!(
            "paused: {rebuilt} changed on disk; waiting until it works and stays unchanged"
        ));
        match settled_lab(reopen, &out_of_time) {
            Some(settled) => lab = settled,
            None => return Ok(log),
        }
        progress.say(format_args!("resumed with the new {rebuilt}"));
    }
}

fn opening_line(lab: &Lab, log: &HuntLog) -> String {
    let build = |compiler: &Compiler| format!("{} {}", compiler.name(), compiler.version());
    let compilers: Vec<_> = lab.toolchain.compilers.iter().map(build).collect();
    let devices: Vec<_> =
        [CPU].into_iter().chain(lab.toolchain.devices.iter().map(Device::name)).collect();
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

fn settled_lab(reopen: &dyn Fn() -> Result<Lab>, out_of_time: &dyn Fn() -> bool) -> Option<Lab> {
    let frame = bare_frame();
    while !out_of_time() {
        let lab = reopen();
        std::thread::sleep(SETTLING_TIME);
        let Ok(lab) = lab else { continue };
        let works = |compiler: &Compiler| {
            lab.build(compiler, &frame.case, Care::Thorough)
                .is_ok_and(|trial| trial.module().is_some())
        };
        if lab.toolchain.compilers.iter().all(works) {
            return Some(lab);
        }
    }
    None
}
