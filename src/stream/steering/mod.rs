//! Keeps each compiler away from its known bugs, by the bans in the masks of its own programs.

mod history;
mod indices;
mod model;
mod pattern;
mod residual;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use hlslsmith_difftest::{self as difftest, Effort, Runner, Verdict};
use hlslsmith_gen::{Mask, NEWEST_SHADER_MODEL};
use hlslsmith_harness::compiler::Compiler;
use hlslsmith_hlsl::feature::{Feature, Pattern};
use hlslsmith_triage::signature::Signature;
use hlslsmith_triage::store::{Folder, FolderError, Mutes, STEERING};
use rand::{Rng, RngExt};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

pub use self::history::FailureClass;
use self::model::Predictor;
pub use self::model::{FORESEEN_RISK, FailureModel};
pub use self::pattern::PatternSet;
use super::program::bare_frame;

/// Programs that avoid no known bug, so that fixes are noticed.
const UNSTEERED_SHARE: f64 = 0.03;
/// Programs for which one ban of each compiler is lifted, so that one that is too wide is cleared.
const PROBING_SHARE: f64 = 0.06;

pub struct Steering {
    /// By compiler name.
    models: BTreeMap<String, CompilerModel>,
}

struct CompilerModel {
    /// Names the build and configuration that the predictors were learned on.
    build: String,
    /// What it refuses by design.
    refused: Vec<Pattern>,
    newest_shader_model: u8,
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
    /// Steered but for one predictor, which is meant to be met.
    Probing,
}

impl Steering {
    pub fn load(folder: &Folder, runner: &Runner) -> anyhow::Result<Self> {
        let mut models = BTreeMap::new();
        for compiler in &runner.toolchain.compilers {
            let name: String =
                compiler.name().chars().filter(char::is_ascii_alphanumeric).collect();
            let model = CompilerModel {
                build: format!("{name}-{}", compiler.identity()),
                refused: compiler.refused_features(),
                newest_shader_model: newest_shader_model(runner, compiler)?,
                model: Mutex::default(),
            };
            models.insert(compiler.name().into(), model);
        }
        let steering = Self { models };
        steering.adopt(folder)?;
        for mute in folder.mutes().into_iter().flat_map(Mutes::signatures) {
            steering.avoid(mute);
        }
        Ok(steering)
    }

    /// A muted bug is known, though this folder may never have met it.
    fn avoid(&self, mute: &Signature) {
        let (Some(compiler), Some(trigger)) = (self.models.get(&mute.culprit), &mute.trigger)
        else {
            return;
        };
        // Programs without its flags do not meet it.
        if mute.keys.as_ref().is_some_and(|keys| !keys.flags.is_empty()) {
            return;
        }
        let (class, mut model) =
            (FailureClass::new(mute.class(), mute.verdict), compiler.model.lock().unwrap());
        // A wrong result in another type may be another bug, which a gate must be able to meet.
        match mute.verdict.needs_execution() {
            true => model.propose_exactly(&class, trigger),
            false => model.propose(&class, trigger),
        }
    }

    /// Also takes in what other hunts in the folder have learned.
    pub fn save(&self, folder: &Folder) -> Result<(), FolderError> {
        let writer = folder.writer()?;
        self.adopt(&writer)?;
        self.models.values().try_for_each(|CompilerModel { build, model, .. }| {
            let predictors = model.lock().unwrap().all().to_vec();
            writer.save_record(STEERING, build, &Record { build: build.clone(), predictors })
        })
    }

    /// Replaces the bans in the mask at the front of `bytes` by those of one compiler, or of all.
    pub fn steer(
        &self,
        bytes: &[u8],
        only: Option<&str>,
        random: &mut impl Rng,
    ) -> (Vec<u8>, SteeringMode) {
        let (mut mask, rest) = Mask::split(bytes);
        let mut banned = FxHashSet::default();
        let mode = match random.random::<f64>() {
            ..UNSTEERED_SHARE => SteeringMode::Unsteered,
            draw if draw < UNSTEERED_SHARE + PROBING_SHARE => SteeringMode::Probing,
            _ => SteeringMode::Steered,
        };
        mask.newest_shader_model = NEWEST_SHADER_MODEL;
        for compiler in self.compilers(only) {
            banned.extend(&compiler.refused);
            mask.newest_shader_model = mask.newest_shader_model.min(compiler.newest_shader_model);
            if mode != SteeringMode::Unsteered {
                let probing = mode == SteeringMode::Probing;
                compiler.model.lock().unwrap().ban(&mut banned, probing, random);
            }
        }
        mask.banned = banned.iter().copied().filter(|&ban| !is_implied(ban, &banned)).collect();
        mask.banned.sort();
        (mask.join(rest), mode)
    }

    fn compilers(&self, only: Option<&str>) -> impl Iterator<Item = &CompilerModel> {
        let is_chosen = move |(name, _): &(&String, _)| only.is_none_or(|only| only == *name);
        self.models.iter().filter(is_chosen).map(|(_, compiler)| compiler)
    }

    pub fn risk(&self, compiler: &str, patterns: &PatternSet) -> f64 {
        self.with_model(compiler, |model| model.risk(patterns))
    }

    /// Whether one compiler, or any, refuses such a program by design or is likely to fail on it.
    pub fn avoids(&self, only: Option<&str>, features: &[Feature]) -> bool {
        let patterns = PatternSet::of(features);
        self.compilers(only).any(|CompilerModel { refused, model, .. }| {
            refused.iter().any(|ban| features.iter().any(|&feature| ban.matches(feature)))
                || model.lock().unwrap().risk(&patterns) >= FORESEEN_RISK
        })
    }

    /// On one compiler, or on all.
    pub fn chance_of_running(&self, only: Option<&str>, features: &[Feature]) -> f64 {
        let patterns = PatternSet::of(features);
        self.compilers(only)
            .map(|compiler| compiler.model.lock().unwrap())
            .map(|model| model.chance_of_passing(features, model.risk(&patterns)))
            .product()
    }

    pub fn blocked(&self, compiler: &str) -> BTreeSet<Pattern> {
        self.with_model(compiler, |model| model.blocked())
    }

    pub fn refused(&self, compiler: &str) -> &[Pattern] {
        &self.models[compiler].refused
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

/// The minor number of the newest in which the compiler does not refuse the plainest program.
fn newest_shader_model(runner: &Runner, compiler: &Compiler) -> anyhow::Result<u8> {
    let mut case = bare_frame().case;
    for minor in (1..=NEWEST_SHADER_MODEL).rev() {
        case.flags.profile = case.flags.stage().profile(minor);
        let trial = match runner.compile(compiler, &case, Effort::Quick) {
            // The first program will meet that too, and the hunt then waits and asks again.
            Err(difftest::Error::Rebuilt(_)) => break,
            trial => trial?,
        };
        if !trial.runs().any(|run| matches!(run.verdict, Verdict::Unsupported | Verdict::Rejected))
        {
            return Ok(minor);
        }
    }
    Ok(0)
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
