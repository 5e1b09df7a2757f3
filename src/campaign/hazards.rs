//! What one build of a compiler is known to trip over, and how likely it is to.
//!
//! A reduced failure proposes hazards: its whole trigger, and each feature of it alone at several
//! levels of generality. Recent programs then decide which of those really predict the failure.
//! The model is a noisy OR, fitted by expectation maximisation, so that a feature which merely
//! keeps company with a hazard is explained away.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use hlslsmith_hlsl::feature::{Feature, Pattern};
use hlslsmith_triage::trigger::{Trigger, generalisations};
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

/// How many recent programs the fit looks at.
const WINDOW: usize = 2000;
const PROGRAMS_BETWEEN_FITS: usize = 100;
const ROUNDS_PER_FIT: usize = 4;
/// How many programs a hazard's earlier estimate is worth.
const PRIOR_WEIGHT: f64 = 3.0;
const FIRST_CHANCE_OF_TRIGGER: f64 = 0.7;
const FIRST_CHANCE_OF_FEATURE: f64 = 0.03;
/// The chance of a failure that no hazard accounts for.
const LEAK: f64 = 0.01;
/// A hazard that is this likely to fail is always avoided, and a lesser one in proportion.
const BLOCKING_CHANCE: f64 = 0.25;
const NEGLIGIBLE_CHANCE: f64 = 0.02;
/// Keeps the model's size flat; the least likely hazards are forgotten first.
const MAX_HAZARDS: usize = 3000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hazard {
    /// The verdict and symptom that it leads to.
    failure: String,
    /// A program has the hazard if it has a feature for each of these.
    patterns: Vec<Pattern>,
    chance: f64,
}

struct Example {
    features: Vec<Feature>,
    failure: Option<String>,
    /// The indices of its hazards among the first `hazards_seen`.
    hazards: Vec<usize>,
    hazards_seen: usize,
}

#[derive(Default)]
pub struct Hazards {
    hazards: Vec<Hazard>,
    recent: VecDeque<Example>,
    since_fit: usize,
    /// For each pattern of a hazard, how many of the recent programs that passed had it.
    passes: HashMap<Pattern, usize>,
}

/// Every pattern that some feature of a program matches.
pub struct Patterns(HashSet<Pattern>);

impl Patterns {
    pub fn of(features: &[Feature]) -> Self {
        Self(features.iter().flat_map(|&feature| generalisations(feature.into())).collect())
    }

    fn have(&self, hazard: &Hazard) -> bool {
        hazard.patterns.iter().all(|pattern| self.0.contains(pattern))
    }
}

impl Hazards {
    pub fn all(&self) -> &[Hazard] {
        &self.hazards
    }

    /// Takes in those that are new, as from a file that another hunt wrote.
    pub fn adopt(&mut self, hazards: impl IntoIterator<Item = Hazard>) {
        let key = |hazard: &Hazard| (hazard.failure.clone(), hazard.patterns.clone());
        let mut known: HashSet<_> = self.hazards.iter().map(key).collect();
        self.hazards.extend(hazards.into_iter().filter(|hazard| known.insert(key(hazard))));
        if self.hazards.len() > MAX_HAZARDS {
            self.hazards.sort_by(|a, b| b.chance.total_cmp(&a.chance));
            self.hazards.truncate(MAX_HAZARDS / 2);
            for example in &mut self.recent {
                (example.hazards, example.hazards_seen) = (Vec::new(), 0);
            }
        }
    }

    pub fn learn(&mut self, failure: &str, trigger: &Trigger) {
        let hazard = |patterns, chance| Hazard { failure: failure.into(), patterns, chance };
        let whole = [trigger.patterns().collect(), trigger.loosened().collect::<Vec<_>>()];
        let parts = trigger.patterns().flat_map(generalisations);
        let whole = whole.into_iter().filter(|patterns| !patterns.is_empty());
        self.adopt(
            (whole.map(|patterns| hazard(patterns, FIRST_CHANCE_OF_TRIGGER)))
                .chain(parts.map(|pattern| hazard(vec![pattern], FIRST_CHANCE_OF_FEATURE))),
        );
        self.fit();
    }

    pub fn observe(&mut self, features: &[Feature], patterns: &Patterns, failure: Option<String>) {
        if self.recent.len() == WINDOW {
            self.recent.pop_front();
        }
        let hazards =
            (0..self.hazards.len()).filter(|&i| patterns.have(&self.hazards[i])).collect();
        if failure.is_none() {
            for (pattern, passes) in &mut self.passes {
                *passes += usize::from(patterns.0.contains(pattern));
            }
        }
        let (features, hazards_seen) = (features.to_vec(), self.hazards.len());
        self.recent.push_back(Example { features, failure, hazards, hazards_seen });
        self.since_fit += 1;
        if self.since_fit >= PROGRAMS_BETWEEN_FITS {
            self.fit();
        }
    }

    /// The chance that a program fails in a known way.
    pub fn risk(&self, patterns: &Patterns) -> f64 {
        let present = self.hazards.iter().filter(|hazard| patterns.have(hazard));
        1.0 - present.map(|hazard| 1.0 - hazard.chance).product::<f64>()
    }

    /// Adds patterns for one program to do without. A hazard of several features loses one of
    /// them, a different one each time but mostly the one that passing programs miss least.
    pub fn ban(&self, banned: &mut HashSet<Pattern>, random: &mut impl Rng) {
        let likely = || self.hazards.iter().filter(|hazard| hazard.chance > NEGLIGIBLE_CHANCE);
        let singles = likely().filter(|hazard| hazard.patterns.len() == 1);
        for hazard in singles.chain(likely().filter(|hazard| hazard.patterns.len() > 1)) {
            let mut wider = hazard.patterns.iter().copied().flat_map(generalisations);
            if wider.any(|pattern| banned.contains(&pattern))
                || !random.random_bool((hazard.chance / BLOCKING_CHANCE).min(1.0))
            {
                continue;
            }
            let dispensable = |pattern: &Pattern| {
                let passes = self.passes.get(pattern).copied().unwrap_or_default();
                (passes as f64 + 5.0).powi(-2)
            };
            banned.extend(hazard.patterns.choose_weighted(random, dispensable).ok());
        }
    }

    /// The features that are always avoided, without those that a wider one covers.
    pub fn blocked(&self) -> Vec<Pattern> {
        let blocking = self.hazards.iter().filter(|hazard| hazard.chance >= BLOCKING_CHANCE);
        let singles: HashSet<Pattern> = blocking
            .filter_map(|hazard| <[Pattern; 1]>::try_from(hazard.patterns.as_slice()).ok())
            .flatten()
            .collect();
        let widest = |&pattern: &Pattern| {
            generalisations(pattern).all(|wider| wider == pattern || !singles.contains(&wider))
        };
        let mut blocked: Vec<_> = singles.iter().copied().filter(widest).collect();
        blocked.sort();
        blocked
    }

    fn fit(&mut self) {
        self.since_fit = 0;
        self.match_new_hazards();
        let priors: Vec<f64> = self.hazards.iter().map(|hazard| hazard.chance).collect();
        for _ in 0..ROUNDS_PER_FIT {
            // For each hazard: the failures that it is to blame for, and its opportunities.
            let mut evidence = vec![(0.0, 0.0); self.hazards.len()];
            for example in &self.recent {
                // Another failure may have hidden this hazard's, so it is no evidence either way.
                let relevant = example.hazards.iter().copied().filter(|&index| {
                    example.failure.as_ref().is_none_or(|f| *f == self.hazards[index].failure)
                });
                let passing: f64 = relevant.clone().map(|i| 1.0 - self.hazards[i].chance).product();
                let failing = 1.0 - passing * (1.0 - LEAK);
                for index in relevant {
                    evidence[index].1 += 1.0;
                    if example.failure.is_some() {
                        evidence[index].0 += self.hazards[index].chance / failing;
                    }
                }
            }
            for ((hazard, prior), (blame, seen)) in
                self.hazards.iter_mut().zip(&priors).zip(evidence)
            {
                hazard.chance = ((blame + PRIOR_WEIGHT * prior) / (seen + PRIOR_WEIGHT)).max(1e-4);
            }
        }
    }

    fn match_new_hazards(&mut self) {
        let all = self.hazards.iter().flat_map(|hazard| &hazard.patterns);
        let mut uncounted: BTreeMap<Pattern, usize> =
            all.filter(|pattern| !self.passes.contains_key(pattern)).map(|&p| (p, 0)).collect();
        for example in &mut self.recent {
            let has = |pattern: &Pattern| example.features.iter().any(|&f| pattern.matches(f));
            let new = example.hazards_seen..self.hazards.len();
            example
                .hazards
                .extend(new.filter(|&index| self.hazards[index].patterns.iter().all(has)));
            example.hazards_seen = self.hazards.len();
            if example.failure.is_none() {
                for (pattern, passes) in &mut uncounted {
                    *passes += usize::from(has(pattern));
                }
            }
        }
        self.passes.extend(uncounted);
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

    /// Learns from a trigger that holds a bystander, then from programs that fail if `fails`.
    fn trained(fails: impl Fn(&[&str]) -> bool) -> Hazards {
        let mut hazards = Hazards::default();
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        hazards.learn("crash", &Trigger::of(features(&[GUILTY, BYSTANDER])));
        for _ in 0..1000 {
            let mut names = vec![GUILTY, GUILTY_INT, BYSTANDER, OTHER];
            names.retain(|_| random.random_bool(0.4));
            let features = features(&names);
            let failure = fails(&names).then(|| "crash".into());
            hazards.observe(&features, &Patterns::of(&features), failure);
        }
        hazards
    }

    fn risk(hazards: &Hazards, names: &[&str]) -> f64 {
        hazards.risk(&Patterns::of(&features(names)))
    }

    #[test]
    fn a_trigger_is_narrowed_to_its_cause_and_widened_to_other_types() {
        let hazards = trained(|names| names.contains(&GUILTY) || names.contains(&GUILTY_INT));
        assert!(risk(&hazards, &[GUILTY_INT]) > 0.9);
        assert!(risk(&hazards, &[BYSTANDER, OTHER]) < 0.05);
    }

    #[test]
    fn features_that_fail_only_together_are_banned_in_turn() {
        let hazards = trained(|names| names.contains(&GUILTY) && names.contains(&BYSTANDER));
        assert_eq!(hazards.blocked(), []);
        let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
        let mut survivors = HashSet::new();
        for _ in 0..100 {
            let mut banned = HashSet::new();
            hazards.ban(&mut banned, &mut random);
            let mut allowed = features(&[GUILTY, BYSTANDER]);
            allowed.retain(|&feature| !banned.iter().any(|pattern| pattern.matches(feature)));
            assert!(allowed.len() < 2);
            survivors.extend(allowed);
        }
        assert_eq!(survivors.len(), 2);
    }

    #[test]
    fn a_bug_that_no_longer_shows_is_no_longer_avoided() {
        assert!(risk(&trained(|_| false), &[GUILTY, BYSTANDER]) < 0.05);
    }
}
