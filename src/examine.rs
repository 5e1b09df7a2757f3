//! A user's reduced file as a finding, with all that a hunt would have gathered about it.

use std::path::Path;

use anyhow::{Context, Result};
use hlslsmith_difftest::{Failure, Reproducer, Runner};
use hlslsmith_reduce::{Judgement, Twin};
use hlslsmith_triage::evidence::Evidence;
use hlslsmith_triage::measure::Measured;

use crate::inputs::{self, Request};
use crate::reduce::{most_serious_fault, twin_path};

/// Of the file's most serious fault. The twin that `reduce` left beside it counts if it still passes.
pub fn evidence_of(file: &Path, request: &Request, runner: &Runner) -> Result<Evidence> {
    let (test, run) = most_serious_fault(runner, file, request)?;
    let failure = Failure::of(&run);
    let reproducer = Reproducer::new(runner, &failure).expect("it failed in this runner");
    let is_gone = || format!("{} does not fail again in fresh processes", file.display());
    let measured = Measured::of(reproducer, &test)?.with_context(is_gone)?;
    let mut evidence =
        Evidence::gather(reproducer, measured.confirmed.clone(), &test)?.with_context(is_gone)?;
    let mut twin = None;
    if let Some(read) =
        inputs::cases(&twin_path(file), &Request::default()).ok().and_then(|mut it| it.pop())
        && reproducer.judge(&read.case)? == Judgement::Passes
    {
        twin = Some(Twin { case: read.case, description: "passes as its twin has it".into() });
    }
    evidence.complete(reproducer, &test, &measured, twin.as_ref())?;
    Ok(evidence)
}
