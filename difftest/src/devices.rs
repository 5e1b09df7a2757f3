//! Runs a valid artifact on the interpreter and on drivers, and compares the results.

use std::borrow::Cow;

use hlslsmith_harness::artifact::{Code, Dxil};
use hlslsmith_harness::compiler::Target;
use hlslsmith_harness::device::Device;
use hlslsmith_harness::preprocessor;
use hlslsmith_harness::spirv::{BoundModule, Invalid, ValidModule, Validator};
use hlslsmith_harness::translator::{Translation, Translator};
use hlslsmith_hlsl::case::{Case, Dialect, LayoutRule, Pipeline};
use hlslsmith_oracle::vm::FaultKind;

use crate::effort::Effort;
use crate::executor::{Answer, Dispatch, Executor, Interpreter, interpret_robustly};
use crate::symptom::symptom;
use crate::test_case::{Reference, TestCase, front_end, why_not_run};
use crate::trial::{CompilerId, Observation, Trial};
use crate::verdict::{DeviceId, NOT_RUN, Verdict};
use crate::{Result, bindings, placement};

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
    /// What it takes to run DXIL on a driver.
    pub translation: Option<(&'a Translator, &'a Validator)>,
}

impl<'a> Devices<'a> {
    pub(crate) const INTERPRETER_ALONE: Self =
        Self { drivers: &[], shows_cpu: true, translation: None };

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

    /// Does nothing for a trial that has no valid artifact.
    pub fn execute(
        self,
        trial: &mut Trial,
        test: &TestCase,
        drivers: Drivers,
        effort: Effort,
    ) -> Result<()> {
        if !trial.is_valid {
            return Ok(());
        }
        match reason_not_to_run(trial, test) {
            Some(reason) => trial.give_up(reason),
            None if trial.declined.is_some() => {
                Self::INTERPRETER_ALONE.dispatch(trial, test, drivers, effort)?
            }
            None => self.dispatch(trial, test, drivers, effort)?,
        }
        if let Some(reason) = trial.declined.clone().filter(|_| trial.faults().next().is_none()) {
            trial.give_up(reason);
        }
        // A file with its own values is run in any case, since most differences do not show.
        if trial.runs().any(|run| run.verdict == Verdict::WrongResult)
            && let Some(reason) = difference_by_design(&trial.compiler, test)
        {
            trial.give_up(reason);
        }
        Ok(())
    }

    /// The valid SPIR-V for DXIL, or else the answer that every driver gets in its place.
    pub fn translate(
        self,
        dxil: &Dxil,
        test: &TestCase,
        effort: Effort,
    ) -> Result<std::result::Result<ValidModule, Answer>> {
        let Some((translator, validator)) = self.translation else {
            let remedy = "run `hlslsmith setup` on Debian, or put vkd3d-compiler 2 on PATH";
            return Ok(Err(Answer::Unsupported(format!("there is no DXIL translator; {remedy}"))));
        };
        let failed = |verdict, cause: String| {
            Answer::failed(verdict, &symptom(&cause), format!("DXIL translator: {cause}"))
        };
        Ok(match translator.translate(dxil)? {
            Translation::Unsupported(cause) => Err(Answer::Unsupported(cause)),
            Translation::Crash(cause) => Err(failed(Verdict::CompilerCrash, cause)),
            Translation::Module(words) => {
                let words =
                    match test.placement.of_translation(&words, &dxil.text, &test.case.pipeline) {
                        Ok(words) => words,
                        Err(reason) => return Ok(Err(Answer::Unsupported(reason))),
                    };
                validator.validate(&words, effort.warmth())?.map_err(|invalid| match invalid {
                    Invalid::Undecided(reason) => Answer::Unsupported(reason),
                    invalid => failed(Verdict::InvalidSpirv, invalid.to_string()),
                })
            }
        })
    }

    fn dispatch(
        self,
        trial: &mut Trial,
        test: &TestCase,
        drivers: Drivers,
        effort: Effort,
    ) -> Result<()> {
        let (case, code) = (&test.case, trial.code().expect("it is valid").clone());
        let is_spirv = matches!(code, Code::Spirv(_));
        let fitted = match is_spirv && trial.compiler.target == Target::Dxil {
            true if trial.is_translated => Translator::pipeline(&case.pipeline)
                .map(|it| (Cow::Borrowed(&code), Cow::Owned(it))),
            true => Ok((Cow::Borrowed(&code), Cow::Borrowed(&case.pipeline))),
            false => placement::fitted(&code, test),
        };
        let (code, pipeline) = match fitted {
            Ok(fitted) => fitted,
            Err(reason) => {
                trial.give_up(reason);
                return Ok(());
            }
        };
        if let (Cow::Owned(Code::Spirv(words)), Some(module)) = (&code, &mut trial.spirv) {
            *module =
                ValidModule::already_validated(words.clone()).expect("only its bindings differ");
        }
        let module = trial.spirv.clone().filter(|_| is_spirv);
        let mut dispatch = match bind(test, effort, &code, module.as_ref(), &pipeline) {
            Ok(dispatch) => dispatch,
            Err(mismatch) => {
                trial.misbound = Some(mismatch.clone());
                trial.give_up(mismatch);
                return Ok(());
            }
        };
        // Even where it is ruled out, hardware takes only what has ended on it.
        let answer = match (Interpreter.execute(&mut dispatch)?, &dispatch.on_cpu) {
            (_, Some(Err(fault)))
                if fault.kind == FaultKind::Unbound
                    && !is_spirv
                    && trial.compiler.target == Target::Dxil
                    && test.is_well_defined()
                    && bindings::are_registers_given(case) =>
            {
                Answer::failed(
                    Verdict::InvalidIr,
                    "a register that the source does not give",
                    fault,
                )
            }
            (answer, _) => answer,
        };
        let cpu = observe(trial, &Interpreter, case, || Ok(answer))?;
        let has_drivers =
            !self.drivers.is_empty() && (module.is_some() || matches!(*code, Code::Dxil(_)));
        let cpu_counts = cpu.run.verdict.is_fault() || self.shows_cpu || !has_drivers;
        let cpu_judged = cpu.run.verdict != Verdict::Unsupported;
        // Waiting out an endless shader on a driver is worth the time only as confirmation.
        let is_endless = cpu.run.verdict == Verdict::ShaderHang && effort == Effort::Quick;
        let is_wanted = |driver: &&Device| match drivers {
            _ if is_endless || !has_drivers => false,
            Drivers::IfNeeded => !cpu_judged || !cpu_counts,
            Drivers::Named(name) => driver.name() == name || !cpu_judged,
            Drivers::All => true,
        };
        let wanted: Vec<_> = self.drivers.iter().filter(is_wanted).collect();
        let on_drivers = match &*code {
            Code::Dxil(dxil) if !wanted.is_empty() => {
                self.dispatch_translation(trial, dxil, test, &wanted, effort)?
            }
            _ => observe_all(trial, &wanted, case, |driver| driver.execute(&mut dispatch))?,
        };
        trial.observations = cpu_counts.then_some(cpu).into_iter().chain(on_drivers).collect();
        trial.on_cpu = dispatch.on_cpu;
        Ok(())
    }

    fn dispatch_translation(
        self,
        trial: &mut Trial,
        dxil: &Dxil,
        test: &TestCase,
        drivers: &[&Device],
        effort: Effort,
    ) -> Result<Vec<Observation>> {
        let instead =
            |answer: Answer| observe_all(trial, drivers, &test.case, |_| Ok(answer.clone()));
        let (module, pipeline) = match (
            self.translate(dxil, test, effort)?,
            Translator::pipeline(&test.case.pipeline),
        ) {
            (Ok(module), Ok(pipeline)) => (module, pipeline),
            (Err(answer), _) => return instead(answer),
            (_, Err(reason)) => return instead(Answer::Unsupported(reason)),
        };
        let code = Code::Spirv(module.words().to_vec());
        let mut dispatch = match bind(test, effort, &code, Some(&module), &pipeline) {
            Ok(dispatch) => dispatch,
            Err(mismatch) => {
                return instead(Answer::Unsupported(format!("DXIL translator: {mismatch}")));
            }
        };
        // Only a driver convicts a translation, which may lean on Vulkan's robust buffer access.
        Interpreter.execute(&mut dispatch)?;
        let observations =
            observe_all(trial, drivers, &test.case, |driver| driver.execute(&mut dispatch))?;
        trial.translation_on_cpu = match dispatch.on_cpu {
            Some(Err(fault)) if fault.kind == FaultKind::OutOfRange => {
                Some(interpret_robustly(module.words(), &pipeline, test, effort))
            }
            on_cpu => on_cpu,
        };
        (trial.spirv, trial.is_translated) = (Some(module), true);
        Ok(observations)
    }
}

fn bind<'a>(
    test: &'a TestCase,
    effort: Effort,
    code: &'a Code,
    module: Option<&'a ValidModule>,
    pipeline: &'a Pipeline,
) -> std::result::Result<Dispatch<'a>, String> {
    let spirv = module.map(|module| {
        BoundModule::new(module, pipeline)
            .map(|it| (module, it.with_subgroup_size(test.wave_size())))
    });
    let spirv = spirv.transpose().map_err(|mismatch| mismatch.to_string())?;
    Ok(Dispatch { test, effort, code, pipeline, spirv, on_cpu: None })
}

fn reason_not_to_run(trial: &Trial, test: &TestCase) -> Option<String> {
    // SPIR-V is checked against the pipeline, which settles it where the file has its own values.
    let is_checked = matches!(trial.code(), Some(Code::Spirv(_)));
    if !is_checked
        && trial.compiler.target != Target::Dxil
        && bindings::are_aliased(&test.case.pipeline)
    {
        return Some("two resources have one Vulkan binding".into());
    }
    if trial.compiler.target == Target::Dxil && bindings::share_a_register(&test.case.pipeline) {
        return Some(format!("{NOT_RUN}: two resources have one register"));
    }
    match &test.reference {
        Reference::Open(reason) => Some(format!("{NOT_RUN}: {reason}")),
        Reference::IllFormed(refusal) => {
            let reason = why_not_run(test.case.flags.stage()).unwrap_or(refusal.to_string());
            Some(format!("{NOT_RUN}: {reason}"))
        }
        Reference::Misbound(mismatch) if test.case.expectation.is_none() || !is_checked => {
            Some(mismatch.clone())
        }
        Reference::Computed(_) => difference_by_design(&trial.compiler, test),
        _ => None,
    }
}

/// Whether the case's flags put every scalar of its buffers where DXIL does.
fn is_laid_out_for_directx(case: &Case) -> bool {
    let dialect = case.flags.dialect();
    let is_unaffected = || {
        let (program, ours) = front_end(case).ok()?;
        let theirs =
            hlslsmith_hlsl::check(&program, Dialect { layout: LayoutRule::DirectX, ..dialect })
                .ok()?;
        Some(ours.resources.iter().zip(&theirs.resources).all(|(ours, theirs)| {
            let (ours, theirs) = (&ours.ty.layout, &theirs.ty.layout);
            (&ours.components, ours.stride) == (&theirs.components, theirs.stride)
        }))
    };
    dialect.layout == LayoutRule::DirectX || is_unaffected() == Some(true)
}

fn difference_by_design(compiler: &CompilerId, test: &TestCase) -> Option<String> {
    if compiler.target == Target::Dxil
        && test.reference_run().is_none()
        && !is_laid_out_for_directx(&test.case)
    {
        return Some("the buffers may be laid out for Vulkan, and not as DXIL has them".into());
    }
    let run = test.reference_run().filter(|_| !compiler.kind.is_reference())?;
    if preprocessor::needs_dxc_or_clang(&test.case.source) {
        return Some(
            "it differs from DXC by design: in its predefined macros and `#if true`".into(),
        );
    }
    let rule = run.reliances.iter().find(|reliance| reliance.only_dxc_and_clang())?;
    Some(format!("it differs from DXC by design: {rule}"))
}

fn observe_all(
    trial: &Trial,
    drivers: &[&Device],
    case: &Case,
    mut execute: impl FnMut(&Device) -> Result<Answer>,
) -> Result<Vec<Observation>> {
    drivers.iter().map(|&driver| observe(trial, driver, case, || execute(driver))).collect()
}

fn observe(
    trial: &Trial,
    executor: &dyn Executor,
    case: &Case,
    execute: impl FnOnce() -> Result<Answer>,
) -> Result<Observation> {
    let seen = |verdict, symptom, message| {
        trial.observation(Some(executor.id()), verdict, symptom, message)
    };
    let ruled_out = executor.rules_out(&trial.compiler, case).map(Answer::Unsupported);
    Ok(match ruled_out.map_or_else(execute, Ok)? {
        Answer::Unsupported(reason) => seen(Verdict::Unsupported, String::new(), reason),
        Answer::Failed { verdict, symptom, message } => seen(verdict, symptom, message),
        Answer::Values(outputs) => {
            let mismatches = case.expectation.compare(&case.pipeline, &outputs);
            let observation = match mismatches.first() {
                None => seen(Verdict::Ok, String::new(), String::new()),
                Some(first) => seen(Verdict::WrongResult, "wrong value".into(), first.to_string()),
            };
            Observation { mismatches, outputs: Some(outputs), ..observation }
        }
    })
}
