//! What release 0.2.0 wrote still opens whole. Only that is asserted: a later version may add
//! fields, and may word signatures, drafts and the report in its own way.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::*;

fn released(name: &str) -> PathBuf {
    data("release-0.2.0").join(name)
}

fn with_released_folder() -> Project {
    let project = Project::new();
    project.copy_data("release-0.2.0/findings", "findings");
    project
}

/// What the release listed, by id, less the signatures.
fn released_listing() -> BTreeMap<String, Value> {
    let entry = |line| {
        let mut record: Value = serde_json::from_str(line).unwrap();
        record.as_object_mut().unwrap().remove("signature");
        (record["id"].as_str().unwrap().to_owned(), record)
    };
    let listing = fs::read_to_string(released("listing.jsonl")).unwrap();
    let listing: BTreeMap<_, _> = listing.lines().map(entry).collect();
    assert_eq!(listing.len(), 8);
    listing
}

/// `new` has all of `old`, and may have more keys at any depth.
#[track_caller]
fn assert_keeps(new: &Value, old: &Value, place: &str) {
    match (new, old) {
        (Value::Object(_), Value::Object(fields)) => {
            for (key, old) in fields {
                assert_keeps(&new[key], old, &format!("{place}.{key}"));
            }
        }
        (Value::Array(new), Value::Array(old)) if new.len() == old.len() => {
            for (index, (new, old)) in new.iter().zip(old).enumerate() {
                assert_keeps(new, old, &format!("{place}[{index}]"));
            }
        }
        _ => assert_eq!(new, old, "{place}"),
    }
}

/// The text of a page or an excerpt, without what markup and escaping could change.
fn letters(html: &str) -> String {
    let mut closer = None;
    let is_text = |&c: &char| {
        closer = match (closer, c) {
            (None, '<') => Some('>'),
            (None, '&') => Some(';'),
            (Some(end), _) if c == end => None,
            _ => closer,
        };
        closer.is_none() && c.is_ascii_alphanumeric()
    };
    html.chars().filter(is_text).collect()
}

#[test]
fn every_finding_is_listed_with_every_field() {
    let project = with_released_folder();
    let before = project.snapshot("findings");
    let (listed, released) = (project.findings("findings"), released_listing());
    assert!(listed.keys().eq(released.keys()), "{listed:?}");
    for (id, old) in &released {
        assert_keeps(&listed[id], old, id);
        assert!(listed[id]["signature"].as_str().is_some_and(|it| !it.is_empty()), "{id}");
    }
    assert_eq!(project.snapshot("findings"), before);
}

#[test]
fn the_report_shows_every_finding_and_every_variant() {
    let project = with_released_folder();
    let ran = project.run("--json report findings").exits(0);
    assert_eq!((&ran.record()["findings"], ran.stderr.as_str()), (&json!(8), ""));
    let page = project.read("findings/report.html");
    for id in released_listing().keys() {
        assert_mentions(&page, &[&format!("finding-{id}")]);
    }

    let shown = letters(&page);
    let mut programs = 0;
    for (path, test) in project.snapshot("findings/bugs") {
        let name = path.file_name().unwrap().to_str().unwrap();
        // The unreduced case is long, and may be cut short.
        if name.starts_with("variant-") || name == "case.test" && !path.starts_with("48bf8f57b5") {
            let source = test.split_once("\n").unwrap().1.split_once("//---").unwrap().0;
            let source = letters(&source.replace(['<', '&'], ""));
            assert!(shown.contains(&source), "the report lacks {}", path.display());
            programs += 1;
        }
    }
    assert_eq!(programs, 7 + 6);
}

#[test]
fn merging_keeps_every_file_and_every_field() {
    let project = with_released_folder();
    for _ in 0..2 {
        assert_eq!(project.run("--json merge findings --out merged").exits(0).stderr, "");
        assert!(project.findings("merged").keys().eq(released_listing().keys()));
        for part in ["bugs", "hunts"] {
            for (path, old) in project.snapshot(&format!("findings/{part}")) {
                let name = format!("merged/{part}/{}", path.display());
                let new = project.read(&name);
                if name.ends_with(".json") {
                    let mut old: Value = serde_json::from_str(&old).unwrap();
                    old.as_object_mut().unwrap().remove("format");
                    assert_keeps(&serde_json::from_str(&new).unwrap(), &old, &name);
                } else {
                    assert_eq!(new, old, "{name}");
                }
            }
        }
    }
}

#[test]
fn the_mute_file_mutes_its_findings_and_no_other() {
    let project = with_released_folder();
    project.write("hlslsmith-mutes.toml", fs::read(released("mutes.toml")).unwrap());
    let muted = ["c7ab880095", "f2437d8973", "3c9372f584", "89b475497c"];
    let listed = project.findings("findings");
    for id in released_listing().keys() {
        let expected = match muted.iter().position(|muted| muted == id) {
            Some(index) => json!(["muted", format!("https://example.com/bugs/{}", index + 1)]),
            None => json!(["new", null]),
        };
        assert_eq!(json!([listed[id]["status"], listed[id]["link"]]), expected, "{id}");
    }
}

#[test]
fn the_pack_replays_with_the_same_verdicts() {
    let project = Project::new();
    let mut replay = project.command("--json replay --device cpu --no-reduce -j 1");
    let replayed = Ran::of(replay.arg(released("programs.pack"))).exits(0).record();
    let modules = json!({ "clang": 3, "dxc": 5, "dxc-dxil": 4, "glslang": 3 });
    assert_eq!(replayed["compilers"], modules);
    assert_eq!(replayed["devices"]["cpu"], json!({ "ok": 12, "wrong-result": 3 }));
    let disagreements = [
        ("abs_of_uint.test", "dxc"),
        ("bool_subtraction.test", "clang"),
        ("dot_of_uints.test", "glslang"),
    ];
    let disagreements = disagreements.map(|(name, compiler)| {
        json!({ "name": name, "compiler": compiler, "verdict": "wrong-result", "blame": "compiler" })
    });
    assert_keeps(&replayed["disagreements"], &json!(disagreements), "disagreements");
}

#[test]
fn each_draft_has_its_exact_fingerprint() {
    let project = with_released_folder();
    // With no token, nothing is looked up.
    Ran::of(project.command("file findings --to team/bugs").env_remove("GITHUB_TOKEN")).exits(0);
    let fingerprints = fs::read_to_string(released("fingerprints.txt")).unwrap();
    assert_eq!(fingerprints.lines().count(), 7);
    for line in fingerprints.lines() {
        let [id, exact, ..] = line.split(' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        assert_mentions(&project.read(&format!("findings/drafts/{id}.md")), &[exact]);
    }
}
