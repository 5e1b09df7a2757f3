//! Atomics. Nothing runs between two steps of an invocation, so each is a load and a store.

use rspirv::spirv::{GlslStd450Op as Glsl, Op};

use super::{Lowering, Slots, shape_mismatch};
use crate::spirv::binary::{Id, Instruction};
use crate::vm::arithmetic::Operation;
use crate::vm::fault::Result;
use crate::vm::program::{Access, Commutation, Place, Slot, Step};

/// How an atomic combines the old value with its operand.
fn combination(op: Op) -> Option<(Operation, Commutation)> {
    Some(match op {
        Op::AtomicIAdd | Op::AtomicIIncrement => (Op::IAdd.into(), Commutation::Add),
        Op::AtomicISub | Op::AtomicIDecrement => (Op::ISub.into(), Commutation::Add),
        Op::AtomicAnd => (Op::BitwiseAnd.into(), Commutation::And),
        Op::AtomicOr => (Op::BitwiseOr.into(), Commutation::Or),
        Op::AtomicXor => (Op::BitwiseXor.into(), Commutation::Xor),
        Op::AtomicSMin => (Glsl::SMin.into(), Commutation::SMin),
        Op::AtomicUMin => (Glsl::UMin.into(), Commutation::UMin),
        Op::AtomicSMax => (Glsl::SMax.into(), Commutation::SMax),
        Op::AtomicUMax => (Glsl::UMax.into(), Commutation::UMax),
        Op::AtomicFAddEXT => (Op::FAdd.into(), Commutation::FAdd),
        Op::AtomicFMinEXT => (Glsl::FMin.into(), Commutation::FMin),
        Op::AtomicFMaxEXT => (Glsl::FMax.into(), Commutation::FMax),
        _ => return None,
    })
}

impl Lowering<'_> {
    pub(super) fn atomic(&mut self, instruction: &Instruction) -> Result<Option<Slots>> {
        let (op, combination) = (instruction.op, combination(instruction.op));
        let access = match op {
            Op::AtomicLoad => Access::Read,
            Op::AtomicStore | Op::AtomicExchange | Op::AtomicCompareExchange => Access::Write,
            _ => match combination {
                Some((_, commutation)) => Access::Commuting(commutation),
                None => return Ok(None),
            },
        };
        let place = self.atomic_place(instruction)?;
        let old = self.produce(place.width, |to| Step::Load { to, place, access });
        let operand = match op {
            Op::AtomicLoad => return Ok(Some(vec![old])),
            Op::AtomicIIncrement | Op::AtomicIDecrement => self.constant(1, place.width),
            Op::AtomicCompareExchange => self.exchanged(instruction, old)?,
            _ => self.scalar(instruction, 3)?,
        };
        let new = combination.map_or(operand, |(combine, _)| self.op(combine, &[old, operand]));
        self.unread_atomics.insert(instruction.result, self.program.steps.len());
        self.emit(Step::Store { from: new.register, place, access });
        Ok(Some(vec![old]))
    }

    /// The old value that an atomic returns shows the order in which the invocations came.
    pub(super) fn note_use(&mut self, id: Id) {
        if !self.unread_atomics.is_empty()
            && let Some(step) = self.unread_atomics.remove(&id)
            && let Step::Store { access, .. } = &mut self.program.steps[step]
        {
            *access = Access::Write;
        }
    }

    fn atomic_place(&mut self, instruction: &Instruction) -> Result<Place> {
        let pointer = self.operand(instruction, 0)?;
        Ok(self.places(&pointer)?.first().ok_or_else(shape_mismatch)?.0)
    }

    fn exchanged(&mut self, instruction: &Instruction, old: Slot) -> Result<Slot> {
        let (new, expected) = (self.scalar(instruction, 4)?, self.scalar(instruction, 5)?);
        let matches = self.compare(Op::IEqual, old, expected);
        Ok(self.select(matches, new, old))
    }
}
