//! The harness against real processes, compilers and devices.

mod compilers;
#[path = "../support/faulty.rs"]
mod faulty;
mod processes;
mod project;
mod stages;
mod toolchains;
mod workers;

const WORKER: &str = env!("CARGO_BIN_EXE_harness-test-worker");
