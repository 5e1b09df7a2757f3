//! DXIL made runnable on Vulkan, by way of vkd3d's translator.

mod bindings;
mod container;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use hlslsmith_hlsl::case::Pipeline;
use rspirv::binary::Assemble;

use self::{
    bindings::rebind,
    container::{registers, write_checksum},
};
use crate::{
    artifact::Dxil,
    cache,
    process::{self, Activity, Error, Limits},
    scratch::Scratch,
    text::{find, pattern, tidy},
};

const PROGRAM: &str = "vkd3d-compiler";
const CONTAINER_FILE: &str = "shader.dxil";
const MODULE_FILE: &str = "shader.spv";

pub struct Translator {
    program: PathBuf,
    version: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Translation {
    /// SPIR-V that has yet to be validated. It fits [`Translator::pipeline`], not the case's own.
    Module(Vec<u32>),
    /// The translator says that it lacks something, or we cannot bind its module.
    Unsupported(String),
    /// It crashed or hung.
    Crash(String),
}

impl Translator {
    pub const NAME: &str = "vkd3d";
    /// What follows `vkd3d-compiler`, besides the files.
    pub const ARGUMENTS: [&str; 5] =
        ["-x", "dxbc-dxil", "-b", "spirv-binary", "--buffer-uav=storage-buffer"];

    /// The inner error says why there is none, and what to do about that.
    pub(crate) fn find() -> Result<Result<Self, String>, Error> {
        let installed = cache::installed("vkd3d").map(|folder| folder.join(PROGRAM));
        let remedy = "run `hlslsmith setup` on Debian, or put vkd3d-compiler 2 on PATH";
        let Some(program) = installed.or_else(|| which::which(PROGRAM).ok()) else {
            return Ok(Err(format!("not found; {remedy}")));
        };
        let mut command = Command::new(&program);
        command.arg("--version");
        let answer = match process::run(command, Limits::default(), &Activity::Setup) {
            Err(error @ Error::Spawn { .. }) => return Ok(Err(format!("{error}; {remedy}"))),
            finished => finished?.stdout,
        };
        Ok(match find(pattern!(r"version (\d\S*)"), &answer) {
            Some(version) => Ok(Self { program, version: version.into() }),
            None => Err(format!("{} does not give its version; {remedy}", program.display())),
        })
    }

    pub fn name(&self) -> &str {
        Self::NAME
    }

    pub fn version(&self) -> &str {
        &self.version
    }

    pub fn path(&self) -> &Path {
        &self.program
    }

    /// The pipeline to run a translated module with, on `cpu` and on devices: the same resources in
    /// the same order, with the descriptors that the translator uses. The error says what is
    /// unsupported.
    pub fn pipeline(of_case: &Pipeline) -> Result<Pipeline, String> {
        bindings::adapt(of_case.clone())
    }

    /// The container as the translator is given it.
    pub fn input(dxil: &Dxil) -> Vec<u8> {
        let mut container = dxil.container.clone();
        write_checksum(&mut container);
        container
    }

    pub fn translate(&self, dxil: &Dxil) -> Result<Translation, Error> {
        let unsupported =
            |cause: &str| Translation::Unsupported(format!("DXIL translator: {cause}"));
        let Some(registers) = registers(&dxil.container) else {
            return Ok(unsupported("samplers and arrays of resources cannot be bound"));
        };
        let scratch = Scratch::holding(&[(CONTAINER_FILE, &Self::input(dxil))])?;
        let mut command = Command::new(&self.program);
        command.args(Self::ARGUMENTS);
        command.args(["-o", MODULE_FILE, CONTAINER_FILE]).current_dir(scratch.path());
        let finished = process::run(command, Limits::default(), &Activity::Translate)?;
        if !matches!(finished.ending, process::Ending::Exited(_)) {
            return Ok(Translation::Crash(finished.ending.to_string()));
        }
        // It goes on after some things that it does not implement, and only says so.
        let complaint = finished.stderr.lines().find(|line| !line.contains(":warn:"));
        if !finished.succeeded() || complaint.is_some() {
            return Ok(unsupported(&complaint.map_or_else(|| finished.ending.to_string(), tidy)));
        }
        let module = rspirv::dr::load_bytes(fs::read(scratch.path().join(MODULE_FILE))?).ok();
        let Some(module) = module.and_then(|module| rebind(module, &registers)) else {
            return Ok(unsupported("its module cannot be bound"));
        };
        Ok(Translation::Module(module.assemble()))
    }
}
