//! From the text of a case to a verdict on its expected values.

use hlslsmith_hlsl::case::{Case, Mismatch, Outputs};
use hlslsmith_hlsl::diagnostic::{Diagnostic, DiagnosticKind};
use hlslsmith_hlsl::syntax::Span;
use hlslsmith_hlsl::typed::Checked;
use hlslsmith_hlsl::{check, parse};
use strum::Display;

use super::{Assumption, Evaluation, Mode, Options, Stop, evaluate, wave};

/// Other people's shaders run longer than generated ones.
const MAX_STEPS: u64 = 200_000_000;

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
pub struct Judgement {
    pub status: Status,
    /// The first mismatch, what was assumed, or why there are no outputs. It may be empty.
    pub message: String,
    /// Where the message points, counted from 1 in the case's source.
    pub line: Option<usize>,
    pub outputs: Option<Outputs>,
}

/// Parses, checks and runs a case. If it has no exact answer but says what it expects, it is run
/// again in [`Mode::Approximate`].
pub fn evaluate_case(case: &Case) -> Judgement {
    let checked =
        parse(&case.source, &[]).and_then(|program| check(&program, case.flags.dialect()));
    match checked {
        Ok(program) => judge(case, &program),
        Err(diagnostic) => stopped(case, diagnostic.into()),
    }
}

fn judge(case: &Case, program: &Checked) -> Judgement {
    let run = |mode| {
        evaluate(
            program,
            &case.pipeline,
            &Options { mode, max_steps: MAX_STEPS, ..Options::default() },
        )
    };
    let objection = match run(Mode::Exact).outcome {
        Ok(outputs) => return compared(case, outputs),
        Err(stop @ Stop::Undefined(_)) if !case.expectation.is_none() => stop,
        Err(stop) => return stopped(case, stop),
    };
    let Evaluation { outcome, assumptions, .. } = run(Mode::Approximate);
    let mut judgement = match outcome {
        Ok(outputs) => compared(case, outputs),
        Err(stop) => return stopped(case, stop),
    };
    // The file may rest on another choice that is as right as ours.
    let arbitrary = |assumption: &Assumption| match assumption {
        Assumption::AtomicsInOrder | Assumption::FullPrecision => true,
        Assumption::NaturalWaves => {
            program.entry_point(&case.pipeline.entry).is_some_and(wave::depends_on_device)
        }
        Assumption::InexactFloats | Assumption::HarmlessRaces => false,
    };
    if judgement.status == Status::Disagrees && assumptions.iter().any(arbitrary) {
        return stopped(case, objection);
    }
    let assumed: Vec<_> = assumptions.iter().map(Assumption::to_string).collect();
    let separator = if judgement.message.is_empty() { "" } else { ", " };
    judgement.message += &format!("{separator}assuming that {}", assumed.join("; that "));
    judgement
}

fn compared(case: &Case, outputs: Outputs) -> Judgement {
    let mismatches = case.expectation.compare(&case.pipeline, &outputs);
    let status = match mismatches.first() {
        _ if case.expectation.is_none() => Status::Computed,
        None => Status::Agrees,
        Some(_) => Status::Disagrees,
    };
    let message = mismatches.first().map(Mismatch::to_string).unwrap_or_default();
    Judgement { status, message, line: None, outputs: Some(outputs) }
}

fn stopped(case: &Case, stop: Stop) -> Judgement {
    let (status, span) = match &stop {
        Stop::Undefined(faults) => (Status::Undefined, faults[0].node.span),
        Stop::OverBudget => (Status::Unsupported, None),
        Stop::Refused(Diagnostic { kind: DiagnosticKind::Invalid, span, .. }) => {
            (Status::Error, *span)
        }
        Stop::Refused(Diagnostic { span, .. }) => (Status::Unsupported, *span),
    };
    let line = |span: Span| {
        1 + case.source.bytes().take(span.range().start).filter(|&byte| byte == b'\n').count()
    };
    Judgement { status, message: stop.to_string(), line: span.map(line), outputs: None }
}
