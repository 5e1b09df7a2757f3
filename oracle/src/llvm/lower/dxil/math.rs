//! Operations on floats, and those that are one operation of the machine on each lane.

use crate::llvm::dxil::Opcode;
use crate::llvm::lower::intrinsic::Intrinsic;
use crate::llvm::lower::{Lowering, Slots, layout};
use crate::vm::arithmetic::{Operation, float, integer};
use crate::vm::builder::shape_mismatch;
use crate::vm::fault::Result;
use crate::vm::program::Slot;

fn unary(opcode: Opcode) -> Option<Operation> {
    use Opcode::*;
    Some(match opcode {
        FAbs => float::ABS,
        IsNaN => float::IS_NAN,
        IsInf => float::IS_INF,
        IsFinite => float::IS_FINITE,
        IsNormal => float::IS_NORMAL,
        Cos => float::COS,
        Sin => float::SIN,
        Tan => float::TAN,
        Acos => float::ACOS,
        Asin => float::ASIN,
        Atan => float::ATAN,
        Hcos => float::COSH,
        Hsin => float::SINH,
        Htan => float::TANH,
        Exp => float::EXP2,
        Frc => float::FRACT,
        Log => float::LOG2,
        Sqrt => float::SQRT,
        Rsqrt => float::INVERSE_SQRT,
        RoundNe => float::ROUND_EVEN,
        RoundNi => float::FLOOR,
        RoundPi => float::CEIL,
        RoundZ => float::TRUNC,
        Bfrev => integer::REVERSE,
        Countbits => integer::COUNT_ONES,
        FirstbitLo => integer::LOWEST_BIT,
        BitcastI16toF16 | BitcastI32toF32 | BitcastI64toF64 => integer::U_CONVERT,
        BitcastF16toI16 | BitcastF32toI32 | BitcastF64toI64 => float::OBSERVED,
        LegacyDoubleToFloat => float::CONVERT,
        LegacyDoubleToSInt32 => float::TO_SIGNED,
        LegacyDoubleToUInt32 => float::TO_UNSIGNED,
        _ => return None,
    })
}

fn binary(opcode: Opcode) -> Option<Operation> {
    Some(match opcode {
        Opcode::FMax => float::MAX,
        Opcode::FMin => float::MIN,
        Opcode::IMax => integer::S_MAX,
        Opcode::IMin => integer::S_MIN,
        Opcode::UMax => integer::U_MAX,
        Opcode::UMin => integer::U_MIN,
        _ => return None,
    })
}

pub fn lower(l: &mut Lowering, opcode: Opcode, it: &Intrinsic) -> Result<Option<Slots>> {
    use Opcode::*;
    let is_float = it.ty().scalar().is_float();
    if let Some(mut operation) = unary(opcode) {
        if (Cos as u64..=RoundZ as u64).contains(&(opcode as u64)) {
            operation = l.flushing(operation);
        }
        let width = layout::width(it.ty())?;
        return l
            .elementwise(it.arguments(1)?, |l, [x]| l.compute(operation, width, &[x]))
            .map(Some);
    }
    if let Some(operation) = binary(opcode) {
        let operation = if is_float { l.flushing(operation) } else { operation };
        return l.elementwise(it.arguments(1)?, |l, [x, y]| l.op(operation, &[x, y])).map(Some);
    }
    let multiply_add = l.flushing(float::MULTIPLY_ADD);
    let all = |l: &mut Lowering| l.concatenation(&it.call.arguments[1..]);
    Ok(Some(match opcode {
        Saturate => l.elementwise(it.arguments(1)?, |l, [x]| {
            let bounds = [0.0, 1.0].map(|bound| l.float(bound, x.width));
            let clamp = l.flushing(float::CLAMP);
            l.op(clamp, &[x, bounds[0], bounds[1]])
        })?,
        FMad | Fma => l.elementwise::<3>(it.arguments(1)?, |l, xyz| l.op(multiply_add, &xyz))?,
        Dot2 | Dot3 | Dot4 | FDot => all(l).and_then(|both| dot(l, &both)).map(|it| vec![it])?,
        Dot2AddHalf => {
            let [sum, halves @ ..] = &all(l)?[..] else { return Err(shape_mismatch()) };
            let both: Slots =
                halves.iter().map(|&it| l.compute(float::CONVERT, 32, &[it])).collect();
            let product = dot(l, &both)?;
            vec![l.op(float::ADD, &[*sum, product])]
        }
        LegacyF32ToF16 => l.elementwise(it.arguments(1)?, |l, [x]| {
            let half = l.compute(float::CONVERT, 16, &[x]);
            let bits = l.op(float::OBSERVED, &[half]);
            l.compute(integer::U_CONVERT, 32, &[bits])
        })?,
        LegacyF16ToF32 => l.elementwise(it.arguments(1)?, |l, [x]| {
            let half = l.compute(integer::U_CONVERT, 16, &[x]);
            l.compute(float::CONVERT, 32, &[half])
        })?,
        MakeDouble => {
            let words = [l.scalar(it.argument(1)?)?, l.scalar(it.argument(2)?)?];
            l.regroup(&words, 32, 64)?
        }
        SplitDouble => {
            let bits = l.elementwise(it.arguments(1)?, |l, [x]| l.op(float::OBSERVED, &[x]))?;
            l.regroup(&bits, 64, 32)?
        }
        _ => return Ok(None),
    }))
}

/// Of two vectors, one after the other.
fn dot(l: &mut Lowering, both: &[Slot]) -> Result<Slot> {
    let (a, b) = both.split_at(both.len() / 2);
    let [multiply, add] = [float::MULTIPLY, float::ADD].map(|it| l.flushing(it));
    let products: Slots = a.iter().zip(b).map(|(&a, &b)| l.op(multiply, &[a, b])).collect();
    l.fold(add, &products)
}
