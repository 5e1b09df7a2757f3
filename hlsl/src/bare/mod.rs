//! Entry points, flags and a pipeline for a shader that comes with none.

mod entries;
mod outline;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

pub use self::entries::{Candidate, candidates};
use crate::case::{
    Buffer, Flags, Format, Pipeline, Resource, ResourceKind, ShaderStage, names_a_type,
};
use crate::diagnostic::Diagnostic;
use crate::numeric::Scalar;
use crate::typed::{self, Checked, Layout, Placement};

const ELEMENTS_PER_THREAD: u64 = 16;
const MIN_ELEMENTS: u64 = 256;
/// Buffers in a resource array that states no length.
const UNBOUNDED_COUNT: u32 = 8;
/// Small enough for the case to fit in a `.test` file.
const MAX_BYTES: u64 = 4 << 20;

/// Parts of the names that may need shader model 6.6, which is not asked for otherwise: the
/// translator from DXIL cannot read its resource handles.
#[rustfmt::skip]
const PARTS_FOR_6_6: [&str; 13] = [
    "WaveSize", "DescriptorHeap", "IsHelperLane", "pack_", "_packed", "Interlocked", "Quad",
    "ddx", "ddy", "fwidth", "Sample", "LevelOfDetail", "__SHADER_TARGET",
];

/// Matched whole, since not every compiler has these models.
#[rustfmt::skip]
const LATER_NAMES: [(u8, &[&str]); 3] = [
    (9, &["HitObject", "MaybeReorderThread", "reordercoherent"]),
    (8, &[
        "SampleCmpBias", "SampleCmpGrad", "SV_StartVertexLocation", "SV_StartInstanceLocation",
        "NodeLaunch", "\"node\"", "GROUP_SCOPE", "DEVICE_SCOPE",
    ]),
    (7, &[
        "QuadAny", "QuadAll", "SampleCmpLevel", "GatherRaw", "RWTexture2DMS", "RWTexture2DMSArray",
        "raypayload", "WaveOpsIncludeHelperLanes",
    ]),
];

/// Those of plain `dxc`, with a shader model and types that are enough for the source.
pub fn plain_flags(source: &str, stage: ShaderStage) -> Flags {
    let tokens = outline::tokens(source);
    let later = LATER_NAMES.iter().find(|(_, names)| tokens.iter().any(|it| names.contains(it)));
    let has_part = |token: &&str| PARTS_FOR_6_6.iter().any(|part| token.contains(part));
    let minor = later.map_or(if tokens.iter().any(has_part) { 6 } else { 5 }, |&(minor, _)| minor);
    let mut flags = Flags::new(&stage.profile(minor), &[]);
    if names_a_type(source, &["int16_t", "uint16_t", "float16_t"]) {
        flags.arguments.push("-enable-16bit-types".into());
    }
    flags
}

/// For a compute shader whose values are compared: the flags under which the compilers agree on
/// literals and on the layout of buffers.
pub fn flags(source: &str) -> Flags {
    let mut flags = plain_flags(source, ShaderStage::Compute);
    flags.arguments.splice(..0, ["-HV", "202x", "-fvk-use-dx-layout"].map(String::from));
    flags
}

/// One group of the entry point, with every buffer full of small seeded values.
pub fn pipeline_of(checked: &Checked, entry: &str, seed: u64) -> Result<Pipeline, Diagnostic> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut pipeline = Pipeline { entry: entry.into(), ..Pipeline::new(Vec::new()) };
    let threads = checked.entry_point(entry).map_or(1, |it| it.threads.iter().product());
    let wanted = ELEMENTS_PER_THREAD * u64::from(threads);
    let mut room = MAX_BYTES;
    for resource in &checked.resources {
        let is_single = resource.ty.kind == ResourceKind::ConstantBuffer;
        let elements = if is_single { 1 } else { wanted.max(MIN_ELEMENTS) };
        let (count, layout) = (resource.count.unwrap_or(UNBOUNDED_COUNT), &resource.ty.layout);
        let bytes =
            [layout.stride, count].into_iter().map(u64::from).fold(elements, u64::saturating_mul);
        room = room.checked_sub(bytes).ok_or_else(|| {
            let (name, limit) = (&resource.name, MAX_BYTES >> 20);
            let message = format!("`{name}` takes a bare shader's buffers past the limit of {limit} MiB: to run it, write a .test file");
            Diagnostic::unsupported(message, None)
        })?;
        let mut contents =
            || (0..elements).flat_map(|_| seeded_element(layout, &mut rng)).collect::<Vec<_>>();
        let Some(binding) = resource.binding else {
            pipeline.push_constants = contents();
            continue;
        };
        let mut buffer = buffer(resource, (0..count).map(|_| contents()).collect());
        while pipeline.resources.iter().any(|other| other.buffer.name == buffer.name) {
            buffer.name.push('_');
        }
        pipeline.resources.push(Resource { kind: resource.ty.kind, binding, buffer });
    }
    separate(&mut pipeline, checked);
    Ok(pipeline)
}

/// Gives a binding of its own to each of `b0`, `t0` and `u0`, and a register that nothing else has
/// to each resource that the source gives none.
fn separate(pipeline: &mut Pipeline, checked: &Checked) {
    let declared = checked.resources.iter().filter(|it| it.binding.is_some());
    for (index, declared) in declared.enumerate() {
        let resources = &pipeline.resources;
        let (class, mut own) = (resources[index].kind.register_class(), resources[index].binding);
        let is_taken = |it: &Resource| {
            (it.binding.set, it.binding.binding) == (own.set, own.binding)
                && it.kind.register_class() != class
        };
        if declared.has_register && resources[..index].iter().any(is_taken) {
            let in_set = resources.iter().map(|it| it.binding).filter(|it| it.set == own.set);
            let last = in_set.map(|it| it.binding.max(it.counter.unwrap_or(0))).max();
            own.binding = last.unwrap_or(0).saturating_add(1);
        }
        let range = |it: &Resource| {
            it.binding.register..it.binding.register.saturating_add(it.buffer.data.len() as u32)
        };
        let others = resources.iter().enumerate().filter(|&(other, it)| {
            other != index && (it.kind.register_class(), it.binding.space) == (class, own.space)
        });
        let (mine, others) = (range(&resources[index]), others.map(|(_, it)| range(it)));
        if !declared.has_register
            && others.clone().any(|it| it.start < mine.end && mine.start < it.end)
        {
            own.register = others.map(|it| it.end).max().unwrap_or(0);
        }
        pipeline.resources[index].binding = own;
    }
}

fn buffer(resource: &typed::Resource, data: Vec<Vec<u8>>) -> Buffer {
    let Layout { components, stride, .. } = &resource.ty.layout;
    let format = match components.split_first() {
        Some((first, rest)) if rest.iter().all(|other| other.scalar == first.scalar) => {
            format_of(first.scalar)
        }
        _ if stride.is_multiple_of(4) => Format::Hex32,
        _ => Format::Hex16,
    };
    let (channels, stride) = match resource.ty.kind {
        ResourceKind::Buffer | ResourceKind::RWBuffer => (components.len() as u32, None),
        ResourceKind::StructuredBuffer | ResourceKind::RWStructuredBuffer => (1, Some(*stride)),
        _ => (1, None),
    };
    Buffer { name: resource.name.clone(), format, channels, stride, data }
}

fn format_of(scalar: Scalar) -> Format {
    match scalar {
        Scalar::Bool => Format::Bool,
        Scalar::Int16 => Format::Int16,
        Scalar::Uint16 => Format::UInt16,
        Scalar::Int | Scalar::Min16Int => Format::Int32,
        Scalar::Uint | Scalar::Min16Uint => Format::UInt32,
        Scalar::Int64 => Format::Int64,
        Scalar::Uint64 => Format::UInt64,
        Scalar::Half => Format::Float16,
        Scalar::Float | Scalar::Min16Float => Format::Float32,
        Scalar::Double => Format::Float64,
    }
}

/// Small positive whole numbers are safe as divisors, subscripts, shifts and loop bounds, and
/// floating-point arithmetic on them is exact.
fn seeded_element(layout: &Layout, rng: &mut Xoshiro256PlusPlus) -> Vec<u8> {
    let mut bytes = vec![0; layout.stride as usize];
    for &Placement { offset, scalar, .. } in &layout.components {
        let value = rng.random_range(1..=9u8);
        let value = if scalar == Scalar::Bool { value % 2 } else { value };
        let place = bytes.get_mut(offset as usize..).unwrap_or_default();
        scalar.store(scalar.encode_whole(value.into()), None, place);
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pipeline(globals: &str, seed: u64) -> Result<Pipeline, Diagnostic> {
        let source = format!("{globals} [numthreads(8, 8, 1)] void main() {{}}");
        let checked = crate::check(&crate::parse(&source)?, flags(&source).dialect())?;
        pipeline_of(&checked, "main", seed)
    }

    #[test]
    fn a_later_shader_model_is_asked_for_only_by_its_own_names() {
        for (source, profile) in [
            ("// Samples, and no HitObject", "cs_6_5"),
            ("float3 HitObjectPosition();", "cs_6_5"),
            ("InterlockedAdd(a, 1);", "cs_6_6"),
            ("#define ANY(x) QuadAny(x)\n", "cs_6_7"),
            ("[Shader(\"node\")]", "cs_6_8"),
            ("dx::HitObject hit;", "cs_6_9"),
        ] {
            assert_eq!(flags(source).profile, profile, "{source}");
        }
    }

    #[test]
    fn no_two_resources_share_a_binding_or_a_register() {
        let globals = "cbuffer C : register(b0) { uint c; }; Buffer<uint> T[2] : register(t0);
            RWBuffer<uint> U : register(u0); Buffer<uint> Open;";
        let place = |it: &Resource| (it.binding.binding, it.binding.register);
        let places: Vec<_> = pipeline(globals, 0).unwrap().resources.iter().map(place).collect();
        assert_eq!(places, [(0, 0), (2, 0), (3, 0), (1, 2)]);
    }

    #[test]
    fn buffers_fit_the_threads_and_hold_small_seeded_values() {
        let build = |seed| pipeline("RWStructuredBuffer<float3> Out;", seed).unwrap();
        let buffer = build(1).resources.remove(0).buffer;
        assert_eq!(
            (buffer.format, buffer.stride, buffer.data[0].len()),
            (Format::Float32, Some(12), 64 * 16 * 12)
        );
        assert!(
            buffer
                .format
                .values(&buffer.data[0])
                .all(|bits| (1.0..=9.0).contains(&buffer.format.float(bits)))
        );
        assert_eq!(build(1), build(1));
        assert_ne!(build(1), build(2));
    }

    #[test]
    fn huge_resource_arrays_are_refused() {
        let error = pipeline("RWStructuredBuffer<float3> Out[1000];", 0).unwrap_err();
        assert!(error.message.contains("limit of 4 MiB"), "{error}");
    }

    #[test]
    fn shader_model_6_6_is_asked_for_only_where_the_source_may_need_it() {
        assert_eq!(flags("[WaveSize(32)] void main() {}").profile, "cs_6_6");
        assert_eq!(flags("void main() {}").profile, "cs_6_5");
    }

    #[test]
    fn sixteen_bit_types_are_enabled_only_where_the_source_needs_them() {
        assert!(flags("uint16_t2x2 m;").dialect().native_16_bit);
        assert!(!flags("half h; // not int16_t").dialect().native_16_bit);
    }
}
