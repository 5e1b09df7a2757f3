//! Which modules show something new, and how that earns them time on the slow drivers.

use std::collections::{BTreeSet, HashSet};

/// The share of modules that the drivers get. Their own compilers cost more than all else together.
const DRIVER_SHARE: f64 = 0.105;
/// The turns that are kept in hand for new modules. Any beyond these go to whichever comes.
const RESERVED_TURNS: f64 = 3.0;

pub struct Novelty {
    seen: HashSet<u32>,
    turns: f64,
}

impl Default for Novelty {
    fn default() -> Self {
        Self { seen: HashSet::new(), turns: RESERVED_TURNS }
    }
}

impl Novelty {
    /// One whose reserve of turns is spent, as it is for most of a hunt.
    pub fn in_mid_hunt() -> Self {
        Self { turns: 1.0 - DRIVER_SHARE, ..Self::default() }
    }

    pub fn is_new(&mut self, features: &BTreeSet<u32>) -> bool {
        let before = self.seen.len();
        self.seen.extend(features);
        self.seen.len() > before
    }

    /// To be asked once for each valid module.
    pub fn earns_drivers(&mut self, new: bool) -> bool {
        self.turns += DRIVER_SHARE;
        let earned = self.turns >= if new { 1.0 } else { 1.0 + RESERVED_TURNS };
        self.turns -= f64::from(earned);
        earned
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drivers_get_one_module_in_ten_and_new_ones_first() {
        let mut novelty = Novelty::default();
        let earned: Vec<bool> = (0..1000).map(|i| novelty.earns_drivers(i % 20 == 0)).collect();
        assert!(earned.iter().step_by(20).all(|&earned| earned));
        assert!((100..120).contains(&earned.iter().filter(|&&earned| earned).count()));
    }
}
