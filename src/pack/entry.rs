//! What a pack holds.

use hlslsmith_difftest::{
    self as difftest, Answer, CompilerId, Drivers, EarlierStages, Effort, Reference, Runner,
    TestCase, Trial,
};
use hlslsmith_harness::artifact::Code;
use hlslsmith_harness::compiler::{Compiler, Kind, Target};
use hlslsmith_harness::spirv::ValidModule;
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
    route: Route,
    old_release: bool,
    calls_stand_in: bool,
    pub words: Vec<u32>,
}

/// How a module came to be SPIR-V. A pack stores it as its place in this list.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Route {
    Direct,
    /// From DXIL, and bound as the case's pipeline says.
    TranslatedAndRebound,
    /// From DXIL, and bound as the translator's pipeline says.
    Translated,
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
        let trial =
            runner.trial(compiler, test, Drivers::IfNeeded, EarlierStages::Never, Effort::Quick)?;
        let left_out = || {
            Ok(Err(trial.runs().map(|run| format!("{}: {}", run.verdict, run.message)).collect()))
        };
        let (module, route) = match (trial.code(), &trial.spirv) {
            // Without the DXIL, `replay` could not tell its fault from the translator's.
            (Some(Code::Dxil(dxil)), _) if trial.is_right_on_cpu() => {
                match runner.devices().translate(dxil, test, Effort::Quick)? {
                    Ok(module) => (module, Route::Translated),
                    Err(Answer::Unsupported(message) | Answer::Failed { message, .. }) => {
                        return Ok(Err(message));
                    }
                    Err(Answer::Values(_)) => unreachable!("nothing has run"),
                }
            }
            (_, Some(module)) if trial.ended_on_cpu() => (module.clone(), Route::Direct),
            _ => return left_out(),
        };
        // Only here can a wrong value be traced to the stand-in header.
        if trial.faults().next().is_some()
            && let Some(truncation) = compiler.silent_truncation(&difftest::shader(case))?
        {
            return Ok(Err(truncation));
        }
        let Provenance { build, old_release, calls_stand_in, .. } = Provenance::of(compiler, case);
        let (kind, words) = (compiler.kind(), module.words().to_vec());
        Ok(Ok(Self { compiler: build, kind, route, old_release, calls_stand_in, words }))
    }

    /// `valid` has its words.
    pub fn trial(&self, valid: ValidModule) -> Trial {
        let target = if self.route == Route::Direct { Target::Spirv } else { Target::Dxil };
        let compiler = CompilerId { name: self.compiler.name.clone(), kind: self.kind, target };
        Trial::of_module(compiler, valid, self.route == Route::Translated)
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
