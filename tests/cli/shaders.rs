//! Bare shaders as users have them: includes, DXC's options, any bindings, any stage.

use serde_json::Value;

use crate::support::*;

const DXC: &str = "--compiler dxc --compiler dxc-dxil --device cpu";

const TEXTURED: &str = r#"
#include "lighting.hlsli"
Texture2D<float4> Albedo : register(t0);
RWTexture2D<uint> Layers[2] : register(u1);
SamplerState Linear : register(s0);
cbuffer Choice : register(b4) { uint Pick; float3 Sun; };
struct Varyings { float4 at : SV_Position; centroid float2 uv : TEXCOORD0; float3 normal : NORMAL; };
RWTexture2D<uint> layer() { return Layers[Pick & 1]; }
float4 shade(Varyings given) : SV_Target {
  float4 colour = Albedo.Sample(Linear, given.uv);
  for (int tap = 0; tap < 3; tap++) colour += Albedo.SampleLevel(Linear, given.uv * tap, 0);
  if (colour.a < 0.5) discard;
  layer()[uint2(given.at.xy)] = 9;
  return colour * lambert(given.normal, Sun);
}"#;

/// The different values that the runs of a record have for `key`, in order.
fn column(record: &Value, key: &str) -> Vec<String> {
    let runs = record["runs"].as_array().unwrap().iter();
    let mut values: Vec<_> = runs.map(|run| run[key].to_string().replace('"', "")).collect();
    values.dedup();
    values
}

#[test]
fn includes_and_the_options_of_dxc_decide_what_is_run() {
    let project = Project::new();
    let source = "#include \"near.hlsli\"\n#include FAR\nRWStructuredBuffer<uint> Out;
        [numthreads(1, 1, 1)] void Sum() { Out[0] = Near + Far + EXTRA; }
        [numthreads(1, 1, 1)] void Year() { Out[0] = __HLSL_VERSION; }";
    project.write("src/a.hlsl", source).write("src/near.hlsli", "static const uint Near = 100;");
    project.write("lib/far.hlsli", "#pragma once\nstatic const uint Far = 20;");
    let options = "src/a.hlsl -I lib -D FAR=\"far.hlsli\" -DEXTRA=(1+2) -HV 2018";
    let first =
        |it: &Value| format!("{} {}", it["entry"], it["buffers"]["Out"][0]).replace('"', "");
    let answers = project.run(&format!("--json eval {options}")).exits(0).records();
    assert_eq!(answers.iter().map(first).collect::<Vec<_>>(), ["Sum 123", "Year 2018"]);
    let checked = project.run(&format!("--json check {DXC} {options}")).exits(0).record();
    assert_eq!(column(&checked, "entry"), ["Sum", "Year"]);
    assert_eq!(column(&checked, "verdict"), ["ok"]);
    let one =
        project.run(&format!("--json check {DXC} {options} -EYear -T cs_6_1")).exits(0).record();
    assert_eq!([column(&one, "entry"), column(&one, "profile")], [["Year"], ["cs_6_1"]]);
}

#[test]
fn each_module_is_bound_as_its_compiler_bound_it() {
    let project = Project::new();
    let source = "RWStructuredBuffer<uint> Unused; uint Loose; RWStructuredBuffer<uint> Queue;
        cbuffer Step : register(b0) { uint Bias; }; StructuredBuffer<uint> In : register(t0);
        RWStructuredBuffer<uint> Out : register(u0); RWStructuredBuffer<uint> Far : register(space1);
        [numthreads(1, 1, 1)] void CSMain() {
          Queue[Queue.IncrementCounter()] = 100 + Loose; Out[0] = 200 + In[0]; Far[0] = 300 + Bias;
        }";
    let ran =
        project.write("a.hlsl", source).run("--json check --device cpu --device lavapipe a.hlsl");
    let record = ran.exits(0).record();
    assert_eq!(column(&record, "verdict"), ["ok"], "{record}");
    assert_eq!(column(&record, "compiler"), ["dxc", "dxc-dxil", "clang", "clang-dxil"]);
}

#[test]
fn a_miscompile_shows_and_is_reduced_where_the_source_has_no_registers() {
    let project = Project::new();
    let source = "RWStructuredBuffer<uint> Unused; cbuffer Step { uint Scale; };
        StructuredBuffer<uint> In; RWStructuredBuffer<uint> Out;
        [numthreads(1, 1, 1)] void main() { Out[1] = In[1] + 4u; Out[0] = In[0] * Scale; }";
    project.write("a.hlsl", source).wrapper("wrong", "glslang", ALTERS_AN_INSTRUCTION);
    let ran = project.run("--json reduce --compiler wrong --device cpu a.hlsl -o b.test");
    assert_eq!(ran.exits(0).record()["verdict"], "wrong-result");
    let runs =
        project.run("--json check --compiler wrong --compiler dxc --device cpu b.test").runs();
    assert_eq!(runs, ["wrong cpu wrong-result compiler", "dxc cpu ok"]);
}

#[test]
fn every_stage_is_inferred_compiled_and_validated() {
    let project = Project::new();
    let source = r#"
        struct V { float4 at : SV_Position; };
        struct F { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };
        struct P { uint n; };
        TextureCube Sky; SamplerState Point; groupshared P shared_payload;
        V VS(float3 at : POSITION) { V v = { float4(at, 1) }; return v; }
        float4 PS(V v) : SV_Target { return Sky.Sample(Point, v.at.xyz); }
        F factors() { return (F)1; }
        [domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")]
        [outputcontrolpoints(3)] [patchconstantfunc("factors")]
        V HS(InputPatch<V, 3> patch, uint n : SV_OutputControlPointID) { return patch[n]; }
        [domain("tri")] V DS(F f, const OutputPatch<V, 3> patch) { return patch[0]; }
        [maxvertexcount(1)] void GS(point V v[1], inout PointStream<V> s) { s.Append(v[0]); }
        [numthreads(1, 1, 1)] [outputtopology("line")]
        void MS(out vertices V v[2], out indices uint2 i[1]) {
          SetMeshOutputCounts(2, 1); v[0].at = 0; v[1].at = WaveActiveSum(1.0); i[0] = uint2(0, 1);
        }
        [numthreads(1, 1, 1)] void AS() { shared_payload.n = 1; DispatchMesh(1, 1, 1, shared_payload); }"#;
    project.write("all.hlsl", source);
    project.write(
        "rays.hlsl",
        r#"struct P { uint n; }; [shader("miss")] void Miss(inout P p) { p.n = 1; }"#,
    );
    let records = project.run(&format!("--json check {DXC} all.hlsl rays.hlsl")).exits(0).records();
    let stages = records.iter().flat_map(|it| column(it, "profile")).map(|it| it[..2].to_string());
    assert_eq!(stages.collect::<Vec<_>>(), ["vs", "ps", "hs", "ds", "gs", "ms", "as", "li"]);
    for record in &records {
        assert_eq!(column(record, "validated"), ["true"], "{record}");
        assert!(column(record, "message").iter().all(|it| it.contains("values were not compared")));
    }
    project.run(&format!("check --bisect {DXC} all.hlsl -E PS")).exits(0);
    // What clang has yet to implement is no fault of it.
    let of_clang = project.run("--json check --compiler clang-dxil all.hlsl").exits(0).record();
    assert_eq!(column(&of_clang, "verdict"), ["unsupported"]);
}

#[test]
fn a_fault_in_a_textured_pixel_shader_is_reduced_to_a_valid_shader_that_stands_alone() {
    let project = Project::new();
    project.write("src/a.hlsl", TEXTURED);
    project.write(
        "src/lighting.hlsli",
        "float lambert(float3 n, float3 l) { return saturate(dot(n, l)); }",
    );
    let ran = project.run(&format!("--json reduce {DXC} src/a.hlsl -o b.test")).exits(0);
    assert_eq!(ran.record()["verdict"], "invalid-spirv");
    let reduced = project.read("b.test");
    assert_mentions(&reduced, &["-T ps_6_", "-E shade", "layer()["]);
    for gone in ["#include", "lambert", "Albedo", "Varyings", "discard", "Sun"] {
        assert!(!reduced.contains(gone), "{reduced}");
    }
    let record = project.run(&format!("--json check {DXC} b.test")).exits(1).record();
    assert_eq!(column(&record, "blame"), ["compiler", "null"]);
    assert_eq!(column(&record, "validated"), ["false", "true"]);
}

#[test]
fn the_flags_of_a_run_line_are_used_or_named_as_left_out() {
    let project = Project::new();
    let line = "// RUN: %dxc -T cs_6_1 -D N=7 -Fc listing.txt %s | FileCheck %s\n";
    project.write("a.hlsl", line.to_string() + &shader("Out[0] = N;"));
    let record = project.run(&format!("--json check {DXC} a.hlsl")).exits(0).record();
    assert_eq!([column(&record, "verdict"), column(&record, "profile")], [["ok"], ["cs_6_1"]]);
    assert_mentions(record["notes"][0].as_str().unwrap(), &["left out", "-Fc listing.txt"]);
    assert_eq!(project.run("--json eval -D N=8 a.hlsl").record()["buffers"]["Out"][0], "8");
}

#[test]
fn a_test_file_reads_its_own_folder_and_no_other() {
    let project = Project::new();
    let with = |line: &str| {
        product().replacen("RWStructuredBuffer<", &format!("{line}\nRWStructuredBuffer<"), 1)
    };
    project.write("secret.h", "#error the_secret\n").write("mail/own.h", "");
    std::os::unix::fs::symlink("../secret.h", project.path("mail/link.h")).unwrap();
    project
        .write("mail/a.test", with("#include \"own.h\""))
        .run(&format!("check {DXC} mail/a.test"))
        .exits(0);
    let secret = project.path("secret.h");
    for line in [
        "#include \"../secret.h\"".into(),
        "#define H \"link.h\"\n#include H".into(),
        format!("#ifdef __spirv__\n#include {secret:?}\n#endif"),
        format!("%:include_next {secret:?}"),
    ] {
        let ran = project
            .write("mail/a.test", with(&line))
            .run("check --compiler clang --device cpu mail/a.test");
        assert!(ran.status != Some(0) && !ran.stdout.contains("the_secret"), "{ran:?}");
        assert!(!ran.stdout.contains("blame: compiler"), "{ran:?}");
    }
}

#[test]
fn bad_input_gets_a_remedy_and_never_a_verdict() {
    let project = Project::new();
    project
        .write("good.hlsl", shader("Out[0] = 1;"))
        .write("bad.hlsli", "\nuint f() { return g; }");
    project.write("missing.hlsl", format!("#include \"gone.hlsli\"\n{}", shader("")));
    project.write("typo.hlsl", format!("#include \"bad.hlsli\"\n{}", shader("")));
    project.write("unclear.hlsl", "void main(float4 tint : COLOR) {}");
    project.write("pixel.hlsl", "Texture2D T;\nfloat4 main() : SV_Target { return T.Lod(0); }");
    for (arguments, words) in [
        ("missing.hlsl", &["line 1", "gone.hlsli", "-I"][..]),
        ("typo.hlsl", &["line 2 of bad.hlsli", "`g`"]),
        ("unclear.hlsl", &["`main`", "-T"]),
        ("pixel.hlsl", &["line 2", "Lod"]),
        ("good.hlsl -E Main", &["`Main`", "-E", "has main"]),
        ("good.hlsl -T cs6", &["cs_6_6"]),
        ("good.hlsl -T ps_6_0", &["compute shader", "-T cs_6_6"]),
        ("good.hlsl -HV 2020", &["2021"]),
        ("good.hlsl -I nowhere", &["nowhere"]),
        ("good.hlsl -D 1=2", &["NAME=VALUE"]),
        ("good.hlsl --seed x", &["--seed"]),
    ] {
        let ran = project.run(&format!("check {DXC} {arguments}")).exits(2);
        assert_mentions(&(ran.stdout.clone() + &ran.stderr), words);
        assert!(!ran.stdout.contains("blame"), "{ran:?}");
        project.run(&format!("check --bisect {DXC} {arguments}")).exits(125);
    }
    project.run(&format!("reduce {DXC} pixel.hlsl -o b.test")).refuses(&["line 2", "Lod"]);
}

#[test]
fn a_hunt_takes_after_a_pixel_shader_and_not_after_a_file_that_cannot_run() {
    let project = Project::new();
    let hunt = "--json hunt --compiler dxc --device cpu --programs 4 --jobs 1 --no-reduce --like";
    project
        .write("metal.test", product().replace("# RUN: split", "# REQUIRES: Metal\n# RUN: split"));
    project.run(&format!("{hunt} metal.test")).refuses(&["metal.test", "REQUIRES: Metal"]);
    project.write(
        "a.hlsl",
        "float4 main(float4 c : COLOR) : SV_Target { c.x += c.y * 2.0f; return c; }",
    );
    let summary = project.run(&format!("{hunt} a.hlsl")).exits(0).records().pop().unwrap();
    assert_eq!(summary["compilers"]["dxc"]["compiled"], 4, "{summary}");
}

#[test]
fn a_reduced_fault_keeps_its_stage_only_if_it_needs_that() {
    let project = Project::new();
    let reduced = |input: &str, value: &str| {
        let source = format!(
            "struct V {{ float4 at : SV_Position; float2 uv : UV; }};
            V main(float3 at : AT, {input} given : GIVEN, uint n : SV_VertexID) {{
              V v; v.at = float4(at, 1); v.uv = float2(n, {value}); return v;
            }}"
        );
        project.write("a.hlsl", source).run(&format!("reduce {DXC} a.hlsl -o b.test")).exits(0);
        project.read("b.test")
    };
    let of_the_interface = reduced("bool2x2", "given[0][1]");
    assert_mentions(&of_the_interface, &["-T vs_6_0", "void main(bool2x2 "]);
    assert!(!of_the_interface.contains("SV_"), "{of_the_interface}");
    let of_any_stage = reduced("uint4", "or((bool2x2)given, (bool2x2)given.wzyx)[0][1]");
    assert_mentions(&of_any_stage, &["-T cs_6_0", "[numthreads(1, 1, 1)]", "or("]);
}

#[test]
fn the_errors_of_a_source_are_no_fault_of_a_compiler() {
    let project = Project::new();
    let check = |compilers: &str, source: &str| {
        project.write("a.hlsl", source).run(&format!("--json check {compilers} a.hlsl"))
    };
    let depth = "float4 main(float4 a : COLOR) : SV_Depth { return a; }";
    assert_eq!(check("--compiler dxc", depth).runs(), ["dxc invalid-spirv unknown"]);
    let for_vulkan = format!("[[vk::constant_id(0)]] const int N = 1; {depth}");
    assert_eq!(check(DXC, &for_vulkan).runs()[0], "dxc invalid-spirv compiler");
    let root = "cbuffer c : register(b0) { float4 k; };
        [RootSignature(\"CBV(b1)\")] float4 main() : SV_Target { return k; }";
    assert_eq!(check(DXC, root).exits(0).runs()[1], "dxc-dxil unsupported");
    for (source, error) in [
        ("float4 main(float4 a : A, float4 b : A) : SV_Target { return a + b; }", "no compiler"),
        ("float4 main(float4 a : A) : COLOR { return ddx(a); }", "give a profile"),
        ("// RUN: %dxc -T cs_6_0 -I %S/inc %s\n#include \"a.h\"", "was left out"),
    ] {
        assert_mentions(&check(DXC, source).exits(2).stdout, &[error]);
    }
    let macros = "#define GET(importance) g_##importance\n#define H \"a.hlsl\"
        #pragma GCC dependency \"missing.h\"\n#ifdef __has_include\n#if __has_include(H)
        static const float g_a = 1;\n#endif\n#endif\nfloat main() : SV_Target { return GET(a); }";
    assert_eq!(column(&check(DXC, macros).exits(0).record(), "validated"), ["true"]);
}
