//! What an expression is asked for: a type, and a rough limit on its size.
//!
//! The limits keep signed integers from overflowing and floats exact. They are estimates with a
//! wide margin, not proofs: the oracle has the last word, and no index or divisor relies on them.

use hlslsmith_hlsl::numeric::{Numeric, Scalar, Shape};

/// The size of an integer that may take every value of its type.
pub const ANY: u32 = 64;

/// The size of a number fresh from the inputs.
pub const SMALL: u32 = 3;

/// The size of variables that cannot grow, since more than one function relies on it.
pub const ROOMY: u32 = 12;

/// The largest size that arithmetic may aim at, leaving room for the estimate to be too low.
pub fn ceiling(scalar: Scalar) -> u32 {
    match scalar {
        Scalar::Int64 | Scalar::Uint64 => 48,
        Scalar::Int | Scalar::Uint => 24,
        Scalar::Float | Scalar::Double | Scalar::Bool => 17,
        Scalar::Half | Scalar::Min16Float => 6,
        _ => 10,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Goal {
    pub ty: Numeric,
    /// Components are up to about 2 to this power. For floats, fraction bits count as well.
    pub bits: u32,
}

impl Goal {
    /// `bits` is cut to what the type can hold.
    pub fn new(ty: impl Into<Numeric>, bits: u32) -> Self {
        let ty = ty.into();
        let is_any = bits >= ANY && ty.scalar.is_integer() && !ty.scalar.is_min_precision();
        Self { ty, bits: if is_any { ANY } else { bits.clamp(1, ceiling(ty.scalar)) } }
    }

    pub fn any(ty: impl Into<Numeric>) -> Self {
        Self::new(ty, ANY)
    }

    pub fn scalar(self) -> Scalar {
        self.ty.scalar
    }

    pub fn shape(self) -> Shape {
        self.ty.shape
    }

    pub fn is_any(self) -> bool {
        self.bits == ANY
    }

    pub fn is_bool(self) -> bool {
        self.scalar() == Scalar::Bool
    }

    /// Whether arithmetic may do as it likes, since it is defined to wrap.
    pub fn wraps(self) -> bool {
        self.is_any() && self.scalar().is_unsigned_integer()
    }

    pub fn may_be_negative(self) -> bool {
        self.scalar().is_signed_integer() || self.scalar().is_float()
    }

    /// This, or less if `bits` is less.
    pub fn at_most(self, bits: u32) -> Self {
        Self::new(self.ty, self.bits.min(bits))
    }

    /// The goal for a result that must not overflow.
    pub fn safe(self) -> Self {
        if self.wraps() { self } else { self.at_most(ceiling(self.scalar())) }
    }

    /// What is left for one operand when the rest of an operation needs `bits`.
    pub fn less(self, bits: u32) -> Self {
        if self.wraps() { self } else { self.at_most(self.safe().bits.saturating_sub(bits)) }
    }

    pub fn with_shape(self, shape: Shape) -> Self {
        Self { ty: self.ty.with_shape(shape), ..self }
    }

    pub fn with_scalar(self, scalar: Scalar) -> Self {
        Self::new(self.ty.with_scalar(scalar), self.bits)
    }

    /// The size of a variable, as it counts against `wanted`. Its estimate is nearly always far too
    /// high, so a small excess is overlooked rather than met with a guard.
    pub fn likely_within(self, wanted: Self) -> Self {
        let excess = ceiling(wanted.scalar()) / 5;
        let is_near = wanted.bits >= SMALL && self.bits <= wanted.bits + excess;
        if is_near { self.at_most(wanted.bits) } else { self }
    }

    /// Whether a plain cast of a value that meets `self` is defined and meets `goal`.
    pub fn casts_to(self, goal: Self) -> bool {
        let loses_sign = self.may_be_negative() && !goal.may_be_negative();
        if self.is_bool() || goal.is_bool() {
            true
        } else if goal.is_any() {
            self.scalar().is_integer() || !loses_sign && self.bits <= ceiling(goal.scalar())
        } else {
            !loses_sign && self.bits <= goal.bits
        }
    }
}
