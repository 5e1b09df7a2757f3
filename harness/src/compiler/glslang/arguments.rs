//! A shader's flags in glslang's spelling.

use hlslsmith_hlsl::{
    case::{ResourceKind, ShaderStage},
    check,
    typed::{Resource, Type},
};

use crate::{
    compiler::{
        compilation::Shader,
        flags::{DIRECTX_LAYOUT, Unsupported, respell},
    },
    text::pattern,
};

pub(super) fn of<'a>(shader: &Shader<'a>) -> Result<Vec<&'a str>, Unsupported> {
    if has_several_bases(shader.source) {
        return Err("glslang has no syntax for several bases".into());
    }
    let is_idle = |flag: &str| flag == DIRECTX_LAYOUT && has_plain_buffers(shader);
    let given = shader.flags.arguments.iter().map(String::as_str).filter(|flag| !is_idle(flag));
    let stage = match shader.flags.stage() {
        ShaderStage::Compute => "comp",
        ShaderStage::Vertex => "vert",
        ShaderStage::Pixel => "frag",
        ShaderStage::Hull => "tesc",
        ShaderStage::Domain => "tese",
        ShaderStage::Geometry => "geom",
        other => return Err(format!("glslang takes no {other} shader in HLSL")),
    };
    let own = ["-D", "-V", "--target-env", "vulkan1.3", "-S", stage, "-e", shader.entry];
    Ok([own.to_vec(), respell(given, "--define-macro", spell)?].concat())
}

fn spell(flag: &str) -> Option<&'static [&'static str]> {
    match flag {
        "-enable-16bit-types" => Some(&["--hlsl-enable-16bit-types"]),
        "-Od" | "-O0" => Some(&["-Od"]),
        "-O1" | "-O2" | "-O3" | "-Zpc" => Some(&[]),
        _ => None,
    }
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
    let program = crate::preprocessor::parse(shader.source, &shader.flags.defines());
    let checked = program.and_then(|program| check(&program, shader.flags.dialect()));
    checked.is_ok_and(|checked| checked.resources.iter().all(is_plain))
}
