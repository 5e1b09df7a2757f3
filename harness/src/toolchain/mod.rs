//! Finds the compilers and devices that a command is to use.

mod candidate;
mod compilers;
mod devices;
mod inventory;

use std::path::PathBuf;

use self::candidate::{Candidate, Openable, Use, open_wanted};
pub use self::inventory::{Entry, Present, Role};
use crate::{
    compiler::{Compiler, Target},
    config::{self, Config, INTERPRETER},
    device::Device,
    process,
    spirv::Validator,
    translator::Translator,
};

const SETUP: &str = "run `hlslsmith setup`";

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// A program whose subcommand `worker` calls [`worker_main`](crate::worker_main).
    pub worker: PathBuf,
    /// In place of `hlslsmith.toml` in the current folder.
    pub config: Option<PathBuf>,
    pub llvm_build: Option<PathBuf>,
    pub dxc_dir: Option<PathBuf>,
    /// The names wanted, in order. With none, the defaults.
    pub compilers: Vec<String>,
    /// Likewise. `cpu` is accepted and left to the caller.
    pub devices: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Config(#[from] config::Error),
    #[error(transparent)]
    Process(#[from] process::Error),
    /// The message has the remedy.
    #[error("{0}")]
    Missing(String),
}

pub struct Toolchain {
    pub compilers: Vec<Compiler>,
    pub devices: Vec<Device>,
    pub validator: Validator,
    /// None if there is none, or no compiler targets DXIL.
    pub translator: Option<Translator>,
}

impl Toolchain {
    pub fn open(options: &Options) -> Result<Self, Error> {
        let compilers = Self::open_compilers(options)?;
        let has_dxil = compilers.iter().any(|compiler| compiler.target() == Target::Dxil);
        Ok(Self {
            translator: if has_dxil { Translator::find()?.ok() } else { None },
            compilers,
            devices: Self::open_devices(options)?,
            validator: Self::open_validator(options)?,
        })
    }

    pub fn open_compilers(options: &Options) -> Result<Vec<Compiler>, Error> {
        let config = Config::load(options.config.as_deref())?;
        open_wanted(&compilers::candidates(options, &config)?, &options.compilers, options)
    }

    /// Gives none only if `cpu` alone is wanted.
    pub fn open_devices(options: &Options) -> Result<Vec<Device>, Error> {
        let wanted = options.vulkan_devices();
        if wanted.is_empty() && !options.devices.is_empty() {
            return Ok(Vec::new());
        }
        let config = Config::load(options.config.as_deref())?;
        let candidates = devices::candidates(options, &config)?;
        let devices = open_wanted(&candidates, &wanted, options)?;
        if devices.is_empty() {
            let mut message = format!(
                "there is no working Vulkan device; {SETUP}, or give --device {INTERPRETER}"
            );
            for candidate in &candidates {
                if let Err(cause) = candidate.open(options)? {
                    message += &format!("\n  {}: {cause}", candidate.name);
                }
            }
            return Err(Error::Missing(message));
        }
        Ok(devices)
    }

    /// Tries to open everything, whichever names `options` has.
    pub fn inventory(options: &Options) -> Result<Vec<Entry>, Error> {
        inventory::take(options)
    }

    pub fn open_validator(options: &Options) -> Result<Validator, Error> {
        validator(options).map_err(|cause| Error::Missing(format!("spirv-val: {cause}")))
    }
}

impl Options {
    /// Whether the SPIR-V interpreter is among the devices wanted.
    pub fn has_cpu(&self) -> bool {
        self.devices.is_empty() || self.devices.iter().any(|name| name == INTERPRETER)
    }

    fn vulkan_devices(&self) -> Vec<String> {
        self.devices.iter().filter(|name| *name != INTERPRETER).cloned().collect()
    }
}

fn validator(options: &Options) -> Result<Validator, String> {
    let missing = || format!("not found; {SETUP}, or put the bin folder of SPIRV-Tools on PATH");
    Validator::find(&options.worker).ok_or_else(missing)
}
