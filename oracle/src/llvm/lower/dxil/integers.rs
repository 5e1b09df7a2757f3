//! Operations on integers that take several steps.

use super::choice;
use crate::llvm::dxil::Opcode;
use crate::llvm::lower::intrinsic::Intrinsic;
use crate::llvm::lower::{Lowering, Slots, integers, layout};
use crate::vm::arithmetic::Operation;
use crate::vm::arithmetic::integer::*;
use crate::vm::builder::shape_mismatch;
use crate::vm::fault::Result;
use crate::vm::program::Slot;

fn scalars<const N: usize>(l: &mut Lowering, it: &Intrinsic, first: usize) -> Result<[Slot; N]> {
    let slots =
        it.arguments::<N>(first)?.iter().map(|it| l.scalar(it)).collect::<Result<Slots>>()?;
    slots.try_into().map_err(|_| shape_mismatch())
}

pub fn lower(l: &mut Lowering, opcode: Opcode, it: &Intrinsic) -> Result<Option<Slots>> {
    use Opcode::*;
    Ok(Some(match opcode {
        // They count from the most significant bit.
        FirstbitHi | FirstbitSHi => l.elementwise(it.arguments(1)?, |l, [x]| {
            let find = if opcode == FirstbitHi { U_HIGHEST_BIT } else { S_HIGHEST_BIT };
            integers::highest_from_top(l, find, x)
        })?,
        IMad | UMad => l.elementwise(it.arguments(1)?, |l, [a, b, c]| {
            let product = l.op(MULTIPLY, &[a, b]);
            l.op(ADD, &[product, c])
        })?,
        IMul | UMul => {
            let pair = scalars::<2>(l, it, 1)?;
            let high = if opcode == IMul { S_HIGH_PRODUCT } else { U_HIGH_PRODUCT };
            vec![l.op(high, &pair), l.op(MULTIPLY, &pair)]
        }
        UDiv => {
            let [a, b] = scalars(l, it, 1)?;
            let (is_zero, ones) = (l.compare_constant(EQUAL, b, 0), l.constant(u64::MAX, a.width));
            let results = [U_DIVIDE, U_REMAINDER].map(|divide| l.op(divide, &[a, b]));
            results.map(|result| l.select(is_zero, ones, result)).to_vec()
        }
        UAddc => {
            let [a, b] = scalars(l, it, 1)?;
            let sum = l.op(ADD, &[a, b]);
            vec![sum, l.compare(U_LESS, sum, a)]
        }
        USubb => {
            let [a, b] = scalars(l, it, 1)?;
            vec![l.op(SUBTRACT, &[a, b]), l.compare(U_LESS, a, b)]
        }
        Msad => vec![masked_difference(l, it)?],
        Ibfe | Ubfe => {
            let [count, offset, value] = scalars(l, it, 1)?;
            let [count, offset] = [count, offset].map(|it| l.op_constant(AND, it, 31));
            let width = l.constant(32, 32);
            let rest = l.op(SUBTRACT, &[width, offset]);
            let count = l.op(U_MIN, &[count, rest]);
            vec![l.op(if opcode == Ibfe { S_FIELD } else { U_FIELD }, &[value, offset, count])]
        }
        Bfi => {
            let [count, offset, new, old] = scalars(l, it, 1)?;
            let [count, offset] = [count, offset].map(|it| l.op_constant(AND, it, 31));
            let ones = l.constant(u64::MAX, 32);
            let above = l.op(SHIFT_LEFT, &[ones, count]);
            let low = l.op(NOT, &[above]);
            let [field, moved] = [low, new].map(|it| l.op(SHIFT_LEFT, &[it, offset]));
            let rest = l.op(NOT, &[field]);
            let parts = [[moved, field], [old, rest]].map(|pair| l.op(AND, &pair));
            vec![l.op(OR, &parts)]
        }
        Dot4AddI8Packed | Dot4AddU8Packed => {
            let [sum, a, b] = scalars(l, it, 1)?;
            let extend = if opcode == Dot4AddI8Packed { S_CONVERT } else { U_CONVERT };
            let (a, b) = (bytes(l, a, extend, 32)?, bytes(l, b, extend, 32)?);
            let products = a.into_iter().zip(b).map(|(a, b)| l.op(MULTIPLY, &[a, b]));
            let terms: Slots = products.chain([sum]).collect();
            vec![l.fold(ADD, &terms)?]
        }
        Unpack4x8 => {
            let ([packed], extend) = (scalars(l, it, 2)?, choice(it, 1, &[U_CONVERT, S_CONVERT])?);
            bytes(l, packed, extend, layout::width(it.ty().member(0).ok_or_else(shape_mismatch)?)?)?
        }
        Pack4x8 => {
            let bounds = choice(it, 1, &[None, Some([0i64, 255]), Some([-128, 127])])?;
            let bytes = scalars::<4>(l, it, 2)?.map(|mut x| {
                if let Some(bounds) = bounds {
                    let [low, high] = bounds.map(|it| l.constant(it.cast_unsigned(), x.width));
                    x = l.op(S_CLAMP, &[x, low, high]);
                }
                l.compute(U_CONVERT, 8, &[x])
            });
            l.regroup(&bytes, 8, 32)?
        }
        VectorReduceAnd | VectorReduceOr => {
            let lanes = l.value(it.argument(1)?)?;
            vec![l.fold(if opcode == VectorReduceAnd { AND } else { OR }, &lanes)?]
        }
        _ => return Ok(None),
    }))
}

fn bytes(l: &mut Lowering, packed: Slot, extend: Operation, width: u8) -> Result<Slots> {
    let bytes = l.regroup(&[packed], packed.width, 8)?;
    Ok(bytes.into_iter().map(|byte| l.compute(extend, width, &[byte])).collect())
}

/// Adds up the differences of the bytes whose reference is not 0.
fn masked_difference(l: &mut Lowering, it: &Intrinsic) -> Result<Slot> {
    let [reference, source, mut sum] = scalars(l, it, 1)?;
    let (reference, source) =
        (bytes(l, reference, U_CONVERT, 32)?, bytes(l, source, U_CONVERT, 32)?);
    for (reference, source) in reference.into_iter().zip(source) {
        let difference = l.op(SUBTRACT, &[reference, source]);
        let distance = l.op(ABS, &[difference]);
        let (more, is_masked) =
            (l.op(ADD, &[sum, distance]), l.compare_constant(EQUAL, reference, 0));
        sum = l.select(is_masked, sum, more);
    }
    Ok(sum)
}
