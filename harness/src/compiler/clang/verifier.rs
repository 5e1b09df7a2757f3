//! LLVM's parser and verifier. A release build does not run them on what it makes itself.

use crate::text::{find, pattern, tidy};

#[rustfmt::skip]
pub(super) const ARGUMENTS: &[&str] = &[
    "--driver-mode=gcc", "--no-default-config", "-fno-crash-diagnostics", "-w",
    "-S", "-emit-llvm", "-fverify-intermediate-code", "-Xclang", "-disable-llvm-passes", "-x", "ir",
];

/// The first thing that they found wrong, from the log of a run that failed.
pub(super) fn complaint(log: &str) -> Option<String> {
    let complaint = pattern!(r"(?m)^source\.hlsl:\d+:\d+: error: (.*)|invalid LLVM IR input: (.*)");
    find(complaint, log).map(tidy)
}
