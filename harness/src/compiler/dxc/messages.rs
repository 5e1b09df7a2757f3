//! What DXC prints.

use std::sync::LazyLock;

use crate::{
    compiler::log::{LLVM_ERROR_PLACE, LLVM_FATAL_ERROR, Messages, Patterns},
    text::{find, pattern},
};

pub(super) static MESSAGES: LazyLock<Messages> = LazyLock::new(|| {
    Messages::new(Patterns {
        error_place: LLVM_ERROR_PLACE,
        invalid_output: &[
            r"generated SPIR-V is invalid: (.*)",
            r"error: (failed to (?:legalize|optimize) SPIR-V.*)",
            r"error: validation errors\s+(?:.*error: )?(.*)",
        ],
        fatal_error: &[
            LLVM_FATAL_ERROR,
            r"^(?:error: )?(\w*cast<X>\(\) argument of incompatible type.*)",
        ],
        unknown_flag: &[
            r"([Uu]nknown argument.*)",
            r"(-\S+ is not supported with -spirv)",
            r"(invalid profile.*)",
        ],
        intended_refusal: &[
            r"multiple concrete base types specified",
            r"arrays of RW\S* structured buffers unsupported",
            r"non-floating-point column-major matrices not supported yet",
            r"is currently limited to 32-bit width components",
            r"modulo cannot be used with doubles",
            r"signed integer division is not supported on minimum-precision types",
        ],
        shows_intended_refusal: Some(is_beyond_wave_bit_operations),
        ..Patterns::default()
    })
});

/// They take only `uint` and `uint64_t`, and DXC converts nothing to fit.
fn is_beyond_wave_bit_operations(log: &str) -> bool {
    let refusal = pattern!(
        r"call to 'WaveActiveBit(?:And|Or|Xor)'\s+.*no known conversion from '(?:\w+<)?([\w ]+)"
    );
    find(refusal, log).is_some_and(|ty| !["uint", "unsigned int", "uint64_t"].contains(&ty))
}
