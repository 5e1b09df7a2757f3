//! Faults injected into compilers and devices get the right verdict and blame.

use hlslsmith_hlsl::case::Expectation;
use serde_json::json;

use crate::support::*;

const CHECK: &str = "--json check a.test --compiler";

/// A wrapper's `script`, and then a harmless value whose type is too deep for the SPIR-V interpreter.
fn baffling_cpu(script: &str) -> String {
    let nest: String = (1..=80).map(|n| format!("%t{n} = OpTypeStruct %t{} ", n - 1)).collect();
    let declare = format!("s/.*= OpFunction /%t0 = OpTypeStruct %uint {nest} &/");
    format!("{script} && edit '{declare}; s/OpReturn$/%spare = OpUndef %t80 &/'")
}

fn with_product() -> Project {
    let project = Project::impatient();
    project.write("a.test", product());
    project
}

#[test]
fn a_faulty_compiler_is_blamed() {
    let on_both = |verdict| vec![format!("x cpu {verdict}"), format!("x lavapipe {verdict}")];
    for (script, expected) in [
        (ALTERS_AN_INSTRUCTION, on_both("wrong-result compiler")),
        (EMITS_AN_ENDLESS_LOOP, on_both("shader-hang compiler")),
        (EMITS_INVALID_SPIRV, vec!["x invalid-spirv compiler".into()]),
        (CRASHES, vec!["x compiler-crash compiler".into()]),
        (NEVER_RETURNS, vec!["x compiler-hang compiler".into()]),
    ] {
        let project = with_product();
        project.wrapper("x", "glslang", script);
        let ran = project.run(&format!("{CHECK} x --device cpu --device lavapipe"));
        assert_eq!(ran.exits(1).runs(), expected, "{script}");
    }
}

#[test]
fn a_faulty_device_is_blamed_even_alone() {
    for (fault, verdict) in [
        ("MISCOMPILES", "wrong-result"),
        ("CRASHES", "device-crash"),
        ("NEVER_SIGNALS", "shader-hang"),
    ] {
        let project = with_product();
        let ran = project.driver("x", fault).run(&format!("{CHECK} dxc --device x")).exits(1);
        assert_eq!(ran.runs(), [format!("dxc x {verdict} device")]);
        assert_mentions(&ran.stdout, &[&format!(r#""signature":"x {verdict}"#)]);
    }
}

#[test]
fn a_device_is_blamed_for_a_non_uniform_index_only_if_it_was_told_of_it() {
    let project = Project::impatient();
    project.driver("x", "MISCOMPILES");
    let source = shader("Out[0] = Data[NonUniformResourceIndex(In[0] % 2u)][0] + In[1] * In[2];");
    project.write("a.hlsl", format!("RWStructuredBuffer<uint> Data[2] : register(u2);\n{source}"));
    // DXC 1.8 does not declare the capability.
    for (compiler, blame) in [("clang", "device"), ("dxc", "unknown")] {
        let ran = project.run(&format!("--json check a.hlsl --device x --compiler {compiler}"));
        assert_eq!(ran.exits(1).runs(), [format!("{compiler} x wrong-result {blame}")]);
    }
}

#[test]
fn without_cpu_blame_goes_by_agreement_between_devices() {
    let project = with_product();
    project.wrapper("right", "glslang", &baffling_cpu("compile"));
    project.wrapper("wrong", "glslang", &baffling_cpu(ALTERS_AN_INSTRUCTION));
    project.driver("a", "SOUND").driver("b", "MISCOMPILES");
    let runs = |rest| project.run(&format!("{CHECK} {rest}")).exits(1).runs();
    assert_eq!(
        runs("wrong --device cpu --device lavapipe --device a"),
        [
            "wrong cpu unsupported",
            "wrong lavapipe wrong-result compiler",
            "wrong a wrong-result compiler"
        ]
    );
    assert_eq!(runs("wrong --device lavapipe"), ["wrong lavapipe wrong-result unknown"]);
    assert_eq!(
        runs("right --device lavapipe --device a --device b"),
        ["right lavapipe ok", "right a ok", "right b wrong-result device"]
    );
    assert_eq!(runs("right --device a --device b"), ["right a ok", "right b wrong-result unknown"]);
    let reduce =
        "--json reduce a.test -o b.test --compiler right --device lavapipe --device a --device b";
    assert_eq!(project.run(reduce).exits(0).record()["blame"], "device");
}

#[test]
fn the_oracle_is_suspect_if_dxc_and_clang_agree_against_values_that_it_computed() {
    let project = with_product();
    project.wrapper("d", "dxc", ALTERS_AN_INSTRUCTION).wrapper("c", "clang", ALTERS_AN_INSTRUCTION);
    let runs = |rest| project.run(&format!("{CHECK} d --device cpu {rest}")).exits(1).runs();
    assert_eq!(
        runs("--compiler c"),
        ["d cpu wrong-result compiler", "c cpu wrong-result compiler"]
    );

    let mut unstated = case("Out[0] = In[0] * In[1];", &[2, 3], &[0]);
    unstated.expectation = Expectation::default();
    project.write("a.test", unstated.to_test_file());
    assert_eq!(
        runs("--compiler c"),
        ["d cpu oracle-suspect oracle", "c cpu oracle-suspect oracle"]
    );
    assert_eq!(runs(""), ["d cpu wrong-result compiler"]);

    project.run("hunt --like a.test --programs 1 --device cpu --compiler d --compiler c").exits(0);
    let findings = project.findings("findings");
    let explanations =
        findings.values().map(|it| json!([it["blame"], it["component"], it["stage"]]));
    assert_eq!(Vec::from_iter(explanations), vec![json!(["oracle", null, null]); 2]);
}

#[test]
fn a_rejection_is_a_fault_only_of_dxc_or_clang_and_only_if_some_dxc_accepts_the_program() {
    let project = with_product();
    project.wrapper("x", "clang", REJECTS).wrapper("y", "glslang", REJECTS);
    let runs = |rest| project.run(&format!("{CHECK} {rest} --device cpu")).exits(1).runs();
    assert_eq!(runs("x"), ["x rejected compiler"]);
    assert_eq!(runs("y --compiler dxc"), ["y rejected unknown", "dxc cpu ok"]);
    project.wrapper("dxc", "dxc", REJECTS);
    assert_eq!(runs("x --compiler glslang"), ["x rejected unknown", "glslang cpu ok"]);
}

#[test]
fn nobody_is_blamed_for_what_the_file_gets_wrong_or_leaves_open() {
    let project = Project::impatient();
    project.driver("x", "MISCOMPILES");
    let runs = |body, inputs: &[u32], output| {
        project.write("a.test", test_file(body, inputs, &[output]));
        project.run(&format!("{CHECK} dxc --device cpu --device x")).runs()
    };
    assert_eq!(
        runs("Out[0] = In[0] + 1;", &[1], 3),
        ["dxc cpu wrong-result unknown", "dxc x wrong-result unknown"]
    );
    assert_eq!(
        runs("Out[0] = In[In[0]] & In[1];", &[2, 0], 0),
        ["dxc cpu unsupported", "dxc x ok"]
    );
    // A device need not make a NaN, so another answer proves nothing against it.
    assert_eq!(
        runs("Out[0] = (isnan(sqrt(-(float)In[0])) ? 3 : 5) * In[0];", &[2], 6),
        ["dxc cpu ok", "dxc x wrong-result unknown"]
    );
}

#[test]
fn a_silent_cap_on_loops_is_no_finding() {
    let project = Project::new();
    let body = "uint x = 0; for (uint i = 0; i < In[0]; i++) x = x * 3 + 1; Out[0] = x;";
    let result = (0..70_000).fold(0u32, |x, _| x.wrapping_mul(3).wrapping_add(1));
    project.write("a.test", test_file(body, &[70_000], &[result]));
    let ran = project.run(&format!("{CHECK} dxc --device lavapipe --device lavapipe-22")).exits(0);
    assert_eq!(ran.runs(), ["dxc lavapipe ok", "dxc lavapipe-22 unsupported"]);
    assert_mentions(&ran.stdout, &["stops all loops after 65535"]);
}

#[test]
fn hardware_gets_no_module_that_could_harm_it() {
    let project = with_product();
    project.driver("gpu", "SOUND").configure("hardware = true");
    for (name, script, expected) in [
        ("a", EMITS_AN_ENDLESS_LOOP, &["a cpu shader-hang compiler", "a gpu unsupported"][..]),
        (
            "b",
            "compile && edit 's/OpConstant %int 2/OpConstant %int 99/'",
            &["b cpu wrong-result compiler", "b gpu unsupported"],
        ),
        ("c", EMITS_INVALID_SPIRV, &["c invalid-spirv compiler"]),
        ("d", "compile && edit 's/Binding 1/Binding 7/'", &["d invalid-spirv compiler"]),
        ("e", &baffling_cpu("compile"), &["e gpu unsupported"]),
    ] {
        let ran =
            project.wrapper(name, "glslang", script).run(&format!("{CHECK} {name} --device gpu"));
        assert_eq!(ran.runs(), expected);
    }
    assert_eq!(project.modules_sent_to("gpu"), 0);
    assert_eq!(project.run(&format!("{CHECK} dxc --device gpu")).runs(), ["dxc gpu ok"]);
    assert_eq!(project.modules_sent_to("gpu"), 1);
}

#[test]
fn hardware_that_hangs_is_blamed_and_never_used_again() {
    let project = with_product();
    project.driver("gpu", "NEVER_SIGNALS").configure("hardware = true");
    let ran = project.run(&format!("{CHECK} dxc --compiler glslang --device gpu")).exits(1);
    assert_eq!(ran.runs(), ["dxc gpu shader-hang device", "glslang gpu unsupported"]);
    assert_mentions(&ran.stderr, &["gpu hung, and is not used again"]);
    assert_eq!(project.modules_sent_to("gpu"), 1);
}
