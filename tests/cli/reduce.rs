//! `reduce`, for every verdict.

use serde_json::Value;

use crate::support::*;

/// Reduces [`product`], and sees that the result has lost the rest and still fails in that way.
fn reduces_to_the_product(project: &Project, toolchain: &str, verdict: &str) -> Value {
    project.write("a.test", product());
    let record =
        project.run(&format!("--json reduce {toolchain} a.test -o b.test")).exits(0).record();
    assert_eq!(record["verdict"], verdict);
    let reduced = project.read("b.test");
    assert!(reduced.contains(" * ") && !reduced.contains(['^', '+']), "{reduced}");
    let runs = project.run(&format!("--json check {toolchain} b.test")).exits(1).runs();
    assert_mentions(&runs[0], &[verdict]);
    record
}

fn of_compiler(script: &str, verdict: &str) -> Value {
    let project = Project::impatient();
    project.wrapper("x", "glslang", script);
    reduces_to_the_product(&project, "--compiler x --device lavapipe", verdict)
}

#[test]
fn a_wrong_result_is_confirmed_on_a_driver() {
    let record = of_compiler(ALTERS_AN_INSTRUCTION, "wrong-result");
    assert_eq!(record["devices"], serde_json::json!(["cpu", "lavapipe"]));
}

#[test]
fn a_shader_hang() {
    of_compiler(EMITS_AN_ENDLESS_LOOP, "shader-hang");
}

#[test]
fn an_invalid_module() {
    of_compiler(EMITS_INVALID_SPIRV, "invalid-spirv");
}

#[test]
fn a_compiler_crash() {
    of_compiler(CRASHES, "compiler-crash");
}

#[test]
fn a_compiler_hang() {
    of_compiler(NEVER_RETURNS, "compiler-hang");
}

#[test]
fn a_rejection() {
    of_compiler(REJECTS, "rejected");
}

#[test]
fn a_fault_of_a_device() {
    for (fault, verdict) in [("MISCOMPILES", "wrong-result"), ("CRASHES", "device-crash")] {
        let project = Project::impatient();
        let record = reduces_to_the_product(
            project.driver("x", fault),
            "--compiler dxc --device x",
            verdict,
        );
        assert_eq!(record["blame"], "device");
    }
}

#[test]
fn a_source_that_we_cannot_parse_is_reduced_as_text() {
    let project = Project::impatient();
    let body = "uint spare = In[2];\n  Out[1] = spare;\n  Out[0] = In[0] * In[1];";
    project.write("a.hlsl", BEYOND_OUR_PARSER.to_owned() + &shader(body));
    project.wrapper("x", "dxc", &format!("grep -q Texture2D source.hlsl && {CRASHES}"));
    project.run("reduce --compiler x --device cpu a.hlsl -o b.test").exits(0);
    assert_mentions(&project.read("b.test"), &["Texture2D", "*"]);
    assert!(!project.read("b.test").contains("spare"));
}

#[test]
fn the_stage_of_a_real_miscompile_is_named() {
    let project = Project::new();
    project.write("a.test", test_file("Out[0] = abs(In[0]);", &[u32::MAX], &[u32::MAX]));
    let ran = project.run("--json reduce --compiler dxc --device cpu a.test -o b.test").exits(0);
    assert_eq!(ran.record()["stage"], "wrong before optimisation");
    project
        .run("reduce --compiler dxc --device cpu a.test -o a.test/b")
        .refuses(&["cannot write", "--out"]);
}

#[test]
fn a_real_fault_loses_the_branch_that_only_kept_it_alive() {
    let project = Project::new();
    let body = "uint2 v = uint2(1u, 2u);\n  if (v[1]) {\n    Out[0] = In[0];\n    ++v.yx;\n  }";
    project.write("a.test", test_file(body, &[1], &[1]));
    project.run("reduce --compiler dxc --device cpu a.test -o b.test").exits(0);
    let reduced = project.read("b.test");
    assert!(reduced.contains("v.yx") && !reduced.contains("if ("), "{reduced}");
}

#[test]
fn a_real_hang_on_an_ill_formed_statement_comes_down_to_that_statement() {
    let project = Project::impatient();
    let body = "uint sum = In[0] + In[1];\n  float2 a[3][0] = {{}, {}, {}};\n  Out[0] = sum;";
    project.write("a.test", test_file(body, &[2, 3], &[5]));
    let ran = project.run("--json reduce --compiler dxc --device cpu a.test -o b.test").exits(0);
    assert_eq!(ran.record()["verdict"], "compiler-hang");
    let reduced = project.read("b.test");
    assert!(reduced.contains("  uint a[") && !reduced.contains("sum"), "{reduced}");
}
