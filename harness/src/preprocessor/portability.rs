//! Sources that the compilers' preprocessors read differently from each other, or from `cpp`.

use std::{collections::HashSet, ops::Range};

use hlslsmith_hlsl::{diagnostic::Diagnostic, parse::token_ranges, syntax::Span};

use crate::text::pattern;

/// How the names start that tell compilers apart even if the source has a `#define` for them.
#[rustfmt::skip]
const COMPILER_MACROS: [&str; 10] = [
    "__clang_", "__hlsl_clang", "__hlsl_dx_compiler", "__DXC_VERSION_", "__spirv", "__SPIRV",
    "__DIRECTX", "__HLSL_202", "__SHADER_TARGET_MAJOR", "__SHADER_TARGET_MINOR",
];

/// clang predefines hundreds of reserved names. These are those that mean one thing to it, to DXC
/// and to us; the last three are defined by nobody.
#[rustfmt::skip]
const AGREED: [&str; 8] = [
    "__VA_ARGS__", "__HLSL_VERSION", "__HLSL_ENABLE_16_BIT", "__SHADER_TARGET_STAGE",
    "__SHADER_STAGE_", "__cplusplus", "__STDC__", "__STDC_HOSTED__",
];

#[rustfmt::skip]
const AGREED_DIRECTIVES: [&str; 14] = [
    "define", "undef", "if", "ifdef", "ifndef", "elif", "else", "endif", "include", "line", "error",
    "pragma", "warning", "include_next",
];

/// The first thing in `source` or `defines` that has no one meaning.
pub(super) fn check(source: &str, defines: &[String]) -> Result<(), Diagnostic> {
    let depends = |what: &str, range: Option<Range<usize>>| {
        let span = range.map(|it| Span { start: it.start as u32, end: it.end as u32 });
        Err(Diagnostic::unsupported(format!("`{what}`, which depends on the compiler"), span))
    };
    // Only clang has trigraphs. The others are no HLSL outside a comment or a string.
    if let Some(found) = pattern!(r"\?\?/[ \t]*[\r\n]|(?m)^[ \t]*\?\?=").find(source) {
        return depends(found.as_str().trim(), Some(found.range()));
    }
    let ranges = token_ranges(source);
    let tokens: Vec<_> = ranges.iter().map(|range| &source[range.clone()]).collect();
    if defines.is_empty() && !tokens.contains(&"#") {
        return Ok(());
    }
    let defined = tokens.windows(3).filter(|it| it[..2] == ["#", "define"]).map(|it| it[2]);
    let given = defines.iter().filter_map(|define| define.split(['=', '(']).next());
    let own: HashSet<_> = defined.chain(given).collect();
    let is_the_compilers = |name: &str| {
        let starts = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        let is_reserved = name.starts_with("__") || name == "_LP64";
        starts(&COMPILER_MACROS) || is_reserved && !starts(&AGREED) && !own.contains(name)
    };
    for (index, range) in ranges.iter().enumerate() {
        let line = || source[..range.start].rsplit('\n').next().unwrap_or_default();
        let next = tokens.get(index + 1).copied().unwrap_or_default();
        let is_directive = || {
            next.starts_with(char::is_alphabetic)
                && tokens.get(index + 2) != Some(&"\\")
                && line().trim().is_empty()
                && !source[range.end..ranges[index + 1].start].contains('\n')
        };
        match tokens[index] {
            "#" if !AGREED_DIRECTIVES.contains(&next) && is_directive() => {
                return depends(&format!("#{next}"), Some(range.clone()));
            }
            name if is_the_compilers(name) => return depends(name, Some(range.clone())),
            _ => {}
        }
    }
    // DXC ignores the first two, and each compiler has its own warnings to make errors of.
    let pragma = pattern!(
        r#"pragma[ \t("]+(?:(?:push|pop)_macro|\w+ +diagnostic +(?:error|fatal)|warning *\( *error|(?:GCC|clang) +(?:poison|error))"#
    );
    if let Some(found) = pragma.find(source) {
        return depends(found.as_str(), Some(found.range()));
    }
    let mut words = defines.iter().flat_map(|define| crate::text::identifiers(define));
    words.find(|word| is_the_compilers(word)).map_or(Ok(()), |name| depends(name, None))
}

/// Whether it asks for a macro that only DXC and clang predefine, or may test `true` in an `#if`.
pub fn needs_dxc_or_clang(source: &str) -> bool {
    let has = |wanted: fn(&str) -> bool| crate::text::identifiers(source).any(wanted);
    has(|word| word.starts_with("__SHADER_") || word.starts_with("__HLSL_"))
        || has(|word| word == "true") && pattern!(r"#\s*(?:el)?if\b").is_match(source)
}
