//! One way in which one compiler or device fails.

use serde::{Deserialize, Serialize};

use crate::baseline::{Contrast, qualify};
use crate::trial::{Observation, Trial};
use crate::verdict::{Blame, Run, Verdict};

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
    pub fn all_in(trial: &Trial) -> Vec<Self> {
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
            driver: run.driver().map(String::from),
            verdict: match run.verdict {
                Verdict::OracleSuspect => Verdict::WrongResult,
                verdict => verdict,
            },
            drivers_fault: run.blame == Some(Blame::Device),
            symptom: run.symptom.clone(),
            contrast: None,
        }
    }

    pub fn class(&self) -> String {
        class(self.contrast.as_ref(), self.culprit(), self.verdict, &self.symptom)
    }

    pub fn culprit(&self) -> &str {
        self.driver.as_ref().filter(|_| self.drivers_fault).unwrap_or(&self.compiler)
    }

    pub fn seen_in<'a>(&self, trial: &'a Trial) -> Option<&'a Observation> {
        let plain = Self { contrast: None, ..self.clone() };
        trial.observations.iter().find(|seen| Self::of(&seen.run) == plain)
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
