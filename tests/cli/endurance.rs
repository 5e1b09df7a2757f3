//! Hunts that are interrupted, killed, short of disk, or not alone in their folder.

use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::Value;

use crate::support::*;

const HUNT: &str = "hunt --like a.test --seed 1 --jobs 1 --device cpu --compiler crashy --out out";

/// A project whose compiler crashes, and runs the hook that [`at_compile`] sets.
fn project() -> Project {
    let project = Project::new();
    // Only compiles that crash are counted, so not those that try out the compiler at the start.
    let hook = r#"multiplies && cat source.hlsl >>"$0.seen" && echo >>"$0.count" && . "$0.hook""#;
    // The bug takes a shift too: every program's frame multiplies, so steering could not avoid that.
    let trigger = "multiplies() { grep -q '[*]' source.hlsl && grep -q '>>' source.hlsl; }";
    let script = format!("{trigger}; {hook}; {CRASHES}");
    let body = "uint sum = In[0] + In[1];\n  Out[0] = sum ^ 1u;\n  Out[1] = sum * (In[2] >> 1u);";
    project
        .wrapper("crashy", "glslang", &script)
        .write("a.test", test_file(body, &[2, 3, 14], &[4, 35]));
    // A hook that waits must not be taken for a hang.
    project.configure("[time_limits]\ncompile = '10m'");
    at_compile(&project, 0, ":");
    fs::create_dir(project.path("tmp")).unwrap();
    project
}

/// Counting from now. `$PPID` is the hunt.
fn at_compile(project: &Project, number: u32, action: &str) {
    project.write("crashy.sh.count", "").write("crashy.sh.seen", "");
    project.write("crashy.sh.hook", format!(r#"[ $(wc -l <"$0.count") = {number} ] && {action}"#));
}

fn hunt(project: &Project, arguments: &str) -> Command {
    let mut command = project.command(&format!("{HUNT} {arguments}"));
    command.env("TMPDIR", project.path("tmp"));
    command
}

/// Knows the project's processes by the `TMPDIR` that they inherit.
fn has_processes(project: &Project) -> bool {
    let mark = format!("TMPDIR={}", project.path("tmp").display());
    let mut environments = (fs::read_dir("/proc").unwrap().flatten())
        .filter_map(|process| fs::read(process.path().join("environ")).ok());
    environments.any(|environment| String::from_utf8_lossy(&environment).contains(&mark))
}

#[track_caller]
fn assert_processes_end(project: &Project) {
    let ended = (0..3000).any(|_| {
        std::thread::sleep(Duration::from_millis(20));
        !has_processes(project)
    });
    assert!(ended, "a worker outlived its hunt");
}

#[track_caller]
fn only_finding(project: &Project) -> Value {
    let findings: Vec<_> = project.findings("out").into_values().collect();
    let [finding] = findings.try_into().unwrap();
    finding
}

#[test]
fn after_ctrl_c_no_worker_is_left_and_the_reduction_goes_on_from_where_it_was() {
    let project = project();
    at_compile(&project, 10, "kill -INT $PPID && sleep 600");
    Ran::of(&mut hunt(&project, "--programs 1")).exits(0);
    assert_processes_end(&project);
    let unreduced = only_finding(&project);
    assert_eq!(unreduced["reduced"], false);
    assert_mentions(&project.read("out/report.html"), &[unreduced["id"].as_str().unwrap()]);
    assert_mentions(&project.read("crashy.sh.seen"), &["sum ^ 1u"]);

    at_compile(&project, 0, ":");
    Ran::of(&mut hunt(&project, "--programs 0")).exits(0);
    let reduced = only_finding(&project);
    assert!(reduced["reduced"] == true && reduced["id"] == unreduced["id"], "{reduced}");
    assert!(!project.read("crashy.sh.seen").contains("sum ^ 1u"));

    let learned = project.snapshot("out/steering");
    assert!(learned.values().any(|record| record.contains("fatal signal")));
    Ran::of(&mut hunt(&project, "--programs 0")).exits(0);
    assert_eq!(project.snapshot("out/steering"), learned);
}

#[test]
fn kills_lose_no_finding_and_leave_nothing_behind() {
    let project = project();
    let mut known = Vec::new();
    for compile in [1, 2, 3, 9] {
        at_compile(&project, compile, "kill -KILL $PPID && sleep 600");
        assert_eq!(Ran::of(&mut hunt(&project, "")).status, None);
        assert_processes_end(&project);
        let findings = project.findings("out");
        assert!(known.iter().all(|id| findings.contains_key(id)), "{known:?} {findings:?}");
        known = findings.into_keys().collect();
    }
    assert_eq!(project.snapshot("tmp").len(), 1, "only the last kill's source is left");
    at_compile(&project, 0, ":");
    Ran::of(&mut hunt(&project, "--programs 0")).exits(0);
    assert_eq!(only_finding(&project)["id"], known[0].as_str());
    assert_eq!(only_finding(&project)["reduced"], true);
    assert_eq!(fs::read_dir(project.path("tmp")).unwrap().count(), 0);
    assert_eq!(project.snapshot("out/pending").len(), 0);
}

#[test]
fn the_report_is_refreshed_while_a_hunt_runs() {
    let project = project();
    let page = project.path("out/report.html");
    let wait = format!("until grep -qs SIGSEGV '{}'; do sleep 0.1; done", page.display());
    at_compile(&project, 3, &format!("{wait} && kill -KILL $PPID"));
    assert_eq!(Ran::of(&mut hunt(&project, "--programs 1")).status, None);
}

#[test]
fn two_hunts_share_one_folder() {
    let project = project();
    let start = || hunt(&project, "--programs 1").stdout(Stdio::null()).spawn().unwrap();
    for mut hunt in [start(), start()] {
        assert!(hunt.wait().unwrap().success());
    }
    assert_eq!(only_finding(&project)["reduced"], true);
    assert_eq!(project.snapshot("out/hunts").len(), 2);
    assert_eq!(project.snapshot("out/pending").len(), 0);
}

#[test]
fn a_full_disk_stops_a_hunt_with_a_clear_message_and_a_sound_folder() {
    // In blocks of 512 bytes: too little for a finding, for a hunt's log, and for the report.
    for blocks in [1, 4, 16] {
        let project = project();
        project.old_folder("out").write("crashy.sh.hook", ":");
        let mut limited = project.program("sh");
        limited
            .arg("-c")
            .arg(format!(r#"ulimit -f {blocks}; exec "$0" {HUNT} --programs 1 --no-reduce"#));
        limited.arg(env!("CARGO_BIN_EXE_hlslsmith"));
        Ran::of(&mut limited).refuses(&["cannot write out/", "File too large", "free some space"]);
        assert_eq!(project.findings("out").len(), 3);
        assert_eq!(project.run("report out").exits(0).stderr, "");
    }
}

#[test]
fn a_compiler_that_runs_out_of_disk_makes_no_finding_and_a_full_log_no_panic() {
    let project = project();
    let message = "LLVM ERROR: IO failure on output stream: No space left on device";
    at_compile(&project, 1, &format!("echo '{message}' >&2 && kill -ABRT $$"));
    Ran::of(&mut hunt(&project, "--programs 1")).refuses(&["No space left", "TMPDIR"]);
    assert_eq!(project.findings("out").len(), 0);

    let mut logging = hunt(&project, "--programs 1");
    at_compile(&project, 1, &format!("echo '{message}' >&2 && kill -ABRT $$"));
    Ran::of(logging.stderr(fs::File::create("/dev/full").unwrap())).exits(2);
}
