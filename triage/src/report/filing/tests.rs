//! Filing against a stand-in for GitHub on loopback.

use std::collections::VecDeque;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use base64::Engine;
use serde_json::{Value, json};

use super::*;
use crate::samples::{HOSTILE, finding, folder};
use crate::signature::Keys;
use crate::store::{Caveat, DeviceBuild, merge};
use hlslsmith_difftest::{Blame, Change, Component, Contrast, DeviceId, Run, Verdict};
use hlslsmith_harness::compiler::Target;
use hlslsmith_hlsl::case::{Case, Flags, Pipeline};

const TOKEN: &str = "not-a-real-token";
const OWN: &str = "team/bugs";
const PAGE: usize = 2;

/// A status and header lines.
type Refusal = (u16, &'static str);

#[derive(Default)]
struct State {
    /// The oldest first.
    issues: Vec<Value>,
    /// What a search answers. New issues never get here, as if the index lagged.
    indexed: Vec<Value>,
    search_is_incomplete: bool,
    /// Answers to the next requests to create an issue. With status 502 it is created anyway.
    refusals: VecDeque<Refusal>,
    requests: Vec<String>,
    waits: Vec<Duration>,
}

#[derive(Clone)]
struct Mock {
    api: String,
    state: Arc<Mutex<State>>,
}

impl Mock {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self {
            api: format!("http://{}", listener.local_addr().unwrap()),
            state: Arc::default(),
        };
        let server = mock.clone();
        std::thread::spawn(move || {
            listener.incoming().for_each(|stream| server.serve(stream.unwrap()))
        });
        mock
    }

    fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn serve(&self, mut stream: TcpStream) {
        let mut reader = BufReader::new(&stream);
        let head: Vec<_> = reader
            .by_ref()
            .lines()
            .map(Result::unwrap)
            .take_while(|line| !line.is_empty())
            .collect();
        assert!(head.contains(&format!("authorization: Bearer {TOKEN}")));
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body).unwrap();
        let (status, headers, answer) = self.answer(head[0].trim_end_matches(" HTTP/1.1"), &body);
        write!(stream, "HTTP/1.1 {status} X\r\nconnection: close\r\n{headers}\r\n{answer}")
            .unwrap();
    }

    fn answer(&self, request: &str, body: &[u8]) -> (u16, String, Value) {
        let mut state = self.state();
        state.requests.push(request.into());
        if request.starts_with("GET /search/issues?") {
            return (
                200,
                String::new(),
                json!({ "items": state.indexed, "incomplete_results": state.search_is_incomplete }),
            );
        }
        if let Some(path) = request.strip_prefix("POST /repos") {
            let (status, headers) = state.refusals.pop_front().unwrap_or((201, ""));
            let mut issue: Value = serde_json::from_slice(body).unwrap();
            issue["html_url"] =
                format!("https://tracker.invalid{path}/{}", state.issues.len() + 1).into();
            state.issues.extend([201, 502].contains(&status).then(|| issue.clone()));
            return (
                status,
                headers.into(),
                if status == 201 { issue } else { json!({ "message": TOKEN }) },
            );
        }
        assert!(request.contains("state=all"));
        let page = request.split_once("&page=").map_or(0, |(_, page)| page.parse().unwrap());
        let next =
            format!("link: <{}/more?state=all&page={}>; rel=\"next\"\r\n", self.api, page + 1);
        let headers = if (page + 1) * PAGE < state.issues.len() { next } else { String::new() };
        (200, headers, state.issues.iter().rev().skip(page * PAGE).take(PAGE).cloned().collect())
    }

    fn file(&self, folder: &Folder, options: Options) -> Result<Vec<Receipt>, Error> {
        let mut github = GitHub::new(&self.api, TOKEN)?;
        let mock = self.clone();
        github.sleep = Box::new(move |wait| mock.state().waits.push(wait));
        let mut receipts = Vec::new();
        Filer::new(options, Some(github))?.run(folder, &mut |receipt| receipts.push(receipt))?;
        Ok(receipts)
    }

    fn actions(&self, folder: &Folder, options: Options) -> Vec<String> {
        let summary = |receipt: &Receipt| {
            format!("{} {}", receipt.id, json!(receipt)["action"].as_str().unwrap())
        };
        self.file(folder, options).unwrap().iter().map(summary).collect()
    }

    fn add_unrelated_issues(&self, count: usize) {
        self.state()
            .issues
            .extend(vec![json!({ "html_url": "https://tracker.invalid/0", "body": null }); count]);
    }
}

fn sending(tracker: &str, approved: &[&str]) -> Options {
    let approved = approved.iter().map(|&id| id.into()).collect();
    Options { tracker: tracker.parse().ok(), approved, cap: DEFAULT_CAP, send: true, draft: None }
}

fn draft_of(finding: Finding) -> Draft {
    let (_directory, folder) = folder(std::slice::from_ref(&finding));
    let title = &titles(&folder, std::slice::from_ref(&finding))[&finding.id];
    Draft::of(&ReportText::load(&folder, &finding).unwrap(), title, Project::of(&finding))
}

#[test]
fn a_report_is_filed_once_and_recorded() {
    let (mock, (_directory, folder)) = (Mock::start(), folder(&[finding("a", "clang")]));
    assert_eq!(mock.actions(&folder, Options { send: false, ..sending(OWN, &[]) }), ["a drafted"]);
    assert!(mock.state().issues.is_empty());
    assert_eq!(mock.actions(&folder, sending(OWN, &[])), ["a filed"]);

    let link = "https://tracker.invalid/team/bugs/issues/1";
    let recorded = folder.finding("a").unwrap();
    assert_eq!((recorded.status, recorded.link.as_deref()), (Status::Reported, Some(link)));
    let test = folder.attachment("a", Attachment::Case).unwrap();
    assert!(test.contains(&format!("# Bug {link}\n# XFAIL: Clang && Vulkan\n")), "{test}");

    mock.state().requests.clear();
    assert_eq!(mock.actions(&folder, sending(OWN, &[])), ["a already-filed"]);
    assert!(mock.state().requests.is_empty());
}

#[test]
fn a_lost_answer_or_a_second_machine_does_not_file_again() {
    let (mock, (_directory, here)) = (Mock::start(), folder(&[finding("a", "dxc")]));
    mock.state().refusals.push_back((502, ""));
    let error = mock.file(&here, sending(OWN, &[])).unwrap_err().to_string();
    assert!(error.contains("502") && !error.contains(TOKEN), "{error}");

    mock.add_unrelated_issues(3 * PAGE);
    let (_directory, elsewhere) = folder(&[Finding { id: "b".into(), ..finding("a", "dxc") }]);
    assert_eq!(mock.actions(&here, sending(OWN, &[])), ["a already-filed"]);
    assert_eq!(mock.actions(&elsewhere, sending(OWN, &[])), ["b already-filed"]);
    assert_eq!(elsewhere.finding("b").unwrap().status, Status::Reported);
    assert_eq!(mock.state().issues.len(), 1 + 3 * PAGE);
}

#[test]
fn two_filers_at_once_file_once() {
    let (mock, (_directory, folder)) = (Mock::start(), folder(&[finding("a", "dxc")]));
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| mock.file(&folder, sending(OWN, &[])).unwrap());
        }
    });
    assert_eq!(mock.state().issues.len(), 1);
}

#[test]
fn a_second_machine_knows_a_report_by_its_keys() {
    let machine = |id, trigger: &str, function: &str| {
        let keys = Some(Keys { place: vec![function.into()], ..Keys::default() });
        let (verdict, symptom) = (Verdict::CompilerCrash, "cannot select G_MEMSET".into());
        folder(&[Finding {
            verdict,
            symptom,
            keys,
            trigger: vec![trigger.into()],
            ..finding(id, "clang")
        }])
    };
    for (trigger, function, expected) in
        [("switch * none *", "f", "b already-filed"), ("if * none *", "g", "b filed")]
    {
        let (mock, first, second) =
            (Mock::start(), machine("a", "if * none *", "f"), machine("b", trigger, function));
        assert_eq!(mock.actions(&first.1, sending(OWN, &[])), ["a filed"]);
        assert_eq!(mock.actions(&second.1, sending(OWN, &[])), [expected]);
    }
}

#[test]
fn a_bug_that_is_back_after_its_report_was_closed_is_pointed_out_and_can_be_filed_again() {
    let (mock, (_directory, here)) = (Mock::start(), folder(&[finding("a", "dxc")]));
    assert_eq!(mock.actions(&here, sending(OWN, &[])), ["a filed"]);
    mock.state().issues[0]["state"] = "closed".into();
    here.writer().unwrap().update("a", |it| it.status = Status::BackAgain).unwrap();
    let (_directory, elsewhere) = folder(&[Finding { id: "b".into(), ..finding("a", "dxc") }]);
    assert_eq!(mock.actions(&here, sending(OWN, &[])), ["a needs-approval"]);
    let told = mock.file(&elsewhere, sending(OWN, &[])).unwrap()[0].to_string();
    assert!(told.contains("its report is closed") && told.contains("/issues/1"), "{told}");

    assert_eq!(mock.actions(&here, sending(OWN, &["a"])), ["a filed"]);
    assert!(here.finding("a").unwrap().link.unwrap().ends_with("/issues/2"));
    assert_eq!(mock.actions(&elsewhere, sending(OWN, &[])), ["b already-filed"]);
}

#[test]
fn a_tracker_too_big_to_list_is_searched() {
    let (mock, (_directory, folder)) = (Mock::start(), folder(&[finding("a", "clang")]));
    let options = || sending("llvm/llvm-project", &["a"]);
    mock.add_unrelated_issues(UPSTREAM_PAGES * PAGE + 1);
    mock.state().search_is_incomplete = true;
    assert!(matches!(mock.file(&folder, options()), Err(Error::SearchIncomplete)));
    let body = Fingerprints::of(&finding("a", "clang")).all().next().unwrap().to_owned();
    mock.state().indexed.push(json!({ "html_url": "https://tracker.invalid/old", "body": body }));
    assert_eq!(mock.actions(&folder, options()), ["a already-filed"]);
}

#[test]
fn a_failed_lookup_still_leaves_every_draft() {
    let (mock, (_directory, folder)) =
        (Mock::start(), folder(&["a", "b"].map(|id| finding(id, "clang"))));
    mock.add_unrelated_issues(UPSTREAM_PAGES * PAGE + 1);
    mock.state().search_is_incomplete = true;
    let options = Options { send: false, ..sending("llvm/llvm-project", &[]) };
    assert!(matches!(mock.file(&folder, options), Err(Error::SearchIncomplete)));
    assert_eq!(fs::read_dir(folder.root().join("drafts")).unwrap().count(), 2);
}

#[test]
fn rate_limits_and_the_cap_are_obeyed_and_duplicates_shown() {
    let (mock, (_directory, folder)) =
        (Mock::start(), folder(&["a", "b", "c"].map(|id| finding(id, "dxc"))));
    mock.state().refusals.extend([(403, "retry-after: 7\r\n"), (429, "")]);
    mock.state().indexed.push(
        json!({ "html_url": "https://tracker.invalid/9", "state": "closed", "title": "abs" }),
    );
    let receipts = mock.file(&folder, Options { cap: 2, ..sending(OWN, &[]) }).unwrap();
    assert!(
        receipts[0].to_string().contains("possible duplicate (closed): https://tracker.invalid/9")
    );
    assert_eq!(receipts[2].action, Action::Deferred);

    let state = mock.state();
    assert_eq!(state.issues.len(), 2);
    assert_eq!(state.requests[1], "GET /search/issues?per_page=5&q=repo:team/bugs+is:issue+abs");
    assert_eq!(state.waits, [0, 0, 2, 7, 120, 1, 2].map(Duration::from_secs));
}

#[test]
fn a_far_reset_or_a_plain_refusal_stops_the_run() {
    let (mock, (_directory, folder)) = (Mock::start(), folder(&[finding("a", "dxc")]));
    let exhausted = "x-ratelimit-remaining: 0\r\nx-ratelimit-reset: 99999999999\r\n";
    for (headers, cause) in [(exhausted, "rate limit lifts"), ("", "GITHUB_TOKEN")] {
        mock.state().refusals.push_back((403, headers));
        assert!(mock.file(&folder, sending(OWN, &[])).unwrap_err().to_string().contains(cause));
    }
    assert!(mock.state().issues.is_empty());
}

#[test]
fn only_what_a_tracker_may_take_is_sent() {
    let findings = [
        Finding { caveats: vec![Caveat::OnlyCpu], ..finding("caveat", "clang") },
        Finding { reduced: false, ..finding("large", "clang") },
        Finding { status: Status::Muted, ..finding("muted", "clang") },
        Finding { caveats: vec![Caveat::OldRelease], ..finding("old", "clang") },
        finding("other", "dxc"),
        Finding { blame: Blame::Device, ..finding("driver", "clang") },
        Finding {
            verdict: Verdict::OracleSuspect,
            blame: Blame::Oracle,
            ..finding("suspect", "clang")
        },
    ];
    let (mock, (_directory, folder)) = (Mock::start(), folder(&findings));
    let filed = |options| {
        let actions = mock.actions(&folder, options);
        actions
            .iter()
            .filter_map(|action| action.strip_suffix(" filed"))
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(filed(sending(OWN, &[])), "old other driver");
    let upstream = "LLVM/llvm-project";
    assert!(matches!(mock.file(&folder, sending(upstream, &[])), Err(Error::NeedsPerson(_))));
    assert!(matches!(
        mock.file(&folder, sending(upstream, &["old", "typo"])),
        Err(Error::UnknownId(_))
    ));
    mock.state().issues.clear();
    assert_eq!(
        filed(sending(upstream, &["caveat", "large", "other", "driver", "suspect"])),
        "caveat"
    );
    assert!(
        mock.state().issues[0]["body"].as_str().unwrap().contains(Caveat::OnlyCpu.explanation())
    );
}

#[test]
fn bad_settings_are_refused_before_any_request() {
    assert!(
        ["bugs", "a/b/c", "../b", "a/b?c", "a/"]
            .iter()
            .all(|text| text.parse::<Tracker>().is_err())
    );
    assert!(matches!(GitHub::new("http://tracker.invalid", TOKEN), Err(Error::Address)));
    let without_token = GitHub::new(&Mock::start().api, " ").unwrap();
    assert!(matches!(Filer::new(sending(OWN, &[]), Some(without_token)), Err(Error::NoToken)));
}

#[test]
fn drafts_have_the_projects_form_and_a_link_that_holds_the_shader() {
    let draft = draft_of(Finding { message: "é".into(), ..finding("a", "dxc") });
    assert_eq!(draft.title, "[SPIR-V] Wrong result for `abs(7u)`");
    assert_eq!(draft.labels, ["bug", "spirv", "needs-triage"]);
    for part in [
        "### Steps to Reproduce",
        "#--- source.hlsl",
        "Out[0] = 9, and should be 7",
        "`23.1.0`",
        "offloader repro/pipeline.yaml output.bin",
        "The fuzzer hlslsmith",
    ] {
        assert!(draft.body.contains(part), "{part} in {}", draft.body);
    }
    let session = |draft: &Draft| {
        let encoded = draft.body.split("clientstate/").nth(1).unwrap().split(')').next().unwrap();
        let decoded = base64::prelude::BASE64_URL_SAFE.decode(encoded).unwrap();
        assert!(decoded.is_ascii());
        serde_json::from_slice::<Value>(&decoded).unwrap()["sessions"][0].take()
    };
    assert!(session(&draft)["source"].as_str().unwrap().starts_with("/* é */"));
    let mut old = finding("a", "dxc");
    old.arguments.push("-fvk-allow-rwstructuredbuffer-arrays".into());
    assert_eq!(
        session(&draft_of(old))["compilers"],
        json!([{ "id": "dxc_trunk", "options": "-spirv -T cs_6_0" }])
    );
    // As release 0.2 recorded it.
    let without_arguments = Finding { arguments: Vec::new(), ..finding("a", "clang") };
    assert_eq!(
        session(&draft_of(without_arguments))["compilers"][0]["options"],
        "-spirv -fspv-target-env=vulkan1.3 -fspv-extension=DXC -T cs_6_0 -E main"
    );
    let mut spaced = finding("a", "dxc");
    spaced.arguments = ["-D", "A=b c"].map(String::from).into();
    assert_eq!(session(&draft_of(spaced))["compilers"][0]["options"], "-D 'A=b c'");
    let crash = draft_of(Finding { verdict: Verdict::CompilerCrash, ..finding("a", "clang") });
    assert_eq!(session(&crash)["compilers"][0]["id"], "hlsl_clang_assertions_trunk");
}

#[test]
fn a_persons_edits_are_what_is_sent_and_are_never_overwritten() {
    let (mock, (_directory, folder)) = (Mock::start(), folder(&[finding("a", "dxc")]));
    let (path, drafting) =
        (folder.draft_path("a"), || Options { send: false, ..sending(OWN, &[]) });
    mock.file(&folder, drafting()).unwrap();
    // Other line ends are no edit, so news of the finding still get in.
    fs::write(&path, fs::read_to_string(&path).unwrap().replace('\n', "\r\n")).unwrap();
    folder.writer().unwrap().update("a", |it| it.compiler.version = "99.1".into()).unwrap();
    assert!(!mock.file(&folder, drafting()).unwrap()[0].edited);
    let ours = fs::read_to_string(&path).unwrap();
    assert!(ours.contains("99.1"));

    let header = ours.split_once("### ").unwrap().0;
    let edited =
        header.replace("Wrong result", "`abs` & <b>").replace("spirv, ", "") + "Mine, @me.\n";
    for (broken, cause) in [
        (edited.replace("Title:", ""), "no `Title:`"),
        (edited.replace("\nLabels:", "\nand its end\nLabels:"), "\"and its end\", which would not"),
        (edited.replace("\n```\n", "\n") + "```\nmore\n```\n", "\"Mine, @me.\", which would not"),
        (edited.clone() + &"x".repeat(70_000), "GitHub takes"),
    ] {
        fs::write(&path, &broken).unwrap();
        assert!(mock.file(&folder, sending(OWN, &[])).unwrap()[0].to_string().contains(cause));
        assert_eq!(fs::read_to_string(&path).unwrap(), broken);
    }
    fs::write(&path, &edited).unwrap();
    assert!(mock.file(&folder, sending(OWN, &[])).unwrap()[0].edited);
    assert_eq!(fs::read_to_string(&path).unwrap(), edited);
    let [issue] = &mock.state().issues.clone()[..] else { panic!("not one issue") };
    assert_eq!(issue["title"], "[SPIR-V] `abs` & <b> for `abs(7u)`");
    assert_eq!(issue["labels"], json!(["bug", "needs-triage"]));
    assert_eq!(
        issue["body"],
        format!("Mine, @me.\n\n{}\n", Fingerprints::of(&finding("a", "dxc")))
    );
}

#[test]
fn a_draft_of_the_first_release_is_sent_as_it_stands_even_after_a_join() {
    let joined = Finding { also_known_as: ["old".into()].into(), ..finding("a", "dxc") };
    let (mock, (_directory, folder)) = (Mock::start(), folder(&[joined]));
    let old = "Title: `My title`\n\nLabels: bug\n\n### Description\n\nMine.\n";
    folder.writer().unwrap().write(&folder.draft_path("old"), old).unwrap();
    assert_eq!(mock.actions(&folder, sending(OWN, &[])), ["a filed"]);
    let issue = &mock.state().issues[0];
    assert_eq!((&issue["title"], &issue["labels"]), (&json!("My title"), &json!(["bug"])));
    assert!(issue["body"].as_str().unwrap().starts_with("### Description\n\nMine.\n"));
}

fn in_component(component: Component, finding: Finding) -> Finding {
    Finding { keys: Some(Keys { component: Some(component), ..Keys::default() }), ..finding }
}

fn with_only_compiled(mut finding: Finding, compiler: &str) -> Finding {
    finding.runs.push(Run {
        compiler: compiler.into(),
        device: None,
        verdict: Verdict::Unsupported,
        message: "compiled, but not run, so values were not compared: its stage is pixel".into(),
        ..finding.runs[1].clone()
    });
    finding
}

/// A crash of DXC's front end for SPIR-V, in no known place.
fn dying_for_dxil_in(place: &[&str]) -> Finding {
    let mut crash = in_component(Component::FrontEnd, finding("a", "dxc"));
    crash.verdict = Verdict::CompilerCrash;
    crash.runs.push(Run {
        compiler: "dxc-dxil".into(),
        verdict: crash.verdict,
        symptom: crash.symptom.clone(),
        place: place.iter().map(|&it| it.into()).collect(),
        ..crash.runs[0].clone()
    });
    crash
}

#[test]
fn a_draft_says_what_stage_and_flags_each_of_its_shaders_takes() {
    let mut crash = with_only_compiled(dying_for_dxil_in(&[]), "clang");
    crash.target = Target::Dxil;
    crash.variants.push((&crash.signature()).into());
    let file = |profile, flags| {
        let (flags, pipeline) = (Flags::new(profile, flags), Pipeline::compile_only("main"));
        Case::new("void main() {}", flags, pipeline).to_test_file()
    };
    let files = [
        (Attachment::Case, file("ps_6_0", &["-Zi", "-Gfp"])),
        (Attachment::Variant(1), file("vs_6_2", &["-O1"])),
    ];
    let (_directory, folder) = folder(&[]);
    folder.writer().unwrap().save(&crash, &files.into()).unwrap();
    let text = ReportText::load(&folder, &crash).unwrap();
    let body = Draft::of(&text, "t", Project::of(&crash)).body;
    for part in [
        "compiles this pixel shader (with `-Zi -Gfp`) to DXIL",
        "the front end or the lowering to DXIL",
        "# UNSUPPORTED: Clang\n",
        "// -T vs_6_2 -O1\nvoid main",
        "- `clang`: compiles\n",
    ] {
        assert!(body.contains(part), "{part} in {body}");
    }
}

#[test]
fn spirv_opt_only_legalises_what_dxc_did_not_optimise() {
    let mut finding = in_component(Component::Optimiser, finding("a", "dxc"));
    assert_eq!(finding.spirv_opt_flags().unwrap(), ["--skip-validation", "--legalize-hlsl", "-O"]);
    finding.keys.as_mut().unwrap().flags.insert("-Od".into());
    assert_eq!(finding.spirv_opt_flags().unwrap(), ["--skip-validation", "--legalize-hlsl"]);
}

#[test]
fn edits_follow_their_finding_through_a_merge() {
    let (_directory, shard) = folder(&[Finding { id: "b".into(), ..finding("a", "dxc") }]);
    let (mock, (_directory, all)) = (Mock::start(), folder(&[finding("a", "dxc")]));
    let edit = |folder: &Folder, title| {
        let draft = format!("Title: {title}\n\nMine.\n");
        folder.writer().unwrap().write(&folder.draft_path("b"), draft).unwrap();
    };
    edit(&shard, "First");
    merge(&all, &shard).unwrap();
    assert_eq!(mock.actions(&all, sending(OWN, &[])), ["a filed"]);
    assert_eq!(mock.state().issues[0]["title"], "First");
    edit(&all, "Second");
    merge(&all, &shard).unwrap();
    assert!(fs::read_to_string(all.draft_path("b")).unwrap().contains("Second"));
}

fn of_driver(id: &str, name: &str, version: &str) -> Finding {
    let device = Some(DeviceBuild { name: name.into(), version: version.into() });
    Finding { blame: Blame::Device, device, ..finding(id, "dxc") }
}

#[test]
fn each_finding_is_drafted_for_the_project_at_fault() {
    let (mock, (_directory, folder)) = (
        Mock::start(),
        folder(&[
            in_component(Component::FrontEnd, finding("a", "dxc")),
            in_component(Component::Optimiser, finding("b", "dxc")),
            in_component(
                Component::Optimiser,
                Finding { target: Target::Dxil, ..finding("c", "dxc") },
            ),
            of_driver("d", "lavapipe", "Mesa 26.0"),
            of_driver("e", "swiftshader", "5.0"),
        ]),
    );
    let mut receipts =
        mock.file(&folder, Options { tracker: None, send: false, ..sending(OWN, &[]) }).unwrap();
    receipts.sort_by_key(|receipt| receipt.id.clone());
    let projects = [
        "DirectXShaderCompiler",
        "SPIRV-Tools",
        "DirectXShaderCompiler",
        "mesa/mesa",
        "g.co/swiftshaderbugs",
    ];
    for (receipt, project) in receipts.iter().zip(projects) {
        assert!(
            fs::read_to_string(receipt.draft.as_ref().unwrap())
                .unwrap()
                .lines()
                .nth(2)
                .unwrap()
                .contains(project),
            "{receipt}"
        );
    }
    assert_eq!(mock.actions(&folder, sending("google/swiftshader", &["e"])), ["e by-hand"]);
    assert!(receipts.len() == 5 && mock.state().requests.is_empty());
    assert_eq!(
        mock.actions(&folder, sending("KhronosGroup/SPIRV-Tools", &["a", "b"])),
        ["a skipped", "b filed"]
    );
}

#[test]
fn xfail_names_no_configuration_that_passes() {
    let with_run = |mut finding: Finding, compiler: &str, driver: &str| {
        let device = Some(DeviceId::Driver(driver.into()));
        finding.runs.push(Run { compiler: compiler.into(), device, ..finding.runs[1].clone() });
        finding
    };
    let front_end = || in_component(Component::FrontEnd, finding("a", "clang"));
    let configured = |name: &str, flags: &[&str]| {
        let mut finding = finding("a", "dxc");
        (finding.compiler.name, finding.setup.flags) =
            (name.into(), flags.iter().map(|&it| it.into()).collect());
        finding
    };
    for (finding, condition, flags) in [
        (front_end(), "Clang", ""),
        (with_run(front_end(), "clang-dxil", "lavapipe"), "Clang && Vulkan", ""),
        (with_run(front_end(), "clang", "swiftshader"), "Clang && only-lavapipe", ""),
        (
            Finding { verdict: Verdict::InvalidIr, target: Target::Dxil, ..finding("a", "dxc") },
            "DXC && DirectX",
            "",
        ),
        (
            Finding { verdict: Verdict::InvalidIr, ..with_run(front_end(), "clang", "lavapipe") },
            "Clang && only-verifier",
            "",
        ),
        (with_only_compiled(front_end(), "clang-dxil"), "Clang && Vulkan", ""),
        (dying_for_dxil_in(&[]), "DXC", ""),
        (dying_for_dxil_in(&["Scalarizer::scatter"]), "DXC && Vulkan", ""),
        (configured("dxc-Od", &[]), "DXC && Vulkan", " -Od"),
        (configured("mine", &["-opt-disable", "gvn"]), "only-mine && Vulkan", ""),
        (of_driver("a", "lavapipe", ""), "Lavapipe && DXC && Vulkan", ""),
        (of_driver("a", "lavapipe-22", ""), "only-lavapipe-22 && DXC && Vulkan", ""),
        (
            with_run(of_driver("a", "nvidia-t4", ""), "dxc", "nvidia-h100"),
            "only-nvidia-t4 && DXC && Vulkan",
            "",
        ),
    ] {
        let (_directory, folder) = folder(&[finding]);
        record(&folder, "a", "https://tracker.invalid/1").unwrap();
        let test = folder.attachment("a", Attachment::Case).unwrap();
        assert!(
            test.contains(&format!("# XFAIL: {condition}\n"))
                && test.contains(&format!("cs_6_0{flags} -Fo")),
            "{condition}: {test}"
        );
    }
}

#[test]
fn the_draft_of_a_regression_quotes_how_the_modules_differ() {
    let contrast = Some(Contrast { change: Change::Regression, other_build: "old".into() });
    let (finding, (_directory, folder)) =
        (Finding { contrast, ..finding("a", "dxc") }, folder(&[finding("a", "dxc")]));
    folder
        .writer()
        .unwrap()
        .save(&finding, &[(Attachment::ModulesDiff, "-OpIMul\n+OpISub\n".into())].into())
        .unwrap();
    let draft =
        Draft::of(&ReportText::load(&folder, &finding).unwrap(), "t", Project::of(&finding));
    assert!(
        draft.body.contains("that of `old`:\n\n```diff\n-OpIMul\n+OpISub\n```"),
        "{}",
        draft.body
    );
}

/// What Markdown would not take as code.
fn prose(markdown: &str) -> String {
    let (mut prose, mut open) = (String::new(), None);
    let characters: Vec<_> = markdown.chars().collect();
    for run in characters.chunk_by(|a, b| (*a == '`') == (*b == '`')) {
        match (run[0], open) {
            ('`', None) => open = Some(run.len()),
            ('`', Some(length)) if length == run.len() => open = None,
            (_, None) => prose.extend(run),
            _ => {}
        }
    }
    prose
}

#[test]
fn foreign_text_stays_in_code_and_within_githubs_limits() {
    for text in [HOSTILE.to_string(), HOSTILE.repeat(2000), "`".repeat(100_000)] {
        let mut hostile = finding("a", &text);
        (hostile.message, hostile.symptom, hostile.stack) =
            (text.clone(), text.clone(), vec![text.clone()]);
        (hostile.stage, hostile.trigger, hostile.wrong_values) =
            (Some(text.clone()), vec![text], Vec::new());
        let draft = draft_of(hostile);
        let prose = prose(&draft.to_file(None));
        assert!(
            !prose.contains('@') && !prose.contains("<img") && prose.contains("Fingerprint"),
            "{prose}"
        );
        assert!(draft.body.chars().count() <= 65_536 && draft.title.chars().count() <= 256);
    }
}
