//! Integers of over 64 bits, which the optimiser makes of aggregates and of a loop's closed form.
//! Each is several words, least significant first. What their flags promise is not checked.

use super::{Lowering, Slots, layout};
use crate::llvm::ir::{BinaryOp, CastOp, IntPredicate, Op, Type, Value};
use crate::vm::arithmetic::{float, integer};
use crate::vm::builder::shape_mismatch;
use crate::vm::fault::{Fault, Result};
use crate::vm::program::Slot;

pub fn is_wide(ty: &Type) -> bool {
    matches!(ty, Type::Int(65..))
}

/// None for an operation that involves no wide integer, or treats one as it does any value.
pub fn lower(l: &mut Lowering, op: &Op, ty: &Type) -> Result<Option<Slots>> {
    let words = match op {
        Op::Binary(op, a, b) if is_wide(ty) => binary(l, *op, a, b)?,
        Op::Cast(op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt | CastOp::BitCast), a)
            if is_wide(ty) || is_wide(&a.ty) =>
        {
            words(l, a, *op == CastOp::SExt)?
        }
        Op::ICmp(test @ (IntPredicate::Eq | IntPredicate::Ne), a, b) if is_wide(&a.ty) => {
            let alike = l.elementwise([a, b], |l, [a, b]| l.compare(integer::EQUAL, a, b))?;
            let equal = l.fold(integer::AND, &alike)?;
            return Ok(Some(vec![l.op_constant(
                integer::XOR,
                equal,
                (*test == IntPredicate::Ne).into(),
            )]));
        }
        _ => return Ok(None),
    };
    if !is_wide(ty) {
        let (lanes, width) = (ty.lanes() as usize, layout::width(ty)?);
        l.spend(words.len() as u64 * 64)?;
        return Ok(Some(l.regroup(&words, 64, width)?.into_iter().take(lanes).collect()));
    }
    let widths = layout::widths(l, ty)?.into_iter().enumerate();
    let word =
        |(index, width): (usize, u8)| l.compute(integer::U_CONVERT, width, &[at(&words, index)]);
    Ok(Some(widths.map(word).collect()))
}

/// The last word goes on for ever.
fn at(words: &[Slot], index: usize) -> Slot {
    words[index.min(words.len() - 1)]
}

/// Whole words, and then one of zeros or of copies of the sign.
fn words(l: &mut Lowering, value: &Value, signed: bool) -> Result<Slots> {
    let mut slots = l.value(value)?;
    if value.ty.scalar().is_float() {
        slots.iter_mut().for_each(|slot| *slot = l.op(float::OBSERVED, &[*slot]));
    }
    if matches!(value.ty, Type::Vector(..)) {
        slots = l.regroup(&slots, layout::width(&value.ty)?, 64)?;
    }
    let extend = if signed { integer::S_CONVERT } else { integer::U_CONVERT };
    let mut words: Slots = slots.iter().map(|&slot| l.compute(extend, 64, &[slot])).collect();
    let last = *words.last().ok_or_else(shape_mismatch)?;
    words.push(if signed {
        l.op_constant(integer::S_SHIFT_RIGHT, last, 63)
    } else {
        l.constant(0, 64)
    });
    Ok(words)
}

fn binary(l: &mut Lowering, op: BinaryOp, a: &Value, b: &Value) -> Result<Slots> {
    use BinaryOp::*;
    let (x, mut y) = (words(l, a, op == AShr)?, words(l, b, false)?);
    let zero = l.constant(0, 64);
    let mut each = |operation| x.iter().zip(&y).map(|(&x, &y)| l.op(operation, &[x, y])).collect();
    Ok(match op {
        And => each(integer::AND),
        Or => each(integer::OR),
        Xor => each(integer::XOR),
        Add => sum(l, &x, &y, 0),
        Sub => {
            y.iter_mut().for_each(|word| *word = l.op(integer::NOT, &[*word]));
            sum(l, &x, &y, 1)
        }
        Mul => {
            let mut total = vec![zero; x.len()];
            for (shift, &factor) in y.iter().enumerate() {
                for (operation, shift) in
                    [(integer::MULTIPLY, shift), (integer::U_HIGH_PRODUCT, shift + 1)]
                {
                    let mut row = vec![zero; shift];
                    row.extend(x.iter().map(|&word| l.op(operation, &[word, factor])));
                    total = sum(l, &total, &row, 0);
                    l.spend(1)?;
                }
            }
            total
        }
        Shl | LShr | AShr
            if let Some(by) = b.as_u64().filter(|&by| Some(by) < a.ty.bits().map(u64::from)) =>
        {
            // A shift to the left is a shorter one to the right, after whole words of zeros.
            let padding = if op == Shl { by.div_ceil(64) } else { 0 };
            let (x, by) = ([vec![zero; padding as usize], x].concat(), by.abs_diff(64 * padding));
            let word = |index: usize| {
                let index = index + by as usize / 64;
                let low = l.op_constant(integer::U_SHIFT_RIGHT, at(&x, index), by % 64);
                if by % 64 == 0 {
                    return low;
                }
                let high = l.op_constant(integer::SHIFT_LEFT, at(&x, index + 1), 64 - by % 64);
                l.op(integer::OR, &[low, high])
            };
            (0..x.len()).map(word).collect()
        }
        _ => return Err(Fault::unsupported(format!("this operation on {}", a.ty))),
    })
}

fn sum(l: &mut Lowering, x: &[Slot], y: &[Slot], carry: u64) -> Slots {
    let mut carry = l.constant(carry, 64);
    let word = |(&x, &y): (&Slot, &Slot)| {
        let partial = l.op(integer::ADD, &[x, y]);
        let word = l.op(integer::ADD, &[partial, carry]);
        let carries = [[partial, x], [word, partial]].map(|it| l.compute(integer::U_LESS, 64, &it));
        carry = l.op(integer::OR, &carries);
        word
    };
    x.iter().zip(y).map(word).collect()
}
