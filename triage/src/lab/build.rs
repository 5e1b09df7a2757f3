//! From source to a valid module, or to the verdict that there is none.

use std::time::Duration;

use hlslsmith_harness::compiler::{CompileOptions, Compiler, Outcome, Shader};
use hlslsmith_harness::device::{Device, RunOptions};
use hlslsmith_harness::spirv::Invalid;
use hlslsmith_harness::worker::Warmth;
use hlslsmith_hlsl::case::{Case, LayoutRule};

use super::{Care, Error, Lab, Result, Trial};
use crate::symptom::symptom;
use crate::verdict::Verdict;

/// The part of the full time limit after which a quick look suspects a hang.
const QUICK_SHARE: u32 = 10;

impl Care {
    pub fn limit(self, full: Duration) -> Duration {
        match self {
            Self::Quick => full / QUICK_SHARE,
            Self::Thorough => full,
        }
    }

    /// Hardware that is taken to have hung is lost to us, so it always gets the full time.
    pub fn run_options(self, device: &Device) -> RunOptions {
        let full = device.run_options().time_limit;
        let time_limit = if device.is_hardware() { full } else { self.limit(full) };
        RunOptions { time_limit, warmth: self.warmth() }
    }

    pub(crate) fn warmth(self) -> Warmth {
        match self {
            Self::Quick => Warmth::Warm,
            Self::Thorough => Warmth::Fresh,
        }
    }
}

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

impl Lab {
    /// Compiles and validates. The trial has no observation if that gave a valid module.
    pub fn build<'lab>(
        &self,
        compiler: &'lab Compiler,
        case: &Case,
        care: Care,
    ) -> Result<Trial<'lab>> {
        let thorough = care == Care::Thorough;
        let options = CompileOptions {
            time_limit: Some(care.limit(compiler.time_limit())),
            fresh_process: thorough,
            symbolise: thorough,
            ..CompileOptions::default()
        };
        let compilation = compiler.compile(&shader(case), &options);
        // A half-linked compiler fails in every way, and none of them is a finding.
        if compiler.changed_on_disk() {
            return Err(Error::Rebuilt(compiler.name().into()));
        }
        let compilation = compilation?;
        let mut trial = Trial::new(compiler, compilation.log);
        let (verdict, pass, message) = match compilation.outcome {
            Outcome::Module(words) => {
                let validity = self.toolchain.validator.validate(&words, care.warmth())?;
                trial.words = Some(words);
                match validity {
                    Ok(module) => return Ok(Trial { module: Some(module), ..trial }),
                    Err(Invalid::Undecided(reason)) => (Verdict::Unsupported, None, reason),
                    Err(invalid) => (Verdict::InvalidSpirv, None, invalid.to_string()),
                }
            }
            Outcome::Invalid { message, module } => {
                trial.words = module;
                (Verdict::InvalidSpirv, None, message)
            }
            Outcome::Rejected { message } => (Verdict::Rejected, None, message),
            Outcome::Unsupported { reason } => (Verdict::Unsupported, None, reason),
            Outcome::Crash(crash) => {
                trial.stack = crash.functions;
                (Verdict::CompilerCrash, crash.pass, crash.message)
            }
            Outcome::Hang { pass } => (Verdict::CompilerHang, pass, "no answer in time".into()),
        };
        let is_excused = verdict == Verdict::InvalidSpirv && is_directx_packing(case, &message);
        let verdict = if is_excused { Verdict::Unsupported } else { verdict };
        let in_pass = pass.map(|pass| format!(" in {pass}")).unwrap_or_default();
        trial.conclude(verdict, symptom(&message) + &in_pass, message + &in_pass);
        Ok(trial)
    }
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
