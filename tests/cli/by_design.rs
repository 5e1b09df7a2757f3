//! What a compiler refuses or computes otherwise on purpose is no finding.

use crate::support::*;

/// The runs of a bare shader on the SPIR-V interpreter.
#[track_caller]
fn runs(compilers: &str, declarations: &str, body: &str) -> Vec<String> {
    let project = Project::new();
    project.write("a.hlsl", format!("{declarations}\n{}", shader(body)));
    let compilers = compilers.replace(' ', " --compiler ");
    project.run(&format!("--json check --compiler {compilers} --device cpu a.hlsl")).runs()
}

#[test]
fn only_clang_takes_several_bases() {
    let structs = "struct A { uint a; }; struct B { uint b; }; struct C : A, B { uint c; };";
    let body = "C c; c.a = In[0]; c.b = In[1]; c.c = 1u; B b = c; Out[0] = b.b;";
    assert_eq!(
        runs("dxc clang glslang slang", structs, body),
        ["dxc unsupported", "clang cpu ok", "glslang unsupported", "slang unsupported"]
    );
}

#[test]
fn an_intended_refusal_is_unsupported() {
    let either = "RWStructuredBuffer<uint> b = In; if (In[0] & 1) b = Out; b[1] = 5;";
    for (compiler, declarations, body) in [
        ("clang", "", "Out[0] = reversebits(1);"),
        ("clang", "", "Out[0] = reversebits((int2)In[0]).y;"),
        ("dxc", "", "Out[0] = (uint)((double)In[0] % 2.0l);"),
        ("dxc", "", "Out[0] = (min16int)In[0] % (min16int)In[1];"),
        ("clang", "", "int old; InterlockedAdd(Out[0], 1u, old);"),
        ("clang", "ByteAddressBuffer B : register(t2);", "Out[0] = B.Load<uint[2]>(0)[1];"),
        ("dxc-dxil", "", "[branch] [flatten] if (In[0]) Out[0] = 1;"),
        (
            "dxc",
            "[[vk::ext_instruction(128)]] float add(uint a, uint b);",
            "Out[0] = add(In[0], 1u);",
        ),
        ("dxc", "", either),
        ("dxc-dxil", "", either),
        ("dxc", "", "Out[0] = WaveActiveBitOr((int)In[0]);"),
        ("dxc", "", "Out[0] = WaveActiveBitAnd((int2)In[0]).y;"),
        ("dxc", "cbuffer C : register(b2) { int2x2 m; };", "Out[0] = m[0][1];"),
    ] {
        assert_eq!(
            runs(compiler, declarations, body),
            [format!("{compiler} unsupported")],
            "{body}"
        );
    }
}

#[test]
fn a_register_that_an_unused_resource_shares_gives_no_wrong_value() {
    let unused = "RWStructuredBuffer<float2> Unused : register(u1);";
    let runs = runs("dxc dxc-dxil clang-dxil", unused, "Out[0] = In[0] + 9u;");
    assert!(runs.iter().all(|run| run.ends_with("ok") || run.ends_with("unsupported")), "{runs:?}");
}

#[test]
fn arrays_of_writable_buffers_are_indexed_at_run_time() {
    let data = "RWStructuredBuffer<uint> Data[3] : register(u2);";
    let body = "Data[In[0] % 3u][1] = Data[NonUniformResourceIndex(In[1] % 3u)][0];";
    assert_eq!(runs("dxc clang", data, body), ["dxc cpu ok", "clang cpu ok"]);
}

#[test]
fn the_words_that_dxil_loads_and_does_not_use_may_lie_past_the_buffer() {
    let project = Project::new();
    for element in ["uint", "int", "float"] {
        let mut case = case("Out[0] = asuint(In[0]);", &[0x4000_0000], &[0x4000_0000]);
        case.source = case.source.replace("<uint> In", &format!("<{element}> In"));
        project.write("a.test", case.to_test_file());
        let ran = project.run("--json check a.test --compiler dxc-dxil --device cpu");
        assert_eq!(ran.exits(0).runs(), ["dxc-dxil cpu ok"], "{element}");
    }
}

#[test]
fn packing_that_vulkan_cannot_describe_is_not_invalid_spirv() {
    let block = "cbuffer C : register(b2) { uint a[2]; uint b; };";
    assert_eq!(runs("clang", block, "Out[0] = a[1] + b;"), ["clang unsupported"]);
}

#[test]
fn a_bare_shader_runs_on_glslang_unless_its_layout_matters_and_through_dxil() {
    let body = "Out[0] = In[0] * In[1];";
    assert_eq!(runs("glslang dxc-dxil", "", body), ["glslang cpu ok", "dxc-dxil cpu ok"]);
    let padded = "StructuredBuffer<uint3> Data : register(t2);";
    assert_eq!(runs("glslang", padded, "Out[0] = Data[1].x;"), ["glslang unsupported"]);
}

#[test]
fn slang_may_store_integer_matrices_by_rows() {
    let block = "cbuffer C : register(b2) { int2x3 m; };";
    assert_eq!(runs("slang", block, "Out[0] = m[0][1];"), ["slang unsupported"]);
}

#[test]
fn glslang_may_type_literals_in_its_own_way() {
    let body = "Out[0] = 0xFFFFFFFF > (int)In[0];";
    assert_eq!(runs("dxc glslang", "", body), ["dxc cpu ok", "glslang unsupported"]);

    let mut case = case(body, &[0], &[1]);
    case.flags.arguments.extend(["-HV", "202x"].map(String::from));
    let project = Project::new();
    let ran = project
        .write("a.test", case.to_test_file())
        .run("--json check --compiler glslang --device cpu a.test");
    assert_eq!(ran.exits(0).runs(), ["glslang unsupported"]);
}

#[test]
fn a_typed_buffer_without_a_format_goes_only_to_a_device_that_offers_that() {
    let project = Project::new();
    let source = shader("Out[0] = (int)Data[0].x;");
    project.write("a.hlsl", format!("RWBuffer<float4> Data : register(u2);\n{source}"));
    let ran =
        project.run("--json check a.hlsl --compiler slang --device lavapipe --device swiftshader");
    assert_eq!(ran.exits(0).runs(), ["slang lavapipe ok", "slang swiftshader unsupported"]);
}
