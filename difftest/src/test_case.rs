//! A case together with what our own front end and interpreter make of it.

use hlslsmith_harness::compiler::is_only_for_vulkan;
use hlslsmith_harness::preprocessor;
use hlslsmith_hlsl::case::{Case, Condition, Expectation, ShaderStage};
use hlslsmith_hlsl::diagnostic::{Diagnostic, DiagnosticKind};
use hlslsmith_hlsl::feature::{Construct, Feature, features};
use hlslsmith_hlsl::syntax::Program;
use hlslsmith_hlsl::typed::Checked;
use hlslsmith_oracle::hlsl::{Assumption, Evaluation, Mode, Options, Reliance, Stop, evaluate};

use crate::compile::shader;
use crate::executor::is_expected;
use crate::placement::Placement;

#[derive(Clone, Debug)]
pub struct TestCase {
    pub case: Case,
    pub reference: Reference,
    /// Sorted, and empty if our front end does not take the source.
    pub features: Vec<Feature>,
    /// Whether our front end takes the source, which it does only if DXC and clang both should.
    pub is_well_formed: bool,
    /// Whether a user gave it. The generator keeps rules of the stages that our front end lacks.
    pub is_from_a_file: bool,
    pub placement: Placement,
}

/// Where the expected values come from, or why there are none.
#[derive(Clone, Debug)]
pub enum Reference {
    /// The case's expected values are the interpreter's own.
    Computed(ReferenceRun),
    /// The case came with expected values, and the interpreter agrees with them.
    Agreed(ReferenceRun),
    /// As `Agreed`, but only with inexact floats rounded to nearest, so a device may differ a little.
    Rounded,
    /// The case came with expected values, and the interpreter cannot judge them.
    Stated,
    /// The case came with expected values, which the interpreter disputes for this reason.
    Disputed(String),
    /// There is nothing to compare with, for this reason, so only compilation is judged.
    Open(String),
    /// Our front end refuses the source for this reason, and a compiler may too.
    IllFormed(Diagnostic),
    /// The interpreter finds that the pipeline does not fit the shader.
    Misbound(String),
}

/// What the interpreter saw of a well-defined run.
#[derive(Clone, Debug)]
pub struct ReferenceRun {
    pub steps: u64,
    pub loop_iterations: u64,
    pub reliances: Vec<Reliance>,
    /// What `[WaveSize]` asks for. The expected values may hold at no other size.
    pub wave_size: Option<u32>,
}

impl TestCase {
    /// Keeps the case's expected values if it has any, and otherwise computes them.
    pub fn of(case: Case) -> Self {
        Self::within(case, &Options::default())
    }

    /// The same, with the patience that a user's own file deserves.
    pub fn of_file(case: Case) -> Self {
        Self { is_from_a_file: true, ..Self::within(case, &Options::for_a_file()) }
    }

    /// For a program that our front end takes, and that is not to be run for this reason.
    pub fn open(case: Case, reason: &str, program: &Program, checked: &Checked) -> Self {
        let features = distinct_features(program, checked);
        Self {
            features,
            is_well_formed: true,
            ..Self::refused(case, Reference::Open(reason.into()))
        }
    }

    /// For a program that our front end does not take.
    pub fn refused(case: Case, reference: Reference) -> Self {
        Self {
            case,
            reference,
            features: Vec::new(),
            is_well_formed: false,
            is_from_a_file: false,
            placement: Placement::default(),
        }
    }

    fn within(case: Case, options: &Options) -> Self {
        let of_stage = why_not_run(case.flags.stage());
        match front_end(&case) {
            Ok((program, checked)) if case.is_compile_only() => {
                let reason =
                    of_stage.unwrap_or_else(|| "it has no pipeline that we can run".into());
                Self::open(case, &reason, &program, &checked)
            }
            Ok((program, checked)) => {
                let evaluation = evaluate(&checked, &case.pipeline, options);
                Self::evaluated(case, &program, &checked, evaluation)
            }
            Err(refusal) => {
                let reference = match refusal.kind {
                    _ if !case.expectation.is_none() => Reference::Stated,
                    DiagnosticKind::Invalid => Reference::IllFormed(refusal),
                    DiagnosticKind::Unsupported => Reference::Open(
                        of_stage.unwrap_or_else(|| format!("our front end lacks {refusal}")),
                    ),
                };
                Self::refused(case, reference)
            }
        }
    }

    /// As [`Self::of`], for a caller that has already run the interpreter.
    pub fn evaluated(
        mut case: Case,
        program: &Program,
        checked: &Checked,
        evaluation: Evaluation,
    ) -> Self {
        let Evaluation { outcome, steps, loop_iterations, reliances, .. } = evaluation;
        let wave_size = checked.entry_point(&case.pipeline.entry).and_then(|it| it.fixed_wave_size);
        let reliances = reliances.into_iter().collect();
        let run = ReferenceRun { steps, loop_iterations, reliances, wave_size };
        let reference = match outcome {
            Ok(outputs) if case.expectation.is_none() => {
                case.expectation = Expectation::exact(&case.pipeline, &outputs);
                Reference::Computed(run)
            }
            Ok(outputs) => match case.expectation.compare(&case.pipeline, &outputs).first() {
                None => Reference::Agreed(run),
                Some(mismatch) => {
                    Reference::Disputed(format!("our interpreter differs: {mismatch}"))
                }
            },
            Err(Stop::Refused(misfit)) if misfit.kind == DiagnosticKind::Invalid => {
                Reference::Misbound(misfit.message)
            }
            Err(stop) if case.expectation.is_none() => Reference::Open(stop.to_string()),
            Err(Stop::Undefined(_)) if agrees_when_rounded(&case, checked) => Reference::Rounded,
            Err(stop @ Stop::Undefined(_)) => Reference::Disputed(stop.to_string()),
            Err(Stop::OverBudget | Stop::Refused(_)) => Reference::Stated,
        };
        // A file's numbers that our interpreter does not bear out may be another compiler's.
        let is_borne_out =
            matches!(reference, Reference::Computed(_) | Reference::Agreed(_) | Reference::Rounded);
        let placement = Some(Placement::of(&case, checked))
            .filter(|it| is_borne_out || it.has_the_names_of(&case.pipeline))
            .unwrap_or_default();
        let features = distinct_features(program, checked);
        Self { case, reference, features, is_well_formed: true, is_from_a_file: false, placement }
    }

    /// As [`Self::of`], for a case whose expected values, if any, our interpreter once wrote.
    pub fn recomputed(case: Case) -> Self {
        Self::of(Case { expectation: Expectation::default(), ..case })
    }

    /// Whether the source is known to have no race and no undefined behaviour.
    pub fn is_well_defined(&self) -> bool {
        self.reference_run().is_some() || matches!(self.reference, Reference::Rounded)
    }

    /// Whether DXC's refusal to make DXIL of it could show that the source is invalid.
    pub(crate) fn may_be_invalid(&self) -> bool {
        let source = &self.case.source;
        let needs_vulkan = source.contains("__spirv__")
            || source.contains("SubpassInput")
            || is_only_for_vulkan(&shader(&self.case));
        !needs_vulkan && (!self.is_well_formed || self.is_from_a_file && !self.is_well_defined())
    }

    /// Whether its meaning turns on the parts of our front end that only imitate the compilers'.
    pub fn may_be_misread(&self) -> bool {
        let is_resolved =
            |it: &Feature| matches!(it.construct, Construct::Overload | Construct::Template);
        self.features.iter().any(is_resolved)
            || preprocessor::is_needed(&self.case.source, &self.case.flags.defines())
    }

    /// Whether the expected values hold only where the lanes of a wave are promised to reconverge.
    pub fn needs_reconvergence(&self) -> bool {
        self.reference_run().is_some_and(|run| run.reliances.contains(&Reliance::Reconvergence))
    }

    /// The one that the source or a `REQUIRES` line asks for.
    pub fn wave_size(&self) -> Option<u32> {
        let required = |line: &Condition| {
            line.conjuncts().find_map(|it| it.strip_prefix("WaveSize_")?.parse().ok())
        };
        let stated = || self.case.annotations.requires.iter().find_map(required);
        self.reference_run().and_then(|run| run.wave_size).or_else(stated)
    }

    pub fn reference_run(&self) -> Option<&ReferenceRun> {
        match &self.reference {
            Reference::Computed(run) | Reference::Agreed(run) => Some(run),
            _ => None,
        }
    }
}

fn agrees_when_rounded(case: &Case, checked: &Checked) -> bool {
    let options = Options { mode: Mode::Approximate, ..Options::default() };
    let Evaluation { outcome, assumptions, .. } = evaluate(checked, &case.pipeline, &options);
    assumptions.iter().all(|&assumption| assumption == Assumption::InexactFloats)
        && outcome.is_ok_and(|outputs| is_expected(case, &outputs))
}

pub fn front_end(case: &Case) -> Result<(Program, Checked), Diagnostic> {
    let program = preprocessor::parse(&case.source, &case.flags.defines())?;
    let checked = hlslsmith_hlsl::check(&program, case.flags.dialect())?;
    let (stage, entry) = (case.flags.stage(), &case.pipeline.entry);
    if stage != ShaderStage::Compute && !checked.has_entry(entry) {
        return Err(Diagnostic::unsupported(format!("this form of {stage} shader"), None));
    }
    Ok((program, checked))
}

/// `None` for the one stage that is run.
pub fn why_not_run(stage: ShaderStage) -> Option<String> {
    (stage != ShaderStage::Compute)
        .then(|| format!("only compute shaders are run, and its stage is {stage}"))
}

pub fn distinct_features(program: &Program, checked: &Checked) -> Vec<Feature> {
    let mut features: Vec<_> = features(program, checked).into_iter().map(|(_, f)| f).collect();
    features.sort();
    features.dedup();
    features
}
