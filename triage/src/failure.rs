//! One way in which one compiler or device fails, and the question whether a case fails in it.

use hlslsmith_harness::compiler::Compiler;
use hlslsmith_hlsl::case::Case;
use serde::{Deserialize, Serialize};

use crate::baseline::Contrast;
use crate::findings::Finding;
use crate::kinship::Niche;
use crate::lab::{self, CPU, Care, Lab, Observation, Origin, Reach, Trial};
use crate::reduce::{self, Goal, Judgement, Reduction};
use crate::signature::{Traits, class};
use crate::subject::Subject;
use crate::trigger::Trigger;
use crate::verdict::{Blame, Run, Verdict};

/// How often a fault that does not show every time is given the chance to.
const TRIES: u32 = 4;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub compiler: String,
    /// The driver that it takes. A compiler's fault that the SPIR-V interpreter shows takes none.
    pub driver: Option<String>,
    pub verdict: Verdict,
    pub drivers_fault: bool,
    pub symptom: String,
    /// Set if it counts only where another build does not have it.
    pub contrast: Option<Contrast>,
}

impl Failure {
    /// The distinct failures of a trial: at most one of the compiler, and one of each device.
    pub fn all_in(trial: &Trial<impl Origin>) -> Vec<Self> {
        let mut failures: Vec<Self> = Vec::new();
        for failure in trial.faults().map(|seen| Self::of(&seen.run)) {
            if failure.drivers_fault || failures.iter().all(|earlier| earlier.drivers_fault) {
                failures.push(failure);
            }
        }
        failures
    }

    pub fn of(run: &Run) -> Self {
        Self {
            compiler: run.compiler.clone(),
            driver: run.device.clone().filter(|device| device != CPU),
            verdict: match run.verdict {
                Verdict::OracleSuspect => Verdict::WrongResult,
                verdict => verdict,
            },
            drivers_fault: run.blame == Some(Blame::Device),
            symptom: run.symptom.clone(),
            contrast: None,
        }
    }

    /// The same for failures that only their triggers can tell apart.
    pub fn class(&self) -> String {
        class(self.contrast.as_ref(), self.culprit(), self.verdict, &self.symptom)
    }

    /// `reduced` is a case that fails in this way and holds nothing that it does not need.
    pub fn trigger(&self, reduced: &Subject) -> Trigger {
        let trigger = Trigger::of(reduced.features.iter().copied());
        if self.drivers_fault { trigger.for_driver() } else { trigger }
    }

    pub fn traits(&self, reduced: &Subject) -> Traits {
        Traits {
            contrast: self.contrast.clone(),
            culprit: self.culprit().into(),
            verdict: self.verdict,
            symptom: self.symptom.clone(),
            trigger: self.trigger(reduced),
            niche: Niche::of(&reduced.features).map(|niche| niche.to_string()),
        }
    }

    pub fn culprit(&self) -> &str {
        self.driver.as_ref().filter(|_| self.drivers_fault).unwrap_or(&self.compiler)
    }

    pub fn seen_in<'a>(&self, trial: &'a Trial<impl Origin>) -> Option<&'a Observation> {
        let plain = Self { contrast: None, ..self.clone() };
        trial.observations.iter().find(|seen| Self::of(&seen.run) == plain)
    }
}

/// A failure and the lab in which to provoke it.
#[derive(Clone, Copy)]
pub struct Inquiry<'lab> {
    pub lab: &'lab Lab,
    pub compiler: &'lab Compiler,
    pub failure: &'lab Failure,
}

impl<'lab> Inquiry<'lab> {
    /// `None` if the lab lacks the compiler or the driver.
    pub fn new(lab: &'lab Lab, failure: &'lab Failure) -> Option<Self> {
        let equipped = failure.driver.as_ref().is_none_or(|name| lab.device(name).is_some());
        Some(Self { lab, compiler: lab.compiler(&failure.compiler).filter(|_| equipped)?, failure })
    }

    /// A trial in fresh processes that shows the failure, if one of a few does.
    pub fn confirm(&self, subject: &Subject) -> lab::Result<Option<Trial<'lab>>> {
        let tries = if self.failure.verdict == Verdict::CompilerCrash { TRIES } else { 1 };
        for _ in 0..tries {
            let trial = self.lab.trial(self.compiler, subject, self.reach(), Care::Thorough)?;
            if self.failure.seen_in(&trial).is_some() {
                return Ok(self.confirm_contrast(subject)?.then_some(trial));
            }
        }
        Ok(None)
    }

    pub fn judge(&self, case: &Case) -> lab::Result<Judgement> {
        let trial = self.quick_trial(self.compiler, case)?;
        Ok(match self.failure.seen_in(&trial) {
            Some(_) if self.is_shared(case)? => Judgement::Other,
            Some(seen) => Judgement::Same(seen.mismatches.clone()),
            None if trial.runs().all(|run| run.verdict == Verdict::Ok) => Judgement::Passes,
            None => Judgement::Other,
        })
    }

    /// `options.tries` is raised if the failure shows on only some tries.
    pub fn reduce(
        &self,
        case: &Case,
        options: reduce::Options,
    ) -> lab::Result<Result<Reduction, reduce::Error>> {
        let trouble = std::sync::OnceLock::new();
        let judge = |case: &Case| {
            self.judge(case).unwrap_or_else(|error| {
                trouble.get_or_init(|| error);
                Judgement::Other
            })
        };
        // Only memory errors in a compiler have been seen to come and go.
        let steadiness_checks =
            if self.failure.verdict == Verdict::CompilerCrash { TRIES } else { 0 };
        let steady = (0..steadiness_checks).all(|_| matches!(judge(case), Judgement::Same(_)));
        let options = reduce::Options {
            tries: if steady { options.tries } else { TRIES },
            should_stop: &|| trouble.get().is_some() || (options.should_stop)(),
            ..options
        };
        let goal = if self.failure.verdict.needs_execution() {
            Goal::Execution
        } else {
            Goal::Compilation
        };
        let reduction = reduce::reduce(case, goal, &judge, &options).map(|reduction| Reduction {
            compiles: reduction.compiles + steadiness_checks as usize,
            ..reduction
        });
        trouble.into_inner().map_or(Ok(reduction), Err)
    }

    /// A quick look, with no more work than this kind of failure needs.
    pub(crate) fn quick_trial(
        &self,
        compiler: &'lab Compiler,
        case: &Case,
    ) -> lab::Result<Trial<'lab>> {
        let mut trial = self.lab.build(compiler, case, Care::Quick)?;
        if self.failure.verdict.needs_execution() && trial.module().is_some() {
            self.lab.execute(&mut trial, &Subject::of(case.clone()), self.reach(), Care::Quick)?;
        }
        Ok(trial)
    }

    pub(crate) fn reach(&self) -> Reach<'lab> {
        self.failure.driver.as_deref().map_or(Reach::Cpu, Reach::Device)
    }
}

impl Finding {
    /// The failure that its grid records.
    pub fn failure(&self) -> Option<Failure> {
        let own = self.runs.iter().filter(|run| run.compiler == self.compiler.name);
        let contrasted = |run| Failure { contrast: self.contrast.clone(), ..Failure::of(run) };
        own.map(contrasted).find(|failure| failure.class() == self.class())
    }
}
