//! Counting what became of programs.

use std::collections::BTreeSet;

use hlslsmith_triage::findings::HuntLog;
use hlslsmith_triage::lab::Trial;

use super::Course;
use super::program::Prepared;

pub fn count_program(log: &mut HuntLog, prepared: &Prepared, course: Course) {
    log.programs += 1;
    if course == Course::Unsteered {
        log.unsteered += prepared.measures;
    }
}

pub fn count_trial(log: &mut HuntLog, trial: &Trial, prepared: &Prepared) {
    let executed = trial.executed();
    let tally = log.compilers.entry(trial.compiler.name().into()).or_default();
    tally.programs.count(executed);
    if executed {
        tally.executed_measures += prepared.measures;
    }
    for run in trial.runs() {
        let device = run.device.as_deref().unwrap_or("none");
        *tally.verdicts.entry(device.into()).or_default().entry(run.verdict).or_default() += 1;
    }
    let constructs: BTreeSet<_> = prepared.subject.features.iter().map(|f| f.construct).collect();
    for construct in constructs {
        tally.constructs.entry(construct.to_string()).or_default().count(executed);
    }
}
