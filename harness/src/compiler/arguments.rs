//! A shader's flags, in each compiler's spelling.

use hlslsmith_hlsl::case::ResourceKind;
use hlslsmith_hlsl::typed::{Resource, Type};
use hlslsmith_hlsl::{check, parse};

use super::log::pattern;
use super::{Compiler, Kind, Shader, Target};

/// Compilers run in a scratch folder, so that no path gets into their messages or their output.
pub(super) const SOURCE_FILE: &str = "source.hlsl";
pub(super) const OUTPUT_FILE: &str = "output.bin";

const DIRECTX_LAYOUT: &str = "-fvk-use-dx-layout";

/// The reason why a compiler cannot be asked to compile a shader.
type Unsupported = String;

impl Compiler {
    /// Everything but the two files, and what only serves the harness.
    pub(super) fn arguments(&self, shader: &Shader) -> Result<Vec<String>, Unsupported> {
        let Shader { entry, flags, .. } = *shader;
        let given = flags.arguments.iter().map(String::as_str);
        let mut arguments = match self.kind() {
            Kind::Dxc | Kind::Clang => {
                let mut arguments = self.target_arguments(shader)?;
                arguments.extend(["-T", &flags.profile, "-E", entry]);
                let is_for_spirv =
                    |flag: &str| flag.starts_with("-fvk-") || flag.starts_with("-fspv-");
                arguments
                    .extend(given.filter(|f| self.target() == Target::Spirv || !is_for_spirv(f)));
                arguments
            }
            Kind::Glslang => {
                if has_several_bases(shader.source) {
                    return Err("glslang has no syntax for several bases".into());
                }
                let is_idle = |flag: &str| flag == DIRECTX_LAYOUT && has_plain_buffers(shader);
                let given = given.filter(|flag| !is_idle(flag));
                let own = ["-D", "-V", "--target-env", "vulkan1.3", "-S", "comp", "-e", entry];
                [own.to_vec(), respell(given, glslang_flag)?].concat()
            }
            Kind::Slang => [slang_arguments(shader)?, respell(given, slang_flag)?].concat(),
        };
        arguments.extend(self.spec.flags.iter().map(String::as_str));
        Ok(arguments.into_iter().map(String::from).collect())
    }

    pub(super) fn file_arguments(&self) -> [&'static str; 3] {
        let output = if matches!(self.kind(), Kind::Dxc | Kind::Clang) { "-Fo" } else { "-o" };
        [output, OUTPUT_FILE, SOURCE_FILE]
    }

    fn target_arguments(&self, shader: &Shader) -> Result<Vec<&'static str>, Unsupported> {
        let mut arguments = Vec::new();
        if self.kind() == Kind::Clang {
            arguments.extend(["--driver-mode=dxc", "--no-default-config"]);
        }
        if self.target() == Target::Dxil {
            return match shader.flags.arguments.iter().find(|flag| moves_data_on_vulkan(flag)) {
                Some(flag) => Err(format!("DXIL has no equivalent of {flag}")),
                None if shader.source.contains("vk::") => {
                    Err("DXIL ignores vk:: attributes".into())
                }
                None => Ok(arguments),
            };
        }
        arguments.extend(["-spirv", "-fspv-target-env=vulkan1.3"]);
        if self.kind() == Kind::Clang {
            arguments.push("-fspv-extension=DXC");
        } else if self.is_old_release() {
            arguments.extend(arguments_of_old_dxc(shader.source));
        }
        Ok(arguments)
    }
}

fn arguments_of_old_dxc(source: &str) -> Vec<&'static str> {
    let mut arguments = Vec::new();
    if source.contains("Wave") {
        // Otherwise wave operations declare an NVIDIA capability that they do not use.
        arguments.extend(["-fspv-extension=KHR", "-fspv-extension=SPV_EXT_descriptor_indexing"]);
    }
    if pattern!(r"RWStructuredBuffer\s*<[^;(){}]*>\s*\w+\s*\[").is_match(source) {
        arguments.push("-fvk-allow-rwstructuredbuffer-arrays");
    }
    arguments
}

fn has_several_bases(source: &str) -> bool {
    pattern!(r"\b(?:struct|class)\s+\w+\s*:[\s\w:]+,[\s\w:,]+\{").is_match(source)
}

/// Whether glslang's own rules lay out every buffer as DirectX does.
fn has_plain_buffers(shader: &Shader) -> bool {
    let is_word_vector =
        |ty: &Type| ty.numeric().is_some_and(|ty| ty.scalar.bits() == 32 && !ty.shape.is_matrix());
    let is_plain = |resource: &Resource| match (resource.ty.kind, &resource.ty.element) {
        (ResourceKind::ConstantBuffer, Type::Struct(block)) => {
            block.fields.iter().all(|field| is_word_vector(&field.ty) && field.bits.is_none())
        }
        (_, element) => is_word_vector(element) && element.components() != 3,
    };
    let program = parse(shader.source, &shader.flags.defines());
    let checked = program.and_then(|program| check(&program, shader.flags.dialect()));
    checked.is_ok_and(|checked| checked.resources.iter().all(is_plain))
}

fn moves_data_on_vulkan(flag: &str) -> bool {
    flag.starts_with("-fvk-") && flag != DIRECTX_LAYOUT
}

fn slang_arguments<'a>(shader: &Shader<'a>) -> Result<Vec<&'a str>, Unsupported> {
    let names_half = || super::identifiers(shader.source).any(|name| name.starts_with("half"));
    if !shader.flags.dialect().native_16_bit && names_half() {
        return Err("in Slang, half has 16 bits even without -enable-16bit-types".into());
    }
    let mut arguments = vec!["-target", "spirv", "-stage", "compute", "-entry", shader.entry];
    arguments.push("-fvk-use-entrypoint-name");
    // A shift of nothing makes Slang take a register's number for the binding, as DXC does.
    for shift in ["-fvk-b-shift", "-fvk-t-shift", "-fvk-u-shift"] {
        arguments.extend([shift, "0", "all"]);
    }
    Ok(arguments)
}

/// `spell` gives None for a flag that has no equivalent.
fn respell<'a>(
    mut flags: impl Iterator<Item = &'a str>,
    spell: fn(&str) -> Option<&'static [&'static str]>,
) -> Result<Vec<&'a str>, Unsupported> {
    let mut spelt = Vec::new();
    while let Some(flag) = flags.next() {
        match flag {
            "-HV" => drop(flags.next()),
            _ if flag.starts_with("-HV") => {}
            _ if flag.starts_with("-D") && flag != "-D" => spelt.push(flag),
            _ => spelt.extend(spell(flag).ok_or_else(|| format!("no equivalent of {flag}"))?),
        }
    }
    Ok(spelt)
}

fn glslang_flag(flag: &str) -> Option<&'static [&'static str]> {
    match flag {
        "-enable-16bit-types" => Some(&["--hlsl-enable-16bit-types"]),
        "-Od" | "-O0" => Some(&["-Od"]),
        "-O1" | "-O2" | "-O3" | "-Zpc" => Some(&[]),
        _ => None,
    }
}

fn slang_flag(flag: &str) -> Option<&'static [&'static str]> {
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
