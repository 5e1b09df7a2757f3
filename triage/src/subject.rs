//! A case together with what our own front end and interpreter make of it.

use hlslsmith_hlsl::case::{Case, Expectation};
use hlslsmith_hlsl::diagnostic::{Diagnostic, DiagnosticKind};
use hlslsmith_hlsl::feature::{Feature, features};
use hlslsmith_hlsl::syntax::Program;
use hlslsmith_hlsl::typed::Checked;
use hlslsmith_oracle::hlsl::{Evaluation, Options, Reliance, Stop, evaluate};

#[derive(Clone, Debug)]
pub struct Subject {
    pub case: Case,
    pub meaning: Meaning,
    /// Sorted, and empty if our front end does not take the source.
    pub features: Vec<Feature>,
}

#[derive(Clone, Debug)]
pub enum Meaning {
    /// The case's expected values are the interpreter's own.
    Computed(Proof),
    /// The case came with expected values, and the interpreter agrees with them.
    Agreed(Proof),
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
pub struct Proof {
    pub steps: u64,
    pub loop_iterations: u64,
    pub reliances: Vec<Reliance>,
}

impl Subject {
    /// Keeps the case's expected values if it has any, and otherwise computes them.
    pub fn of(case: Case) -> Self {
        match front_end(&case) {
            Ok((program, checked)) => {
                let evaluation = evaluate(&checked, &case.pipeline, &Options::default());
                Self::evaluated(case, &program, &checked, evaluation)
            }
            Err(refusal) => {
                let meaning = match refusal.kind {
                    _ if !case.expectation.is_none() => Meaning::Stated,
                    DiagnosticKind::Invalid => Meaning::IllFormed(refusal),
                    DiagnosticKind::Unsupported => {
                        Meaning::Open(format!("our front end lacks {refusal}"))
                    }
                };
                Self { case, meaning, features: Vec::new() }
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
        let proof = Proof { steps, loop_iterations, reliances: reliances.into_iter().collect() };
        let meaning = match outcome {
            Ok(outputs) if case.expectation.is_none() => {
                case.expectation = Expectation::exact(&case.pipeline, &outputs);
                Meaning::Computed(proof)
            }
            Ok(outputs) => match case.expectation.compare(&case.pipeline, &outputs).first() {
                None => Meaning::Agreed(proof),
                Some(mismatch) => Meaning::Disputed(format!("our interpreter differs: {mismatch}")),
            },
            Err(Stop::Refused(misfit)) if misfit.kind == DiagnosticKind::Invalid => {
                Meaning::Misbound(misfit.message)
            }
            Err(stop) if case.expectation.is_none() => Meaning::Open(stop.to_string()),
            Err(stop @ Stop::Undefined(_)) => Meaning::Disputed(stop.to_string()),
            Err(Stop::OverBudget | Stop::Refused(_)) => Meaning::Stated,
        };
        Self { case, meaning, features: distinct_features(program, checked) }
    }

    /// As [`Self::of`], for a case whose expected values, if any, our interpreter once wrote.
    pub fn recomputed(case: Case) -> Self {
        Self::of(Case { expectation: Expectation::default(), ..case })
    }

    pub fn proof(&self) -> Option<&Proof> {
        match &self.meaning {
            Meaning::Computed(proof) | Meaning::Agreed(proof) => Some(proof),
            _ => None,
        }
    }
}

pub fn front_end(case: &Case) -> Result<(Program, Checked), Diagnostic> {
    let program = hlslsmith_hlsl::parse(&case.source, &case.flags.defines())?;
    let checked = hlslsmith_hlsl::check(&program, case.flags.dialect())?;
    Ok((program, checked))
}

pub fn distinct_features(program: &Program, checked: &Checked) -> Vec<Feature> {
    let mut features: Vec<_> = features(program, checked).into_iter().map(|(_, f)| f).collect();
    features.sort();
    features.dedup();
    features
}
