//! Chooses, of several programs under the same bans, the one likeliest to run on its compiler.
//!
//! A program costs a millisecond to generate and hundreds to test. The easy way to pass is to be
//! small, so that way is closed whenever the programs that ran have become so.

use hlslsmith_difftest::distinct_features;
use hlslsmith_gen::{Kind, Mask, Profile, bytes_for_seed};
use hlslsmith_triage::store::ProgramSizes;
use rand::{Rng, RngExt};

use super::program::{generate, statements};
use super::steering::Steering;

const CANDIDATES: usize = 4;
const MAX_DRAWS: usize = 12;
/// A program that is this likely to run ends the search.
const GOOD_ENOUGH: f64 = 0.65;
/// Unsteered programs that are generated to learn what is usual for a profile.
const SAMPLE: u64 = 200;

pub struct CandidatePicker {
    profile: Profile,
    usual_statements: f64,
}

impl CandidatePicker {
    pub fn new(profile: Profile) -> Self {
        let size = |seed| {
            statements(&generate(profile, &bytes_for_seed(seed, None)).program, None).statements
        };
        Self {
            profile,
            usual_statements: (0..SAMPLE).map(size).sum::<u64>() as f64 / SAMPLE as f64,
        }
    }

    /// `bytes` themselves are the first candidate, and stay if they are not meant to run. `adjust` is for the masks of the others.
    pub fn choose<R: Rng>(
        &self,
        steering: &Steering,
        only: Option<&str>,
        ran: &[ProgramSizes],
        adjust: impl Fn(&mut Mask, &mut R),
        bytes: Vec<u8>,
        random: &mut R,
    ) -> Vec<u8> {
        let must_be_large = ran
            .iter()
            .any(|ran| (ran.statements as f64) < self.usual_statements * ran.programs as f64);
        let mask = Mask::split(&bytes).0;
        let rivals = std::iter::repeat_with(|| {
            let seed = random.random();
            let mut mask = mask.redrawn(seed);
            adjust(&mut mask, random);
            bytes_for_seed(seed, Some(&mask))
        });
        let (mut best, mut scored) = ((0.0, bytes.clone()), 0);
        for (draw, candidate) in [bytes].into_iter().chain(rivals).take(MAX_DRAWS).enumerate() {
            let generated = generate(self.profile, &candidate);
            let program = &generated.program;
            if generated.kind != Kind::Comparable && draw == 0 {
                break;
            }
            let is_small = (statements(program, None).statements as f64) < self.usual_statements;
            if generated.kind != Kind::Comparable || (must_be_large && is_small) {
                continue;
            }
            let Ok(checked) = hlslsmith_hlsl::check(program, generated.flags.dialect()) else {
                continue;
            };
            let features = distinct_features(program, &checked);
            let chance = steering.chance_of_running(only, &features);
            if chance > best.0 {
                best = (chance, candidate);
            }
            scored += 1;
            if scored == CANDIDATES || chance >= GOOD_ENOUGH {
                break;
            }
        }
        best.1
    }
}
