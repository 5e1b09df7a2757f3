//! The one way from a seed to a program, for `hunt`, the fuzz targets, `gen`, `pack` and `bench`.
//!
//! A seed gives bytes, guidance rewrites them, and the program is a pure function of the bytes.

mod corpus;
mod explorer;
mod families;
pub mod focus;
mod mutant;
mod novelty;
mod parents;
mod picker;
pub mod program;
mod seeds;
mod simplifier;
pub mod steering;

use std::sync::{Mutex, OnceLock};

use hlslsmith_difftest::TestCase;
use hlslsmith_gen::{Focus, Mask, Profile, bytes_for_seed};
use hlslsmith_triage::store::ProgramSizes;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

pub use self::explorer::{Explorer, Origin};
pub use self::novelty::Novelty;
pub use self::parents::Parents;
use self::picker::CandidatePicker;
use self::program::{Dropped, TestProgram, generate, prepare};
pub use self::seeds::{NO_SEEDS, Seeds};
pub use self::simplifier::Simplifier;
use self::steering::{Steering, SteeringMode};

/// Programs that grow from one whose module showed something new.
const OFFSPRING_SHARE: f64 = 0.2;

pub struct Stream {
    pub profile: Profile,
    pub seeds: Seeds,
    focus: Focus,
    picker: OnceLock<CandidatePicker>,
}

/// What has been learned that can lead to better programs. The default is nothing.
#[derive(Default)]
pub struct Guidance<'a> {
    pub steering: Option<&'a Steering>,
    /// The one compiler that the program is for, if it is not for all.
    pub compiler: Option<&'a str>,
    pub parents: Option<&'a Mutex<Parents>>,
    pub explorer: Option<&'a Explorer>,
    pub simplifier: Option<Simplifier>,
    /// What has run on each of those compilers. With it, the best of several candidates is taken.
    pub executed: Option<Vec<ProgramSizes>>,
}

impl Stream {
    pub fn new(profile: Profile, seeds: Seeds) -> Self {
        Self { profile, seeds, focus: Focus::default(), picker: OnceLock::new() }
    }

    /// It bears on generated programs, and not on mutants.
    pub fn with_focus(self, focus: Focus) -> Self {
        Self { focus, ..self }
    }

    /// With no seed files, so that every program is generated.
    pub fn generated(profile: Profile) -> Self {
        Self::new(profile, Seeds::default())
    }

    pub fn bytes(&self, seed: u64, guidance: &Guidance) -> (Vec<u8>, SteeringMode) {
        self.guide(bytes_for_seed(seed, None), seed, guidance)
    }

    /// `seed` makes the random choices.
    pub fn guide(&self, bytes: Vec<u8>, seed: u64, guidance: &Guidance) -> (Vec<u8>, SteeringMode) {
        let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        let families = guidance.explorer.map(Explorer::families);
        let adjust = |mask: &mut Mask, random: &mut Xoshiro256PlusPlus| {
            families.iter().for_each(|families| families.favour(mask, random));
            guidance.simplifier.iter().for_each(|simplifier| simplifier.simplify(mask, random));
        };
        let (mut mask, body) = Mask::split(&bytes);
        adjust(&mut mask, random);
        let bytes = if mask == Mask::split(&bytes).0 { bytes } else { mask.join(body) };
        let parents = guidance.parents.filter(|_| random.random_bool(OFFSPRING_SHARE));
        let offspring = parents.and_then(|it| it.lock().unwrap().offspring(&bytes, random));
        let bytes = self.seeds.assign(&offspring.unwrap_or(bytes), random);
        let (mut bytes, mode) = match guidance.steering {
            Some(steering) => steering.steer(&bytes, guidance.compiler, random),
            None => (bytes, SteeringMode::Unsteered),
        };
        if Seeds::is_mutant(&bytes) {
            return (bytes, mode);
        }
        bytes = self.focus.apply(self.profile, bytes, random);
        if let (Some(steering), Some(executed)) = (guidance.steering, &guidance.executed)
            && mode == SteeringMode::Steered
            && !self.focus.wants_anything()
        {
            let picker = self.picker.get_or_init(|| CandidatePicker::new(self.profile));
            bytes = picker.choose(steering, guidance.compiler, executed, adjust, bytes, random);
        }
        (bytes, mode)
    }

    /// A mutant from the explorer's corpus, if it is the turn of one.
    pub fn explore(&self, seed: u64, guidance: &Guidance) -> Option<(TestProgram, Origin)> {
        let will_do = |test: &TestCase| {
            let is_avoided = |it: &Steering| it.avoids(guidance.compiler, &test.features);
            test.is_well_formed
                && self.focus.is_met_by(&test.features)
                && !guidance.steering.is_some_and(is_avoided)
        };
        let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed.rotate_left(32));
        let (test, origin) = guidance.explorer?.mutant(will_do, random)?;
        Some((TestProgram::unmeasured(test), origin))
    }

    pub fn program(&self, bytes: &[u8]) -> Result<TestProgram, Dropped> {
        if let Some(mutant) = self.seeds.mutant(bytes) {
            return mutant;
        }
        let generated = generate(self.profile, bytes);
        match self.focus.objection(&generated) {
            Some(objection) => Err(Dropped(objection)),
            None => prepare(generated),
        }
    }

    pub fn unguided(&self, seed: u64) -> Result<TestProgram, Dropped> {
        self.program(&self.bytes(seed, &Guidance::default()).0)
    }

    /// A seed whose program is dropped as undefined names the next in a sequence of its own, so
    /// that every seed gives a case. Also says how many were dropped.
    pub fn first_defined(&self, seed: u64) -> (TestProgram, u64) {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        let attempt = |dropped: u64| {
            Some((
                self.unguided(seed.wrapping_add(dropped.wrapping_mul(GOLDEN_RATIO))).ok()?,
                dropped,
            ))
        };
        (0..).find_map(attempt).expect("the search has no end")
    }
}
