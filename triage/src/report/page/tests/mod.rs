mod browser;
mod content;
mod navigation;

use std::fs;

use hlslsmith_difftest::{Blame, Component, DeviceId, Run, Verdict};

use super::write;
use crate::samples::{finding, folder};
use crate::signature::Keys;
use crate::store::{Attachment, Finding, Folder, HuntLog, Status};

/// When the samples were found.
const NIGHT: u64 = 1_700_000_000;

fn hunt(id: &str, started: u64) -> HuntLog {
    HuntLog { id: id.into(), started, seconds: 600.0, programs: 1234, ..HuntLog::default() }
}

/// Findings with different passes are not related.
fn in_pass(id: &str, compiler: &str, pass: &str) -> Finding {
    let keys = Keys {
        component: Some(Component::Optimiser),
        passes: vec![pass.into()],
        ..Keys::default()
    };
    Finding { keys: Some(keys), ..finding(id, compiler) }
}

/// The plainest and most often hit of all, in a program of DXC's that `lavapipe` runs well.
fn of_driver(id: &str, driver: &str) -> Finding {
    let mut finding = finding(id, "dxc");
    let passing = Run { verdict: Verdict::Ok, ..finding.runs[0].clone() };
    finding.runs[0].device = Some(DeviceId::Driver(driver.into()));
    finding.runs.push(passing);
    finding.device.as_mut().unwrap().name = driver.into();
    let keys = Keys { component: Some(Component::Driver), ..Keys::default() };
    Finding {
        blame: Blame::Device,
        keys: Some(keys),
        hits: [("hunt".into(), 99)].into(),
        ..finding
    }
}

/// Two nights' findings, of two compilers and two drivers.
fn two_nights() -> (tempfile::TempDir, Folder) {
    let yesterday = NIGHT - 86_400;
    let crash = Finding {
        verdict: Verdict::CompilerCrash,
        wrong_values: Vec::new(),
        ..in_pass("crash", "clang", "gvn")
    };
    let (directory, folder) = folder(&[
        Finding { hits: [("hunt".into(), 999)].into(), ..of_driver("old-driver", "lavapipe-22") },
        of_driver("driver", "swiftshader"),
        Finding {
            message: "needle in a comment".into(),
            ..in_pass("unroll", "dxc", "loop-unroll")
        },
        Finding { hits: [("hunt".into(), 9)].into(), ..in_pass("gvn", "clang", "gvn") },
        Finding { also_known_as: ["joined".into()].into(), ..crash },
        Finding { found: yesterday, ..in_pass("earlier", "dxc", "ccp") },
        Finding { status: Status::Muted, ..in_pass("muted", "clang", "sroa") },
    ]);
    for hunt in [hunt("first", yesterday), hunt("second", NIGHT)] {
        folder.writer().unwrap().save_hunt(&hunt).unwrap();
    }
    (directory, folder)
}

#[test]
fn damaged_records_are_named_and_skipped() {
    let (directory, folder) =
        folder(&["sound", "bad-test", "bad-json"].map(|id| finding(id, "dxc")));
    fs::write(folder.path("bad-test", Attachment::Case), "half a fi").unwrap();
    fs::write(folder.path("bad-json", Attachment::Case).with_file_name("finding.json"), "{")
        .unwrap();
    folder.writer().unwrap().write(&folder.root().join("pending/bad-wait.json"), "{").unwrap();
    let written = write(&folder).unwrap();
    assert_eq!((written.findings, written.damaged.len()), (1, 3));
    let page = fs::read_to_string(written.path).unwrap();
    for text in ["finding-sound", "bad-test", "bad-json", "bad-wait"] {
        assert!(page.contains(text), "{text}");
    }
    assert!(!page.contains(directory.path().file_name().unwrap().to_str().unwrap()));
}

#[test]
fn an_empty_folder_has_a_page() {
    let (_directory, folder) = folder(&[]);
    let page = fs::read_to_string(write(&folder).unwrap().path).unwrap();
    assert!(page.contains("Nothing has been found"));
}
