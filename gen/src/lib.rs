//! Bytes to a well-typed HLSL program, and inputs to run it on.

mod bases;
mod choices;
mod expr;
mod focus;
mod frame;
mod generator;
mod goal;
mod helper;
mod ill_formed;
mod inputs;
mod mask;
mod memory;
mod method;
pub mod mutate;
mod pipeline;
mod profile;
mod program;
mod resource;
mod stage;
mod stmt;
mod threads;
mod types;
mod variables;
mod waves;

use hlslsmith_hlsl::case::{Flags, Pipeline};
use hlslsmith_hlsl::feature::{Feature, features};
use hlslsmith_hlsl::syntax::Program;

use crate::choices::Choices;
pub use crate::focus::{Focus, Unattainable};
use crate::generator::Generator;
use crate::inputs::Inputs;
use crate::mask::Rules;
pub use crate::mask::{Mask, NEWEST_SHADER_MODEL, bytes_for_seed};
pub use crate::profile::{Profile, Switch};
pub use crate::stmt::MAX_TRIPS;

/// What a compiler may be judged on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It has one right answer, once the inputs that reach undefined behaviour are replaced.
    Comparable,
    /// It is valid, but has no single right answer.
    CompileOnly,
    /// It has one deliberate error, for which a compiler must refuse it.
    IllFormed,
}

#[derive(Clone, Debug)]
pub struct Generated {
    /// Renumbered.
    pub program: Program,
    pub flags: Flags,
    pub pipeline: Pipeline,
    pub kind: Kind,
    inputs: Inputs,
}

impl Generated {
    pub fn invocations(&self) -> u32 {
        self.inputs.invocations()
    }

    /// `None` if it is ill-formed.
    pub fn features(&self) -> Option<Vec<Feature>> {
        let checked = hlslsmith_hlsl::check(&self.program, self.flags.dialect()).ok()?;
        Some(features(&self.program, &checked).into_iter().map(|(_, feature)| feature).collect())
    }

    /// Gives an invocation, named by `SV_DispatchThreadID.x`, other inputs. Attempts 0 and 1 draw
    /// afresh, attempt 2 takes small numbers, and later ones copy an invocation never replaced.
    pub fn replace_inputs(&mut self, invocation: u32, attempt: u32) {
        self.inputs.replace(&mut self.pipeline, invocation, attempt);
    }
}

/// The program that any bytes, or none, stand for.
pub fn generate(profile: Profile, bytes: &[u8]) -> Generated {
    let (mask, body) = Mask::split(bytes);
    Generator::new(Choices::new(body, mask.padding_seed(body)), mask.rules(profile)).program()
}

/// A program that only copies its inputs to its outputs: what every other program is built on.
pub fn bare_frame() -> Generated {
    Generator::new(Choices::new(&[], 0), Rules::default()).bare_frame()
}
