//! What an evaluation is asked, and what it answers.

use std::collections::BTreeSet;

use hlslsmith_hlsl::case::Outputs;
use hlslsmith_hlsl::diagnostic::Diagnostic;
use hlslsmith_hlsl::syntax::Node;

use super::{Assumption, Reason, Reliance, Trace};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Outputs are given only if every conforming compiler and device must produce them.
    Exact,
    /// For files with their own expected values: where several results are right, one is picked
    /// and the [`Assumption`] is recorded. Undefined behaviour is still refused.
    Approximate,
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub mode: Mode,
    /// Statements executed, summed over all invocations.
    pub max_steps: u64,
    /// Loop iterations, summed over all loops and invocations.
    pub max_loop_iterations: u64,
    /// A loop that goes round more often in one invocation is a fault of that invocation.
    pub max_trips: u64,
    pub trace: Tracing,
}

/// How much of a [`Trace`] is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tracing {
    Off,
    /// Only what was reached, which costs next to nothing.
    Coverage,
    /// Values and buffer accesses too, which doubles the time.
    Full,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            mode: Mode::Exact,
            max_steps: 5_000_000,
            max_loop_iterations: u64::MAX,
            max_trips: u64::MAX,
            trace: Tracing::Off,
        }
    }
}

impl Options {
    /// Other people's shaders run longer than generated ones.
    pub fn for_a_file() -> Self {
        Self { max_steps: 200_000_000, ..Self::default() }
    }
}

#[derive(Clone, Debug)]
pub struct Evaluation {
    pub outcome: Result<Outputs, Stop>,
    pub steps: u64,
    pub loop_iterations: u64,
    pub reliances: BTreeSet<Reliance>,
    /// Always empty in [`Mode::Exact`].
    pub assumptions: BTreeSet<Assumption>,
    pub trace: Option<Trace>,
}

impl Evaluation {
    pub(super) fn refused(diagnostic: Diagnostic) -> Self {
        Self {
            outcome: Err(diagnostic.into()),
            steps: 0,
            loop_iterations: 0,
            reliances: BTreeSet::new(),
            assumptions: BTreeSet::new(),
            trace: None,
        }
    }
}

/// Why there are no outputs.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    /// Never empty, and in the order found. An invocation ends at its first fault and the others
    /// go on, up to the next barrier or wave operation of its group.
    #[error("{}", .0[0])]
    Undefined(Vec<Undefined>),
    #[error("the shader did not end within the budget of steps")]
    OverBudget,
    /// The interpreter lacks a construct, or the pipeline does not fit the shader.
    #[error(transparent)]
    Refused(#[from] Diagnostic),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason} (invocation {invocation})")]
pub struct Undefined {
    pub reason: Reason,
    pub node: Node,
    /// The group's number times the size of a group, plus `SV_GroupIndex`.
    pub invocation: u32,
}
