//! The harness against real processes, compilers and devices.

#[path = "../support/faulty.rs"]
mod faulty;
mod processes;
mod workers;

const WORKER: &str = env!("CARGO_BIN_EXE_harness-test-worker");
