//! A case: a shader, how to compile it, what to run it on and what it should leave behind.

mod annotations;
mod expectation;
mod filecheck;
mod flags;
mod keywords;
mod listing;
mod number;
mod pipeline;
mod portable;
mod read;
mod stage;
mod write;

use serde::{Deserialize, Serialize};

pub use annotations::{Annotations, Condition, ExpectedFailure};
pub use expectation::{Comparison, DenormMode, Expectation, Mismatch, OutputChecks, Rule};
pub use flags::*;
pub use pipeline::*;
pub use read::{ReadCase, ReadError, RunLine, is_test_file, read, read_text, run_lines};
pub use stage::ShaderStage;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub source: String,
    pub flags: Flags,
    pub pipeline: Pipeline,
    pub expectation: Expectation,
    pub annotations: Annotations,
}

impl Case {
    /// A case that expects nothing yet.
    pub fn new(source: impl Into<String>, flags: Flags, pipeline: Pipeline) -> Self {
        Self {
            source: source.into(),
            flags,
            pipeline,
            expectation: Expectation::default(),
            annotations: Annotations::default(),
        }
    }

    /// Whether it is compiled and validated and no more, whatever its source says.
    pub fn is_compile_only(&self) -> bool {
        self.flags.stage() != ShaderStage::Compute || !self.pipeline.is_dispatched()
    }
}

/// Whether the source has one of the `scalars`, or a vector or matrix of one. This works on text,
/// because a source need not be one that we can parse.
pub(crate) fn names_a_type(source: &str, scalars: &[&str]) -> bool {
    let code = source.lines().filter_map(|line| line.split("//").next());
    code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'))
        .any(|word| scalars.contains(&word.trim_end_matches(['1', '2', '3', '4', 'x'])))
}
