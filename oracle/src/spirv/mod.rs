//! Reads SPIR-V (`binary`), lowers it for the machine (`lower`), and analyses it.

mod binary;
mod features;
mod flow;
mod lower;
mod mutate;
#[cfg(test)]
mod tests;

use hlslsmith_hlsl::case::Pipeline;

use crate::vm::{self, Execution, Fault, Options};
pub use binary::{Encoded, split};
pub use features::features;
pub use mutate::{Mutant, mutants};

/// Runs one dispatch. `words` need not be a valid module.
pub fn execute(words: &[u32], pipeline: &Pipeline, options: &Options) -> Result<Execution, Fault> {
    let module = binary::Module::parse(words)?;
    let program = lower::lower(&module, pipeline)?;
    vm::execute(&program, &|offset| module.describe(offset), pipeline, options)
}
