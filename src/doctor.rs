//! Proves each compiler and device on a small case.

use anyhow::{Result, bail, ensure};
use hlslsmith_difftest::{DeviceId, Effort, Runner, Trial, Verdict};
use hlslsmith_harness::toolchain::{Entry, Options, Role, Toolchain};
use serde::Serialize;

use crate::stream::program::bare_frame;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    Ok,
    Missing,
    Failing,
}

#[derive(Serialize)]
pub struct Record {
    pub name: String,
    pub role: &'static str,
    pub default: bool,
    pub status: Status,
    pub version: Option<String>,
    pub path: Option<String>,
    pub notes: Vec<String>,
}

/// Also tells `show` whether each is one that has to work.
pub fn examine_all(options: &Options, show: &mut dyn FnMut(Record, bool)) -> Result<()> {
    let entries = Toolchain::inventory(options)?;
    let names: Vec<&String> = options.compilers.iter().chain(&options.devices).collect();
    if names.iter().any(|&name| {
        *name != DeviceId::Cpu.to_string() && entries.iter().all(|entry| entry.name != *name)
    }) {
        // Opening it gives the message that every other command gives.
        Runner::open(options)?;
    }
    let narrowed = |entry: &Entry| match entry.role {
        Role::Compiler => !options.compilers.is_empty(),
        Role::Device => !options.devices.is_empty(),
        Role::Validator | Role::Translator => false,
    };
    let witness = entries.iter().find(|entry| entry.role == Role::Compiler && entry.state.is_ok());
    for entry in &entries {
        let named = names.contains(&&entry.name);
        if named || !narrowed(entry) {
            show(examine(entry, witness, options), entry.required || named);
        }
    }
    Ok(())
}

/// `witness` is the compiler whose module proves a device.
fn examine(entry: &Entry, witness: Option<&Entry>, options: &Options) -> Record {
    let (name, default) = (entry.name.clone(), entry.default);
    let (role, pairing) = match entry.role {
        Role::Compiler => ("compiler", Some((name.clone(), DeviceId::Cpu.to_string()))),
        Role::Device => ("device", witness.map(|compiler| (compiler.name.clone(), name.clone()))),
        Role::Validator => ("validator", None),
        Role::Translator => ("translator", None),
    };
    let mut record = Record {
        name,
        role,
        default,
        status: Status::Missing,
        version: None,
        path: None,
        notes: Vec::new(),
    };
    match &entry.state {
        Err(remedy) => record.notes.push(remedy.clone()),
        Ok(present) => {
            let trouble =
                pairing.and_then(|(compiler, device)| prove(compiler, device, options).err());
            record.status = if trouble.is_some() { Status::Failing } else { Status::Ok };
            record.version = Some(present.version.clone());
            record.path = present.path.as_ref().map(|path| path.display().to_string());
            record.notes.clone_from(&present.notes);
            let lack = (entry.role == Role::Compiler && trouble.is_none())
                .then(|| cover(&entry.name, options));
            record.notes.extend(
                lack.and_then(Result::err)
                    .map(|why| format!("is hunted without coverage: {why:#}")),
            );
            record.notes.extend(trouble.map(|error| format!("{error:#}")));
        }
    }
    record
}

fn prove(compiler: String, device: String, options: &Options) -> Result<()> {
    let runner = Runner::open(&Options {
        compilers: vec![compiler],
        devices: vec![device],
        ..options.clone()
    })?;
    let trials = runner.examine(&bare_frame())?;
    match trials.iter().flat_map(Trial::runs).find(|run| run.verdict != Verdict::Ok) {
        Some(run) => {
            bail!("a small case from {} gave {}: {}", run.compiler, run.verdict, run.message)
        }
        None => Ok(()),
    }
}

fn cover(compiler: &str, options: &Options) -> Result<()> {
    let devices = vec![DeviceId::Cpu.to_string()];
    let mut runner =
        Runner::open(&Options { compilers: vec![compiler.into()], devices, ..options.clone() })?;
    runner.toolchain.compilers[0].cover(Default::default())?;
    let trial =
        runner.compile(&runner.toolchain.compilers[0], &bare_frame().case, Effort::Quick)?;
    ensure!(
        !trial.reach.new.is_empty(),
        "no breakpoint in it was hit; this system may not let a process write to its code"
    );
    Ok(())
}
