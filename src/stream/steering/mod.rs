//! Keeps each compiler away from its known bugs, by choosing masks and by skipping it.

mod history;
mod indices;
mod model;
mod pattern;
mod residual;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use hlslsmith_gen::Mask;
use hlslsmith_harness::compiler::Compiler;
use hlslsmith_hlsl::feature::{Feature, Pattern};
use hlslsmith_triage::store::{Folder, FolderError, STEERING};
use rand::{Rng, RngExt};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

pub use self::history::FailureClass;
pub use self::model::FORESEEN_RISK;
use self::model::{FailureModel, Predictor};
pub use self::pattern::PatternSet;

/// Programs that go to every compiler as they are, so that fixes are noticed.
const UNSTEERED_SHARE: f64 = 0.03;
/// Programs for which one ban of each compiler is lifted, so that one that is too wide is cleared.
const PROBING_SHARE: f64 = 0.06;
/// Programs that avoid one compiler's bugs only, so that another's do not hide features from it.
const SINGLE_COMPILER_SHARE: f64 = 0.2;

pub struct Steering {
    /// By compiler name.
    models: BTreeMap<String, CompilerModel>,
}

struct CompilerModel {
    /// Names the build and configuration that the predictors were learned on.
    build: String,
    model: Mutex<FailureModel>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    build: String,
    #[serde(rename = "hazards")]
    predictors: Vec<Predictor>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SteeringMode {
    Unsteered,
    Steered,
    /// Steered for one compiler alone.
    OneCompiler,
    /// Steered but for one predictor, which is meant to be met.
    Probing,
}

impl Steering {
    pub fn load(folder: &Folder, compilers: &[Compiler]) -> Result<Self, FolderError> {
        let model_of = |compiler: &Compiler| {
            let name: String =
                compiler.name().chars().filter(char::is_ascii_alphanumeric).collect();
            let build = format!("{name}-{}", compiler.identity());
            (compiler.name().into(), CompilerModel { build, model: Mutex::default() })
        };
        let steering = Self { models: compilers.iter().map(model_of).collect() };
        steering.adopt(folder)?;
        Ok(steering)
    }

    /// Also takes in what other hunts in the folder have learned.
    pub fn save(&self, folder: &Folder) -> Result<(), FolderError> {
        let writer = folder.writer()?;
        self.adopt(&writer)?;
        self.models.values().try_for_each(|CompilerModel { build, model }| {
            let predictors = model.lock().unwrap().all().to_vec();
            writer.save_record(STEERING, build, &Record { build: build.clone(), predictors })
        })
    }

    /// Replaces the bans in the mask at the front of `bytes`, for all but a few programs.
    pub fn steer(&self, bytes: &[u8], random: &mut impl Rng) -> (Vec<u8>, SteeringMode) {
        let (mut mask, rest) = Mask::split(bytes);
        let mut banned = FxHashSet::default();
        let mode = match random.random::<f64>() {
            ..UNSTEERED_SHARE => SteeringMode::Unsteered,
            draw if draw < UNSTEERED_SHARE + PROBING_SHARE => SteeringMode::Probing,
            _ => SteeringMode::Steered,
        };
        let only = random
            .random_bool(if mode == SteeringMode::Steered { SINGLE_COMPILER_SHARE } else { 0.0 })
            .then(|| random.random_range(0..self.models.len()));
        for (index, compiler) in self.models.values().enumerate() {
            if mode != SteeringMode::Unsteered && only.is_none_or(|only| only == index) {
                compiler.model.lock().unwrap().ban(
                    &mut banned,
                    mode == SteeringMode::Probing,
                    random,
                );
            }
        }
        mask.banned = banned.iter().copied().filter(|&ban| !is_implied(ban, &banned)).collect();
        mask.banned.sort();
        (mask.join(rest), if only.is_some() { SteeringMode::OneCompiler } else { mode })
    }

    pub fn risk(&self, compiler: &str, patterns: &PatternSet) -> f64 {
        self.with_model(compiler, |model| model.risk(patterns))
    }

    /// Whether to spare a compiler a program that would most likely tell nothing.
    pub fn skips(
        &self,
        compiler: &str,
        mode: SteeringMode,
        features: &[Feature],
        risk: f64,
    ) -> bool {
        let passing = match mode {
            SteeringMode::Unsteered | SteeringMode::Probing => 1.0,
            SteeringMode::Steered => 1.0 - risk,
            SteeringMode::OneCompiler => {
                self.with_model(compiler, |it| it.chance_of_passing(features, risk))
            }
        };
        1.0 - passing >= FORESEEN_RISK
    }

    pub fn chance_of_running_everywhere(&self, features: &[Feature]) -> f64 {
        let patterns = PatternSet::of(features);
        self.models
            .values()
            .map(|compiler| compiler.model.lock().unwrap())
            .map(|model| model.chance_of_passing(features, model.risk(&patterns)))
            .product()
    }

    pub fn blocked(&self, compiler: &str) -> BTreeSet<Pattern> {
        self.with_model(compiler, |model| model.blocked())
    }

    pub fn with_model<T>(&self, compiler: &str, act: impl FnOnce(&mut FailureModel) -> T) -> T {
        act(&mut self.models[compiler].model.lock().unwrap())
    }

    pub fn is_poisoned(&self) -> bool {
        self.models.values().any(|compiler| compiler.model.is_poisoned())
    }

    fn adopt(&self, folder: &Folder) -> Result<(), FolderError> {
        for record in folder.records::<Record>(STEERING)?.sound {
            if let Some(compiler) =
                self.models.values().find(|compiler| compiler.build == record.build)
            {
                compiler.model.lock().unwrap().adopt(record.predictors);
            }
        }
        Ok(())
    }
}

/// Most bans are, and the generator reads the whole list for every candidate.
fn is_implied(ban: Pattern, all: &FxHashSet<Pattern>) -> bool {
    let or_any = |keep: u8| Pattern {
        construct: ban.construct,
        element: ban.element.filter(|_| keep & 1 != 0),
        shape: ban.shape.filter(|_| keep & 2 != 0),
        context: ban.context.filter(|_| keep & 4 != 0),
    };
    (0..8).map(or_any).any(|wider| wider != ban && all.contains(&wider))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_wider_ban_of_the_same_construct_implies_another() {
        let bans = ["splat int * *", "splat int vector loop", "splat uint vector *", "* uint * *"]
            .map(|name| name.parse::<Pattern>().unwrap());
        let all = bans.into_iter().collect();
        assert_eq!(bans.map(|ban| is_implied(ban, &all)), [false, true, false, false]);
    }
}
