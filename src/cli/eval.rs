//! `eval`.

use std::path::PathBuf;

use anyhow::Result;
use hlslsmith_oracle::hlsl::Status;
use serde_json::json;

use super::options::ShaderArgs;
use super::output::{Exit, Output};
use crate::eval::{Evaluation, answers};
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
    #[command(flatten)]
    shader: ShaderArgs,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let mut exit = Exit::Fine;
    let request = args.shader.request()?;
    for path in inputs::files(&args.files, &["test", "hlsl"])? {
        let answers = answers(&path, &request);
        for (entry, Evaluation { status, message, buffers }) in &answers {
            exit = exit.max(exit_for(*status));
            let named = entry.iter().filter(|_| answers.len() > 1).map(|it| format!(", {it}"));
            let mut text = format!("{}{}: {status}", path.display(), named.collect::<String>());
            if !message.is_empty() {
                text += &format!(": {message}");
            }
            for (name, values) in buffers {
                let more = if values.len() > SHOWN_VALUES { ", ..." } else { "" };
                text += &format!(
                    "\n  {name}: [ {}{more} ]",
                    values[..values.len().min(SHOWN_VALUES)].join(", ")
                );
            }
            let buffers: serde_json::Map<_, _> = buffers
                .iter()
                .map(|(name, values)| (name.clone(), values.clone().into()))
                .collect();
            let (file, status) = (path.to_string_lossy(), status.to_string());
            let record = json!({
                "file": file, "entry": entry, "status": status, "message": message, "buffers": buffers,
            });
            output.print(&record, text);
        }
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
