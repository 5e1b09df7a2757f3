//! Two builds of a compiler, and the failures that only one of them has.

use serde::{Deserialize, Serialize};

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
pub fn qualify(contrast: Option<&Contrast>, text: String) -> String {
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

impl Baseline {
    /// What it would mean that only this one of the two builds fails.
    pub fn contrast(&self, compiler: &str) -> Contrast {
        let (change, other) = match compiler == self.new {
            true => (Change::Regression, &self.old),
            false => (Change::Fix, &self.new),
        };
        Contrast { change, other_build: other.clone() }
    }
}
