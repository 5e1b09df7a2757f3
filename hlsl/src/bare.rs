//! Flags and a pipeline for a shader that comes with neither.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::case::{Binding, Buffer, Flags, Format, Pipeline, Resource, ResourceKind, names_a_type};
use crate::diagnostic::Diagnostic;
use crate::numeric::Scalar;
use crate::typed::{Checked, Layout, Placement};

const ELEMENTS_PER_THREAD: u64 = 16;
const MIN_ELEMENTS: u64 = 256;
/// Buffers in a resource array that states no length.
const UNBOUNDED_COUNT: u32 = 8;
/// Small enough for the case to fit in a `.test` file.
const MAX_BYTES: u64 = 4 << 20;

/// Parts of whatever may need shader model 6.6. That is not asked for otherwise, since the
/// translator from DXIL cannot read its resource handles.
#[rustfmt::skip]
const SIGNS_OF_6_6: [&str; 14] = [
    "WaveSize", "DescriptorHeap", "IsHelperLane", "pack_", "_packed", "Interlocked", "Quad", "ddx",
    "ddy", "fwidth", "Sample", "LevelOfDetail", "__SHADER_TARGET", "include",
];

/// A resource that the shader needs.
#[derive(Clone, Debug)]
pub struct Slot {
    pub name: String,
    pub kind: ResourceKind,
    /// `None` for the push constants.
    pub binding: Option<Binding>,
    /// The number of buffers; `None` if unbounded.
    pub count: Option<u32>,
    pub element: Layout,
}

/// An element of `stride` bytes full of one scalar, for when reflection tells no more.
pub fn uniform_element(scalar: Scalar, stride: u32) -> Layout {
    let size = scalar.bits() / 8;
    let components =
        (0..stride / size).map(|index| Placement { offset: index * size, scalar, bits: None });
    Layout { components: components.collect(), stride, disputed: None }
}

/// The flags under which the compilers agree on literals and on the layout of buffers.
pub fn flags(source: &str) -> Flags {
    let needs_6_6 = SIGNS_OF_6_6.iter().any(|sign| source.contains(sign));
    let profile = if needs_6_6 { "cs_6_6" } else { "cs_6_5" };
    let mut flags = Flags::new(profile, &["-HV", "202x", "-fvk-use-dx-layout"]);
    if names_a_type(source, &["int16_t", "uint16_t", "float16_t"]) {
        flags.arguments.push("-enable-16bit-types".into());
    }
    flags
}

/// The pipeline for `main`, or for the only entry point.
pub fn pipeline_of(checked: &Checked, seed: u64) -> Result<Pipeline, Diagnostic> {
    let entry = match (checked.entry_point("main"), checked.entry_points.as_slice()) {
        (Some(entry), _) | (None, [entry]) => entry,
        (None, []) => {
            return Err(Diagnostic::invalid(
                "no function has [numthreads], so this is not a compute shader",
                None,
            ));
        }
        (None, _) => {
            return Err(Diagnostic::invalid(
                "several functions have [numthreads]: name one of them `main`",
                None,
            ));
        }
    };
    let slots = checked.resources.iter().map(|resource| Slot {
        name: resource.name.clone(),
        kind: resource.ty.kind,
        binding: resource.binding,
        count: resource.count,
        element: resource.ty.layout.clone(),
    });
    pipeline(&checked[entry.function].name, entry.threads, &slots.collect::<Vec<_>>(), seed)
}

/// One group of `threads`, with every buffer full of small seeded values.
pub fn pipeline(
    entry: &str,
    threads: [u32; 3],
    slots: &[Slot],
    seed: u64,
) -> Result<Pipeline, Diagnostic> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut pipeline = Pipeline { entry: entry.into(), ..Pipeline::new(Vec::new()) };
    let wanted = threads.into_iter().map(u64::from).fold(ELEMENTS_PER_THREAD, u64::saturating_mul);
    let mut room = MAX_BYTES;
    for slot in slots {
        let is_single = slot.kind == ResourceKind::ConstantBuffer;
        let elements = if is_single { 1 } else { wanted.max(MIN_ELEMENTS) };
        let count = slot.count.unwrap_or(UNBOUNDED_COUNT);
        let bytes = [slot.element.stride, count]
            .into_iter()
            .map(u64::from)
            .fold(elements, u64::saturating_mul);
        room = room.checked_sub(bytes).ok_or_else(|| {
            let (name, limit) = (&slot.name, MAX_BYTES >> 20);
            let message = format!("`{name}` takes a bare shader's buffers past the limit of {limit} MiB: write a .test file");
            Diagnostic::invalid(message, None)
        })?;
        let mut contents = || {
            (0..elements).flat_map(|_| seeded_element(&slot.element, &mut rng)).collect::<Vec<_>>()
        };
        let Some(binding) = slot.binding else {
            pipeline.push_constants = contents();
            continue;
        };
        let mut buffer = buffer(slot, (0..count).map(|_| contents()).collect());
        while pipeline.resources.iter().any(|other| other.buffer.name == buffer.name) {
            buffer.name.push('_');
        }
        pipeline.resources.push(Resource { kind: slot.kind, binding, buffer });
    }
    Ok(pipeline)
}

fn buffer(slot: &Slot, data: Vec<Vec<u8>>) -> Buffer {
    let Layout { components, stride, .. } = &slot.element;
    let format = match components.split_first() {
        Some((first, rest)) if rest.iter().all(|other| other.scalar == first.scalar) => {
            format_of(first.scalar)
        }
        _ if stride.is_multiple_of(4) => Format::Hex32,
        _ => Format::Hex16,
    };
    let (channels, stride) = match slot.kind {
        ResourceKind::Buffer | ResourceKind::RWBuffer => (components.len() as u32, None),
        ResourceKind::StructuredBuffer | ResourceKind::RWStructuredBuffer => (1, Some(*stride)),
        _ => (1, None),
    };
    Buffer { name: slot.name.clone(), format, channels, stride, data }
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

    fn slot(count: u32) -> Slot {
        let (kind, binding) = (ResourceKind::RWStructuredBuffer, Some(Binding::slot(0)));
        Slot {
            name: "Out".into(),
            kind,
            binding,
            count: Some(count),
            element: uniform_element(Scalar::Float, 12),
        }
    }

    #[test]
    fn buffers_fit_the_threads_and_hold_small_seeded_values() {
        let build = |seed| pipeline("main", [8, 8, 1], &[slot(1)], seed).unwrap();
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
        let error = pipeline("main", [u32::MAX; 3], &[slot(u32::MAX)], 0).unwrap_err();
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
