//! `bench`.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use hlslsmith_difftest::{DeviceId, Runner};
use hlslsmith_harness::compiler::Target;
use hlslsmith_harness::process;
use hlslsmith_harness::toolchain::Toolchain;
use indicatif::ProgressBar;
use serde_json::{Map, Value, json};

use super::options::{ProfileArg, ToolchainArgs};
use super::output::{Exit, Output, table};
use crate::bench::detection::{self, Detection};
use crate::bench::speed::{self, Speed};
use crate::bench::{Costs, ProgramRange};
use crate::stderr::warn;

const SURVIVING_KINDS_SHOWN: usize = 8;

/// Measure speed against a harness of fresh processes, and how many miscompiles programs would show
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hlslsmith bench --only detection --programs 200")]
pub struct Args {
    /// How many programs to measure
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    programs: u32,
    /// The seed of the first program
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    profile: ProfileArg,
    /// Take this measurement alone
    #[arg(long, value_name = "PART")]
    only: Option<Part>,
    #[command(flatten)]
    toolchain: ToolchainArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Part {
    Speed,
    Detection,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let mut options = args.toolchain.options()?;
    if args.only == Some(Part::Detection) {
        options.devices = vec![DeviceId::Cpu.to_string()];
    }
    // Both measurements are of SPIR-V.
    let compilers = Toolchain::open_compilers(&options)?;
    let for_spirv = compilers.iter().filter(|compiler| compiler.target() == Target::Spirv);
    options.compilers = for_spirv.map(|compiler| compiler.name().into()).collect();
    ensure!(!options.compilers.is_empty(), "`bench` takes a compiler that makes SPIR-V");
    let runner = Runner::open(&options)?;
    let programs = args.programs.into();
    let sample = ProgramRange { profile: args.profile.profile, first_seed: args.seed, programs };
    let progress = ProgressBar::new(programs * if args.only.is_some() { 1 } else { 2 });
    let mut parts = vec![(
        json!({ "programs": programs, "seed": args.seed, "profile": sample.profile.to_string() }),
        format!("{programs} programs of profile {} from seed {}", sample.profile, args.seed),
    )];
    if args.only != Some(Part::Detection) {
        let speed = speed::measure([&runner, &Runner::open(&options)?], sample, &progress)?;
        if speed.differing_modules > 0 {
            warn(format_args!(
                "{} warm compiles differed from the plain command's",
                speed.differing_modules
            ));
        }
        parts.push(describe_speed(&speed, programs));
    }
    if args.only != Some(Part::Speed) {
        let compiler = runner.toolchain.compilers.first();
        let compiler = compiler.context("there is no compiler; see `hlslsmith doctor`")?;
        let detection = detection::measure(&runner, compiler, sample, &progress)?;
        parts.push(describe_detection(&detection, compiler.name()));
    }
    progress.finish_and_clear();
    let (records, texts): (Vec<Value>, Vec<String>) = parts.into_iter().unzip();
    let record: Map<_, _> =
        records.iter().filter_map(Value::as_object).flat_map(Map::clone).collect();
    output.print(&record, texts.join("\n\n"));
    Ok(Exit::Fine)
}

fn describe_speed(speed: &Speed, programs: u64) -> (Value, String) {
    let Speed { baseline, all_devices, default, modules, modules_on_drivers, .. } = speed;
    let ways = [baseline, all_devices, default];
    let row = |name: &str, cell: &dyn Fn(&Costs) -> String| {
        let [baseline, all_devices, default] = ways.map(cell);
        [name.into(), baseline, all_devices, default]
    };
    let each = |seconds: f64| format!("{:8.1}", 1000.0 * seconds / programs as f64);
    let percent = |share: f64| format!("{:7.1}%", 100.0 * share);
    let speedup = |costs: &Costs| baseline.total / costs.total;
    let mut rows =
        vec![["CPU ms per program", "baseline", "all devices", " default"].map(String::from)];
    for stage in ways.iter().flat_map(|costs| costs.stages.keys()).collect::<BTreeSet<_>>() {
        rows.push(row(stage, &|costs| each(costs.stages.get(stage).copied().unwrap_or(0.0))));
    }
    rows.push(row("total", &|costs| each(costs.total)));
    for (task, _) in default.tasks.iter().filter(|&(_, &seconds)| seconds > 0.0) {
        rows.push(row(&format!("  {task}"), &|costs| each(costs.tasks[task])));
    }
    rows.extend([
        row("speedup", &|costs| format!("{:8.2}", speedup(costs))),
        row("our own code", &|costs| percent(costs.own_share())),
        row("the generator", &|costs| percent(costs.generator_share())),
    ]);
    let peak_memory = process::own_usage().peak_memory;
    let text = format!(
        "{}\nBy default the drivers got {modules_on_drivers} of {modules} modules. Peak memory: {} MB",
        table(&rows),
        peak_memory / 1_000_000
    );
    let record = json!({
        "speedup": speedup(all_devices),
        "speedup_default": speedup(default),
        "own_share": default.own_share(),
        "generator_share": default.generator_share(),
        "peak_memory_bytes": peak_memory,
        "modules": modules,
        "modules_on_drivers": modules_on_drivers,
        "differing_modules": speed.differing_modules,
        "cpu_seconds": { "baseline": baseline, "all_devices": all_devices, "default": default },
    });
    (record, text)
}

fn describe_detection(detection: &Detection, compiler: &str) -> (Value, String) {
    let record = json!({ "detection": detection.share(), "mutants": detection });
    let Some(share) = detection.share() else {
        return (record, format!("{compiler} gave no right module to alter; try more --programs"));
    };
    let Detection { tried, changed_outputs, faulted, kinds } = detection;
    let mut kinds: Vec<_> = kinds.iter().collect();
    kinds.sort_by_key(|(_, kind)| Reverse(kind.survived));
    let rows = kinds.iter().take(SURVIVING_KINDS_SHOWN).filter_map(|(change, kind)| {
        Some([
            change.to_string(),
            format!("{} of {}", kind.survived, kind.tried),
            kind.example.clone()?,
        ])
    });
    let heading = ["change", "unnoticed", "for example"].map(String::from);
    let text = format!(
        "Detection: {:.1}% of {tried} altered instructions in {compiler}'s modules \
         ({changed_outputs} changed the outputs, {faulted} hung or went undefined)\n{}",
        100.0 * share,
        table(&[heading].into_iter().chain(rows).collect::<Vec<_>>())
    );
    (record, text)
}
