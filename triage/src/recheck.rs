//! Whether a finding's case still fails, and which of several builds is the first on which it does.

use hlslsmith_harness::compiler::Compiler;
use serde::Serialize;
use strum::Display;

use hlslsmith_difftest::{
    self as difftest, Effort, Failure, Reference, Reproducer, Run, Runner, TestCase, Trial,
    Verdict, flaky,
};

use crate::signature::{Keys, Signature, same_bug};
use crate::store::{Attachment, Finding, Folder, FolderError};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Folder(#[from] FolderError),
    #[error(transparent)]
    Difftest(#[from] difftest::Error),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Recurrence {
    Fails,
    Passes,
    /// The other fault may be hiding this one.
    FailsDifferently,
    CannotTell,
}

#[derive(Debug, Serialize)]
pub struct Attempt {
    pub compiler: String,
    pub outcome: Recurrence,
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
        let failing = self.attempts.iter().find(|attempt| attempt.outcome == Recurrence::Fails);
        failing.map(|attempt| attempt.compiler.as_str())
    }
}

/// Tries `builds`, the oldest first, and marks the finding fixed or back again.
pub fn recheck(
    runner: &Runner,
    folder: &Folder,
    finding: &Finding,
    builds: &[&Compiler],
) -> Result<Rechecked, Error> {
    let test = TestCase::of(folder.case(&finding.id)?);
    let mut attempts = Vec::new();
    let mut latest = Recurrence::CannotTell;
    for build in builds {
        let (mut outcome, mut detail) = attempt(runner, build, finding, finding.verdict, &test)?;
        if outcome == Recurrence::Passes {
            (outcome, detail) = attempt_variants(runner, build, folder, finding)?;
        }
        attempts.push(Attempt { compiler: build.name().into(), outcome, detail });
        // That a case passes with other flags says nothing of the bug.
        let same_flags =
            build.command_line(&difftest::shader(&test.case)) == finding.compiler.command;
        if build.name() == finding.compiler.name || (builds.len() > 1 && same_flags) {
            latest = outcome;
        }
    }
    let mut finding = finding.clone();
    if let Recurrence::Fails | Recurrence::Passes = latest {
        let observe = |finding: &mut Finding| finding.observe(latest == Recurrence::Fails);
        folder.writer()?.update(&finding.id, observe)?;
        finding = folder.finding(&finding.id)?;
    }
    Ok(Rechecked { finding, attempts })
}

/// A bug is not fixed until each of its cases is seen to pass.
fn attempt_variants(
    runner: &Runner,
    build: &Compiler,
    folder: &Folder,
    finding: &Finding,
) -> difftest::Result<(Recurrence, Option<String>)> {
    for (file, variant) in (1..).map(Attachment::Variant).zip(&finding.variants) {
        let build = variant.compiler.as_ref().map_or(Some(build), |name| runner.compiler(name));
        let (outcome, detail) = match (folder.case_in(&finding.id, file), build) {
            (_, None) => (Recurrence::CannotTell, Some("its compiler is absent".into())),
            (Ok(case), Some(build)) => {
                attempt(runner, build, finding, variant.verdict, &TestCase::of(case))?
            }
            (Err(damage), _) => (Recurrence::CannotTell, Some(damage.to_string())),
        };
        match outcome {
            Recurrence::Passes => {}
            Recurrence::CannotTell => {
                return Ok((outcome, detail.map(|why| format!("{file}: {why}"))));
            }
            _ => return Ok((Recurrence::FailsDifferently, Some(format!("{file} still fails")))),
        }
    }
    Ok((Recurrence::Passes, None))
}

/// `test` is the finding's case or a variant of it, which was seen to give `verdict`.
fn attempt(
    runner: &Runner,
    build: &Compiler,
    finding: &Finding,
    verdict: Verdict,
    test: &TestCase,
) -> difftest::Result<(Recurrence, Option<String>)> {
    let cannot_tell = |reason| Ok((Recurrence::CannotTell, Some(reason)));
    let Some(failure) = finding.failure() else {
        return cannot_tell("its record has no failing run".into());
    };
    let failure = &Failure { compiler: build.name().into(), contrast: None, ..failure };
    let Some(reproducer) = Reproducer::new(runner, failure) else {
        return cannot_tell(format!(
            "the device {} is absent",
            failure.driver.as_deref().unwrap_or_default()
        ));
    };
    if let (Reference::Disputed(doubt), true) = (&test.reference, verdict.needs_execution()) {
        return cannot_tell(format!("its expected values are in doubt: {doubt}"));
    }
    let mut answer = (Recurrence::Passes, None);
    let failing = flaky::ever(|| {
        let trial = runner.trial(
            build,
            test,
            reproducer.drivers(),
            reproducer.earlier_stages(),
            Effort::Thorough,
        )?;
        let seen = judge(&trial, failure, finding, test);
        if seen.0 != Recurrence::Passes {
            answer = seen;
        }
        Ok((answer.0 == Recurrence::Fails).then_some(()))
    });
    failing.map(|_| answer)
}

fn judge(
    trial: &Trial,
    failure: &Failure,
    finding: &Finding,
    test: &TestCase,
) -> (Recurrence, Option<String>) {
    let known = finding.signature();
    let is_same = |run: &Run| {
        let seen = Failure {
            compiler: finding.compiler.name.clone(),
            contrast: finding.contrast.clone(),
            ..Failure::of(run)
        };
        // It is the finding's own case, so what reducing that measured holds here too.
        let mut again =
            Signature { trigger: known.trigger.clone(), ..Signature::unreduced(&seen, test) };
        if let (Some(keys), Some(measured)) = (&mut again.keys, &known.keys) {
            *keys = Keys { place: keys.place.clone(), ..measured.clone() };
        }
        same_bug(&known, &again) || known.trigger.is_none() && known.class() == again.class()
    };
    if trial.faults().any(|seen| is_same(&seen.run)) {
        return (Recurrence::Fails, None);
    }
    if let Some(other) = trial.faults().next() {
        let detail = format!("{}: {}", other.run.verdict, other.run.symptom);
        return (Recurrence::FailsDifferently, Some(detail));
    }
    // The last run is the one on the driver, if the fault takes one.
    let needs_run = failure.takes_a_device() || !trial.is_valid;
    match trial.runs().last() {
        Some(run) if run.verdict != Verdict::Ok && needs_run => {
            (Recurrence::CannotTell, Some(run.message.clone()))
        }
        _ => (Recurrence::Passes, None),
    }
}
