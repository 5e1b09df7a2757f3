//! Warnings and progress.

use std::fmt::Display;
use std::io::Write;

pub fn warn(message: impl Display) {
    note(format_args!("warning: {message}"));
}

/// A line on stderr. Unlike `eprintln!` it does not panic when that is a log on a full disk.
pub fn note(line: impl Display) {
    writeln!(std::io::stderr().lock(), "{line}").ok();
}
