//! `hunt`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use hlslsmith_harness::process;
use hlslsmith_triage::findings::{Finding, Folder, Status};
use serde_json::json;

use super::findings::{overview, sound_findings};
use super::options::{Jobs, ProfileArg, ToolchainArgs};
use crate::campaign::Policy;
use crate::hunt::{Plan, Shard, hunt};
use crate::output::{Exit, Output};

/// Generate programs, test them, and reduce what fails. Runs until Ctrl-C unless it is given a limit
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hlslsmith hunt --for 8h --out findings")]
pub struct Args {
    /// Stop after this long, such as 90s, 10m or 8h
    #[arg(long = "for", value_name = "TIME", value_parser = humantime::parse_duration)]
    duration: Option<Duration>,
    /// Stop after this many programs, and after reducing what they found
    #[arg(long, value_name = "N")]
    programs: Option<u64>,
    /// The findings folder. A hunt in a folder that has been used goes on from where that one was
    #[arg(long, value_name = "DIR", default_value = "findings")]
    out: PathBuf,
    /// The seed of the first program [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    profile: ProfileArg,
    /// Take the Kth of every N seeds, counting from 1
    #[arg(long, value_name = "K/N", default_value = "1/1")]
    shard: Shard,
    /// Keep one unreduced finding for each kind of failure
    #[arg(long)]
    no_reduce: bool,
    /// Run every module on every device, as naming a device does, and not one in ten
    #[arg(long)]
    all_devices: bool,
    /// Give every compiler every program, known bugs or not
    #[arg(long)]
    no_steering: bool,
    /// Exit with 1 if this hunt adds a finding that is not muted, or one comes back
    #[arg(long)]
    fail_on_new: bool,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    toolchain: ToolchainArgs,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let lab = args.toolchain.open()?;
    let folder = Folder::open_or_create(&args.out)?;
    let before = sound_findings(&folder)?;
    let plan = Plan {
        duration: args.duration,
        programs: args.programs,
        seed: args.seed,
        profile: args.profile.profile,
        shard: args.shard,
        steer: !args.no_steering,
        policy: Policy {
            all_devices: args.all_devices || !args.toolchain.devices.is_empty(),
            reduce: !args.no_reduce,
        },
    };
    process::catch_interrupts();
    let log = hunt(&plan, lab, &|| args.toolchain.open(), &folder, &args.jobs.pool()?)?;

    let findings = folder.findings()?.sound;
    let new = findings.iter().filter(|finding| is_news(finding, &before)).count();
    let compilers: BTreeMap<_, _> =
        log.compilers.iter().map(|(name, tally)| (name, tally.programs)).collect();
    let mut text =
        format!("{}\n\n{} programs in {:.0} s", overview(&findings), log.programs, log.seconds);
    for (name, tally) in &compilers {
        text += &format!("; {name} ran {} of {}", tally.executed, tally.compiled);
    }
    text += &format!("\n{} findings in {}, {new} of them new", findings.len(), args.out.display());
    let record = json!({
        "programs": log.programs, "seconds": log.seconds, "findings": findings.len(), "compilers": compilers,
        "new": new, "dropped": log.dropped.values().sum::<u64>(), "seed": log.seed,
    });
    output.print(&record, text);
    Ok(if args.fail_on_new && new > 0 { Exit::Fault } else { Exit::Fine })
}

fn is_news(finding: &Finding, before: &[Finding]) -> bool {
    match before.iter().find(|earlier| finding.goes_by(&earlier.id)) {
        None => finding.status != Status::Muted,
        Some(earlier) => earlier.status == Status::Fixed && finding.status == Status::BackAgain,
    }
}
