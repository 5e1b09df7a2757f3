//! DXIL's operations and resources.

use super::*;

#[test]
fn operations_on_integers() {
    for (call, input, result) in [
        ("33 i32 (i32 %x)", 0x1000_0000, 3),
        ("33 i32 (i32 %x)", 0, u32::MAX),
        ("33 i32 (i64 1)", 0, 63),
        ("34 i32 (i32 %x)", 0xf000_0000, 4),
        ("32 i32 (i32 %x)", 0x50, 4),
        ("48 i32 (i32 %x, i32 3, i32 -1)", 5, 14),
        ("50 i32 (i32 %x, i32 84215045, i32 100)", 0x0900_0001, 108),
        ("51 i32 (i32 4, i32 4, i32 %x)", 0x1e0, u32::MAX - 1),
        ("52 i32 (i32 8, i32 60, i32 %x)", 0xa000_0000, 10),
        ("53 i32 (i32 4, i32 8, i32 255, i32 %x)", 0x1_1001, 0x1_1f01),
        ("163 i32 (i32 10, i32 %x, i32 770)", 0x01ff, 11),
        ("164 i32 (i32 10, i32 %x, i32 770)", 0x01ff, 523),
        ("220 i32 (i8 0, i32 %x, i32 -200, i32 1, i32 2)", 300, 0x0201_382c),
        ("220 i32 (i8 1, i32 %x, i32 -200, i32 1, i32 2)", 300, 0x0201_00ff),
        ("220 i32 (i8 2, i32 %x, i32 -200, i32 1, i32 2)", 300, 0x0201_807f),
        ("310 i32 (<3 x i32> <i32 1, i32 4, i32 8>)", 0, 13),
        ("130 i32 (float 1.5)", 0, 0x3e00),
    ] {
        assert_eq!(dxil(&format!("%r = dx {call}")).gives(&[input]), [result], "{call}");
    }
}

#[test]
fn a_denormal_is_flushed_and_inexact() {
    let body =
        "%f = bitcast i32 %x to float; %up = dx 28 float (float %f); %r = fptosi float %up to i32";
    let execution = dxil(body).run(&[1, 0.5f32.to_bits()]).unwrap();
    assert_eq!((contents(&execution, 0), execution.latitude.inexact_floats), (vec![0, 1], true));
}

#[test]
fn operations_on_waves() {
    let same = "%m = dx 165 { i32, i32, i32, i32 } (i32 %x); %k = extractvalue { i32, i32, i32, i32 } %m, 0";
    for (body, results) in [
        ("%r = dx 119 i32 (i32 %x, i8 2, i8 0)", [u32::MAX; 4]),
        ("%r = dx 119 i32 (i32 %x, i8 2, i8 1)", [2; 4]),
        ("%r = dx 121 i32 (i32 %x, i8 1, i8 1)", [1, 2, 6, 12]),
        ("%r = dx 117 i32 (i32 %x, i32 1)", [3; 4]),
        ("%r = dx 123 i32 (i32 %x, i8 1)", [2, u32::MAX, 2, 3]),
        (&format!("{same}; %r = add i32 %k, 0"), [5, 2, 5, 8]),
        (
            &format!("{same}; %r = dx 166 i32 (i32 %x, i32 %k, i32 0, i32 0, i32 0, i8 0, i8 1)"),
            [0, 0, 2, 0],
        ),
    ] {
        assert_eq!(dxil(body).gives(&[2, 3, 2, u32::MAX]), results, "{body}");
    }
}

#[test]
fn the_entry_point_chooses_the_wave_size_and_quads_are_squares() {
    let fixed = Shader { properties: ", i32 11, !{i32 32}", ..dxil("%r = dx 112 i32 ()") };
    let execution = fixed.run(&[0]).unwrap();
    assert_eq!((contents(&execution, 0), execution.latitude.subgroups), (vec![32], false));
    let below = Shader { group_size: [4, 2], ..dxil("%r = dx 123 i32 (i32 %i, i8 1)") };
    assert_eq!(
        contents(&below.run_with(&[0; 8], Vec::new()).unwrap(), 0),
        [4, 5, 6, 7, 0, 1, 2, 3]
    );
}

/// Runs `body` with `%u1` at register `1 + %x`, in a range of two with this shape.
fn with_range(shape: &str, body: &str, x: u32, more: Vec<Resource>) -> Result<Execution, Fault> {
    let resources = &format!(", !{{i32 1, i8* undef, !\"\", i32 0, i32 1, i32 2, {shape}}}");
    let body =
        format!("%at = add i32 %x, 1; %u1 = dx 57 %H (i8 1, i32 1, i32 %at, i1 false); {body}");
    Shader { resources, ..dxil(&body) }.run_with(&[x], more)
}

#[test]
fn resources_bind_by_register() {
    let raw = |register, word| {
        resource(ResourceKind::RWByteAddressBuffer, register, Format::UInt32, &[0, word])
    };
    let body = "%l = dx 139 %R (%H %u1, i32 4, i32 undef, i8 1, i32 4); %r = extractvalue %R %l, 0";
    let run = |x, more| {
        with_range("i32 11", body, x, more).map(|it| contents(&it, 0)).map_err(|it| it.kind)
    };
    assert_eq!(run(1, vec![raw(2, 22), raw(1, 11)]), Ok(vec![22]));
    assert_eq!(run(2, vec![raw(2, 22), raw(3, 33)]), Err(FaultKind::OutOfRange));
    assert_eq!(run(0, vec![raw(3, 33)]), Err(FaultKind::Unbound));
}

#[test]
fn out_of_bounds_a_load_gives_zero_and_a_store_is_dropped() {
    let body = "dx 304 void (%H %u1, i32 4, i32 undef, <3 x i32> <i32 7, i32 8, i32 9>, i32 4)
        %l = dx 303 { <2 x i32>, i32 } (%H %u1, i32 8, i32 undef, i32 4)
        %v = extractvalue { <2 x i32>, i32 } %l, 0; %r = extractelement <2 x i32> %v, i32 1
        %unused = dx 68 %R (%H %u1, i32 undef, i32 undef); %never = extractvalue %R %unused, 0";
    let raw = resource(ResourceKind::RWByteAddressBuffer, 1, Format::UInt32, &[1, 2, 3]);
    let execution = with_range("i32 11", body, 0, vec![raw]).unwrap();
    assert_eq!((contents(&execution, 0), contents(&execution, 1)), (vec![0], vec![1, 7, 8]));
}

#[test]
fn a_typed_buffer_converts_and_has_its_own_channels() {
    let body = "%l = dx 68 %R (%H %u1, i32 1, i32 undef); %r = extractvalue %R %l, 0
        dx 69 void (%H %u1, i32 0, i32 undef, i32 5, i32 5, i32 5, i32 5, i8 15)";
    let typed = resource(ResourceKind::RWBuffer, 1, Format::Int16, &[0xfffe_0001]);
    let execution = with_range("i32 10", body, 0, vec![typed]).unwrap();
    assert_eq!(
        (contents(&execution, 0), contents(&execution, 1)),
        (vec![u32::MAX - 1], vec![0xfffe_0005])
    );
}

#[test]
fn a_counter_gives_the_index_that_it_took_or_gave_back() {
    let body = "%a = dx 70 i32 (%H %u1, i8 1); %b = dx 70 i32 (%H %u1, i8 1)
        %c = dx 70 i32 (%H %u1, i8 1); %d = dx 70 i32 (%H %u1, i8 -1); %r = mul i32 %c, %d";
    let mut counted = resource(ResourceKind::RWStructuredBuffer, 1, Format::UInt32, &[0]);
    counted.binding.counter = Some(9);
    let execution = with_range("i32 12, !{i32 1, i32 4}", body, 0, vec![counted]).unwrap();
    assert_eq!(
        (contents(&execution, 0), &execution.outputs.resources[1].counters[..]),
        (vec![4], &[2][..])
    );
}

#[test]
fn between_passes_a_resource_is_a_global() {
    let globals = "%Raw = type { i32 }; @buffers = external global [2 x %Raw]";
    let body = "%p = getelementptr [2 x %Raw], [2 x %Raw]* @buffers, i32 0, i32 %x
        %it = load %Raw, %Raw* %p; %h = dx 160 %H (%Raw %it)
        %l = dx 68 %R (%H %h, i32 0, i32 undef); %r = extractvalue %R %l, 0";
    let run = |first: i32| {
        let resources = &format!(
            ", !{{i32 1, [2 x %Raw]* @buffers, !\"\", i32 0, i32 {first}, i32 2, i32 11}}"
        );
        let raw = resource(ResourceKind::RWByteAddressBuffer, 2, Format::UInt32, &[22]);
        Shader { globals, resources, ..dxil(body) }.run_with(&[1], vec![raw])
    };
    assert_eq!(contents(&run(1).unwrap(), 0), [22]);
    assert_eq!(run(2).unwrap_err().kind, FaultKind::Unbound);
    assert_eq!(run(-1).unwrap_err().kind, FaultKind::Unsupported);
}
