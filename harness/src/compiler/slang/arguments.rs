//! A shader's flags in Slang's spelling.

use hlslsmith_hlsl::case::ShaderStage;

use crate::{
    compiler::{
        compilation::Shader,
        flags::{Unsupported, respell},
    },
    text::identifiers,
};

pub(super) fn of<'a>(shader: &Shader<'a>) -> Result<Vec<&'a str>, Unsupported> {
    let names_half = || identifiers(shader.source).any(|name| name.starts_with("half"));
    if !shader.flags.dialect().native_16_bit && names_half() {
        return Err("in Slang, half has 16 bits even without -enable-16bit-types".into());
    }
    if identifiers(shader.source).any(|name| ["import", "__import", "__include"].contains(&name)) {
        return Err("Slang's modules are other files, which a case may not read".into());
    }
    let mut arguments = vec!["-target", "spirv"];
    if shader.flags.stage() != ShaderStage::Library {
        arguments.extend(["-stage", shader.flags.stage().into(), "-entry", shader.entry]);
    }
    arguments.push("-fvk-use-entrypoint-name");
    // A shift of nothing makes Slang take a register's number for the binding, as DXC does.
    for shift in ["-fvk-b-shift", "-fvk-s-shift", "-fvk-t-shift", "-fvk-u-shift"] {
        arguments.extend([shift, "0", "all"]);
    }
    arguments.extend(respell(shader.flags.arguments.iter().map(String::as_str), "-D", spell)?);
    Ok(arguments)
}

fn spell(flag: &str) -> Option<&'static [&'static str]> {
    match flag {
        "-Gis" => Some(&["-fp-mode", "precise"]),
        "-Zpr" => Some(&["-matrix-layout-row-major"]),
        "-fvk-use-dx-layout" => Some(&["-fvk-use-dx-layout"]),
        "-fvk-use-gl-layout" => Some(&["-fvk-use-gl-layout"]),
        "-fvk-use-scalar-layout" => Some(&["-fvk-use-scalar-layout"]),
        "-enable-16bit-types" | "-Od" | "-O0" | "-O1" | "-O2" | "-O3" | "-Zpc" => Some(&[]),
        _ => None,
    }
}
