//! LLVM's own intrinsics on integers.

use super::intrinsic::Intrinsic;
use super::{Lowering, Slots, layout};
use crate::vm::arithmetic::integer::*;
use crate::vm::arithmetic::{Operation, promise};
use crate::vm::builder::Builder;
use crate::vm::fault::Result;
use crate::vm::program::Slot;
use crate::vm::value::{mask, sign_bit};

pub fn lower(l: &mut Lowering, it: &Intrinsic) -> Result<Option<Slots>> {
    let Some(name) = it.stem().strip_prefix("llvm.") else { return Ok(None) };
    let signed = name.starts_with('s');
    Ok(Some(match name {
        "smin" => it.map::<2>(l, S_MIN)?,
        "smax" => it.map::<2>(l, S_MAX)?,
        "umin" => it.map::<2>(l, U_MIN)?,
        "umax" => it.map::<2>(l, U_MAX)?,
        "ctpop" => it.map::<1>(l, COUNT_ONES)?,
        "bitreverse" => it.map::<1>(l, REVERSE)?,
        "bswap" => it.each(l, |l, [x]| swap_bytes(l, x))?,
        "abs" | "ctlz" | "cttz" => {
            let may_poison = it.literal(1)? != 0;
            it.each(l, |l, [x]| with_special_case(l, name, x, may_poison))?
        }
        "fshl" | "fshr" => it.each(l, |l, operands| funnel_shift(l, name == "fshl", operands))?,
        "scmp" | "ucmp" => {
            let width = layout::width(it.ty())?;
            it.each(l, |l, pair| three_way(l, if signed { S_LESS } else { U_LESS }, pair, width))?
        }
        "sadd.sat" | "uadd.sat" | "ssub.sat" | "usub.sat" | "sshl.sat" | "ushl.sat" => {
            it.each(l, |l, pair| saturating(l, &name[1..4], signed, pair))?
        }
        "sadd.with.overflow" | "uadd.with.overflow" | "ssub.with.overflow"
        | "usub.with.overflow" | "smul.with.overflow" | "umul.with.overflow" => {
            let mut overflows = Vec::new();
            let results = it.each(l, |l, pair| {
                let (result, overflow) = overflowing(l, &name[1..4], signed, pair);
                overflows.push(overflow);
                result
            })?;
            [results, overflows].concat()
        }
        _ => return Ok(None),
    }))
}

/// -1, 0 or 1, as `a` is below, at or above `b`.
pub fn three_way(code: &mut Builder, less: Operation, [a, b]: [Slot; 2], width: u8) -> Slot {
    let sides = [[b, a], [a, b]].map(|pair| code.compute(less, width, &pair));
    code.op(SUBTRACT, &sides)
}

/// The bit that `highest` finds, counted from the top as DXIL counts it, and still -1 for none.
pub fn highest_from_top(code: &mut Builder, highest: Operation, x: Slot) -> Slot {
    let found = code.compute(highest, 32, &[x]);
    let is_none = code.compare_constant(S_LESS, found, 0);
    let from_top = code.op_constant(XOR, found, u64::from(x.width) - 1);
    code.select(is_none, found, from_top)
}

/// The intrinsics whose second argument says that one input gives poison.
fn with_special_case(l: &mut Lowering, name: &str, x: Slot, may_poison: bool) -> Slot {
    let width = u64::from(x.width);
    let (result, special) = match name {
        "abs" => (l.op(ABS, &[x]), sign_bit(x.width)),
        "ctlz" => {
            let pair = [l.constant(width - 1, x.width), l.op(U_HIGHEST_BIT, &[x])];
            (l.op(SUBTRACT, &pair), 0)
        }
        _ => {
            let lowest = l.op(LOWEST_BIT, &[x]);
            (l.op_constant(U_MIN, lowest, width), 0)
        }
    };
    if !may_poison {
        return result;
    }
    let is_usual = l.compare_constant(NOT_EQUAL, x, special);
    let is_usual = l.freeze(is_usual, 1);
    l.promised(promise::HOLDS, [is_usual; 2], result)
}

fn swap_bytes(code: &mut Builder, x: Slot) -> Slot {
    let zero = code.constant(0, x.width);
    (0..u64::from(x.width / 8)).fold(zero, |swapped, index| {
        let byte = code.op_constant(U_SHIFT_RIGHT, x, 8 * index);
        let parts = [code.op_constant(SHIFT_LEFT, swapped, 8), code.op_constant(AND, byte, 0xff)];
        code.op(OR, &parts)
    })
}

/// The operand that gives up nothing at a distance of 0 moves in two steps, so that no shift is by
/// the whole width.
fn funnel_shift(code: &mut Builder, is_left: bool, [high, low, by]: [Slot; 3]) -> Slot {
    let (mut kept, mut other) = ((SHIFT_LEFT, high), (U_SHIFT_RIGHT, low));
    if !is_left {
        std::mem::swap(&mut kept, &mut other);
    }
    if high.width == 1 {
        return kept.1;
    }
    let width = u64::from(high.width);
    let (by, last) = (code.op_constant(U_REMAINDER, by, width), code.constant(width - 1, by.width));
    let (rest, begun) = (code.op(SUBTRACT, &[last, by]), code.op_constant(other.0, other.1, 1));
    let parts = [code.op(kept.0, &[kept.1, by]), code.op(other.0, &[begun, rest])];
    code.op(OR, &parts)
}

/// The result that wraps, and whether it did.
fn overflowing(l: &mut Lowering, operation: &str, signed: bool, [a, b]: [Slot; 2]) -> (Slot, Slot) {
    let less = if signed { S_LESS } else { U_LESS };
    match operation {
        // Adding a number that is not negative never makes a smaller one.
        "add" | "sub" => {
            let result = l.op(if operation == "add" { ADD } else { SUBTRACT }, &[a, b]);
            let [sum, term] = if operation == "add" { [result, a] } else { [a, result] };
            let tests = [l.compare(less, sum, term), l.compare_constant(less, b, 0)];
            (result, l.op(XOR, &tests))
        }
        "mul" => {
            let result = l.op(MULTIPLY, &[a, b]);
            let high = l.op(if signed { S_HIGH_PRODUCT } else { U_HIGH_PRODUCT }, &[a, b]);
            let extension = match signed {
                true => l.op_constant(S_SHIFT_RIGHT, result, u64::from(a.width) - 1),
                false => l.constant(0, a.width),
            };
            (result, l.compare(NOT_EQUAL, high, extension))
        }
        _ => {
            let shift = l.poisoning(SHIFT_LEFT);
            let result = l.op(shift, &[a, b]);
            let back = l.op(if signed { S_SHIFT_RIGHT } else { U_SHIFT_RIGHT }, &[result, b]);
            (result, l.compare(NOT_EQUAL, back, a))
        }
    }
}

fn saturating(l: &mut Lowering, operation: &str, signed: bool, [a, b]: [Slot; 2]) -> Slot {
    let (result, overflow) = overflowing(l, operation, signed, [a, b]);
    let limit = if signed {
        // A signed result overflows on the side of its first operand.
        let sign = l.op_constant(S_SHIFT_RIGHT, a, u64::from(a.width) - 1);
        l.op_constant(XOR, sign, sign_bit(a.width) - 1)
    } else {
        l.constant(if operation == "sub" { 0 } else { mask(a.width) }, a.width)
    };
    l.select(overflow, limit, result)
}
