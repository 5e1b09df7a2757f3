//! What became of a case on one compiler and device, and whose fault that is.

use serde::{Deserialize, Serialize};
use strum::Display;

/// In order of interest: a silent wrong result comes first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, Serialize, Deserialize,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    WrongResult,
    ShaderHang,
    DeviceCrash,
    InvalidSpirv,
    CompilerCrash,
    CompilerHang,
    /// DXC and clang agree with each other against our interpreter.
    OracleSuspect,
    /// A diagnostic on a valid program.
    Rejected,
    /// The device or the compiler's headers lack something.
    Unsupported,
    Ok,
}

impl Verdict {
    pub fn is_fault(self) -> bool {
        !matches!(self, Self::Ok | Self::Unsupported)
    }

    /// Whether the fault shows only when the module runs.
    pub fn needs_execution(self) -> bool {
        matches!(
            self,
            Self::WrongResult | Self::ShaderHang | Self::DeviceCrash | Self::OracleSuspect
        )
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, Serialize, Deserialize,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Blame {
    Compiler,
    Device,
    Oracle,
    Unknown,
}

/// A reason to read a finding with care.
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
            Self::OnlyCpu => "Only hlslsmith's SPIR-V interpreter shows the fault; no driver did.",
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

/// One cell of the compiler-by-device grid.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    pub compiler: String,
    /// `None` if no device was reached.
    pub device: Option<String>,
    pub verdict: Verdict,
    /// `None` unless the verdict is a fault.
    pub blame: Option<Blame>,
    /// What went wrong, without what varies between programs that fail in the same way.
    pub symptom: String,
    /// What went wrong, in full.
    pub message: String,
}
