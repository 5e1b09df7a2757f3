//! What a pack holds.

use hlslsmith_difftest::{
    self as difftest, CompilerId, Drivers, Effort, Reference, Runner, TestCase,
};
use hlslsmith_harness::compiler::{Compiler, Kind, Target};
use hlslsmith_triage::evidence::Provenance;
use hlslsmith_triage::store::CompilerBuild;
use serde::{Deserialize, Serialize};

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
    /// Compiles `test` with every compiler of `runner`, which needs no device but `cpu`.
    pub fn compile(
        runner: &Runner,
        name: String,
        test: &TestCase,
    ) -> difftest::Result<(Self, Vec<Omission>)> {
        let (mut modules, mut omissions) = (Vec::new(), Vec::new());
        for compiler in &runner.toolchain.compilers {
            match Module::compile(runner, compiler, test)? {
                Ok(module) => modules.push(module),
                Err(reason) => {
                    omissions.push(Omission { compiler: compiler.name().into(), reason })
                }
            }
        }
        let computed = matches!(test.reference, Reference::Computed(_));
        Ok((Self { name, test: test.case.to_test_file(), computed, modules }, omissions))
    }
}

impl Module {
    fn compile(
        runner: &Runner,
        compiler: &Compiler,
        test: &TestCase,
    ) -> difftest::Result<Result<Self, String>> {
        let case = &test.case;
        let trial = runner.trial(compiler, test, Drivers::IfNeeded, Effort::Quick)?;
        let Some(module) = trial.module.as_ref().filter(|_| trial.ended_on_cpu()) else {
            let reasons = trial.runs().map(|run| format!("{}: {}", run.verdict, run.message));
            return Ok(Err(reasons.collect()));
        };
        // Only here can a wrong value be traced to the stand-in header.
        if trial.faults().next().is_some()
            && let Some(truncation) = compiler.silent_truncation(&difftest::shader(case))?
        {
            return Ok(Err(truncation));
        }
        let Provenance { build, old_release, calls_stand_in, .. } = Provenance::of(compiler, case);
        let (kind, target, words) = (compiler.kind(), compiler.target(), module.words().to_vec());
        Ok(Ok(Self { compiler: build, kind, target, old_release, calls_stand_in, words }))
    }

    pub fn compiler_id(&self) -> CompilerId {
        CompilerId { name: self.compiler.name.clone(), kind: self.kind, target: self.target }
    }

    pub fn provenance(&self) -> Provenance {
        let Self { old_release, calls_stand_in, .. } = *self;
        Provenance {
            build: self.compiler.clone(),
            arguments: Vec::new(),
            old_release,
            calls_stand_in,
        }
    }
}
