//! What one compiler, and the devices after it, made of one test case.

use hlslsmith_harness::compiler::{Compiler, Kind, Target};
use hlslsmith_harness::spirv::ValidModule;
use hlslsmith_hlsl::case::{Mismatch, Outputs};
use hlslsmith_oracle::vm::{Execution, Fault};

use crate::verdict::{DeviceId, Run, Verdict};

/// All that judging needs of a compiler, which need not be on this machine.
#[derive(Clone, Debug)]
pub struct CompilerId {
    pub name: String,
    pub kind: Kind,
    pub target: Target,
}

#[derive(Clone)]
pub struct Trial {
    pub compiler: CompilerId,
    /// Everything that the compiler printed.
    pub log: String,
    /// The innermost functions of its crash, where they are known.
    pub stack: Vec<String>,
    /// What it made, valid or not.
    pub words: Option<Vec<u32>>,
    pub module: Option<ValidModule>,
    /// Why the module cannot be bound to the case's pipeline, in which case nothing ran.
    pub misbound: Option<String>,
    pub(crate) on_cpu: Option<Result<Execution, Fault>>,
    pub observations: Vec<Observation>,
}

/// A run, and the values behind its verdict.
#[derive(Clone)]
pub struct Observation {
    pub run: Run,
    pub mismatches: Vec<Mismatch>,
    pub(crate) outputs: Option<Outputs>,
}

impl From<&Compiler> for CompilerId {
    fn from(compiler: &Compiler) -> Self {
        Self { name: compiler.name().into(), kind: compiler.kind(), target: compiler.target() }
    }
}

impl Trial {
    /// Ready to run, with a module that was compiled elsewhere.
    pub fn of_module(compiler: CompilerId, module: ValidModule) -> Self {
        Self { words: Some(module.words().to_vec()), module: Some(module), ..Self::new(compiler) }
    }

    pub(crate) fn new(compiler: CompilerId) -> Self {
        let (log, stack, words, module, misbound, on_cpu, observations) = Default::default();
        Self { compiler, log, stack, words, module, misbound, on_cpu, observations }
    }

    pub fn runs(&self) -> impl Iterator<Item = &Run> {
        self.observations.iter().map(|observation| &observation.run)
    }

    pub fn faults(&self) -> impl Iterator<Item = &Observation> {
        self.observations.iter().filter(|observation| observation.run.verdict.is_fault())
    }

    /// Whether the compiler's front end is known to have taken the program.
    pub fn accepted(&self) -> bool {
        self.words.is_some() || self.runs().any(|run| run.verdict == Verdict::InvalidSpirv)
    }

    /// Whether the module was run somewhere and its results were compared.
    pub fn executed(&self) -> bool {
        let compared = |verdict: Verdict| verdict == Verdict::Ok || verdict.needs_execution();
        self.runs().any(|run| run.device.is_some() && compared(run.verdict))
    }

    /// Whether the interpreter ran the module to its end, whatever the values.
    pub fn ended_on_cpu(&self) -> bool {
        matches!(self.on_cpu, Some(Ok(_)))
    }

    /// Takes over the runs of `earlier`, a trial of the same case, if that had this very module.
    /// Two builds of one compiler mostly do.
    pub fn adopt_runs(&mut self, earlier: &Self) -> bool {
        let nature = |trial: &Self| (trial.compiler.kind, trial.compiler.target);
        let valid = self.module.is_some() && earlier.module.is_some();
        let same = valid && self.words == earlier.words && nature(self) == nature(earlier);
        if same {
            let (compiler, log) = (self.compiler.clone(), std::mem::take(&mut self.log));
            *self = Self { compiler, log, ..earlier.clone() };
            for observation in &mut self.observations {
                observation.run.compiler.clone_from(&self.compiler.name);
            }
        }
        same
    }

    /// An observation that is yet to be blamed on anyone.
    pub(crate) fn observation(
        &self,
        device: Option<DeviceId>,
        verdict: Verdict,
        symptom: String,
        message: String,
    ) -> Observation {
        let compiler = self.compiler.name.clone();
        let run = Run { compiler, device, verdict, blame: None, reason: None, symptom, message };
        Observation { run, mismatches: Vec::new(), outputs: None }
    }

    /// Ends the trial before any device.
    pub(crate) fn conclude(&mut self, verdict: Verdict, symptom: String, message: String) {
        self.observations = vec![self.observation(None, verdict, symptom, message)];
    }

    pub(crate) fn give_up(&mut self, reason: String) {
        self.conclude(Verdict::Unsupported, String::new(), reason);
    }
}
