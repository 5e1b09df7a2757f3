//! A differential fuzzer for HLSL compilers.
//!
//! The interface that stays stable is the command line, its JSON, the config file and the stored
//! formats. This library exists so that the program and the fuzz targets share one campaign.

mod bench;
mod campaign;
mod commands;
#[doc(hidden)]
pub mod fuzz;
mod hunt;
mod inputs;
mod output;
mod replay;
mod seeds;

#[doc(hidden)]
pub use commands::main;
