//! How far an inexact float can be from the true value of its formula.
//!
//! The bounds follow Vulkan's "Precision of Individual Operations", rounded up. It asks no more of
//! doubles than of floats, and lets any denormal be flushed.

use std::f64::consts::PI;

use super::{Inputs, float};
use crate::vm::value::{Bound, Value, Width};

/// How an operation passes on the errors of its operands, and what it adds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Accuracy {
    /// It has a jump, or no bound is promised.
    Unbounded,
    /// It moves no further than its operands do.
    Contraction,
    FromInteger,
    Sum,
    Product,
    MultiplyAdd,
    Quotient,
    /// Between degrees and radians.
    Angle,
    /// A square root or its inverse.
    Root,
    Exponential,
    Logarithm,
    Power,
    Sine,
    Tangent,
    ArcSine,
    ArcTangent,
    Hyperbolic,
}

struct Precision {
    /// One ULP, as a share of the value.
    ulp: f64,
    /// The absolute error of a sine.
    rough: f64,
    least_normal: f64,
}

fn precision(width: Width) -> Precision {
    const HALF: Precision =
        Precision { ulp: 1.0 / 1024.0, rough: 1.0 / 128.0, least_normal: 1.0 / 16384.0 };
    const FLOAT: Precision = Precision {
        ulp: f32::EPSILON as f64,
        rough: 1.0 / 2048.0,
        least_normal: f32::MIN_POSITIVE as f64,
    };
    if width == 16 { HALF } else { FLOAT }
}

#[inline(never)]
pub fn bound(accuracy: Accuracy, inputs: &Inputs, operands: [&Value; 3], result: u64) -> Bound {
    let error = error(accuracy, inputs, operands, float::decode(result, inputs.result_width));
    error.map_or(Bound::NONE, Bound::at_least)
}

fn error(accuracy: Accuracy, inputs: &Inputs, operands: [&Value; 3], result: f64) -> Option<f64> {
    let Precision { ulp, rough, least_normal } = precision(inputs.result_width);
    let (size, rounding) = (result.abs(), result.abs() * ulp + least_normal);
    if accuracy == Accuracy::FromInteger {
        return (!operands[0].inexact).then_some(rounding);
    }
    let flushed = precision(inputs.width).least_normal;
    let operand = |value: &Value| {
        let x = Some(float::decode(value.bits, inputs.width)).filter(|x| x.is_finite())?;
        let error = if value.inexact { value.bound.get()? } else { 0.0 };
        Some((x, error + if x != 0.0 && x.abs() < flushed + error { flushed } else { 0.0 }))
    };
    let [(x, ex), (y, ey), (z, ez)] =
        [operand(operands[0])?, operand(operands[1])?, operand(operands[2])?];

    let product = |x: f64, ex: f64| x.abs() * ey + y.abs() * ex + ex * ey + (x * y).abs() * ulp;
    let quotient = |ex: f64, y: f64, ey: f64| {
        let is_tame = 2.0 * ey < y.abs() && y.abs() * least_normal < 0.5;
        is_tame.then(|| (ex + size * ey) / (y.abs() - ey) + 3.0 * rounding)
    };
    // As a share of the result.
    let exponential = |x: f64, ex: f64| ex.exp_m1() + ex.exp() * (3.0 + 2.0 * (x.abs() + ex)) * ulp;
    let logarithm = || {
        let near_one = if inputs.width == 16 { rough } else { 4.0 * ulp };
        (2.0 * ex < x).then(|| 3.0 * ex / x + 3.0 * x.log2().abs() * ulp + near_one)
    };
    let sine = || (x.abs() + ex <= PI).then_some(ex + rough);
    let error = match accuracy {
        Accuracy::Unbounded | Accuracy::FromInteger => return None,
        Accuracy::Contraction => ex.max(ey).max(ez),
        // The operands' own size leaves room for another grouping of a longer sum.
        Accuracy::Sum => ex + ey + x.abs().max(y.abs()) * ulp,
        Accuracy::Product => product(x, ex),
        Accuracy::MultiplyAdd => product(x, ex) + ez + z.abs() * ulp,
        Accuracy::Quotient => quotient(ex, y, ey)?,
        Accuracy::Angle => 58.0 * ex + rounding,
        Accuracy::Root => (2.0 * ex < x).then(|| size * ex / x + 5.0 * rounding)?,
        Accuracy::Exponential => (size + least_normal) * exponential(x, ex),
        Accuracy::Logarithm => logarithm()?,
        Accuracy::Power => {
            (size + least_normal) * exponential(y * x.log2(), product(x.log2(), logarithm()?))
        }
        Accuracy::Sine => sine()?,
        Accuracy::Tangent => quotient(sine()?, x.cos(), sine()?)?,
        Accuracy::ArcSine => (x.abs() + ex < 0.9).then_some(3.0 * ex + 4.0 * rough)?,
        Accuracy::ArcTangent => ex + 2.0 * rough,
        Accuracy::Hyperbolic => {
            (x.abs() + ex < 10.0).then(|| 4.0 * size.max(1.0) * exponential(x, ex))?
        }
    };
    // Near the top of the range, a device may overflow.
    ((size + error) * least_normal < 1.0).then_some(error + rounding)
}
