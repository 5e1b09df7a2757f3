//! Whose fault it is. The HLSL interpreter judges the compiler, and the interpreter of the
//! compiler's output judges the driver. Nothing else in hlslsmith assigns blame.

use hlslsmith_harness::compiler::Target;
use hlslsmith_harness::spirv::ValidModule;
use hlslsmith_hlsl::case::Outputs;
use hlslsmith_hlsl::feature::Construct;
use hlslsmith_hlsl::typed::Intrinsic;

use crate::test_case::{Reference, TestCase};
use crate::trial::{Observation, Trial};
use crate::verdict::{Blame, BlameReason, Verdict};

/// Gives each fault in the trials of one test case its blame. The trials are each other's witnesses.
pub fn assign(trials: &mut [Trial], test: &TestCase) {
    let is_valid =
        trials.iter().any(Trial::accepted) && !matches!(test.reference, Reference::IllFormed(_));
    let is_outvoted = reference_compilers_agree_against_us(trials, test);
    for trial in trials {
        let reason = |seen: &Observation| match (seen.run.verdict, alone(trial, seen, test)) {
            (Verdict::Rejected, _) if !is_valid => BlameReason::NobodyAccepts,
            (Verdict::WrongResult, reason) if is_outvoted && reason.blame() != Blame::Device => {
                match test.reference {
                    Reference::Computed(_) => BlameReason::CompilersAgree,
                    // Nothing but the file speaks for its values.
                    Reference::Stated => BlameReason::DoubtfulValues,
                    _ => reason,
                }
            }
            (_, reason) => reason,
        };
        let of_fault = |seen: &Observation| seen.run.verdict.is_fault().then(|| reason(seen));
        let reasons: Vec<_> = trial.observations.iter().map(of_fault).collect();
        for (Observation { run, .. }, reason) in trial.observations.iter_mut().zip(reasons) {
            if let (Reference::Disputed(doubt), None) = (&test.reference, run.reason)
                && run.device.is_some()
                && reason.map(BlameReason::blame) == Some(Blame::Unknown)
            {
                run.message += &format!(" (the expected values are in doubt: {doubt})");
            }
            (run.reason, run.blame) = (reason, reason.map(BlameReason::blame));
            if reason == Some(BlameReason::CompilersAgree) {
                run.verdict = Verdict::OracleSuspect;
            }
        }
    }
}

/// Going by one compiler's trial.
fn alone(trial: &Trial, seen: &Observation, test: &TestCase) -> BlameReason {
    let is_translated = trial.compiler.target == Target::Dxil && trial.words.is_some();
    let is_defined = test.reference_run().is_some();
    let of_compiler = |reason| match test.reference {
        _ if is_translated => BlameReason::Translated,
        Reference::Computed(_) | Reference::Agreed(_) | Reference::Stated => reason,
        _ => BlameReason::DoubtfulValues,
    };
    let fails_on_cpu = trial.faults().any(|seen| seen.run.is_on_cpu());
    match (seen.run.verdict, &trial.on_cpu) {
        (Verdict::Rejected, _) => BlameReason::AcceptedElsewhere,
        (Verdict::InvalidSpirv, _) if is_translated => BlameReason::Translated,
        (Verdict::InvalidSpirv, _) => BlameReason::InvalidOutput,
        (_, None) => BlameReason::NoOutput,
        (verdict, Some(Ok(execution))) => {
            let has_one_answer = execution.latitude.is_none();
            let is_as_on_cpu = seen.outputs.as_ref() == Some(&execution.outputs);
            match verdict {
                Verdict::DeviceCrash => BlameReason::DiffersFromCpu,
                Verdict::ShaderHang if has_one_answer || is_defined => BlameReason::DiffersFromCpu,
                Verdict::ShaderHang => BlameReason::SeveralAnswers,
                _ if is_as_on_cpu && (has_one_answer || is_defined) => {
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
        _ if is_defined && fails_on_cpu => of_compiler(BlameReason::WrongOnCpu),
        (verdict, Some(Err(fault)))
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
        && !trial.module.as_ref().is_some_and(ValidModule::declares_non_uniform_accesses)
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

fn reference_compilers_agree_against_us(trials: &[Trial], test: &TestCase) -> bool {
    let mut wrong: Vec<(&Trial, &Outputs)> = Vec::new();
    for trial in trials.iter().filter(|trial| trial.compiler.kind.is_reference()) {
        if !trial.runs().any(|run| run.is_on_cpu() && run.verdict == Verdict::Ok) {
            let own =
                trial.faults().filter(|seen| alone(trial, seen, test).blame() != Blame::Device);
            wrong.extend(own.filter_map(|seen| Some((trial, seen.outputs.as_ref()?))));
        }
    }
    wrong.iter().any(|(one, values)| {
        wrong.iter().any(|(other, same)| one.compiler.kind != other.compiler.kind && values == same)
    })
}
