//! What clang prints.

use std::sync::LazyLock;

use crate::compiler::log::{
    LLVM_DIAGNOSTIC, LLVM_ERROR_PLACE, LLVM_FATAL_ERROR, Messages, Patterns,
};
use crate::compiler::spec::Target;

pub(super) static MESSAGES: LazyLock<Messages> = LazyLock::new(|| {
    Messages::new(Patterns {
        error_place: LLVM_ERROR_PLACE,
        diagnostic: &[LLVM_DIAGNOSTIC],
        fatal_error: &[LLVM_FATAL_ERROR],
        unknown_flag: &[
            r"([Uu]nknown argument.*)",
            r"(the clang compiler does not support '-.*)",
            r"(invalid profile.*)",
            r"error: (invalid value '.*' in '.*)",
            // The value of a flag that it takes to have none.
            r"error: (no such file or directory: .*)",
        ],
        intended_refusal: &[
            // Overloads are resolved as in C++, and `reversebits` has only unsigned ones.
            r"argument must be a scalar or vector of unsigned integer types \(was '(?:vector<)?int",
            r"call to 'reversebits' is ambiguous",
            r"no matching function for call to 'Interlocked\w+'",
            // Rules of its own, for what DXC lets pass.
            r"attribute '\w+' only applies to a field or parameter of type",
            r"an array type is not allowed here",
            // It has little so far of the other stages, and says so.
            r"unknown HLSL semantic|unsupported$|(?:semantic|attribute) .* is (?:unsupported|not supported) in",
            r"semantic annotations must be present for all parameters of an entry function",
        ],
        ..Patterns::default()
    })
});

/// The features of the programs that get those refusals.
pub(super) fn refused_features(_: Target) -> Vec<&'static str> {
    vec![
        "intrinsic(reversebits) int * *",
        "intrinsic(reversebits) int16_t * *",
        "intrinsic(reversebits) int64_t * *",
    ]
}
