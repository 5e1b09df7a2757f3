//! Atomics, and the memory that they and barriers order. Nothing runs between two steps of an
//! invocation, so an atomic is a load and a store.

use rspirv::spirv::{self, GlslStd450Op as Glsl, MemorySemantics, Op};

use super::{Lowering, Slots, shape_mismatch};
use crate::spirv::binary::{Id, Instruction};
use crate::vm::arithmetic::Operation;
use crate::vm::fault::Result;
use crate::vm::program::{Access, Commutation, Memories, Place, Scope, Slot, Step, Update};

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
        let update = match op {
            Op::AtomicLoad => Update::Load,
            Op::AtomicStore | Op::AtomicExchange | Op::AtomicCompareExchange => Update::Ordered,
            _ => match combination {
                Some((_, commutation)) => Update::Commuting(commutation),
                None => return Ok(None),
            },
        };
        let place = self.atomic_place(instruction)?;
        let access = Access::Atomic(self.scope(instruction.word(1)?)?, update);
        self.fence(instruction.word(1)?, instruction.word(2)?)?;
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
            && let Step::Store { access: Access::Atomic(_, update), .. } =
                &mut self.program.steps[step]
        {
            *update = Update::Ordered;
        }
    }

    pub(super) fn scope(&mut self, id: Id) -> Result<Scope> {
        Ok(match spirv::Scope::from_u32(self.constant_word(id)?) {
            Some(spirv::Scope::Invocation | spirv::Scope::Subgroup) => Scope::Invocation,
            Some(spirv::Scope::Workgroup) => Scope::Workgroup,
            _ => Scope::Device,
        })
    }

    /// What a memory scope and semantics order within a group.
    pub(super) fn ordered_memories(&mut self, scope: Id, semantics: Id) -> Result<Memories> {
        use MemorySemantics as It;
        let semantics = It::from_bits_truncate(self.constant_word(semantics)?);
        let orders = It::ACQUIRE | It::RELEASE | It::ACQUIRE_RELEASE | It::SEQUENTIALLY_CONSISTENT;
        if !semantics.intersects(orders) || self.scope(scope)? == Scope::Invocation {
            return Ok(Memories::NONE);
        }
        Ok(Memories {
            workgroup: semantics.contains(It::WORKGROUP_MEMORY),
            buffers: semantics.contains(It::UNIFORM_MEMORY),
            texel_buffers: semantics.contains(It::IMAGE_MEMORY),
        })
    }

    pub(super) fn fence(&mut self, scope: Id, semantics: Id) -> Result<()> {
        let memories = self.ordered_memories(scope, semantics)?;
        if memories != Memories::NONE {
            self.emit(Step::Fence(memories));
        }
        Ok(())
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
