//! Coverage in a hunt, and `hunt --baseline` on a build of DXC whose machine code has been patched.

use std::fs;

use serde_json::Value;

use crate::support::*;

/// In the installed DXC, the operand of `mov $0x84, %eax` by which `translateOp` gives `OpIMul`.
const INTEGER_PRODUCT: (usize, u8) = (0x105_f071, 0x84);
/// The first instruction of `processMeshOutputCounts`, which no compute shader reaches: `push %r15`.
const MESH_OUTPUTS: (usize, u8) = (0x107_a311, 0x57);

const COMPARE: &str =
    "hunt --baseline dxc --compiler new --device cpu --seed 1 --jobs 1 --fail-on-new";

fn patched((offset, before): (usize, u8), after: u8) -> Project {
    let mut library = fs::read(installed("dxc/libdxcompiler.so")).unwrap();
    assert_eq!(std::mem::replace(&mut library[offset], after), before);
    let project = Project::new();
    project.write("libdxcompiler.so", library).write("a.test", product());
    project.configure("[compilers.new]\nkind = 'dxc'\npath = 'libdxcompiler.so'");
    project
}

fn changed_function(hunt: &Value) -> (&str, bool) {
    let [function] = &hunt["comparison"]["changed_functions"].as_array().unwrap()[..] else {
        panic!("{hunt}")
    };
    (function["name"].as_str().unwrap(), function["reached"] == true)
}

#[test]
fn a_patch_is_named_reached_and_caught_with_the_difference_of_the_modules() {
    let project = patched(INTEGER_PRODUCT, 0x82);
    let hunt =
        project.run(&format!("--json {COMPARE} --like a.test --programs 1")).exits(1).record();
    assert_eq!(changed_function(&hunt), ("clang::spirv::SpirvEmitter::translateOp", true));
    let finding = project.run("--json findings findings").exits(0).record();
    assert_eq!((&finding["change"], &finding["reduced"]), (&"regression".into(), &true.into()));
    let diff =
        project.read(&format!("findings/bugs/{}/modules.diff", finding["id"].as_str().unwrap()));
    let has = |sign, name| diff.lines().any(|line| line.starts_with(sign) && line.contains(name));
    assert!(diff.starts_with("--- dxc\n+++ new\n") && has('-', " Op") && has('+', " Op"), "{diff}");
}

#[test]
fn a_gate_is_not_green_if_the_patch_never_ran() {
    let ran = patched(MESH_OUTPUTS, 0x56).run(&format!("{COMPARE} --programs 8")).exits(1);
    assert_mentions(
        &ran.stdout,
        &[
            "reached 0 of 1 changed functions",
            "not reached  clang::spirv::SpirvEmitter::processMeshOutputCounts",
            "0 of them new",
        ],
    );
}

#[test]
fn a_gate_is_not_green_if_both_builds_fail_on_all_that_it_tried() {
    let project = Project::new();
    project
        .wrapper("old", "glslang", CRASHES)
        .wrapper("new", "glslang", CRASHES)
        .write("a.test", product());
    let hunt =
        "hunt --baseline old --compiler new --device cpu --like a.test --programs 1 --fail-on-new";
    assert_mentions(
        &project.run(hunt).exits(1).stdout,
        &["compared 0 of 1", "could not be compared on any"],
    );
    assert_eq!(fs::read_dir(project.path("findings/pending")).map_or(0, Iterator::count), 0);
}

#[test]
fn a_refusal_of_a_tuned_program_is_a_regression_and_two_wrong_results_prove_nothing() {
    let hunt = "hunt --baseline old --compiler new --device cpu --like a.test --programs 1 --fail-on-new --no-reduce";
    let tuned = product().replace("-T cs_6_0", "-T cs_6_0 -O1");
    for (old, new, said) in [
        ("compile", REJECTS, "regression from old"),
        (ALTERS_AN_INSTRUCTION, "compile && edit 's/OpIMul/OpIAdd/'", "compared 0 of 1"),
    ] {
        let project = Project::new();
        project.wrapper("old", "dxc", old).wrapper("new", "dxc", new).write("a.test", &tuned);
        assert_mentions(&project.run(hunt).exits(1).stdout, &[said]);
    }
}

#[test]
fn coverage_and_the_corpus_outlive_a_hunt() {
    let project = Project::new();
    let hunt = |flags| {
        let hunt = format!(
            "--json hunt --compiler dxc --device cpu --seed 1 --jobs 1 --no-reduce {flags}"
        );
        project.run(&hunt).exits(0).record()["blocks_reached"]["dxc"].as_u64()
    };
    assert_eq!(hunt("--programs 1 --no-coverage"), None);
    project.run("coverage findings").refuses(&["no hunt", "doctor"]);

    let first = hunt("--programs 10").unwrap();
    assert!(hunt("--programs 0").unwrap() >= first);
    let corpus = project.path("findings/corpus/all/dxc");
    let files: Vec<_> = fs::read_dir(corpus).unwrap().map(|file| file.unwrap().path()).collect();
    assert!((5..=10).contains(&files.len()), "{files:?}");
    for file in files {
        hlslsmith_hlsl::case::Case::from_test_file(&fs::read_to_string(file).unwrap()).unwrap();
    }

    let records = project.run("--json coverage findings").exits(0).records();
    let of = |component: Value| records.iter().find(|it| it["component"] == component).unwrap();
    assert!(of(Value::Null)["blocks_reached"].as_u64().unwrap() >= first);
    let emitter = of("clang::spirv::SpirvEmitter".into());
    assert!(
        (1..emitter["functions"].as_u64().unwrap())
            .contains(&emitter["functions_reached"].as_u64().unwrap())
    );
    let never = emitter["never_reached"].to_string();
    assert!(
        never.contains("processMeshOutputCounts") && !never.contains("doFunctionDecl"),
        "{never}"
    );
}

#[test]
fn doctor_says_why_a_build_cannot_be_covered() {
    let project = Project::new();
    project.write("libdxcompiler.so", fs::read(installed("dxc/libdxcompiler.so")).unwrap());
    project.tool("strip", "libdxcompiler.so");
    project.configure("[compilers.bare]\nkind = 'dxc'\npath = 'libdxcompiler.so'");
    let ran = project.run("doctor --compiler bare --compiler dxc --device cpu").exits(0);
    assert_eq!(ran.stdout.matches("without coverage").count(), 1, "{}", ran.stdout);
    assert_mentions(&ran.stdout, &["is stripped"]);
    let hunt = project
        .run("--json hunt --compiler bare --device cpu --seed 1 --programs 2 --no-reduce")
        .exits(0);
    assert_eq!(hunt.record()["compilers"]["bare"]["compiled"], 2);
}
