//! Allocates registers and appends steps.

use std::rc::Rc;

use rspirv::spirv::{BuiltIn, Op};

use super::types::{MatrixLayout, Type};
use super::{Lowering, Slots, shape_mismatch};
use crate::spirv::arithmetic::{Kernel, Operation, float};
use crate::spirv::binary::Id;
use crate::spirv::fault::{Fault, Result};
use crate::spirv::program::{Label, Register, Slot, Space, Step};
use crate::spirv::value::{Value, Width, mask};

impl Lowering<'_> {
    pub(super) fn emit(&mut self, step: Step) {
        self.work += 1;
        self.program.steps.push(step);
        self.program.sites.push(self.site);
    }

    pub(super) fn new_label(&mut self) -> Label {
        self.program.labels.push(0);
        self.program.labels.len() as Label - 1
    }

    pub(super) fn place(&mut self, label: Label) {
        self.program.labels[label as usize] = self.program.steps.len() as u32;
    }

    /// The first of `count` consecutive registers that steps may write.
    pub(super) fn reserve(&mut self, count: usize) -> Register {
        let first = self.program.registers.len();
        self.program.registers.resize(first + count, Value::undefined(self.site.instruction));
        self.is_constant.resize(first + count, false);
        first as Register
    }

    /// Emits a step that gives one result.
    pub(super) fn produce(&mut self, width: Width, step: impl FnOnce(Register) -> Step) -> Slot {
        let register = self.reserve(1);
        self.emit(step(register));
        Slot { register, width }
    }

    /// A slot for each scalar of `ty`, made from the scalar's width.
    pub(super) fn slots_of(
        &mut self,
        ty: &Rc<Type>,
        mut make: impl FnMut(&mut Self, Width) -> Slot,
    ) -> Result<Slots> {
        let leaves = self.leaves(ty, Space::Registers, MatrixLayout::default())?;
        leaves.iter().map(|leaf| Ok(make(self, leaf.ty.width()?))).collect()
    }

    pub(super) fn fresh(&mut self, ty: &Rc<Type>) -> Result<Slots> {
        self.slots_of(ty, |this, width| Slot { register: this.reserve(1), width })
    }

    pub(super) fn undefined(&mut self, ty: &Rc<Type>) -> Result<Slots> {
        let Slot { register, .. } = self.undefined_scalar(1);
        self.slots_of(ty, |_, width| Slot { register, width })
    }

    pub(super) fn undefined_scalar(&mut self, width: Width) -> Slot {
        self.fixed(Value::undefined(self.site.instruction), width)
    }

    /// A register that holds `value` from the start.
    pub(super) fn fixed(&mut self, value: Value, width: Width) -> Slot {
        let register = self.reserve(1);
        self.program.registers[register as usize] = value;
        self.is_constant[register as usize] = true;
        Slot { register, width }
    }

    pub(super) fn constant(&mut self, bits: u64, width: Width) -> Slot {
        let bits = bits & mask(width);
        if let Some(&register) = self.constants.get(&bits) {
            return Slot { register, width };
        }
        let slot = self.fixed(Value::exact(bits), width);
        self.constants.insert(bits, slot.register);
        slot
    }

    pub(super) fn float(&mut self, value: f64, width: Width) -> Slot {
        self.constant(float::encode(value, width), width)
    }

    pub(super) fn known(&self, slot: Slot) -> Option<Value> {
        let register = slot.register as usize;
        self.is_constant[register].then(|| self.program.registers[register])
    }

    pub(super) fn constant_word(&mut self, id: Id) -> Result<u32> {
        let slot = self.value(id)?.component(0)?;
        let word = self.known(slot).and_then(|value| u32::try_from(value.bits).ok());
        word.ok_or_else(|| Fault::malformed(format!("%{id} is not a constant of 32 bits")))
    }

    /// Component `index` of a built-in input.
    pub(super) fn builtin(&mut self, builtin: BuiltIn, index: u32) -> Slot {
        self.program.uses_subgroups |= format!("{builtin:?}").contains("Subgroup");
        let found = self.program.builtins.iter().find(|(other, _)| *other == builtin);
        let first = found.map(|&(_, first)| first).unwrap_or_else(|| {
            let first = self.reserve(4);
            self.program.builtins.push((builtin, first));
            first
        });
        Slot { register: first + index, width: 32 }
    }

    /// Applies an operation to between one and three operands, at once if they are constants.
    pub(super) fn compute(
        &mut self,
        operation: impl Into<Operation>,
        result_width: Width,
        operands: &[Slot],
    ) -> Slot {
        let operands = [0, 1, 2].map(|index| *operands.get(index).unwrap_or(&operands[0]));
        let kernel = Kernel { operation: operation.into(), width: operands[0].width, result_width };
        if let [Some(a), Some(b), Some(c)] = operands.map(|slot| self.known(slot)) {
            return self.fixed(kernel.apply([&a, &b, &c], self.site.instruction), result_width);
        }
        let operands = operands.map(|slot| slot.register);
        self.produce(result_width, |to| Step::Compute { to, kernel, operands })
    }

    /// An operation whose result is as wide as its first operand.
    pub(super) fn op(&mut self, operation: impl Into<Operation>, operands: &[Slot]) -> Slot {
        self.compute(operation, operands[0].width, operands)
    }

    pub(super) fn op_constant(&mut self, op: Op, left: Slot, right: u64) -> Slot {
        let right = self.constant(right, left.width);
        self.op(op, &[left, right])
    }

    pub(super) fn compare(&mut self, op: Op, left: Slot, right: Slot) -> Slot {
        self.compute(op, 1, &[left, right])
    }

    pub(super) fn compare_constant(&mut self, op: Op, left: Slot, right: u64) -> Slot {
        let right = self.constant(right, left.width);
        self.compare(op, left, right)
    }

    pub(super) fn fold(&mut self, op: Op, slots: &[Slot]) -> Result<Slot> {
        slots.iter().copied().reduce(|a, b| self.op(op, &[a, b])).ok_or_else(shape_mismatch)
    }

    pub(super) fn select(&mut self, condition: Slot, when_true: Slot, when_false: Slot) -> Slot {
        if let Some(known) = self.known(condition).filter(|c| *c == Value::exact(c.bits)) {
            return if known.bits != 0 { when_true } else { when_false };
        }
        self.produce(when_true.width, |to| Step::Select {
            to,
            condition: condition.register,
            when_true: when_true.register,
            when_false: when_false.register,
        })
    }

    pub(super) fn assign(&mut self, to: &[Slot], from: &[Slot]) -> Result<()> {
        if to.len() != from.len() {
            return Err(shape_mismatch());
        }
        for (to, from) in to.iter().zip(from) {
            self.emit(Step::Move { to: to.register, from: from.register });
        }
        Ok(())
    }

    /// The present value of a register that will change.
    pub(super) fn copy(&mut self, from: Slot) -> Slot {
        self.produce(from.width, |to| Step::Move { to, from: from.register })
    }
}
