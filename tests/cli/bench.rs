//! `bench` counts what it says it counts. How fast anything is, is no matter for a test.

use crate::support::*;

#[test]
fn every_stage_is_charged_and_the_ratios_follow_from_the_stages() {
    let ran = Project::new().run(
        "--json bench --only speed --programs 2 --compiler dxc --device cpu --device swiftshader",
    );
    let record = ran.exits(0).record();
    let number = |pointer: &str| record.pointer(pointer).and_then(|it| it.as_f64()).expect(pointer);
    let total = |way| number(&format!("/cpu_seconds/{way}/total"));
    for way in ["baseline", "all_devices", "default"] {
        let stages = record["cpu_seconds"][way]["stages"].as_object().unwrap();
        for stage in ["generator", "compiler dxc", "validator", "device swiftshader"] {
            assert!(stages.contains_key(stage), "{way} has no {stage}: {record}");
        }
    }
    for (ratio, expected) in [
        ("/speedup", total("baseline") / total("all_devices")),
        ("/speedup_default", total("baseline") / total("default")),
        ("/own_share", number("/cpu_seconds/default/own") / total("default")),
    ] {
        assert!((number(ratio) - expected).abs() < 1e-9, "{ratio}: {record}");
    }
    assert_eq!(record["differing_modules"], 0);
    assert_eq!(record["modules_on_drivers"], 1);
    assert!(record.get("detection").is_none());
}

#[test]
fn what_a_compiler_burns_is_charged_to_it_and_to_the_total_in_every_way() {
    let project = Project::new();
    project.wrapper("x", "glslang", BURNS_CPU);
    let ran = project.run("--json bench --only speed --programs 2 --compiler x --device cpu");
    let record = ran.exits(0).record();
    for way in ["baseline", "all_devices", "default"] {
        let costs = &record["cpu_seconds"][way];
        let seconds = |value: &serde_json::Value| value.as_f64().unwrap();
        assert!(seconds(&costs["stages"]["compiler x"]) >= 2.0 * BURNT_SECONDS, "{way}: {costs}");
        assert!(seconds(&costs["tasks"]["compiling"]) >= 2.0 * BURNT_SECONDS, "{way}: {costs}");
        let foreign = seconds(&costs["total"]) - seconds(&costs["own"]);
        assert!(foreign >= 2.0 * BURNT_SECONDS, "{way}: {costs}");
    }
}

#[test]
fn detection_is_repeatable_and_most_mutants_are_noticed() {
    let run = || {
        Project::new()
            .run("--json bench --only detection --programs 5 --compiler dxc")
            .exits(0)
            .record()
    };
    let record = run();
    let count = |value: &serde_json::Value| value.as_f64().unwrap();
    let mutants = &record["mutants"];
    // A program on which the compiler fails has no mutants.
    assert!([40.0, 60.0, 80.0, 100.0].contains(&count(&mutants["tried"])), "{record}");
    assert!(count(&mutants["changed_outputs"]) > 0.0, "{record}");
    assert!((0.5..=1.0).contains(&count(&record["detection"])), "{record}");
    assert_eq!(run(), record);
}
