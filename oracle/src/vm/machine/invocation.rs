//! One invocation, and the loop that takes its steps.

use super::Machine;
use super::builtin::Coordinates;
use super::race::Author;
use super::watchdog::Watchdog;
use crate::vm::fault::{Fault, FaultKind, Result};
use crate::vm::object;
use crate::vm::program::{Access, Label, Place, Program, Register, Slot, Space, Step};
use crate::vm::value::{Value, address, mask, sign_bit};

pub struct Invocation {
    pub coordinates: Coordinates,
    pub state: State,
    /// The index of the step to take, or of the one being waited at.
    pub next: usize,
    /// Empty before the first step and after the last.
    pub registers: Vec<Value>,
    /// The `Call` steps in progress.
    pub calls: Vec<usize>,
    /// For each loop, the back edges taken since it was entered.
    iterations: Vec<u32>,
    back_edges: u64,
    steps: u64,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Ready,
    /// At a barrier or a subgroup operation. The position lists, from the outside in, each call and
    /// loop in progress and then the step, as a step index and an iteration. Invocations at equal
    /// positions are converged, and a lesser position comes earlier.
    Waiting(Vec<(u32, u32)>),
    Ended,
}

impl Invocation {
    pub fn new(coordinates: Coordinates) -> Self {
        Self {
            coordinates,
            state: State::Ready,
            next: 0,
            registers: Vec::new(),
            calls: Vec::new(),
            iterations: Vec::new(),
            back_edges: 0,
            steps: 0,
        }
    }

    /// Moves past the step that it was waiting at.
    pub fn resume(&mut self) {
        self.next += 1;
        self.state = State::Ready;
    }

    /// Whether it waits at the same barrier as another that waits.
    pub fn meets(&self, waiting: &Self, program: &Program) -> bool {
        let is_there = || (self.next, &self.calls) == (waiting.next, &waiting.calls);
        self.state == waiting.state || (program.guessed_loops && is_there())
    }

    pub fn get(&self, register: Register) -> &Value {
        &self.registers[register as usize]
    }

    fn set(&mut self, register: Register, value: Value) {
        self.registers[register as usize] = value;
    }

    fn wait(&mut self, program: &Program) {
        let mut position = Vec::new();
        for &step in [self.next].iter().chain(self.calls.iter().rev()) {
            position.push((step as u32, 0));
            let mut enclosing = program.sites[step].innermost_loop;
            while let Some(index) = enclosing {
                let outer = &program.loops[index as usize];
                position.push((outer.start, self.iterations[index as usize]));
                enclosing = outer.parent;
            }
        }
        position.reverse();
        self.steps += position.len() as u64;
        self.state = State::Waiting(position);
    }
}

impl Machine<'_> {
    /// Runs `it` until it ends or must wait.
    pub(super) fn run(&mut self, it: &mut Invocation) -> Result<()> {
        if it.next == 0 {
            self.start(it)?;
        }
        let before = it.steps;
        let left = self.options.max_steps.saturating_sub(self.steps);
        self.take_steps(it, self.options.max_invocation_steps.min(before.saturating_add(left)))?;
        self.steps += it.steps - before;
        if it.state == State::Ended {
            self.loop_iterations += it.back_edges;
            self.spare_registers.push(std::mem::take(&mut it.registers));
            it.iterations = Vec::new();
        }
        Ok(())
    }

    fn start(&mut self, it: &mut Invocation) -> Result<()> {
        it.registers = self.take_registers()?;
        it.iterations = vec![0; self.program.loops.len()];
        self.steps += it.iterations.len() as u64;
        for &(builtin, first) in &self.program.builtins {
            for (register, word) in (first..).zip(it.coordinates.builtin(builtin)) {
                it.set(register, Value::exact(word.into()));
            }
        }
        Ok(())
    }

    fn take_steps(&mut self, it: &mut Invocation, limit: u64) -> Result<()> {
        let program = self.program;
        let mut watchdog = Watchdog::default();
        loop {
            it.steps += 1;
            if it.steps > limit {
                let detail = format!("it had taken {limit} steps");
                return Err(Fault::new(FaultKind::StepBudget, detail));
            }
            let instruction = program.sites[it.next].instruction;
            match program.steps[it.next] {
                Step::Move { to, from } => it.set(to, *it.get(from)),
                Step::Compute { to, ref kernel, operands: [a, b, c] } => {
                    it.set(to, kernel.apply([it.get(a), it.get(b), it.get(c)], instruction));
                }
                Step::Select { to, condition, when_true, when_false } => {
                    it.set(to, it.get(condition).select(it.get(when_true), it.get(when_false)));
                }
                Step::Index { to, base, index, ref subscript } => {
                    it.set(to, subscript.apply(it.get(base), it.get(index), instruction));
                }
                Step::Undefine { first, count } => {
                    it.registers[first as usize..][..count as usize]
                        .fill(Value::undefined(instruction));
                    it.steps += u64::from(count / 8);
                }
                Step::Offset { to, base, distance, within } => {
                    let operands = [it.get(base), it.get(distance)];
                    it.set(to, object::offset(&program.objects, operands, within, instruction));
                }
                Step::Freeze { to, from, fill } => it.set(to, it.get(from).frozen(fill)),
                Step::Require { condition, kind, detail } => match it.get(condition) {
                    value if value.poison => return Err(self.caused_by(kind, value)),
                    value if value.is_defined() && value.bits == 0 && !value.inexact => {
                        return Err(Fault::new(kind, detail));
                    }
                    _ => {}
                },
                Step::CheckDivision { dividend, divisor, signed } => {
                    self.check_division(it, dividend, divisor, signed)?;
                }
                Step::Load { to, place, access } => {
                    let loaded = self.load(it, place, access);
                    let value = self.robustly(loaded, it)?;
                    it.set(to, value);
                }
                Step::Store { from, place, access } => self.store(it, from, place, access)?,
                Step::ArrayLength { to, pointer, stride } => {
                    let address = self.address(it, pointer)?;
                    let bytes = match object::find(&program.objects, address) {
                        Some(object) => object.size.saturating_sub(address as u32).into(),
                        None => self.memory.bytes_after(address)?,
                    };
                    it.set(to, Value::exact(bytes / u64::from(stride)));
                }
                Step::TexelCount { to, image } => {
                    let image = self.address(it, image)?;
                    it.set(to, Value::exact(self.memory.texels(image)?.length.into()));
                }
                Step::TexelAddress { to, image, index } => {
                    let address = self.address(it, image)?;
                    let mut texels = self.memory.texels(address)?;
                    texels.index_width = index.width;
                    it.set(to, texels.apply(it.get(image), it.get(index.register), instruction));
                }
                Step::ReadTexel { to, channel } => {
                    let loaded = self
                        .address(it, channel.texel)
                        .and_then(|texel| self.memory.read_texel(texel, channel, self.author(it)));
                    it.set(to, self.robustly(loaded, it)?);
                }
                Step::WriteTexel { from, channel } => {
                    let texel = self.address(it, channel.texel)?;
                    let (value, author) = (it.get(from), self.author(it));
                    self.latitude.inexact_floats |=
                        self.memory.write_texel(texel, channel, value, author)?.inexact;
                }
                Step::EnterLoop(index) => it.iterations[index as usize] = 0,
                Step::RepeatLoop(index) => {
                    let count = &mut it.iterations[index as usize];
                    *count = count.wrapping_add(1);
                    it.back_edges += 1;
                    watchdog.check(it, self.memory.changes)?;
                }
                Step::Jump(label) => {
                    self.jump(it, label);
                    continue;
                }
                Step::Branch { condition, when_true, when_false } => {
                    let taken = self.decision(it, condition, FaultKind::UndefinedBranch)? != 0;
                    self.jump(it, if taken { when_true } else { when_false });
                    continue;
                }
                Step::Switch { selector, ref cases, default } => {
                    let selector = self.decision(it, selector, FaultKind::UndefinedBranch)?;
                    let case = cases.binary_search_by_key(&selector, |case| case.0);
                    self.jump(it, case.map_or(default, |case| cases[case].1));
                    continue;
                }
                Step::Call(label) => {
                    if it.calls.len() > program.function_count {
                        return Err(Fault::malformed("a function calls itself"));
                    }
                    it.calls.push(it.next);
                    self.jump(it, label);
                    continue;
                }
                Step::Return => {
                    let Some(call) = it.calls.pop() else {
                        it.state = State::Ended;
                        return Ok(());
                    };
                    it.next = call;
                }
                Step::Unreachable => return Err(FaultKind::Unreachable.into()),
                Step::Fence(memories) => self.memory.races.pass_fence(memories),
                Step::Barrier(_) | Step::Subgroup { .. } => {
                    it.wait(program);
                    return Ok(());
                }
            }
            it.next += 1;
        }
    }

    fn jump(&self, it: &mut Invocation, label: Label) {
        it.next = self.program.labels[label as usize] as usize;
    }

    fn author(&self, it: &Invocation) -> Author {
        let instruction = self.program.sites[it.next].instruction;
        Author { index: it.coordinates.index, global: it.coordinates.global(), instruction }
    }

    /// The bits of a value that steers the invocation, and so must be defined.
    #[inline]
    fn decision(&mut self, it: &Invocation, register: Register, kind: FaultKind) -> Result<u64> {
        let value = it.get(register);
        if !value.is_defined() {
            return Err(self.caused_by(kind, value));
        }
        self.has_unbounded_error |= value.inexact;
        Ok(value.bits)
    }

    #[inline]
    fn address(&mut self, it: &Invocation, pointer: Register) -> Result<u64> {
        match self.decision(it, pointer, FaultKind::UndefinedAddress)? {
            address::STRAY => Err(self.caused_by(FaultKind::OutOfRange, it.get(pointer))),
            address => Ok(address),
        }
    }

    #[inline]
    fn robustly(&self, loaded: Result<Value>, it: &Invocation) -> Result<Value> {
        match loaded {
            Err(fault) if self.options.robust_loads && fault.kind == FaultKind::OutOfRange => {
                Ok(Value::undefined(self.author(it).instruction))
            }
            loaded => loaded,
        }
    }

    fn load(&mut self, it: &Invocation, place: Place, access: Access) -> Result<Value> {
        let address = self.address(it, place.pointer)?.saturating_add(place.offset.into());
        match place.space {
            Space::Registers => {
                Ok(*it.registers.get(address as usize).ok_or(FaultKind::OutOfRange)?)
            }
            Space::Workgroup => self.memory.read_shared(address, access, self.author(it)),
            Space::Any if let Some(object) = object::find(&self.program.objects, address) => {
                let mut value = Value::default();
                for (index, cell) in object.cells(address, place.width)?.enumerate() {
                    let byte = match object.space {
                        Space::Registers => it.registers[cell],
                        _ => self.memory.read_shared(cell as u64, access, self.author(it))?,
                    };
                    value = object::with_byte(&value, &byte, index, usize::from(place.width / 8));
                }
                Ok(value)
            }
            Space::Buffer | Space::Any => {
                self.memory.read(address, place.width, access, self.author(it))
            }
        }
    }

    fn store(
        &mut self,
        it: &mut Invocation,
        from: Register,
        place: Place,
        access: Access,
    ) -> Result<()> {
        let address = self.address(it, place.pointer)?.saturating_add(place.offset.into());
        let value = *it.get(from);
        match place.space {
            Space::Registers => {
                *it.registers.get_mut(address as usize).ok_or(FaultKind::OutOfRange)? = value;
                Ok(())
            }
            Space::Workgroup => self.memory.write_shared(address, &value, access, self.author(it)),
            Space::Any if let Some(object) = object::find(&self.program.objects, address) => {
                if object.is_constant {
                    return Err(Fault::new(FaultKind::OutOfRange, "a store to a constant"));
                }
                for (index, cell) in object.cells(address, place.width)?.enumerate() {
                    let byte = object::byte(&value, index, usize::from(place.width / 8));
                    match object.space {
                        Space::Registers => it.registers[cell] = byte,
                        _ => {
                            self.memory.write_shared(cell as u64, &byte, access, self.author(it))?
                        }
                    }
                }
                Ok(())
            }
            Space::Buffer | Space::Any => {
                self.latitude.inexact_floats |= value.inexact;
                self.memory.write(address, place.width, &value, access, self.author(it))
            }
        }
    }

    fn check_division(
        &self,
        it: &Invocation,
        dividend: Register,
        Slot { register, width }: Slot,
        signed: bool,
    ) -> Result<()> {
        let (dividend, divisor) = (it.get(dividend), it.get(register));
        // Optimisers leave the unused lanes of a divisor undefined. Such a lane's quotient is
        // undefined in turn, which is a fault if anything depends on it.
        if divisor.poison || (divisor.is_defined() && divisor.bits == 0) {
            return Err(FaultKind::DivisionByZero.into());
        }
        let is = |value: &Value, bits| value.is_defined() && value.bits == bits;
        if signed && is(dividend, sign_bit(width)) && is(divisor, mask(width)) {
            return Err(FaultKind::DivisionOverflow.into());
        }
        Ok(())
    }
}
