//! `reduce`.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use hlslsmith_harness::process;
use hlslsmith_hlsl::case::Case;
use hlslsmith_triage::failure::{Failure, Inquiry};
use hlslsmith_triage::lab::{Care, Lab, Reach, Trial};
use hlslsmith_triage::reduce::{Options, Validity};
use hlslsmith_triage::signature::signature;
use hlslsmith_triage::subject::Subject;
use hlslsmith_triage::verdict::{Blame, Run, Verdict};
use serde_json::json;

use super::options::{Jobs, ToolchainArgs};
use crate::inputs;
use crate::output::{Exit, Output, warn};

const LOOKS_AT_A_CRASH: usize = 6;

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
    let twin_path = args.out.with_extension("twin.test");
    let input = fs::canonicalize(&args.file).ok();
    let is_input = |path: &Path| input.is_some() && fs::canonicalize(path).ok() == input;
    ensure!(
        !is_input(&args.out) && !is_input(&twin_path),
        "the input file would be overwritten; choose another --out"
    );
    let lab = args.toolchain.open()?;
    let (subject, run) = most_serious_fault(&lab, &args)?;
    let (run, looks) = usual_face(&lab, &subject, run)?;
    let failure = Failure::of(&run);
    let inquiry = Inquiry::new(&lab, &failure).expect("it failed in this lab");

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
    if reduction.validity == Validity::Text {
        warn(
            "our front end does not take the source, so it was reduced as text and may not be valid HLSL",
        );
    }
    let stage = inquiry.stage(&reduced)?;
    let devices = devices_that_show_it(&inquiry, &reduced)?;
    let trigger = failure.trigger(&reduced).names();
    let signature = signature(failure.culprit(), run.verdict, &failure.symptom, &trigger);
    let (compiles, seconds) = (reduction.compiles + looks, started.elapsed().as_secs_f64());

    let mut text = format!("{}\n\n{signature}\n", reduced.case.source.trim());
    if !devices.is_empty() {
        text += &format!("fails on: {}\n", devices.join(", "));
    }
    text.extend(stage.iter().map(|stage| format!("stage: {stage}\n")));
    if let Some(twin) = &reduction.twin {
        write(&twin_path, &twin.case)?;
        text += &format!("{}: {}\n", twin_path.display(), twin.description);
    }
    text += &format!("wrote {} after {compiles} compiles in {seconds:.1} s", args.out.display());
    let twin = reduction.twin.map(|twin| twin.description);
    let record = json!({
        "verdict": run.verdict, "signature": signature, "compiles": compiles, "seconds": seconds,
        "compiler": run.compiler, "blame": run.blame, "devices": devices, "stage": stage, "twin": twin,
    });
    output.print(&record, text);
    Ok(Exit::Fine)
}

/// A compiler's fault is reduced with no driver in the loop, so this is its confirmation.
fn devices_that_show_it(inquiry: &Inquiry, subject: &Subject) -> Result<Vec<String>> {
    if !inquiry.failure.verdict.needs_execution() {
        return Ok(Vec::new());
    }
    let trial = inquiry.lab.trial(inquiry.compiler, subject, Reach::All, Care::Thorough)?;
    let alike = trial.runs().filter(|run| run.verdict == inquiry.failure.verdict);
    Ok(alike.filter_map(|run| run.device.clone()).collect())
}

/// A memory error in a compiler ends in one of several crashes, or now and then in a hang. The
/// commonest is the one that can be reduced. Also gives the number of compiles that it took.
fn usual_face(lab: &Lab, subject: &Subject, first: Run) -> Result<(Run, usize)> {
    let is_fatal =
        |run: &Run| matches!(run.verdict, Verdict::CompilerCrash | Verdict::CompilerHang);
    let Some(compiler) = lab.compiler(&first.compiler).filter(|_| is_fatal(&first)) else {
        return Ok((first, 0));
    };
    let mut faces = vec![first];
    for _ in 0..LOOKS_AT_A_CRASH {
        let trial = lab.build(compiler, &subject.case, Care::Quick)?;
        faces.extend(trial.runs().filter(|run| is_fatal(run)).cloned());
    }
    let count = |face: &Run| faces.iter().filter(|it| it.symptom == face.symptom).count();
    let usual = faces.iter().rev().max_by_key(|face| count(face)).expect("the first is there");
    Ok((usual.clone(), LOOKS_AT_A_CRASH))
}

/// One with a culprit comes before any without.
fn most_serious_fault(lab: &Lab, args: &Args) -> Result<(Subject, Run)> {
    let file = args.file.display();
    for read in inputs::cases(&args.file, args.seed, Some(lab)).with_context(|| file.to_string())? {
        let subject = Subject::of(read.case);
        let trials = lab.examine(&subject)?;
        let faults = trials.iter().flat_map(Trial::faults).map(|seen| &seen.run);
        if let Some(run) = faults.min_by_key(|run| (run.blame == Some(Blame::Unknown), run.verdict))
        {
            return Ok((subject, run.clone()));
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
