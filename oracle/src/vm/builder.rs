//! Allocates registers and appends steps.

use std::collections::{HashMap, HashSet};
use std::ops::DerefMut;

use super::arithmetic::{Kernel, Operation, float, integer};
use super::fault::{Fault, Result};
use super::program::{Builtin, Label, Program, Register, Site, Slot, Step};
use super::value::{Value, Width, mask};

/// The scalars that lowering may handle in all, which bounds its time and memory.
const MAX_WORK: u64 = 1 << 21;
const MAX_GROUP_INVOCATIONS: u64 = 2048;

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

    pub fn check_group_size(&self) -> Result<()> {
        match self.program.group_size.iter().fold(1u64, |n, &side| n.saturating_mul(side.into())) {
            0 => Err(Fault::malformed("the entry point has no group size")),
            1..=MAX_GROUP_INVOCATIONS => Ok(()),
            count => Err(Fault::unsupported(format!("a group of {count} invocations"))),
        }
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
        self.work += 1;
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

    pub fn pick(&mut self, choices: &[Slot], index: Slot, otherwise: Slot) -> Slot {
        let reachable = choices.iter().zip(0..=mask(index.width));
        reachable.fold(otherwise, |rest, (&choice, position)| {
            let chosen = self.compare_constant(integer::EQUAL, index, position);
            self.select(chosen, choice, rest)
        })
    }

    /// The same bits, least significant first, in scalars of another width. Zeros fill the last.
    pub fn regroup(&mut self, slots: &[Slot], from: Width, to: Width) -> Result<Vec<Slot>> {
        if from == to {
            return Ok(slots.to_vec());
        }
        let (old, new) = (usize::from(from), usize::from(to));
        let regrouped = |start: usize| {
            let overlapping = slots.iter().enumerate().take((start + new).div_ceil(old));
            let place = |(index, &slot): (usize, &Slot)| {
                let dropped = start.saturating_sub(index * old) as u64;
                let rest = self.shift(integer::U_SHIFT_RIGHT, slot, dropped);
                let part = self.compute(integer::U_CONVERT, to, &[rest]);
                self.shift(integer::SHIFT_LEFT, part, (index * old).saturating_sub(start) as u64)
            };
            let parts: Vec<_> = overlapping.skip(start / old).map(place).collect();
            self.fold(integer::OR, &parts)
        };
        (0..slots.len() * old).step_by(new).map(regrouped).collect()
    }

    fn shift(&mut self, operation: Operation, value: Slot, by: u64) -> Slot {
        if by == 0 { value } else { self.op_constant(operation, value, by) }
    }

    pub fn freeze(&mut self, from: Slot, fill: u64) -> Slot {
        let fill = fill & mask(from.width);
        match self.known(from) {
            Some(value) => self.fixed(value.frozen(fill), from.width),
            None => self.produce(from.width, |to| Step::Freeze { to, from: from.register, fill }),
        }
    }

    /// The bits of a constant that is defined.
    pub fn known_bits(&self, slot: Slot) -> Option<u64> {
        self.known(slot)
            .filter(|value| value.is_defined() && !value.inexact)
            .map(|value| value.bits)
    }

    /// Runs the steps of `body` only if the condition holds. Its results, which have the widths of
    /// `otherwise`, are then given in their place.
    pub fn when<L: DerefMut<Target = Self>>(
        code: &mut L,
        condition: Slot,
        otherwise: &[Slot],
        body: impl FnOnce(&mut L) -> Result<Vec<Slot>>,
    ) -> Result<Vec<Slot>> {
        if let Some(known) = code.known_bits(condition) {
            return if known != 0 { body(code) } else { Ok(otherwise.to_vec()) };
        }
        let results: Vec<_> = otherwise.iter().map(|&slot| code.copy(slot)).collect();
        let (when_true, when_false) = (code.new_label(), code.new_label());
        code.emit(Step::Branch { condition: condition.register, when_true, when_false });
        code.place(when_true);
        let given = body(code)?;
        code.assign(&results, &given)?;
        code.place(when_false);
        Ok(results)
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

    /// As the phis of a block take their values: one that feeds another is saved first.
    pub fn assign_at_once(&mut self, to: &[Slot], mut from: Vec<Slot>) -> Result<()> {
        let written: HashSet<_> = to.iter().map(|slot| slot.register).collect();
        for slot in from.iter_mut().filter(|slot| written.contains(&slot.register)) {
            *slot = self.copy(*slot);
        }
        self.assign(to, &from)
    }

    /// The present value of a register that will change.
    pub fn copy(&mut self, from: Slot) -> Slot {
        self.produce(from.width, |to| Step::Move { to, from: from.register })
    }
}
