//! Whether a finding's case still fails, and which of several builds is the first on which it does.

use hlslsmith_harness::compiler::Compiler;
use serde::Serialize;
use strum::Display;

use crate::failure::Failure;
use crate::findings::{Attachment, Finding, Folder, FolderError};
use crate::lab::{self, Care, Lab, Reach, Trial};
use crate::subject::{Meaning, Subject};
use crate::verdict::Verdict;

/// A crash that shows every other time is taken for fixed once in 256 rechecks.
const CRASH_TRIES: u32 = 8;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Folder(#[from] FolderError),
    #[error(transparent)]
    Lab(#[from] lab::Error),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Outcome {
    Fails,
    Passes,
    /// The other fault may be hiding this one.
    FailsDifferently,
    CannotTell,
}

#[derive(Debug, Serialize)]
pub struct Attempt {
    pub compiler: String,
    pub outcome: Outcome,
    /// The other fault, or why there is no telling.
    pub detail: Option<String>,
}

#[derive(Debug)]
pub struct Rechecked {
    /// As it is now.
    pub finding: Finding,
    /// One for each build, in order.
    pub attempts: Vec<Attempt>,
}

impl Rechecked {
    pub fn first_failing(&self) -> Option<&str> {
        let failing = self.attempts.iter().find(|attempt| attempt.outcome == Outcome::Fails);
        failing.map(|attempt| attempt.compiler.as_str())
    }
}

/// Tries `builds`, the oldest first, and marks the finding fixed or back again.
pub fn recheck(
    lab: &Lab,
    folder: &Folder,
    finding: &Finding,
    builds: &[&Compiler],
) -> Result<Rechecked, Error> {
    let subject = Subject::of(folder.case(&finding.id)?);
    let mut attempts = Vec::new();
    let mut latest = Outcome::CannotTell;
    for build in builds {
        let (mut outcome, mut detail) = attempt(lab, build, finding, finding.verdict, &subject)?;
        if outcome == Outcome::Passes
            && let Some(file) = failing_variant(lab, build, folder, finding)?
        {
            (outcome, detail) = (Outcome::FailsDifferently, Some(format!("{file} still fails")));
        }
        attempts.push(Attempt { compiler: build.name().into(), outcome, detail });
        // That a case passes with other flags says nothing of the bug.
        let same_flags =
            build.command_line(&lab::shader(&subject.case)) == finding.compiler.command;
        if build.name() == finding.compiler.name || (builds.len() > 1 && same_flags) {
            latest = outcome;
        }
    }
    let mut finding = finding.clone();
    if let Outcome::Fails | Outcome::Passes = latest {
        let observe = |finding: &mut Finding| finding.observe(latest == Outcome::Fails);
        folder.writer()?.update(&finding.id, observe)?;
        finding = folder.finding(&finding.id)?;
    }
    Ok(Rechecked { finding, attempts })
}

/// A variant was only taken for the same bug, and must not be forgotten with it.
fn failing_variant(
    lab: &Lab,
    build: &Compiler,
    folder: &Folder,
    finding: &Finding,
) -> lab::Result<Option<Attachment>> {
    for (file, variant) in (1..).map(Attachment::Variant).zip(&finding.variants) {
        if let Ok(case) = folder.case_in(&finding.id, file)
            && let (Outcome::Fails | Outcome::FailsDifferently, _) =
                attempt(lab, build, finding, variant.verdict, &Subject::of(case))?
        {
            return Ok(Some(file));
        }
    }
    Ok(None)
}

/// `subject` is the finding's case or a variant of it, which was seen to give `verdict`.
fn attempt(
    lab: &Lab,
    build: &Compiler,
    finding: &Finding,
    verdict: Verdict,
    subject: &Subject,
) -> lab::Result<(Outcome, Option<String>)> {
    let cannot_tell = |reason| Ok((Outcome::CannotTell, Some(reason)));
    let Some(failure) = finding.failure() else {
        return cannot_tell("its record has no failing run".into());
    };
    let reach = match &failure.driver {
        Some(name) if lab.device(name).is_none() => {
            return cannot_tell(format!("the device {name} is absent"));
        }
        Some(name) => Reach::Device(name),
        None => Reach::Cpu,
    };
    if let (Meaning::Disputed(doubt), true) = (&subject.meaning, verdict.needs_execution()) {
        return cannot_tell(format!("its expected values are in doubt: {doubt}"));
    }
    let failure = Failure { compiler: build.name().into(), contrast: None, ..failure.clone() };
    let crash = matches!(verdict, Verdict::CompilerCrash | Verdict::DeviceCrash);
    let mut answer = (Outcome::Passes, None);
    for _ in 0..if crash { CRASH_TRIES } else { 1 } {
        match judge(&lab.trial(build, subject, reach, Care::Thorough)?, &failure) {
            (Outcome::Passes, _) => {}
            fails @ (Outcome::Fails, _) => return Ok(fails),
            other => answer = other,
        }
    }
    Ok(answer)
}

fn judge(trial: &Trial, failure: &Failure) -> (Outcome, Option<String>) {
    if trial.faults().any(|seen| Failure::of(&seen.run).class() == failure.class()) {
        return (Outcome::Fails, None);
    }
    if let Some(other) = trial.faults().next() {
        let detail = format!("{}: {}", other.run.verdict, other.run.symptom);
        return (Outcome::FailsDifferently, Some(detail));
    }
    // The last run is the one on the driver, if the fault takes one.
    let needs_run = failure.verdict.needs_execution() || trial.module().is_none();
    match trial.runs().last() {
        Some(run) if run.verdict != Verdict::Ok && needs_run => {
            (Outcome::CannotTell, Some(run.message.clone()))
        }
        _ => (Outcome::Passes, None),
    }
}
