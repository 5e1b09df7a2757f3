//! `hunt` and `gen`.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::*;

const PROFILES: [&str; 5] = ["matrix_ops", "control_flow", "memory", "threads", "all"];

#[test]
fn a_seed_names_one_program_and_the_interpreter_agrees_with_its_file() {
    let project = Project::new();
    for profile in PROFILES {
        project
            .run(&format!("gen --seed 7 --count 8 --profile {profile} --out {profile}"))
            .exits(0);
        let alone = project.run(&format!("gen --seed 9 --profile {profile}")).exits(0);
        assert_eq!(alone.stdout.trim(), project.read(&format!("{profile}/9.test")).trim());
        assert_ne!(alone.stdout.trim(), project.read(&format!("{profile}/8.test")).trim());
    }
    let records = project.run("--json eval matrix_ops").exits(0).records();
    assert_eq!(records.len(), 8);
    for record in records {
        let is_compute = project.read(record["file"].as_str().unwrap()).contains("-T cs_");
        assert_eq!(record["status"], if is_compute { "agrees" } else { "unsupported" }, "{record}");
    }
}

/// The seed is one whose bug shows on every try.
#[test]
fn real_bugs_are_found_reduced_and_reproduce() {
    let project = Project::new();
    let summary = project
        .run("--json hunt --programs 1 --seed 2 --profile matrix_ops --no-steering")
        .exits(0)
        .record();
    assert_eq!(
        (&summary["programs"], &summary["compilers"]["clang"]["compiled"]),
        (&1.into(), &1.into())
    );
    let findings = project.run("--json findings").exits(0).records();
    assert_eq!(summary["findings"], findings.len());
    assert!(!findings.is_empty());
    let signatures: BTreeSet<String> =
        findings.iter().map(|f| f["signature"].to_string()).collect();
    assert_eq!(signatures.len(), findings.len());
    for finding in findings {
        let text = |field: &str| finding[field].as_str().unwrap().to_owned();
        assert_eq!(finding["reduced"], true, "{finding}");
        assert_eq!(
            project.run(&format!("--json eval {}", text("test"))).record()["status"],
            "agrees"
        );
        let check = format!("--json check --compiler {} {}", text("compiler"), text("test"));
        let record = project.run(&check).exits(1).record();
        let same = |run: &Value| {
            run["verdict"] == finding["verdict"] && run["device"] == finding["device"]
        };
        assert!(record["runs"].as_array().unwrap().iter().any(same), "{record} for {finding}");
    }
}

#[test]
fn our_own_share_of_a_hunt_leaves_out_what_its_compiler_burns() {
    let project = Project::new();
    project.wrapper("x", "glslang", BURNS_CPU);
    let hunt = "TIMEFORMAT='%3U %3S'; time \"$0\" --json hunt --programs 2 --seed 1 \
        --no-reduce --no-steering --compiler x --device cpu";
    let mut shell = project.program("bash");
    shell.args(["-c", hunt, env!("CARGO_BIN_EXE_hlslsmith")]).env("LC_ALL", "C");
    let ran = Ran::of(&mut shell).exits(0);

    // The kernel's count of all CPU time gives the least share that the compiler can have had.
    let times = ran.stderr.lines().last().unwrap().split(' ');
    let all: f64 = times.map(|seconds| seconds.parse::<f64>().unwrap()).sum();
    let burnt = 2.0 * BURNT_SECONDS / all;
    for field in ["own_share", "generator_share"] {
        let share = ran.record()[field].as_f64().unwrap();
        assert!((0.0..=1.0 - burnt).contains(&share), "{field} is {share}, beside {burnt}");
    }
    assert_ne!(ran.record()["own_share"], 0.0);

    let seconds = |task: &str| ran.record()["cpu_seconds"][task].as_f64().unwrap();
    assert!(seconds("compiling") >= 2.0 * BURNT_SECONDS && seconds("generating") > 0.0);
    assert_eq!([seconds("drivers"), seconds("reducing")], [0.0; 2]);
}

#[test]
fn a_bug_that_keeps_coming_is_one_finding_and_the_next_hunt_steers_round_it() {
    let project = Project::new();
    let hunt =
        "--json hunt --compiler dxc --device cpu --profile matrix_ops --programs 200 --seed 1";
    let executed = |summary: Value| {
        let tally = &summary["compilers"]["dxc"];
        tally["executed"].as_f64().unwrap() / tally["compiled"].as_f64().unwrap()
    };
    let unsteered = executed(project.run(&format!("{hunt} --no-steering")).exits(0).record());
    let findings = project.run("--json findings findings").exits(0).records();
    let of_and: Vec<_> =
        findings.iter().filter(|f| f["signature"].to_string().contains(": LogicalAnd")).collect();
    assert_eq!(of_and.len(), 1, "{findings:?}");
    assert_eq!(of_and[0]["verdict"], "invalid-spirv");
    assert!(of_and[0]["hits"].as_u64().unwrap() > 1);

    let steered = executed(project.run(&format!("{hunt} --no-guidance")).exits(0).record());
    assert!(1.0 - steered < (1.0 - unsteered) / 2.0, "{steered} against {unsteered}");
}

#[test]
fn a_bug_that_needs_no_flag_is_one_finding_of_the_plain_build() {
    for (script, culprit) in [
        (CRASHES.to_owned(), "plain"),
        (format!("case $* in *-Od*) {CRASHES};; esac; compile"), "flagged"),
    ] {
        let project = Project::new();
        project.write("a.test", product()).wrapper("plain", "glslang", &script);
        project
            .configure("[compilers.flagged]\nkind = 'glslang'\npath = 'plain.sh'\nflags = ['-Od']");
        let compilers = "--compiler flagged --compiler plain";
        project.run(&format!("hunt --like a.test --programs 1 --device cpu {compilers}")).exits(0);
        let finding = project.run("--json findings findings").exits(0).record();
        assert_eq!(finding["compiler"], culprit);
    }
}

#[test]
fn a_known_bug_of_the_plain_build_is_not_found_again_under_flags() {
    let project = Project::new();
    let script = format!(
        r#"case $* in *-Od*) ;; *) [ -e "$0.hidden" ] && compile && exit;; esac; {CRASHES}"#
    );
    project.write("a.test", product()).wrapper("plain", "glslang", &script);
    project.configure("[compilers.flagged]\nkind = 'glslang'\npath = 'plain.sh'\nflags = ['-Od']");
    let hunt = "hunt --like a.test --programs 1 --device cpu --compiler plain";
    project.run(hunt).exits(0);
    project.write("plain.sh.hidden", "").run(&format!("{hunt} --compiler flagged")).exits(0);
    let finding = project.run("--json findings").exits(0).record();
    assert_eq!((&finding["compiler"], &finding["hits"]), (&"plain".into(), &2.into()));
}

#[test]
fn a_translated_module_that_only_a_driver_gets_wrong_is_no_finding_of_the_compiler() {
    let project = Project::new();
    project.write("a.test", include_str!("data/divergent_loop.test"));
    let toolchain = "--compiler dxc-dxil --device lavapipe-22";
    let runs = project.run(&format!("--json check a.test {toolchain}")).exits(1).runs();
    assert_eq!(runs, ["dxc-dxil lavapipe-22 wrong-result unknown"]);
    let hunt = format!("--json hunt --like a.test --programs 1 --no-reduce {toolchain}");
    assert_eq!(project.run(&hunt).exits(0).record()["findings"], 0);
}

#[test]
fn a_hunt_ends_with_a_command_that_shows_its_finding_and_counts_what_reducing_took() {
    let project = Project::new();
    project.write("a.test", product()).wrapper("x", "glslang", CRASHES);
    let hunt = "hunt --like a.test --programs 1 --device cpu --compiler x";
    let text = project.run(hunt).exits(0).stdout;
    let (_, steps) = text.split_once("Next:\n  hlslsmith ").unwrap();
    let shown = project.run(steps.split_once('#').unwrap().0).exits(0);
    assert_mentions(&shown.stdout, &["Crash compiling", " * "]);

    let summary = project.run(&format!("--json {hunt} --out other")).exits(0).record();
    assert_eq!(summary["reductions"], 1);
    assert!(summary["median_compiles_to_reduce"].as_u64().unwrap() > 4, "{summary}");
    let seconds = |task: &str| summary["cpu_seconds"][task].as_f64().unwrap();
    assert!(
        ["compiling", "explaining", "reducing"].iter().all(|it| seconds(it) > 0.0),
        "{summary}"
    );
}

/// DXC 1.8 never ends on a static array that is assigned to itself.
#[test]
fn a_hang_of_dxc_is_known_by_its_pass_and_reduced() {
    let project = Project::new();
    project.configure("[time_limits]\ncompile = '2s'");
    let body = "Out[1] = In[0] * 3u;\n  Out[0] = a[0];\n  a = a;";
    project.write("a.hlsl", format!("static uint a[2];\n{}", shader(body)));
    project.run("hunt --like a.hlsl --programs 1 --device cpu --compiler dxc-dxil").exits(0);
    let finding = project.run("--json findings").exits(0).record();
    let record = format!("findings/bugs/{}/finding.json", finding["id"].as_str().unwrap());
    let record: serde_json::Value = serde_json::from_str(&project.read(&record)).unwrap();
    assert_mentions(&record["keys"]["place"].to_string(), &["SROA_Parameter_HLSL"]);
    assert!(!project.read(finding["test"].as_str().unwrap()).contains("3u"));
}
