//! Atomics. Nothing runs between two steps of an invocation, so each is a load and a store.

use super::{Lowering, Slots, memory};
use crate::llvm::ir::{Atomicity, Instruction, Op, Ordering, RmwOp};
use crate::vm::arithmetic::{float, integer};
use crate::vm::builder::{Builder, shape_mismatch};
use crate::vm::fault::{Fault, Result};
use crate::vm::program::{Access, Commutation, Memories, Scope, Slot, Step, Update};

/// What an atomic does to the old value.
#[derive(Clone, Copy)]
pub enum Change {
    With(RmwOp, Slot),
    CompareExchange { expected: Slot, new: Slot },
}

pub fn lower(l: &mut Lowering, instruction: &Instruction) -> Result<Slots> {
    let is_read = l.functions.is_used(instruction, 0);
    match &instruction.op {
        Op::AtomicRmw { op, pointer, value, atomic } => {
            let scope = ordered(l, atomic);
            let (pointer, value) = (l.scalar(pointer)?, l.scalar(value)?);
            Ok(vec![update(l, pointer, Change::With(*op, value), scope, is_read)?])
        }
        Op::CmpXchg { pointer, expected, new, atomic } => {
            let scope = ordered(l, atomic);
            let (pointer, expected, new) =
                (l.scalar(pointer)?, l.scalar(expected)?, l.scalar(new)?);
            let old =
                update(l, pointer, Change::CompareExchange { expected, new }, scope, is_read)?;
            Ok(vec![old, l.compare(integer::EQUAL, old, expected)])
        }
        Op::Fence(atomic) => {
            ordered(l, atomic);
            Ok(Vec::new())
        }
        _ => Err(shape_mismatch()),
    }
}

/// Emits the fence that an ordering asks for, and gives the scope. DXIL writes `seq_cst` on atomics
/// that order nothing.
pub fn ordered(l: &mut Lowering, atomic: &Atomicity) -> Scope {
    let scope = match atomic.scope.as_deref() {
        Some("singlethread" | "subgroup") => Scope::Invocation,
        Some("workgroup") => Scope::Workgroup,
        _ => Scope::Device,
    };
    let is_relaxed = matches!(atomic.ordering, Ordering::Unordered | Ordering::Monotonic);
    if !is_relaxed && !l.is_dxil && scope != Scope::Invocation {
        l.emit(Step::Fence(Memories::ALL));
    }
    scope
}

/// Gives the old value. If that `is_read`, it shows the order in which the invocations came.
pub fn update(
    code: &mut Builder,
    pointer: Slot,
    change: Change,
    scope: Scope,
    is_read: bool,
) -> Result<Slot> {
    use RmwOp::*;
    let (Change::With(_, operand) | Change::CompareExchange { new: operand, .. }) = change;
    let combination = match change {
        Change::CompareExchange { .. } | Change::With(Xchg, _) => None,
        Change::With(op, _) => Some(match op {
            Add => (integer::ADD, Commutation::Add),
            Sub => (integer::SUBTRACT, Commutation::Add),
            And => (integer::AND, Commutation::And),
            Or => (integer::OR, Commutation::Or),
            Xor => (integer::XOR, Commutation::Xor),
            Max => (integer::S_MAX, Commutation::SMax),
            Min => (integer::S_MIN, Commutation::SMin),
            Umax => (integer::U_MAX, Commutation::UMax),
            Umin => (integer::U_MIN, Commutation::UMin),
            Fadd => (float::ADD, Commutation::FAdd),
            Fsub => (float::SUBTRACT, Commutation::FAdd),
            Fmax => (float::MAX, Commutation::FMax),
            Fmin => (float::MIN, Commutation::FMin),
            _ => return Err(Fault::unsupported("an atomic that HLSL does not have")),
        }),
    };
    if operand.width % 8 != 0 {
        return Err(Fault::malformed("an atomic on part of a byte"));
    }
    let commuting = combination.filter(|_| !is_read);
    let access =
        Access::Atomic(scope, commuting.map_or(Update::Ordered, |it| Update::Commuting(it.1)));
    let place = memory::place(pointer, 0, operand.width)?;
    let old = code.produce(place.width, |to| Step::Load { to, place, access });
    let new = match (change, combination) {
        (_, Some((operation, _))) => code.op(operation, &[old, operand]),
        (Change::CompareExchange { expected, new }, _) => {
            let matches = code.compare(integer::EQUAL, old, expected);
            code.select(matches, new, old)
        }
        _ => operand,
    };
    code.emit(Step::Store { from: new.register, place, access });
    Ok(old)
}
