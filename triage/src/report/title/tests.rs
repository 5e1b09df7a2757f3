use hlslsmith_difftest::{Blame, Component, TestCase, Verdict};
use hlslsmith_hlsl::case::{
    Binding, Buffer, Case, Flags, Format, Pipeline, Resource, ResourceKind,
};

use super::message::gist;
use super::titles;
use crate::samples::{HOSTILE, finding, folder};
use crate::signature::Keys;
use crate::store::{Attachment, Attachments, Finding, WrongValue};

/// `In` holds 1 and 0. What stands before a `|` goes before `main`.
fn test_file(code: &str) -> String {
    let (globals, body) = code.split_once(" | ").unwrap_or(("", code));
    let source = format!(
        "RWStructuredBuffer<uint> In : register(u0);\nRWStructuredBuffer<uint> Out : register(u1);\n\
         {globals}\n[numthreads(1, 1, 1)] void main() {{ {body} }}"
    );
    let resource = |(slot, name)| Resource {
        kind: ResourceKind::RWStructuredBuffer,
        binding: Binding::slot(slot),
        buffer: Buffer::of_words(name, Format::UInt32, &[1, 0]),
    };
    let pipeline = Pipeline::new([(0, "In"), (1, "Out")].map(resource).into());
    TestCase::of(Case::new(source, Flags::default(), pipeline)).case.to_test_file()
}

/// Each finding has its code, and its twin's if that is not empty.
fn titles_of(findings: &[(Finding, &str, &str)]) -> Vec<String> {
    let (_directory, folder) = folder(&[]);
    for &(ref finding, code, twin) in findings {
        let mut files = Attachments::from([(Attachment::Case, test_file(code))]);
        files.extend((!twin.is_empty()).then(|| (Attachment::Twin, test_file(twin))));
        folder.writer().unwrap().save(finding, &files).unwrap();
    }
    let findings: Vec<_> = findings.iter().map(|(finding, ..)| finding.clone()).collect();
    let titles = titles(&folder, &findings);
    findings.iter().map(|finding| titles[&finding.id].clone()).collect()
}

fn title(finding: Finding, code: &str, twin: &str) -> String {
    titles_of(&[(finding, code, twin)]).remove(0)
}

fn failing(verdict: Verdict, message: &str) -> Finding {
    let symptom = hlslsmith_difftest::symptom(message);
    Finding {
        verdict,
        message: message.into(),
        symptom,
        wrong_values: Vec::new(),
        keys: Some(Keys::default()),
        ..finding("a", "dxc")
    }
}

#[test]
fn a_title_names_what_the_fault_needs_and_not_the_loop_around_it() {
    for (code, subject) in [
        (
            "uint a = 0u; for (uint i = 0u; i < In[0]; i++) a = a + abs(In[1]); Out[0] = a;",
            "`a + abs(x)` on a `uint`",
        ),
        ("uint2x2 m = uint2x2(1u, 2u, 3u, 4u) % 3u; Out[0] = m[0][0];", "`uint2x2 % 3u`"),
        (
            "static uint a[2] = {1u, 2u}; | a[In[0]] = 3u; Out[0] = a[1];",
            "`a[x] = 3u` on a `static uint[2]`",
        ),
        (
            "struct S { uint a : 3; }; | S s = (S)3u; Out[0] = s.a;",
            "a cast of a `uint` to a struct with bit-fields",
        ),
        (
            "[branch] switch (In[0]) { case 1u: if (In[1]) break; Out[0] = 1u; }",
            "`break` in an `if` in a `[branch] switch`",
        ),
    ] {
        assert_eq!(title(finding("a", "dxc"), code, ""), format!("Wrong result for {subject}"));
    }
}

#[test]
fn what_the_twin_lacks_tells_most() {
    let code = "row_major uint2x2 m = uint2x2(1u, 2u, 3u, 4u); Out[0] = m[0][1]; Out[1] = countbits(In[0]);";
    for (twin, first) in [
        (code.replace("row_major", ""), "a `row_major uint2x2`"),
        (code.replace("countbits", ""), "`countbits(x)`"),
    ] {
        let title = title(finding("a", "dxc"), code, &twin);
        assert!(title.starts_with(&format!("Wrong result for {first}")), "{title}");
    }
}

#[test]
fn a_write_is_called_lost_only_if_the_values_are_those_without_it() {
    let code = "uint2x2 m = uint2x2(1u, 2u, 3u, 4u); ++m._m01; Out[0] = m[0][1];";
    for (actual, expected) in [
        ("2", "`++m._m01` on a `uint2x2` is lost"),
        ("4", "Wrong result for `++m._m01` on a `uint2x2`"),
    ] {
        let value =
            WrongValue { place: "Out[0]".into(), expected: "3".into(), actual: actual.into() };
        assert_eq!(
            title(Finding { wrong_values: vec![value], ..finding("a", "dxc") }, code, ""),
            expected
        );
    }
}

#[test]
fn the_measured_keys_say_where() {
    let names = |names: &[&str]| names.iter().map(|&name| name.into()).collect::<Vec<String>>();
    let crash = |message, assertion: &[&str]| {
        let stack = names(&["std::abort", "clang::spirv::Emitter::doCast"]);
        let keys =
            Some(Keys { place: [names(assertion), stack.clone()].concat(), ..Keys::default() });
        Finding { stack, keys, ..failing(Verdict::CompilerCrash, message) }
    };
    let keys = Keys {
        component: Some(Component::Optimiser),
        passes: names(&["InstCombinePass"]),
        ..Keys::default()
    };
    for (finding, start) in [
        (Finding { keys: Some(keys), ..finding("a", "clang") }, "InstCombine: wrong result for"),
        (Finding { blame: Blame::Device, ..finding("a", "clang") }, "lavapipe: wrong result for"),
        (crash("SIGSEGV", &[]), "Crash in `Emitter::doCast` compiling"),
        (
            crash("assert", &["llvm::Use::set", "V && \"null\""]),
            "Assertion `V` in `Use::set` compiling",
        ),
        (
            failing(Verdict::InvalidSpirv, "Expected int\n  %3 = OpISub %float %1 %2"),
            "Invalid `OpISub` for",
        ),
    ] {
        assert_eq!(title(finding, "Out[0] = -(In[0] / 4u);", ""), format!("{start} `-(x / 4u)`"));
    }
}

#[test]
fn a_message_keeps_its_names_and_loses_its_ids() {
    for (message, expected) in [
        (
            "'%8' defined with type 'i32' but expected 'i1'",
            "a value defined with type `i32` but expected `i1`",
        ),
        (
            "cannot decrement value of type 'uint2' (aka 'vector<uint, 2>')",
            "cannot decrement value of type `uint2`",
        ),
        (
            "Capability Linkage is not allowed by Vulkan 1.3\n  OpCapability Linkage",
            "Capability Linkage is not allowed by Vulkan 1.3",
        ),
        (
            "OpStore Pointer <id> '16[%16]' is not a logical pointer.",
            "OpStore Pointer is not a logical pointer",
        ),
        (
            "cannot select: %22:iid(s64) = G_UADDSAT %21:iid in InstructionSelect",
            "cannot select `G_UADDSAT` in InstructionSelect",
        ),
    ] {
        assert_eq!(gist(message).as_deref(), Some(expected));
    }
}

#[test]
fn no_two_titles_are_alike() {
    let code = "Out[0] = abs(In[0]);";
    let all = titles_of(&[
        (finding("a", "clang"), code, ""),
        (finding("b", "dxc"), code, ""),
        (finding("c", "dxc"), code, ""),
        (finding("d", "dxc"), "if (In[1]) Out[0] = abs(In[0]);", ""),
    ]);
    let ends = ["(clang)", "(dxc) (b)", "(dxc) (c)", "with an `if` (dxc)"];
    assert_eq!(all, ends.map(|end| format!("Wrong result for `abs(x)` on a `uint` {end}")));
}

#[test]
fn a_title_is_one_short_line_whatever_the_record_holds() {
    for text in [format!("{HOSTILE}\u{1b}[2J"), "é".repeat(5000)] {
        let hostile = Finding {
            stack: vec![text.clone()],
            blame: Blame::Device,
            ..failing(Verdict::DeviceCrash, &text)
        };
        let title = title(hostile, &text, "");
        assert!(title.chars().count() <= 220 && !title.contains(char::is_control), "{title}");
    }
}
