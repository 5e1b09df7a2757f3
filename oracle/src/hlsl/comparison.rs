//! From the text of a case to a verdict on its expected values.

use hlslsmith_hlsl::case::{Case, Mismatch, Outputs};
use hlslsmith_hlsl::diagnostic::{Diagnostic, DiagnosticKind};
use hlslsmith_hlsl::syntax::{Program, Span};
use hlslsmith_hlsl::typed::Checked;
use hlslsmith_hlsl::{check, parse};
use strum::Display;

use super::{Assumption, Evaluation, Mode, Options, Stop, evaluate, wave};

/// Vulkan allows this much for the sine of a `half`.
const LOOSEST_ERROR: f64 = 1.0 / 128.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    Agrees,
    Disagrees,
    /// There are outputs, and the case expects nothing.
    Computed,
    Undefined,
    Unsupported,
    Error,
}

#[derive(Clone, Debug)]
pub struct CaseResult {
    pub status: Status,
    /// The first mismatch, what was assumed, or why there are no outputs. It may be empty.
    pub message: String,
    /// Where the message points, counted from 1 in the case's source.
    pub line: Option<usize>,
    pub outputs: Option<Outputs>,
}

/// [`evaluate_parsed`] for a case that needs no preprocessor.
pub fn evaluate_case(case: &Case) -> CaseResult {
    evaluate_parsed(case, parse(&case.source))
}

/// Checks and runs a case. If it has no exact answer but says what it expects, it is run again in
/// [`Mode::Approximate`].
pub fn evaluate_parsed(case: &Case, parsed: Result<Program, Diagnostic>) -> CaseResult {
    match parsed.and_then(|program| check(&program, case.flags.dialect())) {
        Ok(program) => judge(case, &program),
        Err(diagnostic) => stopped(case, diagnostic.into()),
    }
}

fn judge(case: &Case, program: &Checked) -> CaseResult {
    let run = |mode| {
        let options = Options { mode, ..Options::for_a_file() };
        evaluate(program, &case.pipeline, &options)
    };
    let mut evaluation = run(Mode::Exact);
    let mut objection = None;
    if matches!(evaluation.outcome, Err(Stop::Undefined(_))) && !case.expectation.is_none() {
        objection = std::mem::replace(&mut evaluation, run(Mode::Approximate)).outcome.err();
    }
    let Evaluation { outcome, assumptions, .. } = evaluation;
    let outputs = match outcome {
        Ok(outputs) => outputs,
        Err(stop) => return stopped(case, stop),
    };
    let mismatches = case.expectation.compare(&case.pipeline, &outputs);
    let may_explain = |assumption: &Assumption| match assumption {
        Assumption::AtomicsInOrder
        | Assumption::FullPrecision
        | Assumption::LayoutOfDxc
        | Assumption::PackingToNearest => true,
        Assumption::NaturalWaves => {
            program.entry_point(&case.pipeline.entry).is_some_and(wave::depends_on_device)
        }
        Assumption::InexactFloats => mismatches.iter().all(is_within_a_devices_freedom),
        Assumption::HarmlessRaces => false,
    };
    let mut remarks: Vec<_> = mismatches.first().map(Mismatch::to_string).into_iter().collect();
    let status = match objection {
        _ if case.expectation.is_none() => Status::Computed,
        _ if mismatches.is_empty() => Status::Agrees,
        // The file may rest on another choice that is as right as ours.
        Some(objection) if assumptions.iter().any(may_explain) => return stopped(case, objection),
        _ => Status::Disagrees,
    };
    remarks.extend(assumptions.iter().map(|assumption| format!("assuming that {assumption}")));
    CaseResult { status, message: remarks.join("; "), line: None, outputs: Some(outputs) }
}

/// A device may assume that there is no NaN or infinity, and approximate the rest. How far a
/// `CHECK` line is off cannot be told.
fn is_within_a_devices_freedom(mismatch: &Mismatch) -> bool {
    let number = |text: &str| text.split([' ', '(', ')']).find_map(|word| word.parse::<f64>().ok());
    let is_close = |(a, b): (f64, f64)| {
        !a.is_finite() || !b.is_finite() || (a - b).abs() <= LOOSEST_ERROR * a.abs().max(1.0)
    };
    mismatch.index.is_none()
        || number(&mismatch.expected).zip(number(&mismatch.actual)).is_some_and(is_close)
}

fn stopped(case: &Case, stop: Stop) -> CaseResult {
    let (status, span) = match &stop {
        Stop::Undefined(faults) => (Status::Undefined, faults[0].node.span),
        Stop::OverBudget => (Status::Unsupported, None),
        Stop::Refused(Diagnostic { kind: DiagnosticKind::Invalid, span, .. }) => {
            (Status::Error, *span)
        }
        Stop::Refused(Diagnostic { span, .. }) => (Status::Unsupported, *span),
    };
    let line = |span: Span| span.line(&case.source);
    CaseResult { status, message: stop.to_string(), line: span.map(line), outputs: None }
}
