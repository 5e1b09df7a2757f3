//! Modules that are compiled on one machine and run on another. See `docs/performance.md`.

mod file;
mod narrow;
mod replay;

use hlslsmith_harness::compiler::{Compiler, Kind, Target};
use hlslsmith_hlsl::case::Case;
use serde::{Deserialize, Serialize};

pub use file::{Error, Reader, Writer};
pub use replay::Parcel;

use crate::findings::CompilerBuild;
use crate::lab::{self, Care, Lab, Origin, Reach};
use crate::subject::{Meaning, Subject};

/// A case and what the compilers made of it. Any change to its fields is a new format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// Where it came from: a file's path, or a seed.
    pub name: String,
    /// As a `.test` file, which outlives changes to our own types.
    pub test: String,
    /// Whether the expected values are the HLSL interpreter's own.
    pub computed: bool,
    pub modules: Vec<Module>,
}

/// A module that validated, fitted its pipeline and ended on `cpu`, with right values or wrong.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Module {
    pub compiler: CompilerBuild,
    kind: Kind,
    target: Target,
    old_release: bool,
    calls_stand_in: bool,
    pub words: Vec<u32>,
}

/// Why a compiler gave no module for a pack.
pub struct Omission {
    pub compiler: String,
    pub reason: String,
}

impl Entry {
    /// Compiles `subject` with every compiler of `lab`, which needs no device but `cpu`.
    pub fn compile(
        lab: &Lab,
        name: String,
        subject: &Subject,
    ) -> lab::Result<(Self, Vec<Omission>)> {
        let (mut modules, mut omissions) = (Vec::new(), Vec::new());
        for compiler in &lab.toolchain.compilers {
            match Module::compile(lab, compiler, subject)? {
                Ok(module) => modules.push(module),
                Err(reason) => {
                    omissions.push(Omission { compiler: compiler.name().into(), reason })
                }
            }
        }
        let computed = matches!(subject.meaning, Meaning::Computed(_));
        Ok((Self { name, test: subject.case.to_test_file(), computed, modules }, omissions))
    }
}

impl Module {
    fn compile(
        lab: &Lab,
        compiler: &Compiler,
        subject: &Subject,
    ) -> lab::Result<Result<Self, String>> {
        let case = &subject.case;
        let trial = lab.trial(compiler, subject, Reach::Cpu, Care::Quick)?;
        let Some(module) = trial.module().filter(|_| trial.ended_on_cpu) else {
            let reasons = trial.runs().map(|run| format!("{}: {}", run.verdict, run.message));
            return Ok(Err(reasons.collect()));
        };
        // Only here can a wrong value be traced to the stand-in header.
        if trial.faults().next().is_some()
            && let Some(truncation) = compiler.silent_truncation(&lab::shader(case))?
        {
            return Ok(Err(truncation));
        }
        Ok(Ok(Self {
            compiler: compiler.build(case),
            kind: compiler.kind(),
            target: compiler.target(),
            old_release: compiler.is_old_release(),
            calls_stand_in: compiler.calls_stand_in(case),
            words: module.words().to_vec(),
        }))
    }
}

impl Origin for Module {
    fn name(&self) -> &str {
        &self.compiler.name
    }

    fn kind(&self) -> Kind {
        self.kind
    }

    fn target(&self) -> Target {
        self.target
    }

    fn is_old_release(&self) -> bool {
        self.old_release
    }

    fn calls_stand_in(&self, _: &Case) -> bool {
        self.calls_stand_in
    }

    fn build(&self, _: &Case) -> CompilerBuild {
        self.compiler.clone()
    }
}
