//! Installs the default toolchain, with or without a checkout.

use std::{io, process::Command};

const SCRIPT: &str = include_str!("../../scripts/setup");

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("setup needs Python 3.10 or later with pip, and python3 cannot be run: {0}")]
    NoPython(io::Error),
    #[error("setup did not finish; run it again to go on from where it stopped")]
    Unfinished,
}

/// Installs whatever is missing of `parts`, or with none of the default ones. Progress and the cause
/// of a failure go to standard error.
pub fn setup(parts: &[String]) -> Result<(), SetupError> {
    // With `-c`, Python would import from the current folder first.
    let program = "import sys; sys.path = [p for p in sys.path if p]; exec(sys.argv.pop(1))";
    let status = Command::new("python3").args(["-c", program, SCRIPT]).args(parts).status();
    status.map_err(SetupError::NoPython)?.success().then_some(()).ok_or(SetupError::Unfinished)
}
