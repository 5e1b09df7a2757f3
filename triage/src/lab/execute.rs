//! From a valid module to what the SPIR-V interpreter and each device make of it.

use hlslsmith_harness::compiler::Kind;
use hlslsmith_harness::device::{Device, Outcome};
use hlslsmith_harness::spirv::BoundModule;
use hlslsmith_hlsl::case::{Case, Outputs};
use hlslsmith_oracle::spirv;
use hlslsmith_oracle::vm::{self, Execution, Fault, FaultKind};

use super::blame::assign_blame;
use super::{CPU, Care, Lab, Observation, Origin, Result, Trial, lit};
use crate::subject::{Meaning, Subject};
use crate::symptom::symptom;
use crate::verdict::{Run, Verdict};

/// SPIR-V instructions allowed for each statement that the HLSL interpreter executed. A quick look
/// allows what is usual; a verdict needs more than any statement could take.
const USUAL_STEPS_PER_STATEMENT: u64 = 50;
const MOST_STEPS_PER_STATEMENT: u64 = 5000;

/// Which drivers get a module after the SPIR-V interpreter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach<'a> {
    /// None, unless the interpreter cannot judge the module, or passes it and is not among the
    /// chosen devices.
    Cpu,
    /// This one, and the others if blame has to go by agreement.
    Device(&'a str),
    All,
}

/// What happened on one device, before it is compared with anything.
enum Answer {
    Values(Outputs),
    Failed(Verdict, String),
}

/// The part of a lab that runs modules, which takes no compiler.
#[derive(Clone, Copy)]
pub struct Rig<'a> {
    pub devices: &'a [Device],
    /// The SPIR-V interpreter always runs, for blame and to protect hardware, but it has a run of
    /// its own only if it is among the chosen devices.
    pub shows_cpu: bool,
}

impl Lab {
    /// Goes on from [`Lab::build`].
    pub fn execute(
        &self,
        trial: &mut Trial,
        subject: &Subject,
        reach: Reach,
        care: Care,
    ) -> Result<()> {
        self.rig().execute(trial, subject, reach, care)
    }
}

impl Rig<'_> {
    pub fn execute(
        &self,
        trial: &mut Trial<impl Origin>,
        subject: &Subject,
        reach: Reach,
        care: Care,
    ) -> Result<()> {
        let Some(module) = trial.module.clone() else {
            return Ok(());
        };
        let case = &subject.case;
        if let Some(reason) = reason_not_to_run(trial.compiler, subject) {
            trial.conclude(Verdict::Unsupported, String::new(), reason);
            return Ok(());
        }
        let mut bound = match BoundModule::new(&module, &case.pipeline) {
            Ok(bound) => bound,
            Err(mismatch) => {
                trial.conclude(Verdict::Unsupported, String::new(), mismatch.to_string());
                trial.misbound = Some(mismatch.to_string());
                return Ok(());
            }
        };
        let on_cpu = bound.run_on_cpu(|words, _| interpret(words, subject, care));
        trial.ended_on_cpu = on_cpu.is_ok();
        let cpu = observe(trial.compiler, CPU, case, cpu_answer(trial.compiler, &on_cpu, subject));
        let cpu_counts = cpu.run.verdict.is_fault() || self.shows_cpu;
        let cpu_judged = cpu.run.verdict != Verdict::Unsupported;
        let wanted = |device: &&Device| match reach {
            Reach::Cpu => !cpu_judged || !cpu_counts,
            Reach::Device(name) => device.name() == name || !cpu_judged,
            Reach::All => true,
        };
        // Waiting out an endless shader on a driver is worth the time only as confirmation.
        let spare_drivers = cpu.run.verdict == Verdict::ShaderHang && care == Care::Quick;
        let mut on_devices = Vec::new();
        for device in self.devices.iter().filter(wanted).filter(|_| !spare_drivers) {
            let answer = dispatch(device, trial.compiler, &bound, subject, &on_cpu, care)?;
            on_devices.push(observe(trial.compiler, device.name(), case, answer));
        }
        trial.observations = [cpu].into_iter().chain(on_devices).collect();
        // A file with its own values is run in any case, since most differences do not show.
        if trial.runs().any(|run| run.verdict == Verdict::WrongResult)
            && let Some(reason) = difference_by_design(trial.compiler, subject)
        {
            trial.conclude(Verdict::Unsupported, String::new(), reason);
            return Ok(());
        }
        assign_blame(trial, subject, &on_cpu);
        if !cpu_counts {
            trial.observations.remove(0);
        }
        Ok(())
    }
}

fn reason_not_to_run(compiler: &impl Origin, subject: &Subject) -> Option<String> {
    match &subject.meaning {
        Meaning::Open(reason) => Some(format!("compiled, but not run: {reason}")),
        Meaning::IllFormed(refusal) => Some(format!("compiled, but not run: {refusal}")),
        Meaning::Misbound(mismatch) if subject.case.expectation.is_none() => Some(mismatch.clone()),
        Meaning::Computed(_) => difference_by_design(compiler, subject),
        _ => None,
    }
}

fn difference_by_design(compiler: &impl Origin, subject: &Subject) -> Option<String> {
    let proof = subject.proof().filter(|_| !matches!(compiler.kind(), Kind::Dxc | Kind::Clang))?;
    let rule = proof.reliances.iter().find(|reliance| reliance.only_dxc_and_clang())?;
    Some(format!("it differs from DXC by design: {rule}"))
}

pub(crate) fn interpret(
    words: &[u32],
    subject: &Subject,
    care: Care,
) -> std::result::Result<Execution, Fault> {
    let per_statement = match care {
        Care::Quick => USUAL_STEPS_PER_STATEMENT,
        Care::Thorough => MOST_STEPS_PER_STATEMENT,
    };
    let extra = subject.proof().map_or(0, |proof| proof.steps * per_statement);
    let mut options = vm::Options::default();
    options.max_steps += extra;
    options.max_invocation_steps += extra;
    spirv::execute(words, &subject.case.pipeline, &options)
}

fn cpu_answer(
    compiler: &impl Origin,
    on_cpu: &std::result::Result<Execution, Fault>,
    subject: &Subject,
) -> Answer {
    let case = &subject.case;
    if let Some(line) = lit::ruled_out(compiler, None, case) {
        return Answer::Failed(Verdict::Unsupported, format!("ruled out by `{line}`"));
    }
    let fault = match on_cpu {
        Ok(Execution { outputs, latitude, .. }) => {
            // A file's own values may be those of another rounding or wave size than ours.
            let open = subject.proof().is_none() && !latitude.is_none();
            if open && !case.expectation.compare(&case.pipeline, outputs).is_empty() {
                let reason = "the results depend on rounding, wave size or scheduling";
                return Answer::Failed(Verdict::Unsupported, reason.into());
            }
            return Answer::Values(outputs.clone());
        }
        Err(fault) => fault,
    };
    let verdict = match fault.kind {
        FaultKind::EndlessLoop => Verdict::ShaderHang,
        // Without a proof, a long run or undefined behaviour may be what the source asks for.
        _ if subject.proof().is_none() => Verdict::Unsupported,
        kind if kind.is_hang() => Verdict::ShaderHang,
        kind if kind.is_undefined() => Verdict::WrongResult,
        _ => Verdict::Unsupported,
    };
    Answer::Failed(verdict, fault.to_string())
}

fn dispatch(
    device: &Device,
    compiler: &impl Origin,
    module: &BoundModule,
    subject: &Subject,
    on_cpu: &std::result::Result<Execution, Fault>,
    care: Care,
) -> Result<Answer> {
    let unsupported = |reason| Ok(Answer::Failed(Verdict::Unsupported, reason));
    if let Some(line) = lit::ruled_out(compiler, Some(device), &subject.case) {
        return unsupported(format!("ruled out by `{line}`"));
    }
    let mut options = care.run_options(device);
    if on_cpu.as_ref().is_err_and(|fault| fault.kind == FaultKind::EndlessLoop) {
        // It has been proved never to end, so a longer wait would add nothing.
        options.time_limit = Care::Quick.run_options(device).time_limit;
    }
    let outputs = match device.run(module, options)? {
        Outcome::Ran(outputs) => outputs,
        Outcome::Unsupported(reason) => return unsupported(reason),
        Outcome::Hang(_) => {
            return Ok(Answer::Failed(Verdict::ShaderHang, "no answer in time".into()));
        }
        Outcome::Crash { message, .. } => return Ok(Answer::Failed(Verdict::DeviceCrash, message)),
    };
    let case = &subject.case;
    if !case.expectation.compare(&case.pipeline, &outputs).is_empty() {
        let iterations = match on_cpu {
            Ok(execution) => execution.loop_iterations,
            Err(fault) if fault.kind.is_hang() => u64::MAX,
            Err(_) => subject.proof().map_or(u64::MAX, |proof| proof.loop_iterations),
        };
        if let Some(cap) = device.loop_cap()?.filter(|&cap| may_reach(cap, iterations)) {
            return unsupported(format!("it silently stops all loops after {cap} iterations"));
        }
    }
    Ok(Answer::Values(outputs))
}

/// A driver counts its own iterations, masked lanes and loops of its own making included.
fn may_reach(cap: u64, iterations: u64) -> bool {
    iterations >= cap / 4
}

fn observe(compiler: &impl Origin, device: &str, case: &Case, answer: Answer) -> Observation {
    let (verdict, message, mismatches, outputs) = match answer {
        Answer::Failed(verdict, message) => (verdict, message, Vec::new(), None),
        Answer::Values(outputs) => {
            let mismatches = case.expectation.compare(&case.pipeline, &outputs);
            let (verdict, message) = match mismatches.first() {
                None => (Verdict::Ok, String::new()),
                Some(first) => (Verdict::WrongResult, first.to_string()),
            };
            (verdict, message, mismatches, Some(outputs))
        }
    };
    let symptom = match verdict {
        Verdict::WrongResult if outputs.is_some() => "wrong value".into(),
        Verdict::WrongResult => "undefined behaviour in the module".into(),
        Verdict::ShaderHang => "never ends".into(),
        Verdict::DeviceCrash => symptom(&message),
        _ => String::new(),
    };
    let (compiler, device) = (compiler.name().into(), Some(device.into()));
    Observation {
        run: Run { compiler, device, verdict, blame: None, symptom, message },
        mismatches,
        outputs,
    }
}
