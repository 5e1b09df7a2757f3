//! `replay`.

use std::path::PathBuf;

use anyhow::Result;
use hlslsmith_triage::store::{Finding, Folder};
use serde_json::json;

use super::findings::{overview, sound_findings};
use super::options::{DEFAULT_FOLDER, Jobs, ToolchainArgs};
use super::output::{Exit, Output};
use crate::pack::replay::{Replayed, replay};
use crate::pack::{DISAGREEMENTS, ReplayCounts};
use crate::stderr::warn;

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
    let Replayed { tally, seconds, retired, folder } = replay(
        &args.pack,
        &args.out,
        &args.toolchain.options()?,
        !args.no_reduce,
        &args.jobs.pool()?,
    )?;
    retired.iter().for_each(warn);
    let findings = sound_findings(&folder)?;
    let mut record = json!(tally);
    record["seconds"] = json!(seconds);
    record["modules_per_second"] = json!(tally.modules as f64 / seconds);
    record["findings"] = json!(findings.len());
    record["retired"] = json!(retired);
    output.print(&record, summary(&tally, seconds, &findings, &folder));
    Ok(Exit::Fine)
}

fn summary(tally: &ReplayCounts, seconds: f64, findings: &[Finding], folder: &Folder) -> String {
    let mut lines = vec![overview(folder, findings), String::new()];
    for (device, verdicts) in &tally.devices {
        let counts: Vec<_> =
            verdicts.iter().map(|(verdict, count)| format!("{count} {verdict}")).collect();
        lines.push(format!("{device}: {}", counts.join(", ")));
    }
    let rate = tally.modules as f64 / seconds;
    lines
        .push(format!("{} modules in {seconds:.1} s, {rate:.1} modules per second", tally.modules));
    lines.push(format!("{} findings in {}", findings.len(), folder.root().display()));
    if !tally.disagreements.is_empty() {
        lines.push(format!(
            "The cases that failed are in {}",
            folder.root().join(DISAGREEMENTS).display()
        ));
    }
    lines.join("\n")
}
