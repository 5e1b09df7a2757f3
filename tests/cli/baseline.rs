//! `hunt --baseline`, and a compiler that is rebuilt during a hunt.

use serde_json::Value;

use crate::support::*;

const HUNT: &str = "hunt --baseline old --compiler new --device cpu --seed 1 --jobs 1";

fn builds(old: &str, new: &str) -> Project {
    let project = Project::new();
    project
        .wrapper("old", "glslang", old)
        .wrapper("new", "glslang", new)
        .write("near/a.test", product());
    project
}

fn findings(project: &Project) -> Vec<Value> {
    project.run("--json findings findings").exits(0).records()
}

/// As "change compiler verdict".
fn changes(project: &Project) -> Vec<String> {
    let brief = |finding: &Value| {
        ["change", "compiler", "verdict"].map(|key| finding[key].as_str().unwrap_or("-")).join(" ")
    };
    findings(project).iter().map(brief).collect()
}

#[test]
fn a_failure_of_one_build_is_a_regression_or_a_fix() {
    for (old, new, change, label, status) in [
        ("compile", ALTERS_AN_INSTRUCTION, "regression new wrong-result", "regression from old", 1),
        (REJECTS, "compile", "fix old rejected", "fix in new", 0),
    ] {
        let project = builds(old, new);
        let ran = project
            .run(&format!("{HUNT} --like near/a.test --programs 1 --no-reduce --fail-on-new"));
        assert_mentions(&ran.exits(status).stdout, &[label]);
        assert_eq!(changes(&project), [change]);
    }
}

#[test]
fn a_failure_of_both_builds_is_no_finding() {
    let on_every_third_try =
        r#"echo >>"$0.calls"; [ $(($(wc -l <"$0.calls") % 3)) = 0 ] && kill -SEGV $$; compile"#;
    let out_of_step = format!(r#"[ -f "$0.calls" ] || echo >"$0.calls"; {on_every_third_try}"#);
    for (old, new) in [
        (CRASHES, CRASHES),
        (ALTERS_AN_INSTRUCTION, "compile && edit 's/OpIMul/OpIAdd/'"),
        (on_every_third_try, &out_of_step),
    ] {
        let project = builds(old, new);
        project.run(&format!("{HUNT} --like near/a.test --programs 4")).exits(0);
        assert_eq!(changes(&project), [""; 0], "{new}");
        project
            .run("hunt --compiler new --device cpu --like near/a.test --programs 4 --no-reduce")
            .exits(0);
        assert!(!findings(&project).is_empty(), "{new} fails at all");
    }
}

#[test]
fn a_reduction_keeps_the_difference_even_when_a_later_hunt_does_it() {
    let project =
        builds(&format!("grep -qF '^' source.hlsl || {{ {CRASHES}; exit; }}; compile"), CRASHES);
    project.run(&format!("{HUNT} --like near/a.test --programs 1 --no-reduce")).exits(0);
    project.run("hunt --compiler new --device cpu --programs 0").exits(0);
    assert_eq!(findings(&project)[0]["reduced"], false);

    project.run(&format!("{HUNT} --programs 0")).exits(0);
    assert_eq!(changes(&project), ["regression new compiler-crash"]);
    let finding = findings(&project).remove(0);
    assert_eq!(finding["reduced"], true);
    let test = finding["test"].as_str().unwrap();
    assert_mentions(&project.read(test), &["^", "*"]);
    project.run(&format!("check --compiler old --device cpu {test}")).exits(0);
}

#[test]
fn what_earlier_hunts_learned_hides_no_difference() {
    let project = builds(CRASHES, "compile");
    project.run("hunt --compiler old --device cpu --like near/a.test --programs 1").exits(0);
    assert_eq!(changes(&project), ["- old compiler-crash"]);

    let ran =
        project.run(&format!("--json {HUNT} --seeds near --programs 12 --no-reduce")).exits(0);
    assert_eq!(ran.record()["compilers"]["old"]["compiled"], 12);
    assert!(changes(&project).contains(&"fix old compiler-crash".into()));
}

#[test]
fn a_baseline_needs_one_other_build() {
    let project = Project::new();
    for compilers in ["", "--compiler dxc", "--compiler clang --compiler glslang"] {
        project
            .run(&format!("hunt --baseline dxc {compilers}"))
            .refuses(&["exactly one --compiler"]);
    }
    project.run("hunt --baseline gone --compiler dxc").refuses(&["gone"]);
}

#[test]
fn a_rebuild_pauses_the_hunt_and_makes_no_finding() {
    let project = Project::new();
    let replace_with = |next: &str| format!("mv '{}' \"$0\"", project.path(next).display());
    // It stays broken long enough for a hunt that did not try it first to go on with it.
    let half_linked = format!(
        r#"echo >>"$0.calls"; [ $(wc -l <"$0.calls") = 3 ] && {}; kill -SEGV $$"#,
        replace_with("linked.sh")
    );
    project
        .wrapper(
            "x",
            "glslang",
            &format!("multiplies && {} && kill -SEGV $$; compile", replace_with("half.sh")),
        )
        .wrapper("half", "glslang", &half_linked)
        .wrapper("linked", "glslang", "compile")
        .write("a.test", product());
    let ran = project
        .run("--json hunt --compiler x --device cpu --like a.test --seed 1 --programs 1")
        .exits(0);
    assert_eq!(ran.stderr.matches("paused: x changed on disk").count(), 1, "{}", ran.stderr);
    assert_mentions(&ran.stderr, &["resumed with the new x"]);
    assert_eq!(ran.record()["compilers"]["x"]["executed"], 1);
    assert_eq!(changes(&project), [""; 0]);
}
