//! Takes a case through compilers and devices, and says what happened and whose fault it is.

mod blame;
mod build;
mod execute;
mod lit;
mod origin;

use hlslsmith_harness::compiler::{self, Compiler};
use hlslsmith_harness::device::Device;
use hlslsmith_harness::process;
use hlslsmith_harness::spirv::ValidModule;
use hlslsmith_harness::toolchain::{self, Toolchain};
use hlslsmith_hlsl::case::{Case, Mismatch, Outputs};

pub use blame::cross_examine;
pub use build::shader;
pub(crate) use execute::interpret;
pub use execute::{Reach, Rig};
pub use lit::has_lit_feature;
pub use origin::Origin;

use crate::baseline::Baseline;
use crate::subject::Subject;
use crate::verdict::{Blame, Run, Verdict};

/// The name under which the SPIR-V interpreter is offered as a device.
pub const CPU: &str = "cpu";

pub struct Lab {
    pub toolchain: Toolchain,
    /// With one, only what differs between its two builds is a finding.
    pub baseline: Option<Baseline>,
    /// The SPIR-V interpreter always runs, for blame and to protect hardware. Unless it is among the
    /// chosen devices, it has a run of its own only for a fault.
    pub shows_cpu: bool,
}

/// A failure of our own machinery, which is never a verdict.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Process(#[from] process::Error),
    #[error(transparent)]
    Compiler(#[from] compiler::Error),
    #[error("{0} changed on disk while it was in use")]
    Rebuilt(String),
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Care {
    /// Warm workers and short time limits: a hang is only a suspicion.
    Quick,
    /// Fresh processes, the plain commands and the full time limits.
    Thorough,
}

/// One case on one compiler.
pub struct Trial<'lab, C = Compiler> {
    pub compiler: &'lab C,
    /// Everything that the compiler printed.
    pub log: String,
    /// The innermost functions of its crash, where they are known.
    pub stack: Vec<String>,
    /// What it made, valid or not.
    pub words: Option<Vec<u32>>,
    /// Why the module cannot be bound to the case's pipeline, in which case nothing ran.
    pub misbound: Option<String>,
    /// Whether the SPIR-V interpreter ran the module to its end, whatever the values.
    pub ended_on_cpu: bool,
    pub observations: Vec<Observation>,
    module: Option<ValidModule>,
}

/// A run, and the values behind its verdict.
#[derive(Clone)]
pub struct Observation {
    pub run: Run,
    pub mismatches: Vec<Mismatch>,
    outputs: Option<Outputs>,
}

impl Lab {
    pub fn open(options: &toolchain::Options) -> std::result::Result<Self, toolchain::Error> {
        Ok(Self {
            toolchain: Toolchain::open(options)?,
            baseline: None,
            shows_cpu: options.has_cpu(),
        })
    }

    pub fn rig(&self) -> Rig<'_> {
        Rig { devices: &self.toolchain.devices, shows_cpu: self.shows_cpu }
    }

    pub fn compiler(&self, name: &str) -> Option<&Compiler> {
        self.toolchain.compilers.iter().find(|compiler| compiler.name() == name)
    }

    pub fn device(&self, name: &str) -> Option<&Device> {
        self.toolchain.devices.iter().find(|device| device.name() == name)
    }

    /// One compiler, and the devices within `reach`. Blame that takes two compilers is left open.
    pub fn trial<'lab>(
        &'lab self,
        compiler: &'lab Compiler,
        subject: &Subject,
        reach: Reach,
        care: Care,
    ) -> Result<Trial<'lab>> {
        let mut trial = self.build(compiler, &subject.case, care)?;
        self.execute(&mut trial, subject, reach, care)?;
        Ok(trial)
    }

    /// The `REQUIRES` or `UNSUPPORTED` line that keeps a case from a compiler on every device.
    pub fn ruling_out(&self, compiler: &Compiler, case: &Case) -> Option<String> {
        lit::ruled_out_everywhere(compiler, &self.toolchain.devices, case)
    }

    /// Every compiler and device. A fault counts only if it shows again in fresh processes.
    pub fn examine(&self, subject: &Subject) -> Result<Vec<Trial<'_>>> {
        let trial = |compiler| self.confirmed_trial(compiler, subject);
        let mut trials = self.toolchain.compilers.iter().map(trial).collect::<Result<Vec<_>>>()?;
        cross_examine(&mut trials, subject);
        Ok(trials)
    }

    fn confirmed_trial<'lab>(
        &'lab self,
        compiler: &'lab Compiler,
        subject: &Subject,
    ) -> Result<Trial<'lab>> {
        let unsupported = |reason| {
            let mut trial = Trial::new(compiler, String::new());
            trial.conclude(Verdict::Unsupported, String::new(), reason);
            Ok(trial)
        };
        if let Some(line) = self.ruling_out(compiler, &subject.case) {
            return unsupported(format!("ruled out by `{line}`"));
        }
        let quick = self.trial(compiler, subject, Reach::All, Care::Quick)?;
        if quick.faults().next().is_none() {
            return Ok(quick);
        }
        if quick.executed()
            && let Some(warning) = compiler.silent_truncation(&shader(&subject.case))?
        {
            return unsupported(format!("the stand-in hlsl.h lacks an overload: {warning}"));
        }
        self.trial(compiler, subject, Reach::All, Care::Thorough)
    }
}

impl<'lab, C: Origin> Trial<'lab, C> {
    /// Ready for [`Rig::execute`], with a module that was compiled elsewhere.
    pub(crate) fn of_module(compiler: &'lab C, module: ValidModule) -> Self {
        let words = Some(module.words().to_vec());
        Self { words, module: Some(module), ..Self::new(compiler, String::new()) }
    }

    fn new(compiler: &'lab C, log: String) -> Self {
        Self {
            compiler,
            log,
            stack: Vec::new(),
            words: None,
            misbound: None,
            ended_on_cpu: false,
            observations: Vec::new(),
            module: None,
        }
    }

    pub fn runs(&self) -> impl Iterator<Item = &Run> {
        self.observations.iter().map(|observation| &observation.run)
    }

    pub fn faults(&self) -> impl Iterator<Item = &Observation> {
        self.observations.iter().filter(|observation| observation.run.verdict.is_fault())
    }

    /// Whether the module was run somewhere and its results were compared.
    pub fn executed(&self) -> bool {
        let compared = |verdict: Verdict| verdict == Verdict::Ok || verdict.needs_execution();
        self.runs().any(|run| run.device.is_some() && compared(run.verdict))
    }

    pub fn module(&self) -> Option<&ValidModule> {
        self.module.as_ref()
    }

    /// Takes over the runs of `earlier`, a trial of the same case, if that had this very module.
    /// Two builds of one compiler mostly do.
    pub fn adopt_runs(&mut self, earlier: &Self) -> bool {
        let nature = |trial: &Self| (trial.compiler.kind(), trial.compiler.target());
        let valid = self.module.is_some() && earlier.module.is_some();
        let same = valid && self.words == earlier.words && nature(self) == nature(earlier);
        if same {
            (self.misbound, self.ended_on_cpu) = (earlier.misbound.clone(), earlier.ended_on_cpu);
            self.observations = earlier.observations.clone();
            for observation in &mut self.observations {
                observation.run.compiler = self.compiler.name().into();
            }
        }
        same
    }

    /// Ends the trial before any device.
    fn conclude(&mut self, verdict: Verdict, symptom: String, message: String) {
        let blame = verdict.is_fault().then_some(Blame::Compiler);
        let compiler = self.compiler.name().into();
        let run = Run { compiler, device: None, verdict, blame, symptom, message };
        self.observations = vec![Observation { run, mismatches: Vec::new(), outputs: None }];
    }
}
