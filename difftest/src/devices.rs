//! Runs a valid module on the interpreter and on drivers, and compares the results.

use hlslsmith_harness::device::Device;
use hlslsmith_harness::spirv::BoundModule;
use hlslsmith_hlsl::case::Case;

use crate::Result;
use crate::effort::Effort;
use crate::executor::{Answer, Dispatch, Executor, Interpreter};
use crate::symptom::symptom;
use crate::test_case::{Reference, TestCase};
use crate::trial::{CompilerId, Observation, Trial};
use crate::verdict::{DeviceId, Verdict};

/// Which drivers get a module after the interpreter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Drivers<'a> {
    /// None, unless the interpreter cannot judge the module, or passes it and is not among the
    /// chosen devices.
    IfNeeded,
    /// This one, and the others if blame has to go by agreement.
    Named(&'a str),
    All,
}

/// Running modules takes no compiler, so `replay` has only this.
#[derive(Clone, Copy)]
pub struct Devices<'a> {
    pub drivers: &'a [Device],
    /// The interpreter always runs, for blame and to protect hardware. Unless it is among the
    /// chosen devices, it has a run of its own only for a fault.
    pub shows_cpu: bool,
}

impl<'a> Devices<'a> {
    /// The interpreter stands in where no device was reached.
    pub fn executor(self, id: Option<&DeviceId>) -> &'a dyn Executor {
        let driver = self.drivers.iter().find(|driver| Some(&driver.id()) == id);
        driver.map_or(&Interpreter, |driver| driver)
    }

    /// Which `REQUIRES` or `UNSUPPORTED` line keeps a case from a compiler on every device.
    pub fn rule_out(self, compiler: &CompilerId, case: &Case) -> Option<String> {
        let on_all = self.drivers.iter().all(|driver| driver.rules_out(compiler, case).is_some());
        Interpreter.rules_out(compiler, case).filter(|_| on_all)
    }

    /// Does nothing for a trial that has no valid module.
    pub fn execute(
        self,
        trial: &mut Trial,
        test: &TestCase,
        drivers: Drivers,
        effort: Effort,
    ) -> Result<()> {
        let Some(module) = &trial.module else { return Ok(()) };
        let bound = BoundModule::new(module, &test.case.pipeline);
        match (reason_not_to_run(&trial.compiler, test), bound) {
            (Some(reason), _) => trial.give_up(reason),
            (None, Err(mismatch)) => {
                trial.give_up(mismatch.to_string());
                trial.misbound = Some(mismatch.to_string());
            }
            (None, Ok(module)) => {
                self.dispatch(trial, Dispatch { test, effort, module, on_cpu: None }, drivers)?;
            }
        }
        // A file with its own values is run in any case, since most differences do not show.
        if trial.runs().any(|run| run.verdict == Verdict::WrongResult)
            && let Some(reason) = difference_by_design(&trial.compiler, test)
        {
            trial.give_up(reason);
        }
        Ok(())
    }

    fn dispatch(self, trial: &mut Trial, mut dispatch: Dispatch, drivers: Drivers) -> Result<()> {
        let case = &dispatch.test.case;
        let ruled_out = |executor: &dyn Executor| {
            Some(Answer::Failed(Verdict::Unsupported, executor.rules_out(&trial.compiler, case)?))
        };
        // Even where it is ruled out, hardware takes only what has ended on it.
        let answer = Interpreter.execute(&mut dispatch)?;
        let cpu = observe(trial, DeviceId::Cpu, case, ruled_out(&Interpreter).unwrap_or(answer));
        let cpu_counts = cpu.run.verdict.is_fault() || self.shows_cpu;
        let cpu_judged = cpu.run.verdict != Verdict::Unsupported;
        // Waiting out an endless shader on a driver is worth the time only as confirmation.
        let is_endless = cpu.run.verdict == Verdict::ShaderHang && dispatch.effort == Effort::Quick;
        let is_wanted = |driver: &&Device| match drivers {
            _ if is_endless => false,
            Drivers::IfNeeded => !cpu_judged || !cpu_counts,
            Drivers::Named(name) => driver.name() == name || !cpu_judged,
            Drivers::All => true,
        };
        let mut observations = Vec::from_iter(cpu_counts.then_some(cpu));
        for driver in self.drivers.iter().filter(is_wanted) {
            let answer = ruled_out(driver).map_or_else(|| driver.execute(&mut dispatch), Ok)?;
            observations.push(observe(trial, driver.id(), case, answer));
        }
        (trial.observations, trial.on_cpu) = (observations, dispatch.on_cpu);
        Ok(())
    }
}

fn reason_not_to_run(compiler: &CompilerId, test: &TestCase) -> Option<String> {
    match &test.reference {
        Reference::Open(reason) => Some(format!("compiled, but not run: {reason}")),
        Reference::IllFormed(refusal) => Some(format!("compiled, but not run: {refusal}")),
        Reference::Misbound(mismatch) if test.case.expectation.is_none() => Some(mismatch.clone()),
        Reference::Computed(_) => difference_by_design(compiler, test),
        _ => None,
    }
}

fn difference_by_design(compiler: &CompilerId, test: &TestCase) -> Option<String> {
    let run = test.reference_run().filter(|_| !compiler.kind.is_reference())?;
    let rule = run.reliances.iter().find(|reliance| reliance.only_dxc_and_clang())?;
    Some(format!("it differs from DXC by design: {rule}"))
}

fn observe(trial: &Trial, device: DeviceId, case: &Case, answer: Answer) -> Observation {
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
    Observation {
        mismatches,
        outputs,
        ..trial.observation(Some(device), verdict, symptom, message)
    }
}
