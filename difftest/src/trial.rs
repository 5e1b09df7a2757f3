//! What one compiler, and the devices after it, made of one test case.

use hlslsmith_harness::artifact::{Artifact, Code, Stage};
use hlslsmith_harness::compiler::{Compiler, Kind, Target};
use hlslsmith_harness::coverage::Reach;
use hlslsmith_harness::spirv::ValidModule;
use hlslsmith_hlsl::case::{Mismatch, Outputs};
use hlslsmith_oracle::vm::{Execution, Fault};

use crate::verdict::{Component, DeviceId, Run, Verdict};

/// All that judging needs of a compiler, which need not be on this machine.
#[derive(Clone, Debug)]
pub struct CompilerId {
    pub name: String,
    pub kind: Kind,
    pub target: Target,
}

pub(crate) type Interpreted = Result<Execution, Fault>;

/// It judges one artifact, which is the compiler's last unless `early_stage` names another.
#[derive(Clone)]
pub struct Trial {
    pub compiler: CompilerId,
    pub early_stage: Option<Stage>,
    /// Everything that the compiler printed.
    pub log: String,
    /// The innermost functions of its crash, where they are known.
    pub stack: Vec<String>,
    /// What the compile executed of a compiler that is covered.
    pub reach: Reach,
    /// What it made, valid or not.
    pub artifact: Option<Artifact>,
    pub is_valid: bool,
    /// Why the compiler declined to hand over DXIL that it had made. The cause may be a miscompile,
    /// such as an undefined value, so the DXIL is interpreted all the same.
    pub(crate) declined: Option<String>,
    /// What drivers get: the artifact, or its translation once a driver has been asked.
    pub spirv: Option<ValidModule>,
    /// Whether `spirv` has the translator's bindings, and not the pipeline's.
    pub is_translated: bool,
    /// Why the module cannot be bound to the case's pipeline, in which case nothing ran.
    pub misbound: Option<String>,
    /// Why the artifact was too large to be judged.
    pub past_limit: Option<String>,
    pub observations: Vec<Observation>,
    /// The trial of the first LLVM IR before the artifact that is invalid or wrong.
    pub earlier_fault: Option<Box<Trial>>,
    /// Where the compiler's fault lies, once that has been looked for.
    pub(crate) component: Option<Component>,
    /// Whether the LLVM IR before the artifact gave the expected values.
    pub(crate) follows_right_ir: bool,
    /// Whether any artifact before it did.
    pub(crate) was_right_earlier: bool,
    pub(crate) on_cpu: Option<Interpreted>,
    pub(crate) translation_on_cpu: Option<Interpreted>,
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
    pub fn of_module(compiler: CompilerId, module: ValidModule, is_translated: bool) -> Self {
        let artifact =
            Artifact { stage: Stage::BackEnd, code: Code::Spirv(module.words().to_vec()) };
        Self {
            artifact: Some(artifact),
            is_valid: true,
            spirv: Some(module),
            is_translated,
            ..Self::new(compiler)
        }
    }

    pub(crate) fn new(compiler: CompilerId) -> Self {
        Self {
            compiler,
            early_stage: None,
            log: String::new(),
            stack: Vec::new(),
            reach: Reach::default(),
            artifact: None,
            is_valid: false,
            declined: None,
            spirv: None,
            is_translated: false,
            misbound: None,
            past_limit: None,
            observations: Vec::new(),
            earlier_fault: None,
            component: None,
            follows_right_ir: false,
            was_right_earlier: false,
            on_cpu: None,
            translation_on_cpu: None,
        }
    }

    pub fn code(&self) -> Option<&Code> {
        self.artifact.as_ref().map(|artifact| &artifact.code)
    }

    /// Of its own artifact.
    pub fn runs(&self) -> impl Iterator<Item = &Run> {
        self.observations.iter().map(|observation| &observation.run)
    }

    /// Those of earlier IR come first.
    pub fn faults(&self) -> impl Iterator<Item = &Observation> {
        let earlier = self.earlier_fault.iter().flat_map(|earlier| &earlier.observations);
        earlier.chain(&self.observations).filter(|observation| observation.run.verdict.is_fault())
    }

    /// The runs to show a person. Nothing that follows invalid IR means anything; wrong IR is shown
    /// where the last artifact hides it.
    pub fn summary(&self) -> Vec<Run> {
        let mut runs: Vec<Run> = self.runs().cloned().collect();
        let Some(earlier) = self.earlier_fault.as_ref().and_then(|it| it.runs().next()) else {
            return runs;
        };
        if earlier.verdict == Verdict::InvalidIr {
            return vec![earlier.clone()];
        }
        let is_the_compilers = |run: &Run| run.verdict.is_fault() && run.driver().is_none();
        match runs.iter_mut().find(|run| is_the_compilers(run)) {
            Some(run) if !run.is_on_cpu() => {
                run.message = format!("{} ({})", run.message, earlier.message)
            }
            Some(_) => {}
            None => {
                runs.retain(|run| run.driver().is_some());
                runs.insert(0, earlier.clone());
            }
        }
        runs
    }

    /// Whether the compiler's front end is known to have taken the program.
    pub fn accepted(&self) -> bool {
        let is_invalid =
            |run: &Run| matches!(run.verdict, Verdict::InvalidSpirv | Verdict::InvalidIr);
        self.artifact.is_some() || self.runs().any(is_invalid)
    }

    /// Whether it refuses the program by a rule of its stage or of a semantic.
    pub fn cites_rule_of_the_stage(&self) -> bool {
        let cites = |run: &Run| {
            matches!(run.verdict, Verdict::Rejected | Verdict::Unsupported)
                && self.compiler.kind.is_rule_of_the_stage(&run.message)
        };
        self.runs().any(cites)
    }

    /// Whether the compiler handed over an artifact, and every validator passes it.
    pub fn is_validated(&self) -> bool {
        let is_invalid = |seen: &Observation| seen.run.verdict == Verdict::InvalidIr;
        self.is_valid && self.declined.is_none() && !self.faults().any(is_invalid)
    }

    /// Whether the artifact was run somewhere and its results were compared.
    pub fn executed(&self) -> bool {
        let compared = |verdict: Verdict| verdict == Verdict::Ok || verdict.needs_execution();
        self.runs().any(|run| run.device.is_some() && compared(run.verdict))
    }

    /// Whether it was run and compared, or failed before that.
    pub fn is_judged(&self) -> bool {
        self.executed() || self.faults().next().is_some()
    }

    pub fn is_right_on_cpu(&self) -> bool {
        self.runs().any(|run| run.is_on_cpu() && run.verdict == Verdict::Ok)
    }

    /// Whether the interpreter ran the artifact to its end, whatever the values.
    pub fn ended_on_cpu(&self) -> bool {
        matches!(self.on_cpu, Some(Ok(_)))
    }

    /// Whether both have the very same valid artifact. Two builds of one compiler mostly do.
    pub fn has_artifact_of(&self, other: &Self) -> bool {
        let nature = |trial: &Self| {
            (trial.compiler.kind, trial.compiler.target, trial.is_valid, trial.declined.is_some())
        };
        self.is_valid && nature(self) == nature(other) && self.artifact == other.artifact
    }

    /// Takes over the runs of `other`, a trial of the same case, if that had this very artifact.
    pub fn adopt_runs(&mut self, other: &Self) -> bool {
        let same = self.has_artifact_of(other);
        if same {
            let (compiler, log) = (self.compiler.clone(), std::mem::take(&mut self.log));
            let reach = std::mem::take(&mut self.reach);
            *self = Self {
                compiler,
                log,
                reach,
                earlier_fault: None,
                component: None,
                ..other.clone()
            };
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
        let (compiler, early_stage) = (self.compiler.name.clone(), self.early_stage);
        let message = match early_stage {
            Some(Stage::FrontEnd) => format!("front-end IR: {message}"),
            Some(_) => format!("optimised IR: {message}"),
            None => message,
        };
        let (blame, reason, component, place, instruction) = Default::default();
        let run = Run {
            compiler,
            device,
            verdict,
            blame,
            reason,
            component,
            early_stage,
            place,
            instruction,
            symptom,
            message,
        };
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
