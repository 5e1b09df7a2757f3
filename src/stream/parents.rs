//! The bytes of programs whose modules showed something new, from which others grow.

use std::collections::VecDeque;

use hlslsmith_gen::Mask;
use rand::{Rng, RngExt};

const MAX_PARENTS: usize = 256;

#[derive(Default)]
pub struct Parents(VecDeque<Vec<u8>>);

impl Parents {
    pub fn keep(&mut self, bytes: Vec<u8>) {
        if self.0.len() == MAX_PARENTS {
            self.0.pop_front();
        }
        self.0.push_back(bytes);
    }

    /// The first part of a program that showed something new, with the rest from `fresh`.
    pub fn offspring(&mut self, fresh: &[u8], random: &mut impl Rng) -> Option<Vec<u8>> {
        let parent = self.0.pop_back()?;
        let (mask, body) = Mask::split(&parent);
        let (_, fresh_body) = Mask::split(fresh);
        let cut = random.random_range(0..=body.len().min(fresh_body.len()) / 4);
        Some(mask.join(&[&body[..cut], &fresh_body[cut..]].concat()))
    }
}
