//! `eval`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use hlslsmith_hlsl::case::{Case, Outputs, ReadCase};
use hlslsmith_hlsl::diagnostic::DiagnosticKind;
use hlslsmith_oracle::hlsl::{Status, evaluate_case};
use serde_json::json;

use crate::inputs;
use crate::output::{Exit, Output};

/// Values shown for each buffer. The JSON has them all.
const SHOWN_VALUES: usize = 64;

/// Run .test and .hlsl files on the HLSL interpreter alone
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hlslsmith eval shader.hlsl corpus/")]
pub struct Args {
    /// Files, or folders to search
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Chooses the inputs of a bare .hlsl file
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

struct Answer {
    status: Status,
    message: String,
    /// The writable buffers by name, where the file expects nothing of them.
    buffers: Vec<(String, Vec<String>)>,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let mut exit = Exit::Fine;
    for path in inputs::files(&args.files, &["test", "hlsl"])? {
        let Answer { status, message, buffers } = answer(&path, args.seed);
        exit = exit.max(exit_for(status));
        let mut text = format!("{}: {status}", path.display());
        if !message.is_empty() {
            text += &format!(": {message}");
        }
        for (name, values) in &buffers {
            let more = if values.len() > SHOWN_VALUES { ", ..." } else { "" };
            text += &format!(
                "\n  {name}: [ {}{more} ]",
                values[..values.len().min(SHOWN_VALUES)].join(", ")
            );
        }
        let buffers: serde_json::Map<_, _> =
            buffers.into_iter().map(|(name, values)| (name, values.into())).collect();
        let (file, status) = (path.to_string_lossy(), status.to_string());
        output.print(
            &json!({ "file": file, "status": status, "message": message, "buffers": buffers }),
            text,
        );
    }
    Ok(exit)
}

fn exit_for(status: Status) -> Exit {
    match status {
        Status::Agrees | Status::Computed | Status::Unsupported => Exit::Fine,
        Status::Disagrees | Status::Undefined => Exit::Fault,
        Status::Error => Exit::BadInput,
    }
}

/// A file with several cases gets the worst of their answers.
fn answer(path: &Path, seed: u64) -> Answer {
    match inputs::cases(path, seed, None) {
        Ok(cases) => {
            let severity =
                |answer: &Answer| (exit_for(answer.status), answer.status == Status::Unsupported);
            cases.iter().map(evaluate).max_by_key(severity).expect("a file has a case")
        }
        Err(error) => {
            let status = match error.kind {
                DiagnosticKind::Invalid => Status::Error,
                DiagnosticKind::Unsupported => Status::Unsupported,
            };
            Answer { status, message: error.to_string(), buffers: Vec::new() }
        }
    }
}

fn evaluate(read: &ReadCase) -> Answer {
    let judgement = evaluate_case(&read.case);
    let message = match judgement.line {
        Some(line) => format!("line {}: {}", read.source_line + line - 1, judgement.message),
        None => judgement.message,
    };
    let computed = judgement.outputs.filter(|_| judgement.status == Status::Computed);
    let buffers =
        computed.map(|outputs| writable_buffers(&read.case, &outputs)).unwrap_or_default();
    Answer { status: judgement.status, message, buffers }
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
