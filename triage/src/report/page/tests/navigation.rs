//! Links, filters, the address and the keyboard.

use serde_json::{Value, json};

use super::browser::Browser;
use super::*;

/// The findings in sight, the open one in brackets, and the address.
fn state(browser: &mut Browser) -> Value {
    browser.eval(
        "const name = (it) => (it.open ? `[${it.id}]` : it.id).replace('finding-', '');
         [all('.finding').map(name).join(' '), location.hash]",
    )
}

#[track_caller]
fn assert_reads(browser: &mut Browser, id: &str) {
    let seen = browser.eval(
        "const [program] = all('.finding[open] .hlsl');
         const { top } = program.getBoundingClientRect();
         [program.closest('.finding').id, top > 0 && top < innerHeight]",
    );
    assert_eq!(seen, json!([format!("finding-{id}"), true]));
}

#[test]
fn the_address_holds_the_filters_and_the_open_finding() {
    let (_directory, folder) = two_nights();
    let (page, browser) = (write(&folder).unwrap().path, &mut Browser::start());
    browser.open(&page, "");
    let start = json!(["gvn unroll driver old-driver earlier muted", ""]);
    assert_eq!(state(browser), start);

    browser.click(".overview a.compiler-crash");
    let filters = "culprit=clang&found=latest&component=optimiser&verdict=compiler-crash";
    let filtered = json!(["crash", format!("#findings&{filters}")]);
    assert_eq!(state(browser), filtered);
    browser.click("#finding-crash summary");
    let opened = state(browser);
    assert_eq!(opened[0], "[crash]");
    browser.go(-1);
    assert_eq!(state(browser), filtered);
    browser.go(-1);
    assert_eq!(state(browser), start);
    browser.go(2);
    assert_eq!(state(browser), opened);

    browser.open(&page, opened[1].as_str().unwrap());
    assert_eq!(state(browser), opened);
    assert_eq!(browser.eval("filters.culprit.value"), "clang");
    assert_reads(browser, "crash");

    // A card leads to its finding past any filter, and as often as it is clicked.
    for _ in 0..2 {
        browser.click("#first [href='#finding-unroll']");
        assert_reads(browser, "unroll");
        assert_eq!(state(browser)[1], "#finding-unroll");
    }

    for (fragment, id) in [("#finding-muted", "muted"), ("#finding-joined", "crash")] {
        browser.open(&page, fragment);
        assert_reads(browser, id);
    }
    browser.open(&page, "#compiler=dxc");
    assert_eq!(state(browser)[0], "unroll driver old-driver earlier");
    browser.open(&page, "#finding-gone&culprit=slang");
    assert_eq!(
        browser.texts("#missing, #empty"),
        ["This page has no finding gone.", "No finding matches."]
    );
    browser.click("#clear");
    browser.click(".group > button");
    assert_eq!(
        state(browser),
        json!(["gvn crash unroll driver old-driver earlier muted", "#findings"])
    );

    // Search takes several words, from the program and from the pass.
    browser.press("/");
    browser.type_text("NEEDLE loop-unr");
    assert_eq!(state(browser), json!(["unroll", "#findings&q=NEEDLE+loop-unr"]));
    browser.type_text(" gvn");
    assert_eq!(state(browser)[0], "");
    browser.go(-1);
    assert_eq!(state(browser)[1], "#findings");

    browser.press("/");
    browser.type_text("clang");
    for (key, id) in [("Enter", "gvn"), ("j", "crash"), ("j", "muted"), ("k", "crash")] {
        browser.press(key);
        assert_reads(browser, id);
    }
    browser.press("Escape");
    assert_eq!(state(browser), json!(["gvn crash muted", "#findings&q=clang"]));
    browser.press("Enter");
    assert_eq!(state(browser), json!(["gvn [crash] muted", "#finding-crash&q=clang"]));
}

#[test]
fn a_long_list_comes_in_parts_and_a_link_reaches_its_end() {
    let numbers = (0..120).map(|number| format!("{number:03}"));
    let findings: Vec<_> = numbers.map(|id| in_pass(&id, "dxc", &format!("pass-{id}"))).collect();
    let (_directory, folder) = folder(&findings);
    let (page, browser) = (write(&folder).unwrap().path, &mut Browser::start());
    browser.open(&page, "#finding-119");
    assert_reads(browser, "119");
    assert_eq!(browser.eval("all('.finding').length"), 101);
    browser.click("#more");
    assert_eq!(browser.eval("[all('.finding').length, all('#more').length]"), json!([120, 0]));
}
