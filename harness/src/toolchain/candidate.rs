//! A name that can be asked for, and the choice among such names.

use std::{fmt::Display, path::Path};

use super::{Error, Options};
use crate::{
    compiler::{Compiler, Kind, Spec},
    device::{Device, DeviceSpec},
    process,
};

pub(super) struct Candidate<S> {
    pub name: String,
    pub usage: Use,
    /// How to open it, or why it is missing and what to do about that.
    pub spec: Result<S, String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    ByDefault,
    /// By default too, but it is no error if it is missing.
    IfPresent,
    WhenNamed,
}

pub(super) trait Openable: Clone {
    const ROLE: &str;
    type Opened;

    fn open(self, worker: &Path) -> Result<Self::Opened, impl Display>;
}

impl Openable for (Kind, Spec) {
    const ROLE: &str = "compiler";
    type Opened = Compiler;

    fn open(self, worker: &Path) -> Result<Compiler, impl Display> {
        Compiler::open(self.0, self.1, worker)
    }
}

impl Openable for DeviceSpec {
    const ROLE: &str = "device";
    type Opened = Device;

    fn open(self, worker: &Path) -> Result<Device, impl Display> {
        Device::open(worker, self)
    }
}

impl<S: Openable> Candidate<S> {
    /// The inner error says why this one cannot be used.
    pub fn open(&self, options: &Options) -> Result<Result<S::Opened, String>, Error> {
        let opened = self
            .spec
            .clone()
            .and_then(|spec| spec.open(&options.worker).map_err(|e| e.to_string()));
        if process::interrupted() { Err(process::Error::Interrupted.into()) } else { Ok(opened) }
    }
}

/// Opens the candidates that have the wanted names, each once, or with no names the defaults.
pub(super) fn open_wanted<S: Openable>(
    candidates: &[Candidate<S>],
    wanted: &[String],
    options: &Options,
) -> Result<Vec<S::Opened>, Error> {
    let chosen = if wanted.is_empty() {
        candidates.iter().filter(|candidate| candidate.usage != Use::WhenNamed).collect()
    } else {
        let distinct =
            wanted.iter().enumerate().filter(|&(index, name)| !wanted[..index].contains(name));
        distinct.map(|(_, name)| find(candidates, name)).collect::<Result<Vec<_>, _>>()?
    };
    let mut opened = Vec::new();
    for candidate in chosen {
        match candidate.open(options)? {
            Ok(one) => opened.push(one),
            Err(_) if wanted.is_empty() && candidate.usage == Use::IfPresent => {}
            Err(cause) => {
                return Err(Error::Missing(format!("{} {}: {cause}", S::ROLE, candidate.name)));
            }
        }
    }
    Ok(opened)
}

fn find<'a, S: Openable>(
    candidates: &'a [Candidate<S>],
    name: &str,
) -> Result<&'a Candidate<S>, Error> {
    candidates.iter().find(|candidate| candidate.name == name).ok_or_else(|| {
        let known: Vec<_> = candidates.iter().map(|candidate| candidate.name.as_str()).collect();
        let remedy = format!("choose from {}, or add it to hlslsmith.toml", known.join(", "));
        Error::Missing(format!("no {} is called `{name}`; {remedy}", S::ROLE))
    })
}
