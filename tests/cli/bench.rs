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
        let sum: f64 = stages.values().map(|seconds| seconds.as_f64().unwrap()).sum();
        assert!((sum - total(way)).abs() < 1e-9, "{record}");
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
fn detection_is_repeatable_and_accounts_for_every_mutant() {
    let run = || {
        Project::new()
            .run("--json bench --only detection --programs 2 --compiler dxc")
            .exits(0)
            .record()
    };
    let record = run();
    let count = |value: &serde_json::Value| value.as_f64().unwrap();
    let kinds = record["mutants"]["kinds"].as_object().unwrap();
    let survived: f64 = kinds.values().map(|kind| count(&kind["survived"])).sum();
    let tried = count(&record["mutants"]["tried"]);
    assert!(survived < tried, "{record}");
    assert!((count(&record["detection"]) - (1.0 - survived / tried)).abs() < 1e-9, "{record}");
    assert_eq!(run(), record);
}
