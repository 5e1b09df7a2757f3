//! Whose fault it is. The HLSL interpreter judges the compiler, and the interpreter of the
//! compiler's output judges the driver. Nothing else in hlslsmith assigns blame.

use hlslsmith_harness::artifact::Code;
use hlslsmith_harness::compiler::{AMBIGUOUS_RESOURCE, Kind, Target};
use hlslsmith_harness::spirv::ValidModule;
use hlslsmith_hlsl::case::Outputs;
use hlslsmith_hlsl::feature::Construct;
use hlslsmith_hlsl::typed::Intrinsic;
use hlslsmith_oracle::vm::FaultKind;

use crate::executor::is_expected;
use crate::test_case::{Reference, TestCase};
use crate::trial::{Interpreted, Observation, Trial};
use crate::verdict::{Blame, BlameReason, Component, Verdict};

/// Gives each fault in the trials of one test case its blame, as far as they alone can tell.
pub fn assign(trials: &mut [Trial], test: &TestCase) {
    assign_with(trials, None, test);
}

/// As [`assign`], once the compilers that were not chosen have been heard too.
pub(crate) fn settle(trials: &mut [Trial], witnesses: &[Trial], test: &TestCase) {
    assign_with(trials, Some(witnesses), test);
}

/// Whether the word of a compiler of this kind could change the blame.
pub(crate) fn needs_witness(kind: Kind, heard: &[&Trial], test: &TestCase) -> bool {
    let testimony = Testimony::of(heard, test);
    let is_doubted = |trial: &&Trial| {
        trial.faults().any(|seen| match seen.run.verdict {
            Verdict::Rejected => {
                kind.is_reference()
                    && test.is_well_formed
                    && trial.compiler.kind.is_reference()
                    && testimony.refusal(trial, test) != BlameReason::AcceptedElsewhere
            }
            Verdict::InvalidSpirv | Verdict::InvalidIr => {
                kind.is_arbiter()
                    && test.may_be_invalid()
                    && !heard.iter().any(|it| is_strictest(it))
            }
            _ => {
                rests_on_our_values(trial, seen, test)
                    && !testimony.confirms_us
                    && !testimony.outvotes_us
            }
        })
    };
    heard.iter().any(is_doubted)
}

fn is_strictest(trial: &Trial) -> bool {
    trial.compiler.kind.is_arbiter() && trial.compiler.target == Target::Dxil
}

/// DXC checks most rules only for DXIL, and for SPIR-V leaves them to the validator.
fn shows_invalid_source(trial: &Trial, test: &TestCase) -> bool {
    let rejects = trial.runs().any(|run| run.verdict == Verdict::Rejected);
    is_strictest(trial)
        && (trial.cites_rule_of_the_stage() || rejects && !test.is_well_formed)
        && test.may_be_invalid()
}

/// What the trials of one test case say of its source, taken together.
struct Testimony {
    someone_accepts: bool,
    arbiter_accepts: bool,
    /// No valid module can stand for the program.
    is_forbidden: bool,
    /// DXC does not know the syntax, which may be that of glslang's or Slang's own dialect.
    is_beyond_arbiter: bool,
    /// Some compiler gives the expected values, if only at an earlier stage.
    confirms_us: bool,
    outvotes_us: bool,
}

impl Testimony {
    fn of(trials: &[&Trial], test: &TestCase) -> Self {
        let accepting =
            || trials.iter().filter(|trial| trial.accepted() && !shows_invalid_source(trial, test));
        // One build's refusal may be its own bug, if another takes the source.
        let is_invalid = trials.iter().any(|trial| shows_invalid_source(trial, test))
            && !accepting().any(|trial| is_strictest(trial));
        let is_right = |trial: &&Trial| {
            trial.was_right_earlier || trial.runs().any(|run| run.verdict == Verdict::Ok)
        };
        let confirms_us = trials.iter().any(is_right);
        let references: Vec<_> =
            trials.iter().copied().filter(|trial| trial.compiler.kind.is_reference()).collect();
        let outvotes_us = !references.iter().any(is_right) && agree_against_us(&references, test)
            || !confirms_us && agree_against_us(trials, test);
        Self {
            someone_accepts: accepting().next().is_some(),
            arbiter_accepts: accepting().any(|trial| trial.compiler.kind.is_arbiter()),
            is_forbidden: is_invalid
                || trials.iter().flat_map(|trial| trial.runs()).any(|run| {
                    run.verdict == Verdict::Unsupported && run.message.contains(AMBIGUOUS_RESOURCE)
                }),
            is_beyond_arbiter: is_invalid && !trials.iter().any(|it| it.cites_rule_of_the_stage()),
            confirms_us,
            outvotes_us,
        }
    }

    /// Our front end knows only some of the rules, DXC has the most, and glslang and Slang take
    /// less of HLSL by design.
    fn refusal(&self, trial: &Trial, test: &TestCase) -> BlameReason {
        if !self.someone_accepts || matches!(test.reference, Reference::IllFormed(_)) {
            BlameReason::NobodyAccepts
        } else if test.is_well_formed && self.arbiter_accepts && trial.compiler.kind.is_reference()
        {
            BlameReason::AcceptedElsewhere
        } else {
            BlameReason::NotKnownToBeValid
        }
    }
}

/// Whether the compiler would be blamed for values that only our own interpreter asks for.
fn rests_on_our_values(trial: &Trial, seen: &Observation, test: &TestCase) -> bool {
    let of_artifact = trial.earlier_fault.as_deref().filter(|_| seen.run.early_stage.is_some());
    matches!(test.reference, Reference::Computed(_))
        && seen.run.verdict.needs_execution()
        && alone(of_artifact.unwrap_or(trial), seen, test).blame() == Blame::Compiler
}

/// `witnesses` is `None` while there are compilers left to ask.
fn assign_with(trials: &mut [Trial], witnesses: Option<&[Trial]>, test: &TestCase) {
    let heard: Vec<_> = trials.iter().chain(witnesses.unwrap_or_default()).collect();
    let testimony = Testimony::of(&heard, test);
    let has_no_witness = |trial: &Trial, seen: &Observation| {
        witnesses.is_some() && !testimony.confirms_us && rests_on_our_values(trial, seen, test)
    };
    let reason =
        |trial: &Trial, seen: &Observation| match (seen.run.verdict, alone(trial, seen, test)) {
            (Verdict::Rejected, _) => testimony.refusal(trial, test),
            (Verdict::InvalidSpirv | Verdict::InvalidIr, _)
                if testimony.is_forbidden
                    && (trial.compiler.kind.is_reference() || !testimony.is_beyond_arbiter) =>
            {
                BlameReason::DoubtfulSource
            }
            (Verdict::WrongResult | Verdict::OracleSuspect, reason)
                if testimony.outvotes_us && !is_past_the_compiler(reason) =>
            {
                match test.reference {
                    Reference::Computed(_) => BlameReason::CompilersAgree,
                    // Nothing but the file speaks for its values.
                    Reference::Stated => BlameReason::DoubtfulValues,
                    _ => reason,
                }
            }
            _ if has_no_witness(trial, seen) && test.may_be_misread() => BlameReason::NoWitness,
            (_, reason) => reason,
        };
    let assign_to = |trial: &mut Trial| {
        let of_fault =
            |seen: &Observation| seen.run.verdict.is_fault().then(|| reason(trial, seen));
        let reasons: Vec<_> = trial
            .observations
            .iter()
            .map(|seen| (of_fault(seen), has_no_witness(trial, seen)))
            .collect();
        for (Observation { run, .. }, (reason, is_alone)) in
            trial.observations.iter_mut().zip(reasons)
        {
            let is_first_time = run.reason.is_none();
            (run.reason, run.blame) = (reason, reason.map(BlameReason::blame));
            run.component = match run.blame {
                // Where a compiler refuses a program does not depend on whether it was right to.
                _ if run.verdict == Verdict::Rejected => trial.component,
                Some(Blame::Compiler) => trial.component,
                Some(Blame::Translator) => Some(Component::Translator),
                Some(Blame::Device) => Some(Component::Driver),
                _ => None,
            };
            match (&test.reference, run.blame) {
                (_, Some(Blame::Oracle)) => run.verdict = Verdict::OracleSuspect,
                _ if is_alone => {
                    run.message += " (our interpreter is the only witness: no other compiler confirms its values)";
                }
                (Reference::Disputed(doubt), Some(Blame::Unknown))
                    if is_first_time && run.device.is_some() =>
                {
                    run.message += &format!(" (the expected values are in doubt: {doubt})");
                }
                _ => {}
            }
        }
    };
    for trial in trials {
        trial.earlier_fault.as_deref_mut().map(assign_to);
        assign_to(trial);
    }
}

fn is_past_the_compiler(reason: BlameReason) -> bool {
    matches!(reason.blame(), Blame::Device | Blame::Translator)
}

/// Going by one compiler's trial.
fn alone(trial: &Trial, seen: &Observation, test: &TestCase) -> BlameReason {
    match (seen.run.verdict, &trial.on_cpu, &trial.translation_on_cpu) {
        (Verdict::InvalidSpirv | Verdict::CompilerCrash, ..) if seen.run.device.is_some() => {
            BlameReason::TranslatorFails
        }
        (Verdict::Rejected, ..) => BlameReason::AcceptedElsewhere,
        (Verdict::InvalidSpirv | Verdict::InvalidIr, ..) => BlameReason::InvalidOutput,
        (_, None, _) => BlameReason::NoOutput,
        (_, Some(of_dxil), Some(of_translation)) if !seen.run.is_on_cpu() => {
            through_translator(trial, seen, test, of_dxil, of_translation)
        }
        (_, Some(on_cpu), _) => match directly(trial, seen, test, on_cpu) {
            // A pack holds only the translation.
            reason
                if reason.blame() == Blame::Compiler
                    && trial.compiler.target == Target::Dxil
                    && matches!(trial.code(), Some(Code::Spirv(_))) =>
            {
                BlameReason::Translated
            }
            reason => reason,
        },
    }
}

fn through_translator(
    trial: &Trial,
    seen: &Observation,
    test: &TestCase,
    of_dxil: &Interpreted,
    of_translation: &Interpreted,
) -> BlameReason {
    let of_driver = directly(trial, seen, test, of_translation);
    if of_driver == BlameReason::DiffersFromCpu {
        return of_driver;
    }
    if let Some(on_cpu) =
        trial.observations.iter().find(|it| it.run.is_on_cpu() && it.run.verdict.is_fault())
    {
        return alone(trial, on_cpu, test);
    }
    let is_right = of_dxil.as_ref().is_ok_and(|it| is_expected(&test.case, &it.outputs));
    let is_mistranslated = match of_translation {
        Ok(execution) => execution.contradicts(&test.case.pipeline, &test.case.expectation),
        // Direct3D defines an access past a buffer's end, and the translator leaves that to the driver.
        Err(fault) if fault.kind == FaultKind::OutOfRange => false,
        Err(fault) => {
            test.reference_run().is_some() && (fault.kind.is_undefined() || fault.kind.is_hang())
        }
    };
    if is_right && is_mistranslated {
        BlameReason::TranslationWrong
    } else {
        BlameReason::Translated
    }
}

/// `on_cpu` is of the very code that gave `seen`.
fn directly(
    trial: &Trial,
    seen: &Observation,
    test: &TestCase,
    on_cpu: &Interpreted,
) -> BlameReason {
    let is_defined = test.reference_run().is_some();
    let are_values_sound = test.is_well_defined()
        || trial.follows_right_ir
        || matches!(test.reference, Reference::Stated);
    let of_compiler = |reason| if are_values_sound { reason } else { BlameReason::DoubtfulValues };
    let fails_on_cpu = trial.runs().any(|run| run.is_on_cpu() && run.verdict.is_fault());
    match (seen.run.verdict, on_cpu) {
        (verdict, Ok(execution)) => {
            let has_one_answer = execution.latitude.is_none();
            let is_as_on_cpu = seen.outputs.as_ref() == Some(&execution.outputs);
            match verdict {
                Verdict::DeviceCrash => BlameReason::DiffersFromCpu,
                Verdict::ShaderHang if has_one_answer || is_defined => BlameReason::DiffersFromCpu,
                Verdict::ShaderHang => BlameReason::SeveralAnswers,
                // DXIL has no structure, so even lanes that the source keeps together may seem to part.
                _ if execution.latitude.reconvergence
                    && (test.needs_reconvergence()
                        || is_defined && trial.compiler.target == Target::Dxil) =>
                {
                    BlameReason::NoReconvergence
                }
                _ if seen.run.is_on_cpu() || is_as_on_cpu && (has_one_answer || is_defined) => {
                    of_compiler(BlameReason::WrongOnCpu)
                }
                // A driver may need the decoration, which the interpreter does not.
                _ if has_lost_non_uniform(trial, test) => BlameReason::SeveralAnswers,
                // A module with one right answer has one wrong answer too; any other is the driver's.
                _ if has_one_answer => BlameReason::DiffersFromCpu,
                _ if fails_on_cpu => of_compiler(BlameReason::WrongOnCpu),
                _ => BlameReason::SeveralAnswers,
            }
        }
        // With other lanes active, a loop that tests a wave's result may never end.
        (_, Err(fault))
            if fault.kind.is_hang()
                && test.needs_reconvergence()
                && trial.compiler.target == Target::Dxil =>
        {
            BlameReason::NoReconvergence
        }
        _ if test.is_well_defined() && fails_on_cpu => BlameReason::WrongOnCpu,
        (verdict, Err(fault))
            if !is_defined
                && (fault.kind.is_undefined()
                    || fault.kind.is_hang()
                    || verdict == Verdict::ShaderHang) =>
        {
            BlameReason::DoubtfulSource
        }
        _ if matches!(test.reference, Reference::Disputed(_)) => BlameReason::DoubtfulValues,
        _ => match drivers_alike_and_right(trial, seen) {
            (2.., 0) => of_compiler(BlameReason::DriversAgree),
            (1, 2..) => BlameReason::OtherDriversPass,
            _ => BlameReason::TooFewDrivers,
        },
    }
}

fn has_lost_non_uniform(trial: &Trial, test: &TestCase) -> bool {
    let non_uniform = Construct::Intrinsic(Intrinsic::NonUniformResourceIndex);
    test.features.iter().any(|feature| feature.construct == non_uniform)
        && !trial.spirv.as_ref().is_some_and(ValidModule::declares_non_uniform_accesses)
}

/// How many drivers give what `seen` does, and how many give what is expected.
fn drivers_alike_and_right(trial: &Trial, seen: &Observation) -> (usize, usize) {
    let drivers = || trial.observations.iter().filter(|other| !other.run.is_on_cpu());
    let is_alike = |other: &&Observation| {
        other.run.verdict == seen.run.verdict && other.outputs == seen.outputs
    };
    let is_right = |other: &&Observation| other.run.verdict == Verdict::Ok;
    (drivers().filter(is_alike).count(), drivers().filter(is_right).count())
}

/// Whether compilers of two kinds give the same unexpected values.
fn agree_against_us(trials: &[&Trial], test: &TestCase) -> bool {
    let mut wrong: Vec<(&Trial, &Outputs)> = Vec::new();
    for &trial in trials {
        let own = trial.observations.iter().filter(|seen| {
            seen.run.verdict.is_fault() && !is_past_the_compiler(alone(trial, seen, test))
        });
        wrong.extend(own.filter_map(|seen| Some((trial, seen.outputs.as_ref()?))));
    }
    wrong.iter().any(|(one, values)| {
        wrong.iter().any(|(other, same)| one.compiler.kind != other.compiler.kind && values == same)
    })
}
