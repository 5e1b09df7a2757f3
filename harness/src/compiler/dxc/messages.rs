//! What DXC prints.

use std::sync::LazyLock;

use regex::Regex;

use crate::{
    compiler::{
        compilation::CompileFailure,
        log::{LLVM_DIAGNOSTIC, LLVM_ERROR_PLACE, LLVM_FATAL_ERROR, Messages, Patterns},
        spec::Target,
    },
    text::{any_of, pattern, tidy},
};

/// The reason for which it refuses a program that HLSL forbids, and that other compilers let in.
pub const AMBIGUOUS_RESOURCE: &str =
    "local resource not guaranteed to map to unique global resource";

const WRONG_SEMANTIC: &str = r"^invalid (?:semantic|usage of semantic)|^(?:Semantic|Parameter with semantic|Signature element) ";
const WRONG_STAGE: &str =
    r"^attribute \w+ only valid for|builtin (?:can only|cannot|must) be|^SV_\w+ must be";

pub(super) static MESSAGES: LazyLock<Messages> = LazyLock::new(|| {
    Messages::new(Patterns {
        error_place: LLVM_ERROR_PLACE,
        diagnostic: &[LLVM_DIAGNOSTIC],
        invalid_output: &[
            r"generated SPIR-V is invalid: (.*)",
            r"error: (failed to (?:(?:legalize|optimize) SPIR-V|trim capabilities).*)",
        ],
        fatal_error: &[
            LLVM_FATAL_ERROR,
            r"Error: (assert\(.*\))$",
            r"^(?:error: )?(\w*cast<X>\(\) argument of incompatible type.*)",
        ],
        unknown_flag: &[
            r"([Uu]nknown argument.*)",
            r"(-\S+ is not supported with -spirv)",
            r"(invalid profile.*)",
            r"(Unknown HLSL version.*|Cannot specify /.*)",
            r"(unknown shader module.*)",
            r"(unknown SPIR-V (?:extension|target environment).*)",
        ],
        intended_refusal: &[
            r"multiple concrete base types specified",
            r"arrays of RW\S* structured buffers (?:are )?unsupported",
            r"non-floating-point column-major matrices not supported yet",
            r"is currently limited to 32-bit width components",
            r"modulo cannot be used with doubles",
            r"signed integer division is not supported on minimum-precision types",
            r"Could not unroll loop",
            r"contains a boolean bitfield which is not supported",
            r"currently only supports 16, 32, and 64-bit width components",
            AMBIGUOUS_RESOURCE,
            r"no equivalent for \S+ intrinsic \w+ in Vulkan|intrinsic function will not be supported",
            r"required for .* but not permitted to use",
            r"global structures containing .* are not supported",
            r"Load\(in \w+, out status\) not supported",
            r"variable in interlocked operation is not allowed",
            r"pow2 partitioning scheme is not supported",
            // Rules that it checks for only one target, when it makes the code.
            WRONG_SEMANTIC,
            WRONG_STAGE,
            r"only nointerpolation mode allowed|can't use branch and flatten attributes together",
            r"^Invalid operation on (?:SRV|typed buffer)|used in atomic operations must have a scalar",
            r"overlaps? (?:with previous members|when processing register|with resource)",
            r"register space cannot be specified|packoffset is only allowed in a constant buffer",
            r"^Exported function .* must not contain a resource",
            r"^Gfa option cannot|^validator version .* does not support",
            r"^(?:missing |invalid |cannot specify both )?-fvk-",
        ],
        // Direct3D's limits and the features of a shader model are not among them.
        rule_of_the_stage: &[
            WRONG_SEMANTIC,
            WRONG_STAGE,
            r"Semantic '.*' (?:is invalid as|overlap)|appears more than once in the same signature",
            r"semantic '.*' used more than once|[Ii]nterpolation mode|only nointerpolation mode",
            r"not valid in shader model [vhdgp]s_|incompatible with the shader stage",
            r"only be used in (?:'|pixel shaders)|only allowed in fragment",
            r"Thread Group Shared Memory not supported|sync in a non-",
        ],
        refusal: Some(refusal),
        ..Patterns::default()
    })
});

/// The features of the programs that get those refusals, and the validator's below. What our own
/// checker refuses too is no part of the language, and is never generated.
pub(super) fn refused_features(target: Target) -> Vec<&'static str> {
    match target {
        Target::Spirv => vec!["several-bases"],
        Target::Dxil => vec!["several-bases", "run-time-unroll", "endless-loop"],
    }
}

/// The rules of DXIL's validator that a source can break with no help from the compiler.
static RULES_FOR_THE_SOURCE: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        // It is undefined, or never ends.
        r"Assignment of undefined values to UAV|Instructions should not read uninitialized value",
        r"Access to out-of-bounds memory|No (?:un)?signed integer division by zero|No indefinite",
        r"Recursion is not permitted|Loop must have break",
        // It is past a limit.
        r"Thread Group Shared Memory (?:storage|used).*exceed|Declared Thread Group|CBuffer size",
        r"increment or decrement their counters|Resource .* overlap|WaveSize",
        // It asks for two things that exclude each other.
        r"marked precise may not refer to minprecision",
        // Its inputs, outputs or attributes are not those of its stage.
        r"^SV_\w+ must be |Semantic '.*' (?:is invalid as|overlap)|semantic index exceeds|SV_Barycentrics",
        r"appears more than once in the same signature|rows for system value|ClipDistance and Cull",
        r"[Ii]nterpolation mode|TessFactor|Hull Shader|Tessellator|control point|DomainLocation",
        r"^(?:GS|MS) |GS output streams|Declared output vertex count|Pixel Shader (?:only )?allows",
        r"InnerCoverage|Not all elements of .* were written|payload.* size|signatures are taking up",
        r"SetMeshO[Uu]tputCounts|DispatchMesh|RasterizerOrdered objects|should only be used in '",
        r"Thread Group Shared Memory not supported|sync in a non-|Function (?:uses|requires) ",
        r"must be a struct type for|Extra argument|must have void return|missing required",
        // Its root signature is malformed, or does not fit its resources.
        r"[Rr]oot [Ss]ignature",
        // It uses a resource as that cannot be used.
        r"requires? (?:sampler declared|resource (?:to be )?declared)|bias amount|expect .* between",
        r"must take offset which can resolve|must fit in four 32-bit|CheckAccessFullyMapped",
        r"structured buffer elements cannot be larger|coherent cannot be used|pull-model",
        // It gives an intrinsic a value that is not allowed, or calls one where it may not.
        r"Invalid (?:semantic|memory type) flags on DXIL operation|sync flag is not constant",
        r"uses derivatives|Entry function calls one or more functions using incompatible features",
        // The profile lacks a feature.
        r"not valid in shader model|incompatible with the shader (?:model|stage)",
        r"\b(?:requires?|only) .*(?:SM|[Ss]hader [Mm]odel) 6\.\d",
    ])
});

/// How its validator shows that a buffer variable could not be resolved to one global. DXC's
/// `SPIRV-Cookbook.rst` holds that against the source, even where DXIL's passes resolve it.
pub(super) fn selects_a_buffer(complaint: &str) -> bool {
    pattern!(r"Using pointers with Op(?:Select|Phi) requires").is_match(complaint)
}

pub(super) fn failed_validation(log: &str) -> bool {
    validation_report(log).is_some()
}

fn validation_report(log: &str) -> Option<&str> {
    Some(&log[pattern!(r"(?m)^error: validation errors").find(log)?.end()..])
}

fn refusal(log: &str) -> Option<CompileFailure> {
    if let Some(report) = validation_report(log) {
        let errors = pattern!(r"(?m)\berror: (.*)").captures_iter(report).map(|it| tidy(&it[1]));
        let (intended, others): (Vec<_>, Vec<_>) =
            errors.partition(|it| RULES_FOR_THE_SOURCE.is_match(it));
        return Some(match (intended.into_iter().next(), others.into_iter().next()) {
            (Some(reason), None) => CompileFailure::Unsupported { reason },
            (_, error) => {
                let first_line = || tidy(report.trim().lines().next().unwrap_or_default());
                CompileFailure::Invalid { message: error.unwrap_or_else(first_line) }
            }
        });
    }
    // These take only `uint` and `uint64_t`, and DXC converts nothing to fit.
    let wave_bits = pattern!(
        r"error: (.*call to 'WaveActiveBit(?:And|Or|Xor)')\s+.*no known conversion from '(?:\w+<)?([\w ]+)"
    );
    let (_, [error, ty]) = wave_bits.captures(log)?.extract();
    let is_intended = !["uint", "unsigned int", "uint64_t"].contains(&ty);
    is_intended.then(|| CompileFailure::Unsupported { reason: error.into() })
}
