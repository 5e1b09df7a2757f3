//! How likely a program is to fail in a way that no hazard foresees.
//!
//! Some bugs depend on how control flow nests or on what the optimiser makes of a value, and have
//! no trigger that a ban could name. They are still likelier with some features than with others.
//! This is a second noisy OR, over every coarse feature, fitted to the failures that surprised.

use std::collections::VecDeque;

use hlslsmith_hlsl::feature::Feature;
use rustc_hash::{FxHashMap, FxHashSet};

use super::any_of;
use super::cue::Cue;
use super::indices::Indices;

const WINDOW: usize = 1200;
const ROUNDS_PER_FIT: usize = 6;
const USUAL_CHANCE: f64 = 0.004;
/// How many programs that assumption is worth.
const PRIOR_WEIGHT: f64 = 6.0;

#[derive(Default)]
pub struct Odds {
    indices: FxHashMap<Cue, usize>,
    chances: Vec<f64>,
    /// The indices of a program's cues, and whether it failed.
    recent: VecDeque<(Indices, bool)>,
}

impl Odds {
    pub fn observe(&mut self, features: &[Feature], failed: bool) {
        let mut index_of = |cue| {
            *self.indices.entry(cue).or_insert_with(|| {
                self.chances.push(USUAL_CHANCE);
                self.chances.len() - 1
            })
        };
        let indices = coarse(features).into_iter().map(&mut index_of).collect();
        if self.recent.len() == WINDOW {
            self.recent.pop_front();
        }
        self.recent.push_back((indices, failed));
    }

    pub fn passing(&self, features: &[Feature]) -> f64 {
        let chance = |cue| self.indices.get(&cue).map_or(0.0, |&index| self.chances[index]);
        1.0 - any_of(coarse(features).into_iter().map(chance))
    }

    pub fn fit(&mut self) {
        for _ in 0..ROUNDS_PER_FIT {
            let mut evidence =
                vec![(PRIOR_WEIGHT * USUAL_CHANCE, PRIOR_WEIGHT); self.chances.len()];
            for (indices, failed) in &self.recent {
                let failing = any_of(indices.iter().map(|index| self.chances[index]));
                let share = if *failed { 1.0 / failing } else { 0.0 };
                for index in indices.iter() {
                    evidence[index].0 += self.chances[index] * share;
                    evidence[index].1 += 1.0;
                }
            }
            self.chances = evidence.into_iter().map(|(blame, seen)| blame / seen).collect();
        }
    }
}

fn coarse(features: &[Feature]) -> FxHashSet<Cue> {
    features.iter().flat_map(|&feature| Cue::coarse(feature)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_feature_that_fails_half_the_time_halves_the_odds() {
        let [risky, safe] = ["switch - none loop", "binary(+) int vector straight"]
            .map(|name| name.parse::<Feature>().unwrap());
        let mut odds = Odds::default();
        for round in 0..400 {
            odds.observe(&[safe], false);
            odds.observe(&[safe, risky], round % 2 == 0);
        }
        (0..5).for_each(|_| odds.fit());
        assert!(odds.passing(&[safe]) > 0.95);
        assert!((0.45..0.55).contains(&odds.passing(&[safe, risky])));
    }
}
