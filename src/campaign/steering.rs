//! Keeps each compiler away from its known bugs, by choosing masks and by skipping it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use hlslsmith_gen::Mask;
use hlslsmith_harness::compiler::Compiler;
use hlslsmith_hlsl::feature::{Feature, Pattern};
use hlslsmith_triage::findings::{Folder, FolderError, STEERING};
use rand::{Rng, RngExt};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::hazards::{Cues, FORESEEN_RISK, Hazard, Hazards};

/// Programs that go to every compiler as they are, so that fixes are noticed.
const UNSTEERED_SHARE: f64 = 0.03;
/// Programs for which one ban of each compiler is lifted, so that one that is too wide is cleared.
const PROBING_SHARE: f64 = 0.06;
/// Programs that avoid one compiler's bugs only, so that another's do not hide features from it.
const SINGLE_COMPILER_SHARE: f64 = 0.2;

pub struct Steering {
    /// By compiler name.
    pilots: BTreeMap<String, Pilot>,
}

struct Pilot {
    /// Names the build and configuration that the hazards were learned on.
    build: String,
    hazards: Mutex<Hazards>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    build: String,
    hazards: Vec<Hazard>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Course {
    Unsteered,
    Steered,
    /// Steered for one compiler alone.
    Partly,
    /// Steered but for one hazard, which is meant to be met.
    Probing,
}

impl Steering {
    pub fn load(folder: &Folder, compilers: &[Compiler]) -> Result<Self, FolderError> {
        let pilot = |compiler: &Compiler| {
            let name: String =
                compiler.name().chars().filter(char::is_ascii_alphanumeric).collect();
            let build = format!("{name}-{}", compiler.identity());
            (compiler.name().into(), Pilot { build, hazards: Mutex::default() })
        };
        let steering = Self { pilots: compilers.iter().map(pilot).collect() };
        steering.adopt(folder)?;
        Ok(steering)
    }

    /// Also takes in what other hunts in the folder have learned.
    pub fn save(&self, folder: &Folder) -> Result<(), FolderError> {
        let writer = folder.writer()?;
        self.adopt(&writer)?;
        self.pilots.values().try_for_each(|Pilot { build, hazards }| {
            let hazards = hazards.lock().unwrap().all().to_vec();
            writer.save_record(STEERING, build, &Record { build: build.clone(), hazards })
        })
    }

    /// Replaces the bans in the mask at the front of `bytes`, for all but a few programs.
    pub fn steer(&self, bytes: &[u8], random: &mut impl Rng) -> (Vec<u8>, Course) {
        let (mut mask, rest) = Mask::split(bytes);
        let mut banned = FxHashSet::default();
        let course = match random.random::<f64>() {
            ..UNSTEERED_SHARE => Course::Unsteered,
            draw if draw < UNSTEERED_SHARE + PROBING_SHARE => Course::Probing,
            _ => Course::Steered,
        };
        let only = random
            .random_bool(if course == Course::Steered { SINGLE_COMPILER_SHARE } else { 0.0 })
            .then(|| random.random_range(0..self.pilots.len()));
        for (index, pilot) in self.pilots.values().enumerate() {
            if course != Course::Unsteered && only.is_none_or(|only| only == index) {
                pilot.hazards.lock().unwrap().ban(&mut banned, course == Course::Probing, random);
            }
        }
        mask.banned = banned.iter().copied().filter(|&ban| !is_implied(ban, &banned)).collect();
        mask.banned.sort();
        (mask.join(rest), if only.is_some() { Course::Partly } else { course })
    }

    pub fn risk(&self, compiler: &str, cues: &Cues) -> f64 {
        self.with_hazards(compiler, |hazards| hazards.risk(cues))
    }

    /// Whether to spare a compiler a program that would most likely tell nothing.
    pub fn skips(&self, compiler: &str, course: Course, features: &[Feature], risk: f64) -> bool {
        let passing = match course {
            Course::Unsteered | Course::Probing => 1.0,
            Course::Steered => 1.0 - risk,
            Course::Partly => {
                self.with_hazards(compiler, |it| it.chance_of_passing(features, risk))
            }
        };
        1.0 - passing >= FORESEEN_RISK
    }

    pub fn chance_of_running_everywhere(&self, features: &[Feature]) -> f64 {
        let cues = Cues::of(features);
        self.pilots
            .values()
            .map(|pilot| pilot.hazards.lock().unwrap())
            .map(|hazards| hazards.chance_of_passing(features, hazards.risk(&cues)))
            .product()
    }

    pub fn blocked(&self, compiler: &str) -> BTreeSet<Pattern> {
        self.with_hazards(compiler, |hazards| hazards.blocked())
    }

    pub fn with_hazards<T>(&self, compiler: &str, act: impl FnOnce(&mut Hazards) -> T) -> T {
        act(&mut self.pilots[compiler].hazards.lock().unwrap())
    }

    pub fn is_poisoned(&self) -> bool {
        self.pilots.values().any(|pilot| pilot.hazards.is_poisoned())
    }

    fn adopt(&self, folder: &Folder) -> Result<(), FolderError> {
        for record in folder.records::<Record>(STEERING)?.sound {
            if let Some(pilot) = self.pilots.values().find(|pilot| pilot.build == record.build) {
                pilot.hazards.lock().unwrap().adopt(record.hazards);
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
