//! How often to try, since any failure may come and go: memory errors in compilers do.

use crate::Result;

/// A failure that shows every other time is missed once in 256.
pub const TRIES: u32 = 8;
/// A failure that shows this often in a row is taken to show every time.
pub const STEADY: u32 = 4;

/// The first sighting in [`TRIES`] attempts. Only `None` says that a failure is not there.
pub fn ever<T>(mut attempt: impl FnMut() -> Result<Option<T>>) -> Result<Option<T>> {
    (0..TRIES).find_map(|_| attempt().transpose()).transpose()
}

/// Whether one build fails and another does not. They take turns, so a failure that both have
/// passes for a difference about once in 256 times, however rare it is.
pub fn only_first(
    mut first_fails: impl FnMut() -> Result<bool>,
    mut second_fails: impl FnMut() -> Result<bool>,
) -> Result<bool> {
    let mut sightings = 0;
    for tries in 1..=STEADY * TRIES {
        if second_fails()? {
            break;
        }
        sightings += u32::from(first_fails()?);
        if sightings == TRIES || (sightings == STEADY && tries == STEADY) {
            return Ok(true);
        }
    }
    Ok(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Fails on every `period`th call.
    fn every(period: u32) -> impl FnMut() -> Result<bool> {
        let mut calls = 0;
        move || {
            calls += 1;
            Ok(calls % period == 0)
        }
    }

    #[test]
    fn a_rare_failure_is_a_difference_only_if_the_other_build_never_has_it() {
        assert!(only_first(every(1), every(u32::MAX)).unwrap());
        assert!(only_first(every(3), every(u32::MAX)).unwrap());
        assert!(!only_first(every(3), every(20)).unwrap());
        assert!(!only_first(every(1), every(STEADY)).unwrap());
    }
}
