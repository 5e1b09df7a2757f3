//! Operations on floats, computed in `f64` and rounded to nearest.
//!
//! A result is exact only if Vulkan makes every device give it: nothing was rounded away, the
//! operation has no error bound of its own, and no NaN, infinity or denormal took part.

use half::f16;

use super::Answer::{self, Exact, Inexact, Undefined};
use super::accuracy::Accuracy::*;
use super::spread::Spread;
use super::{Inputs, Operation};
use crate::vm::value::{Width, mask, sign_bit};

pub fn decode(bits: u64, width: Width) -> f64 {
    match width {
        16 => f16::from_bits(bits as u16).to_f64(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

pub fn encode(value: f64, width: Width) -> u64 {
    match width {
        16 => f16::from_f64(value).to_bits().into(),
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// Zero or a normal number.
fn is_ordinary(value: f64, width: Width) -> bool {
    let smallest = match width {
        16 => f16::MIN_POSITIVE.to_f64_const(),
        32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    };
    value == 0.0 || (smallest..f64::INFINITY).contains(&value.abs())
}

pub fn is_normal(value: f64, width: Width) -> bool {
    value != 0.0 && is_ordinary(value, width)
}

fn answer(bits: u64, exact: bool) -> Answer {
    if exact { Exact(bits) } else { Inexact(bits) }
}

impl Inputs {
    fn x(&self) -> f64 {
        decode(self.a, self.width)
    }

    fn y(&self) -> f64 {
        decode(self.b, self.width)
    }

    fn z(&self) -> f64 {
        decode(self.c, self.width)
    }

    fn are_ordinary(&self) -> bool {
        let ordinary = |value| is_ordinary(value, self.width);
        ordinary(self.x()) && ordinary(self.y()) && ordinary(self.z())
    }

    /// `exact` says that `value` is the true result.
    fn rounded(&self, value: f64, exact: bool) -> Answer {
        let bits = encode(value, self.result_width);
        let kept = decode(bits, self.result_width) == value;
        answer(bits, exact && kept && is_ordinary(value, self.result_width))
    }

    fn exactly(&self, value: f64) -> Answer {
        self.rounded(value, self.are_ordinary())
    }

    fn roughly(&self, value: f64) -> Answer {
        self.rounded(value, false)
    }

    fn truth(&self, condition: bool) -> Answer {
        answer(condition.into(), self.are_ordinary())
    }

    fn is_unordered(&self) -> bool {
        self.x().is_nan() || self.y().is_nan()
    }

    fn sum(&self, x: f64, y: f64) -> Answer {
        let sum = x + y;
        self.rounded(sum, self.are_ordinary() && sum - x == y && sum - y == x)
    }

    fn product(&self) -> Answer {
        let (x, y) = (self.x(), self.y());
        let product = x * y;
        let underflowed = product == 0.0 && x != 0.0 && y != 0.0;
        // The product of two narrower floats always fits in an `f64`.
        let whole = self.width < 64 || (!underflowed && x.mul_add(y, -product) == 0.0);
        self.rounded(product, whole && self.are_ordinary())
    }

    /// A device may round the product or not, so both steps must be exact.
    fn multiply_add(&self) -> Answer {
        match self.product() {
            Exact(product) => self.sum(decode(product, self.result_width), self.z()),
            _ => self.roughly(self.x().mul_add(self.y(), self.z())),
        }
    }

    fn clamped(&self) -> Answer {
        if self.y() > self.z() {
            Undefined
        } else {
            self.exactly(self.x().max(self.y()).min(self.z()))
        }
    }

    fn truncated(&self, low: i128, high: i128) -> Answer {
        let whole = self.x() as i128;
        if self.x().is_nan() || whole < low || whole > high {
            Undefined
        } else {
            Exact(whole as u64)
        }
    }

    fn converted(&self, integer: i128) -> Answer {
        // Going through `f64` would round a 64-bit integer twice.
        let value = if self.result_width == 32 { (integer as f32).into() } else { integer as f64 };
        self.rounded(value, value as i128 == integer)
    }

    /// The power of two that scales the operand into [0.5, 1).
    fn exponent(&self) -> i32 {
        let biased = (self.x().to_bits() >> 52 & 0x7ff) as i32;
        if biased == 0 { 0 } else { biased - 1022 }
    }
}

const fn row(function: fn(&Inputs) -> Answer) -> Operation {
    Operation::new(Spread::Everywhere, function)
}

pub const NEGATE: Operation = row(|i| i.exactly(-i.x())).within(Contraction);
pub const ADD: Operation = row(|i| i.sum(i.x(), i.y())).within(Sum);
pub const SUBTRACT: Operation = row(|i| i.sum(i.x(), -i.y())).within(Sum);
pub const MULTIPLY: Operation = row(Inputs::product).within(Product);
pub const MULTIPLY_ADD: Operation = row(Inputs::multiply_add).within(MultiplyAdd);
/// Division may be 2.5 ULP off even where the quotient is representable.
pub const DIVIDE: Operation = row(|i| i.roughly(i.x() / i.y())).within(Quotient);
pub const REMAINDER: Operation = row(|i| i.roughly(i.x() % i.y()));
pub const MODULO: Operation = row(|i| i.roughly(i.x() - i.y() * (i.x() / i.y()).floor()));

pub const CONVERT: Operation = row(|i| i.exactly(i.x())).within(Contraction);
pub const QUANTIZE: Operation = row(|i| match decode(encode(i.x(), 16), 16) {
    half if half == i.x() && is_ordinary(half, 16) => i.exactly(half),
    half => i.roughly(half),
});
pub const FROM_UNSIGNED: Operation = row(|i| i.converted(i.a.into())).within(FromInteger);
pub const FROM_SIGNED: Operation = row(|i| i.converted(i.signed_a().into())).within(FromInteger);
pub const TO_UNSIGNED: Operation = row(|i| i.truncated(0, mask(i.result_width).into()));
pub const TO_SIGNED: Operation = row(|i| {
    let limit = i128::from(sign_bit(i.result_width));
    i.truncated(-limit, limit - 1)
});

/// These two give the nearest integer in range, and 0 for a NaN.
pub const TO_UNSIGNED_CLAMPED: Operation = row(|i| Exact((i.x() as u64).min(mask(i.result_width))));
pub const TO_SIGNED_CLAMPED: Operation = row(|i| {
    let greatest = (sign_bit(i.result_width) - 1).cast_signed();
    Exact((i.x() as i64).clamp(!greatest, greatest).cast_unsigned())
});

/// The second operand has a bit for each class, as for `llvm.is.fpclass`.
pub const IN_CLASSES: Operation = row(|i| {
    let x = i.x();
    let quiet_bit = encode(f64::NAN, i.width) & !encode(f64::NEG_INFINITY, i.width);
    let rank = [x != 0.0, is_normal(x, i.width) || x.is_infinite(), x.is_infinite()];
    let rank: u64 = rank.into_iter().map(u64::from).sum();
    let class = match x.is_sign_negative() {
        _ if x.is_nan() => u64::from(i.a & quiet_bit != 0),
        true => 5 - rank,
        false => 6 + rank,
    };
    answer(i.b >> class & 1, is_ordinary(x, i.width))
});
pub const IS_NAN: Operation = row(|i| i.truth(i.x().is_nan()));
pub const IS_INF: Operation = row(|i| i.truth(i.x().is_infinite()));
pub const IS_FINITE: Operation = row(|i| i.truth(i.x().is_finite()));
pub const IS_NORMAL: Operation = row(|i| i.truth(i.x() != 0.0 && is_ordinary(i.x(), i.width)));
pub const ORDERED: Operation = row(|i| i.truth(!i.is_unordered()));
pub const UNORDERED: Operation = row(|i| i.truth(i.is_unordered()));
pub const EQUAL: Operation = row(|i| i.truth(i.x() == i.y()));
pub const NOT_EQUAL: Operation = row(|i| i.truth(!i.is_unordered() && i.x() != i.y()));
pub const LESS: Operation = row(|i| i.truth(i.x() < i.y()));
pub const LESS_EQUAL: Operation = row(|i| i.truth(i.x() <= i.y()));
pub const GREATER: Operation = row(|i| i.truth(i.x() > i.y()));
pub const GREATER_EQUAL: Operation = row(|i| i.truth(i.x() >= i.y()));
/// The comparisons named `U_` also hold where an operand is NaN.
pub const U_EQUAL: Operation = row(|i| i.truth(i.is_unordered() || i.x() == i.y()));
pub const U_NOT_EQUAL: Operation = row(|i| i.truth(i.x() != i.y()));
pub const U_LESS: Operation = row(|i| i.truth(i.is_unordered() || i.x() < i.y()));
pub const U_LESS_EQUAL: Operation = row(|i| i.truth(i.is_unordered() || i.x() <= i.y()));
pub const U_GREATER: Operation = row(|i| i.truth(i.is_unordered() || i.x() > i.y()));
pub const U_GREATER_EQUAL: Operation = row(|i| i.truth(i.is_unordered() || i.x() >= i.y()));

pub const ABS: Operation = row(|i| i.exactly(i.x().abs())).within(Contraction);
pub const SIGN: Operation =
    row(|i| i.exactly(f64::from(i8::from(i.x() > 0.0) - i8::from(i.x() < 0.0))));
pub const FLOOR: Operation = row(|i| i.exactly(i.x().floor()));
pub const CEIL: Operation = row(|i| i.exactly(i.x().ceil()));
pub const TRUNC: Operation = row(|i| i.exactly(i.x().trunc()));
pub const ROUND_EVEN: Operation = row(|i| i.exactly(i.x().round_ties_even()));
pub const ROUND: Operation = row(|i| {
    let tie = i.x().fract().abs() == 0.5;
    i.rounded(i.x().round_ties_even(), i.are_ordinary() && !tie)
});
pub const ROUND_AWAY: Operation = row(|i| i.exactly(i.x().round()));
pub const COPY_SIGN: Operation = row(|i| i.exactly(i.x().copysign(i.y())));
pub const FRACT: Operation = row(|i| i.sum(i.x(), -i.x().floor()));
pub const MIN: Operation = row(|i| i.exactly(i.x().min(i.y()))).within(Contraction);
pub const MAX: Operation = row(|i| i.exactly(i.x().max(i.y()))).within(Contraction);
pub const CLAMP: Operation = row(Inputs::clamped).within(Contraction);
pub const STEP: Operation = row(|i| i.exactly(if i.y() < i.x() { 0.0 } else { 1.0 }));
pub const SMOOTH_STEP: Operation = row(|i| {
    let t = ((i.z() - i.x()) / (i.y() - i.x())).clamp(0.0, 1.0);
    i.roughly(t * t * (3.0 - 2.0 * t))
});
pub const LDEXP: Operation = row(|i| i.roughly(i.x() * f64::from(i.b as i32).exp2()));

pub const RADIANS: Operation = row(|i| i.roughly(i.x().to_radians())).within(Angle);
pub const DEGREES: Operation = row(|i| i.roughly(i.x().to_degrees())).within(Angle);
pub const SIN: Operation = row(|i| i.roughly(i.x().sin())).within(Sine);
pub const COS: Operation = row(|i| i.roughly(i.x().cos())).within(Sine);
pub const TAN: Operation = row(|i| i.roughly(i.x().tan())).within(Tangent);
pub const ASIN: Operation = row(|i| i.roughly(i.x().asin())).within(ArcSine);
pub const ACOS: Operation = row(|i| i.roughly(i.x().acos())).within(ArcSine);
pub const ATAN: Operation = row(|i| i.roughly(i.x().atan())).within(ArcTangent);
pub const ATAN2: Operation = row(|i| i.roughly(i.x().atan2(i.y())));
pub const SINH: Operation = row(|i| i.roughly(i.x().sinh())).within(Hyperbolic);
pub const COSH: Operation = row(|i| i.roughly(i.x().cosh())).within(Hyperbolic);
pub const TANH: Operation = row(|i| i.roughly(i.x().tanh())).within(Hyperbolic);
pub const ASINH: Operation = row(|i| i.roughly(i.x().asinh()));
pub const ACOSH: Operation = row(|i| i.roughly(i.x().acosh()));
pub const ATANH: Operation = row(|i| i.roughly(i.x().atanh()));
pub const POW: Operation = row(|i| i.roughly(i.x().powf(i.y()))).within(Power);
pub const EXP: Operation = row(|i| i.roughly(i.x().exp())).within(Exponential);
pub const EXP2: Operation = row(|i| i.roughly(i.x().exp2())).within(Exponential);
pub const LOG: Operation = row(|i| i.roughly(i.x().ln())).within(Logarithm);
pub const LOG2: Operation = row(|i| i.roughly(i.x().log2())).within(Logarithm);
pub const LOG10: Operation = row(|i| i.roughly(i.x().log10())).within(Logarithm);
pub const SQRT: Operation = row(|i| i.roughly(i.x().sqrt())).within(Root);
pub const INVERSE_SQRT: Operation = row(|i| i.roughly(i.x().sqrt().recip())).within(Root);

/// The two results of `frexp`.
pub const SIGNIFICAND: Operation = row(|i| i.exactly(i.x() * f64::from(-i.exponent()).exp2()));
pub const EXPONENT: Operation = row(|i| answer(i.exponent() as u64, i.are_ordinary()));
/// Exposes a float's bits. A device may drop the sign of a zero.
pub const OBSERVED: Operation =
    Operation::new(Spread::InPlace, |i| answer(i.a, i.a != sign_bit(i.width))).within(Contraction);
/// Keeps a value, but as one that has no error bound.
pub const APPROXIMATED: Operation = Operation::new(Spread::InPlace, |i| Inexact(i.a));
