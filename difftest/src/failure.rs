//! One way in which one compiler or device fails.

use hlslsmith_harness::artifact::Stage;
use hlslsmith_harness::translator::Translator;
use serde::{Deserialize, Serialize};

use crate::baseline::{Change, Contrast, qualify};
use crate::trial::{Observation, Trial};
use crate::verdict::{Blame, Component, Run, Verdict};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub compiler: String,
    /// The driver that it takes. A compiler's fault that the interpreter shows takes none.
    pub driver: Option<String>,
    /// Whether the interpreter showed it.
    #[serde(default)]
    pub on_cpu: bool,
    pub verdict: Verdict,
    pub drivers_fault: bool,
    /// `None` if it cannot be told.
    #[serde(default)]
    pub component: Option<Component>,
    /// Whose LLVM IR shows it, if that is not the compiler's last artifact.
    #[serde(default)]
    pub early_stage: Option<Stage>,
    /// As [`Run::place`].
    #[serde(default)]
    pub place: Vec<String>,
    /// As [`Run::instruction`].
    #[serde(default)]
    pub instruction: Option<String>,
    pub symptom: String,
    /// Set if it counts only where another build does not have it.
    pub contrast: Option<Contrast>,
}

impl Failure {
    /// Whether only the baseline has it.
    pub fn is_fixed(&self) -> bool {
        self.contrast.as_ref().is_some_and(|it| it.change == Change::Fix)
    }

    /// The distinct failures of a trial: the earliest of the compiler, and one of each other culprit.
    pub fn all_in(trial: &Trial) -> Vec<Self> {
        let mut failures: Vec<Self> = Vec::new();
        for failure in trial.faults().map(|seen| Self::of(&seen.run)) {
            if failures.iter().all(|earlier| earlier.culprit() != failure.culprit()) {
                failures.push(failure);
            }
        }
        failures
    }

    pub fn of(run: &Run) -> Self {
        Self {
            compiler: run.compiler.clone(),
            driver: run.driver().map(String::from),
            on_cpu: run.is_on_cpu(),
            verdict: match run.verdict {
                Verdict::OracleSuspect => Verdict::WrongResult,
                verdict => verdict,
            },
            drivers_fault: run.blame == Some(Blame::Device),
            component: run.component,
            early_stage: run.early_stage,
            place: run.place.clone(),
            instruction: run.instruction.clone(),
            symptom: run.symptom.clone(),
            contrast: None,
        }
    }

    pub fn class(&self) -> String {
        class(self.contrast.as_ref(), self.culprit(), self.verdict, &self.symptom)
    }

    pub fn culprit(&self) -> &str {
        match &self.driver {
            Some(_) if self.component == Some(Component::Translator) => Translator::NAME,
            Some(driver) if self.drivers_fault => driver,
            _ => &self.compiler,
        }
    }

    pub fn is_the_compilers(&self) -> bool {
        !self.drivers_fault && self.component != Some(Component::Translator)
    }

    /// Whether it takes more than a compile to show.
    pub fn takes_a_device(&self) -> bool {
        self.verdict.needs_execution() || self.on_cpu || self.driver.is_some()
    }

    /// The run in which it shows, in a trial of any build. The component is left to the caller,
    /// since that takes other trials to tell.
    pub fn seen_in<'a>(&self, trial: &'a Trial) -> Option<&'a Observation> {
        trial.faults().find(|seen| {
            let other = Self::of(&seen.run);
            (&other.driver, other.verdict, other.early_stage) == (&self.driver, self.verdict, self.early_stage)
                // One miscompile gives wrong values in one program and undefined ones in the next.
                && (self.verdict == Verdict::WrongResult || other.symptom == self.symptom)
                && other.is_the_compilers() == self.is_the_compilers()
                && other.drivers_fault == self.drivers_fault
        })
    }
}

/// The same for failures that only their triggers can tell apart.
pub fn class(
    contrast: Option<&Contrast>,
    culprit: &str,
    verdict: Verdict,
    symptom: &str,
) -> String {
    let plain = match verdict {
        // One miscompile gives wrong values in one program and undefined ones in the next.
        Verdict::WrongResult | Verdict::OracleSuspect => {
            format!("{culprit} {}", Verdict::WrongResult)
        }
        _ => format!("{culprit} {verdict}: {symptom}"),
    };
    qualify(contrast, plain)
}
