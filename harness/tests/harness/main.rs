//! The harness against real processes, compilers and devices.

mod compilers;
mod coverage;
mod crashes;
mod devices;
mod dxil;
#[path = "../support/faulty.rs"]
mod faulty;
mod modules;
mod processes;
mod project;
mod setup;
mod stack;
mod stages;
mod stand_in;
mod toolchains;
mod workers;

const WORKER: &str = env!("CARGO_BIN_EXE_harness_test_worker");
