//! Runs a whole pack on this machine's devices, and reduces what fails if it has the compilers.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Mutex;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use hlslsmith_difftest::{Devices, Runner};
use hlslsmith_harness::process;
use hlslsmith_harness::toolchain::{self, Toolchain};
use hlslsmith_hlsl::case::Case;
use hlslsmith_triage::known_bugs::KnownBugs;
use hlslsmith_triage::store::{Folder, HuntLog};
use indicatif::ProgressBar;
use rayon::ThreadPool;
use rayon::iter::{ParallelBridge, ParallelIterator};

use super::entry::Entry;
use super::format::Reader;
use super::run::{Replay, ReplayCounts};
use crate::campaign::reduction::Reducer;
use crate::campaign::{Campaign, Covering, Policy};

pub struct Replayed {
    pub tally: ReplayCounts,
    /// Until the last module has run.
    pub seconds: f64,
    /// Why each GPU that hung or was lost is no longer used.
    pub retired: Vec<String>,
    pub folder: Folder,
}

pub fn replay(
    pack: &Path,
    out: &Path,
    options: &toolchain::Options,
    reduce: bool,
    pool: &ThreadPool,
) -> Result<Replayed> {
    let (compilers, entries) = read_through(pack, &options.compilers)?;
    let runner = if reduce { open_runner(options, &compilers)? } else { None };
    let devices = if runner.is_some() { Vec::new() } else { Toolchain::open_devices(options)? };
    let folder = Folder::open_or_create(out)?;
    let log = HuntLog { id: format!("{:08x}", rand::random::<u32>()), ..HuntLog::default() };
    let known_bugs = KnownBugs::open(folder.clone(), log.id.clone())?;
    let policy = Policy {
        all_devices: true,
        reduce: true,
        reduce_for_steering: false,
        covering: Covering::Off,
    };
    let campaign =
        runner.map(|runner| Campaign::open(runner, folder.clone(), log, policy)).transpose()?;
    campaign.iter().try_for_each(Campaign::resume_queue)?;
    let bare = Devices { drivers: &devices, shows_cpu: options.has_cpu(), translation: None };
    let (devices, known_bugs) =
        campaign.as_ref().map_or((bare, &known_bugs), |it| (it.runner.devices(), &it.known_bugs));
    let replay = Replay {
        devices,
        known_bugs,
        campaign: campaign.as_ref(),
        tally: Mutex::default(),
        unreduced: Mutex::default(),
    };
    for device in devices.drivers {
        eprintln!("replaying on {}: {}", device.name(), device.version());
    }

    process::catch_interrupts();
    let started = Instant::now();
    let progress = ProgressBar::new(entries);
    let outcome = run_all(&replay, entries_of(pack, &compilers)?, &progress, pool);
    let seconds = started.elapsed().as_secs_f64();
    let outcome = outcome.and_then(|()| replay.record_causes(entries_of(pack, &compilers)?));
    progress.finish_and_clear();
    let outcome =
        outcome.and_then(|()| campaign.as_ref().map_or(Ok(()), |it| reduce_all(it, pool)));
    known_bugs.synchronise()?;
    if !process::interrupted() {
        outcome?;
    }
    let retired = devices.drivers.iter().filter_map(|it| Some(it.retirement()?.into())).collect();
    Ok(Replayed { tally: replay.tally.into_inner().unwrap(), seconds, retired, folder })
}

/// Reads the whole pack, so that damage shows before anything runs. Gives the compilers whose
/// modules are to run, and the number of entries.
fn read_through(pack: &Path, wanted: &[String]) -> Result<(Vec<String>, u64)> {
    let (mut packed, mut entries) = (BTreeSet::new(), 0);
    for entry in Reader::open(pack)? {
        let entry = entry?;
        Case::from_test_file(&entry.test).with_context(|| format!("{} in the pack", entry.name))?;
        packed.extend(entry.modules.into_iter().map(|module| module.compiler.name));
        entries += 1;
    }
    let packed = Vec::from_iter(packed);
    if let Some(missing) = wanted.iter().find(|name| !packed.contains(name)) {
        bail!("the pack has no module from `{missing}`; choose from {}", packed.join(", "));
    }
    Ok((if wanted.is_empty() { packed } else { wanted.to_vec() }, entries))
}

/// A runner with those of `compilers` that this machine has, if it has any.
fn open_runner(options: &toolchain::Options, compilers: &[String]) -> Result<Option<Runner>> {
    let with = |compilers: Vec<String>| toolchain::Options { compilers, ..options.clone() };
    let is_here = |name: &&String| {
        let tools = Toolchain::open_compilers(&with(vec![name.to_string()]))
            .and(Toolchain::open_validator(options));
        tools
            .inspect_err(|cause| {
                eprintln!("what fails with {name}'s modules will not be reduced: {cause}")
            })
            .is_ok()
    };
    let here: Vec<_> = compilers.iter().filter(is_here).cloned().collect();
    Ok(if here.is_empty() { None } else { Some(Runner::open(&with(here))?) })
}

/// Each with its place in the pack, and with the modules of `compilers` alone.
fn entries_of(
    pack: &Path,
    compilers: &[String],
) -> Result<impl Iterator<Item = Result<(usize, Entry)>> + Send> {
    Ok(Reader::open(pack)?.enumerate().map(|(number, entry)| {
        let mut entry = entry?;
        entry.modules.retain(|module| compilers.contains(&module.compiler.name));
        Ok((number, entry))
    }))
}

/// A GPU runs one module at a time. The other threads meanwhile check theirs on `cpu`, and have
/// their pipelines built.
fn run_all(
    replay: &Replay,
    entries: impl Iterator<Item = Result<(usize, Entry)>> + Send,
    progress: &ProgressBar,
    pool: &ThreadPool,
) -> Result<()> {
    pool.install(|| {
        entries.take_while(|_| replay.can_go_on()).par_bridge().try_for_each(|entry| {
            let (number, entry) = entry?;
            progress.inc(1);
            replay.run(number, entry)
        })
    })
}

fn reduce_all(campaign: &Campaign, pool: &ThreadPool) -> Result<()> {
    if campaign.waiting() > 0 {
        eprintln!("reducing {} failures", campaign.waiting());
    }
    let reduce = |_: rayon::BroadcastContext| {
        while campaign.waiting() > 0 && !process::interrupted() {
            Reducer { campaign, should_stop: &process::interrupted }.reduce_next()?;
        }
        Ok(())
    };
    pool.broadcast(reduce).into_iter().collect()
}
