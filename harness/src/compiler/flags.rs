//! A shader's flags, which are in DXC's spelling, for compilers that share it and that do not.

use hlslsmith_hlsl::case::{Flags, ShaderStage};

use super::{compilation::Shader, spec::Target};
use crate::text::pattern;

pub(super) const DIRECTX_LAYOUT: &str = "-fvk-use-dx-layout";

/// The reason why a compiler cannot be asked to compile a shader.
pub(super) type Unsupported = String;

/// `for_spirv` is what this compiler needs besides for that target.
pub(super) fn in_dxc_spelling<'a>(
    shader: &Shader<'a>,
    target: Target,
    for_spirv: &[&'a str],
) -> Result<Vec<&'a str>, Unsupported> {
    let mut given: Vec<_> = shader.flags.arguments.iter().map(String::as_str).collect();
    let mut own = vec!["-T", &shader.flags.profile];
    if shader.flags.stage() != ShaderStage::Library {
        own.extend(["-E", shader.entry]);
    }
    if target == Target::Spirv {
        return Ok([&["-spirv", "-fspv-target-env=vulkan1.3"], for_spirv, &own, &given].concat());
    }
    let moves_data = |flag: &&&str| flag.starts_with("-fvk-") && **flag != DIRECTX_LAYOUT;
    if let Some(flag) = given.iter().find(moves_data) {
        return Err(format!("DXIL has no equivalent of {flag}"));
    }
    // These only say where Vulkan has what has a register or a semantic in DirectX.
    let is_harmless =
        |name: &&str| ["binding", "counter_binding", "image_format", "location"].contains(name);
    let mut names =
        pattern!(r"\bvk::(\w+)").captures_iter(shader.source).map(|it| it.extract::<1>().1[0]);
    if let Some(name) = names.find(|name| !is_harmless(name)) {
        return Err(format!("DXIL has no equivalent of vk::{name}"));
    }
    given.retain(|flag| {
        !["-fvk-", "-fspv-", Flags::SPIRV_OPT_PASSES].iter().any(|it| flag.starts_with(it))
    });
    Ok([&own[..], &given].concat())
}

/// Whether it has a flag or an attribute that DXIL has no equivalent of.
pub fn is_only_for_vulkan(shader: &Shader) -> bool {
    in_dxc_spelling(shader, Target::Dxil, &[]).is_err()
}

/// `spell` gives None for a flag that has no equivalent. `define` takes a macro as the next word.
pub(super) fn respell<'a>(
    mut flags: impl Iterator<Item = &'a str>,
    define: &'a str,
    spell: fn(&str) -> Option<&'static [&'static str]>,
) -> Result<Vec<&'a str>, Unsupported> {
    let mut spelt = Vec::new();
    while let Some(flag) = flags.next() {
        match flag {
            "-HV" => drop(flags.next()),
            _ if flag.starts_with("-HV") => {}
            "-D" => spelt.extend([define].into_iter().chain(flags.next())),
            _ if flag.starts_with("-D") => spelt.push(flag),
            _ => spelt.extend(spell(flag).ok_or_else(|| format!("no equivalent of {flag}"))?),
        }
    }
    Ok(spelt)
}
