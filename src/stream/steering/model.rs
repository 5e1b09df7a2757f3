//! What one build of a compiler is known to trip over, and how likely it is to.
//!
//! A reduced failure proposes predictors: its whole trigger, and each feature of it alone at several
//! levels of generality. Recent programs then decide which of those really predict the failure.
//! The model is a noisy OR, fitted by expectation maximisation, so that a feature which merely
//! keeps company with a predictor is explained away.

use std::collections::BTreeSet;

use hlslsmith_hlsl::feature::{Feature, Pattern};
use hlslsmith_triage::signature::trigger::Trigger;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{Rng, RngExt};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::history::{Example, FailureClass, History, Reached};
use super::indices::Indices;
use super::pattern::{FRAME, FeaturePattern, PatternSet};
use super::residual::{ResidualModel, any_of};

const PROGRAMS_BETWEEN_FITS: usize = 25;
const SUSPECTS_PER_FIT: usize = 4;
const ROUNDS_PER_FIT: usize = 4;
/// How many programs a predictor's earlier estimate is worth.
const PRIOR_WEIGHT: f64 = 3.0;
const FIRST_CHANCE_OF_TRIGGER: f64 = 0.7;
const FIRST_CHANCE_OF_FEATURE: f64 = 0.01;
/// The chance of a failure that no predictor accounts for.
const LEAK: f64 = 0.01;
/// A predictor that is this likely to fail is always avoided, and a lesser one in proportion.
const BLOCKING_CHANCE: f64 = 0.25;
/// A failure is no surprise in a program with this much risk.
pub const FORESEEN_RISK: f64 = 0.5;
const NEGLIGIBLE_CHANCE: f64 = 0.02;
/// Most predictors end below this, and are not worth looking for.
const CLEARED_CHANCE: f64 = 0.002;
/// Keeps the model's size flat; the least likely predictors are forgotten first.
const MAX_PREDICTORS: usize = 6000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Predictor {
    #[serde(rename = "setback")]
    failure_class: FailureClass,
    /// A program has the predictor if it has a feature for each of these.
    #[serde(rename = "cues")]
    patterns: Vec<FeaturePattern>,
    chance: f64,
}

#[derive(Default)]
pub struct FailureModel {
    predictors: Vec<Predictor>,
    history: History,
    residual: ResidualModel,
    since_fit: usize,
}

impl FailureModel {
    pub fn all(&self) -> &[Predictor] {
        &self.predictors
    }

    /// Takes in those that are new, as from a file that another hunt wrote.
    pub fn adopt(&mut self, predictors: impl IntoIterator<Item = Predictor>) {
        let key = |predictor: &Predictor| {
            (predictor.failure_class.class.clone(), predictor.patterns.clone())
        };
        let mut known: FxHashSet<_> = self.predictors.iter().map(key).collect();
        let possible =
            predictors.into_iter().filter(|predictor| !FRAME.contain_all(&predictor.patterns));
        self.predictors.extend(possible.filter(|predictor| known.insert(key(predictor))));
        if self.predictors.len() > MAX_PREDICTORS {
            self.predictors.sort_by(|a, b| b.chance.total_cmp(&a.chance));
            self.predictors.truncate(MAX_PREDICTORS / 2);
            for example in &mut self.history.recent {
                (example.predictors, example.predictors_seen) = (Indices::default(), 0);
            }
        }
    }

    pub fn learn(&mut self, failure_class: &FailureClass, trigger: &Trigger) {
        self.propose(failure_class, trigger);
        self.fit();
    }

    /// Takes in a trigger, and leaves it to the next fit to weigh it.
    pub fn propose(&mut self, failure_class: &FailureClass, trigger: &Trigger) {
        let predictor =
            |patterns, chance| Predictor { failure_class: failure_class.clone(), patterns, chance };
        let exact: Vec<FeaturePattern> = trigger.patterns().map(FeaturePattern::from).collect();
        // A lone feature is widened as far as no program that got further contradicts.
        let lone = trigger.unusual_patterns().count() == 1;
        let widest = trigger.unusual_patterns().map(|pattern| {
            let uncontradicted = |pattern: &FeaturePattern| {
                !lone || self.history.got_past(pattern, failure_class.reached) == 0.0
            };
            FeaturePattern::likely_widenings(pattern).find(uncontradicted).unwrap_or(pattern.into())
        });
        let whole =
            [exact, trigger.loosened().map(FeaturePattern::from).collect(), widest.collect()];
        let whole = whole.into_iter().filter(|patterns| !patterns.is_empty());
        let parts = trigger.unusual_patterns().flat_map(FeaturePattern::widenings);
        self.adopt(
            (whole.map(|patterns| predictor(patterns, FIRST_CHANCE_OF_TRIGGER)))
                .chain(parts.map(|pattern| predictor(vec![pattern], FIRST_CHANCE_OF_FEATURE))),
        );
    }

    /// The same, with no guess at what else the bug covers.
    pub fn propose_exactly(&mut self, failure_class: &FailureClass, trigger: &Trigger) {
        let patterns: Vec<_> = trigger.patterns().map(FeaturePattern::from).collect();
        let (failure_class, chance) = (failure_class.clone(), FIRST_CHANCE_OF_TRIGGER);
        self.adopt([Predictor { failure_class, patterns, chance }]);
    }

    pub fn observe(
        &mut self,
        features: &[Feature],
        patterns: &PatternSet,
        failure_class: Option<FailureClass>,
    ) {
        let reached = failure_class.as_ref().map_or(Reached::End, |class| class.reached);
        self.add_example(features, patterns, failure_class, reached);
    }

    /// A program whose valid module was not run, and so says nothing of wrong results.
    pub fn observe_compiled(&mut self, features: &[Feature], patterns: &PatternSet) {
        self.add_example(features, patterns, None, Reached::Device);
    }

    fn add_example(
        &mut self,
        features: &[Feature],
        patterns: &PatternSet,
        failure_class: Option<FailureClass>,
        reached: Reached,
    ) {
        let present = |&index: &usize| patterns.contain_all(&self.predictors[index].patterns);
        let predictors: Indices = (0..self.predictors.len()).filter(present).collect();
        let risk = any_of(predictors.iter().map(|index| self.predictors[index].chance));
        if failure_class.is_none() || risk < FORESEEN_RISK {
            self.residual.observe(features, failure_class.is_some());
        }
        let (features, predictors_seen) = (features.to_vec(), self.predictors.len());
        self.history.add(
            Example { features, failure_class, reached, predictors, predictors_seen },
            patterns,
        );
        self.since_fit += 1;
        if self.since_fit >= PROGRAMS_BETWEEN_FITS {
            self.suspect_what_stands_out();
            self.fit();
            self.residual.fit();
            self.since_fit = 0;
        }
    }

    /// The chance that a program fails in a known way.
    pub fn risk(&self, patterns: &PatternSet) -> f64 {
        let possible = self.predictors.iter().filter(|predictor| predictor.chance > CLEARED_CHANCE);
        let present = possible.filter(|predictor| patterns.contain_all(&predictor.patterns));
        any_of(present.map(|predictor| predictor.chance))
    }

    /// The chance that a program with this [`Self::risk`] fails in no way, known or not.
    pub fn chance_of_passing(&self, features: &[Feature], risk: f64) -> f64 {
        (1.0 - risk) * self.residual.passing(features)
    }

    /// Adds patterns for one program to do without. A predictor of several features loses one of
    /// them, a different one each time but mostly the one that passing programs miss least.
    /// When `probing`, one of the predictors that are otherwise always avoided is not.
    pub fn ban(&self, banned: &mut FxHashSet<Pattern>, probing: bool, random: &mut impl Rng) {
        let blocking =
            self.predictors.iter().filter(|predictor| predictor.chance >= BLOCKING_CHANCE);
        let lifted =
            probing.then(|| blocking.choose(random)).flatten().map(|predictor| &predictor.patterns);
        let likely = || {
            self.predictors.iter().filter(|predictor| {
                predictor.chance > NEGLIGIBLE_CHANCE && Some(&predictor.patterns) != lifted
            })
        };
        let singles = likely().filter(|predictor| predictor.patterns.len() == 1);
        for predictor in singles.chain(likely().filter(|predictor| predictor.patterns.len() > 1)) {
            let is_banned = |pattern: &FeaturePattern| {
                pattern.expand().iter().all(|pattern| banned.contains(pattern))
            };
            if !random.random_bool((predictor.chance / BLOCKING_CHANCE).min(1.0))
                || (predictor.patterns.len() > 1 && predictor.patterns.iter().any(is_banned))
            {
                continue;
            }
            let dispensable =
                |pattern: &FeaturePattern| (self.history.passes(pattern) + 5.0).powi(-2);
            let chosen = predictor.patterns.choose_weighted(random, dispensable);
            banned.extend(chosen.into_iter().flat_map(FeaturePattern::expand));
        }
    }

    /// The features that are always avoided.
    pub fn blocked(&self) -> BTreeSet<Pattern> {
        let blocking = |predictor: &&Predictor| {
            predictor.chance >= BLOCKING_CHANCE && predictor.patterns.len() == 1
        };
        self.predictors
            .iter()
            .filter(blocking)
            .flat_map(|predictor| predictor.patterns[0].expand())
            .collect()
    }

    fn fit(&mut self) {
        self.match_new_predictors();
        let priors: Vec<f64> = self.predictors.iter().map(|predictor| predictor.chance).collect();
        for _ in 0..ROUNDS_PER_FIT {
            // For each predictor: the failures that it is to blame for, and its opportunities.
            let mut evidence = vec![(0.0, 0.0); self.predictors.len()];
            for example in &self.history.recent {
                let is_its_own = |&index: &usize| {
                    example.failure_class.as_ref() == Some(&self.predictors[index].failure_class)
                };
                let own = example.predictors.iter().filter(is_its_own);
                let failing = any_of(own.map(|index| self.predictors[index].chance).chain([LEAK]));
                for index in example.predictors.iter() {
                    let (predictor, (blame, seen)) =
                        (&self.predictors[index], &mut evidence[index]);
                    // A failure no later than its own may have hidden it, and is no evidence.
                    if is_its_own(&index) {
                        *blame += predictor.chance / failing;
                        *seen += 1.0;
                    } else if example.reached > predictor.failure_class.reached {
                        *seen += 1.0;
                    }
                }
            }
            for ((predictor, prior), (blame, seen)) in
                self.predictors.iter_mut().zip(&priors).zip(evidence)
            {
                predictor.chance =
                    ((blame + PRIOR_WEIGHT * prior) / (seen + PRIOR_WEIGHT)).max(1e-4);
            }
        }
    }

    /// Reduction is slow, and a frequent failure gives its cause away long before its turn comes.
    fn suspect_what_stands_out(&mut self) {
        for _ in 0..SUSPECTS_PER_FIT {
            let surprising = |example: &Example| {
                let predictors = example.predictors.iter().map(|index| &self.predictors[index]);
                let own = predictors.filter(|predictor| {
                    example.failure_class.as_ref() == Some(&predictor.failure_class)
                });
                any_of(own.map(|predictor| predictor.chance)) < BLOCKING_CHANCE
            };
            let suspects = self.history.standing_out(self.since_fit, surprising);
            if suspects.is_empty() {
                return;
            }
            for (failure_class, pattern, chance) in suspects {
                match self
                    .predictors
                    .iter_mut()
                    .find(|old| old.patterns == [pattern] && old.failure_class == failure_class)
                {
                    Some(old) => old.chance = old.chance.max(chance),
                    None => self.predictors.push(Predictor {
                        failure_class,
                        patterns: vec![pattern],
                        chance,
                    }),
                }
            }
            self.match_new_predictors();
        }
    }

    fn match_new_predictors(&mut self) {
        for example in &mut self.history.recent {
            let has =
                |pattern: &FeaturePattern| example.features.iter().any(|&f| pattern.matches(f));
            let new = example.predictors_seen..self.predictors.len();
            example
                .predictors
                .extend(new.filter(|&index| self.predictors[index].patterns.iter().all(has)));
            example.predictors_seen = self.predictors.len();
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::Xoshiro256PlusPlus;

    use super::*;

    const GUILTY: &str = "write(run-time-index) float vector straight";
    const GUILTY_INT: &str = "write(run-time-index) int vector loop";
    const BYSTANDER: &str = "binary(+) float vector straight";
    const OTHER: &str = "if - none straight";

    fn features(names: &[&str]) -> Vec<Feature> {
        names.iter().map(|name| name.parse().unwrap()).collect()
    }

    fn crash() -> FailureClass {
        FailureClass::new("crash".into(), hlslsmith_difftest::Verdict::CompilerCrash)
    }

    /// Learns from a trigger that holds a bystander, then from programs that fail if `fails`.
    fn trained(fails: impl Fn(&[&str]) -> bool) -> FailureModel {
        let mut predictors = FailureModel::default();
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        predictors.learn(&crash(), &Trigger::of(features(&[GUILTY, BYSTANDER])));
        for _ in 0..1000 {
            let mut names = vec![GUILTY, GUILTY_INT, BYSTANDER, OTHER];
            names.retain(|_| random.random_bool(0.4));
            let features = features(&names);
            let failure = fails(&names).then(crash);
            predictors.observe(&features, &PatternSet::of(&features), failure);
        }
        predictors
    }

    fn risk(predictors: &FailureModel, names: &[&str]) -> f64 {
        predictors.risk(&PatternSet::of(&features(names)))
    }

    #[test]
    fn a_trigger_is_narrowed_to_its_cause_and_widened_to_other_types() {
        let predictors = trained(|names| names.contains(&GUILTY) || names.contains(&GUILTY_INT));
        assert!(risk(&predictors, &[GUILTY_INT]) > 0.9);
        assert!(risk(&predictors, &[BYSTANDER, OTHER]) < 0.05);
    }

    #[test]
    fn features_that_fail_only_together_are_banned_in_turn() {
        let predictors = trained(|names| names.contains(&GUILTY) && names.contains(&BYSTANDER));
        assert_eq!(predictors.blocked(), BTreeSet::new());
        let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
        let mut survivors = FxHashSet::default();
        for _ in 0..100 {
            let mut banned = FxHashSet::default();
            predictors.ban(&mut banned, false, &mut random);
            let mut allowed = features(&[GUILTY, BYSTANDER]);
            allowed.retain(|&feature| !banned.iter().any(|pattern| pattern.matches(feature)));
            assert!(allowed.len() < 2);
            survivors.extend(allowed);
        }
        assert_eq!(survivors.len(), 2);
    }

    #[test]
    fn a_frequent_failure_is_learned_without_a_reduction() {
        let predictors = trained(|names| names.contains(&OTHER));
        assert!(risk(&predictors, &[OTHER]) > 0.9 && risk(&predictors, &[GUILTY, BYSTANDER]) < 0.1);
    }

    #[test]
    fn a_bug_that_no_longer_shows_is_no_longer_avoided() {
        assert!(risk(&trained(|_| false), &[GUILTY, BYSTANDER]) < 0.05);
    }
}
