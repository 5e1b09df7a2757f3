//! Two builds of a compiler, and the failures that only one of them has.

use hlslsmith_harness::compiler::Compiler;
use hlslsmith_hlsl::case::Case;
use serde::{Deserialize, Serialize};

use crate::failure::{Failure, Inquiry};
use crate::findings::Finding;
use crate::lab::{self, Care, Lab, Trial};
use crate::subject::Subject;
use crate::verdict::Verdict;

/// A crash that comes and goes in both builds passes either test about once in 256 times: it shows
/// in one build on every one of the first few tries, or on this many tries in all.
const STEADY_SIGHTINGS: u32 = 4;
const UNSTEADY_SIGHTINGS: u32 = 8;
const MAX_TRIES: u32 = 32;

/// The names of the two builds.
#[derive(Clone, Debug)]
pub struct Baseline {
    pub old: String,
    pub new: String,
}

/// Says of one build's failure that the other build does not have it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contrast {
    pub change: Change,
    pub other_build: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    /// Only the new build fails.
    Regression,
    /// Only the old build fails.
    Fix,
}

/// Puts the contrast in front of a signature or a class, so that no finding of another kind of
/// hunt can explain a difference away.
pub(crate) fn qualify(contrast: Option<&Contrast>, text: String) -> String {
    match contrast {
        Some(Contrast { change: Change::Regression, other_build }) => {
            format!("regression from {other_build}: {text}")
        }
        Some(Contrast { change: Change::Fix, other_build }) => {
            format!("fix in {other_build}: {text}")
        }
        None => text,
    }
}

impl Finding {
    /// Whether it is a failure that the new build no longer has.
    pub fn is_fix(&self) -> bool {
        self.contrast.as_ref().is_some_and(|contrast| contrast.change == Change::Fix)
    }
}

impl Lab {
    /// Whether a failure is of the kind that this lab looks for: a difference between its two
    /// builds if it has a baseline, and otherwise a plain failure.
    pub fn looks_for(&self, failure: &Failure) -> bool {
        failure.contrast == self.contrast(&failure.compiler)
    }

    /// `failure`, with its contrast if the lab has a baseline and the other build lacks it.
    pub fn contrasted(&self, failure: Failure, case: &Case) -> lab::Result<Failure> {
        let contrast = self.contrast(&failure.compiler).filter(|_| failure.verdict.is_fault());
        let difference = Failure { contrast, ..failure.clone() };
        let shared = Inquiry::new(self, &difference).map(|inquiry| inquiry.is_shared(case));
        Ok(if shared.transpose()? == Some(false) { difference } else { failure })
    }

    fn contrast(&self, compiler: &str) -> Option<Contrast> {
        let Baseline { old, new } = self.baseline.as_ref()?;
        let (change, other) =
            if compiler == new { (Change::Regression, old) } else { (Change::Fix, new) };
        Some(Contrast { change, other_build: other.clone() })
    }
}

impl<'lab> Inquiry<'lab> {
    /// A quick look at whether the other build fails in this way too.
    pub(crate) fn is_shared(&self, case: &Case) -> lab::Result<bool> {
        let Some(other) = self.other_build() else { return Ok(false) };
        Ok(self.shows_in(&self.quick_trial(other, case)?))
    }

    /// Whether fresh processes bear out that the other build lacks the failure.
    pub(crate) fn confirm_contrast(&self, subject: &Subject) -> lab::Result<bool> {
        let Some(other) = self.other_build() else { return Ok(true) };
        let fails = |compiler| {
            let trial = self.lab.trial(compiler, subject, self.reach(), Care::Thorough);
            trial.map(|trial| self.shows_in(&trial))
        };
        if self.failure.verdict != Verdict::CompilerCrash {
            return Ok(!fails(other)?);
        }
        let mut sightings = 0;
        for tries in 1..=MAX_TRIES {
            if fails(other)? {
                break;
            }
            sightings += u32::from(fails(self.compiler)?);
            if sightings == UNSTEADY_SIGHTINGS
                || (sightings == STEADY_SIGHTINGS && tries == sightings)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// `None` also in a lab without a baseline, where a difference is a failure like any other.
    fn other_build(&self) -> Option<&'lab Compiler> {
        let contrast = self.lab.baseline.as_ref().and(self.failure.contrast.as_ref())?;
        self.lab.compiler(&contrast.other_build)
    }

    /// Whether a trial of either build has a failure of this class.
    fn shows_in(&self, trial: &Trial) -> bool {
        let Failure { compiler, contrast, .. } = self.failure;
        let as_ours = |run| Failure {
            compiler: compiler.clone(),
            contrast: contrast.clone(),
            ..Failure::of(run)
        };
        trial.runs().map(as_ours).any(|failure| failure.class() == self.failure.class())
    }
}
