//! Reduces the most serious fault of a user's file.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use hlslsmith_difftest::{
    Blame, Drivers, Effort, Failure, Reproducer, Run, Runner, TestCase, Verdict, flaky,
};
use hlslsmith_harness::{process, toolchain};
use hlslsmith_hlsl::case::Case;
use hlslsmith_reduce::{Options, Validity};
use hlslsmith_triage::measure::Measured;
use hlslsmith_triage::signature::{Keys, signature_line};
use rayon::ThreadPool;

use crate::check::why_it_is_no_shader;
use crate::inputs::{self, Request};
use crate::stderr::warn;

pub struct Reduced {
    pub source: String,
    pub run: Run,
    pub signature: String,
    pub compiles: usize,
    /// Those that show the fault.
    pub devices: Vec<String>,
    pub passes: Vec<String>,
    /// How the case at [`twin_path`] differs, if one was written.
    pub twin: Option<String>,
}

pub fn twin_path(out: &Path) -> PathBuf {
    out.with_extension("twin.test")
}

pub fn reduce_file(
    file: &Path,
    out: &Path,
    request: &Request,
    options: &toolchain::Options,
    pool: &ThreadPool,
) -> Result<Reduced> {
    let twin_path = twin_path(out);
    let input = fs::canonicalize(file).ok();
    let is_input = |path: &Path| input.is_some() && fs::canonicalize(path).ok() == input;
    ensure!(
        !is_input(out) && !is_input(&twin_path),
        "the input file would be overwritten; choose another --out"
    );
    let runner = Runner::open(options)?;
    let (test, run) = most_serious_fault(&runner, file, request)?;
    let (run, looks) = commonest_crash(&runner, &test, run)?;
    let failure = Failure::of(&run);
    let reproducer = Reproducer::new(&runner, &failure).expect("it failed in this runner");

    write(out, &test.case)?;
    eprintln!("reducing {}", failure.class());

    process::catch_interrupts();
    let options = Options {
        width: pool.current_num_threads(),
        should_stop: &process::interrupted,
        // So that Ctrl-C keeps the work. The last write reports what goes wrong here.
        on_improvement: &|case| drop(write(out, case)),
        ..Options::default()
    };
    let reduction = pool.install(|| reproducer.reduce(&test.case, options))??;
    write(out, &reduction.case)?;
    let reduced = TestCase::of_file(reduction.case);
    let Some(Measured { signature, .. }) = Measured::of(reproducer, &reduced)? else {
        write(out, &test.case)?;
        bail!(
            "the reduced case does not fail in fresh processes, so {} holds the original",
            out.display()
        );
    };
    let Keys { component, passes, .. } = signature.keys.unwrap_or_default();
    let run = Run { component, ..run };
    if !reduction.finished {
        warn("reduction stopped early; reducing the result again may shrink it further");
    }
    if reduction.validity == Validity::Text {
        warn(
            "our front end does not take the source, so it was reduced as text and may not be valid HLSL",
        );
    }
    let devices = devices_that_show_it(&reproducer, &reduced)?;
    let trigger = signature.trigger.unwrap_or_default().names();
    let signature =
        signature_line(None, failure.culprit(), run.verdict, &failure.symptom, &trigger);
    reduction.twin.iter().try_for_each(|twin| write(&twin_path, &twin.case))?;
    let (compiles, twin) =
        (reduction.compiles + looks, reduction.twin.map(|twin| twin.description));
    Ok(Reduced { source: reduced.case.source, run, signature, compiles, devices, passes, twin })
}

/// A compiler's fault is reduced with no driver in the loop, so this is its confirmation.
fn devices_that_show_it(reproducer: &Reproducer, test: &TestCase) -> Result<Vec<String>> {
    if !reproducer.failure.verdict.needs_execution() {
        return Ok(Vec::new());
    }
    let trial = reproducer.runner.trial(
        reproducer.compiler,
        test,
        Drivers::All,
        reproducer.earlier_stages(),
        Effort::Thorough,
    )?;
    let alike = trial.summary().into_iter().filter(|run| run.verdict == reproducer.failure.verdict);
    Ok(alike.filter_map(|run| Some(run.device.as_ref()?.to_string())).collect())
}

/// A memory error in a compiler ends in one of several crashes, or now and then in a hang. The
/// commonest is the one that can be reduced. Also gives the number of compiles that it took.
fn commonest_crash(runner: &Runner, test: &TestCase, first: Run) -> Result<(Run, usize)> {
    let is_fatal =
        |run: &Run| matches!(run.verdict, Verdict::CompilerCrash | Verdict::CompilerHang);
    let Some(compiler) = runner.compiler(&first.compiler).filter(|_| is_fatal(&first)) else {
        return Ok((first, 0));
    };
    let mut crashes = vec![first];
    for _ in 0..flaky::TRIES {
        let trial = runner.compile(compiler, &test.case, Effort::Quick)?;
        crashes.extend(trial.runs().filter(|run| is_fatal(run)).cloned());
    }
    let count = |crash: &Run| crashes.iter().filter(|it| it.symptom == crash.symptom).count();
    let usual = crashes.iter().rev().max_by_key(|crash| count(crash)).expect("the first is there");
    Ok((usual.clone(), flaky::TRIES as usize))
}

/// One with a culprit comes before any without.
pub fn most_serious_fault(
    runner: &Runner,
    path: &Path,
    request: &Request,
) -> Result<(TestCase, Run)> {
    let file = path.display();
    for read in inputs::cases(path, request).with_context(|| file.to_string())? {
        let test = TestCase::of_file(read.case);
        let trials = runner.examine(&test)?;
        if let Some(error) = why_it_is_no_shader(&test, &trials, &read.lines) {
            bail!("{file}: {error}");
        }
        let earliest =
            |trial| Failure::all_in(trial).into_iter().filter_map(move |it| it.seen_in(trial));
        let faults = trials.iter().flat_map(earliest).map(|seen| &seen.run);
        if let Some(run) = faults.min_by_key(|run| (run.blame == Some(Blame::Unknown), run.verdict))
        {
            return Ok((test, run.clone()));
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
