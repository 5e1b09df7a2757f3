//! Bytes to a well-typed HLSL program that ends, and inputs to run it on.

mod bases;
mod choices;
mod expr;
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
mod stmt;
mod threads;
mod types;
mod variables;

use hlslsmith_hlsl::case::{Flags, Pipeline};
use hlslsmith_hlsl::syntax::Program;

use crate::choices::Choices;
use crate::generator::Generator;
use crate::inputs::Inputs;
use crate::mask::Rules;
pub use crate::mask::{Mask, bytes_for_seed};
pub use crate::profile::Profile;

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
