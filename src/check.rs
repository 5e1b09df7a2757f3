//! Takes the user's files through every compiler and device.

use std::path::{Path, PathBuf};

use anyhow::Result;
use hlslsmith_difftest::{
    Blame, BlameReason, Component, DeviceId, Failure, Reference, Run, Runner, TestCase, Trial,
    Verdict, front_end, symptom,
};
use hlslsmith_harness::device::Device;
use hlslsmith_harness::include::{LineMap, NOT_INCLUDED};
use hlslsmith_harness::spirv::{Invalid, Validator, words_of};
use hlslsmith_harness::toolchain::{Options, Toolchain};
use hlslsmith_harness::worker::Warmth;
use hlslsmith_hlsl::case::{Case, ShaderStage};
use hlslsmith_triage::signature::signature_line;
use rayon::ThreadPool;
use rayon::prelude::*;
use serde::Serialize;

use crate::inputs::{self, Input, Request, has_extension};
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
    /// `None` for a library too.
    pub entry: Option<String>,
    pub profile: Option<String>,
    /// Whether the compiler made valid code, whatever became of that.
    pub validated: bool,
    /// Whether being valid is all that is asked of the code.
    #[serde(skip)]
    pub is_compile_only: bool,
    /// Which of the file's cases it is of.
    #[serde(skip)]
    pub case: usize,
}

impl Record {
    fn failed(error: impl ToString) -> Self {
        Self { error: Some(error.to_string()), ..Self::default() }
    }
}

/// Gives `show` a record for each file, in order.
pub fn check(
    paths: &[PathBuf],
    request: &Request,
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
            Some(runner) if !is_module(path) => check_source(runner, path, request),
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

fn check_source(runner: &Runner, path: &Path, request: &Request) -> Result<Record> {
    let cases = match inputs::cases(path, request) {
        Ok(cases) => cases,
        Err(error) => return Ok(Record::failed(error)),
    };
    let mut record = Record::default();
    for (number, Input { case, notes, lines }) in cases.into_iter().enumerate() {
        let test = TestCase::of_file(case);
        let trials = runner.examine(&test)?;
        let new: Vec<_> = notes.into_iter().filter(|it| !record.notes.contains(it)).collect();
        record.notes.extend(new);
        if let Some(error) = why_it_is_no_shader(&test, &trials, &lines) {
            record.error.get_or_insert(error);
            continue;
        }
        record.error = record.error.or_else(|| trials.iter().find_map(|it| it.past_limit.clone()));
        record.error = record.error.or_else(|| missing_include(&trials));
        record.error = record.error.or_else(|| why_it_cannot_run(&test, &trials));
        for trial in &trials {
            let runs = shown_runs(runner, trial);
            record.runs.extend(runs.iter().map(|run| row(runner, trial, run, &test, number)));
        }
    }
    Ok(record)
}

/// The first error, if no compiler takes the source and nothing says that one should.
pub fn why_it_is_no_shader(test: &TestCase, trials: &[Trial], lines: &LineMap) -> Option<String> {
    let is_refusal = |run: &Run| matches!(run.verdict, Verdict::Rejected | Verdict::Unsupported);
    let takes = |trial: &Trial| trial.accepted() && !trial.cites_rule_of_the_stage();
    let runs = || trials.iter().flat_map(Trial::runs);
    if trials.iter().any(takes)
        || runs().any(|run| !is_refusal(run) || run.blame == Some(Blame::Compiler))
    {
        return None;
    }
    let rejects = |trial: &&Trial| trial.runs().any(|run| run.verdict == Verdict::Rejected);
    let by_rule = trials.iter().find(|trial| trial.cites_rule_of_the_stage());
    let trial = by_rule.or(trials.iter().find(rejects))?;
    // The compilers that were not chosen are asked only after a refusal by DXC or clang.
    let is_refused_by_all = (trials.iter().filter(|trial| trial.compiler.kind.is_reference()))
        .flat_map(Trial::runs)
        .any(|run| run.reason == Some(BlameReason::NobodyAccepts));
    let Case { source, flags, pipeline, .. } = &test.case;
    match (&test.reference, front_end(&test.case)) {
        (Reference::IllFormed(refusal), _) if flags.stage() == ShaderStage::Compute => {
            return Some(inputs::describe(refusal, &test.case, lines));
        }
        _ if by_rule.is_some() || is_refused_by_all => {}
        (_, Ok((_, checked))) if checked.has_entry(&pipeline.entry) => return None,
        _ => {}
    }
    let offset = trial.compiler.kind.error_offsets(source, &trial.log).into_iter().next();
    let line = offset.map(|at| 1 + source.bytes().take(at).filter(|&it| it == b'\n').count());
    let place = line.map(|line| format!("{}: ", lines.describe(line))).unwrap_or_default();
    Some(format!(
        "{place}{} ({} refuses it as {}, and no compiler takes it; correct the source, or give -D, -E, -T or -HV)",
        trial.runs().next()?.message,
        trial.compiler.name,
        flags.profile
    ))
}

/// One that only some compilers get to.
fn missing_include(trials: &[Trial]) -> Option<String> {
    let mut runs = trials.iter().flat_map(Trial::runs);
    let run =
        runs.find(|it| it.verdict == Verdict::Rejected && it.message.ends_with(NOT_INCLUDED))?;
    Some(format!("{}, and {} needs it: name its folder with -I", run.message, run.compiler))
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

fn why_it_cannot_run(test: &TestCase, trials: &[Trial]) -> Option<String> {
    let by_reflection = trials.iter().find_map(|trial| trial.misbound.clone());
    // Only SPIR-V is reflected, so other code gets as far as the interpreter with any pipeline.
    let is_bound =
        |trial: &&Trial| trial.spirv.is_some() || trial.executed() && by_reflection.is_none();
    if trials.iter().filter(is_bound).flat_map(Trial::runs).any(|run| run.device.is_some()) {
        return None;
    }
    match &test.reference {
        Reference::Misbound(mismatch) => by_reflection.or(Some(mismatch.clone())),
        _ => by_reflection,
    }
}

fn row(runner: &Runner, trial: &Trial, run: &Run, test: &TestCase, case: usize) -> Row {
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
        entry: Some(test.case.pipeline.entry.clone()).filter(|name| !name.is_empty()),
        profile: Some(test.case.flags.profile.clone()),
        validated: trial.is_validated(),
        is_compile_only: test.case.is_compile_only(),
        case,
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
        entry: None,
        profile: None,
        validated: verdict == Verdict::Ok,
        is_compile_only: false,
        case: 0,
    };
    Ok(Record { runs: vec![row], ..Record::default() })
}
