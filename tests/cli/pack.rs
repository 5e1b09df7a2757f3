//! `pack` on a machine with compilers, and `replay` on one with or without.

use std::fs;

use hlslsmith::pack::{PackWriter, Reader};
use hlslsmith_hlsl::case::Case;
use serde_json::json;

use crate::support::*;

const LAVAPIPE: &str = "conda/share/vulkan/icd.d/lvp_icd.x86_64.json";

/// Runs a command where there is a Vulkan loader, a driver and nothing else.
fn on_bare_machine(project: &Project, arguments: &str) -> Ran {
    let mut command = project.command(arguments);
    command.env_clear().env("HOME", project.path("home")).env("PATH", project.path("bin"));
    command.env("VK_DRIVER_FILES", installed(LAVAPIPE));
    Ran::of(command.env("LD_LIBRARY_PATH", installed("conda/lib")))
}

fn in_four_threads(body: &str, inputs: &[u32], outputs: &[u32]) -> String {
    let mut case = case(body, inputs, outputs);
    case.source = case
        .source
        .replace("(1, 1, 1)", "(4, 1, 1)")
        .replace("main()", "main(uint id : SV_GroupIndex)");
    case.to_test_file()
}

/// Two programs that the compiler `x` gets wrong, the first in its third invocation alone.
fn with_miscompiled_pack() -> Project {
    let project = Project::new();
    let body = "Out[id] = In[id] * In[id];";
    project.wrapper("x", "glslang", ALTERS_AN_INSTRUCTION);
    project
        .write("a.test", in_four_threads(body, &[0, 0, 7, 0], &[0, 0, 49, 0]))
        .write("b.test", product());
    project.run("pack --compiler x --compiler dxc a.test b.test --out a.pack").exits(0);
    project
}

#[test]
fn generated_programs_replay_with_nothing_but_a_driver() {
    let project = Project::new();
    let packed = project
        .run("--json pack --compiler dxc --programs 3 --seed 1 -j 2 --out a.pack")
        .exits(0)
        .record();
    project.run("pack --compiler dxc --programs 3 --seed 1 -j 1 --out b.pack").exits(0);
    assert_eq!(
        fs::read(project.path("a.pack")).unwrap(),
        fs::read(project.path("b.pack")).unwrap()
    );

    let replayed = on_bare_machine(&project, "--json replay a.pack --out f").exits(0).record();
    assert_eq!(replayed["compilers"], packed["compilers"]);
    let runs = replayed["devices"]["llvmpipe"].as_object().unwrap();
    assert_eq!(runs.values().filter_map(|count| count.as_u64()).sum::<u64>(), packed["modules"]);
    assert!(runs.contains_key("ok") && replayed["modules_per_second"].is_f64(), "{replayed}");
    assert!(!project.path("home").exists());
    project.run("report f").exits(0);
}

#[test]
fn without_compilers_a_fault_is_one_finding_of_one_invocation() {
    let project = with_miscompiled_pack();
    let replayed = on_bare_machine(&project, "--json replay a.pack --out f -j 1").exits(0).record();
    assert_eq!(replayed["devices"]["llvmpipe"], json!({ "ok": 2, "wrong-result": 2 }));
    assert_eq!(replayed["disagreements"][1]["name"], "b.test");
    let finding = project.run("--json findings f").record();
    let fields = ["compiler", "device", "blame", "hits", "reduced"].map(|key| &finding[key]);
    assert_eq!(json!(fields), json!(["x", "llvmpipe", "compiler", 2, false]));
    let narrowed = Case::from_test_file(&project.read(finding["test"].as_str().unwrap())).unwrap();
    assert_mentions(&narrowed.source, &["numthreads(1, 1, 1)"]);
    assert_eq!(narrowed.pipeline.resources[0].buffer.data, [7u32.to_le_bytes()]);
    assert_eq!(narrowed.expectation.results[1].expected.data, [49u32.to_le_bytes()]);
}

#[test]
fn without_compilers_two_faults_are_two_related_findings_however_often_they_are_replayed() {
    let project = Project::new();
    project.wrapper("x", "glslang", "compile && edit 's/OpIMul/OpISub/; s/OpBitCount/OpNot/'");
    project.write("a.test", test_file("Out[0] = In[0] * In[1];", &[7, 3], &[21]));
    project.write("b.test", product());
    project.write("c.test", test_file("Out[0] = countbits(In[0]);", &[7], &[3]));
    project.run("pack --compiler x --compiler dxc b.test a.test c.test --out a.pack").exits(0);
    for expected in [[1, 2], [2, 4]] {
        on_bare_machine(&project, "replay a.pack --out f -j 1").exits(0);
        let findings = project.findings("f");
        let mut hits: Vec<_> = findings.values().map(|it| it["hits"].as_u64().unwrap()).collect();
        hits.sort();
        assert_eq!(hits, expected);
        assert!(findings.values().all(|it| it["related"].as_array().unwrap().len() == 1));
    }
}

#[test]
fn with_compilers_a_fault_is_reduced() {
    let project = with_miscompiled_pack();
    project.run("replay a.pack --out f -j 1 --compiler x --device cpu").exits(0);
    let finding = project.run("--json findings f").record();
    assert_eq!(json!([finding["verdict"], finding["reduced"]]), json!(["wrong-result", true]));
}

#[test]
fn a_drivers_fault_is_blamed_on_the_driver() {
    let project = Project::new();
    // lavapipe offers typed buffers of 64-bit integers, and then cannot build the pipeline.
    project.write(
        "a.hlsl",
        "Buffer<int64_t> A : register(t0);\nRWBuffer<int64_t> B : register(u1);\n\
        [numthreads(1, 1, 1)]\nvoid main() { B[0] = A[0]; }",
    );
    project.run("pack --compiler dxc a.hlsl --out a.pack").exits(0);
    project.run("replay a.pack --out f --no-reduce --device lavapipe").exits(0);
    let finding = project.run("--json findings f").record();
    assert_eq!(json!([finding["device"], finding["blame"]]), json!(["lavapipe", "device"]));
}

#[test]
fn a_module_that_does_not_validate_or_end_is_left_out() {
    for (script, verdict) in
        [(EMITS_AN_ENDLESS_LOOP, "shader-hang"), (EMITS_INVALID_SPIRV, "invalid-spirv")]
    {
        let project = Project::new();
        project.wrapper("x", "glslang", script).write("a.test", product());
        project
            .run("pack --compiler x a.test --out a.pack")
            .refuses(&["a.test", verdict, "no pack"]);
        assert!(!project.path("a.pack").exists());
    }
}

#[test]
fn hardware_does_not_take_a_packs_word_for_a_module() {
    let project = Project::new();
    project.write("a.test", product()).run("pack --compiler dxc a.test --out a.pack").exits(0);
    let mut entry = Reader::open(&project.path("a.pack")).unwrap().next().unwrap().unwrap();
    entry.test = test_file("Out[0] = 0u;", &[2], &[0]);
    let mut writer = PackWriter::create(&project.path("a.pack")).unwrap();
    writer.add(&entry).unwrap();
    writer.finish().unwrap();

    project.configure(&format!(
        "[devices.gpu]\nicd = '{}'\nhardware = true",
        installed(LAVAPIPE).display()
    ));
    let replayed = project.run("--json replay a.pack --no-reduce --device gpu").exits(0).record();
    assert_eq!(replayed["devices"]["gpu"], json!({ "unsupported": 1 }));
    assert_mentions(&replayed["unsupported"].to_string(), &["ended, in bounds"]);
}

#[test]
fn hardware_builds_several_pipelines_at_once_and_runs_one() {
    let project = Project::new();
    project.driver("gpu", "WATCHES").configure("hardware = true");
    for number in 0..8 {
        project.write(
            &format!("cases/{number}.test"),
            test_file("Out[0] = In[0];", &[number], &[number]),
        );
    }
    project.run("pack --compiler dxc cases --out a.pack").exits(0);
    let replay = "--json replay a.pack --no-reduce --device gpu -j 4";
    assert_eq!(project.run(replay).exits(0).record()["devices"]["gpu"], json!({ "ok": 8 }));
}

#[test]
fn a_damaged_newer_or_foreign_file_is_refused_before_anything_is_done() {
    let project = Project::new();
    project.write("a.test", product()).run("pack --compiler dxc a.test --out a.pack").exits(0);
    let sound = fs::read(project.path("a.pack")).unwrap();
    for (contents, word) in [
        (&sound[..sound.len() - 1], "damaged"),
        (b"hlslsmith pack 2\n", "format 2"),
        (product().as_bytes(), "not a pack"),
    ] {
        project.write("b.pack", contents).run("replay b.pack --out f").refuses(&["b.pack", word]);
        assert!(!project.path("f").exists());
    }
    project.run("replay a.pack --compiler clang").refuses(&["clang", "choose from dxc"]);
}
