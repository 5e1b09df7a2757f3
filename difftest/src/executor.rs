//! What runs code: our interpreter, or a Vulkan driver.

use hlslsmith_harness::artifact::Code;
use hlslsmith_harness::device::{Device, DispatchResult, Phase};
use hlslsmith_harness::spirv::{BoundModule, ValidModule};
use hlslsmith_hlsl::case::{Case, Outputs, Pipeline};
use hlslsmith_oracle::vm::{self, Fault, FaultKind};
use hlslsmith_oracle::{llvm, spirv};

use crate::effort::Effort;
use crate::symptom::symptom;
use crate::test_case::TestCase;
use crate::trial::{CompilerId, Interpreted};
use crate::verdict::{DeviceId, Verdict};
use crate::{Result, lit};

/// Instructions allowed for each statement that the HLSL interpreter executed. A quick look allows
/// what is usual; a verdict needs more than any statement could take.
const USUAL_STEPS_PER_STATEMENT: u64 = 50;
const MOST_STEPS_PER_STATEMENT: u64 = 5000;

pub trait Executor {
    fn id(&self) -> DeviceId;
    fn version(&self) -> String;
    fn has_lit_feature(&self, feature: &str) -> bool;
    fn execute(&self, dispatch: &mut Dispatch) -> Result<Answer>;

    fn satisfies(&self, compiler: &CompilerId, feature: &str) -> bool {
        lit::of_compiler(compiler, feature).unwrap_or_else(|| self.has_lit_feature(feature))
    }

    /// Which `REQUIRES` or `UNSUPPORTED` line keeps a case from this compiler here, if any does.
    fn rules_out(&self, compiler: &CompilerId, case: &Case) -> Option<String> {
        let line = case.annotations.excludes(|feature| self.satisfies(compiler, feature))?;
        Some(format!("ruled out by `{line}`"))
    }
}

/// Code on its way through the executors, of which the interpreter comes first.
pub struct Dispatch<'a> {
    pub test: &'a TestCase,
    pub effort: Effort,
    pub code: &'a Code,
    pub pipeline: &'a Pipeline,
    /// The same code, if drivers can take it.
    pub spirv: Option<(&'a ValidModule, BoundModule<'a>)>,
    pub on_cpu: Option<Interpreted>,
}

/// What happened on one executor, before it is compared with anything.
#[derive(Clone)]
pub enum Answer {
    Values(Outputs),
    Unsupported(String),
    Failed { verdict: Verdict, symptom: String, message: String },
}

impl Answer {
    pub(crate) fn failed(verdict: Verdict, symptom: &str, message: impl ToString) -> Self {
        Self::Failed { verdict, symptom: symptom.into(), message: message.to_string() }
    }
}

pub(crate) struct Interpreter;

impl Executor for Interpreter {
    fn id(&self) -> DeviceId {
        DeviceId::Cpu
    }

    fn version(&self) -> String {
        concat!("hlslsmith ", env!("CARGO_PKG_VERSION")).into()
    }

    fn has_lit_feature(&self, feature: &str) -> bool {
        lit::INTERPRETER_FEATURES.contains(&feature) || feature.starts_with("WaveSize_")
    }

    fn execute(&self, dispatch: &mut Dispatch) -> Result<Answer> {
        let Dispatch { test, effort, code, pipeline, .. } = *dispatch;
        let run = || interpret(code, pipeline, test, effort);
        let result = match &mut dispatch.spirv {
            Some((_, bound)) => bound.run_on_cpu(|_, _| run()),
            None => run(),
        };
        Ok(answer_of(dispatch.on_cpu.insert(result), test))
    }
}

pub(crate) fn answer_of(interpreted: &Interpreted, test: &TestCase) -> Answer {
    let (case, is_defined) = (&test.case, test.reference_run().is_some());
    let execution = match interpreted {
        Ok(execution) => execution,
        Err(fault) => {
            // Unless the source is known to be defined, it may ask for a long run or for undefined behaviour.
            return match fault.kind {
                kind if kind == FaultKind::EndlessLoop || (is_defined && kind.is_hang()) => {
                    Answer::failed(Verdict::ShaderHang, "never ends", fault)
                }
                kind if test.is_well_defined() && kind.is_undefined() => {
                    Answer::failed(Verdict::WrongResult, "undefined behaviour in the module", fault)
                }
                _ => Answer::Unsupported(fault.to_string()),
            };
        }
    };
    match &execution.race {
        Some(race) if test.is_well_defined() => {
            Answer::failed(Verdict::WrongResult, "data race in the module", race)
        }
        // A file's own values may be those of another rounding or wave size than ours.
        _ if !is_defined
            && !is_expected(case, &execution.outputs)
            && !execution.contradicts(&case.pipeline, &case.expectation) =>
        {
            Answer::Unsupported("the results depend on rounding, wave size or scheduling".into())
        }
        _ => Answer::Values(execution.outputs.clone()),
    }
}

impl Executor for Device {
    fn id(&self) -> DeviceId {
        DeviceId::Driver(self.name().into())
    }

    fn version(&self) -> String {
        Device::version(self)
    }

    fn has_lit_feature(&self, feature: &str) -> bool {
        self.identity().lit_features.contains(feature)
    }

    fn execute(&self, dispatch: &mut Dispatch) -> Result<Answer> {
        let Dispatch { test, effort, spirv: Some((module, bound)), on_cpu, .. } = &*dispatch else {
            return Ok(Answer::Unsupported("a driver takes only SPIR-V".into()));
        };
        if test.needs_reconvergence() && matches!(on_cpu, Some(Ok(it)) if it.latitude.reconvergence)
        {
            return Ok(Answer::Unsupported(
                "the module does not ask for maximal reconvergence".into(),
            ));
        }
        let mut options = effort.run_options(self);
        if matches!(on_cpu, Some(Err(Fault { kind: FaultKind::EndlessLoop, .. }))) {
            // It has been proved never to end, so a longer wait would add nothing.
            options.time_limit = Effort::Quick.run_options(self).time_limit;
        }
        let hang = |symptom, what| {
            Answer::failed(Verdict::ShaderHang, symptom, format!("{what} ran out of time"))
        };
        let outputs = match self.run(bound, options)? {
            DispatchResult::Ran(outputs) => outputs,
            DispatchResult::Unsupported(reason) => return Ok(Answer::Unsupported(reason)),
            DispatchResult::Hang(Phase::PipelineCreation) => {
                return Ok(hang("pipeline creation never ends", "pipeline creation"));
            }
            DispatchResult::Hang(Phase::Dispatch) => return Ok(hang("never ends", "the dispatch")),
            DispatchResult::Crash { message, .. } => {
                return Ok(Answer::failed(Verdict::DeviceCrash, &symptom(&message), message));
            }
        };
        if !is_expected(&test.case, &outputs) && module.has_loops() {
            let iterations = match on_cpu {
                Some(Ok(execution)) => execution.loop_iterations,
                Some(Err(fault)) if fault.kind.is_hang() => u64::MAX,
                _ => test.reference_run().map_or(u64::MAX, |run| run.loop_iterations),
            };
            // A driver counts its own iterations, masked lanes and loops of its own making included.
            if let Some(cap) = self.loop_cap()?.filter(|cap| iterations >= cap / 4) {
                let reason = format!(
                    "it silently stops all loops after {cap} iterations, and this shader may take as many"
                );
                return Ok(Answer::Unsupported(reason));
            }
        }
        Ok(Answer::Values(outputs))
    }
}

pub(crate) fn is_expected(case: &Case, outputs: &Outputs) -> bool {
    case.expectation.compare(&case.pipeline, outputs).is_empty()
}

pub(crate) fn interpret(
    code: &Code,
    pipeline: &Pipeline,
    test: &TestCase,
    effort: Effort,
) -> Interpreted {
    let options = budget(test, effort);
    match code {
        Code::Spirv(words) => spirv::execute(words, pipeline, &options),
        Code::LlvmIr(text) => llvm::execute(text, pipeline, &options),
        Code::Dxil(dxil) => llvm::execute(&dxil.text, pipeline, &options),
    }
}

/// For a translation, which loads whole vectors where the DXIL uses only their first components.
pub(crate) fn interpret_robustly(
    words: &[u32],
    pipeline: &Pipeline,
    test: &TestCase,
    effort: Effort,
) -> Interpreted {
    spirv::execute(words, pipeline, &vm::Options { robust_loads: true, ..budget(test, effort) })
}

fn budget(test: &TestCase, effort: Effort) -> vm::Options {
    let per_statement = match effort {
        Effort::Glance | Effort::Quick => USUAL_STEPS_PER_STATEMENT,
        Effort::Thorough => MOST_STEPS_PER_STATEMENT,
    };
    let extra = test.reference_run().map_or(0, |run| run.steps * per_statement);
    let mut options = vm::Options::default();
    options.max_steps += extra;
    options.max_invocation_steps += extra;
    if let Some(size) = test.wave_size() {
        (options.subgroup_size, options.is_subgroup_size_fixed) = (size, true);
    }
    options
}
