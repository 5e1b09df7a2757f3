//! A finding's life: muted, reported, fixed and back again.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{self, Receiver};

use serde_json::json;

use crate::support::*;

const LINK: &str = "https://tracker.invalid/team/bugs/issues/1";
const HUNT: &str = "hunt --like a.test --programs 1 --seed 1 --device cpu --compiler crashy";

/// Makes the wrapper `name` behave as `script` says, which may be changed at any time.
fn behave(project: &Project, name: &str, script: &str) {
    if !project.path(&format!("{name}.sh")).exists() {
        project.wrapper(name, "glslang", r#". "$0.behaviour""#);
    }
    project.write(&format!("{name}.sh.behaviour"), script);
}

#[test]
fn recheck_marks_fixed_and_back_again_and_leaves_alone_what_it_cannot_judge() {
    let project = Project::new();
    project.old_folder("out");
    for (script, status, exit) in [
        (ALTERS_AN_INSTRUCTION, "new", 0),
        (CRASHES, "new", 0),
        ("compile", "fixed", 0),
        (REJECTS, "fixed", 0),
        (ALTERS_AN_INSTRUCTION, "back-again", 1),
        (ALTERS_AN_INSTRUCTION, "back-again", 0),
    ] {
        behave(&project, "wrong", script);
        let ran = project.run("recheck out --fail-on-new").exits(exit);
        assert_mentions(&ran.stderr, &["need crashy are left alone"]);
        let findings = project.findings("out");
        assert_eq!(findings[MISCOMPILE]["status"], status, "{script}");
        assert_eq!(findings[CRASH]["status"], "new");
    }
}

#[test]
fn a_finding_is_not_fixed_while_a_variant_of_it_fails_now_and_then() {
    let project = Project::new();
    let third_time = r#"grep -q variant source.hlsl && echo >>"$0.tries" &&
        [ $(wc -l <"$0.tries") = 3 ] && kill -SEGV $$; compile"#;
    behave(project.old_folder("out"), "crashy", third_time);
    let variant = json!([{ "verdict": "compiler-crash", "symptom": "another", "trigger": [] }]);
    project.edit_finding("out", CRASH, |finding| finding["variants"] = variant);
    project.write(
        &format!("out/bugs/{CRASH}/variant-1.test"),
        test_file("uint variant = 1;", &[0], &[0]),
    );
    assert_mentions(&project.run("recheck out").exits(0).stdout, &["variant-1.test still fails"]);
    assert_eq!(project.findings("out")[CRASH]["status"], "new");
}

#[test]
fn a_finding_whose_device_is_absent_is_left_alone() {
    let project = Project::new();
    behave(project.old_folder("out"), "wrong", "compile");
    project.edit_finding("out", MISCOMPILE, |finding| finding["runs"][0]["device"] = json!("gone"));
    assert_mentions(&project.run("recheck out").exits(0).stdout, &["the device gone is absent"]);
    assert_eq!(project.findings("out")[MISCOMPILE]["status"], "new");
}

#[test]
fn a_crash_that_shows_only_now_and_then_is_not_taken_for_fixed() {
    let project = Project::new();
    let fifth_time = r#"echo >>"$0.tries"; [ $(wc -l <"$0.tries") = 5 ] && kill -SEGV $$; compile"#;
    behave(project.old_folder("out"), "crashy", fifth_time);
    for status in ["new", "fixed"] {
        project.run("recheck out").exits(0);
        assert_eq!(project.findings("out")[CRASH]["status"], status);
    }
}

#[test]
fn of_several_builds_the_first_that_fails_is_named_and_the_last_decides() {
    let project = Project::new();
    project.old_folder("old").copy_finding("old", MISCOMPILE, "out", "bug");
    for (name, script) in [
        ("may", "compile"),
        ("june", ALTERS_AN_INSTRUCTION),
        ("july", ALTERS_AN_INSTRUCTION),
        ("august", "compile"),
    ] {
        behave(&project, name, script);
    }
    for (builds, first, status) in [
        ("may", json!(null), "new"),
        ("may june july", json!("june"), "new"),
        ("july august", json!("july"), "fixed"),
    ] {
        let flags = builds.replace(' ', " --compiler ");
        let record =
            project.run(&format!("--json recheck out --compiler {flags}")).exits(0).record();
        assert_eq!((&record["first_failing"], &record["status"]), (&first, &json!(status)));
    }
}

#[test]
fn a_hunt_notices_that_a_fixed_bug_is_back() {
    let project = Project::new();
    project.old_folder("out").write("a.test", product()).wrapper("crashy", "glslang", CRASHES);
    project.edit_finding("out", CRASH, |finding| finding["status"] = json!("fixed"));
    project.run(&format!("{HUNT} --out out --fail-on-new")).exits(1);
    assert_eq!(project.findings("out")[CRASH]["status"], "back-again");
}

#[test]
fn a_mute_matches_the_same_bug_in_another_folder_and_no_other() {
    let project = Project::new();
    project.old_folder("here").write("hlslsmith-mutes.toml", "\u{feff}format = 1\r\n# Ours.\r\n");
    for _ in 0..2 {
        project.run(&format!("findings here --mute {MISCOMPILE} --link {LINK}")).exits(0);
    }
    let file = project.read("hlslsmith-mutes.toml");
    assert!(file.contains("# Ours.") && file.matches(LINK).count() == 1, "{file}");
    for (id, trigger, status) in [
        ("alike", json!(["binary(*) uint scalar *"]), "muted"),
        ("of_vectors", json!(["binary(*) uint vector *"]), "new"),
        ("other", json!(["binary(/) uint scalar *"]), "new"),
        ("unreduced", json!([]), "new"),
    ] {
        project.copy_finding("here", MISCOMPILE, "there", id).edit_finding("there", id, |f| {
            (f["reduced"], f["trigger"]) = (json!(id != "unreduced"), trigger);
            (f["status"], f["link"]) = (json!("new"), json!(null));
        });
        assert_eq!(project.findings("there")[id]["status"], status, "{id}");
    }
    assert_eq!(project.findings("there")["alike"]["link"], LINK);
    project.run(&format!("findings there --mute unreduced --link {LINK}")).refuses(&["reduced"]);

    project.write("none.toml", "format = 1");
    let unmuted = &project.findings("here --mutes none.toml")[MISCOMPILE];
    assert_eq!((&unmuted["status"], &unmuted["link"]), (&json!("new"), &json!(null)));
}

#[test]
fn a_muted_bug_does_not_fail_a_hunt() {
    let project = Project::new();
    project.old_folder("old").write("a.test", product()).wrapper("crashy", "glslang", CRASHES);
    project.run(&format!("findings old --mute {CRASH} --link {LINK} --mutes m.toml")).exits(0);
    project.run(&format!("{HUNT} --no-reduce --fail-on-new --out plain")).exits(1);
    project.run(&format!("{HUNT} --no-reduce --fail-on-new --out muted --mutes m.toml")).exits(0);
    let statuses: Vec<_> =
        project.findings("muted").into_values().map(|f| f["status"].clone()).collect();
    assert_eq!(statuses, ["muted"]);
}

#[test]
fn a_bad_mute_file_is_refused_before_a_hunt_starts() {
    let entry = "format = 1\n[[mute]]\nculprit = 'dxc'\nverdict = 'rejected'\nsymptom = ''\n";
    let project = Project::new();
    project.run("hunt --programs 0 --mutes m.toml").refuses(&["m.toml", "No such file"]);
    for (text, cause) in [
        ("", "format = 1"),
        ("format = 2\n[[other]]", "upgrade"),
        (entry, "link"),
        (&format!("{entry}link = 'soon'"), "web address"),
        (&format!("{entry}link = '{LINK}'\ntriger = []"), "triger"),
        (&format!("{entry}link = '{LINK}'\ntrigger = ['typo']"), "typo"),
    ] {
        project
            .write("m.toml", text)
            .run("hunt --programs 0 --mutes m.toml")
            .refuses(&["m.toml", cause]);
    }
    assert!(!project.path("findings").exists());
}

/// A tracker on loopback that lists nothing. Gives its address and the reports that it is sent.
fn tracker() -> (String, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let (filed, reports) = mpsc::channel();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut reader = BufReader::new(&stream);
            let lines = reader.by_ref().lines().map(Result::unwrap);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let length = head.iter().find_map(|line| line.strip_prefix("content-length: "));
            let mut body = String::new();
            let length = length.map_or(0, |length| length.parse().unwrap());
            reader.take(length).read_to_string(&mut body).unwrap();
            let (status, answer) = if head[0].starts_with("POST") {
                filed.send(body).unwrap();
                (201, json!({ "html_url": LINK }))
            } else if head[0].contains("/search/") {
                (200, json!({ "items": [], "incomplete_results": false }))
            } else {
                (200, json!([]))
            };
            write!(stream, "HTTP/1.1 {status} X\r\nconnection: close\r\n\r\n{answer}").unwrap();
        }
    });
    (address, reports)
}

#[test]
fn a_hunt_files_what_it_has_reduced_once_and_only_in_the_users_own_tracker() {
    let project = Project::new();
    project.write("a.test", product()).wrapper("crashy", "glslang", CRASHES);
    let (api, reports) = tracker();
    let hunt = |to: &str, token: &str| {
        let mut command = project.command(&format!("{HUNT} --out out --file-to {to} --api {api}"));
        Ran::of(command.env("GITHUB_TOKEN", token))
    };
    hunt("llvm/llvm-project", "secret").refuses(&["a person"]);
    hunt("team/bugs", "").refuses(&["GITHUB_TOKEN"]);
    assert!(!project.path("out").exists());

    assert_mentions(&hunt("team/bugs", "secret").exits(0).stderr, &["filed as", LINK]);
    hunt("team/bugs", "secret").exits(0);
    let reports: Vec<_> = reports.try_iter().collect();
    assert!(reports.len() == 1 && reports[0].contains("SIGSEGV"), "{reports:?}");
    assert_eq!(project.findings("out").into_values().next().unwrap()["status"], "reported");
    assert_mentions(&project.read("out/report.html"), &["tracker.invalid"]);
    assert!(project.snapshot("out").values().all(|text| !text.contains("secret")));
}
