//! Layouts and bindings. The offsets are those in the SPIR-V of DXC and clang.

use super::accepted;
use crate::typed::{Layout, Type};

const DIRECT_X: &[&str] = &["-fvk-use-dx-layout"];

/// The offset of each field of `struct S`, in DXC and, where that differs, in clang.
fn offsets(fields: &str, buffer: &str, flags: &[&str]) -> (Vec<u32>, Option<Vec<u32>>) {
    let line =
        format!("struct I {{ double d; float f; }}; struct S {{ {fields} }}; {buffer}<S> b; @ ;");
    let buffer = accepted(&line, flags).resources.remove(0).ty;
    let Type::Struct(element) = &buffer.element else { panic!("S is a struct") };
    let of = |layout: &Layout| {
        element.fields.iter().map(|field| layout.components[field.offset].offset).collect()
    };
    (of(&buffer.layout), buffer.layout.disputed.as_deref().map(of))
}

#[test]
fn each_rule_places_fields_as_dxc_does() {
    let fields = "half h; I i; float a; I r[2]; float b; float1x3 m; float c; row_major float3x1 n; \
        float e; float3x1 o; float g; half3x2 p; half q; double3 t;";
    let (scalar, open_gl) = (&["-fvk-use-scalar-layout"][..], &["-fvk-use-gl-layout"][..]);
    for (buffer, flags, expected) in [
        ("StructuredBuffer", &[][..], "0 8 24 32 64 68 80 84 96 100 112 120 136 160"),
        ("ConstantBuffer", &[], "0 16 32 48 80 84 96 100 112 116 128 144 176 192"),
        ("StructuredBuffer", DIRECT_X, "0 8 24 32 64 68 80 84 96 100 112 116 128 136"),
        ("ConstantBuffer", DIRECT_X, "0 16 28 32 60 64 100 112 148 160 172 176 198 208"),
        // DXC 1.8 gives `r` a stride of 12 here, which Vulkan does not allow.
        ("StructuredBuffer", scalar, "0 8 20 24 56 60 72 76 88 92 104 108 120 128"),
        ("StructuredBuffer", open_gl, "0 8 24 32 64 80 92 96 108 112 124 128 144 160"),
        ("ConstantBuffer", open_gl, "0 16 32 48 80 96 108 112 124 128 140 144 176 192"),
    ] {
        let actual: Vec<_> = offsets(fields, buffer, flags).0.iter().map(u32::to_string).collect();
        assert_eq!(actual.join(" "), expected, "{buffer} {flags:?}");
    }
}

#[test]
fn clang_is_recorded_only_where_it_differs() {
    let fields = "float a; float3 b; float2x3 c; float d; float e[2]; float f;";
    assert_eq!(offsets(fields, "ConstantBuffer", DIRECT_X), (vec![0, 4, 16, 56, 64, 84], None));
    assert_eq!(
        offsets(fields, "ConstantBuffer", &[]),
        (vec![0, 4, 16, 64, 80, 112], Some(vec![0, 4, 16, 56, 64, 84]))
    );
    assert_eq!(offsets(fields, "StructuredBuffer", DIRECT_X).1, None);
    let mixed = "half h; I i; uint x : 3; int y : 4; float v;";
    assert_eq!(
        offsets(mixed, "StructuredBuffer", DIRECT_X),
        (vec![0, 8, 24, 24, 28], Some(vec![0, 2, 14, 14, 15]))
    );
}

#[test]
fn orientation_moves_components_in_memory() {
    let order = |element: &str, flags: &[&str]| {
        let line = format!("typedef {element} M; StructuredBuffer<M> b; @ ;");
        let buffer = accepted(&line, &[DIRECT_X, flags].concat()).resources.remove(0).ty;
        buffer.layout.components.iter().map(|part| part.offset / 4).collect::<Vec<_>>()
    };
    assert_eq!(order("float2x3", &[]), [0, 2, 4, 1, 3, 5]);
    assert_eq!(order("float2x3", &["-Zpr"]), [0, 1, 2, 3, 4, 5]);
    assert_eq!(order("row_major float2x3", &[]), [0, 1, 2, 3, 4, 5]);
}

#[test]
fn resources_without_a_binding_take_the_lowest_free_one() {
    let line = "RWStructuredBuffer<int> a; Buffer<int> b[] : register(t0); \
        [[vk::binding(2)]] RWBuffer<int> c : register(u7); cbuffer d { int x; } \
        ByteAddressBuffer e[2][3] : register(t1, space4); @ a.IncrementCounter();";
    let found = accepted(line, &[]).resources.into_iter().map(|resource| {
        let binding = resource.binding.unwrap();
        (binding.set, binding.binding, binding.counter, resource.count)
    });
    let one = Some(1);
    let expected = [
        (0, 1, Some(4), one),
        (0, 0, None, None),
        (0, 2, None, one),
        (0, 3, None, one),
        (4, 1, None, Some(6)),
    ];
    assert_eq!(found.collect::<Vec<_>>(), expected);
}
