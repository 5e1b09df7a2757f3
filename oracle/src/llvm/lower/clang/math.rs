//! HLSL's functions on numbers.

use super::BackEnd::{self, DirectX, Spirv};
use crate::llvm::lower::intrinsic::Intrinsic;
use crate::llvm::lower::{Lowering, Slots, integers, layout};
use crate::vm::arithmetic::{Operation, float, integer};
use crate::vm::builder::{Builder, shape_mismatch};
use crate::vm::fault::Result;
use crate::vm::geometry;
use crate::vm::program::Slot;

const INTEGERS: [Operation; 2] = [integer::ADD, integer::MULTIPLY];

pub fn lower(
    l: &mut Lowering,
    it: &Intrinsic,
    back_end: BackEnd,
    name: &str,
) -> Result<Option<Slots>> {
    let is_float = it.argument(0).is_ok_and(|first| first.ty.scalar().is_float());
    Ok(Some(match (back_end, name) {
        (_, "frac") => it.map::<1>(l, l.flushing(float::FRACT))?,
        (_, "rsqrt") => it.map::<1>(l, l.flushing(float::INVERSE_SQRT))?,
        (_, "degrees") => it.map::<1>(l, l.flushing(float::DEGREES))?,
        (_, "radians") => it.map::<1>(l, l.flushing(float::RADIANS))?,
        (_, "isinf") => it.map::<1>(l, float::IS_INF)?,
        (_, "isnan") => it.map::<1>(l, float::IS_NAN)?,
        (_, "step") => it.map::<2>(l, float::STEP)?,
        (_, "firstbitlow") => it.map::<1>(l, integer::LOWEST_BIT)?,
        (_, "saturate") => it.each(l, |l, [x]| {
            let [low, high] = [0.0, 1.0].map(|limit| l.float(limit, x.width));
            let clamp = l.flushing(float::CLAMP);
            l.op(clamp, &[x, low, high])
        })?,
        (_, "sign") => {
            let less = if is_float { float::LESS } else { integer::S_LESS };
            let (zero, width) = (l.constant(0, 64), layout::width(it.ty())?);
            it.each(l, |l, [x]| {
                integers::three_way(l, less, [x, Slot { width: x.width, ..zero }], width)
            })?
        }
        (_, "all" | "any") => {
            let differs = if is_float { float::U_NOT_EQUAL } else { integer::NOT_EQUAL };
            let truths = it.each(l, |l, [x]| l.compare_constant(differs, x, 0))?;
            vec![l.fold(if name == "all" { integer::AND } else { integer::OR }, &truths)?]
        }
        (_, "dot4add.i8packed") => vec![packed_dot(l, it, integer::S_CONVERT)?],
        (_, "dot4add.u8packed") => vec![packed_dot(l, it, integer::U_CONVERT)?],

        (Spirv, "isfinite") => it.map::<1>(l, float::IS_FINITE)?,
        (Spirv, "isnormal") => it.map::<1>(l, float::IS_NORMAL)?,
        (Spirv, "smoothstep") => it.map::<3>(l, float::SMOOTH_STEP)?,
        (Spirv, "lerp") => it.each(l, |l, operands| geometry::mix(l, operands))?,
        (Spirv, "nclamp") => it.map::<3>(l, float::CLAMP)?,
        (Spirv, "sclamp") => it.map::<3>(l, integer::S_CLAMP)?,
        (Spirv, "uclamp") => it.map::<3>(l, integer::U_CLAMP)?,
        (Spirv, "firstbitshigh") => it.map::<1>(l, integer::S_HIGHEST_BIT)?,
        (Spirv, "firstbituhigh") => it.map::<1>(l, integer::U_HIGHEST_BIT)?,
        (Spirv, "packhalf2x16") => {
            let halves = it.each(l, |l, [x]| half_bits(l, x))?;
            l.regroup(&halves, 16, 32)?
        }
        (Spirv, "unpackhalf2x16") => {
            let word = l.scalar(it.argument(0)?)?;
            let halves = l.regroup(&[word], word.width, 16)?;
            halves.into_iter().map(|half| l.compute(float::CONVERT, 32, &[half])).collect()
        }

        (DirectX, "lerp") => it.each(l, |l, [x, y, share]| {
            let span = l.op(float::SUBTRACT, &[y, x]);
            l.op(float::MULTIPLY_ADD, &[share, span, x])
        })?,
        (DirectX, "nclamp") => clamp(l, it, [float::MAX, float::MIN])?,
        (DirectX, "sclamp") => clamp(l, it, [integer::S_MAX, integer::S_MIN])?,
        (DirectX, "uclamp") => clamp(l, it, [integer::U_MAX, integer::U_MIN])?,
        (DirectX, "firstbitshigh") => {
            it.each(l, |l, [x]| integers::highest_from_top(l, integer::S_HIGHEST_BIT, x))?
        }
        (DirectX, "firstbituhigh") => {
            it.each(l, |l, [x]| integers::highest_from_top(l, integer::U_HIGHEST_BIT, x))?
        }
        (DirectX, "imad" | "umad") => it.each(l, |l, [a, b, c]| {
            let product = l.op(integer::MULTIPLY, &[a, b]);
            l.op(integer::ADD, &[product, c])
        })?,
        (DirectX, "legacyf32tof16") => it.each(l, |l, [x]| {
            let half = half_bits(l, x);
            l.compute(integer::U_CONVERT, 32, &[half])
        })?,
        (DirectX, "legacyf16tof32") => it.each(l, |l, [word]| {
            let half = l.compute(integer::U_CONVERT, 16, &[word]);
            l.compute(float::CONVERT, 32, &[half])
        })?,
        (DirectX, "asdouble") => {
            let (low, high) = (l.value(it.argument(0)?)?, l.value(it.argument(1)?)?);
            let words: Slots = low.into_iter().zip(high).flat_map(<[Slot; 2]>::from).collect();
            l.regroup(&words, 32, 64)?
        }
        (DirectX, "splitdouble") => {
            let bits = it.each(l, |l, [x]| l.op(float::OBSERVED, &[x]))?;
            let words = l.regroup(&bits, 64, 32)?;
            [0, 1].iter().flat_map(|&half| words.iter().skip(half).step_by(2)).copied().collect()
        }
        (DirectX, "dot2add") => {
            let [sum, ref halves @ ..] = l.concatenation(&it.call.arguments)?[..] else {
                return Err(shape_mismatch());
            };
            let floats: Slots =
                halves.iter().map(|&x| l.compute(float::CONVERT, 32, &[x])).collect();
            let (a, b) = floats.split_at(floats.len() / 2);
            let dot = geometry::dot(l, a, b)?;
            vec![l.op(float::ADD, &[sum, dot])]
        }
        _ => return on_vectors(l, it, name),
    }))
}

fn on_vectors(l: &mut Lowering, it: &Intrinsic, name: &str) -> Result<Option<Slots>> {
    let vectors = it.call.arguments.iter().map(|it| l.value(it)).collect::<Result<Vec<_>>>()?;
    Ok(Some(match (name, &vectors[..]) {
        ("fdot", [a, b]) => vec![geometry::dot(l, a, b)?],
        ("sdot" | "udot", [a, b]) => vec![geometry::sum_of_products(l, INTEGERS, a, b)?],
        ("dot2" | "dot3" | "dot4", _) => {
            let (a, b) = vectors.split_at(vectors.len() / 2);
            vec![geometry::dot(l, &a.concat(), &b.concat())?]
        }
        ("length", [x]) => vec![geometry::length(l, x)?],
        ("distance", [a, b]) => vec![geometry::distance(l, a, b)?],
        ("normalize", [x]) => geometry::normalize(l, x)?,
        ("cross", [a, b]) => geometry::cross(l, a, b)?,
        ("reflect", [incident, normal]) => geometry::reflect(l, incident, normal)?,
        ("refract", [incident, normal, ratio]) if let [ratio] = ratio[..] => {
            geometry::refract(l, incident, normal, ratio)?
        }
        ("faceforward", [normal, incident, reference]) => {
            geometry::face_forward(l, normal, incident, reference)?
        }
        _ => return Ok(None),
    }))
}

/// Unlike SPIR-V's, it is defined where the limits cross.
fn clamp(l: &mut Lowering, it: &Intrinsic, [max, min]: [Operation; 2]) -> Result<Slots> {
    it.each(l, |l, [x, low, high]| {
        let raised = l.op(max, &[x, low]);
        l.op(min, &[raised, high])
    })
}

fn half_bits(code: &mut Builder, x: Slot) -> Slot {
    let half = code.compute(float::CONVERT, 16, &[x]);
    code.op(float::OBSERVED, &[half])
}

/// The accumulator is the first argument, though HLSL has it last.
fn packed_dot(l: &mut Lowering, it: &Intrinsic, extend: Operation) -> Result<Slot> {
    let [sum, a, b] = it.arguments(0)?;
    let mut bytes = |word| -> Result<Slots> {
        let word = l.scalar(word)?;
        let bytes = l.regroup(&[word], word.width, 8)?;
        Ok(bytes.into_iter().map(|byte| l.compute(extend, 32, &[byte])).collect())
    };
    let (a, b) = (bytes(a)?, bytes(b)?);
    let terms = [l.scalar(sum)?, geometry::sum_of_products(l, INTEGERS, &a, &b)?];
    Ok(l.op(integer::ADD, &terms))
}
