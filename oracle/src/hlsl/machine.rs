//! The state of a dispatch, and the loops over lanes that every operation is built from.

use hlslsmith_hlsl::diagnostic::Diagnostic;
use hlslsmith_hlsl::syntax::Node;
use hlslsmith_hlsl::typed::{Checked, Slot, Storage};

use super::buffer::Buffer;
use super::lanes::Lanes;
use super::number::{Cell, Computed};
use super::place::Place;
use super::race::{Phases, Shadows};
use super::rules::Rules;
use super::sequencing::Sequencing;
use super::stack::{MAX_CELLS, Stack, Value};
use super::wave::Waves;
use super::{Options, Reason, Trace, Undefined};

/// Of statements, expressions and calls together. It keeps the native stack small.
const MAX_DEPTH: usize = 300;

/// What ends a whole group. One lane's fault only takes it out of [`Machine::active`].
#[derive(Debug)]
pub enum Halt {
    /// The group needs a lane that has faulted.
    LaneMissing,
    OverBudget,
    Refused(Box<Diagnostic>),
}

impl From<Diagnostic> for Halt {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Refused(Box::new(diagnostic))
    }
}

pub type Run<T = ()> = Result<T, Halt>;

pub struct Machine<'a> {
    pub program: &'a Checked,
    pub options: Options,
    pub rules: Rules,
    pub faults: Vec<Undefined>,
    pub steps: u64,
    pub loop_iterations: u64,
    pub trace: Option<Trace>,

    pub stack: Stack,
    pub buffers: Vec<Buffer>,
    /// For each resource of the program, its indices into `buffers`.
    pub handles: Vec<Value>,
    pub statics: Value,
    pub shared: Value,
    pub shared_shadows: Shadows,
    pub phases: Phases,
    pub sequencing: Sequencing,
    pub waves: Waves,

    pub group: u32,
    pub group_size: usize,
    /// The lanes that have not faulted.
    pub alive: Lanes,
    pub active: Lanes,
    pub frame: Frame<'a>,
    pub depth: usize,
}

/// The running function.
#[derive(Default)]
pub struct Frame<'a> {
    pub locals: Value,
    pub result: Value,
    pub this: Option<Place<'a>>,
    /// Lanes that wait at the end of the function, of a loop or switch, and of a loop's body.
    pub returned: Lanes,
    pub broke: Lanes,
    pub continued: Lanes,
}

impl Machine<'_> {
    pub fn invocation(&self, lane: usize) -> u32 {
        self.group * self.group_size as u32 + lane as u32
    }

    pub fn variable(&self, slot: Slot, width: usize) -> Value {
        let storage = match slot.storage {
            Storage::Local => self.frame.locals,
            Storage::Static => self.statics,
            Storage::Shared => self.shared,
        };
        storage.part(slot.offset, width)
    }

    /// Room for a value in every lane.
    pub fn allocate(&mut self, width: usize) -> Run<Value> {
        self.allocate_for(width, self.group_size)
    }

    pub fn allocate_for(&mut self, width: usize, lanes: usize) -> Run<Value> {
        self.charge_for_copying(width);
        self.stack.push(width, lanes).ok_or_else(|| {
            let message = format!("more than {MAX_CELLS} scalars in the variables of one group");
            Diagnostic::unsupported(message, None).into()
        })
    }

    /// Without this, a loop that copies large arrays would outlast any budget of statements.
    fn charge_for_copying(&mut self, width: usize) {
        const COMPONENTS_PER_STEP: usize = 64;
        self.steps += (width / COMPONENTS_PER_STEP * self.group_size) as u64;
    }

    pub fn check_budget(&self) -> Run {
        let within = self.steps <= self.options.max_steps
            && self.loop_iterations <= self.options.max_loop_iterations;
        if within { Ok(()) } else { Err(Halt::OverBudget) }
    }

    /// Runs the body of a node, one level deeper.
    #[inline]
    pub fn enter<T>(&mut self, node: Node, body: impl FnOnce(&mut Self) -> Run<T>) -> Run<T> {
        if self.depth == MAX_DEPTH {
            let message = format!("calls, statements and expressions nested over {MAX_DEPTH} deep");
            return Err(Diagnostic::unsupported(message, node.span).into());
        }
        if let Some(trace) = self.trace.as_mut().filter(|_| !self.active.is_empty()) {
            trace.reach(node.id);
        }
        self.depth += 1;
        let result = body(self);
        self.depth -= 1;
        result
    }

    #[cold]
    pub fn fault(&mut self, lane: usize, node: Node, reason: Reason) {
        self.faults.push(Undefined { reason, node, invocation: self.invocation(lane) });
        self.active.remove(lane);
        self.alive.remove(lane);
    }

    pub fn fault_all(&mut self, node: Node, reason: Reason) {
        self.active.iter().for_each(|lane| self.fault(lane, node, reason));
    }

    /// Faults the active lanes unless the rule holds or the mode excuses it.
    pub fn require_of_all(&mut self, node: Node, holds: bool, otherwise: Reason) {
        if let Err(reason) = self.rules.require(holds, otherwise) {
            self.fault_all(node, reason);
        }
    }

    /// Checks that the whole group is here, for an operation that involves it.
    pub fn gather(&mut self, node: Node, otherwise: Reason) -> Run {
        // What the others would go on to do says nothing about their own inputs.
        if self.alive.len() < self.group_size as u64 {
            return Err(Halt::LaneMissing);
        }
        self.require_of_all(node, self.active == self.alive, otherwise);
        Ok(())
    }

    #[inline]
    pub fn for_each_lane(
        &mut self,
        node: Node,
        mut act: impl FnMut(&mut Self, usize) -> Result<(), Reason>,
    ) {
        for lane in self.active.iter() {
            if let Err(reason) = act(self, lane) {
                self.fault(lane, node, reason);
            }
        }
    }

    /// Makes a value from `component(machine, lane, index)`. If that depends only on `uniform`
    /// values, it is computed once.
    #[inline]
    pub fn build(
        &mut self,
        node: Node,
        width: usize,
        uniform: bool,
        mut component: impl FnMut(&mut Self, usize, usize) -> Computed,
    ) -> Run<Value> {
        let value = self.allocate_for(width, if uniform { 1 } else { self.group_size })?;
        let mut fill = |machine: &mut Self, lane| {
            for index in 0..width {
                let cell = component(machine, lane, index)?;
                machine.stack.set(value, lane, index, cell);
            }
            Ok(())
        };
        if !uniform {
            self.for_each_lane(node, fill);
        } else if let Some(Err(reason)) = self.active.iter().next().map(|lane| fill(self, lane)) {
            self.fault_all(node, reason);
        }
        Ok(value)
    }

    /// Applies an operation to the corresponding components of values of one width.
    #[inline]
    pub fn elementwise<const N: usize>(
        &mut self,
        node: Node,
        operands: [Value; N],
        mut operation: impl FnMut(&mut Rules, [Cell; N]) -> Computed,
    ) -> Run<Value> {
        let uniform = operands.iter().all(|operand| operand.is_uniform());
        self.build(node, operands[0].width, uniform, |machine, lane, index| {
            let cells = operands.map(|operand| machine.stack.get(operand, lane, index));
            operation(&mut machine.rules, cells)
        })
    }

    pub fn copy(&mut self, from: Value, to: Value) {
        self.active.iter().for_each(|lane| self.stack.copy(from, to, lane));
    }

    pub fn fill(&mut self, value: Value, cell: Cell) {
        self.charge_for_copying(value.width);
        self.active.iter().for_each(|lane| self.stack.fill(value, lane, cell));
    }

    /// Leaves active the lanes in which `condition` holds, and returns the others.
    pub fn keep_where(&mut self, condition: Value) -> Lanes {
        let others = self.active.filter(|lane| !self.stack.get(condition, lane, 0).is_true());
        self.active = self.active - others;
        others
    }
}
