//! The wrong results of a replay that no compiler is there to reduce, and the findings that they make.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use hlslsmith_difftest::{Failure, Trial, Verdict};

use super::causes::{self, Patterns};

#[derive(Default)]
pub struct Unreduced {
    /// By the name of each compiler and driver.
    passing: HashMap<String, Vec<Arc<Patterns>>>,
    /// By class.
    failing: BTreeMap<String, Vec<WrongResult>>,
}

pub struct WrongResult {
    /// The entry's place in the pack.
    pub number: usize,
    pub failure: Failure,
    pub patterns: Arc<Patterns>,
    /// Whether it has made a finding already, as the first of its class does.
    pub is_recorded: bool,
}

impl Unreduced {
    pub fn add_passes(&mut self, trial: &Trial, patterns: &Arc<Patterns>) {
        let passes = || trial.runs().filter(|run| run.verdict == Verdict::Ok);
        let mut innocent: Vec<_> = passes().filter_map(|run| run.driver()).collect();
        innocent.extend(passes().take(1).map(|run| run.compiler.as_str()));
        for name in innocent {
            self.passing.entry(name.into()).or_default().push(patterns.clone());
        }
    }

    pub fn add(&mut self, wrong: WrongResult) {
        self.failing.entry(wrong.failure.class()).or_default().push(wrong);
    }

    /// For each class, its wrong results by likely cause. The order of their arrival does not count.
    pub fn by_cause(&mut self) -> Vec<Vec<Vec<&WrongResult>>> {
        self.failing.values_mut().for_each(|all| all.sort_by_key(|it| it.number));
        let mut classes = Vec::new();
        for all in self.failing.values() {
            let passing = self.passing.get(all[0].failure.culprit()).into_iter().flatten();
            let failing: Vec<_> = all.iter().map(|it| &*it.patterns).collect();
            let groups = causes::groups(&failing, &Vec::from_iter(passing.map(|it| &**it)));
            let members = |group: Vec<usize>| group.into_iter().map(|at| &all[at]).collect();
            classes.push(groups.into_iter().map(members).collect());
        }
        classes
    }
}
