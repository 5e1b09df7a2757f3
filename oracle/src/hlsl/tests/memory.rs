use super::*;

fn structured(element: &str, body: &str) -> Shader {
    shader(body)
        .with(&format!("struct S {{ {element} }}; RWStructuredBuffer<S> B : register(u2);"))
        .binding(ResourceKind::RWStructuredBuffer)
}

#[test]
fn a_matrix_in_a_buffer_follows_its_orientation() {
    let body = "Out[0] = B[1].m[0][1]; Out[1] = B[1].m[In[1]].x;";
    structured("int pad; column_major int2x3 m;", body).gives(&[10, 9]);
    structured("int pad; row_major int2x3 m;", body).gives(&[9, 11]);
}

#[test]
fn a_default_layout_matters_only_where_compilers_differ() {
    structured("int3 v;", "Out[0] = B[0].v.z;").flags(&[]).gives(&[2]);
    structured("int3 v;", "Out[0] = B[1].v.x;").flags(&[]).is_undefined(Reason::DisputedLayout);
    structured("int3 v;", "Out[0] = B[1].v.x;").gives(&[3]);
}

#[test]
fn bit_fields_share_a_word() {
    structured(
        "uint a : 2; uint b : 4; uint rest : 26;",
        "B[13].b += 14; Out[0] = B[13].a; Out[1] = B[13].b;",
    )
    .gives(&[1, 1]);
}

#[test]
fn buffers_have_bounds_and_bools_have_two_values() {
    expression("In[256]").is_undefined(Reason::BufferOutOfBounds);
    expression("In[-In[1]]").is_undefined(Reason::BufferOutOfBounds);
    structured("bool b;", "Out[0] = B[1].b;").gives(&[1]);
    structured("bool b;", "Out[0] = B[2].b;").is_undefined(Reason::BoolRepresentation);
}

#[test]
fn byte_addresses() {
    let bytes = |body| {
        shader(body)
            .with("RWByteAddressBuffer B : register(u2);")
            .binding(ResourceKind::RWByteAddressBuffer)
    };
    bytes(
        "B.Store<uint16_t>(14, 1); Out[0] = B.Load2(8).y; uint n; B.GetDimensions(n); Out[1] = n;",
    )
    .gives(&[0x1_0003, 256]);
    bytes("Out[0] = B.Load(In[2]);").is_undefined(Reason::Misaligned);
}

#[test]
fn constant_buffers_pad_arrays_to_registers() {
    shader("Out[0] = a[1]; Out[1] = b;")
        .with("cbuffer C : register(b2) { int a[2]; int b; };")
        .binding(ResourceKind::ConstantBuffer)
        .gives(&[4, 5]);
}

#[test]
fn a_texel_is_padded_beyond_the_channels_of_its_format() {
    shader("int4 texel = B[5]; Out[0] = texel.x; Out[1] = texel.y; Out[2] = texel.w;")
        .with("Buffer<int4> B : register(t2);")
        .binding(ResourceKind::Buffer)
        .gives(&[5, 0, 1]);
}

#[test]
fn a_varying_resource_index_must_be_marked() {
    let indexed = |index| {
        let mut shader = shader(&format!("Out[t] = B[{index}][1];"))
            .with("StructuredBuffer<int> B[] : register(t2);")
            .binding(ResourceKind::StructuredBuffer);
        shader.pipeline.resources[2].buffer.data.push(vec![0, 0, 0, 0, 9, 0, 0, 0]);
        shader.threads(2)
    };
    indexed("NonUniformResourceIndex(t)").gives(&[1, 9]);
    indexed("t").is_undefined(Reason::NonUniformResource);
    indexed("In[2]").is_undefined(Reason::IndexOutOfRange);
}

#[test]
fn a_resource_needs_a_buffer_only_if_it_is_used() {
    let using = |element: &str| {
        shader(&format!("StructuredBuffer<int> copy[2] = B; Out[0] = copy[{element}][3];"))
            .with("StructuredBuffer<int> B[2] : register(t2);")
            .binding(ResourceKind::StructuredBuffer)
    };
    using("0").gives(&[3]);
    assert_eq!(
        evaluate_case(&using("1").case()).message,
        "the pipeline has too few buffers for `B`"
    );
}

#[test]
fn counters_step_and_are_part_of_the_outputs() {
    let counting = |body| {
        let mut shader = shader(body);
        shader.pipeline.resources[0].binding.counter = Some(2);
        shader
    };
    counting(
        "Out.IncrementCounter(); Out[0] = Out.IncrementCounter(); Out[1] = Out.DecrementCounter();",
    )
    .gives(&[1, 1]);
    let outputs = counting("Out.IncrementCounter();").threads(5).evaluate().outcome.unwrap();
    assert_eq!(outputs.resources[0].counters, [5]);
    counting("Out[t] = Out.IncrementCounter();").threads(5).is_undefined(Reason::AtomicOrder);
}
