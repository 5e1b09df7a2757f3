//! Takes a test case through compilers and devices, and says what happened and whose fault it is.

mod baseline;
mod bindings;
pub mod blame;
mod compile;
pub mod configuration;
mod devices;
mod effort;
mod executor;
mod failure;
pub mod flaky;
pub mod instruction;
mod lit;
mod locate;
pub mod passes;
mod placement;
mod reproduce;
mod runner;
mod symptom;
mod test_case;
mod trial;
mod validate;
mod verdict;
mod witness;

use hlslsmith_harness::{compiler, process};

pub use baseline::{Baseline, Change, Contrast, qualify};
pub use compile::shader;
pub use devices::{Devices, Drivers};
pub use effort::Effort;
pub use executor::{Answer, Executor};
pub use failure::{Failure, class};
pub use locate::EarlierStages;
pub use reproduce::Reproducer;
pub use runner::Runner;
pub use symptom::symptom;
pub use test_case::{Reference, ReferenceRun, TestCase, distinct_features, front_end, why_not_run};
pub use trial::{CompilerId, Observation, Trial};
pub use verdict::{Blame, BlameReason, Component, DeviceId, Run, Verdict};

/// A failure of our own machinery, which is never a verdict.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Process(#[from] process::Error),
    #[error(transparent)]
    Compiler(#[from] compiler::Error),
    #[error("{0} changed on disk while it was in use")]
    Rebuilt(String),
}

pub type Result<T> = std::result::Result<T, Error>;
