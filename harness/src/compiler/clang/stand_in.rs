//! Our own `hlsl.h`, and the care that it calls for.

use std::{collections::BTreeSet, io, path::PathBuf, sync::LazyLock};

use crate::{
    cache,
    compiler::{
        CompileOptions, Compiler, Error, Runner, Shader, identifiers,
        log::{find, pattern, tidy},
    },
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

/// The first error, if it only shows that the headers are incomplete.
pub(in crate::compiler) fn lack_in_headers(log: &str, has_stand_in: bool) -> Option<String> {
    let line = find(pattern!(r"(?m)^(\S.*\berror: .*)"), log)?;
    let (place, message) = line.split_once("error: ")?;
    let is_about_function =
        |pattern| find(pattern, message).is_some_and(|name| FUNCTIONS.contains(name));
    let missing = is_about_function(pattern!(r"^use of undeclared identifier '(\w+)'"))
        || pattern!(r"^no member named '\w+' in '(?:hlsl::)?\w*Buffer\b").is_match(message)
        || pattern!(r"^(?:unknown type name|use of undeclared identifier) 'min1[026][a-z]")
            .is_match(message);
    let no_overload =
        pattern!(r"^(?:no matching function for call to|call to(?: deleted function)?) '(\w+)'");
    let is_ours =
        is_about_function(no_overload) || pattern!(r"hlsl(?:\.h|_\w+\.inc):").is_match(place);
    (missing || (has_stand_in && is_ours)).then(|| format!("clang's headers: {}", tidy(message)))
}

impl Compiler {
    /// Whether it is a clang that came without `hlsl.h`.
    pub fn has_stand_in_header(&self) -> bool {
        matches!(&self.runner, Runner::Clang(clang) if clang.has_stand_in())
    }

    /// The functions of the stand-in header that `source` names.
    pub fn stand_in_calls(&self, source: &str) -> Vec<String> {
        let named = identifiers(source).filter(|name| FUNCTIONS.contains(name));
        let named: BTreeSet<_> = named.filter(|_| self.has_stand_in_header()).collect();
        named.into_iter().map(String::from).collect()
    }

    /// Compiles again with warnings on. Gives the first about an argument that was cut down to fit
    /// a function of the stand-in header: a wrong result may then be the header's fault.
    pub fn silent_truncation(&self, shader: &Shader) -> Result<Option<String>, Error> {
        if self.stand_in_calls(shader.source).is_empty() {
            return Ok(None);
        }
        let warnings = ["-Wconversion", "-Wvector-conversion", "-Wmatrix-conversion"];
        let modes =
            ["-Xclang", "-fdiagnostics-print-source-range-info", "-Xclang", "-emit-llvm-only"];
        let flags = [&warnings[..], &modes, &["-Xclang", "-disable-llvm-passes"]].concat();
        let log = self.run(shader, &CompileOptions::with_flags(&flags))?.log;
        // The last range is the token that asked for the conversion: in a call, the function's name.
        let warning = pattern!(
            r"\{(\d+):(\d+)-\d+:(\d+)\}: warning: (implicit conversion (?:turns|truncates) (?:vector|matrix).*)"
        );
        Ok(warning.captures_iter(&log).find_map(|warning| {
            let [line, start, end] = [1, 2, 3].map(|group| warning[group].parse().unwrap_or(1) - 1);
            let name = shader.source.lines().nth(line)?.get(start..end)?;
            FUNCTIONS.contains(name).then(|| format!("in a call of {name}: {}", &warning[4]))
        }))
    }
}
