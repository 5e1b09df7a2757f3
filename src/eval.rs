//! Runs the user's files on the HLSL interpreter alone.

use std::path::Path;

use hlslsmith_difftest::{front_end, why_not_run};
use hlslsmith_harness::preprocessor;
use hlslsmith_hlsl::case::{Case, Outputs};
use hlslsmith_hlsl::diagnostic::DiagnosticKind;
use hlslsmith_oracle::hlsl::{Status, evaluate_parsed};

use crate::inputs::{self, Input, Request};

pub struct Evaluation {
    pub status: Status,
    pub message: String,
    /// The writable buffers by name, where the file expects nothing of them.
    pub buffers: Vec<(String, Vec<String>)>,
}

/// One for each entry point, with its name. One with several cases gets the worst of their answers.
pub fn answers(path: &Path, request: &Request) -> Vec<(Option<String>, Evaluation)> {
    match inputs::cases(path, request) {
        Ok(cases) => {
            let severity = |answer: &Evaluation| match answer.status {
                Status::Agrees | Status::Computed => 0,
                Status::Unsupported => 1,
                Status::Disagrees | Status::Undefined => 2,
                Status::Error => 3,
            };
            let entry = |input: &Input| input.case.pipeline.entry.clone();
            let of_entries = cases.chunk_by(|a, b| entry(a) == entry(b)).map(|cases| {
                let worst = cases.iter().map(evaluate).max_by_key(severity);
                (Some(entry(&cases[0])), worst.expect("a chunk is not empty"))
            });
            of_entries.collect()
        }
        Err(error) => {
            let status = match error.kind {
                DiagnosticKind::Invalid => Status::Error,
                DiagnosticKind::Unsupported => Status::Unsupported,
            };
            vec![(None, Evaluation { status, message: error.to_string(), buffers: Vec::new() })]
        }
    }
}

fn evaluate(read: &Input) -> Evaluation {
    let unsupported =
        |message| Evaluation { status: Status::Unsupported, message, buffers: Vec::new() };
    if let Some(reason) = why_not_run(read.case.flags.stage()) {
        return unsupported(reason);
    }
    if read.case.is_compile_only()
        && front_end(&read.case).is_ok_and(|(_, it)| it.has_entry(&read.case.pipeline.entry))
    {
        return unsupported(
            read.notes.last().cloned().unwrap_or_else(|| "it has no pipeline".into()),
        );
    }
    let parsed = preprocessor::parse(&read.case.source, &read.case.flags.defines());
    let result = evaluate_parsed(&read.case, parsed);
    let message = match result.line {
        Some(line) => format!("{}: {}", read.lines.describe(line), result.message),
        None => result.message,
    };
    let computed = result.outputs.filter(|_| result.status == Status::Computed);
    let buffers =
        computed.map(|outputs| writable_buffers(&read.case, &outputs)).unwrap_or_default();
    Evaluation { status: result.status, message, buffers }
}

fn writable_buffers(case: &Case, outputs: &Outputs) -> Vec<(String, Vec<String>)> {
    let resources = case.pipeline.resources.iter().zip(&outputs.resources);
    resources
        .filter(|(resource, _)| resource.kind.is_writable())
        .map(|(resource, contents)| {
            let format = resource.buffer.format;
            let values = contents.data.iter().flat_map(|bytes| format.values(bytes));
            (resource.buffer.name.clone(), values.map(|bits| format.text(bits)).collect())
        })
        .collect()
}
