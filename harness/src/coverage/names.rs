//! What a function is called, and which component of the compiler it belongs to.

use cpp_demangle::DemangleOptions;

use super::image::Symbol;
use crate::text::pattern;

pub(super) struct Name {
    /// Qualified, without parameters or template arguments.
    pub function: String,
    /// Its class or namespace or, for a function in neither, its source file.
    pub component: String,
    pub is_of_hlsl: bool,
}

impl Name {
    pub fn of(symbol: &Symbol) -> Self {
        let options = DemangleOptions::new().no_params().no_return_type();
        let parsed = cpp_demangle::Symbol::new(symbol.name).ok();
        let full = (parsed.and_then(|it| it.demangle_with_options(&options).ok()))
            .unwrap_or_else(|| String::from_utf8_lossy(symbol.name).into());
        let (mut path, file) = (path(&full), String::from_utf8_lossy(symbol.file));
        let function = path.join("::");
        // A lambda belongs where the function that holds it does.
        path.truncate(
            path.iter().position(String::is_empty).unwrap_or(path.len()).saturating_sub(1),
        );
        let component = match path.join("::") {
            scope if !scope.is_empty() => scope,
            _ if !file.is_empty() => file.to_string(),
            _ => "(global)".into(),
        };
        let about_hlsl = pattern!(r"(?i-u:hlsl|dxil|spirv|spvtools|directx)|Matrix|\bHL[A-Z]");
        // The visitor is instantiated in HLSL's files for every kind of node that C++ has.
        let is_library =
            pattern!(r"^(std|__gnu_cxx|clang::RecursiveASTVisitor)\b").is_match(&function);
        let is_of_hlsl =
            !is_library && (about_hlsl.is_match(&function) || about_hlsl.is_match(&file));
        Self { function: function.replace("::::", "::{lambda}::"), component, is_of_hlsl }
    }
}

/// The parts between `::`, without what is in brackets. A lambda is an empty part.
fn path(name: &str) -> Vec<String> {
    let name = name.replace("(anonymous namespace)::", "");
    // An operator's brackets need not match.
    let (scope, operator) = name
        .split_at(pattern!(r"\boperator\W[^:]*$").find(&name).map_or(name.len(), |it| it.start()));
    let mut depth = 0_u32;
    let is_outside = |&c: &char| {
        let before = depth;
        depth = (depth + u32::from("<({[".contains(c))).saturating_sub(">)}]".contains(c).into());
        before == 0 && depth == 0
    };
    let bare =
        (scope.chars().filter(is_outside).collect::<String>() + operator).replace(" const", "");
    bare.split("::").map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_belongs_to_its_class_its_namespace_or_its_file() {
        for (name, file, expected) in [
            (
                "_ZN4llvm12InstCombiner8visitAddERNS_14BinaryOperatorE",
                "",
                ("llvm::InstCombiner::visitAdd", "llvm::InstCombiner", false),
            ),
            ("_ZN12_GLOBAL__N_14SROA3runEv", "SROA.cpp", ("SROA::run", "SROA", false)),
            (
                "_ZN12_GLOBAL__N_112TranslateAbsEv",
                "HLOperationLower.cpp",
                ("TranslateAbs", "HLOperationLower.cpp", true),
            ),
            ("_ZN4hlsl3BoxINS_3KeyEEltERKS2_", "", ("hlsl::Box::operator<", "hlsl::Box", true)),
            (
                "_ZZN4hlsl4Pass3runEvENKUliE_clEi",
                "",
                ("hlsl::Pass::run::{lambda}::operator()", "hlsl::Pass", true),
            ),
            (
                "_ZNSt6vectorIN4hlsl3KeyESaIS1_EE5clearEv",
                "",
                ("std::vector::clear", "std::vector", false),
            ),
            ("main", "", ("main", "(global)", false)),
        ] {
            let symbol =
                Symbol { address: 0, size: 1, name: name.as_bytes(), file: file.as_bytes() };
            let Name { function, component, is_of_hlsl } = Name::of(&symbol);
            assert_eq!((&*function, &*component, is_of_hlsl), expected);
        }
    }
}
