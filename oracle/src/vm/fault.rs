//! The ways in which a dispatch fails.

use std::fmt;

pub(crate) type Result<T> = std::result::Result<T, Fault>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum FaultKind {
    #[error("malformed module")]
    Malformed,
    /// The interpreter lacks an instruction or a limit was passed. This says nothing of the module.
    #[error("unsupported")]
    Unsupported,
    #[error("unbound resource")]
    Unbound,
    #[error("out-of-range access")]
    OutOfRange,
    #[error("reached unreachable code")]
    Unreachable,
    #[error("call of a function that nothing defines")]
    MissingFunction,
    #[error("division by zero")]
    DivisionByZero,
    #[error("signed division overflow")]
    DivisionOverflow,
    #[error("undefined value in the output")]
    UndefinedOutput,
    #[error("undefined value in an address")]
    UndefinedAddress,
    #[error("branch on an undefined value")]
    UndefinedBranch,
    /// Such as `llvm.assume` of false, or poison where `noundef` is promised.
    #[error("false assumption")]
    FalseAssumption,
    #[error("barrier in divergent control flow")]
    DivergentBarrier,
    /// Only in `Execution::race`: the run goes on.
    #[error("data race")]
    DataRace,
    /// An invocation came back to a state that it had been in.
    #[error("endless loop")]
    EndlessLoop,
    #[error("step budget exceeded")]
    StepBudget,
}

impl FaultKind {
    pub fn is_hang(self) -> bool {
        matches!(self, Self::EndlessLoop | Self::StepBudget)
    }

    /// Whether the module ran and did something that has no meaning.
    pub fn is_undefined(self) -> bool {
        !self.is_hang() && !matches!(self, Self::Malformed | Self::Unsupported | Self::Unbound)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Fault {
    pub kind: FaultKind,
    /// Empty if the kind says it all.
    pub detail: String,
    /// As the module's own disassembler would print it.
    pub instruction: Option<String>,
    /// The global invocation id.
    pub invocation: Option<[u32; 3]>,
}

impl Fault {
    pub(crate) fn new(kind: FaultKind, detail: impl Into<String>) -> Self {
        Self { kind, detail: detail.into(), instruction: None, invocation: None }
    }

    pub(crate) fn malformed(detail: impl Into<String>) -> Self {
        Self::new(FaultKind::Malformed, detail)
    }

    pub(crate) fn unsupported(detail: impl Into<String>) -> Self {
        Self::new(FaultKind::Unsupported, detail)
    }

    /// Names the instruction, unless a more precise one is named already.
    pub(crate) fn at(mut self, instruction: impl fmt::Display) -> Self {
        self.instruction.get_or_insert_with(|| instruction.to_string());
        self
    }
}

impl From<FaultKind> for Fault {
    fn from(kind: FaultKind) -> Self {
        Self::new(kind, "")
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.kind)?;
        if let Some(instruction) = &self.instruction {
            write!(f, " at `{instruction}`")?;
        }
        if let Some([x, y, z]) = self.invocation {
            write!(f, " in invocation ({x}, {y}, {z})")?;
        }
        if !self.detail.is_empty() {
            write!(f, ": {}", self.detail)?;
        }
        Ok(())
    }
}
