use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::*;
use crate::samples::{HOSTILE, finding, folder};
use crate::store::Caveat;
use crate::store::{Attachment, CompilerTally, Finding, HuntLog, Status, Tally};
use hlslsmith_difftest::Verdict;

/// Opens the folder's page in Chromium and returns what the JavaScript function body `probe` does.
fn in_browser(folder: &Folder, probe: &str) -> Value {
    let page = fs::read_to_string(write(folder).unwrap().path).unwrap();
    let script = format!(
        "<script>const all = (selector) => [...document.querySelectorAll(selector)];
         const texts = (selector) => all(selector).map((node) => node.textContent);
         const next = (node, event) => new Promise((done) => node.addEventListener(event, done));
         addEventListener('load', async () => {{
           const result = await (async () => {{ {probe} }})().catch(String);
           document.documentElement.textContent = btoa(unescape(encodeURIComponent(JSON.stringify(result))));
         }});</script></body>"
    );
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("probed.html");
    fs::write(&path, page.replace("</body>", &script)).unwrap();

    let is_root = Command::new("id").arg("-u").output().unwrap().stdout == b"0\n";
    let output = Command::new(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()))
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
        .args(["--disable-background-networking", "--disable-component-update"])
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", scratch.path().join("profile").display()))
        .args(["--virtual-time-budget=10000", "--dump-dom"])
        .arg(&path)
        .output()
        .expect("put `chromium` on PATH, or name a browser in CHROMIUM");
    let dom = String::from_utf8_lossy(&output.stdout);
    let encoded = dom.split(['>', '<']).nth(4).unwrap_or_default();
    let decoded =
        base64::Engine::decode(&base64::prelude::BASE64_STANDARD, encoded).unwrap_or_default();
    serde_json::from_slice(&decoded)
        .unwrap_or_else(|_| panic!("{dom}{}", String::from_utf8_lossy(&output.stderr)))
}

#[test]
fn the_page_ranks_filters_and_opens_findings() {
    let (_directory, folder) = folder(&[
        Finding {
            verdict: Verdict::CompilerCrash,
            device: None,
            trigger: vec!["for * * *".into()],
            ..finding("crash", "clang")
        },
        Finding { status: Status::Reported, ..finding("old", "clang") },
        Finding { caveats: vec![Caveat::OnlyCpu], ..finding("doubtful", "dxc") },
        finding("plain", "clang"),
    ]);
    let tally = CompilerTally {
        constructs: [("for".into(), Tally { compiled: 5, executed: 4 })].into(),
        blocked: vec!["switch * * loop".into()],
        ..CompilerTally::default()
    };
    let hunt = HuntLog {
        id: "hunt".into(),
        compilers: [("clang".into(), tally)].into(),
        ..HuntLog::default()
    };
    folder.writer().unwrap().save_hunt(&hunt).unwrap();

    let seen = in_browser(
        &folder,
        "const shown = () => texts('.finding:not([hidden]) > summary code');
         const choose = (name, value) => {
           filters.elements[name].value = value;
           filters.dispatchEvent(new Event('input'));
           return shown();
         };
         const lists = [shown(), choose('verdict', 'wrong-result'), choose('compiler', 'dxc'), choose('device', 'no device')];
         all('.short-list a')[0].click();
         await next(findings[0], 'toggle');
         return {
           lists,
           short: all('.short-list a').length,
           opened: texts('.finding[open]:not([hidden]) > summary code'),
           keywords: texts('.finding[open] .hlsl .type'),
           values: texts('.finding[open] .values td'),
           grid: texts('.finding[open] .grid .badge'),
           features: [texts('figure .ran'), texts('figure .blocked')],
           plots: all('svg').length,
         };",
    );
    let expected = json!({
        "lists": [["plain", "old", "doubtful", "crash"], ["plain", "old", "doubtful"], ["doubtful"], []],
        "short": 3,
        "opened": ["plain"],
        "keywords": ["void", "uint"],
        "values": ["Out[0]", "7", "9"],
        "grid": ["wrong-result", "ok"],
        "features": [["for"], ["switch"]],
        "plots": 2,
    });
    assert_eq!(seen, expected);
}

#[test]
fn foreign_text_stays_text() {
    let mut hostile = finding("a", HOSTILE);
    (hostile.message, hostile.symptom, hostile.trigger) =
        (HOSTILE.into(), HOSTILE.into(), vec![HOSTILE.into()]);
    (hostile.wrong_values, hostile.link) = (Vec::new(), Some("javascript:alert(1)".into()));
    let (_directory, folder) = folder(&[hostile]);
    let seen = in_browser(
        &folder,
        "findings[0].open = true;
         await next(findings[0], 'toggle');
         return [document.title, all('img, .facts a').length, texts('.comment')[0], findings[0].dataset.compiler];",
    );
    assert_eq!(seen, json!(["hlslsmith: 1 finding", 0, format!("/* {HOSTILE} */"), HOSTILE]));
}

#[test]
fn damaged_findings_are_named_and_skipped() {
    let (_directory, folder) =
        folder(&["sound", "bad-test", "bad-json"].map(|id| finding(id, "dxc")));
    fs::write(folder.path("bad-test", Attachment::Case), "half a fi").unwrap();
    fs::write(folder.path("bad-json", Attachment::Case).with_file_name("finding.json"), "{")
        .unwrap();
    let written = write(&folder).unwrap();
    assert_eq!((written.findings, written.damaged.len()), (1, 2));
    let page = fs::read_to_string(written.path).unwrap();
    assert!(["finding-sound", "bad-test", "bad-json"].iter().all(|text| page.contains(text)));
}

#[test]
fn an_empty_folder_has_a_page() {
    let (_directory, folder) = folder(&[]);
    assert!(
        fs::read_to_string(write(&folder).unwrap().path)
            .unwrap()
            .contains("Nothing has been found")
    );
}
