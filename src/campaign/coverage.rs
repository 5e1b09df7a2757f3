//! Covering a campaign's compilers, and keeping what they reach in its folder.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use hlslsmith_difftest::{Effort, Runner};
use hlslsmith_harness::compiler::Compiler;
use hlslsmith_harness::coverage::{Patch, Tracer};
use hlslsmith_triage::store::{Coverage, Folder};

use crate::stream::program::bare_frame;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Covering {
    Off,
    /// What earlier hunts in the folder have reached is not new.
    Resumed,
    /// For libFuzzer, which keeps an input only if that shows it something.
    Afresh,
}

/// A build that cannot be covered is hunted without. With a baseline only the new build is covered,
/// and the result is how it differs from the old.
pub fn start(runner: &mut Runner, folder: &Folder, covering: Covering) -> Option<Patch> {
    if covering == Covering::Off {
        return None;
    }
    let patch = runner.builds().and_then(|[old, new]| new.patch_since(old).ok());
    for compiler in &mut runner.toolchain.compilers {
        if runner.baseline.as_ref().is_none_or(|baseline| baseline.new == compiler.name()) {
            compiler.cover(patch.as_ref().map_or_else(HashSet::new, Patch::blocks)).ok();
        }
    }
    for (tracer, compilers) in builds(runner) {
        let stored = Coverage::of(folder, compilers[0]).filter(|_| covering == Covering::Resumed);
        stored.inspect(|stored| tracer.adopt(&stored.bitmap()));
        // What every program reaches is to no program's credit.
        for compiler in compilers.into_iter().filter(|_| patch.is_none()) {
            runner.compile(compiler, &bare_frame().case, Effort::Quick).ok();
        }
    }
    patch
}

pub fn save(runner: &Runner, folder: &Folder) -> Result<()> {
    for (tracer, compilers) in builds(runner) {
        Coverage::add(&folder.writer()?, &compilers, tracer)?;
    }
    Ok(())
}

/// By the name of each build's first compiler.
pub fn blocks_reached(runner: &Runner) -> BTreeMap<String, u64> {
    builds(runner)
        .into_iter()
        .map(|(tracer, of)| (of[0].name().into(), tracer.blocks_reached()))
        .collect()
}

/// What a program has gained that reaches so many new blocks. One new pass has thousands.
pub fn gain(new_blocks: usize) -> f64 {
    (new_blocks as f64).sqrt()
}

/// Those that are covered, each with its configurations.
fn builds(runner: &Runner) -> Vec<(&Arc<Tracer>, Vec<&Compiler>)> {
    let mut builds: Vec<(&Arc<Tracer>, Vec<_>)> = Vec::new();
    for compiler in &runner.toolchain.compilers {
        let Some(tracer) = compiler.tracer() else { continue };
        match builds.iter_mut().find(|(known, _)| Arc::ptr_eq(known, tracer)) {
            Some((_, compilers)) => compilers.push(compiler),
            None => builds.push((tracer, vec![compiler])),
        }
    }
    builds
}
