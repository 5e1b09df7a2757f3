//! LLVM IR as text: DXIL, and clang's IR for both of its targets. It is read into a tree (`read`,
//! `ir`) and lowered for the machine (`lower`).

mod dxil;
mod flow;
pub mod ir;
mod lower;
mod read;
#[cfg(test)]
mod tests;
mod types;

use hlslsmith_hlsl::case::Pipeline;

use crate::vm::{self, Execution, Fault, Options};
pub use dxil::check_dxil;
pub use read::read;

/// Runs one dispatch. `text` need not be a valid module.
pub fn execute(text: &str, pipeline: &Pipeline, options: &Options) -> Result<Execution, Fault> {
    let module = read(text)?;
    let (program, origins) = lower::lower(&module, pipeline)?;
    vm::execute(&program, &|origin| origins[origin as usize].to_owned(), pipeline, options)
}
