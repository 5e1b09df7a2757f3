//! Sets of the invocations of one group.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

/// The largest group that HLSL allows.
pub const MAX_LANES: usize = 1024;

/// A set of values of `SV_GroupIndex`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lanes([u64; MAX_LANES / 64]);

impl Lanes {
    pub fn all(count: usize) -> Self {
        (0..count).collect()
    }

    pub fn contains(&self, lane: usize) -> bool {
        self.0[lane / 64] & 1 << (lane % 64) != 0
    }

    pub fn remove(&mut self, lane: usize) {
        self.0[lane / 64] &= !(1 << (lane % 64));
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|&word| word == 0)
    }

    pub fn len(&self) -> u64 {
        self.0.iter().take(self.words()).map(|word| u64::from(word.count_ones())).sum()
    }

    /// Goes over the set as it is now, in increasing order.
    pub fn iter(&self) -> impl Iterator<Item = usize> + use<> {
        let (mut words, end, mut at) = (self.0, self.words(), 0);
        std::iter::from_fn(move || {
            while at < end {
                let word = words[at];
                if word != 0 {
                    words[at] = word & (word - 1);
                    return Some(at * 64 + word.trailing_zeros() as usize);
                }
                at += 1;
            }
            None
        })
    }

    pub fn filter(&self, mut keep: impl FnMut(usize) -> bool) -> Self {
        self.iter().filter(|&lane| keep(lane)).collect()
    }

    fn words(&self) -> usize {
        self.0.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1)
    }
}

impl FromIterator<usize> for Lanes {
    fn from_iter<I: IntoIterator<Item = usize>>(lanes: I) -> Self {
        let mut set = Self::default();
        lanes.into_iter().for_each(|lane| set.0[lane / 64] |= 1 << (lane % 64));
        set
    }
}

impl BitAnd for Lanes {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

impl BitOr for Lanes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl BitOrAssign for Lanes {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl Sub for Lanes {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & !other.0[word]))
    }
}
