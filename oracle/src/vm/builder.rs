//! Allocates registers and appends steps.

use std::collections::HashMap;

use super::arithmetic::{Kernel, Operation, float};
use super::fault::{Fault, Result};
use super::program::{Builtin, Label, Program, Register, Site, Slot, Step};
use super::value::{Value, Width, mask};

/// The scalars that lowering may handle in all, which bounds its time and memory.
const MAX_WORK: u64 = 1 << 21;

pub fn shape_mismatch() -> Fault {
    Fault::malformed("an operand or the result has the wrong type")
}

#[derive(Default)]
pub struct Builder {
    pub program: Program,
    /// Where the steps being emitted come from.
    pub site: Site,
    work: u64,
    constants: HashMap<u64, Register>,
    /// By register.
    is_constant: Vec<bool>,
}

impl Builder {
    pub fn spend(&mut self, work: u64) -> Result<()> {
        self.work = self.work.saturating_add(work);
        if self.work > MAX_WORK {
            return Err(Fault::unsupported(format!("a module of over {MAX_WORK} scalars")));
        }
        Ok(())
    }

    pub fn emit(&mut self, step: Step) {
        self.work += 1;
        self.program.steps.push(step);
        self.program.sites.push(self.site);
    }

    pub fn new_label(&mut self) -> Label {
        self.program.labels.push(0);
        self.program.labels.len() as Label - 1
    }

    pub fn place(&mut self, label: Label) {
        self.program.labels[label as usize] = self.program.steps.len() as u32;
    }

    /// The first of `count` consecutive registers that steps may write.
    pub fn reserve(&mut self, count: usize) -> Register {
        let first = self.program.registers.len();
        self.program.registers.resize(first + count, Value::undefined(self.site.instruction));
        self.is_constant.resize(first + count, false);
        first as Register
    }

    /// Emits a step that gives one result.
    pub fn produce(&mut self, width: Width, step: impl FnOnce(Register) -> Step) -> Slot {
        let register = self.reserve(1);
        self.emit(step(register));
        Slot { register, width }
    }

    pub fn undefined_scalar(&mut self, width: Width) -> Slot {
        self.fixed(Value::undefined(self.site.instruction), width)
    }

    /// A register that holds `value` from the start.
    pub fn fixed(&mut self, value: Value, width: Width) -> Slot {
        let register = self.reserve(1);
        self.program.registers[register as usize] = value;
        self.is_constant[register as usize] = true;
        Slot { register, width }
    }

    pub fn constant(&mut self, bits: u64, width: Width) -> Slot {
        let bits = bits & mask(width);
        if let Some(&register) = self.constants.get(&bits) {
            return Slot { register, width };
        }
        let slot = self.fixed(Value::exact(bits), width);
        self.constants.insert(bits, slot.register);
        slot
    }

    pub fn float(&mut self, value: f64, width: Width) -> Slot {
        self.constant(float::encode(value, width), width)
    }

    pub fn known(&self, slot: Slot) -> Option<Value> {
        let register = slot.register as usize;
        self.is_constant[register].then(|| self.program.registers[register])
    }

    /// Component `index` of a built-in input.
    pub fn builtin(&mut self, builtin: Builtin, index: u32) -> Slot {
        self.program.uses_subgroups |= builtin >= Builtin::SubgroupSize;
        let found = self.program.builtins.iter().find(|(other, _)| *other == builtin);
        let first = found.map(|&(_, first)| first).unwrap_or_else(|| {
            let first = self.reserve(4);
            self.program.builtins.push((builtin, first));
            first
        });
        Slot { register: first + index, width: 32 }
    }

    /// Applies an operation to between one and three operands, at once if they are constants.
    pub fn compute(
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
    pub fn op(&mut self, operation: impl Into<Operation>, operands: &[Slot]) -> Slot {
        self.compute(operation, operands[0].width, operands)
    }

    pub fn op_constant(&mut self, op: impl Into<Operation>, left: Slot, right: u64) -> Slot {
        let right = self.constant(right, left.width);
        self.op(op, &[left, right])
    }

    pub fn compare(&mut self, op: impl Into<Operation>, left: Slot, right: Slot) -> Slot {
        self.compute(op, 1, &[left, right])
    }

    pub fn compare_constant(&mut self, op: impl Into<Operation>, left: Slot, right: u64) -> Slot {
        let right = self.constant(right, left.width);
        self.compare(op, left, right)
    }

    pub fn fold(&mut self, op: impl Into<Operation>, slots: &[Slot]) -> Result<Slot> {
        let op = op.into();
        slots.iter().copied().reduce(|a, b| self.op(op, &[a, b])).ok_or_else(shape_mismatch)
    }

    pub fn select(&mut self, condition: Slot, when_true: Slot, when_false: Slot) -> Slot {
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

    pub fn assign(&mut self, to: &[Slot], from: &[Slot]) -> Result<()> {
        if to.len() != from.len() {
            return Err(shape_mismatch());
        }
        for (to, from) in to.iter().zip(from) {
            self.emit(Step::Move { to: to.register, from: from.register });
        }
        Ok(())
    }

    /// The present value of a register that will change.
    pub fn copy(&mut self, from: Slot) -> Slot {
        self.produce(from.width, |to| Step::Move { to, from: from.register })
    }
}
