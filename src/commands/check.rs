//! `check`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use hlslsmith_harness::device::Device;
use hlslsmith_harness::spirv::{Invalid, Validator, words_of};
use hlslsmith_harness::toolchain::Toolchain;
use hlslsmith_harness::worker::Warmth;
use hlslsmith_hlsl::case::ReadCase;
use hlslsmith_triage::failure::Failure;
use hlslsmith_triage::lab::{CPU, Lab, Trial, has_lit_feature};
use hlslsmith_triage::signature::signature;
use hlslsmith_triage::subject::{Meaning, Subject};
use hlslsmith_triage::symptom::symptom;
use hlslsmith_triage::verdict::{Blame, Run, Verdict};
use rayon::prelude::*;
use serde::Serialize;

use super::options::{Jobs, ToolchainArgs};
use crate::inputs::{self, has_extension};
use crate::output::{Exit, Output, table, warn};

const MAX_MODULE_BYTES: u64 = 256 << 20;

/// Run .test and .hlsl files on every compiler and device, and validate .spv files
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hlslsmith check --compiler clang --device lavapipe my.test")]
pub struct Args {
    /// Files, or folders to search
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Chooses the inputs of a bare .hlsl file
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// For `git bisect run`: exit with 125 where it cannot be told whether the files pass
    #[arg(long)]
    bisect: bool,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    toolchain: ToolchainArgs,
}

#[derive(Default, Serialize)]
struct Record {
    file: String,
    error: Option<String>,
    runs: Vec<Row>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Row {
    /// `None` for a `.spv` file.
    compiler: Option<String>,
    device: Option<String>,
    verdict: Verdict,
    blame: Option<Blame>,
    signature: Option<String>,
    message: String,
    /// The condition of the `XFAIL` line that applies.
    xfail: Option<String>,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    match check_all(&args, output) {
        Err(error) if args.bisect => {
            eprintln!("cannot tell: {error:#}");
            Ok(Exit::CannotTell)
        }
        exit => exit,
    }
}

fn check_all(args: &Args, output: Output) -> Result<Exit> {
    let files = inputs::files(&args.files, &["test", "hlsl", "spv"])?;
    let is_module = |path: &PathBuf| has_extension(path, "spv");
    let lab =
        files.iter().any(|path| !is_module(path)).then(|| args.toolchain.open()).transpose()?;
    let validator = Toolchain::open_validator(&args.toolchain.options()?)?;
    let check = |path: &PathBuf| {
        let record = match &lab {
            Some(lab) if !is_module(path) => check_source(lab, path, args.seed),
            _ => check_module(&validator, path),
        };
        record.map(|record| Record { file: path.display().to_string(), ..record })
    };
    let pool = args.jobs.pool()?;
    let mut exit = Exit::Fine;
    // Batches keep the output in order and flowing.
    for batch in files.chunks(8 * args.jobs.count()) {
        for record in pool.install(|| batch.par_iter().map(check).collect::<Result<Vec<_>>>())? {
            exit = exit.max(record.exit(args.bisect));
            output.print(&record, record.text());
        }
    }
    lab.iter().flat_map(|lab| &lab.toolchain.devices).filter_map(Device::retirement).for_each(warn);
    Ok(exit)
}

fn check_source(lab: &Lab, path: &Path, seed: u64) -> Result<Record> {
    let cases = match inputs::cases(path, seed, Some(lab)) {
        Ok(cases) => cases,
        Err(error) => return Ok(Record::failed(error)),
    };
    let mut record = Record::default();
    for ReadCase { case, notes, source_line } in cases {
        let subject = Subject::of(case);
        let trials = lab.examine(&subject)?;
        record.notes.extend(notes);
        record.error = record.error.or_else(|| why_it_cannot_run(&subject, &trials, source_line));
        for trial in &trials {
            record.runs.extend(shown_runs(lab, trial).map(|run| row(lab, trial, run, &subject)));
        }
    }
    Ok(record)
}

/// `cpu` speaks unasked only where no chosen device could.
fn shown_runs<'a>(lab: &Lab, trial: &'a Trial) -> impl Iterator<Item = &'a Run> {
    let on_driver = |run: &Run| run.device.as_deref() != Some(CPU);
    let shows_cpu = lab.shows_cpu
        || !trial.runs().any(|run| on_driver(run) && run.verdict != Verdict::Unsupported);
    trial.runs().filter(move |run| shows_cpu || on_driver(run))
}

fn why_it_cannot_run(subject: &Subject, trials: &[Trial], source_line: usize) -> Option<String> {
    let mut runs = trials.iter().flat_map(Trial::runs);
    if trials.iter().flat_map(Trial::runs).any(|run| run.device.is_some()) {
        return None;
    }
    let by_reflection = trials.iter().find_map(|trial| trial.misbound.clone());
    match &subject.meaning {
        Meaning::IllFormed(refusal) if runs.all(|run| run.verdict == Verdict::Rejected) => {
            let line = refusal
                .line(&subject.case.source)
                .map(|line| format!("line {}: ", source_line + line - 1));
            Some(format!("{}{refusal}", line.unwrap_or_default()))
        }
        Meaning::Misbound(mismatch) => by_reflection.or(Some(mismatch.clone())),
        _ => by_reflection,
    }
}

fn row(lab: &Lab, trial: &Trial, run: &Run, subject: &Subject) -> Row {
    let device = run.device.as_deref().and_then(|name| lab.device(name));
    let xfail = subject
        .case
        .annotations
        .expected_failure(|name| has_lit_feature(trial.compiler, device, name));
    Row {
        compiler: Some(run.compiler.clone()),
        device: run.device.clone(),
        verdict: run.verdict,
        blame: run.blame,
        signature: run
            .verdict
            .is_fault()
            .then(|| signature(Failure::of(run).culprit(), run.verdict, &run.symptom, &[])),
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
    let signature = blame.map(|_| signature("module", verdict, &symptom(&message), &[]));
    let row = Row { compiler: None, device: None, verdict, blame, signature, message, xfail: None };
    Ok(Record { runs: vec![row], ..Record::default() })
}

impl Record {
    fn failed(error: impl ToString) -> Self {
        Self { error: Some(error.to_string()), ..Self::default() }
    }

    fn exit(&self, bisect: bool) -> Exit {
        let any = |test: fn(Verdict) -> bool| self.runs.iter().any(|row| test(row.verdict));
        match (self.error.is_some(), bisect) {
            (true, true) => Exit::CannotTell,
            (true, false) => Exit::BadInput,
            _ if any(Verdict::is_fault) => Exit::Fault,
            (_, true) if !any(|verdict| verdict == Verdict::Ok) => Exit::CannotTell,
            _ => Exit::Fine,
        }
    }

    fn text(&self) -> String {
        let cells = |row: &Row| {
            let name = |name: &Option<String>| name.clone().unwrap_or_else(|| "-".into());
            let blame = row.blame.map(|blame| format!("blame: {blame}; ")).unwrap_or_default();
            let xfail = row
                .xfail
                .as_ref()
                .map(|condition| format!(" (XFAIL: {condition})"))
                .unwrap_or_default();
            let message = row.message.lines().next().unwrap_or_default();
            [
                format!("  {}", name(&row.compiler)),
                name(&row.device),
                format!("{}{xfail}", row.verdict),
                blame + message,
            ]
        };
        let mut lines = vec![self.file.clone()];
        lines.extend(self.error.iter().map(|error| format!("  error: {error}")));
        lines.extend(self.notes.iter().map(|note| format!("  note: {note}")));
        if !self.runs.is_empty() {
            lines.push(table(&self.runs.iter().map(cells).collect::<Vec<_>>()));
        }
        lines.join("\n")
    }
}
