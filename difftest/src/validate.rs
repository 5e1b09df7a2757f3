//! Whether code is valid, by the validator of its kind.

use hlslsmith_harness::artifact::Code;
use hlslsmith_harness::compiler::Compiler;
use hlslsmith_harness::spirv::{Invalid, ValidModule};
use hlslsmith_harness::toolchain::Toolchain;
use hlslsmith_hlsl::case::{Case, LayoutRule};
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
    let is_excused = is_directx_packing(case, &message) || case.source.contains("vk::ext_");
    Refusal {
        verdict: if is_excused { Verdict::Unsupported } else { Verdict::InvalidSpirv },
        message,
    }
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
