//! Instructions that rearrange the scalars of their operands.

use std::ops::Range;

use rspirv::spirv::Op;

use super::types::MatrixLayout;
use super::{Lowering, Operand, Slots, shape_mismatch};
use crate::spirv::binary::{Id, Instruction};
use crate::vm::fault::Result;
use crate::vm::program::{Slot, Space};

/// The scalars that literal indices pick.
fn range(composite: &Operand, indices: &[u32]) -> Result<Range<usize>> {
    let (mut ty, mut start) = (composite.ty.clone(), 0u64);
    for &index in indices {
        let part = ty.part(index, Space::Registers, MatrixLayout::default())?;
        (ty, start) = (part.ty, start.saturating_add(part.distance));
    }
    let end = start.saturating_add(ty.scalars);
    let fits = end <= composite.slots.len() as u64;
    fits.then_some(start as usize..end as usize).ok_or_else(shape_mismatch)
}

impl Lowering<'_> {
    pub(super) fn composite(&mut self, instruction: &Instruction) -> Result<Option<Slots>> {
        Ok(Some(match instruction.op {
            Op::CompositeConstruct | Op::CopyLogical => self.concatenation(instruction.operands)?,
            Op::CompositeExtract => {
                let whole = self.operand(instruction, 0)?;
                whole.slots[range(&whole, instruction.tail(1))?].to_vec()
            }
            Op::CompositeInsert => {
                let (part, whole) = (self.operand(instruction, 0)?, self.operand(instruction, 1)?);
                let Range { start, end } = range(&whole, instruction.tail(2))?;
                [&whole.slots[..start], &part.slots, &whole.slots[end..]].concat()
            }
            Op::VectorShuffle => self.shuffle(instruction)?,
            Op::VectorExtractDynamic => vec![self.extract_dynamic(instruction)?],
            Op::VectorInsertDynamic => self.insert_dynamic(instruction)?,
            Op::Select => {
                let condition = self.operand(instruction, 0)?;
                let (yes, no) = (self.operand(instruction, 1)?, self.operand(instruction, 2)?);
                let pairs = yes.slots.iter().zip(&*no.slots).enumerate();
                pairs
                    .map(|(index, (&yes, &no))| {
                        Ok(self.select(condition.component(index)?, yes, no))
                    })
                    .collect::<Result<_>>()?
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn concatenation(&mut self, ids: &[Id]) -> Result<Slots> {
        let mut slots = Vec::new();
        for &id in ids {
            slots.extend_from_slice(&self.value(id)?.slots);
        }
        Ok(slots)
    }

    fn shuffle(&mut self, instruction: &Instruction) -> Result<Slots> {
        let both = self.concatenation(&[instruction.word(0)?, instruction.word(1)?])?;
        let width = self.ty(instruction.result_type)?.width()?;
        let pick = |&index: &u32| match index {
            u32::MAX => Ok(self.undefined_scalar(width)),
            _ => both.get(index as usize).copied().ok_or_else(shape_mismatch),
        };
        instruction.tail(2).iter().map(pick).collect()
    }

    /// An index out of range gives an undefined value and no fault, because LLVM speculates these.
    fn extract_dynamic(&mut self, instruction: &Instruction) -> Result<Slot> {
        let (vector, index) = (self.operand(instruction, 0)?, self.scalar(instruction, 1)?);
        let undefined = self.undefined_scalar(vector.ty.width()?);
        Ok(self.pick(&vector.slots, index, undefined))
    }

    fn insert_dynamic(&mut self, instruction: &Instruction) -> Result<Slots> {
        let vector = self.operand(instruction, 0)?;
        let (component, index) = (self.scalar(instruction, 1)?, self.scalar(instruction, 2)?);
        let undefined = self.undefined_scalar(vector.ty.width()?);
        let in_range = self.compare_constant(Op::ULessThan, index, vector.slots.len() as u64);
        let insert = |(&old, position)| {
            let chosen = self.compare_constant(Op::IEqual, index, position);
            let kept = self.select(in_range, old, undefined);
            self.select(chosen, component, kept)
        };
        Ok(vector.slots.iter().zip(0..).map(insert).collect())
    }
}
