//! `hunt --seeds` and `hunt --like`.

use crate::support::*;

const HUNT: &str = "hunt --device cpu --seed 1 --no-reduce";

#[test]
fn unusable_seeds_are_named_and_the_rest_are_used() {
    let project = Project::new();
    project
        .write("seeds/broken.hlsl", shader("Out[0] = nowhere;"))
        .write("seeds/disputed.test", test_file("Out[0] = In[0];", &[1], &[2]))
        .write("seeds/empty.hlsl", shader(""));
    let reasons = [
        "broken.hlsl",
        "nowhere",
        "disputed.test",
        "interpreter differs",
        "empty.hlsl",
        "nothing to mutate",
    ];
    let refusal = [&reasons[..], &["no file in seeds"]].concat();
    project.run(&format!("{HUNT} --compiler dxc --seeds seeds --programs 4")).refuses(&refusal);
    assert!(!project.path("findings").exists());

    project.write("seeds/deeper/good.test", product());
    let ran =
        project.run(&format!("--json {HUNT} --compiler dxc --seeds seeds --programs 4")).exits(0);
    assert_mentions(&ran.stderr, &reasons);
    assert!(!ran.stderr.contains("good.test"), "{}", ran.stderr);
    assert_eq!(ran.record()["programs"], 4);
}

#[test]
fn seeds_that_are_not_there_are_an_error() {
    let project = Project::new();
    project.write("notes/a.txt", "").write("broken.hlsl", "int");
    project.run("hunt --seeds gone").refuses(&["gone", "does not exist"]);
    project.run("hunt --seeds notes").refuses(&["notes", ".test"]);
    project.run("hunt --like broken.hlsl").refuses(&["cannot make programs like broken.hlsl"]);
}

#[test]
fn a_mutant_finds_a_fault_that_neither_its_seed_nor_the_generator_reaches() {
    let project = Project::new();
    let script = "grep -q Landmark source.hlsl && grep -Eq 'if|for|switch' source.hlsl && kill -SEGV $$; (compile) || exit 1";
    project.wrapper("x", "glslang", script);
    project.write(
        "seeds/a.test",
        test_file("uint Landmark = In[0]; Out[0] = Landmark + 1u;", &[4], &[5]),
    );
    project.run("check --compiler x --device cpu seeds/a.test").exits(0);
    project.run(&format!("{HUNT} --compiler x --seeds seeds --programs 30")).exits(0);
    let findings = project.run("--json findings findings").records();
    let crash = findings.iter().find(|finding| finding["verdict"] == "compiler-crash");
    assert_mentions(
        &project.read(crash.expect("a crash")["test"].as_str().unwrap()),
        &["Landmark"],
    );
}

#[test]
fn mutants_are_kept_from_a_compiler_that_their_seed_rules_out() {
    let project = Project::new();
    project.write("a.test", format!("# UNSUPPORTED: Clang\n{}", product()));
    let ran = project.run(&format!("--json {HUNT} --like a.test --programs 5")).exits(0);
    assert_eq!(ran.record()["compilers"]["dxc"]["compiled"], 5);
    assert_eq!(ran.record()["compilers"]["clang"]["compiled"].as_u64().unwrap_or(0), 0);
}
