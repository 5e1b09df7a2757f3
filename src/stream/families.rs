//! Turns each family of features on more or less often, by what the programs that have it lately gain.

use hlslsmith_gen::{Mask, Profile, Switch};
use rand::{Rng, RngExt};
use strum::{EnumCount, IntoEnumIterator};

/// What is left of a program's weight after each that follows it.
const FADING: f64 = 0.998;
/// How many programs it takes to believe that a family differs from the rest.
const PRIOR_WEIGHT: f64 = 10.0;
/// A family is one of dozens in a program, so even a rich one raises the average by little.
const CONTRAST: i32 = 4;
/// No family's odds change by more than this factor, so that none is given up and none takes over.
const MOST_CHANGE: f64 = 5.0;

/// The average gain of some recent programs.
#[derive(Clone, Copy, Default)]
pub struct Yield {
    gain: f64,
    programs: f64,
}

impl Yield {
    /// To be called for every program, with `None` for one that is not among these.
    pub fn add(&mut self, gain: Option<f64>) {
        self.gain = self.gain * FADING + gain.unwrap_or(0.0);
        self.programs = self.programs * FADING + f64::from(gain.is_some());
    }

    /// How many times as much as `other` these gain, as far as can be told.
    pub fn over(self, other: Self) -> f64 {
        let usual = (self.gain + other.gain) / (self.programs + other.programs);
        let average = |it: Self| (it.gain + PRIOR_WEIGHT * usual) / (it.programs + PRIOR_WEIGHT);
        if usual > 0.0 { average(self) / average(other) } else { 1.0 }
    }
}

#[derive(Clone)]
pub struct Families {
    profile: Profile,
    /// Of the programs without each switch, and with it.
    yields: [[Yield; 2]; Switch::COUNT],
}

impl Families {
    pub fn new(profile: Profile) -> Self {
        Self { profile, yields: [Default::default(); Switch::COUNT] }
    }

    pub fn credit(&mut self, mask: &Mask, gain: f64) {
        for (switch, [without, with]) in Switch::iter().zip(&mut self.yields) {
            let is_on = mask.is_on(switch, self.profile);
            without.add((!is_on).then_some(gain));
            with.add(is_on.then_some(gain));
        }
    }

    /// Above 1 if the programs with it gain more than those without.
    pub fn merit(&self, switch: Switch) -> f64 {
        let [without, with] = self.yields[switch as usize];
        with.over(without).powi(CONTRAST).clamp(1.0 / MOST_CHANGE, MOST_CHANGE)
    }

    /// Turns some switches of a mask that was drawn with the profile's own chances.
    pub fn favour(&self, mask: &mut Mask, random: &mut impl Rng) {
        for switch in Switch::iter() {
            let factor = self.merit(switch);
            let usual = f64::from(switch.chance(self.profile)) / 100.0;
            let wanted = usual * factor / (usual * factor + 1.0 - usual);
            match mask.is_on(switch, self.profile) {
                true if random.random::<f64>() * usual > wanted => mask.set(switch, false),
                false if random.random::<f64>() * (1.0 - usual) > 1.0 - wanted => {
                    mask.set(switch, true)
                }
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::Xoshiro256PlusPlus;

    use super::*;

    /// In how many of 1,000 programs atomics are on, after programs that gain so much with and without them.
    fn share_of_atomics(families: &mut Families, [with, without]: [f64; 2]) -> usize {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut has_them = |seed: &u64| {
            let mut mask = Mask::for_seed(*seed);
            families.favour(&mut mask, &mut random);
            let is_on = mask.is_on(Switch::Atomics, Profile::All);
            families.credit(&mask, if is_on { with } else { without });
            is_on
        };
        (0..3000).filter(&mut has_them).filter(|&seed| seed >= 2000).count()
    }

    #[test]
    fn a_family_gets_more_time_while_it_pays_and_less_once_it_stops() {
        let families = &mut Families::new(Profile::All);
        let usual = share_of_atomics(families, [1.0, 1.0]);
        assert!((50..100).contains(&usual), "{usual}");
        assert!(share_of_atomics(families, [3.0, 1.0]) > 3 * usual);
        assert!((1..usual / 2).contains(&share_of_atomics(families, [0.0, 1.0])));
    }
}
