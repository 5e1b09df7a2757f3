//! Operations on floats, computed in `f64` and rounded to nearest.
//!
//! A result is exact only if Vulkan makes every device give it: nothing was rounded away, the
//! operation has no error bound of its own, and no NaN, infinity or denormal took part.

use half::f16;
use rspirv::spirv::{GlslStd450Op as Glsl, Op};

use super::Answer::{self, Exact, Inexact, Undefined};
use super::spread::Spread;
use super::{Inputs, Operation};
use crate::spirv::value::{Width, mask, sign_bit};

type Function = fn(&Inputs) -> Answer;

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

pub fn core(op: Op) -> Option<Function> {
    Some(match op {
        Op::FNegate => |i| i.exactly(-i.x()),
        Op::FAdd => |i| i.sum(i.x(), i.y()),
        Op::FSub => |i| i.sum(i.x(), -i.y()),
        Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => Inputs::product,
        Op::FmaKHR => Inputs::multiply_add,
        // Division may be 2.5 ULP off even where the quotient is representable.
        Op::FDiv => |i| i.roughly(i.x() / i.y()),
        Op::FRem => |i| i.roughly(i.x() % i.y()),
        Op::FMod => |i| i.roughly(i.x() - i.y() * (i.x() / i.y()).floor()),

        Op::FConvert => |i| i.exactly(i.x()),
        Op::QuantizeToF16 => |i| match decode(encode(i.x(), 16), 16) {
            half if half == i.x() && is_ordinary(half, 16) => i.exactly(half),
            half => i.roughly(half),
        },
        Op::ConvertUToF => |i| i.converted(i.a.into()),
        Op::ConvertSToF => |i| i.converted(i.signed_a().into()),
        Op::ConvertFToU => |i| i.truncated(0, mask(i.result_width).into()),
        Op::ConvertFToS => |i| {
            let limit = i128::from(sign_bit(i.result_width));
            i.truncated(-limit, limit - 1)
        },

        Op::IsNan => |i| i.truth(i.x().is_nan()),
        Op::IsInf => |i| i.truth(i.x().is_infinite()),
        Op::IsFinite => |i| i.truth(i.x().is_finite()),
        Op::Ordered => |i| i.truth(!i.is_unordered()),
        Op::Unordered => |i| i.truth(i.is_unordered()),
        Op::FOrdEqual => |i| i.truth(i.x() == i.y()),
        Op::FOrdNotEqual => |i| i.truth(!i.is_unordered() && i.x() != i.y()),
        Op::FOrdLessThan => |i| i.truth(i.x() < i.y()),
        Op::FOrdLessThanEqual => |i| i.truth(i.x() <= i.y()),
        Op::FOrdGreaterThan => |i| i.truth(i.x() > i.y()),
        Op::FOrdGreaterThanEqual => |i| i.truth(i.x() >= i.y()),
        Op::FUnordEqual => |i| i.truth(i.is_unordered() || i.x() == i.y()),
        Op::FUnordNotEqual => |i| i.truth(i.x() != i.y()),
        Op::FUnordLessThan => |i| i.truth(i.is_unordered() || i.x() < i.y()),
        Op::FUnordLessThanEqual => |i| i.truth(i.is_unordered() || i.x() <= i.y()),
        Op::FUnordGreaterThan => |i| i.truth(i.is_unordered() || i.x() > i.y()),
        Op::FUnordGreaterThanEqual => |i| i.truth(i.is_unordered() || i.x() >= i.y()),
        _ => return None,
    })
}

pub fn glsl(op: Glsl) -> Option<Function> {
    Some(match op {
        Glsl::FAbs => |i| i.exactly(i.x().abs()),
        Glsl::FSign => |i| i.exactly(f64::from(i8::from(i.x() > 0.0) - i8::from(i.x() < 0.0))),
        Glsl::Floor => |i| i.exactly(i.x().floor()),
        Glsl::Ceil => |i| i.exactly(i.x().ceil()),
        Glsl::Trunc => |i| i.exactly(i.x().trunc()),
        Glsl::RoundEven => |i| i.exactly(i.x().round_ties_even()),
        Glsl::Round => |i| {
            let tie = i.x().fract().abs() == 0.5;
            i.rounded(i.x().round_ties_even(), i.are_ordinary() && !tie)
        },
        Glsl::Fract => |i| i.sum(i.x(), -i.x().floor()),
        Glsl::FMin | Glsl::NMin => |i| i.exactly(i.x().min(i.y())),
        Glsl::FMax | Glsl::NMax => |i| i.exactly(i.x().max(i.y())),
        Glsl::FClamp | Glsl::NClamp => Inputs::clamped,
        Glsl::Step => |i| i.exactly(if i.y() < i.x() { 0.0 } else { 1.0 }),
        Glsl::Fma => Inputs::multiply_add,
        Glsl::SmoothStep => |i| {
            let t = ((i.z() - i.x()) / (i.y() - i.x())).clamp(0.0, 1.0);
            i.roughly(t * t * (3.0 - 2.0 * t))
        },
        Glsl::Ldexp => |i| i.roughly(i.x() * f64::from(i.b as i32).exp2()),

        Glsl::Radians => |i| i.roughly(i.x().to_radians()),
        Glsl::Degrees => |i| i.roughly(i.x().to_degrees()),
        Glsl::Sin => |i| i.roughly(i.x().sin()),
        Glsl::Cos => |i| i.roughly(i.x().cos()),
        Glsl::Tan => |i| i.roughly(i.x().tan()),
        Glsl::Asin => |i| i.roughly(i.x().asin()),
        Glsl::Acos => |i| i.roughly(i.x().acos()),
        Glsl::Atan => |i| i.roughly(i.x().atan()),
        Glsl::Atan2 => |i| i.roughly(i.x().atan2(i.y())),
        Glsl::Sinh => |i| i.roughly(i.x().sinh()),
        Glsl::Cosh => |i| i.roughly(i.x().cosh()),
        Glsl::Tanh => |i| i.roughly(i.x().tanh()),
        Glsl::Asinh => |i| i.roughly(i.x().asinh()),
        Glsl::Acosh => |i| i.roughly(i.x().acosh()),
        Glsl::Atanh => |i| i.roughly(i.x().atanh()),
        Glsl::Pow => |i| i.roughly(i.x().powf(i.y())),
        Glsl::Exp => |i| i.roughly(i.x().exp()),
        Glsl::Exp2 => |i| i.roughly(i.x().exp2()),
        Glsl::Log => |i| i.roughly(i.x().ln()),
        Glsl::Log2 => |i| i.roughly(i.x().log2()),
        Glsl::Sqrt => |i| i.roughly(i.x().sqrt()),
        Glsl::InverseSqrt => |i| i.roughly(i.x().sqrt().recip()),
        _ => return None,
    })
}

/// The first result of `frexp`.
pub fn significand() -> Operation {
    Operation::new(Spread::Everywhere, |i| i.exactly(i.x() * f64::from(-i.exponent()).exp2()))
}

/// The second result of `frexp`.
pub fn exponent() -> Operation {
    Operation::new(Spread::Everywhere, |i| answer(i.exponent() as u64, i.are_ordinary()))
}

/// Exposes a float's bits. A device may drop the sign of a zero.
pub fn observed() -> Operation {
    Operation::new(Spread::InPlace, |i| answer(i.a, i.a != sign_bit(i.width)))
}

/// Keeps a value, but as one that Vulkan gives no bound for.
pub fn approximated() -> Operation {
    Operation::new(Spread::InPlace, |i| Inexact(i.a))
}
