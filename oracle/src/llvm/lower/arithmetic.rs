//! Binary operators, comparisons and casts.
//!
//! Fast-math flags need nothing: a NaN, an infinity and the sign of a zero are inexact already.

use super::{Lowering, Slots, layout, memory};
use crate::llvm::ir::{BinaryOp, CastOp, Flags, FloatPredicate, IntPredicate, Type, Value};
use crate::vm::arithmetic::{Operation, float, integer, promise};
use crate::vm::builder::shape_mismatch;
use crate::vm::fault::{Fault, Result};
use crate::vm::program::{Slot, Step};

/// An operation, and the promises that its flags may make.
struct Row<'a>(Operation, &'a [(bool, Operation)]);

impl Row<'_> {
    fn apply(&self, l: &mut Lowering, width: u8, operands: [Slot; 2]) -> Slot {
        let operation = l.poisoning(self.0);
        let result = l.compute(operation, width, &operands);
        let made = self.1.iter().filter(|(is_made, _)| *is_made);
        made.fold(result, |result, &(_, promise)| l.promised(promise, operands, result))
    }
}

pub fn binary(l: &mut Lowering, op: BinaryOp, flags: Flags, pair: [&Value; 2]) -> Result<Slots> {
    use BinaryOp::*;
    let Flags { nsw, nuw, exact, disjoint, .. } = flags;
    let wraps = |signed, unsigned| [(nsw, signed), (nuw, unsigned)];
    let row = match op {
        Add => Row(integer::ADD, &wraps(promise::S_ADD, promise::U_ADD)),
        Sub => Row(integer::SUBTRACT, &wraps(promise::S_SUBTRACT, promise::U_SUBTRACT)),
        Mul => Row(integer::MULTIPLY, &wraps(promise::S_MULTIPLY, promise::U_MULTIPLY)),
        Shl => Row(integer::SHIFT_LEFT, &wraps(promise::S_SHIFT_LEFT, promise::U_SHIFT_LEFT)),
        UDiv => Row(integer::U_DIVIDE, &[(exact, promise::U_DIVIDES)]),
        SDiv => Row(integer::S_DIVIDE, &[(exact, promise::S_DIVIDES)]),
        URem => Row(integer::U_REMAINDER, &[]),
        SRem => Row(integer::S_REMAINDER, &[]),
        LShr => Row(integer::U_SHIFT_RIGHT, &[(exact, promise::SHIFTS_OUT_ZEROS)]),
        AShr => Row(integer::S_SHIFT_RIGHT, &[(exact, promise::SHIFTS_OUT_ZEROS)]),
        And => Row(integer::AND, &[]),
        Or => Row(integer::OR, &[(disjoint, promise::DISJOINT)]),
        Xor => Row(integer::XOR, &[]),
        FAdd => Row(l.flushing(float::ADD), &[]),
        FSub => Row(l.flushing(float::SUBTRACT), &[]),
        FMul => Row(l.flushing(float::MULTIPLY), &[]),
        FDiv => Row(l.flushing(float::DIVIDE), &[]),
        FRem => Row(l.flushing(float::REMAINDER), &[]),
    };
    let width = layout::width(&pair[0].ty)?;
    l.elementwise(pair, |l, [a, b]| {
        if matches!(op, UDiv | URem | SDiv | SRem) {
            let signed = matches!(op, SDiv | SRem);
            l.emit(Step::CheckDivision { dividend: a.register, divisor: b, signed });
        }
        row.apply(l, width, [a, b])
    })
}

pub fn negate(l: &mut Lowering, value: &Value) -> Result<Slots> {
    l.elementwise([value], |l, [a]| l.op(float::NEGATE, &[a]))
}

pub fn icmp(
    l: &mut Lowering,
    test: IntPredicate,
    flags: Flags,
    pair: [&Value; 2],
) -> Result<Slots> {
    use IntPredicate::*;
    let operation = match test {
        Eq => integer::EQUAL,
        Ne => integer::NOT_EQUAL,
        Ugt => integer::U_GREATER,
        Uge => integer::U_GREATER_EQUAL,
        Ult => integer::U_LESS,
        Ule => integer::U_LESS_EQUAL,
        Sgt => integer::S_GREATER,
        Sge => integer::S_GREATER_EQUAL,
        Slt => integer::S_LESS,
        Sle => integer::S_LESS_EQUAL,
    };
    layout::width(&pair[0].ty)?;
    let row = Row(operation, &[(flags.samesign, promise::SAME_SIGN)]);
    l.elementwise(pair, |l, pair| row.apply(l, 1, pair))
}

pub fn fcmp(l: &mut Lowering, test: FloatPredicate, pair: [&Value; 2]) -> Result<Slots> {
    use FloatPredicate::*;
    let operation = match test {
        False | True => return l.elementwise(pair, |l, _| l.constant((test == True).into(), 1)),
        Oeq => float::EQUAL,
        One => float::NOT_EQUAL,
        Ogt => float::GREATER,
        Oge => float::GREATER_EQUAL,
        Olt => float::LESS,
        Ole => float::LESS_EQUAL,
        Ord => float::ORDERED,
        Ueq => float::U_EQUAL,
        Une => float::U_NOT_EQUAL,
        Ugt => float::U_GREATER,
        Uge => float::U_GREATER_EQUAL,
        Ult => float::U_LESS,
        Ule => float::U_LESS_EQUAL,
        Uno => float::UNORDERED,
    };
    let operation = l.flushing(operation);
    l.elementwise(pair, |l, [a, b]| l.compare(operation, a, b))
}

pub fn cast(l: &mut Lowering, op: CastOp, flags: Flags, value: &Value, to: &Type) -> Result<Slots> {
    use CastOp::*;
    let not_negative = [(flags.nneg, promise::NOT_NEGATIVE)];
    let fits = [(flags.nsw, promise::S_CONVERT), (flags.nuw, promise::U_CONVERT)];
    let row = match op {
        Trunc => Row(integer::U_CONVERT, &fits),
        ZExt => Row(integer::U_CONVERT, &not_negative),
        SExt => Row(integer::S_CONVERT, &[]),
        FpTrunc | FpExt => Row(float::CONVERT, &[]),
        FpToUi => Row(float::TO_UNSIGNED, &[]),
        FpToSi => Row(float::TO_SIGNED, &[]),
        UiToFp => Row(float::FROM_UNSIGNED, &not_negative),
        SiToFp => Row(float::FROM_SIGNED, &[]),
        PtrToInt | PtrToAddr | IntToPtr => return pointer_cast(l, value, to),
        AddrSpaceCast => return l.value(value),
        BitCast => return bitcast(l, value, to),
    };
    let width = layout::width(to)?;
    layout::width(&value.ty)?;
    l.elementwise([value], |l, [a]| row.apply(l, width, [a, a]))
}

/// The integer is what the pointer is in memory.
fn pointer_cast(l: &mut Lowering, value: &Value, to: &Type) -> Result<Slots> {
    let (slot, width) = (l.scalar(value)?, layout::width(to)?);
    Ok(vec![match (&value.ty, to) {
        (Type::Pointer(_), Type::Int(_)) => {
            let bits = memory::pointer_bits(l, slot, l.module.layout.store_size(&value.ty))?;
            l.compute(integer::U_CONVERT, width, &[bits])
        }
        (Type::Int(_), Type::Pointer(_)) => {
            let width = if l.module.layout.store_size(to) == 4 { 32 } else { 64 };
            let bits = l.compute(integer::U_CONVERT, width, &[slot]);
            memory::pointer_from_bits(l, bits)
        }
        _ => return Err(Fault::unsupported("a cast of this pointer")),
    }])
}

fn bitcast(l: &mut Lowering, value: &Value, to: &Type) -> Result<Slots> {
    let (old, new) = (layout::width(&value.ty)?, layout::width(to)?);
    let mut slots = l.value(value)?;
    if slots.len() * usize::from(old) != to.lanes() as usize * usize::from(new) {
        return Err(shape_mismatch());
    }
    if value.ty.scalar().is_float() && value.ty.scalar() != to.scalar() {
        slots.iter_mut().for_each(|slot| *slot = l.op(float::OBSERVED, &[*slot]));
    }
    l.spend(to.lanes().into())?;
    l.regroup(&slots, old, new)
}
