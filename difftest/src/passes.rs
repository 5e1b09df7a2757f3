//! Which pass of an optimiser is given right code and makes it invalid or wrong.

use hlslsmith_harness::artifact::Code;

use crate::Result;
use crate::compile::shader;
use crate::effort::Effort;
use crate::executor::{Answer, answer_of, interpret, is_expected};
use crate::placement::fitted;
use crate::reproduce::Reproducer;
use crate::test_case::TestCase;
use crate::validate::validate;
use crate::verdict::{Component, Verdict};

pub struct PassAtFault {
    pub name: String,
    pub input: Code,
    pub output: Code,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Soundness {
    Sound,
    Faulty,
    Unknown,
}

/// `None` unless the code is sound before one pass, faulty after it, and never sound again.
pub fn at_fault(reproducer: Reproducer, test: &TestCase) -> Result<Option<PassAtFault>> {
    let Reproducer { compiler, failure, .. } = reproducer;
    let has_output = !matches!(
        failure.verdict,
        Verdict::CompilerCrash | Verdict::CompilerHang | Verdict::Rejected
    );
    if failure.component != Some(Component::Optimiser) || !has_output {
        return Ok(None);
    }
    let snapshots = compiler.pass_snapshots(&shader(&test.case))?;
    let mut faulty = None;
    for snapshot in snapshots.into_iter().rev() {
        match soundness(reproducer, test, &snapshot.code)? {
            Soundness::Faulty => faulty = Some(snapshot),
            Soundness::Unknown => faulty = None,
            Soundness::Sound => {
                return Ok(faulty.map(|it| PassAtFault {
                    name: it.pass,
                    input: snapshot.code,
                    output: it.code,
                }));
            }
        }
    }
    Ok(None)
}

/// Whether the toolchain's own spirv-opt fails on sound `input` too, or spoils it in the same way.
/// `None` if that cannot be told.
pub fn fails_in_spirv_opt(
    reproducer: Reproducer,
    test: &TestCase,
    input: &[u32],
    flags: &[String],
) -> Result<Option<bool>> {
    let Some(output) = reproducer.runner.toolchain.validator.optimise(input, flags)? else {
        return Ok(Some(true));
    };
    Ok(match soundness(reproducer, test, &Code::Spirv(output))? {
        Soundness::Unknown => None,
        soundness => Some(soundness == Soundness::Faulty),
    })
}

/// Says in a sentence what the component and the passes say.
pub fn describe(
    verdict: Verdict,
    component: Option<Component>,
    passes: &[String],
) -> Option<String> {
    let state = if verdict.needs_execution() { "wrong" } else { "invalid" };
    Some(match (component?, passes) {
        (_, [_, ..]) => format!("made {state} by the pass {}", passes.join(" and ")),
        (Component::FrontEnd, _) if verdict.needs_execution() => "wrong before optimisation".into(),
        (Component::FrontEnd, _) => "in the front end".into(),
        (Component::Optimiser, _) => "in the optimiser".into(),
        (Component::BackEnd, _) => "in the back end".into(),
        (Component::Translator, _) => "in the DXIL translator".into(),
        (Component::Driver, _) => "in the driver".into(),
    })
}

fn soundness(reproducer: Reproducer, test: &TestCase, code: &Code) -> Result<Soundness> {
    let Reproducer { runner, compiler, failure } = reproducer;
    let of_values = failure.verdict.needs_execution();
    if let Err(refusal) =
        validate(&runner.toolchain, compiler, &test.case, code, false, Effort::Quick)?
    {
        return Ok(if refusal.verdict.is_fault() && !of_values {
            Soundness::Faulty
        } else {
            Soundness::Unknown
        });
    }
    if !of_values {
        return Ok(Soundness::Sound);
    }
    let Ok((code, pipeline)) = fitted(code, test) else { return Ok(Soundness::Unknown) };
    Ok(match answer_of(&interpret(&code, &pipeline, test, Effort::Thorough), test) {
        Answer::Values(outputs) if is_expected(&test.case, &outputs) => Soundness::Sound,
        Answer::Unsupported(_) => Soundness::Unknown,
        _ => Soundness::Faulty,
    })
}
