//! LLVM's own intrinsics on floats.

use super::intrinsic::Intrinsic;
use super::{Lowering, Slots};
use crate::vm::arithmetic::Operation;
use crate::vm::arithmetic::float::*;
use crate::vm::builder::Builder;
use crate::vm::fault::Result;
use crate::vm::program::Slot;

fn unary(name: &str) -> Option<Operation> {
    Some(match name {
        "canonicalize" => CONVERT,
        "floor" => FLOOR,
        "ceil" => CEIL,
        "trunc" => TRUNC,
        "rint" | "nearbyint" | "roundeven" => ROUND_EVEN,
        "round" => ROUND_AWAY,
        "sqrt" => SQRT,
        "sin" => SIN,
        "cos" => COS,
        "tan" => TAN,
        "asin" => ASIN,
        "acos" => ACOS,
        "atan" => ATAN,
        "sinh" => SINH,
        "cosh" => COSH,
        "tanh" => TANH,
        "exp" => EXP,
        "exp2" => EXP2,
        "log" => LOG,
        "log2" => LOG2,
        "log10" => LOG10,
        "fptosi.sat" => TO_SIGNED_CLAMPED,
        "fptoui.sat" => TO_UNSIGNED_CLAMPED,
        _ => return None,
    })
}

pub fn lower(l: &mut Lowering, it: &Intrinsic) -> Result<Option<Slots>> {
    let Some(name) = it.stem().strip_prefix("llvm.") else { return Ok(None) };
    if let Some(operation) = unary(name) {
        return it.map::<1>(l, l.flushing(operation)).map(Some);
    }
    Ok(Some(match name {
        "fabs" => it.map::<1>(l, ABS)?,
        "atan2" => it.map::<2>(l, l.flushing(ATAN2))?,
        "pow" => it.map::<2>(l, l.flushing(POW))?,
        "ldexp" if it.argument(1)?.ty.scalar().bits() == Some(32) => it.map::<2>(l, LDEXP)?,
        "copysign" => it.map::<2>(l, COPY_SIGN)?,
        "minnum" | "minimumnum" => it.map::<2>(l, l.flushing(MIN))?,
        "maxnum" | "maximumnum" => it.map::<2>(l, l.flushing(MAX))?,
        "minimum" => it.each(l, |l, pair| keeping_nan(l, MIN, pair))?,
        "maximum" => it.each(l, |l, pair| keeping_nan(l, MAX, pair))?,
        "fma" | "fmuladd" => it.map::<3>(l, l.flushing(MULTIPLY_ADD))?,
        "is.fpclass" => it.map::<2>(l, IN_CLASSES)?,
        "exp10" => it.each(l, |l, [x]| {
            let ten = l.float(10.0, x.width);
            l.op(POW, &[ten, x])
        })?,
        "powi" => it.each(l, |l, [x, power]| {
            let power = l.compute(FROM_SIGNED, x.width, &[power]);
            l.op(POW, &[x, power])
        })?,
        "sincos" => {
            let sines = it.each(l, |l, [x]| l.op(SIN, &[x]))?;
            [sines, it.each(l, |l, [x]| l.op(COS, &[x]))?].concat()
        }
        "modf" => {
            let fractions = it.each(l, |l, [x]| {
                let whole = l.op(TRUNC, &[x]);
                l.op(SUBTRACT, &[x, whole])
            })?;
            [fractions, it.each(l, |l, [x]| l.op(TRUNC, &[x]))?].concat()
        }
        "frexp" if it.ty().member(1).and_then(|ty| ty.scalar().bits()) == Some(32) => {
            let significands = it.each(l, |l, [x]| l.op(SIGNIFICAND, &[x]))?;
            [significands, it.each(l, |l, [x]| l.compute(EXPONENT, 32, &[x]))?].concat()
        }
        _ => return Ok(None),
    }))
}

pub fn keeping_nan(code: &mut Builder, operation: Operation, pair @ [a, b]: [Slot; 2]) -> Slot {
    let (has_nan, nan) = (code.compare(UNORDERED, a, b), code.float(f64::NAN, a.width));
    let number = code.op(operation, &pair);
    code.select(has_nan, nan, number)
}
