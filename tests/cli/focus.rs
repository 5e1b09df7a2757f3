//! `--focus`, `--without` and `features`, and the stream that each compiler has.

use crate::support::*;

/// How many of 100 generated programs have the text.
fn programs_with(project: &Project, options: &str, text: &str) -> usize {
    project.run(&format!("gen --seed 1 --count 100 --out cases {options}")).exits(0);
    (1..=100).filter(|seed| project.read(&format!("cases/{seed}.test")).contains(text)).count()
}

#[test]
fn a_focus_is_in_nearly_every_program_and_what_is_unwanted_in_none() {
    let project = Project::new();
    assert!(programs_with(&project, "--focus switch", "switch (") >= 90);
    assert!(programs_with(&project, "--focus intrinsic(dot2add)", "dot2add(") >= 90);
    assert_eq!(programs_with(&project, "--without switch", "switch ("), 0);
    project.write("hlslsmith.toml", "focus = ['do-while']\nwithout = ['switch * * *']\n");
    assert!(programs_with(&project, "", "do {") >= 90);
    assert_eq!(programs_with(&project, "--focus while", "switch ("), 0);
}

#[test]
fn a_pattern_that_names_nothing_or_cannot_be_generated_is_refused() {
    let project = Project::new();
    project.run("gen --seed 1 --focus swich").refuses(&["swich", "`switch`"]);
    project.run("hunt --without mul").refuses(&["`intrinsic(mul)`"]);
    project.run("pack --out p --profile matrix_ops --focus counter").refuses(&[
        "counter",
        "matrix_ops",
        "--profile all",
        "nearest",
    ]);
    project
        .run("gen --seed 1 --focus fallthrough --without switch")
        .refuses(&["cannot be generated"]);
    project.run("gen --seed 1 --focus switch --without switch").refuses(&["both focused on"]);
    project.run("gen --seed 1 --without assign").refuses(&["no program can be without"]);
    project.run("gen --seed 1 --without intrinsic(QuadAny)").refuses(&["never generated"]);
    project.write("hlslsmith.toml", "focus = ['* half * *', '* min16float * *']");
    project.run("gen --seed 1").refuses(&["no program has all of"]);
    assert!(!project.path("findings").exists());
}

#[test]
fn each_compiler_has_its_own_programs_and_features_counts_them() {
    let project = Project::new();
    let hunt = "--json hunt --seed 1 --programs 40 --no-reduce --device cpu --compiler dxc --compiler dxc-dxil";
    let summary = project
        .run(&format!("{hunt} --profile control_flow --focus while --without switch"))
        .exits(0)
        .record();
    let compiled =
        ["dxc", "dxc-dxil"].map(|name| summary["compilers"][name]["compiled"].as_u64().unwrap());
    assert!(compiled.iter().all(|count| (1..40).contains(count)), "{summary}");

    let features = project.run("--json features findings").exits(0).records();
    let count = |feature: &str| {
        let record = features.iter().find(|record| record["feature"] == feature).unwrap();
        record["compilers"]["dxc"]["compiled"].as_u64().unwrap()
    };
    assert_eq!((count("while"), count("switch")), (compiled[0], 0));
    assert_mentions(
        &project.run("features").exits(0).stdout,
        &["switch", "intrinsic(mul)", "matrix2x2"],
    );
}

#[test]
fn a_shader_model_that_a_compiler_lacks_is_no_fault_of_it() {
    let project = Project::new();
    project.write("a.test", product().replace("cs_6_0", "cs_6_9"));
    let runs = project
        .run("--json check a.test --device cpu --compiler dxc --compiler dxc-dxil")
        .exits(0)
        .runs();
    assert_eq!(runs, ["dxc unsupported", "dxc-dxil unsupported"]);
}
