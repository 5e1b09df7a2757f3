//! The two measurements behind `docs/performance.md`.

pub mod detection;
mod meter;
pub mod speed;

use hlslsmith_gen::Profile;

pub use meter::Costs;

/// The programs of `gen --seed` from `first_seed` on, unsteered so that runs can be compared.
#[derive(Clone, Copy)]
pub struct ProgramRange {
    pub profile: Profile,
    pub first_seed: u64,
    pub programs: u64,
}

impl ProgramRange {
    fn seeds(self) -> impl Iterator<Item = u64> {
        (0..self.programs).map(move |nth| self.first_seed.wrapping_add(nth))
    }
}
