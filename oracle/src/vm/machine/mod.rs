//! Runs a lowered program: groups one after another, and in a group each invocation until it ends
//! or must wait for others.

mod builtin;
mod invocation;
mod memory;
mod race;
mod subgroup;
mod watchdog;

use hlslsmith_hlsl::case::Pipeline;

use super::fault::{Fault, FaultKind, Result};
use super::program::{Program, Step};
use super::tolerance::Tolerance;
use super::value::Value;
use super::{Describe, Execution, Latitude, Options};
use builtin::Coordinates;
use invocation::{Invocation, State};
use memory::Memory;
use race::Races;

/// The registers of all invocations that are waiting at once: about 200 MB.
const MAX_LIVE_REGISTERS: usize = 1 << 23;

struct Machine<'a> {
    describe: Describe<'a>,
    program: &'a Program,
    options: &'a Options,
    memory: Memory,
    /// The registers of invocations that have ended. They need no reset, since a valid module
    /// writes each one before it reads it.
    spare_registers: Vec<Vec<Value>>,
    allocated_registers: usize,
    steps: u64,
    loop_iterations: u64,
    latitude: Latitude,
    /// Whether an inexact value may have had any effect at all.
    has_unbounded_error: bool,
    /// The instruction that made the value at which the run stopped.
    culprit: Option<u32>,
}

pub fn dispatch(
    program: &Program,
    describe: Describe,
    pipeline: &Pipeline,
    options: &Options,
) -> Result<Execution> {
    let machine = |races| Machine {
        describe,
        program,
        options,
        memory: Memory::new(pipeline, races),
        spare_registers: Vec::new(),
        allocated_registers: 0,
        steps: 0,
        loop_iterations: 0,
        latitude: Latitude::default(),
        has_unbounded_error: program.relaxed_precision,
        culprit: None,
    };
    let mut first = machine(Races::default());
    let mut execution = first.run_groups(pipeline)?;
    let races = std::mem::take(&mut first.memory.races);
    drop(first);
    let race = |instruction, detail: String| {
        Fault::new(FaultKind::DataRace, detail).at(describe(instruction))
    };
    if let Some(author) = races.overwrite {
        let detail = "another invocation stores there too, and nothing orders the two";
        let invocation = Some(author.global);
        execution.race = Some(Fault { invocation, ..race(author.instruction, detail.into()) });
    } else if let Some(mut second) = races.for_second_run().map(machine)
        && let Err(Fault { instruction: Some(user), .. }) = second.run_groups(pipeline)
        && let Some(load) = second.culprit
    {
        let detail = format!(
            "another invocation changes what it loads, nothing orders the two, and `{user}` depends on it"
        );
        execution.race = Some(race(load, detail));
    }
    Ok(execution)
}

impl Machine<'_> {
    fn run_groups(&mut self, pipeline: &Pipeline) -> Result<Execution> {
        for group in builtin::grid(pipeline.group_count) {
            self.run_group(group, pipeline.group_count)?;
        }
        self.finish(pipeline)
    }

    fn run_group(&mut self, group: [u32; 3], group_count: [u32; 3]) -> Result<()> {
        let Program { group_size, shared, .. } = self.program;
        let subgroup_size = self.options.subgroup_size;
        self.memory.start_group(shared);
        self.steps += shared.len() as u64;
        let mut locals: Vec<_> = builtin::grid(*group_size).collect();
        if self.program.square_quads {
            locals.sort_by_key(|&[x, y, z]| (z, y / 2, x / 2));
        }
        let mut invocations: Vec<_> = locals
            .into_iter()
            .zip(0..)
            .map(|(local, index)| {
                let group_size = *group_size;
                Coordinates { group, group_count, local, group_size, index, subgroup_size }
            })
            .map(Invocation::new)
            .collect();
        loop {
            for lanes in invocations.chunks_mut(subgroup_size as usize) {
                self.run_subgroup(lanes)?;
            }
            let Some(waiting) = invocations.iter().find(|i| i.state != State::Ended) else {
                return Ok(());
            };
            if let Some(absent) =
                invocations.iter().find(|other| !other.meets(waiting, self.program))
            {
                let [x, y, z] = absent.coordinates.global();
                let detail = format!("invocation ({x}, {y}, {z}) is elsewhere");
                return Err(self.locate(Fault::new(FaultKind::DivergentBarrier, detail), waiting));
            }
            if let Step::Barrier(memories) = self.program.steps[waiting.next] {
                self.memory.races.pass_barrier(memories);
            }
            invocations.iter_mut().for_each(Invocation::resume);
        }
    }

    /// Runs the lanes until each has ended or the earliest is at a barrier.
    ///
    /// Always serving the earliest position lets lanes catch up with those that wait beyond a merge
    /// block, which is maximal reconvergence.
    fn run_subgroup(&mut self, lanes: &mut [Invocation]) -> Result<()> {
        loop {
            for lane in lanes.iter_mut().filter(|lane| lane.state == State::Ready) {
                self.run(lane).map_err(|fault| self.locate(fault, lane))?;
            }
            let waiting = lanes.iter().filter(|lane| lane.state != State::Ended);
            let Program { steps, guessed_loops, .. } = self.program;
            let is_last = |next| *guessed_loops && !matches!(steps[next], Step::Subgroup { .. });
            let earliest = waiting.min_by_key(|lane| (is_last(lane.next), &lane.state));
            let Some(earliest) = earliest else { return Ok(()) };
            let Step::Subgroup { to, from, exchange } = &self.program.steps[earliest.next] else {
                return Ok(());
            };
            let (state, lane_count) = (earliest.state.clone(), lanes.len());
            let instruction = self.program.sites[earliest.next].instruction;
            let mut active: Vec<_> = lanes.iter_mut().filter(|lane| lane.state == state).collect();
            self.latitude.reconvergence |=
                active.len() < lane_count && !self.program.maximal_reconvergence;
            self.latitude.subgroups |= self.latitude.reconvergence;
            self.steps += lane_count as u64;
            let results = subgroup::exchange(exchange, *from, &active, instruction);
            for (lane, result) in active.iter_mut().zip(results) {
                lane.registers[*to as usize] = result;
                lane.resume();
            }
        }
    }

    fn take_registers(&mut self) -> Result<Vec<Value>> {
        if let Some(registers) = self.spare_registers.pop() {
            return Ok(registers);
        }
        self.allocated_registers += self.program.registers.len();
        if self.allocated_registers > MAX_LIVE_REGISTERS {
            return Err(Fault::unsupported(format!("over {MAX_LIVE_REGISTERS} live scalars")));
        }
        Ok(self.program.registers.clone())
    }

    fn locate(&self, fault: Fault, invocation: &Invocation) -> Fault {
        let instruction = (self.describe)(self.program.sites[invocation.next].instruction);
        Fault { invocation: Some(invocation.coordinates.global()), ..fault.at(instruction) }
    }

    /// A fault that `value` caused, with the instruction that made it so.
    #[cold]
    fn caused_by(&mut self, kind: FaultKind, value: &Value) -> Fault {
        self.culprit = Some(value.origin);
        Fault::new(kind, format!("it comes from `{}`", (self.describe)(value.origin)))
    }

    fn finish(&mut self, pipeline: &Pipeline) -> Result<Execution> {
        if let Some((place, store)) = self.memory.first_undefined() {
            self.culprit = Some(store.origin);
            let origin = (self.describe)(store.origin);
            return Err(Fault {
                kind: FaultKind::UndefinedOutput,
                detail: format!("{place} comes from `{origin}`"),
                instruction: Some((self.describe)(store.author.instruction)),
                invocation: Some(store.author.global),
            });
        }
        self.latitude.scheduling = self.memory.races.order_matters;
        self.latitude.inexact_floats |= self.has_unbounded_error;
        let (outputs, inexact) = self.memory.take_outputs(pipeline);
        Ok(Execution {
            outputs,
            steps: self.steps,
            loop_iterations: self.loop_iterations,
            latitude: self.latitude,
            race: None,
            tolerance: Tolerance { resources: (!self.has_unbounded_error).then_some(inexact) },
        })
    }
}
