//! The features that a user wants in every program, or in none.
//!
//! No table says which switches a feature needs. That is learned from programs that have it.

use hlslsmith_hlsl::feature::{Feature, Pattern};
use rand::{Rng, RngExt};
use strum::IntoEnumIterator;

use crate::choices::random;
use crate::profile::Switch;
use crate::{Generated, Mask, Profile, bare_frame, bytes_for_seed, generate};

/// A pattern that none of this many programs has, each made to seek it, cannot be generated.
const TRIALS: u64 = 400;
/// A switch that is on in so many programs with a feature is seldom on by chance.
const EXAMPLES: usize = 16;
const SWITCH_CHANCE: f64 = 0.7;
/// Of programs for one seed, until one has all that is wanted.
const DRAWS: usize = 40;

/// The default wants nothing.
#[derive(Default)]
pub struct Focus {
    wanted: Vec<Pattern>,
    unwanted: Vec<Pattern>,
    switches: Vec<Switch>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Unattainable {
    /// No program of the profile has it, with what is unwanted left out.
    Absent(Pattern),
    /// Only a wider profile has it.
    InAnotherProfile(Pattern),
    /// Every program reads its inputs and writes its outputs with it.
    InTheFrame(Pattern),
    /// No program of any profile has it, so there is nothing to do without.
    NeverGenerated(Pattern),
    /// Each can be had, but not all in one program.
    Together,
}

fn has(features: &[Feature], pattern: &Pattern) -> bool {
    features.iter().any(|&feature| pattern.matches(feature))
}

impl Focus {
    pub fn new(
        profile: Profile,
        wanted: Vec<Pattern>,
        unwanted: Vec<Pattern>,
    ) -> Result<Self, Unattainable> {
        let frame = bare_frame().features().expect("the frame is well formed");
        if let Some(&pattern) = unwanted.iter().find(|pattern| has(&frame, pattern)) {
            return Err(Unattainable::InTheFrame(pattern));
        }
        let is_generated =
            |&pattern: &Pattern| Self::default().examples(Profile::All, pattern).next().is_some();
        if let Some(&pattern) = unwanted.iter().find(|pattern| !is_generated(pattern)) {
            return Err(Unattainable::NeverGenerated(pattern));
        }
        let mut focus = Self { wanted, unwanted, switches: Vec::new() };
        for pattern in focus.wanted.clone() {
            let needed = focus.switches_for(profile, pattern);
            let absence = || match profile != Profile::All
                && focus.examples(Profile::All, pattern).next().is_some()
            {
                true => Unattainable::InAnotherProfile(pattern),
                false => Unattainable::Absent(pattern),
            };
            let needed = needed.ok_or_else(absence)?;
            focus.switches.extend(needed);
        }
        let has_all = |seed| {
            let bytes = focus.apply(profile, bytes_for_seed(seed, None), &mut random(seed));
            generate(profile, &bytes)
                .features()
                .is_some_and(|it| focus.wanted.iter().all(|pattern| has(&it, pattern)))
        };
        if focus.wanted.len() > 1 && !(0..TRIALS / DRAWS as u64).any(has_all) {
            return Err(Unattainable::Together);
        }
        Ok(focus)
    }

    pub fn wants_anything(&self) -> bool {
        !self.wanted.is_empty()
    }

    /// Why a program will not do. A ban holds nearly always, and this makes it certain.
    pub fn objection(&self, generated: &Generated) -> Option<String> {
        let is_clean = || generated.features().is_some_and(|features| self.allows(&features));
        (!self.unwanted.is_empty() && !is_clean()).then(|| "it may have an unwanted feature".into())
    }

    /// Whether a program that was not made to order has all that is wanted, and nothing else.
    pub fn is_met_by(&self, features: &[Feature]) -> bool {
        self.allows(features) && self.wanted.iter().all(|pattern| has(features, pattern))
    }

    fn allows(&self, features: &[Feature]) -> bool {
        !self.unwanted.iter().any(|pattern| has(features, pattern))
    }

    /// The bytes of a program under the same bans that has as much as can be of what is wanted.
    pub fn apply(&self, profile: Profile, bytes: Vec<u8>, random: &mut impl Rng) -> Vec<u8> {
        if self.wanted.is_empty() && self.unwanted.is_empty() {
            return bytes;
        }
        let (mut mask, body) = Mask::split(&bytes);
        mask.banned.retain(|ban| !self.wanted.iter().any(|wanted| ban.covers(wanted)));
        mask.banned.extend(&self.unwanted);
        mask.wanted.clone_from(&self.wanted);
        let mut candidate = self.with_switches(mask.clone()).join(body);
        let mut best = (0, candidate.clone());
        for draw in 0..if self.wants_anything() { DRAWS } else { 0 } {
            let features = generate(profile, &candidate).features();
            let met = features.filter(|it| self.allows(it)).map_or(0, |features| {
                self.wanted.iter().filter(|pattern| has(&features, pattern)).count()
            });
            if met > best.0 {
                best = (met, candidate);
            }
            if met == self.wanted.len() {
                break;
            }
            // The user's wish comes before steering's, which may have banned what it is made of.
            if draw == DRAWS / 2 {
                mask.banned.clone_from(&self.unwanted);
            }
            let seed = random.random();
            candidate = bytes_for_seed(seed, Some(&self.with_switches(mask.redrawn(seed))));
        }
        best.1
    }

    /// An ill-formed program has no features, so nothing could be said of it.
    fn with_switches(&self, mut mask: Mask) -> Mask {
        self.switches.iter().for_each(|&switch| mask.set(switch, true));
        mask.set(Switch::IllFormed, false);
        mask
    }

    /// Those that are on in every program that was seen to have the pattern.
    fn switches_for(&self, profile: Profile, pattern: Pattern) -> Option<Vec<Switch>> {
        self.examples(profile, pattern).take(EXAMPLES).reduce(|mut common, other| {
            common.retain(|switch| other.contains(switch));
            common
        })
    }

    /// The switches of programs that have the pattern, drawn with no regard to how usual each is.
    fn examples(&self, profile: Profile, pattern: Pattern) -> impl Iterator<Item = Vec<Switch>> {
        (0..TRIALS).filter_map(move |seed| {
            let (mut mask, mut random) = (Mask::for_seed(seed), random(seed));
            (mask.wanted, mask.banned) = (vec![pattern], self.unwanted.clone());
            let mut is_on = |switch| match switch {
                Switch::IllFormed => false,
                // These shut others out.
                Switch::Inexact | Switch::SixteenBits => random.random_bool(0.5),
                _ => random.random_bool(SWITCH_CHANCE),
            };
            let switches: Vec<_> = Switch::iter().filter(|&switch| is_on(switch)).collect();
            Switch::iter().for_each(|switch| mask.set(switch, switches.contains(&switch)));
            let features = generate(profile, &bytes_for_seed(seed, Some(&mask))).features()?;
            (has(&features, &pattern) && self.allows(&features)).then_some(switches)
        })
    }
}
