//! Takes the user's files through every compiler and device.

use std::path::{Path, PathBuf};

use anyhow::Result;
use hlslsmith_difftest::{
    Blame, Component, DeviceId, Failure, Reference, Run, Runner, TestCase, Trial, Verdict, symptom,
};
use hlslsmith_harness::device::Device;
use hlslsmith_harness::spirv::{Invalid, Validator, words_of};
use hlslsmith_harness::toolchain::{Options, Toolchain};
use hlslsmith_harness::worker::Warmth;
use hlslsmith_hlsl::case::ReadCase;
use hlslsmith_triage::signature::signature_line;
use rayon::ThreadPool;
use rayon::prelude::*;
use serde::Serialize;

use crate::inputs::{self, has_extension};
use crate::stderr::warn;

const MAX_MODULE_BYTES: u64 = 256 << 20;

#[derive(Default, Serialize)]
pub struct Record {
    pub file: String,
    pub error: Option<String>,
    pub runs: Vec<Row>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct Row {
    /// `None` for a `.spv` file.
    pub compiler: Option<String>,
    pub device: Option<DeviceId>,
    pub verdict: Verdict,
    pub blame: Option<Blame>,
    pub component: Option<Component>,
    pub signature: Option<String>,
    pub message: String,
    /// The condition of the `XFAIL` line that applies.
    pub xfail: Option<String>,
}

impl Record {
    fn failed(error: impl ToString) -> Self {
        Self { error: Some(error.to_string()), ..Self::default() }
    }
}

/// Gives `show` a record for each file, in order. `seed` chooses the inputs of bare shaders.
pub fn check(
    paths: &[PathBuf],
    seed: u64,
    options: &Options,
    pool: &ThreadPool,
    show: &mut dyn FnMut(Record),
) -> Result<()> {
    let files = inputs::files(paths, &["test", "hlsl", "spv"])?;
    let is_module = |path: &PathBuf| has_extension(path, "spv");
    let runner =
        files.iter().any(|path| !is_module(path)).then(|| Runner::open(options)).transpose()?;
    let validator = Toolchain::open_validator(options)?;
    let check = |path: &PathBuf| {
        let record = match &runner {
            Some(runner) if !is_module(path) => check_source(runner, path, seed),
            _ => check_module(&validator, path),
        };
        record.map(|record| Record { file: path.display().to_string(), ..record })
    };
    // Batches keep the output in order and flowing.
    for batch in files.chunks(8 * pool.current_num_threads()) {
        let records = pool.install(|| batch.par_iter().map(check).collect::<Result<Vec<_>>>())?;
        records.into_iter().for_each(&mut *show);
    }
    runner
        .iter()
        .flat_map(|it| &it.toolchain.devices)
        .filter_map(Device::retirement)
        .for_each(warn);
    Ok(())
}

fn check_source(runner: &Runner, path: &Path, seed: u64) -> Result<Record> {
    let cases = match inputs::cases(path, seed, Some(runner)) {
        Ok(cases) => cases,
        Err(error) => return Ok(Record::failed(error)),
    };
    let mut record = Record::default();
    for ReadCase { case, notes, source_line } in cases {
        let test = TestCase::of(case);
        let trials = runner.examine(&test)?;
        record.notes.extend(notes);
        record.error = record.error.or_else(|| trials.iter().find_map(|it| it.past_limit.clone()));
        record.error = record.error.or_else(|| why_it_cannot_run(&test, &trials, source_line));
        for trial in &trials {
            record
                .runs
                .extend(shown_runs(runner, trial).iter().map(|run| row(runner, trial, run, &test)));
        }
    }
    Ok(record)
}

/// `cpu` speaks unasked only where no chosen device could.
fn shown_runs(runner: &Runner, trial: &Trial) -> Vec<Run> {
    let mut runs = trial.summary();
    let drivers_speak =
        runs.iter().any(|run| run.driver().is_some() && run.verdict != Verdict::Unsupported);
    if drivers_speak && !runner.devices().shows_cpu {
        runs.retain(|run| !run.is_on_cpu() || run.early_stage.is_some());
    }
    runs
}

fn why_it_cannot_run(test: &TestCase, trials: &[Trial], source_line: usize) -> Option<String> {
    let mut runs = trials.iter().flat_map(Trial::runs);
    let by_reflection = trials.iter().find_map(|trial| trial.misbound.clone());
    // Only SPIR-V is reflected, so other code gets as far as the interpreter with any pipeline.
    let is_bound =
        |trial: &&Trial| trial.spirv.is_some() || trial.executed() && by_reflection.is_none();
    if trials.iter().filter(is_bound).flat_map(Trial::runs).any(|run| run.device.is_some()) {
        return None;
    }
    match &test.reference {
        Reference::IllFormed(refusal) if runs.all(|run| run.verdict == Verdict::Rejected) => {
            let line = refusal
                .line(&test.case.source)
                .map(|line| format!("line {}: ", source_line + line - 1));
            Some(format!("{}{refusal}", line.unwrap_or_default()))
        }
        Reference::Misbound(mismatch) => by_reflection.or(Some(mismatch.clone())),
        _ => by_reflection,
    }
}

fn row(runner: &Runner, trial: &Trial, run: &Run, test: &TestCase) -> Row {
    let device = runner.devices().executor(run.device.as_ref());
    let xfail =
        test.case.annotations.expected_failure(|name| device.satisfies(&trial.compiler, name));
    Row {
        compiler: Some(run.compiler.clone()),
        device: run.device.clone(),
        verdict: run.verdict,
        blame: run.blame,
        component: run.component.filter(|_| run.blame != Some(Blame::Unknown)),
        signature: run.verdict.is_fault().then(|| {
            signature_line(None, Failure::of(run).culprit(), run.verdict, &run.symptom, &[])
        }),
        message: run.message.clone(),
        xfail: xfail.map(|xfail| xfail.condition.to_string()),
    }
}

fn check_module(validator: &Validator, path: &Path) -> Result<Record> {
    if path.metadata().is_ok_and(|file| file.len() > MAX_MODULE_BYTES) {
        return Ok(Record::failed(format!("a module may have at most {MAX_MODULE_BYTES} bytes")));
    }
    let words = match std::fs::read(path).map(|bytes| words_of(&bytes)) {
        Ok(Ok(words)) => words,
        Ok(Err(malformed)) => return Ok(Record::failed(malformed)),
        Err(error) => return Ok(Record::failed(format!("cannot read it: {error}"))),
    };
    let (verdict, message) = match validator.validate(&words, Warmth::Fresh)? {
        Ok(_) => (Verdict::Ok, String::new()),
        Err(Invalid::Undecided(reason)) => return Ok(Record::failed(reason)),
        Err(invalid) => (Verdict::InvalidSpirv, invalid.to_string()),
    };
    let blame = verdict.is_fault().then_some(Blame::Compiler);
    let signature = blame.map(|_| signature_line(None, "module", verdict, &symptom(&message), &[]));
    let row = Row {
        compiler: None,
        device: None,
        verdict,
        blame,
        component: None,
        signature,
        message,
        xfail: None,
    };
    Ok(Record { runs: vec![row], ..Record::default() })
}
