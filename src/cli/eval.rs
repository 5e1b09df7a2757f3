//! `eval`.

use std::path::PathBuf;

use anyhow::Result;
use hlslsmith_oracle::hlsl::Status;
use serde_json::json;

use super::output::{Exit, Output};
use crate::eval::{Evaluation, answer};
use crate::inputs;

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

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let mut exit = Exit::Fine;
    for path in inputs::files(&args.files, &["test", "hlsl"])? {
        let Evaluation { status, message, buffers } = answer(&path, args.seed);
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
