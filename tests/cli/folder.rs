//! The findings folder: old formats, newer ones, damage, size and export.

use hlslsmith_triage::store::Folder;
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn a_folder_in_format_1_still_opens_and_its_hunt_goes_on() {
    let project = Project::new();
    let findings = project.old_folder("out").findings("out");
    assert_eq!(findings.len(), 3);
    assert_eq!(findings[MISCOMPILE]["hits"], 2);
    assert_eq!(project.run("report out").exits(0).stderr, "");
    assert_eq!(Folder::open(&project.path("out")).unwrap().hunts().unwrap().sound.len(), 2);

    project.wrapper("invalid", "glslang", EMITS_INVALID_SPIRV);
    project.run("hunt --out out --programs 0 --compiler invalid --device cpu").exits(0);
    assert_eq!(project.findings("out")[UNREDUCED]["reduced"], true);
    assert_eq!(project.snapshot("out/pending").len(), 0);
}

#[test]
fn a_newer_format_anywhere_is_refused_untouched() {
    let finding = format!("bugs/{CRASH}/finding.json");
    for file in ["folder.json", &finding, "hunts/a.json", "pending/a.json", "steering/a.json"] {
        let project = Project::new();
        project
            .old_folder("old")
            .old_folder("new")
            .write(&format!("new/{file}"), r#"{"format": 2}"#);
        let before = project.snapshot("");
        for command in [
            "hunt --programs 1 --compiler dxc --device cpu --out new",
            "findings new",
            "report new",
            "recheck new",
            "file new --to team/bugs",
            "merge old --out new",
            "merge old new --out other",
        ] {
            project.run(command).refuses(&[file, "format 2", "upgrade"]);
        }
        assert_eq!(project.snapshot(""), before, "{file}");
    }
}

#[test]
fn a_damaged_finding_is_named_and_skipped() {
    for (file, contents) in
        [("finding.json", &b"{\"form"[..]), ("case.test", b""), ("case.test", b"\xff\xfe")]
    {
        let project = Project::new();
        project.old_folder("out").write(&format!("out/bugs/{CRASH}/{file}"), contents);
        for command in ["findings out --export tests", "merge out --out merged", "recheck out"] {
            assert_mentions(&project.run(command).exits(0).stderr, &[&format!("{CRASH}/{file}")]);
        }
        assert_eq!(project.findings("merged").len(), 2);
        assert_eq!(project.snapshot("tests").len(), 2);
    }
}

#[test]
fn a_thousand_findings_are_listed_and_reported() {
    let project = Project::new();
    project.old_folder("old");
    for id in (0..1000).map(|number| format!("id{number}")) {
        project.copy_finding("old", CRASH, "out", &id);
        project.edit_finding("out", &id, |finding| finding["symptom"] = json!(id));
    }
    assert_eq!(project.findings("out").len(), 1000);
    assert_eq!(project.run("--json report out").exits(0).record()["findings"], 1000);
}

#[test]
fn exported_tests_hold_on_a_sound_compiler() {
    let project = Project::new();
    project.old_folder("out").edit_finding("out", CRASH, |finding| {
        finding["verdict"] = json!("oracle-suspect");
    });
    project.run("findings out --export lit/new").exits(0);
    assert!(!project.path(&format!("lit/new/{CRASH}.test")).exists());
    let checked = project.run("--json check --compiler dxc --device cpu lit").exits(0).records();
    let verdicts: Vec<_> = checked.iter().map(|file| &file["runs"][0]["verdict"]).collect();
    assert_eq!(verdicts, ["ok", "ok"]);
}

#[test]
fn a_hunt_thins_old_logs_and_drops_old_steering() {
    let project = Project::new();
    let old = project.old_folder("out").snapshot("out/hunts").into_values().next().unwrap();
    for night in 0..100 {
        let mut log: Value = serde_json::from_str(&old).unwrap();
        (log["id"], log["started"]) = (json!(night.to_string()), json!(night));
        project.write(&format!("out/hunts/{night}.json"), log.to_string());
        project.write(&format!("out/steering/{night}.json"), r#"{"format": 1}"#);
    }
    project.run("hunt --out out --programs 0 --compiler dxc --device cpu").exits(0);
    assert_eq!(project.snapshot("out/steering").len(), 17);
    let hunts = Folder::open(&project.path("out")).unwrap().hunts().unwrap().sound;
    let has_details =
        |night: usize| hunts[night].compilers.values().any(|c| !c.constructs.is_empty());
    assert!(!has_details(0) && has_details(99));
    assert_eq!((hunts.len(), hunts[0].programs), (103, hunts[99].programs));
}
