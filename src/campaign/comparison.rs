//! One program on two builds, where only what differs between them is worth any more work.

use anyhow::Result;
use hlslsmith_difftest::{EarlierStages, Effort, Failure, Reproducer, Trial, blame};
use hlslsmith_harness::compiler::Compiler;
use hlslsmith_harness::coverage::Reach;

use super::{Campaign, Feedback, Intake, Sighting, failures_in, tally};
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
        let (patterns, mut differs) = (PatternSet::of(&test.features), false);
        // Where both modules are wrong, one more miscompile cannot show.
        let is_compared = is_identical
            || trials.iter().all(Trial::executed)
                && trials.iter().any(|it| it.faults().next().is_none());
        for side in [0, 1] {
            let (compiler, other) = (builds[side], &trials[1 - side]);
            let failures = failures_in(&trials[side], test);
            if is_identical || trials[side].executed() || !failures.is_empty() {
                campaign.teacher().observe(compiler, &trials[side], &failures, test, &patterns);
            }
            let is_own = |failure: &Failure| {
                failure.verdict.is_fault()
                    && !Reproducer { runner, compiler, failure }.has_class(other)
            };
            let own: Vec<_> = failures.into_iter().filter(is_own).collect();
            if own.is_empty() {
                continue;
            }
            runner.locate(
                compiler,
                &mut trials[side],
                test,
                EarlierStages::AfterAFault,
                Effort::Quick,
            )?;
            blame::assign(&mut trials, test);
            let located = failures_in(&trials[side], test);
            // An earlier stage may have a fault that the builds share, and that the old one hides.
            differs |= self.report(compiler, &located, prepared, &mut feedback)?
                || self.report(compiler, &own, prepared, &mut feedback)?;
        }
        self.count(&trials, prepared, is_compared, is_identical);
        feedback.was_judged = is_identical || trials.iter().any(Trial::is_judged);
        feedback.was_compared = is_compared;
        feedback.new_blocks.clone_from(&trials[1].reach.new);
        if is_compared || differs {
            feedback.gain =
                self.gain(&trials[1].reach) + if is_identical { 0.0 } else { GAIN_OF_DIFFERENCE };
        }
        Ok(feedback)
    }

    /// Whether the other build, asked again at the stage that shows each failure, lacks any of them.
    fn report(
        &self,
        compiler: &Compiler,
        failures: &[Failure],
        prepared: &TestProgram,
        feedback: &mut Feedback,
    ) -> Result<bool> {
        let mut differs = false;
        for failure in failures {
            let plain = Reproducer { runner: &self.campaign.runner, compiler, failure };
            let reproducer =
                Reproducer { failure: &plain.contrasted(&prepared.test.case)?, ..plain };
            let (is_finding, is_users_own) = (reproducer.is_looked_for(), prepared.is_users_own);
            let sighting = Sighting { stream: None, is_finding, foreseen: true, is_users_own };
            feedback.queued.extend(Intake(self.campaign).take(
                reproducer,
                &prepared.test,
                sighting,
            )?);
            differs |= is_finding;
        }
        Ok(differs)
    }

    fn count(
        &self,
        trials: &[Trial; 2],
        prepared: &TestProgram,
        is_compared: bool,
        is_identical: bool,
    ) {
        let mut log = self.campaign.log.lock().unwrap();
        for trial in trials {
            tally::count_trial(&mut log, trial, prepared, is_identical || trial.executed());
        }
        let comparison = log.comparison.get_or_insert_default();
        comparison.compared += u64::from(is_compared);
        comparison.identical += u64::from(is_identical);
        comparison.same_files = self.builds[0].identity() == self.builds[1].identity();
    }

    /// Counts the changed blocks that a program has put to the test.
    fn gain(&self, reach: &Reach) -> f64 {
        let (Some(patch), Some(tracer)) = (&self.campaign.patch, self.builds[1].tracer()) else {
            return 0.0;
        };
        let seconds = self.campaign.log.lock().unwrap().seconds;
        tracer.settle(&reach.watched);
        patch.lock().unwrap().count(&reach.watched, seconds)
    }
}
