//! The input bytes, as a stream of decisions that never runs dry.

use arbitrary::Unstructured;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

/// Each part of a program, such as one statement of `main`, reads a section of its own, so that
/// a changed byte does not shift the bytes of the parts after it.
const SECTION_BYTES: usize = 64;

/// How many bytes a full-size program can use.
pub const BODY_BYTES: usize = 24 * SECTION_BYTES;

/// A generator whose output is fixed by its algorithm, and so is the same on every machine.
pub fn random(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

/// A seed that depends on every byte.
pub fn digest(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |seed, &byte| random(seed ^ u64::from(byte)).next_u64())
}

pub struct Choices<'a> {
    later: Unstructured<'a>,
    section: Unstructured<'a>,
    /// Mixed into the bytes, or a run of equal bytes would make the same decision every time.
    noise: Xoshiro256PlusPlus,
    /// Continues a section that is used up.
    overflow: Xoshiro256PlusPlus,
    /// Stands in for the sections that short input lacks.
    padding: Xoshiro256PlusPlus,
    sections_begun: u64,
}

impl<'a> Choices<'a> {
    pub fn new(bytes: &'a [u8], padding_seed: u64) -> Self {
        Self {
            later: Unstructured::new(bytes),
            section: Unstructured::new(&[]),
            noise: random(0),
            overflow: random(padding_seed),
            padding: random(padding_seed),
            sections_begun: 0,
        }
    }

    pub fn begin_section(&mut self) {
        let bytes = self.later.bytes(SECTION_BYTES.min(self.later.len())).unwrap_or_default();
        self.sections_begun += 1;
        self.section = Unstructured::new(bytes);
        self.noise = random(self.sections_begun);
        self.overflow = random(match bytes.last_chunk() {
            Some(&last) => u64::from_le_bytes(last) ^ self.sections_begun,
            None => self.padding.next_u64(),
        });
    }

    fn byte(&mut self) -> u8 {
        match self.section.bytes(1) {
            Ok(byte) => byte[0] ^ self.noise.next_u32() as u8,
            Err(_) => self.overflow.next_u32() as u8,
        }
    }

    pub fn word(&mut self) -> u64 {
        u64::from_le_bytes(std::array::from_fn(|_| self.byte()))
    }

    /// A number from 0 up to but excluding `bound`, which is from 1 to 65536.
    pub fn below(&mut self, bound: u32) -> u32 {
        if bound <= 64 {
            (u32::from(self.byte()) * bound) >> 8
        } else {
            (u32::from(u16::from_le_bytes([self.byte(), self.byte()])) * bound) >> 16
        }
    }

    /// Both ends are included.
    pub fn between(&mut self, low: u32, high: u32) -> u32 {
        low + self.below(high.saturating_sub(low) + 1)
    }

    pub fn percent(&mut self, chance: u32) -> bool {
        u32::from(self.byte()) * 100 < chance * 256
    }

    pub fn one_of<T: Copy, const N: usize>(&mut self, options: [T; N]) -> T {
        options[self.below(N as u32) as usize]
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> Option<T> {
        options.get(self.below(options.len() as u32) as usize).cloned()
    }

    /// The position of one weight, in proportion to its size. `None` if all are zero.
    pub fn weighted(&mut self, weights: &[u32]) -> Option<usize> {
        let total: u64 = weights.iter().copied().map(u64::from).sum();
        let mut rest = (u64::from(self.below(1 << 16)) * total) >> 16;
        weights.iter().position(|&weight| {
            let is_chosen = rest < weight.into();
            rest = rest.saturating_sub(weight.into());
            is_chosen
        })
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in 1..items.len() {
            items.swap(last, self.below(last as u32 + 1) as usize);
        }
    }
}
