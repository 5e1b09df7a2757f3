//! `recheck`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use hlslsmith_harness::process;
use hlslsmith_harness::toolchain::{self, Toolchain};
use hlslsmith_triage::findings::{Finding, Status};
use hlslsmith_triage::lab::{CPU, Lab};
use hlslsmith_triage::recheck::{Attempt, Rechecked, recheck};
use hlslsmith_triage::report;
use rayon::prelude::*;
use serde_json::json;

use super::findings::{MuteArg, sound_findings};
use super::options::{DEFAULT_FOLDER, Jobs, ToolchainArgs};
use crate::output::{Exit, Output, warn};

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
    let lab = open_lab(args.toolchain.options()?, &findings)?;
    let named = !args.toolchain.compilers.is_empty();
    process::catch_interrupts();
    let recheck_one = |finding: &Finding| -> Result<Option<Status>> {
        let builds: Vec<_> = (lab.iter().flat_map(|lab| &lab.toolchain.compilers))
            .filter(|build| {
                let of_its_kind = build.kind().to_string() == finding.compiler.kind;
                of_its_kind && (named || build.name() == finding.compiler.name)
            })
            .collect();
        let rechecked = match &lab {
            Some(lab) => recheck(lab, &folder, finding, &builds)?,
            None => Rechecked { finding: finding.clone(), attempts: Vec::new() },
        };
        show(finding.status, &rechecked, output);
        Ok(Some(rechecked.finding.status).filter(|&status| status != finding.status))
    };
    let changes: Vec<_> = args
        .jobs
        .pool()?
        .install(|| findings.par_iter().map(recheck_one).collect::<Result<_>>())?;
    report::write(&folder)?;
    let became = |status| changes.iter().filter(|&&change| change == Some(status)).count();
    let (fixed, back) = (became(Status::Fixed), became(Status::BackAgain));
    output
        .text(format_args!("{} findings: {fixed} newly fixed, {back} back again", findings.len()));
    Ok(if args.fail_on_new && back > 0 { Exit::Fault } else { Exit::Fine })
}

/// What the user named, or else what the findings need, as far as it is here. `None` if no compiler is.
fn open_lab(mut options: toolchain::Options, findings: &[Finding]) -> Result<Option<Lab>> {
    let bare = toolchain::Options { compilers: Vec::new(), devices: Vec::new(), ..options.clone() };
    if options.compilers.is_empty() {
        let names = findings.iter().map(|finding| finding.compiler.name.clone());
        options.compilers = present(names, |compilers| {
            Toolchain::open_compilers(&toolchain::Options { compilers, ..bare.clone() })
        })?;
    }
    if options.devices.is_empty() {
        let names = findings.iter().filter_map(|finding| finding.failure()?.driver);
        options.devices = present(names, |devices| {
            Toolchain::open_devices(&toolchain::Options { devices, ..bare.clone() })
        })?;
    }
    options.devices.push(CPU.into());
    Ok((!options.compilers.is_empty()).then(|| Lab::open(&options)).transpose()?)
}

fn present<T>(
    names: impl Iterator<Item = String>,
    open: impl Fn(Vec<String>) -> Result<T, toolchain::Error>,
) -> Result<Vec<String>> {
    let mut present = Vec::new();
    for name in names.collect::<BTreeSet<_>>() {
        match open(vec![name.clone()]) {
            Ok(_) => present.push(name),
            Err(toolchain::Error::Missing(cause)) => {
                warn(format_args!("the findings that need {name} are left alone: {cause}"));
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(present)
}

fn show(was: Status, rechecked: &Rechecked, output: Output) {
    let Rechecked { finding, attempts } = rechecked;
    let (status, signature) = (finding.status, finding.signature());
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
