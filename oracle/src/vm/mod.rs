//! The machine behind the device `cpu`. It runs scalar steps on numbered registers (`program`), to
//! which a module is lowered once (`builder`), one invocation at a time (`machine`).
//!
//! It encodes floats and bytes by itself, not with `hlslsmith_hlsl::numeric`: a mistake that it
//! shared with the HLSL interpreter would not show when they are compared.

pub(crate) mod arithmetic;
pub(crate) mod bindings;
pub(crate) mod builder;
pub(crate) mod fault;
pub(crate) mod geometry;
mod machine;
pub(crate) mod object;
pub(crate) mod program;
pub(crate) mod subgroup;
mod tolerance;
pub(crate) mod value;

use hlslsmith_hlsl::case::{Expectation, Outputs, Pipeline};

pub use fault::{Fault, FaultKind};

/// The sizes at which a module with subgroup operations is run again, to see if the size matters.
const PROBED_SUBGROUP_SIZES: [u32; 3] = [4, 32, 128];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// The budget of the whole dispatch. A step is an operation on one scalar.
    pub max_steps: u64,
    pub max_invocation_steps: u64,
    /// A power of two up to 128.
    pub subgroup_size: u32,
    /// Every device will run the module at that size, so no other is tried.
    pub is_subgroup_size_fixed: bool,
    /// A load that is out of range gives an undefined value, and is no fault.
    pub robust_loads: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            max_steps: 200_000_000,
            max_invocation_steps: 4_000_000,
            subgroup_size: 8,
            is_subgroup_size_fixed: false,
            robust_loads: false,
        }
    }
}

/// A dispatch that ended with no fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Execution {
    pub outputs: Outputs,
    pub steps: u64,
    /// Back edges taken, summed over all invocations.
    pub loop_iterations: u64,
    pub latitude: Latitude,
    /// A data race that can change the outputs: two accesses that no barrier orders, and that are
    /// not both atomic within a scope that holds them. `latitude.scheduling` is then set too.
    pub race: Option<Fault>,
    tolerance: tolerance::Tolerance,
}

impl Execution {
    /// Whether the outputs miss the expectation by more than any latitude could explain, so that no
    /// correct device would meet it with this module.
    pub fn contradicts(&self, pipeline: &Pipeline, expectation: &Expectation) -> bool {
        let Latitude { inexact_floats, subgroups, scheduling, .. } = self.latitude;
        if subgroups || scheduling || expectation.compare(pipeline, &self.outputs).is_empty() {
            return false;
        }
        !inexact_floats || self.tolerance.is_exceeded(pipeline, &self.outputs, expectation)
    }
}

/// The reasons for which a correct device may give other outputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Latitude {
    /// A rounded, approximated or non-finite float reached a buffer, a branch or an address.
    pub inexact_floats: bool,
    /// The outputs depend on the subgroup size, or on reconvergence that the module did not ask for.
    pub subgroups: bool,
    /// The second of those.
    pub reconvergence: bool,
    /// Invocations touched one location in ways whose order matters.
    pub scheduling: bool,
}

impl Latitude {
    pub fn is_none(self) -> bool {
        self == Self::default()
    }
}

/// The text of an instruction, from the number that its lowering gave it.
type Describe<'a> = &'a dyn Fn(u32) -> String;

/// Runs one dispatch.
pub(crate) fn execute(
    program: &program::Program,
    describe: Describe,
    pipeline: &Pipeline,
    options: &Options,
) -> Result<Execution, Fault> {
    let size = options.subgroup_size;
    if !size.is_power_of_two() || size > 128 {
        return Err(Fault::unsupported(format!(
            "subgroups of {size}; the size must be a power of two up to 128"
        )));
    }
    let [least, most] = program.subgroup_sizes.unwrap_or([1, 128]);
    let allowed = |size: u32| size.clamp(least, most);
    let size = allowed(size);
    let run = |subgroup_size| {
        machine::dispatch(program, describe, pipeline, &Options { subgroup_size, ..*options })
    };
    let mut execution = run(size)?;
    if program.uses_subgroups && !options.is_subgroup_size_fixed && !execution.latitude.subgroups {
        let differs = |other| {
            !run(other)
                .is_ok_and(|again| again.outputs == execution.outputs && !again.latitude.subgroups)
        };
        execution.latitude.subgroups = PROBED_SUBGROUP_SIZES
            .map(allowed)
            .into_iter()
            .filter(|&other| other != size)
            .any(differs);
    }
    Ok(execution)
}
