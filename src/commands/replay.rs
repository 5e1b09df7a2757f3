//! `replay`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use hlslsmith_harness::process;
use hlslsmith_harness::toolchain::{self, Toolchain};
use hlslsmith_hlsl::case::Case;
use hlslsmith_triage::casebook::Casebook;
use hlslsmith_triage::findings::{Finding, Folder, HuntLog};
use hlslsmith_triage::lab::{Lab, Rig};
use hlslsmith_triage::pack::Reader;
use indicatif::ProgressBar;
use rayon::ThreadPool;
use rayon::iter::{ParallelBridge, ParallelIterator};
use serde_json::json;

use super::findings::{overview, sound_findings};
use super::options::{DEFAULT_FOLDER, Jobs, ToolchainArgs};
use crate::campaign::{Campaign, Policy};
use crate::output::{Exit, Output, warn};
use crate::replay::{DISAGREEMENTS, Replay, Tally};

/// Run a pack's modules on this machine's devices. It needs a Vulkan driver and nothing else
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hlslsmith replay night.pack --out findings")]
pub struct Args {
    /// A file that `pack` wrote
    #[arg(value_name = "FILE")]
    pack: PathBuf,
    /// The findings folder
    #[arg(long, value_name = "DIR", default_value = DEFAULT_FOLDER)]
    out: PathBuf,
    /// Use no compiler, even if this machine has them
    #[arg(long)]
    no_reduce: bool,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    toolchain: ToolchainArgs,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let options = args.toolchain.options()?;
    let (compilers, entries) = survey(&args.pack, &options.compilers)?;
    let lab = if args.no_reduce { None } else { open_lab(&options, &compilers)? };
    let devices = if lab.is_some() { Vec::new() } else { Toolchain::open_devices(&options)? };
    let folder = Folder::open_or_create(&args.out)?;
    let log = HuntLog { id: format!("{:08x}", rand::random::<u32>()), ..HuntLog::default() };
    let casebook = Casebook::open(folder.clone(), log.id.clone())?;
    let policy = Policy { all_devices: true, reduce: true, lessons: false };
    let campaign = lab.map(|lab| Campaign::open(lab, folder.clone(), log, policy)).transpose()?;
    campaign.iter().try_for_each(Campaign::resume_queue)?;
    let bare = Rig { devices: &devices, shows_cpu: options.has_cpu() };
    let (rig, casebook) =
        campaign.as_ref().map_or((bare, &casebook), |it| (it.lab.rig(), &it.casebook));
    let replay = Replay { rig, casebook, campaign: campaign.as_ref(), tally: Mutex::default() };
    for device in rig.devices {
        eprintln!("replaying on {}: {}", device.name(), device.version());
    }

    process::catch_interrupts();
    let pool = args.jobs.pool()?;
    let started = Instant::now();
    let progress = ProgressBar::new(entries);
    let outcome = run_all(&replay, Reader::open(&args.pack)?, &compilers, &progress, &pool);
    let seconds = started.elapsed().as_secs_f64();
    progress.finish_and_clear();
    let outcome =
        outcome.and_then(|()| campaign.as_ref().map_or(Ok(()), |it| reduce_all(it, &pool)));
    casebook.synchronise()?;
    if !process::interrupted() {
        outcome?;
    }
    let retired: Vec<_> = rig.devices.iter().filter_map(|device| device.retirement()).collect();
    retired.iter().for_each(warn);

    let tally = replay.tally.into_inner().unwrap();
    let findings = sound_findings(&folder)?;
    let mut record = json!(tally);
    record["seconds"] = json!(seconds);
    record["modules_per_second"] = json!(tally.modules as f64 / seconds);
    record["findings"] = json!(findings.len());
    record["retired"] = json!(retired);
    output.print(&record, summary(&tally, seconds, &findings, &args.out));
    Ok(Exit::Fine)
}

/// Reads the whole pack, so that damage shows before anything runs. Gives the compilers whose
/// modules are to run, and the number of entries.
fn survey(pack: &Path, wanted: &[String]) -> Result<(Vec<String>, u64)> {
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

/// A lab with those of `compilers` that this machine has, if it has any.
fn open_lab(options: &toolchain::Options, compilers: &[String]) -> Result<Option<Lab>> {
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
    Ok(if here.is_empty() { None } else { Some(Lab::open(&with(here))?) })
}

/// A GPU takes one module at a time; the other threads meanwhile check theirs on `cpu`.
fn run_all(
    replay: &Replay,
    pack: Reader,
    compilers: &[String],
    progress: &ProgressBar,
    pool: &ThreadPool,
) -> Result<()> {
    let entries = pack.enumerate().take_while(|_| replay.can_go_on());
    pool.install(|| {
        entries.par_bridge().try_for_each(|(number, entry)| {
            let mut entry = entry?;
            entry.modules.retain(|module| compilers.contains(&module.compiler.name));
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
            campaign.reduce_next(false, &process::interrupted)?;
        }
        Ok(())
    };
    pool.broadcast(reduce).into_iter().collect()
}

fn summary(tally: &Tally, seconds: f64, findings: &[Finding], out: &Path) -> String {
    let mut lines = vec![overview(findings), String::new()];
    for (device, verdicts) in &tally.devices {
        let counts: Vec<_> =
            verdicts.iter().map(|(verdict, count)| format!("{count} {verdict}")).collect();
        lines.push(format!("{device}: {}", counts.join(", ")));
    }
    let rate = tally.modules as f64 / seconds;
    lines
        .push(format!("{} modules in {seconds:.1} s, {rate:.1} modules per second", tally.modules));
    lines.push(format!("{} findings in {}", findings.len(), out.display()));
    if !tally.disagreements.is_empty() {
        lines.push(format!("The cases that failed are in {}", out.join(DISAGREEMENTS).display()));
    }
    lines.join("\n")
}
