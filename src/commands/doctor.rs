//! `doctor`.

use anyhow::{Result, bail};
use hlslsmith_harness::toolchain::{Entry, Options, Role, Toolchain};
use hlslsmith_triage::lab::{CPU, Lab, Trial};
use hlslsmith_triage::verdict::Verdict;
use serde::Serialize;

use super::options::ToolchainArgs;
use crate::campaign::program::bare_frame;
use crate::output::{Exit, Output};

/// List the compilers and devices, prove each on a small case, and say how to get what is missing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hlslsmith doctor --llvm-build ~/llvm-project/build")]
pub struct Args {
    #[command(flatten)]
    toolchain: ToolchainArgs,
}

#[derive(Serialize)]
struct Record {
    name: String,
    role: &'static str,
    default: bool,
    /// `ok`, `missing` or `failing`.
    status: &'static str,
    version: Option<String>,
    path: Option<String>,
    notes: Vec<String>,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let options = args.toolchain.options()?;
    let entries = Toolchain::survey(&options)?;
    let names: Vec<&String> = options.compilers.iter().chain(&options.devices).collect();
    if names.iter().any(|&name| name != CPU && entries.iter().all(|entry| entry.name != *name)) {
        // Opening it gives the message that every other command gives.
        Lab::open(&options)?;
    }
    let narrowed = |entry: &Entry| match entry.role {
        Role::Compiler => !options.compilers.is_empty(),
        Role::Device => !options.devices.is_empty(),
        Role::Validator => false,
    };
    let witness = entries.iter().find(|entry| entry.role == Role::Compiler && entry.state.is_ok());
    let mut exit = Exit::Fine;
    for entry in &entries {
        let named = names.contains(&&entry.name);
        if named || !narrowed(entry) {
            let record = examine(entry, witness, &options);
            if record.status != "ok" && (entry.required || named) {
                exit = Exit::BadInput;
            }
            output.print(&record, record.text());
        }
    }
    Ok(exit)
}

/// `witness` is the compiler whose module proves a device.
fn examine(entry: &Entry, witness: Option<&Entry>, options: &Options) -> Record {
    let (name, default) = (entry.name.clone(), entry.default);
    let (role, pairing) = match entry.role {
        Role::Compiler => ("compiler", Some((name.clone(), CPU.into()))),
        Role::Device => ("device", witness.map(|compiler| (compiler.name.clone(), name.clone()))),
        Role::Validator => ("validator", None),
    };
    let mut record = Record {
        name,
        role,
        default,
        status: "missing",
        version: None,
        path: None,
        notes: Vec::new(),
    };
    match &entry.state {
        Err(remedy) => record.notes.push(remedy.clone()),
        Ok(present) => {
            let trouble =
                pairing.and_then(|(compiler, device)| prove(compiler, device, options).err());
            record.status = if trouble.is_some() { "failing" } else { "ok" };
            record.version = Some(present.version.clone());
            record.path = present.path.as_ref().map(|path| path.display().to_string());
            record.notes.clone_from(&present.notes);
            record.notes.extend(trouble.map(|error| format!("{error:#}")));
        }
    }
    record
}

fn prove(compiler: String, device: String, options: &Options) -> Result<()> {
    let lab = Lab::open(&Options {
        compilers: vec![compiler],
        devices: vec![device],
        ..options.clone()
    })?;
    let trials = lab.examine(&bare_frame())?;
    match trials.iter().flat_map(Trial::runs).find(|run| run.verdict != Verdict::Ok) {
        Some(run) => {
            bail!("a small case from {} gave {}: {}", run.compiler, run.verdict, run.message)
        }
        None => Ok(()),
    }
}

impl Record {
    fn text(&self) -> String {
        let Self { name, role, status, .. } = self;
        let version = self.version.as_deref().unwrap_or_default();
        let usage = if self.default { "" } else { " (used when named)" };
        let details = self.path.iter().chain(&self.notes).map(|line| format!("\n{:19}{line}", ""));
        format!("{status:8} {role:9} {name}: {version}{usage}{}", details.collect::<String>())
    }
}
