//! Which seeds a hunt takes.

use std::fmt;
use std::str::FromStr;

/// The `index`th of every `count` seeds, counting from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u64,
    count: u64,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 1, count: 1 };

    /// The seed of this shard's `nth` program, counting from 0.
    pub fn seed(self, first: u64, nth: u64) -> u64 {
        first.wrapping_add(nth.wrapping_mul(self.count)).wrapping_add(self.index - 1)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers =
            text.split_once('/').and_then(|(k, n)| Some((k.parse().ok()?, n.parse().ok()?)));
        match numbers {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err("expected K/N with K from 1 to N, such as 2/8"),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_share_out_the_seeds_without_gap_or_overlap() {
        let shards = ["1/3", "2/3", "3/3"].map(|text| text.parse::<Shard>().unwrap());
        let seeds: Vec<u64> =
            (0..4).flat_map(|nth| shards.map(|shard| shard.seed(100, nth))).collect();
        assert_eq!(seeds, (100..112).collect::<Vec<_>>());
    }

    #[test]
    fn a_shard_outside_its_range_is_refused() {
        for text in ["0/2", "3/2", "1/0", "1", "a/b", "-1/2"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }
}
