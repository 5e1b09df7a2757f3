//! `recheck`.

use std::path::PathBuf;

use anyhow::Result;
use hlslsmith_triage::recheck::{Attempt, Rechecked};
use hlslsmith_triage::store::Status;
use serde_json::json;

use super::findings::sound_findings;
use super::options::{DEFAULT_FOLDER, Jobs, MuteArg, ToolchainArgs};
use super::output::{Exit, Output};
use crate::recheck::recheck_all;

/// Run each finding again, and mark it fixed or back again
///
/// Name several builds of a compiler, the oldest first, to learn the first on which each fails.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hlslsmith recheck findings --llvm-build ~/llvm/build
  hlslsmith recheck findings --compiler clang-may --compiler clang-june --compiler clang")]
pub struct Args {
    /// The findings folder
    #[arg(value_name = "DIR", default_value = DEFAULT_FOLDER)]
    folder: PathBuf,
    /// Exit with 1 if a finding comes back
    #[arg(long)]
    fail_on_new: bool,
    #[command(flatten)]
    mutes: MuteArg,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    toolchain: ToolchainArgs,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let folder = args.mutes.open(&args.folder)?;
    let findings = sound_findings(&folder)?;
    let show = |was, rechecked: &Rechecked| show(was, rechecked, output);
    let changes =
        recheck_all(&folder, &findings, args.toolchain.options()?, &args.jobs.pool()?, &show)?;
    let became = |status| changes.iter().filter(|&&change| change == status).count();
    let (fixed, back) = (became(Status::Fixed), became(Status::BackAgain));
    output
        .text(format_args!("{} findings: {fixed} newly fixed, {back} back again", findings.len()));
    Ok(if args.fail_on_new && back > 0 { Exit::Fault } else { Exit::Fine })
}

fn show(was: Status, rechecked: &Rechecked, output: Output) {
    let Rechecked { finding, attempts } = rechecked;
    let (status, signature) = (finding.status, finding.signature_line());
    let change = if status == was { status.to_string() } else { format!("{was} -> {status}") };
    let mut text = format!("{}  {change}  {signature}", finding.id);
    if attempts.is_empty() {
        text += &format!("\n  not tried: it needs {}", finding.compiler.name);
    }
    for Attempt { compiler, outcome, detail } in attempts {
        text += &format!("\n  {compiler}: {outcome}");
        text.extend(detail.as_ref().map(|detail| format!(" ({detail})")));
    }
    if let (Some(first), 2..) = (rechecked.first_failing(), attempts.len()) {
        text += &format!("\n  first fails on {first}");
    }
    if (was, status) == (Status::Muted, Status::Fixed) {
        text += "\n  take it out of the mute file, or its return will be muted too";
    }
    let record = json!({
        "id": finding.id, "signature": signature, "was": was, "status": status,
        "builds": attempts, "first_failing": rechecked.first_failing(),
    });
    output.print(&record, text);
}
