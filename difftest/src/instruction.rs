//! The operations in SPIR-V's disassembly and in LLVM IR, by name.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

/// Each has the name in its groups. An extended instruction, a call and a comparison are known by
/// what they do.
const FORMS: [&str; 5] = [
    r"OpExtInst \S+ \S+ (\w+)",
    r"(Op[A-Z]\w+)",
    r"(?:\w+ )?call .*?@(dx\.op\.\w+)[\w.]*\(i32( \d+)",
    r"(?:\w+ )?call .*?@(llvm(?:\.[a-z_]+\b)+)",
    r"([if]cmp)(?: (?:fast|reassoc|nnan|ninf|nsz|arcp|contract|afn|samesign))*( \w+)|([a-z]+)\b",
];

/// Declarations, an invocation's number, and what only moves values or control about.
const PLUMBING: &str = r"(?x)
    ^Op(Type|Constant|SpecConstant|Undef|Variable|Function|Label|Phi|Load|Store|AccessChain|InBounds
        |Composite|CopyObject|CopyLogical|VectorShuffle|ExtInstImport|String)
    | ^(alloca|load|getelementptr|phi|call|tail|type|freeze|(extract|insert)(element|value)|shufflevector)$
    | ^llvm\.(experimental|lifetime|\w+\.(resource|thread\.id|group\.id|flattened\.thread))
    | ^dx\.op\.(\w*[hH]andle|\w*[bB]uffer|\w*[tT]hreadId|groupId)";

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid pattern")
}

/// Of one line of code, with its result or without.
pub fn name(line: &str) -> Option<String> {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| regex(&format!(r"^\s*(?:%\S+ = )?(?:{})", FORMS.join("|"))));
    Some(NAME.captures(line)?.iter().skip(1).flatten().map(|part| part.as_str()).collect())
}

/// Those that compute a value.
pub fn operations(code: &str) -> BTreeSet<String> {
    static IS_PLUMBING: LazyLock<Regex> = LazyLock::new(|| regex(PLUMBING));
    let with_result = code.lines().filter(|line| line.trim_start().starts_with('%'));
    with_result.filter_map(name).filter(|name| !IS_PLUMBING.is_match(name)).collect()
}

/// For code without [`operations`]: every kind of instruction, and SPIR-V's layouts and group size.
pub fn skeleton(code: &str) -> BTreeSet<String> {
    static SETTING: LazyLock<Regex> =
        LazyLock::new(|| regex(r"\b(?:ArrayStride|MatrixStride|Offset|LocalSize)(?: \d+)+"));
    let settings = SETTING.find_iter(code).map(|found| found.as_str().into());
    code.lines().filter_map(name).chain(settings).collect()
}

/// Whether it may only bring a value to another type, a `bool` included.
pub fn is_conversion(name: &str) -> bool {
    static CONVERSION: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r"Convert|[bB]itcast|^(Op(Select|INotEqual)|icmp ne|\w*(ext|trunc)|[su]itofp|fpto[su]i)$",
        )
    });
    CONVERSION.is_match(name)
}

/// Whether it is one of those by which SPIR-V structures its control flow.
pub fn is_control_flow(name: &str) -> bool {
    ["OpLabel", "OpBranch", "OpBranchConditional", "OpSwitch", "OpSelectionMerge", "OpLoopMerge"]
        .contains(&name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operations_are_named_by_what_they_do() {
        let code = "
            %uint = OpTypeInt 32 0
            %3 = OpLoad %uint %2
            %4 = OpExtInst %uint %1 SAbs %3
            %5 = OpIMul %uint %4 %4
                 OpStore %2 %5
            %struct.S = type { i32 }
            %a = fcmp reassoc nnan olt float %x, %y
            %b = tail call i32 @llvm.usub.sat.i32(i32 %x, i32 1)
            %c = call i32 @dx.op.binary.i32(i32 39, i32 %a, i32 %b)
            %d = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 1)
            %e = call i32 @_Z1fj(i32 %a)
            %f = lshr exact i32 %a, 1";
        let expected = ["OpIMul", "SAbs", "dx.op.binary 39", "fcmp olt", "llvm.usub.sat", "lshr"];
        assert_eq!(Vec::from_iter(operations(code)), expected);
        assert_eq!(name("store i32 %a, ptr %b").as_deref(), Some("store"));
    }
}
