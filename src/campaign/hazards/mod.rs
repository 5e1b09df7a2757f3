//! What one build of a compiler is known to trip over, and how likely it is to.
//!
//! A reduced failure proposes hazards: its whole trigger, and each feature of it alone at several
//! levels of generality. Recent programs then decide which of those really predict the failure.
//! The model is a noisy OR, fitted by expectation maximisation, so that a feature which merely
//! keeps company with a hazard is explained away.

mod cue;
mod history;
mod indices;
mod odds;

use std::collections::BTreeSet;

use hlslsmith_hlsl::feature::{Feature, Pattern};
use hlslsmith_triage::trigger::Trigger;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{Rng, RngExt};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

pub use cue::Cues;
use cue::{Cue, FRAME};
pub use history::Setback;
use history::{Example, History};
use indices::Indices;
use odds::Odds;

const PROGRAMS_BETWEEN_FITS: usize = 25;
const SUSPECTS_PER_FIT: usize = 4;
const ROUNDS_PER_FIT: usize = 4;
/// How many programs a hazard's earlier estimate is worth.
const PRIOR_WEIGHT: f64 = 3.0;
const FIRST_CHANCE_OF_TRIGGER: f64 = 0.7;
const FIRST_CHANCE_OF_FEATURE: f64 = 0.01;
/// The chance of a failure that no hazard accounts for.
const LEAK: f64 = 0.01;
/// A hazard that is this likely to fail is always avoided, and a lesser one in proportion.
const BLOCKING_CHANCE: f64 = 0.25;
/// A failure is no surprise in a program with this much risk.
pub const FORESEEN_RISK: f64 = 0.5;
const NEGLIGIBLE_CHANCE: f64 = 0.02;
/// Most hazards end below this, and are not worth looking for.
const CLEARED_CHANCE: f64 = 0.002;
/// Keeps the model's size flat; the least likely hazards are forgotten first.
const MAX_HAZARDS: usize = 6000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hazard {
    setback: Setback,
    /// A program has the hazard if it has a feature for each of these.
    cues: Vec<Cue>,
    chance: f64,
}

#[derive(Default)]
pub struct Hazards {
    hazards: Vec<Hazard>,
    history: History,
    odds: Odds,
    since_fit: usize,
}

impl Hazards {
    pub fn all(&self) -> &[Hazard] {
        &self.hazards
    }

    /// Takes in those that are new, as from a file that another hunt wrote.
    pub fn adopt(&mut self, hazards: impl IntoIterator<Item = Hazard>) {
        let key = |hazard: &Hazard| (hazard.setback.class.clone(), hazard.cues.clone());
        let mut known: FxHashSet<_> = self.hazards.iter().map(key).collect();
        let possible = hazards.into_iter().filter(|hazard| !FRAME.contain_all(&hazard.cues));
        self.hazards.extend(possible.filter(|hazard| known.insert(key(hazard))));
        if self.hazards.len() > MAX_HAZARDS {
            self.hazards.sort_by(|a, b| b.chance.total_cmp(&a.chance));
            self.hazards.truncate(MAX_HAZARDS / 2);
            for example in &mut self.history.recent {
                (example.hazards, example.hazards_seen) = (Indices::default(), 0);
            }
        }
    }

    pub fn learn(&mut self, setback: &Setback, trigger: &Trigger) {
        self.propose(setback, trigger);
        self.fit();
    }

    /// Takes in a trigger, and leaves it to the next fit to weigh it.
    pub fn propose(&mut self, setback: &Setback, trigger: &Trigger) {
        let hazard = |cues, chance| Hazard { setback: setback.clone(), cues, chance };
        let exact: Vec<Cue> = trigger.patterns().map(Cue::from).collect();
        // A lone feature is widened as far as no program that got further contradicts.
        let lone = trigger.odd_patterns().count() == 1;
        let widest = trigger.odd_patterns().map(|pattern| {
            let uncontradicted =
                |cue: &Cue| !lone || self.history.got_past(cue, setback.reached) == 0.0;
            Cue::likely_widenings(pattern).find(uncontradicted).unwrap_or(pattern.into())
        });
        let whole = [exact, trigger.loosened().map(Cue::from).collect(), widest.collect()];
        let whole = whole.into_iter().filter(|cues| !cues.is_empty());
        let parts = trigger.odd_patterns().flat_map(Cue::widenings);
        self.adopt(
            (whole.map(|cues| hazard(cues, FIRST_CHANCE_OF_TRIGGER)))
                .chain(parts.map(|cue| hazard(vec![cue], FIRST_CHANCE_OF_FEATURE))),
        );
    }

    pub fn observe(&mut self, features: &[Feature], cues: &Cues, setback: Option<Setback>) {
        let present = |&index: &usize| cues.contain_all(&self.hazards[index].cues);
        let hazards: Indices = (0..self.hazards.len()).filter(present).collect();
        let risk = any_of(hazards.iter().map(|index| self.hazards[index].chance));
        if setback.is_none() || risk < FORESEEN_RISK {
            self.odds.observe(features, setback.is_some());
        }
        let (features, hazards_seen) = (features.to_vec(), self.hazards.len());
        self.history.add(Example { features, setback, hazards, hazards_seen }, cues);
        self.since_fit += 1;
        if self.since_fit >= PROGRAMS_BETWEEN_FITS {
            self.suspect_what_stands_out();
            self.fit();
            self.odds.fit();
            self.since_fit = 0;
        }
    }

    /// The chance that a program fails in a known way.
    pub fn risk(&self, cues: &Cues) -> f64 {
        let possible = self.hazards.iter().filter(|hazard| hazard.chance > CLEARED_CHANCE);
        let present = possible.filter(|hazard| cues.contain_all(&hazard.cues));
        any_of(present.map(|hazard| hazard.chance))
    }

    /// The chance that a program with this [`Self::risk`] fails in no way, known or not.
    pub fn chance_of_passing(&self, features: &[Feature], risk: f64) -> f64 {
        (1.0 - risk) * self.odds.passing(features)
    }

    /// Adds patterns for one program to do without. A hazard of several features loses one of
    /// them, a different one each time but mostly the one that passing programs miss least.
    /// When `probing`, one of the hazards that are otherwise always avoided is not.
    pub fn ban(&self, banned: &mut FxHashSet<Pattern>, probing: bool, random: &mut impl Rng) {
        let blocking = self.hazards.iter().filter(|hazard| hazard.chance >= BLOCKING_CHANCE);
        let lifted = probing.then(|| blocking.choose(random)).flatten().map(|hazard| &hazard.cues);
        let likely = || {
            self.hazards
                .iter()
                .filter(|hazard| hazard.chance > NEGLIGIBLE_CHANCE && Some(&hazard.cues) != lifted)
        };
        let singles = likely().filter(|hazard| hazard.cues.len() == 1);
        for hazard in singles.chain(likely().filter(|hazard| hazard.cues.len() > 1)) {
            let is_banned =
                |cue: &Cue| cue.patterns().iter().all(|pattern| banned.contains(pattern));
            if !random.random_bool((hazard.chance / BLOCKING_CHANCE).min(1.0))
                || (hazard.cues.len() > 1 && hazard.cues.iter().any(is_banned))
            {
                continue;
            }
            let dispensable = |cue: &Cue| (self.history.passes(cue) + 5.0).powi(-2);
            let chosen = hazard.cues.choose_weighted(random, dispensable);
            banned.extend(chosen.into_iter().flat_map(Cue::patterns));
        }
    }

    /// The features that are always avoided.
    pub fn blocked(&self) -> BTreeSet<Pattern> {
        let blocking =
            |hazard: &&Hazard| hazard.chance >= BLOCKING_CHANCE && hazard.cues.len() == 1;
        self.hazards.iter().filter(blocking).flat_map(|hazard| hazard.cues[0].patterns()).collect()
    }

    fn fit(&mut self) {
        self.match_new_hazards();
        let priors: Vec<f64> = self.hazards.iter().map(|hazard| hazard.chance).collect();
        for _ in 0..ROUNDS_PER_FIT {
            // For each hazard: the failures that it is to blame for, and its opportunities.
            let mut evidence = vec![(0.0, 0.0); self.hazards.len()];
            for example in &self.history.recent {
                let is_its_own =
                    |&index: &usize| example.setback.as_ref() == Some(&self.hazards[index].setback);
                let own = example.hazards.iter().filter(is_its_own);
                let failing = any_of(own.map(|index| self.hazards[index].chance).chain([LEAK]));
                for index in example.hazards.iter() {
                    let (hazard, (blame, seen)) = (&self.hazards[index], &mut evidence[index]);
                    // A failure no later than its own may have hidden it, and is no evidence.
                    if is_its_own(&index) {
                        *blame += hazard.chance / failing;
                        *seen += 1.0;
                    } else if example.reached() > hazard.setback.reached {
                        *seen += 1.0;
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

    /// Reduction is slow, and a frequent failure gives its cause away long before its turn comes.
    fn suspect_what_stands_out(&mut self) {
        for _ in 0..SUSPECTS_PER_FIT {
            let surprising = |example: &Example| {
                let hazards = example.hazards.iter().map(|index| &self.hazards[index]);
                let own =
                    hazards.filter(|hazard| example.setback.as_ref() == Some(&hazard.setback));
                any_of(own.map(|hazard| hazard.chance)) < BLOCKING_CHANCE
            };
            let suspects = self.history.standing_out(self.since_fit, surprising);
            if suspects.is_empty() {
                return;
            }
            for (setback, cue, chance) in suspects {
                match self
                    .hazards
                    .iter_mut()
                    .find(|old| old.cues == [cue] && old.setback == setback)
                {
                    Some(old) => old.chance = old.chance.max(chance),
                    None => self.hazards.push(Hazard { setback, cues: vec![cue], chance }),
                }
            }
            self.match_new_hazards();
        }
    }

    fn match_new_hazards(&mut self) {
        for example in &mut self.history.recent {
            let has = |cue: &Cue| example.features.iter().any(|&f| cue.matches(f));
            let new = example.hazards_seen..self.hazards.len();
            example.hazards.extend(new.filter(|&index| self.hazards[index].cues.iter().all(has)));
            example.hazards_seen = self.hazards.len();
        }
    }
}

/// The chance that at least one of some independent things happens.
fn any_of(chances: impl Iterator<Item = f64>) -> f64 {
    1.0 - chances.map(|chance| 1.0 - chance).product::<f64>()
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

    fn crash() -> Setback {
        Setback::new("crash".into(), hlslsmith_triage::verdict::Verdict::CompilerCrash)
    }

    /// Learns from a trigger that holds a bystander, then from programs that fail if `fails`.
    fn trained(fails: impl Fn(&[&str]) -> bool) -> Hazards {
        let mut hazards = Hazards::default();
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        hazards.learn(&crash(), &Trigger::of(features(&[GUILTY, BYSTANDER])));
        for _ in 0..1000 {
            let mut names = vec![GUILTY, GUILTY_INT, BYSTANDER, OTHER];
            names.retain(|_| random.random_bool(0.4));
            let features = features(&names);
            let failure = fails(&names).then(crash);
            hazards.observe(&features, &Cues::of(&features), failure);
        }
        hazards
    }

    fn risk(hazards: &Hazards, names: &[&str]) -> f64 {
        hazards.risk(&Cues::of(&features(names)))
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
        assert_eq!(hazards.blocked(), BTreeSet::new());
        let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
        let mut survivors = FxHashSet::default();
        for _ in 0..100 {
            let mut banned = FxHashSet::default();
            hazards.ban(&mut banned, false, &mut random);
            let mut allowed = features(&[GUILTY, BYSTANDER]);
            allowed.retain(|&feature| !banned.iter().any(|pattern| pattern.matches(feature)));
            assert!(allowed.len() < 2);
            survivors.extend(allowed);
        }
        assert_eq!(survivors.len(), 2);
    }

    #[test]
    fn a_frequent_failure_is_learned_without_a_reduction() {
        let hazards = trained(|names| names.contains(&OTHER));
        assert!(risk(&hazards, &[OTHER]) > 0.9 && risk(&hazards, &[GUILTY, BYSTANDER]) < 0.1);
    }

    #[test]
    fn a_bug_that_no_longer_shows_is_no_longer_avoided() {
        assert!(risk(&trained(|_| false), &[GUILTY, BYSTANDER]) < 0.05);
    }
}
