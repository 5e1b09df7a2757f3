//! Instructions that compute each component of their result alone, and bit casts.

use rspirv::spirv::Op;

use super::{Lowering, Operand, Slots, shape_mismatch};
use crate::spirv::binary::{Id, Instruction};
use crate::vm::arithmetic::{Operation, integer};
use crate::vm::fault::Result;
use crate::vm::program::{Slot, Step};
use crate::vm::value::Width;

impl Lowering<'_> {
    pub(super) fn arithmetic(&mut self, instruction: &Instruction) -> Result<Option<Slots>> {
        let (op, ids) = (instruction.op, instruction.operands);
        if matches!(op, Op::UDiv | Op::UMod | Op::SDiv | Op::SRem | Op::SMod) {
            let signed = !matches!(op, Op::UDiv | Op::UMod);
            for [dividend, divisor] in self.components(ids)? {
                self.emit(Step::CheckDivision { dividend: dividend.register, divisor, signed });
            }
        }
        if let Some(operation) = super::operations::core(op) {
            return self.elementwise(operation, instruction.result_type, ids).map(Some);
        }
        Ok(Some(match op {
            Op::Any | Op::All => {
                let vector = self.operand(instruction, 0)?;
                let op = if op == Op::Any { Op::LogicalOr } else { Op::LogicalAnd };
                vec![self.fold(op, &vector.slots)?]
            }
            Op::Bitcast => {
                let (source, ty) =
                    (self.operand(instruction, 0)?, self.ty(instruction.result_type)?);
                if source.ty.pointee().is_ok() || ty.pointee().is_ok() {
                    return Err(instruction.unsupported());
                }
                let bits: Slots =
                    source.slots.iter().map(|&s| self.observed(s, &source.ty)).collect();
                self.regroup(&bits, source.ty.width()?, ty.width()?)?
            }
            Op::BitFieldInsert => {
                self.components(ids)?.into_iter().map(|c| self.insert_field(c)).collect()
            }
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                let halves = self.components(ids)?.into_iter().map(|c| self.with_high_half(op, c));
                let (low, high): (Slots, Slots) = halves.unzip();
                [low, high].concat()
            }
            _ => return Ok(None),
        }))
    }

    /// The operands, none of them a struct or an array.
    pub(super) fn numbers(&mut self, ids: &[Id]) -> Result<Vec<Operand>> {
        let number = |&id: &Id| self.value(id).and_then(|value| value.ty.width().map(|_| value));
        ids.iter().map(number).collect()
    }

    /// For each component, that component of each of the `N` operands.
    pub(super) fn components<const N: usize>(&mut self, ids: &[Id]) -> Result<Vec<[Slot; N]>> {
        let operands = self.numbers(ids.get(..N).ok_or_else(shape_mismatch)?)?;
        let count = operands.iter().map(|operand| operand.slots.len()).max().unwrap_or(0);
        let component = |index| {
            let mut slots = [operands[0].component(index)?; N];
            for (slot, operand) in slots.iter_mut().zip(&operands) {
                *slot = operand.component(index)?;
            }
            Ok(slots)
        };
        (0..count).map(component).collect()
    }

    pub(super) fn elementwise(
        &mut self,
        operation: Operation,
        ty: Id,
        ids: &[Id],
    ) -> Result<Slots> {
        let width = self.ty(ty)?.width()?;
        match ids.len() {
            1 => self.map::<1>(operation, width, ids),
            2 => self.map::<2>(operation, width, ids),
            _ => self.map::<3>(operation, width, ids),
        }
    }

    pub(super) fn map<const N: usize>(
        &mut self,
        operation: impl Into<Operation>,
        width: Width,
        ids: &[Id],
    ) -> Result<Slots> {
        let operation = operation.into();
        Ok(self.components::<N>(ids)?.iter().map(|c| self.compute(operation, width, c)).collect())
    }

    fn insert_field(&mut self, [base, insert, offset, count]: [Slot; 4]) -> Slot {
        let ones = self.constant(u64::MAX, base.width);
        let low_ones = self.op(Op::BitFieldUExtract, &[ones, offset, count]);
        // An empty field may start at the full width, by which nothing can be shifted.
        let shift = self.op_constant(Op::BitwiseAnd, offset, u64::from(base.width) - 1);
        let [field, moved] = [low_ones, insert].map(|s| self.op(Op::ShiftLeftLogical, &[s, shift]));
        let rest = self.op(Op::Not, &[field]);
        let parts = [[base, rest], [moved, field]].map(|pair| self.op(Op::BitwiseAnd, &pair));
        self.op(Op::BitwiseOr, &parts)
    }

    fn with_high_half(&mut self, op: Op, operands @ [a, b]: [Slot; 2]) -> (Slot, Slot) {
        match op {
            Op::IAddCarry => {
                let sum = self.op(Op::IAdd, &operands);
                (sum, self.op(Op::ULessThan, &[sum, a]))
            }
            Op::ISubBorrow => (self.op(Op::ISub, &operands), self.op(Op::ULessThan, &[a, b])),
            Op::UMulExtended => {
                (self.op(Op::IMul, &operands), self.op(integer::U_HIGH_PRODUCT, &operands))
            }
            _ => (self.op(Op::IMul, &operands), self.op(integer::S_HIGH_PRODUCT, &operands)),
        }
    }
}
