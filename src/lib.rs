//! A differential fuzzer for HLSL compilers.
//!
//! The interface that stays stable is the command line, its JSON, the config file and the stored
//! formats. This library exists so that the program and the fuzz targets share one campaign, and
//! so that tests can forge a pack.

mod bench;
mod campaign;
mod check;
mod cli;
mod doctor;
mod eval;
mod examine;
#[doc(hidden)]
pub mod fuzz;
mod inputs;
#[doc(hidden)]
pub mod pack;
mod recheck;
mod reduce;
mod stderr;
mod stream;

#[doc(hidden)]
pub use cli::main;
