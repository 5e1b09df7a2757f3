//! `doctor`.

use anyhow::Result;

use super::options::ToolchainArgs;
use super::output::{Exit, Output};
use crate::doctor::{Record, Status, examine_all};

/// List the compilers and devices, prove each on a small case, and say how to get what is missing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hlslsmith doctor --llvm-build ~/llvm-project/build")]
pub struct Args {
    #[command(flatten)]
    toolchain: ToolchainArgs,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let mut exit = Exit::Fine;
    examine_all(&args.toolchain.options()?, &mut |record, is_needed| {
        if is_needed && record.status != Status::Ok {
            exit = Exit::BadInput;
        }
        output.print(&record, text(&record));
    })?;
    Ok(exit)
}

fn text(record: &Record) -> String {
    let Record { name, role, status, .. } = record;
    let version = record.version.as_deref().unwrap_or_default();
    let usage = if record.default { "" } else { " (used when named)" };
    let details = record.path.iter().chain(&record.notes).map(|line| format!("\n{:19}{line}", ""));
    format!("{status:8} {role:9} {name}: {version}{usage}{}", details.collect::<String>())
}
