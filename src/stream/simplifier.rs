//! Keeps programs just so simple that most of them can be compared.
//!
//! Steering takes minutes to learn a compiler's bugs, and a patch may get only one. A program that
//! both builds fail on says nothing about it, so until then programs are shorter and have fewer families.

use hlslsmith_gen::{Mask, Profile, Switch};
use rand::{Rng, RngExt};
use strum::IntoEnumIterator;

use super::families::Families;

const WANTED_SHARE: f64 = 0.6;
const FIRST_LEVEL: f64 = 0.6;
const STEP: f64 = 0.05;
/// At the highest level, in percent.
const MOST_SHORTENING: f64 = 60.0;
/// At the highest level, of the families that fail as often as any.
const MOST_THINNING: f64 = 0.5;

#[derive(Clone)]
pub struct Simplifier {
    /// From 0 to 1.
    level: f64,
    /// Here a program gains by being compared.
    families: Families,
}

impl Simplifier {
    pub fn new(profile: Profile) -> Self {
        Self { level: FIRST_LEVEL, families: Families::new(profile) }
    }

    pub fn observe(&mut self, mask: &Mask, was_compared: bool) {
        let gain = f64::from(was_compared);
        self.level = (self.level + STEP * (WANTED_SHARE - gain)).clamp(0.0, 1.0);
        self.families.credit(mask, gain);
    }

    pub fn simplify(&self, mask: &mut Mask, random: &mut impl Rng) {
        mask.shortening = (self.level * MOST_SHORTENING) as u8;
        for switch in Switch::iter() {
            let kept = (1.0 - self.level * MOST_THINNING).powf(1.0 / self.families.merit(switch));
            if !random.random_bool(kept) {
                mask.set(switch, false);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::Xoshiro256PlusPlus;

    use super::*;

    /// The last 200 of 400 masks, where only programs for which `passes` holds are compared.
    fn masks(passes: impl Fn(&Mask) -> bool) -> Vec<Mask> {
        let (mut simplifier, mut random) =
            (Simplifier::new(Profile::All), Xoshiro256PlusPlus::seed_from_u64(1));
        let next = |seed| {
            let mut mask = Mask::for_seed(seed);
            simplifier.simplify(&mut mask, &mut random);
            simplifier.observe(&mask, passes(&mask));
            mask
        };
        Vec::from_iter((0..400).map(next)).split_off(200)
    }

    #[test]
    fn programs_are_left_alone_once_they_pass() {
        assert!(masks(|_| true).into_iter().eq((200..400).map(Mask::for_seed)));
    }

    #[test]
    fn a_family_that_always_fails_is_thinned_and_not_given_up() {
        let has_loops = |mask: &Mask| mask.is_on(Switch::Loops, Profile::All);
        let count = masks(|mask| !has_loops(mask)).into_iter().filter(has_loops).count();
        assert!((45..115).contains(&count), "{count}");
    }
}
