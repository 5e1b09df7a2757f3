//! Whose fault it is. The HLSL interpreter judges the compiler, and the SPIR-V interpreter the driver.

use hlslsmith_harness::compiler::{Kind, Target};
use hlslsmith_harness::spirv::ValidModule;
use hlslsmith_hlsl::feature::Construct;
use hlslsmith_hlsl::typed::Intrinsic;
use hlslsmith_oracle::vm::{Execution, Fault};

use super::{CPU, Observation, Origin, Trial};
use crate::subject::{Meaning, Subject};
use crate::verdict::{Blame, Run, Verdict};

/// The first observation of `trial` is that of the SPIR-V interpreter.
pub(super) fn assign_blame(
    trial: &mut Trial<impl Origin>,
    subject: &Subject,
    on_cpu: &Result<Execution, Fault>,
) {
    let (cpu, devices) = trial.observations.split_first().expect("the interpreter has run");
    let proved = subject.proof().is_some();
    // The translator from DXIL is a suspect of its own, and so are values that we dispute.
    let is_sound = trial.compiler.target() == Target::Spirv
        && (proved || matches!(subject.meaning, Meaning::Stated));
    let compiler = if is_sound { Blame::Compiler } else { Blame::Unknown };
    let non_uniform = Construct::Intrinsic(Intrinsic::NonUniformResourceIndex);
    let lost_non_uniform = subject.features.iter().any(|feature| feature.construct == non_uniform)
        && !trial.module().is_some_and(ValidModule::declares_non_uniform_accesses);
    let blame = |seen: &Observation| match on_cpu {
        Ok(execution) => {
            let has_one_answer = execution.latitude.is_none();
            match seen.run.verdict {
                Verdict::DeviceCrash => Blame::Device,
                Verdict::ShaderHang if has_one_answer || proved => Blame::Device,
                Verdict::ShaderHang => Blame::Unknown,
                _ if seen.outputs.as_ref() == Some(&execution.outputs)
                    && (has_one_answer || proved) =>
                {
                    compiler
                }
                // A driver may need the decoration, which the interpreter does not.
                _ if lost_non_uniform => Blame::Unknown,
                // A module with one right answer has one wrong answer too; any other is the driver's.
                _ if has_one_answer => Blame::Device,
                _ if cpu.run.verdict.is_fault() => compiler,
                _ => Blame::Unknown,
            }
        }
        Err(_) if proved && cpu.run.verdict.is_fault() => compiler,
        // The source itself may be undefined, endless or slow.
        Err(fault) if !proved && (fault.kind.is_undefined() || fault.kind.is_hang()) => {
            Blame::Unknown
        }
        Err(_) if matches!(subject.meaning, Meaning::Disputed(_)) => Blame::Unknown,
        Err(_) if !proved && seen.run.verdict == Verdict::ShaderHang => Blame::Unknown,
        Err(_) => by_agreement(seen, devices, compiler),
    };
    let blames: Vec<_> = trial.observations.iter().map(blame).collect();
    for (Observation { run, .. }, blame) in trial.observations.iter_mut().zip(blames) {
        run.blame = run.verdict.is_fault().then_some(blame);
        if let (Meaning::Disputed(doubt), Some(Blame::Unknown)) = (&subject.meaning, run.blame) {
            run.message += &format!(" (the expected values are in doubt: {doubt})");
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
    let is_valid =
        trials.iter().any(Trial::accepted) && !matches!(subject.meaning, Meaning::IllFormed(_));
    let outvoted = dxc_and_clang_agree_against_us(trials);
    for trial in trials {
        let translated = trial.compiler.target() == Target::Dxil && trial.words.is_some();
        for run in trial.observations.iter_mut().map(|observation| &mut observation.run) {
            match run.verdict {
                Verdict::Rejected if !is_valid => run.blame = Some(Blame::Unknown),
                Verdict::InvalidSpirv if translated => run.blame = Some(Blame::Unknown),
                Verdict::WrongResult if outvoted && run.blame != Some(Blame::Device) => {
                    match subject.meaning {
                        Meaning::Computed(_) => {
                            (run.verdict, run.blame) = (Verdict::OracleSuspect, Some(Blame::Oracle))
                        }
                        // Nothing but the file speaks for its values.
                        Meaning::Stated => run.blame = Some(Blame::Unknown),
                        _ => {}
                    }
                }
                _ => {}
            }
        }
    }
}

fn dxc_and_clang_agree_against_us(trials: &[Trial<impl Origin>]) -> bool {
    let wrong_values = |kind| {
        let of_kind = trials.iter().filter(move |trial| trial.compiler.kind() == kind);
        let passes_on_cpu =
            |run: &Run| run.device.as_deref() == Some(CPU) && run.verdict == Verdict::Ok;
        of_kind
            .filter(move |trial| !trial.runs().any(passes_on_cpu))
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
