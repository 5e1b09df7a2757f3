//! Everything that there is a name for, present or missing.

use std::path::PathBuf;

use super::{Candidate, Error, Openable, Options, Use, compilers, devices, validator};
use crate::{config::Config, translator::Translator};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Compiler,
    Device,
    Validator,
    Translator,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub name: String,
    pub role: Role,
    /// Whether it is used without being named.
    pub default: bool,
    /// Whether a command that names nothing fails without it.
    pub required: bool,
    /// The error says why it is missing and what to do about that.
    pub state: Result<Present, String>,
}

#[derive(Clone, Debug)]
pub struct Present {
    /// Empty for the validator.
    pub version: String,
    /// None for a GPU that the system's loader found.
    pub path: Option<PathBuf>,
    pub notes: Vec<String>,
}

pub(super) fn take(options: &Options) -> Result<Vec<Entry>, Error> {
    let options = &Options { devices: Vec::new(), ..options.clone() };
    let config = Config::load(options.config.as_deref())?;
    let mut entries = Vec::new();
    for candidate in compilers::candidates(options, &config)? {
        entries.push(entry(&candidate, Role::Compiler, options, |compiler| Present {
            version: compiler.version().into(),
            path: Some(compiler.path().into()),
            notes: compiler.notes(),
        })?);
    }
    for candidate in devices::candidates(options, &config)? {
        entries.push(entry(&candidate, Role::Device, options, |device| Present {
            version: device.version(),
            path: device.spec().icd.clone(),
            notes: devices::notes(&device),
        })?);
    }
    let present = |path| Present { version: String::new(), path: Some(path), notes: Vec::new() };
    let state = validator(options).map(|validator| present(validator.path()));
    let (name, role) = ("spirv-val".into(), Role::Validator);
    entries.push(Entry { name, role, default: true, required: true, state });
    let state = Translator::find()?.map(|it| Present {
        version: it.version().into(),
        path: Some(it.path().into()),
        notes: Vec::new(),
    });
    let (name, role) = (Translator::NAME.into(), Role::Translator);
    entries.push(Entry { name, role, default: true, required: false, state });
    Ok(entries)
}

fn entry<S: Openable>(
    candidate: &Candidate<S>,
    role: Role,
    options: &Options,
    describe: impl Fn(S::Opened) -> Present,
) -> Result<Entry, Error> {
    Ok(Entry {
        name: candidate.name.clone(),
        role,
        default: candidate.usage != Use::WhenNamed,
        required: candidate.usage == Use::ByDefault,
        state: candidate.open(options)?.map(describe),
    })
}
