//! Runs the user's files on the HLSL interpreter alone.

use std::path::Path;

use hlslsmith_harness::preprocessor;
use hlslsmith_hlsl::case::{Case, Outputs, ReadCase};
use hlslsmith_hlsl::diagnostic::DiagnosticKind;
use hlslsmith_oracle::hlsl::{Status, evaluate_parsed};

use crate::inputs;

pub struct Evaluation {
    pub status: Status,
    pub message: String,
    /// The writable buffers by name, where the file expects nothing of them.
    pub buffers: Vec<(String, Vec<String>)>,
}

/// A file with several cases gets the worst of their answers.
pub fn answer(path: &Path, seed: u64) -> Evaluation {
    match inputs::cases(path, seed, None) {
        Ok(cases) => {
            let severity = |answer: &Evaluation| match answer.status {
                Status::Agrees | Status::Computed => 0,
                Status::Unsupported => 1,
                Status::Disagrees | Status::Undefined => 2,
                Status::Error => 3,
            };
            cases.iter().map(evaluate).max_by_key(severity).expect("a file has a case")
        }
        Err(error) => {
            let status = match error.kind {
                DiagnosticKind::Invalid => Status::Error,
                DiagnosticKind::Unsupported => Status::Unsupported,
            };
            Evaluation { status, message: error.to_string(), buffers: Vec::new() }
        }
    }
}

fn evaluate(read: &ReadCase) -> Evaluation {
    let parsed = preprocessor::parse(&read.case.source, &read.case.flags.defines());
    let result = evaluate_parsed(&read.case, parsed);
    let message = match result.line {
        Some(line) => format!("line {}: {}", read.source_line + line - 1, result.message),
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
