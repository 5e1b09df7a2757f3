//! Whether code is valid, by the validator of its kind.

use hlslsmith_harness::artifact::Code;
use hlslsmith_harness::compiler::Compiler;
use hlslsmith_harness::spirv::{Invalid, ValidModule};
use hlslsmith_harness::toolchain::Toolchain;
use hlslsmith_hlsl::case::{Case, LayoutRule, ShaderStage};
use hlslsmith_oracle::llvm::check_dxil;

use crate::Result;
use crate::effort::Effort;
use crate::verdict::Verdict;

/// The verdict is `Unsupported` where the code is not shown to be at fault.
pub(crate) struct Refusal {
    pub verdict: Verdict,
    pub message: String,
}

/// Gives the module for drivers, if `code` is one. What is not the compiler's last word may still
/// hold what its legalisation is to remove.
pub(crate) fn validate(
    toolchain: &Toolchain,
    compiler: &Compiler,
    case: &Case,
    code: &Code,
    is_last: bool,
    effort: Effort,
) -> Result<std::result::Result<Option<ValidModule>, Refusal>> {
    let (validator, warmth) = (&toolchain.validator, effort.warmth());
    let of_ir = |complaint: Option<String>| {
        complaint.map_or(Ok(None), |message| Err(Refusal { verdict: Verdict::InvalidIr, message }))
    };
    let of_spirv = |invalid| match invalid {
        Invalid::Undecided(message) => Refusal { verdict: Verdict::Unsupported, message },
        invalid => refusal_of_spirv(case, invalid.to_string()),
    };
    Ok(match code {
        Code::LlvmIr(text) => of_ir(compiler.verify_ir(text)?),
        Code::Dxil(dxil) => of_ir(check_dxil(&dxil.text).err()),
        Code::Spirv(words) if is_last => {
            validator.validate(words, warmth)?.map(Some).map_err(of_spirv)
        }
        Code::Spirv(words) => {
            validator.validate_before_legalisation(words, warmth)?.map(|()| None).map_err(of_spirv)
        }
    })
}

pub(crate) fn refusal_of_spirv(case: &Case, message: String) -> Refusal {
    // With `vk::ext_instruction` and its kin, the source writes SPIR-V of its own.
    let is_excused = is_directx_packing(case, &message)
        || is_for_a_linker(case, &message)
        || ["vk::ext_", "vk::Spirv"].iter().any(|it| case.source.contains(it));
    Refusal {
        verdict: if is_excused { Verdict::Unsupported } else { Verdict::InvalidSpirv },
        message,
    }
}

/// A module that exports a function, or a library with no entry point, is not yet one for Vulkan.
fn is_for_a_linker(case: &Case, message: &str) -> bool {
    message.contains("Capability Linkage")
        && (case.flags.stage() == ShaderStage::Library
            || case.source.split_whitespace().any(|word| word == "export"))
}

/// DirectX packs a member of a constant buffer into the last register of the array or matrix before
/// it. Vulkan cannot describe that, and a compiler that was asked for it is not at fault.
fn is_directx_packing(case: &Case, message: &str) -> bool {
    case.flags.dialect().layout == LayoutRule::DirectX
        && message.contains("Uniform storage class")
        && message.contains("overlaps previous member")
}

#[cfg(test)]
mod tests {
    use hlslsmith_hlsl::case::{Flags, Pipeline};

    use super::*;

    #[test]
    fn linkage_is_excused_only_where_the_source_asks_for_it() {
        for (profile, source, verdict) in [
            ("lib_6_3", "", Verdict::Unsupported),
            ("cs_6_0", "export void f() {}", Verdict::Unsupported),
            ("cs_6_0", "void exported() {}", Verdict::InvalidSpirv),
        ] {
            let case = Case::new(source, Flags::new(profile, &[]), Pipeline::new(Vec::new()));
            let message = "Capability Linkage is not allowed by Vulkan 1.3 specification";
            assert_eq!(refusal_of_spirv(&case, message.into()).verdict, verdict, "{source}");
        }
    }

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
