//! LLVM's parser and verifier. A release build does not run them on what it makes itself.

use crate::text::{find, pattern, tidy};

pub(super) const QUIETLY: &[&str] =
    &["--driver-mode=gcc", "--no-default-config", "-fno-crash-diagnostics", "-w"];

#[rustfmt::skip]
pub(super) const VERIFY: &[&str] =
    &["-S", "-emit-llvm", "-fverify-intermediate-code", "-Xclang", "-disable-llvm-passes", "-x", "ir"];

/// The first thing that they found wrong, from the log of a run that failed. The instruction that
/// they quote follows on a line of its own.
pub(super) fn complaint(log: &str) -> Option<String> {
    let complaint = pattern!(r"(?m)^source\.hlsl:\d+:\d+: error: (.*)|invalid LLVM IR input: (.*)");
    let after = &log[complaint.find(log)?.end()..];
    let quoted = find(pattern!(r"\A\n(?: +\d+ \|)? +(\S.*)"), after);
    Some(
        tidy(find(complaint, log)?) + &quoted.map(|line| format!("\n  {line}")).unwrap_or_default(),
    )
}
