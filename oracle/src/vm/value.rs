//! What a register holds: one scalar, and how far it can be trusted.

/// The bits in a scalar. A bool has one; a pointer or an image has 64.
pub type Width = u8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Value {
    /// Zero above the scalar's width.
    pub bits: u64,
    /// The bits that are undefined. Single bits are tracked because clang packs vectors of bools
    /// into an integer one bit at a time, starting from `OpUndef`.
    pub undefined: u64,
    /// The instruction that made the value undefined or the pointer stray.
    pub origin: u32,
    /// The value derives from a float that a device may compute differently.
    pub inexact: bool,
    /// Every bit is undefined, and no operation can define one again: LLVM's `poison`.
    pub poison: bool,
    /// How far an inexact float may be from the true value. It holds only for all the bits together.
    pub bound: Bound,
}

/// An absolute error: the exponent and eight more bits of an `f32`, so that it fits in `Value`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bound(u16);

impl Bound {
    pub const NONE: Self = Self(0);
    /// The codes from here on would be NaNs.
    const PARTS: u16 = 0xff00;

    pub fn at_least(error: f64) -> Self {
        if error < 1e38 { Self(((error as f32).to_bits() >> 15) as u16 + 1) } else { Self::NONE }
    }

    pub fn get(self) -> Option<f64> {
        (1..Self::PARTS).contains(&self.0).then(|| f32::from_bits(u32::from(self.0) << 15).into())
    }

    /// No bound, but the mark of a later byte of a value whose first byte has it.
    pub fn part(index: usize, size: usize) -> Self {
        Self(Self::PARTS | (size << 4 | index) as u16)
    }
}

impl Value {
    pub fn exact(bits: u64) -> Self {
        Self { bits, ..Self::default() }
    }

    pub fn undefined(origin: u32) -> Self {
        Self { undefined: u64::MAX, origin, ..Self::default() }
    }

    pub fn poison(origin: u32) -> Self {
        Self { poison: true, ..Self::undefined(origin) }
    }

    /// The value with each undefined bit taken from `fill`.
    pub fn frozen(&self, fill: u64) -> Self {
        let bits = self.bits & !self.undefined | fill & self.undefined;
        Self { bits, undefined: 0, poison: false, ..*self }
    }

    pub fn is_defined(&self) -> bool {
        self.undefined == 0
    }

    /// `when_true` or `when_false`. The one that is not chosen leaves no trace.
    pub fn select(&self, when_true: &Self, when_false: &Self) -> Self {
        let mut chosen = if self.bits != 0 { *when_true } else { *when_false };
        if self.inexact {
            (chosen.inexact, chosen.bound) = (true, Bound::NONE);
        }
        if self.poison {
            return Self::poison(self.origin);
        }
        if !self.is_defined() {
            chosen.undefined =
                when_true.undefined | when_false.undefined | (when_true.bits ^ when_false.bits);
            chosen.origin = self.origin;
        }
        chosen
    }
}

pub fn mask(width: Width) -> u64 {
    u64::MAX >> (64 - width)
}

pub fn sign_bit(width: Width) -> u64 {
    1 << (width - 1)
}

pub fn sign_extend(bits: u64, width: Width) -> i64 {
    (bits as i64) << (64 - width) >> (64 - width)
}

/// The bits of a pointer: a buffer's index above a byte offset, or else the index of a scalar in
/// the registers or in workgroup memory.
pub mod address {
    /// The distance from one buffer to the next in a descriptor array.
    pub const BUFFER_STRIDE: u64 = 1 << 32;
    /// What an index out of range gives. Only using it is a fault.
    pub const STRAY: u64 = u64::MAX;

    pub fn split(address: u64) -> (usize, usize) {
        ((address / BUFFER_STRIDE) as usize, (address % BUFFER_STRIDE) as usize)
    }
}
