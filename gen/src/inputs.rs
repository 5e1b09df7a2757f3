//! The values in the input buffers: often equal, often at an edge, and replaceable.

use hlslsmith_hlsl::case::Pipeline;
use hlslsmith_hlsl::numeric::Scalar;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, RngExt};

use crate::choices::random;

/// From this attempt on, every replacement is a small positive number.
const FIRST_TAME_ATTEMPT: u32 = 2;

/// From this attempt on, an invocation takes the inputs of one that never needed replacing.
const FIRST_COPYING_ATTEMPT: u32 = 3;

/// The values that the program expects of one input.
#[derive(Clone, Copy, Debug)]
pub enum Domain {
    /// Any bit pattern.
    Any,
    /// Both ends are included.
    Between(i64, i64),
}

/// One scalar that each invocation has a copy of, or with a `stride` of 0 that all share.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub resource: usize,
    /// Which buffer of an array of resources.
    pub buffer: usize,
    pub offset: u32,
    pub stride: u32,
    pub scalar: Scalar,
    /// The lowest bit and the width of a bit-field.
    pub bits: Option<(u8, u8)>,
    pub domain: Domain,
}

#[derive(Clone, Debug)]
pub struct Inputs {
    seed: u64,
    slots: Vec<Slot>,
    /// The attempt that made each invocation's values, counted from 1, or 0 for its first values.
    rounds: Vec<u32>,
}

impl Inputs {
    pub fn fill(pipeline: &mut Pipeline, slots: Vec<Slot>, invocations: u32, seed: u64) -> Self {
        let inputs = Self { seed, slots, rounds: vec![0; invocations as usize] };
        for invocation in 0..invocations {
            inputs.write(pipeline, invocation, invocation);
        }
        inputs
    }

    pub fn invocations(&self) -> u32 {
        self.rounds.len() as u32
    }

    pub fn replace(&mut self, pipeline: &mut Pipeline, invocation: u32, attempt: u32) {
        let Some(round) = self.rounds.get_mut(invocation as usize) else { return };
        *round = attempt.saturating_add(1);
        let count = self.invocations();
        let mut others = (0..count).map(|step| (invocation + attempt % count + step) % count);
        let untouched = others.find(|&other| self.rounds[other as usize] == 0);
        let source = untouched.filter(|_| attempt >= FIRST_COPYING_ATTEMPT);
        self.write(pipeline, invocation, source.unwrap_or(invocation));
    }

    /// Gives `invocation` the values of `source`.
    fn write(&self, pipeline: &mut Pipeline, invocation: u32, source: u32) {
        let round = self.rounds[source as usize];
        let mut rng = random(self.seed ^ (u64::from(source) << 32 | u64::from(round)));
        let mut values = Vec::with_capacity(self.slots.len());
        for slot in &self.slots {
            let value = if round > FIRST_TAME_ATTEMPT {
                slot.domain.fit(rng.random_range(1..=3))
            } else {
                draw(&mut rng, slot, &values)
            };
            values.push(value);
            if slot.stride > 0 || (invocation, round) == (0, 0) {
                let start = (slot.offset + invocation * slot.stride) as usize;
                let bytes = &mut pipeline.resources[slot.resource].buffer.data[slot.buffer];
                // No value computed at minimum precision is compared, so any bits will do there.
                let is_raw = slot.scalar.is_min_precision();
                let bits = if is_raw { value as u64 } else { slot.scalar.encode_whole(value) };
                slot.scalar.store(bits, slot.bits, &mut bytes[start..]);
            }
        }
    }
}

impl Domain {
    fn fit(self, value: i64) -> i64 {
        match self {
            Self::Between(low, high) if !(low..=high).contains(&value) => {
                low + value.rem_euclid(high - low + 1)
            }
            _ => value,
        }
    }
}

fn draw(rng: &mut Xoshiro256PlusPlus, slot: &Slot, earlier: &[i64]) -> i64 {
    let width = slot.scalar.bits();
    match (rng.next_u32() % 100, slot.domain) {
        (0..15, domain) if !earlier.is_empty() => {
            domain.fit(earlier[rng.next_u32() as usize % earlier.len()])
        }
        (_, Domain::Between(low, high)) => rng.random_range(low..=high),
        (..45, Domain::Any) => rng.random_range(-3..=9),
        (..55, Domain::Any) => (1_i64 << (width - 1)).wrapping_add(rng.random_range(-2..=1)),
        (..65, Domain::Any) => {
            (1_i64 << rng.random_range(0..width)).wrapping_add(rng.random_range(-1..=1))
        }
        (_, Domain::Any) => rng.next_u64() as i64,
    }
}
