//! The findings in `corpus/`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::*;

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

/// These crashes come and go, so any failure of the compiler counts. In their place the first case
/// has given a hang and the second an invalid module; the third crashes where the second does.
const UNSTEADY: [&str; 3] = [
    "corpus/clang/write_to_row_swizzle.test",
    "corpus/clang/fallthrough_in_loop.test",
    "corpus/clang/nested_counted_loops.test",
];

#[test]
fn every_case_is_well_defined_and_the_interpreter_gives_its_expected_values() {
    let project = Project::new();
    let corpus = Path::new(CHECKOUT).join("corpus");
    let records = Ran::of(project.command("--json eval").arg(corpus)).exits(0).records();
    assert!(!records.is_empty());
    for record in records {
        assert_eq!(record["status"], "agrees", "{record}");
    }
}

/// By case, the verdict of the default toolchain in the tables of `docs/findings.md`.
fn listed_verdicts() -> BTreeMap<String, String> {
    let row = |line: &str| {
        let verdict = line.split('|').nth(2)?.trim().trim_matches('`');
        let (case, _) = line.split_once("](../")?.1.split_once(')')?;
        Some((case.to_owned(), verdict.to_owned()))
    };
    let page = fs::read_to_string(Path::new(CHECKOUT).join("docs/findings.md")).unwrap();
    page.lines().filter(|line| line.starts_with('|')).filter_map(row).collect()
}

/// The flags that choose what is at fault in a case, going by its folder and name.
fn toolchain_of(case: &str) -> String {
    let [_, folder, name] = case.split('/').collect::<Vec<_>>()[..] else { panic!("{case}") };
    match folder {
        "drivers" => {}
        "vkd3d" => return "--compiler dxc-dxil --device lavapipe".into(),
        compiler => return format!("--compiler {compiler} --device cpu"),
    }
    let device = match name.split('_').collect::<Vec<_>>()[..] {
        ["lavapipe", "22", ..] => "lavapipe-22",
        ["nvidia", ..] => "cpu",
        _ => name.split('_').next().unwrap(),
    };
    format!("--compiler dxc --compiler slang --device {device}")
}

fn shows_its_bug(case: &str, verdict: &str, runs: &[Value]) -> bool {
    match case.strip_prefix("corpus/drivers/") {
        // Without the GPU, all that can be shown is that the modules are right.
        Some(name) if name.starts_with("nvidia") => runs.iter().all(|run| run["verdict"] == "ok"),
        Some(_) => runs.iter().any(|run| run["verdict"] == verdict && run["blame"] == "device"),
        None if UNSTEADY.contains(&case) => runs.iter().any(|run| run["blame"] == "compiler"),
        None => runs.iter().any(|run| run["verdict"] == verdict),
    }
}

#[test]
fn every_case_is_listed_and_still_has_its_verdict() {
    let listed = listed_verdicts();
    let files = walkdir::WalkDir::new(Path::new(CHECKOUT).join("corpus")).into_iter();
    let files = files.map(|file| {
        file.unwrap().path().strip_prefix(CHECKOUT).unwrap().to_str().unwrap().to_owned()
    });
    let cases: BTreeSet<_> = files.filter(|file| file.ends_with(".test")).collect();
    assert_eq!(cases, listed.keys().cloned().collect());

    let mut batches = BTreeMap::<_, Vec<_>>::new();
    for case in &cases {
        batches.entry(toolchain_of(case)).or_default().push(case);
    }
    let project = Project::new();
    project.configure("[time_limits]\ncompile = '5s'");
    let mut changed = String::new();
    for (toolchain, cases) in batches {
        let mut check = project.command(&format!("--json check {toolchain}"));
        let ran = Ran::of(check.args(cases.iter().map(|case| Path::new(CHECKOUT).join(case))));
        let records = ran.records();
        assert_eq!(records.len(), cases.len(), "{ran:?}");
        for (case, record) in cases.into_iter().zip(records) {
            let runs = record["runs"].as_array().unwrap();
            if runs.is_empty() || !shows_its_bug(case, &listed[case], runs) {
                changed += &format!("{case} is listed as {}: {record}\n", listed[case]);
            }
        }
    }
    assert!(changed.is_empty(), "{changed}");
}
