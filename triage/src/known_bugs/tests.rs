use super::*;
use crate::samples;
use crate::store::merge;

const FIRST: &str = "unable to legalize instruction G_FPEXT";
const SECOND: &str = "unable to legalize instruction G_SITOFP";

fn crash(id: &str, symptom: &str) -> Finding {
    let (verdict, symptom) = (Verdict::CompilerCrash, symptom.into());
    let trigger = vec!["intrinsic(abs) uint scalar *".into()];
    Finding { verdict, symptom, trigger, ..samples::finding(id, "clang") }
}

fn known_bugs(findings: &[Finding]) -> (tempfile::TempDir, KnownBugs) {
    let (directory, folder) = samples::folder(findings);
    (directory, KnownBugs::open(folder, "later".into()).unwrap())
}

fn case(known_bugs: &KnownBugs, source: &str) -> Case {
    Case { source: source.into(), ..known_bugs.folder.case("a").unwrap() }
}

#[test]
fn another_face_of_a_bug_is_counted_and_its_first_case_is_kept() {
    let (_directory, known_bugs) = known_bugs(&[crash("a", FIRST)]);
    for source in ["// first\n", "// second\n"] {
        let signature = crash("b", SECOND).signature();
        assert!(
            known_bugs.recognise(&signature, &case(&known_bugs, source), None).unwrap().is_some()
        );
    }
    let finding = known_bugs.folder.finding("a").unwrap();
    assert_eq!(Vec::from_iter(finding.variant_lines()), [crash("b", SECOND).signature_line()]);
    assert_eq!(finding.total_hits(), crash("a", FIRST).total_hits() + 2);
    assert!(
        known_bugs.folder.attachment("a", Attachment::Variant(1)).unwrap().contains("// first")
    );

    let unrelated = crash("c", "fatal signal");
    let signature = Finding { trigger: vec!["switch * none *".into()], ..unrelated }.signature();
    assert!(known_bugs.recognise(&signature, &case(&known_bugs, ""), None).unwrap().is_none());
}

#[test]
fn a_plainer_case_takes_a_findings_place_unless_it_has_been_drafted() {
    for (drafted, expected) in [(false, true), (true, false)] {
        let (_directory, known_bugs) = known_bugs(&[crash("a", FIRST)]);
        let writer = known_bugs.folder.writer().unwrap();
        writer.write(&writer.path("a", Attachment::Twin), "of the old case").unwrap();
        if drafted {
            writer.write(&writer.draft_path("a"), "a draft").unwrap();
        }
        drop(writer);
        let attachments =
            [(Attachment::Case, case(&known_bugs, "// plain\n").to_test_file())].into();
        let finding = Finding { hits: BTreeMap::new(), ..crash("b", FIRST) };
        known_bugs.improve("a", Evidence { finding, attachments }).unwrap();
        let folder = &known_bugs.folder;
        assert_eq!(folder.case("a").unwrap().source.contains("// plain"), expected);
        assert_eq!(folder.path("a", Attachment::Twin).exists(), !expected);
        assert_eq!(folder.finding("a").unwrap().hits, crash("a", FIRST).hits);
    }
}

#[test]
fn a_merge_keeps_apart_what_its_source_did_and_keeps_the_case_of_what_it_joins() {
    let (_source, source) = samples::folder(&[crash("a", FIRST), crash("b", SECOND)]);
    let (_copy, copy) = samples::folder(&[]);
    assert_eq!(merge(&copy, &source).unwrap().added, 2);

    let (_other, other) = samples::folder(&[crash("c", SECOND)]);
    let (_ours, ours) = samples::folder(&[crash("a", FIRST)]);
    assert_eq!([(); 2].map(|()| merge(&ours, &other).unwrap().joined), [1, 0]);
    assert_eq!(ours.finding("a").unwrap().variants.len(), 1);
    assert!(ours.path("a", Attachment::Variant(1)).exists());
}

#[test]
fn the_first_case_of_a_fixed_finding_does_not_replace_it_and_reopens_only_a_drivers() {
    for (blame, status) in [(Blame::Compiler, Status::Fixed), (Blame::Device, Status::BackAgain)] {
        let fixed = Finding { status: Status::Fixed, blame, ..crash("a", FIRST) };
        let (_directory, known_bugs) = known_bugs(std::slice::from_ref(&fixed));
        let attachments =
            [(Attachment::Case, case(&known_bugs, "// long\n").to_test_file())].into();
        let finding = Finding { reduced: false, blame, trigger: Vec::new(), ..crash("a", FIRST) };
        assert!(!known_bugs.record(Evidence { finding, attachments }, None).unwrap().new);
        let kept = known_bugs.folder.finding("a").unwrap();
        assert_eq!((kept.status, kept.trigger), (status, fixed.trigger));
        assert!(!known_bugs.folder.case("a").unwrap().source.contains("// long"));
    }
}

#[test]
fn a_merge_in_either_order_keeps_an_open_bug_apart_from_a_fixed_relative() {
    let pair = [crash("a", FIRST), Finding { status: Status::Fixed, ..crash("b", SECOND) }];
    for [ours, theirs] in [[0, 1], [1, 0]] {
        let [ours, theirs] = [ours, theirs].map(|index| samples::folder(&pair[index..=index]));
        assert_eq!(merge(&ours.1, &theirs.1).unwrap().added, 1);
    }
}
