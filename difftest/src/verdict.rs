//! What became of a case on one compiler and device, and whose fault that is.

use hlslsmith_harness::artifact::Stage;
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
    /// LLVM's verifier, DXIL's validator or our own checks refuse what the compiler made.
    InvalidIr,
    InvalidSpirv,
    CompilerCrash,
    CompilerHang,
    /// Compilers agree with each other against our interpreter.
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
    /// The DXIL is right, and its translation to SPIR-V is not.
    Translator,
    Device,
    Oracle,
    Unknown,
}

/// The first link of the chain from source to values that is invalid or wrong.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, Serialize, Deserialize,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Component {
    FrontEnd,
    Optimiser,
    BackEnd,
    Translator,
    Driver,
}

impl From<Stage> for Component {
    fn from(stage: Stage) -> Self {
        match stage {
            Stage::FrontEnd => Self::FrontEnd,
            Stage::Optimiser => Self::Optimiser,
            Stage::BackEnd => Self::BackEnd,
        }
    }
}

/// Why the blame falls where it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BlameReason {
    NoOutput,
    InvalidOutput,
    AcceptedElsewhere,
    WrongOnCpu,
    DriversAgree,
    TranslatorFails,
    TranslationWrong,
    DiffersFromCpu,
    OtherDriversPass,
    CompilersAgree,
    NobodyAccepts,
    DoubtfulValues,
    DoubtfulSource,
    SeveralAnswers,
    NoReconvergence,
    TooFewDrivers,
    Translated,
    NotKnownToBeValid,
    NoWitness,
}

impl BlameReason {
    pub fn blame(self) -> Blame {
        use BlameReason::*;
        match self {
            NoOutput | InvalidOutput | AcceptedElsewhere | WrongOnCpu | DriversAgree => {
                Blame::Compiler
            }
            DiffersFromCpu | OtherDriversPass => Blame::Device,
            TranslatorFails | TranslationWrong => Blame::Translator,
            CompilersAgree => Blame::Oracle,
            _ => Blame::Unknown,
        }
    }

    #[rustfmt::skip]
    pub fn explanation(self) -> &'static str {
        match self {
            Self::NoOutput => "The compiler fails before any module exists, and does so again in a fresh process.",
            Self::InvalidOutput => "The validator refuses what the compiler made.",
            Self::AcceptedElsewhere => "The compiler refuses a program that another compiler accepts.",
            Self::WrongOnCpu => "The compiler's output misbehaves on an interpreter, with no driver involved, so the fault lies with the compiler.",
            Self::DriversAgree => "Several drivers fail in the same way and none succeeds, so the fault lies with the compiler.",
            Self::TranslatorFails => "The DXIL is valid, and the translator makes no valid SPIR-V of it.",
            Self::TranslationWrong => "The DXIL is right on an interpreter, and its translation is wrong there and on a driver.",
            Self::DiffersFromCpu => "The module is valid, and the driver does not do with it what a SPIR-V interpreter does, so the fault lies with the driver.",
            Self::OtherDriversPass => "Other drivers run the same valid module as expected, so the fault lies with this one.",
            Self::CompilersAgree => "Two compilers give the same values, and they are not hlslsmith's, so the fault may be hlslsmith's own.",
            Self::NobodyAccepts => "Nothing shows that the program is valid.",
            Self::NotKnownToBeValid => "Another compiler accepts the program, but nothing shows that this one should.",
            Self::NoWitness => "Only hlslsmith's own reading of the source speaks for the expected values: no other compiler confirms them.",
            Self::DoubtfulValues => "The expected values are in doubt.",
            Self::DoubtfulSource => "The source itself may be invalid, undefined, endless or slow.",
            Self::SeveralAnswers => "The module allows more than one result.",
            Self::NoReconvergence => "It goes wrong if lanes reconverge wherever the module's control flow joins. The module does not promise that, and DXIL cannot.",
            Self::TooFewDrivers => "The interpreter cannot run the module, and the drivers do not settle it.",
            Self::Translated => "The runs do not tell the compiler, the DXIL translator and the driver apart.",
        }
    }
}

/// Where a module ran. It is stored as its name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Display, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DeviceId {
    /// Our own interpreter.
    #[strum(to_string = "cpu")]
    Cpu,
    #[serde(untagged)]
    #[strum(to_string = "{0}")]
    Driver(String),
}

/// One cell of the compiler-by-device grid.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    pub compiler: String,
    /// `None` if no device was reached.
    pub device: Option<DeviceId>,
    pub verdict: Verdict,
    /// `None` unless the verdict is a fault.
    pub blame: Option<Blame>,
    /// Of the blame. Older records lack it.
    #[serde(default)]
    pub reason: Option<BlameReason>,
    /// `None` if it cannot be told.
    #[serde(default)]
    pub component: Option<Component>,
    /// Whose LLVM IR was judged, if it was not the compiler's last artifact.
    #[serde(default)]
    pub early_stage: Option<Stage>,
    /// Where in its own code the compiler died: any assertion and the top frames, or a hang's pass.
    #[serde(default)]
    pub place: Vec<String>,
    /// The name of the instruction that the validator refuses.
    #[serde(default)]
    pub instruction: Option<String>,
    /// What went wrong, without what varies between programs that fail in the same way.
    pub symptom: String,
    /// What went wrong, in full.
    pub message: String,
}

pub(crate) const NOT_RUN: &str = "compiled, but not run, so values were not compared";

impl Run {
    /// Whether the compiler made valid code of a shader that cannot be run.
    pub fn is_only_compiled(&self) -> bool {
        self.verdict == Verdict::Unsupported && self.message.starts_with(NOT_RUN)
    }

    /// Whether it went as well as it could.
    pub fn passes(&self) -> bool {
        self.verdict == Verdict::Ok || self.is_only_compiled()
    }

    pub fn is_on_cpu(&self) -> bool {
        self.device == Some(DeviceId::Cpu)
    }

    pub fn driver(&self) -> Option<&str> {
        match &self.device {
            Some(DeviceId::Driver(name)) => Some(name),
            _ => None,
        }
    }

    pub fn device_name(&self) -> String {
        self.device.as_ref().map_or("none".into(), DeviceId::to_string)
    }
}
