//! `report`.

use std::path::PathBuf;

use hlslsmith_triage::report::page;
use serde_json::json;

use super::options::{DEFAULT_FOLDER, MuteArg};
use super::output::{Exit, Output};
use crate::stderr::warn;

/// Write DIR/report.html, one page on everything in a findings folder
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hlslsmith report findings")]
pub struct Args {
    /// The findings folder
    #[arg(default_value = DEFAULT_FOLDER)]
    dir: PathBuf,
    #[command(flatten)]
    mutes: MuteArg,
}

pub fn run(args: Args, output: Output) -> anyhow::Result<Exit> {
    let written = page::write(&args.mutes.open(&args.dir)?)?;
    written.damaged.iter().for_each(warn);
    let path = written.path.to_string_lossy();
    output.print(&json!({ "report": path, "findings": written.findings }), &path);
    Ok(Exit::Fine)
}
