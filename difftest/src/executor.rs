//! What runs a module: our interpreter, or a Vulkan driver.

use hlslsmith_harness::device::{Device, DispatchResult};
use hlslsmith_harness::spirv::BoundModule;
use hlslsmith_hlsl::case::{Case, Outputs};
use hlslsmith_oracle::spirv;
use hlslsmith_oracle::vm::{self, Execution, Fault, FaultKind};

use crate::effort::Effort;
use crate::test_case::TestCase;
use crate::trial::CompilerId;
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
        lit::compiler_has(compiler.kind, feature) || self.has_lit_feature(feature)
    }

    /// Which `REQUIRES` or `UNSUPPORTED` line keeps a case from this compiler here, if any does.
    fn rules_out(&self, compiler: &CompilerId, case: &Case) -> Option<String> {
        let line = case.annotations.excludes(|feature| self.satisfies(compiler, feature))?;
        Some(format!("ruled out by `{line}`"))
    }
}

/// A module on its way through the executors, of which the interpreter comes first.
pub struct Dispatch<'a> {
    pub test: &'a TestCase,
    pub effort: Effort,
    pub module: BoundModule<'a>,
    pub on_cpu: Option<std::result::Result<Execution, Fault>>,
}

/// What happened on one executor, before it is compared with anything.
pub enum Answer {
    Values(Outputs),
    Failed(Verdict, String),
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
        lit::INTERPRETER_FEATURES.contains(&feature)
    }

    fn execute(&self, dispatch: &mut Dispatch) -> Result<Answer> {
        let Dispatch { test, effort, .. } = *dispatch;
        let (case, is_defined) = (&test.case, test.reference_run().is_some());
        let result = dispatch.module.run_on_cpu(|words, _| interpret(words, test, effort));
        Ok(match dispatch.on_cpu.insert(result) {
            // A file's own values may be those of another rounding or wave size than ours.
            Ok(Execution { outputs, latitude, .. })
                if !is_defined && !latitude.is_none() && !is_expected(case, outputs) =>
            {
                let reason = "the results depend on rounding, wave size or scheduling";
                Answer::Failed(Verdict::Unsupported, reason.into())
            }
            Ok(execution) => Answer::Values(execution.outputs.clone()),
            Err(fault) => {
                let verdict = match fault.kind {
                    FaultKind::EndlessLoop => Verdict::ShaderHang,
                    // A long run or undefined behaviour may be what the source asks for.
                    _ if !is_defined => Verdict::Unsupported,
                    kind if kind.is_hang() => Verdict::ShaderHang,
                    kind if kind.is_undefined() => Verdict::WrongResult,
                    _ => Verdict::Unsupported,
                };
                Answer::Failed(verdict, fault.to_string())
            }
        })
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
        let Dispatch { test, effort, module, on_cpu } = &*dispatch;
        let mut options = effort.run_options(self);
        if matches!(on_cpu, Some(Err(Fault { kind: FaultKind::EndlessLoop, .. }))) {
            // It has been proved never to end, so a longer wait would add nothing.
            options.time_limit = Effort::Quick.run_options(self).time_limit;
        }
        let failed = |verdict, message| Ok(Answer::Failed(verdict, message));
        let outputs = match self.run(module, options)? {
            DispatchResult::Ran(outputs) => outputs,
            DispatchResult::Unsupported(reason) => return failed(Verdict::Unsupported, reason),
            DispatchResult::Hang(_) => {
                return failed(Verdict::ShaderHang, "no answer in time".into());
            }
            DispatchResult::Crash { message, .. } => return failed(Verdict::DeviceCrash, message),
        };
        if !is_expected(&test.case, &outputs) {
            let iterations = match on_cpu {
                Some(Ok(execution)) => execution.loop_iterations,
                Some(Err(fault)) if fault.kind.is_hang() => u64::MAX,
                _ => test.reference_run().map_or(u64::MAX, |run| run.loop_iterations),
            };
            // A driver counts its own iterations, masked lanes and loops of its own making included.
            if let Some(cap) = self.loop_cap()?.filter(|cap| iterations >= cap / 4) {
                let reason = format!("it silently stops all loops after {cap} iterations");
                return failed(Verdict::Unsupported, reason);
            }
        }
        Ok(Answer::Values(outputs))
    }
}

fn is_expected(case: &Case, outputs: &Outputs) -> bool {
    case.expectation.compare(&case.pipeline, outputs).is_empty()
}

pub(crate) fn interpret(
    words: &[u32],
    test: &TestCase,
    effort: Effort,
) -> std::result::Result<Execution, Fault> {
    let per_statement = match effort {
        Effort::Quick => USUAL_STEPS_PER_STATEMENT,
        Effort::Thorough => MOST_STEPS_PER_STATEMENT,
    };
    let extra = test.reference_run().map_or(0, |run| run.steps * per_statement);
    let mut options = vm::Options::default();
    options.max_steps += extra;
    options.max_invocation_steps += extra;
    spirv::execute(words, &test.case.pipeline, &options)
}
