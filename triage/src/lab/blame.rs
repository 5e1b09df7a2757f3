//! Whose fault it is. The HLSL interpreter judges the compiler, and the SPIR-V interpreter the driver.

use hlslsmith_harness::compiler::{Kind, Target};
use hlslsmith_oracle::spirv::Execution;

use super::{Observation, Origin, Trial};
use crate::subject::{Meaning, Subject};
use crate::verdict::{Blame, Verdict};

/// The first observation of `trial` is that of the SPIR-V interpreter.
pub(super) fn assign_blame(
    trial: &mut Trial<impl Origin>,
    subject: &Subject,
    on_cpu: Option<&Execution>,
) {
    let (cpu, devices) = trial.observations.split_first().expect("the interpreter has run");
    let of_source = |suspect| match subject.meaning {
        Meaning::Disputed(_) | Meaning::Misbound(_) => Blame::Unknown,
        // Undefined behaviour in the module may be the source's own, unless we proved it has none.
        Meaning::Stated if cpu.run.verdict.is_fault() && on_cpu.is_none() => Blame::Unknown,
        _ => suspect,
    };
    let compiler = of_source(match trial.compiler.target() {
        Target::Spirv => Blame::Compiler,
        // The translator to SPIR-V is a suspect of its own.
        Target::Dxil => Blame::Unknown,
    });
    let blame = |seen: &Observation| match (cpu.run.verdict, on_cpu) {
        (Verdict::Unsupported, _) => of_source(by_agreement(seen, devices, compiler)),
        // A module with one right answer has one wrong answer too; any other is the driver's own.
        (_, Some(execution)) if seen.outputs.as_ref() == Some(&execution.outputs) => compiler,
        (_, Some(execution)) if seen.outputs.is_none() || execution.latitude.is_none() => {
            of_source(Blame::Device)
        }
        (Verdict::Ok, _) => Blame::Unknown,
        _ => compiler,
    };
    let blames: Vec<_> = trial.observations.iter().map(blame).collect();
    for (observation, blame) in trial.observations.iter_mut().zip(blames) {
        observation.run.blame = observation.run.verdict.is_fault().then_some(blame);
        if let (Meaning::Disputed(doubt), Some(_)) = (&subject.meaning, observation.run.blame) {
            observation.run.message += &format!(" (the file may be at fault: {doubt})");
        }
    }
}

/// Without the SPIR-V interpreter, one device alone convicts nobody.
fn by_agreement(seen: &Observation, devices: &[Observation], compiler: Blame) -> Blame {
    let right = devices.iter().filter(|other| other.run.verdict == Verdict::Ok).count();
    let same = |other: &&Observation| {
        other.run.verdict == seen.run.verdict && other.outputs == seen.outputs
    };
    match (devices.iter().filter(same).count(), right) {
        (2.., 0) => compiler,
        (1, 2..) => Blame::Device,
        _ => Blame::Unknown,
    }
}

/// Settles what takes more than one compiler: rejections, and whether the oracle is the suspect.
pub fn cross_examine(trials: &mut [Trial<impl Origin>], subject: &Subject) {
    let accepted = trials.iter().any(Trial::accepted);
    let suspect =
        matches!(subject.meaning, Meaning::Computed(_)) && dxc_and_clang_agree_against_us(trials);
    for trial in trials {
        let translated = trial.compiler.target() == Target::Dxil && trial.words.is_some();
        for run in trial.observations.iter_mut().map(|observation| &mut observation.run) {
            match run.verdict {
                Verdict::Rejected if !accepted => run.blame = Some(Blame::Unknown),
                Verdict::InvalidSpirv if translated => run.blame = Some(Blame::Unknown),
                Verdict::WrongResult if suspect && run.blame != Some(Blame::Device) => {
                    (run.verdict, run.blame) = (Verdict::OracleSuspect, Some(Blame::Oracle));
                }
                _ => {}
            }
        }
    }
}

fn dxc_and_clang_agree_against_us(trials: &[Trial<impl Origin>]) -> bool {
    let wrong_values = |kind| {
        let of_kind = trials.iter().filter(move |trial| trial.compiler.kind() == kind);
        of_kind
            .flat_map(Trial::faults)
            .filter(|seen| seen.run.blame != Some(Blame::Device))
            .filter_map(|seen| seen.outputs.as_ref())
    };
    wrong_values(Kind::Dxc).any(|dxc| wrong_values(Kind::Clang).any(|clang| clang == dxc))
}

impl<C: Origin> Trial<'_, C> {
    /// Whether the compiler's front end is known to have taken the program.
    pub fn accepted(&self) -> bool {
        self.words.is_some() || self.runs().any(|run| run.verdict == Verdict::InvalidSpirv)
    }
}
