//! Counting what became of programs.

use std::collections::BTreeSet;

use hlslsmith_difftest::Trial;
use hlslsmith_triage::store::HuntLog;

use crate::stream::program::TestProgram;
use crate::stream::steering::SteeringMode;

pub fn count_program(log: &mut HuntLog, prepared: &TestProgram, mode: SteeringMode) {
    log.programs += 1;
    if mode == SteeringMode::Unsteered {
        log.unsteered += prepared.measures;
    }
}

pub fn count_trial(log: &mut HuntLog, trial: &Trial, prepared: &TestProgram, executed: bool) {
    let tally = log.compilers.entry(trial.compiler.name.clone()).or_default();
    tally.programs.count(executed);
    if executed {
        tally.executed_measures += prepared.measures;
    }
    for run in trial.summary() {
        *tally.verdicts.entry(run.device_name()).or_default().entry(run.verdict).or_default() += 1;
    }
    let constructs: BTreeSet<_> = prepared.test.features.iter().map(|f| f.construct).collect();
    for construct in constructs {
        tally.constructs.entry(construct.to_string()).or_default().count(executed);
    }
}
