//! From source to a valid module, or to the verdict that there is none.

use hlslsmith_harness::artifact::Code;
use hlslsmith_harness::compiler::{CompileFailure, Compiler, Shader};
use hlslsmith_harness::spirv::Invalid;
use hlslsmith_harness::toolchain::Toolchain;
use hlslsmith_harness::translator::Translation;
use hlslsmith_hlsl::case::{Case, LayoutRule};

use crate::effort::Effort;
use crate::symptom::symptom;
use crate::trial::Trial;
use crate::verdict::Verdict;
use crate::{Error, Result};

pub fn shader(case: &Case) -> Shader<'_> {
    Shader { source: &case.source, flags: &case.flags, entry: &case.pipeline.entry }
}

/// DirectX packs a member of a constant buffer into the last register of the array or matrix before
/// it. Vulkan cannot describe that, and a compiler that was asked for it is not at fault.
fn is_directx_packing(case: &Case, message: &str) -> bool {
    case.flags.dialect().layout == LayoutRule::DirectX
        && message.contains("Uniform storage class")
        && message.contains("overlaps previous member")
}

/// Compiles and validates. The trial has no observation if that gave a valid module.
pub(crate) fn compile(
    toolchain: &Toolchain,
    compiler: &Compiler,
    case: &Case,
    effort: Effort,
) -> Result<Trial> {
    let compilation = compiler.compile(&shader(case), &effort.compile_options(compiler));
    // A half-linked compiler fails in every way, and none of them is a finding.
    if compiler.changed_on_disk() {
        return Err(Error::Rebuilt(compiler.name().into()));
    }
    let mut compilation = compilation?;
    let mut trial = Trial { log: compilation.log, ..Trial::new(compiler.into()) };
    let mut failure = compilation.failure;
    let unsupported = |reason| Some(CompileFailure::Unsupported { reason });
    match (compilation.artifacts.pop().map(|artifact| artifact.code), &toolchain.translator) {
        (Some(Code::Spirv(words)), _) => trial.words = Some(words),
        _ if failure.is_some() => {}
        (Some(Code::Dxil(dxil)), Some(translator)) => match translator.translate(&dxil)? {
            Translation::Module(words) => trial.words = Some(words),
            Translation::Unsupported(cause) | Translation::Crash(cause) => {
                failure = unsupported(format!("DXIL translator: {cause}"));
            }
        },
        _ => failure = unsupported("there is no translator from DXIL to SPIR-V".into()),
    }
    let (verdict, pass, message) = match failure {
        None => match toolchain
            .validator
            .validate(trial.words.as_deref().unwrap_or_default(), effort.warmth())?
        {
            Ok(module) => return Ok(Trial { module: Some(module), ..trial }),
            Err(Invalid::Undecided(reason)) => (Verdict::Unsupported, None, reason),
            Err(invalid) => (Verdict::InvalidSpirv, None, invalid.to_string()),
        },
        Some(CompileFailure::Invalid { message }) => (Verdict::InvalidSpirv, None, message),
        Some(CompileFailure::Rejected { message }) => (Verdict::Rejected, None, message),
        Some(CompileFailure::Unsupported { reason }) => (Verdict::Unsupported, None, reason),
        Some(CompileFailure::Crash(crash)) => {
            trial.stack = crash.functions;
            (Verdict::CompilerCrash, crash.pass, crash.message)
        }
        Some(CompileFailure::Hang { pass }) => {
            (Verdict::CompilerHang, pass, "no answer in time".into())
        }
    };
    let is_excused = verdict == Verdict::InvalidSpirv && is_directx_packing(case, &message);
    let verdict = if is_excused { Verdict::Unsupported } else { verdict };
    let in_pass = pass.map(|pass| format!(" in {pass}")).unwrap_or_default();
    trial.conclude(verdict, symptom(&message) + &in_pass, message + &in_pass);
    Ok(trial)
}

#[cfg(test)]
mod tests {
    use hlslsmith_hlsl::case::{Flags, Pipeline};

    use super::*;

    #[test]
    fn only_an_overlap_in_a_constant_buffer_that_was_asked_for_is_excused() {
        let overlap = "member 1 at offset 20 overlaps previous member ending at offset 31";
        let misaligned = "member 1 at offset 2 is not aligned to 4";
        for (flags, class, fault, is_excused) in [
            (&["-fvk-use-dx-layout"][..], "Uniform", overlap, true),
            (&[], "Uniform", overlap, false),
            (&["-fvk-use-dx-layout"], "StorageBuffer", overlap, false),
            (&["-fvk-use-dx-layout"], "Uniform", misaligned, false),
        ] {
            let case = Case::new("", Flags::new("cs_6_0", flags), Pipeline::new(Vec::new()));
            let invalid = format!("{fault}, in the {class} storage class");
            assert_eq!(is_directx_packing(&case, &invalid), is_excused, "{flags:?} {invalid}");
        }
    }
}
