//! The module after each pass of clang's optimiser, as the optimiser itself prints it.

use crate::{
    artifact::{Code, Snapshot},
    text::pattern,
};

pub(super) const PRINT_CHANGES: &[&str] =
    &["-mllvm", "-print-changed=quiet", "-mllvm", "-print-module-scope"];

/// From the log of a compile with [`PRINT_CHANGES`].
pub(super) fn snapshots(log: &str) -> Vec<Snapshot> {
    let sections = pattern!(r"(?m)^\*\*\* IR ").split(log);
    let snapshots = sections.filter_map(|section| {
        let (banner, module) = section.split_once('\n')?;
        let (pass, _) = banner.strip_prefix("Dump After ")?.split_once(" on ")?;
        Some(Snapshot { pass: pass.into(), code: Code::LlvmIr(module.into()) })
    });
    snapshots.collect()
}
