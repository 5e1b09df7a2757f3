//! A whole dispatch: every group in turn, and again under other wave sizes if that could matter.

use hlslsmith_hlsl::case::{Outputs, Pipeline};
use hlslsmith_hlsl::diagnostic::Diagnostic;
use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_hlsl::typed::{Checked, EntryPoint, Global, Input, SystemValue};

use super::lanes::{Lanes, MAX_LANES};
use super::machine::{Frame, Halt, Machine, Run};
use super::number::Cell;
use super::rules::Rules;
use super::wave::Waves;
use super::{Evaluation, Mode, Options, Reason, Stop, Trace, Tracing, Undefined};

/// Runs the pipeline's entry point on its buffers.
pub fn evaluate(program: &Checked, pipeline: &Pipeline, options: &Options) -> Evaluation {
    let dispatch = match Dispatch::new(program, pipeline) {
        Ok(dispatch) => dispatch,
        Err(diagnostic) => return Evaluation::refused(diagnostic),
    };
    let mut waves = Waves::natural(dispatch.entry.wave_size, dispatch.group_size);
    let mut evaluation = dispatch.run(*options, &mut waves);
    evaluation.reliances.extend(super::inspect::standing_reliances(program));
    if let (Mode::Exact, Some(node), Ok(outputs)) = (options.mode, waves.used, &evaluation.outcome)
    {
        let dependent = Undefined { reason: Reason::WaveDependent, node, invocation: 0 };
        let objection = Waves::trials(dispatch.entry.fixed_wave_size).find_map(|mut waves| {
            let trial = dispatch.run(Options { trace: Tracing::Off, ..*options }, &mut waves);
            evaluation.reliances.extend(trial.reliances);
            evaluation.loop_iterations = evaluation.loop_iterations.max(trial.loop_iterations);
            match trial.outcome {
                Ok(others) => (others != *outputs).then(|| Stop::Undefined(vec![dependent])),
                Err(stop) => Some(stop),
            }
        });
        if let Some(stop) = objection {
            evaluation.outcome = Err(stop);
        }
    }
    evaluation
}

struct Dispatch<'a> {
    program: &'a Checked,
    pipeline: &'a Pipeline,
    entry: &'a EntryPoint,
    group_size: usize,
    groups: u32,
}

impl<'a> Dispatch<'a> {
    fn new(program: &'a Checked, pipeline: &'a Pipeline) -> Result<Self, Diagnostic> {
        let entry = program.entry_point(&pipeline.entry).ok_or_else(|| {
            let message = format!("there is no function `{}` with [numthreads]", pipeline.entry);
            Diagnostic::invalid(message, None)
        })?;
        let volume = |extents: [u32; 3]| extents.into_iter().try_fold(1, u32::checked_mul);
        let group_size = volume(entry.threads)
            .filter(|&size| (1..=MAX_LANES).contains(&(size as usize)))
            .ok_or_else(|| {
                let message = format!("a group must have from 1 to {MAX_LANES} invocations");
                Diagnostic::invalid(message, program[entry.function].node.span)
            })?;
        let groups = volume(pipeline.group_count)
            .filter(|groups| groups.checked_mul(group_size).is_some())
            .ok_or_else(|| {
                Diagnostic::unsupported("a dispatch of 2^32 invocations or more", None)
            })?;
        Ok(Self { program, pipeline, entry, group_size: group_size as usize, groups })
    }

    fn run(&self, options: Options, waves: &mut Waves) -> Evaluation {
        let mut machine = Machine {
            program: self.program,
            options,
            rules: Rules::new(options.mode),
            trace: (options.trace != Tracing::Off).then(Trace::default),
            waves: *waves,
            group_size: self.group_size,
            faults: Vec::new(),
            steps: 0,
            loop_iterations: 0,
            stack: Default::default(),
            buffers: Vec::new(),
            handles: Vec::new(),
            statics: Default::default(),
            shared: Default::default(),
            shared_shadows: Default::default(),
            phases: Default::default(),
            sequencing: Default::default(),
            group: 0,
            alive: Lanes::default(),
            active: Lanes::default(),
            frame: Frame::default(),
            depth: 0,
        };
        let outcome = self.outcome(&mut machine);
        *waves = machine.waves;
        Evaluation {
            outcome,
            steps: machine.steps,
            loop_iterations: machine.loop_iterations,
            reliances: machine.rules.reliances(),
            assumptions: machine.rules.assumptions(),
            trace: machine.trace,
        }
    }

    fn outcome(&self, machine: &mut Machine<'a>) -> Result<Outputs, Stop> {
        match self.run_groups(machine) {
            Err(Halt::Refused(diagnostic)) => Err(Stop::Refused(*diagnostic)),
            _ if !machine.faults.is_empty() => {
                Err(Stop::Undefined(std::mem::take(&mut machine.faults)))
            }
            Err(_) => Err(Stop::OverBudget),
            Ok(()) => Ok(machine.take_outputs(self.pipeline)),
        }
    }

    fn run_groups(&self, machine: &mut Machine<'a>) -> Run {
        machine.bind(self.pipeline)?;
        let top = machine.stack.top;
        for group in 0..self.groups {
            machine.group = group;
            machine.stack.top = top;
            match self.run_group(machine) {
                Ok(()) | Err(Halt::LaneMissing) => {}
                halt => return halt,
            }
        }
        Ok(())
    }

    fn run_group(&self, machine: &mut Machine<'a>) -> Run {
        machine.steps += self.group_size as u64;
        machine.check_budget()?;
        machine.alive = Lanes::all(self.group_size);
        machine.active = machine.alive;
        machine.phases.shared += 1;
        machine.phases.device += 1;
        machine.shared = machine.allocate_for(self.program.shared_components, 1)?;
        machine.stack.fill(machine.shared, 0, Cell::UNINITIALISED);
        machine.statics = machine.allocate(self.program.static_components)?;
        machine.fill(machine.statics, Cell::UNINITIALISED);
        for global in &self.program.globals {
            self.initialise(machine, global)?;
        }

        let function = &self.program[self.entry.function];
        let locals = machine.allocate(function.frame_components)?;
        machine.fill(locals, Cell::UNINITIALISED);
        for Input { value, offset, ty } in &self.entry.inputs {
            let scalar = ty.numeric().map_or(Scalar::Uint, |numeric| numeric.scalar);
            machine.for_each_lane(function.node, |machine, lane| {
                let ids = self.system_value(*value, machine.group, lane as u32);
                for (index, id) in ids.into_iter().take(ty.components()).enumerate() {
                    let cell = machine.rules.convert(Scalar::Uint, scalar, Cell::raw(id.into()))?;
                    machine.stack.set(locals, lane, offset + index, cell);
                }
                Ok(())
            });
        }
        let result = machine.allocate(function.result.components())?;
        machine.run_function(function, Frame { locals, result, ..Frame::default() })
    }

    fn initialise(&self, machine: &mut Machine<'a>, global: &'a Global) -> Run {
        let variable = &self.program[global.slot.variable];
        let given = self
            .pipeline
            .specialization
            .iter()
            .find(|given| Some(given.id) == global.specialization);
        let Some((given, numeric)) = given.zip(variable.ty.numeric()) else {
            let top = machine.stack.top;
            machine.declare(global.slot, variable.ty.components(), global.initializer.as_ref())?;
            machine.stack.top = top;
            return Ok(());
        };
        let value = machine.build(variable.node, 1, true, |machine, _, _| {
            machine.rules.value_of(numeric.scalar, given.bits)
        })?;
        machine.copy(value, machine.variable(global.slot, 1));
        Ok(())
    }

    fn system_value(&self, value: SystemValue, group: u32, lane: u32) -> [u32; 3] {
        let coordinates =
            |index: u32, [x, y, _]: [u32; 3]| [index % x, index / x % y, index / x / y];
        let threads = self.entry.threads;
        let (group, thread) =
            (coordinates(group, self.pipeline.group_count), coordinates(lane, threads));
        match value {
            SystemValue::GroupId => group,
            SystemValue::GroupThreadId => thread,
            SystemValue::GroupIndex => [lane, 0, 0],
            SystemValue::DispatchThreadId => {
                [0, 1, 2].map(|axis| group[axis] * threads[axis] + thread[axis])
            }
        }
    }
}
