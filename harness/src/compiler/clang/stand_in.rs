//! Our own `hlsl.h`, and the care that it calls for.

use std::{collections::BTreeSet, io, path::PathBuf, sync::LazyLock};

use hlslsmith_hlsl::is_beyond_compute;

use crate::{
    cache,
    compiler::reporting::StandIn,
    text::{find, identifiers, pattern, tidy},
};

const HEADER: &str = include_str!("hlsl.h");

/// The file of clang's own that the header includes.
pub(super) const BUILT_ON: &str = "hlsl_alias_intrinsics_gen.inc";

/// HLSL's functions that take arguments, whether the header has them or not.
static FUNCTIONS: LazyLock<BTreeSet<&str>> = LazyLock::new(|| {
    let listed = pattern!(r"(?m)(?:^|\) )_(?:GUARD\d|EXACT|LACKS)\((\w+)").captures_iter(HEADER);
    listed.map(|entry| entry.extract::<1>().1[0]).collect()
});

pub(super) fn install() -> io::Result<PathBuf> {
    cache::file_with("hlsl.h", HEADER.as_bytes())
}

/// Only the types that `source` names, if it calls none of HLSL's functions.
pub(super) fn for_report(source: &str) -> StandIn {
    // The names of those that are not listed, such as the barriers, start with a capital.
    let calls_another = pattern!(r"(?:^|[^.\w])[A-Z]\w+\s*\(").is_match(source);
    let text = match calls(source).is_empty() && !calls_another {
        true => format!("namespace hlsl {{\n{}}}\n", typedefs(source)),
        false => HEADER.into(),
    };
    let is_needless = r#"test -f "$(clang -print-resource-dir)/include/hlsl.h""#;
    StandIn { name: "hlsl.h", text, is_needless }
}

fn typedefs(source: &str) -> String {
    let name = pattern!(
        r"^(bool|half|float|double|u?int|(?:u?int|float)\d\d_t)(?:([1-4])(?:x([1-4]))?)?$"
    );
    let mut lines = BTreeSet::new();
    for parts in identifiers(source).filter_map(|word| name.captures(word)) {
        let (whole, scalar) = (&parts[0], &parts[1]);
        let declares =
            |line: &&str| line.starts_with("typedef") && line.ends_with(&format!(" {scalar};"));
        // The scalars come first.
        lines.extend(HEADER.lines().find(declares).map(|line| (false, line.to_owned())));
        let shape = match [2, 3].map(|group| parts.get(group).map(|it| it.as_str())) {
            [Some(rows), Some(columns)] => format!("matrix<{scalar}, {rows}, {columns}>"),
            [Some(length), None] => format!("vector<{scalar}, {length}>"),
            _ => continue,
        };
        lines.insert((true, format!("typedef {shape} {whole};")));
    }
    lines.into_iter().map(|(_, line)| line + "\n").collect()
}

/// The first error, if it only shows that the headers are incomplete.
pub(super) fn lack_in_headers(log: &str, has_stand_in: bool) -> Option<String> {
    let line = find(pattern!(r"(?m)^(\S.*\berror: .*)"), log)?;
    let (place, message) = line.split_once("error: ")?;
    let is_about_function =
        |pattern| find(pattern, message).is_some_and(|name| FUNCTIONS.contains(name));
    let unknown_name = pattern!(
        r"^(?:unknown type name|no template named|use of undeclared identifier|use of class template) '(\w+)'"
    );
    let is_about_a_texture =
        pattern!(r"^no matching member function for call to '(?:Sample|Gather|Calculate)")
            .is_match(message)
            || message.starts_with("no matching member function") && log.contains("Texture");
    // By the rules of C++, arguments of mixed types need an overload of their own.
    let missing = is_about_function(pattern!(r"^call to '(\w+)' is ambiguous"))
        || is_about_function(pattern!(r"^use of undeclared identifier '(\w+)'"))
        || find(unknown_name, message).is_some_and(is_beyond_compute)
        || pattern!(r"^no member named '\w+' in '(?:const )?(?:hlsl::)?\w*(?:Buffer\b|Texture)")
            .is_match(message)
        || pattern!(r"^implicit instantiation of undefined template 'hlsl::").is_match(message)
        || is_about_a_texture
        || pattern!(r"^(?:unknown type name|use of undeclared identifier) 'min1[026][a-z]")
            .is_match(message);
    let no_overload =
        pattern!(r"^(?:no matching function for call to|call to(?: deleted function)?) '(\w+)'");
    let is_ours =
        is_about_function(no_overload) || pattern!(r"hlsl(?:\.h|_\w+\.inc):").is_match(place);
    (missing || (has_stand_in && is_ours)).then(|| format!("clang's headers: {}", tidy(message)))
}

/// The functions of the header that `source` names.
pub(super) fn calls(source: &str) -> Vec<String> {
    let named: BTreeSet<_> = identifiers(source).filter(|name| FUNCTIONS.contains(name)).collect();
    named.into_iter().map(String::from).collect()
}

#[rustfmt::skip]
pub(super) const SHOW_TRUNCATIONS: &[&str] = &[
    "-Wconversion", "-Wvector-conversion", "-Wmatrix-conversion",
    "-Xclang", "-fdiagnostics-print-source-range-info",
    "-Xclang", "-emit-llvm-only", "-Xclang", "-disable-llvm-passes",
];

/// From the log of a compile with [`SHOW_TRUNCATIONS`].
pub(super) fn truncation(source: &str, log: &str) -> Option<String> {
    // The last range is the token that asked for the conversion: in a call, the function's name.
    let warning = pattern!(
        r"\{(\d+):(\d+)-\d+:(\d+)\}: warning: (implicit conversion (?:turns|truncates) (?:vector|matrix).*)"
    );
    warning.captures_iter(log).find_map(|warning| {
        let [line, start, end] = [1, 2, 3].map(|group| warning[group].parse().unwrap_or(1) - 1);
        let name = source.lines().nth(line)?.get(start..end)?;
        FUNCTIONS.contains(name).then(|| format!("in a call of {name}: {}", &warning[4]))
    })
}
