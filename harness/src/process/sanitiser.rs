//! Programs that were built with AddressSanitizer. Its shadow memory counts as terabytes of heap, so
//! they cannot start under our limit, and are asked to keep to one of their own.

use std::{env, ffi::OsString, process::Command};

use super::Finished;
use crate::text::pattern;

/// Red zones and the quarantine make a program take about this many times its usual memory.
const OVERHEAD: u64 = 3;

pub(super) fn could_not_start(finished: &Finished) -> bool {
    let complaint = pattern!(
        r"(?m)^==\d+==(?:ERROR: AddressSanitizer failed to allocate|ReserveShadowMemoryRange failed)"
    );
    !finished.succeeded() && complaint.is_match(&finished.stderr)
}

/// Compilers leak by design, and we name a stack's functions ourselves. The user's options come
/// last, and so prevail.
pub(super) fn configure(command: &mut Command, memory: u64) {
    let megabytes = OVERHEAD * (memory >> 20);
    let mut options = OsString::from(format!(
        "detect_leaks=0:symbolize=0:handle_abort=1:handle_sigill=1:hard_rss_limit_mb={megabytes}:"
    ));
    options.extend(env::var_os("ASAN_OPTIONS"));
    command.env("ASAN_OPTIONS", options);
}
