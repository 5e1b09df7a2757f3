//! Sorts wrong results by cause where no compiler is there to reduce them.
//!
//! No experiment can be made, so the evidence is which of a pack's programs pass.

use std::collections::{BTreeSet, HashMap};

use hlslsmith_hlsl::feature::{Feature, Pattern};
use hlslsmith_triage::signature::trigger::Trigger;

/// How much likelier, in nats, the failures must be with a pattern as their cause than by chance.
/// That is 22,000 times, and a pack has a few thousand patterns.
const LEAST_EVIDENCE: f64 = 10.0;

/// The telling features of one program, and each of their constructs in any type.
pub struct Patterns(BTreeSet<Pattern>);

impl Patterns {
    pub fn of(features: &[Feature]) -> Self {
        let trigger = Trigger::of(features.iter().copied());
        let forms = |it: Pattern| {
            [
                Pattern { context: None, ..it },
                Pattern { construct: it.construct, ..Pattern::default() },
            ]
        };
        Self(trigger.patterns().flat_map(forms).collect())
    }
}

/// Positions in `failing`, group by group. The first of a group is its plainest program.
pub fn groups(failing: &[&Patterns], passing: &[&Patterns]) -> Vec<Vec<usize>> {
    let passes = counts(passing.iter().copied());
    let mut left: Vec<_> = (0..failing.len()).collect();
    left.sort_by_key(|&position| failing[position].0.len());
    let mut groups = Vec::new();
    while let Some(&plainest) = left.first() {
        let fails = counts(left.iter().map(|&position| failing[position]));
        let usual = left.len() as f64 / (left.len() + passing.len()) as f64;
        let evidence = |(&pattern, &fails): (&Pattern, &f64)| {
            let rate = fails / (fails + passes.get(&pattern).unwrap_or(&0.0));
            (rate >= 0.5).then(|| (fails * (rate / usual).ln(), pattern))
        };
        let best = fails
            .iter()
            .filter_map(evidence)
            .max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let whole = &failing[plainest].0;
        let suffices = || !whole.is_empty() && !passing.iter().any(|it| it.0.is_superset(whole));
        let cause = match best.filter(|&(evidence, _)| evidence >= LEAST_EVIDENCE) {
            Some((_, pattern)) => Some(BTreeSet::from([pattern])),
            None => suffices().then(|| whole.clone()),
        };
        let has_it = |position: &mut usize| match &cause {
            Some(cause) => failing[*position].0.is_superset(cause),
            None => *position == plainest,
        };
        groups.push(left.extract_if(.., has_it).collect());
    }
    groups
}

fn counts<'a>(programs: impl Iterator<Item = &'a Patterns>) -> HashMap<Pattern, f64> {
    let mut counts = HashMap::new();
    programs.flat_map(|it| &it.0).for_each(|&it| *counts.entry(it).or_default() += 1.0);
    counts
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each word is a program, and each of its characters an operator.
    fn grouped(failing: &str, passing: &str) -> Vec<Vec<usize>> {
        let program = |operators: &str| {
            let feature = |it| format!("binary({it}) uint scalar straight").parse().unwrap();
            Patterns::of(&operators.chars().map(feature).collect::<Vec<_>>())
        };
        let [failing, passing] =
            [failing, passing].map(|it| it.split_whitespace().map(program).collect::<Vec<_>>());
        groups(&Vec::from_iter(&failing), &Vec::from_iter(&passing))
    }

    #[test]
    fn a_rare_cause_stays_apart_from_a_common_one() {
        let passing = "+- +& -| &| ^+ ^- ".repeat(50);
        assert_eq!(grouped("*+ *- *& %+ *| *^", &passing), [vec![0, 1, 2, 4, 5], vec![3]]);
    }

    #[test]
    fn what_passing_programs_have_too_joins_nothing() {
        let passing = "*+-&| ".repeat(200);
        assert_eq!(grouped("* *+ *-", &passing), [[0], [1], [2]]);
    }

    #[test]
    fn a_program_that_holds_all_of_a_failing_one_is_put_down_to_it() {
        assert_eq!(grouped("*+^ * /", ""), [vec![1, 0], vec![2]]);
    }
}
