//! One program on two builds, where only what differs between them is worth any more work.

use anyhow::Result;
use hlslsmith_difftest::{EarlierStages, Effort, Failure, Reproducer, Trial, blame};
use hlslsmith_harness::compiler::Compiler;

use super::{Campaign, Feedback, Sighting, failures_in, tally};
use crate::stream::program::TestProgram;
use crate::stream::steering::PatternSet;

/// Of a program that the builds compile differently, which shows the patch at work even where its
/// code cannot be seen.
const GAIN_OF_DIFFERENCE: f64 = 30.0;

pub struct Comparer<'a> {
    pub campaign: &'a Campaign,
    /// The old and the new.
    pub builds: [&'a Compiler; 2],
}

impl Comparer<'_> {
    pub fn compare(&self, prepared: &TestProgram) -> Result<Feedback> {
        let (Self { campaign, builds }, test) = (self, &prepared.test);
        let (runner, mut feedback) = (&campaign.runner, Feedback::default());
        if builds
            .iter()
            .any(|&build| runner.devices().rule_out(&build.into(), &test.case).is_some())
        {
            return Ok(feedback);
        }
        let compile = |build| runner.compile(build, &test.case, Effort::Quick);
        let mut trials = [compile(builds[0])?, compile(builds[1])?];
        let is_identical = trials[0].has_artifact_of(&trials[1]);
        if !is_identical {
            for trial in trials.iter_mut().filter(|trial| trial.is_valid) {
                let drivers = campaign.drivers_for(trial, 0, test, &mut feedback);
                runner.devices().execute(trial, test, drivers, Effort::Quick)?;
            }
            blame::assign(&mut trials, test);
        }
        self.count(&trials, prepared, is_identical, &mut feedback);
        let patterns = PatternSet::of(&test.features);
        for side in [0, 1] {
            let (compiler, other) = (builds[side], trials[1 - side].clone());
            let is_own = |failure: &Failure| {
                failure.verdict.is_fault()
                    && !Reproducer { runner, compiler, failure }.has_class(&other)
            };
            if failures_in(&trials[side], test).iter().any(is_own) {
                runner.locate(
                    compiler,
                    &mut trials[side],
                    test,
                    EarlierStages::AfterAFault,
                    Effort::Quick,
                )?;
                blame::assign(&mut trials, test);
                for failure in failures_in(&trials[side], test) {
                    feedback.queued.extend(self.report(compiler, &failure, prepared)?);
                }
            }
            let failures = failures_in(&trials[side], test);
            if is_identical || trials[side].executed() || !failures.is_empty() {
                campaign.teach_steering(compiler, &trials[side], &failures, test, &patterns);
            }
        }
        Ok(feedback)
    }

    /// The other build is asked again, at the stage that shows the failure.
    fn report(
        &self,
        compiler: &Compiler,
        failure: &Failure,
        prepared: &TestProgram,
    ) -> Result<Option<String>> {
        let plain = Reproducer { runner: &self.campaign.runner, compiler, failure };
        let reproducer = Reproducer { failure: &plain.contrasted(&prepared.test.case)?, ..plain };
        let (is_finding, is_users_own) = (reproducer.is_looked_for(), prepared.is_users_own);
        let sighting = Sighting { stream: None, is_finding, foreseen: true, is_users_own };
        self.campaign.handle(reproducer, &prepared.test, sighting)
    }

    fn count(
        &self,
        trials: &[Trial; 2],
        prepared: &TestProgram,
        is_identical: bool,
        feedback: &mut Feedback,
    ) {
        let mut log = self.campaign.log.lock().unwrap();
        for trial in trials {
            tally::count_trial(&mut log, trial, prepared, is_identical || trial.executed());
        }
        let seconds = log.seconds;
        let is_compared = is_identical || trials.iter().all(Trial::executed);
        let comparison = log.comparison.get_or_insert_default();
        comparison.compared += u64::from(is_compared);
        comparison.identical += u64::from(is_identical);
        drop(log);
        feedback.was_compared = is_compared;
        let reach = &trials[1].reach;
        feedback.new_blocks.clone_from(&reach.new);
        let patch = self
            .campaign
            .patch
            .as_ref()
            .filter(|_| is_compared || trials[0].is_valid != trials[1].is_valid);
        feedback.gain = patch.map_or(0.0, |it| it.lock().unwrap().count(&reach.watched, seconds));
        if is_compared && !is_identical {
            feedback.gain += GAIN_OF_DIFFERENCE;
        }
    }
}
