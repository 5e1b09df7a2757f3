//! What the page says.

use hlslsmith_hlsl::case::{Binding, Buffer, Format, Resource, ResourceKind};
use serde_json::json;

use super::browser::Browser;
use super::*;
use crate::samples::HOSTILE;
use crate::store::{CompilerTally, PENDING, PendingFailure, Purpose, Sample, Tally};

fn add_waiting(folder: &Folder, name: &str, like: &Finding, purpose: Purpose) {
    let mut failure = hlslsmith_difftest::Failure::of(&like.runs[0]);
    failure.symptom = like.symptom.clone();
    let record = PendingFailure {
        name: name.into(),
        failure,
        purpose,
        original: String::new(),
        smallest: None,
    };
    folder.writer().unwrap().save_record(PENDING, name, &record).unwrap();
}

fn add_input(folder: &Folder, id: &str, name: &str) {
    let mut case = folder.case(id).unwrap();
    let buffer = Buffer::of_words(name, Format::Int32, &[5, -6i32 as u32]);
    let kind = ResourceKind::RWStructuredBuffer;
    case.pipeline.resources.push(Resource { kind, binding: Binding::slot(0), buffer });
    fs::write(folder.path(id, Attachment::Case), case.to_test_file()).unwrap();
}

#[test]
fn the_page_tells_of_the_night_and_is_whole_without_its_folder() {
    let (_directory, folder) = two_nights();
    add_waiting(&folder, "a", &finding("a", "dxc"), Purpose::Unexplained);
    add_waiting(&folder, "b", &finding("b", "dxc"), Purpose::Audit);
    add_input(&folder, "gvn", "In");
    fs::write(folder.path("gvn", Attachment::IrAfterPass), "\nret void\n").unwrap();
    let twin = folder.attachment("unroll", Attachment::Case).unwrap().replace("abs(7u)", "7u");
    fs::write(folder.path("unroll", Attachment::Twin), twin).unwrap();
    folder.writer().unwrap().write(&folder.draft_path("gvn"), "My own words").unwrap();
    let (page, browser) = (write(&folder).unwrap().path, &mut Browser::start());

    browser.open(&page, "#finding-gvn");
    let links = browser.eval("all('.files a, #waiting a').map((it) => it.getAttribute('href'))");
    let files =
        ["drafts/gvn.md", "bugs/gvn/case.test", "bugs/gvn/after-pass.ll", "bugs/gvn/finding.json"];
    assert_eq!(links.as_array().unwrap()[1..], files);
    assert!(files.iter().all(|file| folder.root().join(file).is_file()));

    let elsewhere = tempfile::tempdir().unwrap();
    let mailed = elsewhere.path().join("mailed.html");
    fs::rename(page, &mailed).unwrap();
    browser.open(&mailed, "#finding-gvn");
    assert_eq!(
        browser.texts("#found h2"),
        ["5 new findings from 1,234 programs in 10 min, until 2023-11-14 22:23 UTC"]
    );
    assert_eq!(
        browser.texts(".overview tbody tr"),
        [
            "clang 2 optimiser 1 wrong-result 1 compiler-crash",
            "dxc 1 optimiser 1 wrong-result",
            "lavapipe-22 1 driver 1 wrong-result",
            "swiftshader 1 driver 1 wrong-result",
        ]
    );
    assert_eq!(browser.texts("#first b"), ["clang", "dxc", "swiftshader", "lavapipe-22", "dxc"]);
    browser.click("#waiting summary");
    assert_eq!(
        browser.texts("#waiting :is(.warning, li, p a)"),
        ["1 unexplained failure", "wrong-result dxc symptom a", "1 earlier finding"]
    );

    assert_eq!(browser.texts(".inputs :is(th, td)"), ["In", "Int32", "5, -6"]);
    assert_eq!(browser.texts(".values td[class]"), ["7", "9"]);
    assert_eq!(browser.texts(".grid .badge"), ["wrong-result", "ok"]);
    assert_eq!(browser.texts(".hlsl .type"), ["void", "uint"]);
    let listings = "[...document.querySelectorAll('.finding[open] [data-name] pre')].map((it) => it.textContent)";
    let case = folder.attachment("gvn", Attachment::Case).unwrap();
    assert_eq!(browser.eval(listings), json!(["My own words", case, "\nret void\n"]));
    browser.click("#finding-unroll summary");
    let draft = browser.eval(listings)[0].take();
    assert!(draft.as_str().unwrap().contains("needle in a comment"), "{draft}");
    assert_eq!(browser.texts(".diff span"), ["- uint x = abs(7u);", "+ uint x = 7u;"]);
    assert!(browser.texts(".commands pre")[0].contains("uint x = abs(7u);"));
    let html = fs::read_to_string(&mailed).unwrap();
    assert!(!html.contains(folder.root().file_name().unwrap().to_str().unwrap()));

    browser.resize(360);
    assert_eq!(browser.eval("document.documentElement.scrollWidth <= innerWidth"), true);

    // A mail program's preview runs no script.
    browser.reload_without_scripts();
    browser.click("#finding-crash summary");
    assert_eq!(browser.texts(".finding[open] h3")[0], "Reduced program");
}

#[test]
fn the_feature_map_says_what_never_ran_and_why() {
    let crash = |id, compiler, pattern: &str| Finding {
        verdict: Verdict::CompilerCrash,
        trigger: vec![pattern.into()],
        ..finding(id, compiler)
    };
    let (_directory, folder) = folder(&[
        crash("loop", "clang", "while * none *"),
        crash("matrix", "clang", "binary(^) bool matrix2x2 *"),
        crash("of-another", "dxc", "precise float scalar *"),
        Finding { status: Status::Fixed, ..crash("fixed", "clang", "precise float scalar *") },
    ]);
    let counts = [("binary(^)", 5, 4), ("binary(|)", 2, 0), ("compound(<)", 1, 0)];
    let blocked = [
        "do-while * * *",
        "precise * * *",
        "binary(^) bool matrix2x2 *",
        "binary(^) bool matrix2x2 loop",
        "binary(|) bool matrix2x2 *",
        "compound(<) * * *",
    ];
    let tally = CompilerTally {
        constructs: counts
            .map(|(name, compiled, executed)| (name.into(), Tally { compiled, executed }))
            .into(),
        blocked: blocked.map(String::from).into(),
        refused: vec!["several-bases * * *".into()],
        ..CompilerTally::default()
    };
    let sample =
        Sample { seconds: 10.0, blocks: [("clang".into(), 45_678)].into(), ..Sample::default() };
    let compilers = [("clang".into(), tally)].into();
    let hunt = HuntLog { compilers, samples: vec![sample], ..hunt("hunt", NIGHT) };
    folder.writer().unwrap().save_hunt(&hunt).unwrap();

    let browser = &mut Browser::start();
    browser.open(&write(&folder).unwrap().path, "#features");
    assert_eq!(browser.texts("figcaption")[1], "Basic blocks reached");
    assert_eq!(browser.texts(".legend")[1], "clang 45,678");
    for (gap, names) in [
        ("finding", "while do-while"),
        ("avoided", "precise"),
        ("only-compiled", "binary(|)"),
        ("refused", "several-bases"),
    ] {
        assert_eq!(browser.texts(&format!(".{gap}-gap dd")), [names]);
    }
    let untried = browser.texts(".not-generated-gap code");
    let names = ["switch", "compound(<)", "binary-with-scalar(&&)", "break-in(branch)"];
    assert_eq!(names.map(|name| untried.contains(&name.into())), [true, false, false, false]);

    browser.click(".avoided summary");
    assert_eq!(browser.texts(".avoided dd"), ["binary(^) bool matrix2x2 *"]);
    for (link, id) in [(".avoided a", "#finding-matrix"), (".finding-gap a", "#finding-loop")] {
        browser.click(link);
        assert_eq!(browser.eval("'#' + all('.finding[open]')[0].id"), id);
    }
}

#[test]
fn foreign_text_stays_text() {
    let text = format!("</noscript></pre></title>'\"&amp;#%{HOSTILE}");
    let id = "a\"'><img src=x> &q=#%41";
    let mut hostile = in_pass(id, &text, &text);
    (hostile.message, hostile.symptom, hostile.trigger) =
        (text.clone(), text.clone(), vec![text.clone()]);
    (hostile.stage, hostile.twin) = (Some(text.clone()), Some(text.clone()));
    (hostile.wrong_values, hostile.link) = (Vec::new(), Some("javascript:alert(1)".into()));
    let (_directory, folder) = folder(&[hostile.clone()]);
    add_waiting(&folder, id, &hostile, Purpose::Unexplained);
    add_input(&folder, id, "<img src=x>");
    fs::write(folder.path(id, Attachment::FrontEndIr), &text).unwrap();
    let compilers = [(text.clone(), CompilerTally::default())].into();
    folder.writer().unwrap().save_hunt(&HuntLog { compilers, ..hunt("hunt", NIGHT) }).unwrap();
    let (page, browser) = (write(&folder).unwrap().path, &mut Browser::start());

    browser.open(&page, "");
    browser.click(".overview a.badge");
    browser.click("#first a");
    let address = browser.eval("location.hash");
    browser.open(&page, address.as_str().unwrap());
    let seen = browser.eval(
        "[document.title, document.querySelectorAll('img, body script, [href^=javascript]').length,
          filters.culprit.value, all('.comment')[0].textContent,
          document.querySelector('[data-name=\"front-end.ll\"] pre').textContent,
          decodeURIComponent(all('.files a')[0].pathname)]",
    );
    let case = folder.path(id, Attachment::Case);
    assert_eq!(seen, json!(["hlslsmith: 1 finding", 0, text, format!("/* {text} */"), text, case]));

    let markup = "%3Cimg%20src%3Dx%3E";
    browser.open(&page, &format!("#finding-{markup}&culprit={markup}&q={markup}%&__proto__=1"));
    assert_eq!(browser.texts("#missing"), ["This page has no finding <img src=x>."]);
    let seen = browser.eval("[document.images.length, filters.culprit.value, filters.q.value]");
    assert_eq!(seen, json!([0, "<img src=x>", "<img src=x>%"]));
}
