//! `hunt`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use hlslsmith_difftest::Baseline;
use hlslsmith_difftest::Runner;
use hlslsmith_harness::compiler::quoted;
use hlslsmith_harness::process;
use hlslsmith_triage::report::{Tracker, filing::Filer, page};
use hlslsmith_triage::store::{Finding, Folder};
use serde_json::json;

use super::comparison;
use super::findings::overview;
use super::options::{DEFAULT_FOLDER, FocusArgs, Jobs, MuteArg, ProfileArg, ToolchainArgs};
use super::output::{Exit, Output, table};
use crate::campaign::gate::Gate;
use crate::campaign::hunt::hunt;
use crate::campaign::{Covering, Plan, Policy, Shard, background};
use crate::stderr::warn;
use crate::stream::program::generator_share;
use crate::stream::{Seeds, Stream};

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
    #[arg(long, value_name = "DIR", default_value = DEFAULT_FOLDER)]
    out: PathBuf,
    /// The seed of the first program [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    profile: ProfileArg,
    #[command(flatten)]
    focus: FocusArgs,
    /// Make half of the programs by mutating the .test and .hlsl files in this folder
    #[arg(long, value_name = "DIR")]
    seeds: Option<PathBuf>,
    /// Test this .test or .hlsl file, and then only mutants of it
    #[arg(long, value_name = "FILE", conflicts_with_all = ["seeds", "profile", "focus", "without"])]
    like: Option<PathBuf>,
    /// Report only regressions and fixes between this build and the one that --compiler names
    #[arg(long, value_name = "NAME")]
    baseline: Option<String>,
    /// Take the Kth of every N seeds, counting from 1
    #[arg(long, value_name = "K/N", default_value = "1/1")]
    shard: Shard,
    /// Keep one unreduced finding for each kind of failure
    #[arg(long)]
    no_reduce: bool,
    /// Run every module on every device, as naming a device does, and not one in ten
    #[arg(long)]
    all_devices: bool,
    /// Give every compiler every program, known bugs or not; coverage then guides nothing
    #[arg(long)]
    no_steering: bool,
    /// Measure coverage, but do not let it choose programs
    #[arg(long)]
    no_guidance: bool,
    /// Put no breakpoints in the compilers: no coverage, and so no guidance
    #[arg(long)]
    no_coverage: bool,
    /// Exit with 1 if this hunt adds a finding that is not muted, one comes back, a failure is left
    /// unexplained, or almost nothing could be compared
    #[arg(long)]
    fail_on_new: bool,
    /// File reduced findings in the issues of your own GitHub repository, with the token in GITHUB_TOKEN
    #[arg(long, value_name = "OWNER/REPO")]
    file_to: Option<Tracker>,
    /// The address of the REST API for --file-to, if not github.com's
    #[arg(long, value_name = "URL", requires = "file_to")]
    api: Option<String>,
    #[command(flatten)]
    mutes: MuteArg,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    toolchain: ToolchainArgs,
}

impl Args {
    fn read_seeds(&self) -> Result<Seeds> {
        match (&self.like, &self.seeds) {
            (Some(file), _) => Seeds::like(file),
            (None, Some(folder)) => Seeds::in_folder(folder),
            (None, None) => Ok(Seeds::default()),
        }
    }

    fn open_runner(&self) -> Result<Runner> {
        let Some(old) = self.baseline.clone() else { return self.toolchain.open() };
        let mut options = self.toolchain.options()?;
        let new = match &options.compilers[..] {
            [new] if *new != old => new.clone(),
            _ => {
                bail!("--baseline {old} needs exactly one --compiler, which names the other build")
            }
        };
        options.compilers.insert(0, old.clone());
        let mut runner = Runner::open(&options)?;
        runner.baseline = Some(Baseline { old, new });
        Ok(runner)
    }
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let seeds = args.read_seeds()?;
    let focus = args.focus.read(args.profile.profile, args.toolchain.config.as_deref())?;
    let steer = !args.no_steering && args.like.is_none();
    let filer = args.file_to.clone().map(|to| Filer::unattended(to, args.api.as_deref()));
    let (filer, mutes) = (filer.transpose()?, args.mutes.load()?);
    let runner = args.open_runner()?;
    let folder = Folder::open_or_create(&args.out)?.muted_by(mutes);
    if let Some((old, upgrade)) =
        runner.toolchain.compilers.iter().find_map(|it| Some((it, it.upgrade()?)))
    {
        warn(format_args!(
            "{} {} is old, and many of its bugs are fixed; {upgrade}",
            old.name(),
            old.version()
        ));
    }
    // Without reading their cases, so that a finding whose case is damaged is not taken for new.
    let before = folder.findings()?;
    before.damaged.iter().for_each(|damage| warn(format_args!("skipped a finding: {damage}")));
    let plan = Plan {
        duration: args.duration,
        programs: args.programs,
        seed: args.seed,
        shard: args.shard,
        stream: Stream::new(args.profile.profile, seeds).with_focus(focus),
        steer,
        guide: steer && !args.no_guidance && !args.no_coverage,
        is_gate: args.fail_on_new,
        policy: Policy {
            all_devices: args.all_devices || !args.toolchain.devices.is_empty(),
            reduce_for_steering: steer,
            reduce: !args.no_reduce,
            covering: if args.no_coverage { Covering::Off } else { Covering::Resumed },
        },
    };
    process::catch_interrupts();
    let log = background::alongside(&folder, filer, || {
        hunt(&plan, runner, &|| args.open_runner(), &folder, &args.jobs.pool()?)
    })?;

    let mut findings = folder.findings()?.sound;
    findings.retain(|finding| args.baseline.is_none() || finding.contrast.is_some());
    let Gate { new, unexplained, doubts, is_green } =
        Gate::after(&log, &folder, &findings, &before.sound)?;
    let compilers: BTreeMap<_, _> =
        log.compilers.iter().map(|(name, tally)| (name, tally.programs)).collect();
    let mut text = format!(
        "{}\n\n{} programs in {:.0} s",
        overview(&folder, &findings),
        log.programs,
        log.seconds
    );
    for (name, tally) in &compilers {
        text += &format!("; {name} ran {} of {}", tally.executed, tally.compiled);
    }
    text.extend(log.comparison.iter().map(|it| comparison::describe(it, log.programs)));
    text += &format!("\n{} findings in {}, {new} of them new", findings.len(), args.out.display());
    text += &format!("; open {}", args.out.join("report.html").display());
    text.extend(doubts.iter().map(|doubt| format!("\n{doubt}")));
    text.extend(page::most_worth_reading(&findings).map(|best| next_steps(&args.out, best)));
    let record = json!({
        "programs": log.programs, "seconds": log.seconds, "findings": findings.len(), "compilers": compilers,
        "new": new, "unexplained": unexplained, "doubts": doubts,
        "dropped": log.dropped.values().sum::<u64>(), "seed": log.seed,
        "blocks_reached": log.samples.last().map(|sample| &sample.blocks), "comparison": log.comparison,
        "own_share": process::own_share(), "generator_share": generator_share(),
        "peak_memory_bytes": process::own_usage().peak_memory, "cpu_seconds": cpu_seconds(),
        "reductions": log.reductions, "median_compiles_to_reduce": log.median_compiles(),
    });
    output.print(&record, text);
    Ok(if args.fail_on_new && !is_green { Exit::Fault } else { Exit::Fine })
}

fn next_steps(out: &Path, best: &Finding) -> String {
    let out = quoted(&out.to_string_lossy()).to_string();
    let steps = [
        (format!("hlslsmith show {out} {}", best.id), "read the most telling finding"),
        (format!("hlslsmith file {out}"), "draft bug reports; nothing is sent"),
        (
            format!("hlslsmith hunt --out {out} --for 8h"),
            "go on overnight; add your own flags again",
        ),
    ];
    format!(
        "\n\nNext:\n{}",
        table(&steps.map(|(command, purpose)| [format!("  {command}"), format!("# {purpose}")]))
    )
}

/// By task. `other` is starting, saving and the report.
fn cpu_seconds() -> BTreeMap<String, f64> {
    let (tasks, total) = (process::cpu_by_task(), process::total_cpu());
    let rest =
        [("other".into(), total.saturating_sub(tasks.values().sum())), ("total".into(), total)];
    let named = tasks.into_iter().map(|(task, cpu)| (task.to_string(), cpu));
    named.chain(rest).map(|(name, cpu)| (name, cpu.as_secs_f64())).collect()
}
