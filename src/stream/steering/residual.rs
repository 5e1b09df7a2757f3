//! How likely a program is to fail in a way that no predictor foresees.
//!
//! Some bugs depend on how control flow nests or on what the optimiser makes of a value, and have
//! no trigger that a ban could name. They are still likelier with some features than with others.
//! This is a second noisy OR, over every coarse feature, fitted to the failures that surprised.

use std::collections::VecDeque;

use hlslsmith_hlsl::feature::Feature;
use rustc_hash::{FxHashMap, FxHashSet};

use super::indices::Indices;
use super::pattern::FeaturePattern;

const WINDOW: usize = 1200;
const ROUNDS_PER_FIT: usize = 6;
const USUAL_CHANCE: f64 = 0.004;
/// How many programs that assumption is worth.
const PRIOR_WEIGHT: f64 = 6.0;

#[derive(Default)]
pub struct ResidualModel {
    indices: FxHashMap<FeaturePattern, usize>,
    chances: Vec<f64>,
    /// The indices of a program's patterns, and whether it failed.
    recent: VecDeque<(Indices, bool)>,
}

impl ResidualModel {
    pub fn observe(&mut self, features: &[Feature], failed: bool) {
        let mut index_of = |pattern| {
            *self.indices.entry(pattern).or_insert_with(|| {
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
        let chance = |pattern| self.indices.get(&pattern).map_or(0.0, |&index| self.chances[index]);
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

/// The chance that at least one of some independent things happens.
pub fn any_of(chances: impl Iterator<Item = f64>) -> f64 {
    1.0 - chances.map(|chance| 1.0 - chance).product::<f64>()
}

fn coarse(features: &[Feature]) -> FxHashSet<FeaturePattern> {
    features.iter().flat_map(|&feature| FeaturePattern::coarse(feature)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_feature_that_fails_half_the_time_halves_the_odds() {
        let [risky, safe] = ["switch - none loop", "binary(+) int vector straight"]
            .map(|name| name.parse::<Feature>().unwrap());
        let mut model = ResidualModel::default();
        for round in 0..400 {
            model.observe(&[safe], false);
            model.observe(&[safe, risky], round % 2 == 0);
        }
        (0..5).for_each(|_| model.fit());
        assert!(model.passing(&[safe]) > 0.95);
        assert!((0.45..0.55).contains(&model.passing(&[safe, risky])));
    }
}
