//! `check`, `eval`, `gen` and `doctor` on sound toolchains.

use crate::support::*;

const ON_DXC: &str = "--json check --compiler dxc --device cpu --device lavapipe";
const BOTH_OK: [&str; 2] = ["dxc cpu ok", "dxc lavapipe ok"];

#[test]
fn doctor_proves_every_compiler_and_device_on_the_bare_frame() {
    let records = Project::new().run("--json doctor").exits(0).records();
    let named = |status| {
        let chosen = records.iter().filter(|record| record["status"] == status);
        chosen.map(|record| record["name"].as_str().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(named("failing"), [""; 0], "{records:#?}");
    for name in ["dxc", "clang", "glslang", "slang", "dxc-dxil", "lavapipe", "swiftshader"] {
        assert!(named("ok").contains(&name), "{name}: {records:#?}");
    }
}

#[test]
fn doctor_fails_on_a_named_compiler_that_does_not_work() {
    let project = Project::new();
    project.wrapper("x", "glslang", "kill -SEGV $$");
    let ran = project.run("doctor --compiler x --device cpu").exits(2);
    assert_mentions(&ran.stdout, &["failing", "compiler-crash"]);
}

#[test]
fn a_seed_names_one_program_whose_values_the_interpreter_confirms() {
    let project = Project::new();
    project.run("gen --seed 7 --count 2 --out cases").exits(0);
    assert_eq!(project.run("gen --seed 8").exits(0).stdout, project.read("cases/8.test"));
    assert_ne!(project.read("cases/7.test"), project.read("cases/8.test"));
    project.run("gen --seed 1 --profile matrix_ops --count 3 --out matrices").exits(0);
    let records = project.run("--json eval matrices").exits(0).records();
    assert_eq!(records.iter().filter(|record| record["status"] == "agrees").count(), 3);
}

#[test]
fn a_bare_shader_gets_seeded_inputs_and_the_interpreters_values() {
    let project = Project::new();
    project.write("a.hlsl", shader("Out[0] = In[0] * 10 + In[1];"));
    assert_eq!(project.run(&format!("{ON_DXC} a.hlsl")).exits(0).runs(), BOTH_OK);
    let record = project.run("--json eval --seed 3 a.hlsl").exits(0).record();
    let value = |name: &str, i: usize| record["buffers"][name][i].as_str().unwrap().parse::<u32>();
    assert_eq!(record["status"], "computed");
    assert_eq!(value("Out", 0), Ok(value("In", 0).unwrap() * 10 + value("In", 1).unwrap()));

    project.wrapper("x", "dxc", ALTERS_AN_INSTRUCTION);
    let ran = project.run("--json check --compiler x --device lavapipe a.hlsl").exits(1);
    assert_eq!(ran.runs(), ["x lavapipe wrong-result compiler"]);
}

#[test]
fn an_undefined_shader_is_compiled_but_not_compared() {
    let project = Project::new();
    project.write("a.hlsl", shader("uint i = 0;\n  Out[i++] = i++;"));
    assert_eq!(project.run(&format!("{ON_DXC} a.hlsl")).exits(0).runs(), ["dxc unsupported"]);
    assert_mentions(&project.run("eval a.hlsl").stdout, &["undefined: line 6: unsequenced"]);
}

#[test]
fn a_file_that_we_cannot_read_is_run_against_its_own_values() {
    let project = Project::new();
    let mut case = case("Out[0] = In[0] * In[1];", &[2, 3], &[6]);
    case.source.insert_str(0, BEYOND_OUR_PARSER);
    project.write("a.test", case.to_test_file());
    assert_eq!(project.run(&format!("{ON_DXC} a.test")).exits(0).runs(), BOTH_OK);
    assert_mentions(&project.run("eval a.test").exits(0).stdout, &["unsupported", "Texture2D"]);
}

#[test]
fn xfail_is_shown_and_changes_nothing() {
    let project = Project::new();
    project.write("right.test", product() + "# XFAIL: DXC && Vulkan\n");
    project.write("wrong.test", test_file("Out[0] = 1;", &[0], &[2]) + "# XFAIL: *\n");
    let check = |file| project.run(&format!("check --compiler dxc --device cpu {file}"));
    assert_mentions(&check("right.test").exits(0).stdout, &["ok (XFAIL: DXC && Vulkan)"]);
    assert_mentions(&check("wrong.test").exits(1).stdout, &["wrong-result (XFAIL: *)"]);
    assert_eq!(project.run("--json eval wrong.test").exits(1).record()["status"], "disagrees");
}

#[test]
fn a_module_is_validated() {
    let project = Project::new();
    project.write("source.hlsl", shader("Out[0] = In[0] * In[1];"));
    let verdict = |name, script, status| {
        project.wrapper(name, "glslang", script).tool(project.path(&format!("{name}.sh")), "");
        std::fs::rename(project.path("output.bin"), project.path("a.spv")).unwrap();
        project.run("--json check a.spv").exits(status).runs()
    };
    assert_eq!(verdict("invalid", EMITS_INVALID_SPIRV, 1), ["invalid-spirv compiler"]);
    assert_eq!(verdict("valid", "compile", 0), ["ok"]);

    let module = std::fs::read(project.path("a.spv")).unwrap();
    for length in [0, 7, 20, module.len() - 4] {
        let ran = project.write("a.spv", &module[..length]).run("--json check a.spv");
        assert!(
            ran.record()["error"].is_string() || ran.runs() == ["invalid-spirv compiler"],
            "{ran:?}"
        );
    }
}

#[test]
fn bisect_skips_what_cannot_be_told() {
    let project = Project::new();
    project.write("a.test", product()).write("b.test", product() + "# UNSUPPORTED: Vulkan\n");
    project.wrapper("crashes", "glslang", CRASHES);
    for (rest, status) in [
        ("--compiler dxc a.test", 0),
        ("--compiler crashes a.test", 1),
        ("--compiler dxc b.test", 125),
        ("--compiler dxc absent.test", 125),
        ("--compiler clang --llvm-build unbuilt a.test", 125),
    ] {
        project.run(&format!("check --bisect --device cpu {rest}")).exits(status);
    }
}

#[test]
fn the_defines_of_a_case_reach_the_interpreter_and_the_compiler() {
    let project = Project::new();
    let test = test_file("Out[0] = A + B;", &[0], &[3]).replace("-Fo", "-D A=2 -DB -Fo");
    project.write("a.test", test);
    assert_eq!(project.run("--json eval a.test").exits(0).record()["status"], "agrees");
    let checked = project.run("--json check --compiler dxc --device cpu a.test");
    assert_eq!(checked.exits(0).runs(), ["dxc cpu ok"]);
}
