//! `reduce`.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use hlslsmith_harness::process;
use hlslsmith_hlsl::case::Case;
use hlslsmith_triage::failure::{Failure, Inquiry};
use hlslsmith_triage::lab::Lab;
use hlslsmith_triage::reduce::Options;
use hlslsmith_triage::signature::signature;
use hlslsmith_triage::subject::Subject;
use hlslsmith_triage::trigger::Trigger;
use serde_json::json;

use super::options::{Jobs, ToolchainArgs};
use crate::inputs;
use crate::output::{Exit, Output, warn};

/// Find the smallest case that fails in the same way
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hlslsmith reduce --compiler clang crash.hlsl -o small.test")]
pub struct Args {
    /// A .test or .hlsl file. Of several faults, the most serious is kept
    file: PathBuf,
    /// Where to write the result. A twin that passes goes beside it, as OUT.twin.test
    #[arg(long, short, value_name = "OUT.test")]
    out: PathBuf,
    /// Chooses the inputs of a bare .hlsl file
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    toolchain: ToolchainArgs,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let started = Instant::now();
    let lab = args.toolchain.open()?;
    let (subject, failure) = most_serious_failure(&lab, &args)?;
    let inquiry = Inquiry::new(&lab, &failure).expect("it failed in this lab");
    let same_file = fs::canonicalize(&args.out).ok() == fs::canonicalize(&args.file).ok();
    ensure!(!same_file, "--out is the input file, which would be lost; choose another");
    write(&args.out, &subject.case)?;
    eprintln!("reducing {}", failure.class());

    process::catch_interrupts();
    let options = Options {
        width: args.jobs.count(),
        should_stop: &process::interrupted,
        // So that Ctrl-C keeps the work. The last write reports what goes wrong here.
        on_improvement: &|case| drop(write(&args.out, case)),
        ..Options::default()
    };
    let reduction = args.jobs.pool()?.install(|| inquiry.reduce(&subject.case, options))??;
    write(&args.out, &reduction.case)?;
    let reduced = Subject::of(reduction.case);
    if inquiry.confirm(&reduced)?.is_none() {
        write(&args.out, &subject.case)?;
        bail!(
            "the reduced case does not fail in fresh processes, so {} holds the original",
            args.out.display()
        );
    }
    if !reduction.finished {
        warn("reduction stopped early; reducing the result again may shrink it further");
    }
    let stage = inquiry.stage(&reduced)?;
    let trigger = Trigger::of(reduced.features.iter().copied()).names();
    let signature = signature(failure.culprit(), failure.verdict, &failure.symptom, &trigger);
    let (compiles, seconds) = (reduction.compiles, started.elapsed().as_secs_f64());

    let mut text = format!("{}\n\n{signature}\n", reduced.case.source.trim());
    text.extend(stage.iter().map(|stage| format!("stage: {stage}\n")));
    if let Some(twin) = &reduction.twin {
        let path = args.out.with_extension("twin.test");
        write(&path, &twin.case)?;
        text += &format!("{}: {}\n", path.display(), twin.description);
    }
    text += &format!("wrote {} after {compiles} compiles in {seconds:.1} s", args.out.display());
    let twin = reduction.twin.map(|twin| twin.description);
    let record = json!({
        "verdict": failure.verdict, "signature": signature, "compiles": compiles, "seconds": seconds,
        "compiler": failure.compiler, "stage": stage, "twin": twin,
    });
    output.print(&record, text);
    Ok(Exit::Fine)
}

fn most_serious_failure(lab: &Lab, args: &Args) -> Result<(Subject, Failure)> {
    let file = args.file.display();
    for read in inputs::cases(&args.file, args.seed, Some(lab)).with_context(|| file.to_string())? {
        let subject = Subject::of(read.case);
        let trials = lab.examine(&subject)?;
        if let Some(failure) =
            trials.iter().flat_map(Failure::all_in).min_by_key(|failure| failure.verdict)
        {
            return Ok((subject, failure));
        }
        if let Some(mismatch) = trials.iter().find_map(|trial| trial.misbound.as_ref()) {
            bail!("{file}: {mismatch}");
        }
    }
    bail!("{file} does not fail on these compilers and devices; `hlslsmith check` shows its runs")
}

fn write(path: &Path, case: &Case) -> Result<()> {
    fs::write(path, case.to_test_file())
        .with_context(|| format!("cannot write {}; choose another --out", path.display()))
}
