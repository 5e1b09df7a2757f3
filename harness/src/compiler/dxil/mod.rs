//! DXIL made runnable on Vulkan, by way of vkd3d's translator.

mod container;
mod lost_copy;
mod repair;

use std::{fs, path::PathBuf, process::Command};

use rspirv::binary::Assemble;

use self::{
    container::{registers, write_checksum},
    lost_copy::has_lost_copy,
    repair::{drop_spare_loads, rebind},
};
use super::{Error, Outcome, Spec, arguments::OUTPUT_FILE, log::tidy};
use crate::{
    cache,
    process::{self, Limits, Stage},
    scratch::Scratch,
};

pub(super) struct Translator {
    program: PathBuf,
    stage: Stage,
}

impl Translator {
    pub fn find(spec: &Spec) -> Result<Self, Error> {
        let installed = cache::installed("vkd3d").map(|folder| folder.join("vkd3d-compiler"));
        let program =
            installed.or_else(|| which::which("vkd3d-compiler").ok()).ok_or_else(|| {
                let remedy = "run `hlslsmith setup` on Debian, or put vkd3d-compiler 2 on PATH";
                Error::Unusable(format!("there is no translator from DXIL to SPIR-V; {remedy}"))
            })?;
        Ok(Self { program, stage: Stage::Compile(spec.name.clone()) })
    }

    /// Whatever goes wrong here is no fault of the compiler.
    pub fn translate(&self, mut container: Vec<u8>) -> Result<Outcome, Error> {
        const CONTAINER_FILE: &str = "shader.dxil";
        let unsupported =
            |cause: &str| Outcome::Unsupported { reason: format!("DXIL translator: {cause}") };
        let Some(registers) = registers(&container) else {
            return Ok(unsupported(
                "only single constant and raw or structured RW buffers can be bound",
            ));
        };
        write_checksum(&mut container);
        let scratch = Scratch::holding(&[(CONTAINER_FILE, &container)])?;
        let mut command = Command::new(&self.program);
        command.args(["-x", "dxbc-dxil", "-b", "spirv-binary", "--buffer-uav=storage-buffer"]);
        command.args(["-o", OUTPUT_FILE, CONTAINER_FILE]).current_dir(scratch.path());
        let finished = process::run(command, Limits::default(), &self.stage)?;
        // It goes on after some things that it does not implement, and only says so.
        let complaint = finished.stderr.lines().find(|line| !line.contains(":warn:"));
        if !finished.succeeded() || complaint.is_some() {
            return Ok(unsupported(&complaint.map_or_else(|| finished.ending.to_string(), tidy)));
        }
        let module = rspirv::dr::load_bytes(fs::read(scratch.path().join(OUTPUT_FILE))?).ok();
        let Some(mut module) = module.and_then(|module| rebind(module, &registers)) else {
            return Ok(unsupported("its module cannot be bound"));
        };
        if has_lost_copy(&module) {
            return Ok(unsupported(
                "it overwrites a loop's variable while the old value is needed",
            ));
        }
        drop_spare_loads(&mut module);
        Ok(Outcome::Module(module.assemble()))
    }
}
