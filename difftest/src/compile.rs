//! From source to a valid artifact, or to the verdict that there is none.

use hlslsmith_harness::artifact::{Code, Stage};
use hlslsmith_harness::compiler::{CompileFailure, Compiler, Shader, Target};
use hlslsmith_harness::toolchain::Toolchain;
use hlslsmith_hlsl::case::Case;

use crate::effort::Effort;
use crate::symptom::symptom;
use crate::trial::Trial;
use crate::validate::{Refusal, refusal_of_spirv, validate};
use crate::verdict::Verdict;
use crate::{Error, Result, bindings, instruction};

/// Enough to get past the helpers that many callers share.
const TOP_FRAMES: usize = 3;

pub fn shader(case: &Case) -> Shader<'_> {
    Shader { source: &case.source, flags: &case.flags, entry: &case.pipeline.entry }
}

/// Compiles up to `stage` and validates. The trial has no observation if the artifact is valid.
pub(crate) fn compile(
    toolchain: &Toolchain,
    compiler: &Compiler,
    case: &Case,
    stage: Stage,
    effort: Effort,
) -> Result<Trial> {
    let compilation = compiler.compile(&shader(case), &effort.compile_options(compiler, stage));
    // A half-linked compiler fails in every way, and none of them is a finding.
    if compiler.changed_on_disk() {
        return Err(Error::Rebuilt(compiler.name().into()));
    }
    let mut compilation = compilation?;
    let is_last = stage == compiler.last_stage();
    let mut trial = Trial {
        early_stage: (!is_last).then_some(stage),
        log: compilation.log,
        reach: compilation.reach,
        artifact: compilation.artifacts.pop(),
        ..Trial::new(compiler.into())
    };
    let (mut pass, mut place) = (None, Vec::new());
    let (verdict, message) = match compilation.failure {
        None => {
            let code = trial.code().expect("a compile yields code or fails");
            let validity = validate(toolchain, compiler, case, code, is_last, effort)?;
            let misplaced =
                validity.iter().flatten().find_map(|it| bindings::fault(compiler, case, it));
            match (validity, misplaced) {
                (Ok(spirv), None) => return Ok(Trial { is_valid: true, spirv, ..trial }),
                (Ok(_), Some(message)) => (Verdict::InvalidSpirv, message),
                (Err(Refusal { verdict, message }), _) => (verdict, message),
            }
        }
        Some(CompileFailure::Invalid { message })
            if compiler.target() == Target::Dxil || compiler.yields_llvm_ir(stage) =>
        {
            (Verdict::InvalidIr, message)
        }
        Some(CompileFailure::Invalid { message }) => {
            let Refusal { verdict, message } = refusal_of_spirv(case, message);
            (verdict, message)
        }
        Some(CompileFailure::Rejected { message }) => (Verdict::Rejected, message),
        Some(CompileFailure::Unsupported { reason })
            if matches!(trial.code(), Some(Code::Dxil(_))) =>
        {
            return Ok(Trial { is_valid: true, declined: Some(reason), ..trial });
        }
        Some(CompileFailure::Unsupported { reason }) => (Verdict::Unsupported, reason),
        Some(CompileFailure::TooLarge { limit }) => {
            let message = format!(
                "the output of {} is larger than the limit of {} MiB; shrink the shader, or leave out flags that add debug information",
                compiler.name(),
                limit >> 20
            );
            trial.past_limit = Some(message.clone());
            (Verdict::Unsupported, message)
        }
        Some(CompileFailure::Crash(crash)) => {
            // An assertion in `cast` or `operator[]` serves many callers, so the frames count too.
            place.extend(crash.assertion.into_iter().flat_map(|it| [it.function, it.expression]));
            place.extend(crash.functions.iter().take(TOP_FRAMES).cloned());
            (trial.stack, pass) = (crash.functions, crash.pass);
            (Verdict::CompilerCrash, crash.message)
        }
        Some(CompileFailure::Hang { pass: hung_in, function }) => {
            place.extend(hung_in.clone().or(function));
            pass = hung_in;
            (Verdict::CompilerHang, "no answer in time".into())
        }
    };
    let in_pass = pass.map(|pass| format!(" in {pass}")).unwrap_or_default();
    // The validator quotes the instruction under its complaint.
    let quoted = message
        .lines()
        .skip(1)
        .filter(|line| line.starts_with(' '))
        .filter_map(instruction::name)
        .last();
    trial.conclude(verdict, symptom(&message) + &in_pass, message + &in_pass);
    let run = &mut trial.observations[0].run;
    (run.place, run.instruction) = (place, quoted.filter(|_| verdict == Verdict::InvalidSpirv));
    Ok(trial)
}
