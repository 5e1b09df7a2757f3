//! Reasons to read a finding with care.

use serde::{Deserialize, Serialize};
use strum::Display;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, Serialize, Deserialize,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Caveat {
    OnlyWitness,
    OnlyCpu,
    SpecificationSilent,
    StandInHeader,
    OldRelease,
}

impl Caveat {
    pub fn explanation(self) -> &'static str {
        match self {
            Self::OnlyWitness => "No other compiler confirmed what this program should do.",
            Self::OnlyCpu => "Only hlslsmith's interpreter shows the fault; no driver did.",
            Self::SpecificationSilent => {
                "The expected values rest on established behaviour that the draft specification does not spell out."
            }
            Self::StandInHeader => {
                "The program calls a function of hlslsmith's stand-in for clang's hlsl.h."
            }
            Self::OldRelease => "The compiler is an old release; the fault may be fixed by now.",
        }
    }

    /// Whether a finding with this caveat is filed only when a person names it.
    pub fn needs_approval(self) -> bool {
        self != Self::OldRelease
    }
}
