use super::*;
use crate::samples;

const FIRST: &str = "unable to legalize instruction G_FPEXT";
const SECOND: &str = "unable to legalize instruction G_SITOFP";

fn crash(id: &str, symptom: &str) -> Finding {
    let (verdict, symptom) = (Verdict::CompilerCrash, symptom.into());
    let trigger = vec!["intrinsic(abs) uint scalar *".into()];
    Finding { verdict, symptom, trigger, ..samples::finding(id, "clang") }
}

fn casebook(findings: &[Finding]) -> (tempfile::TempDir, Casebook) {
    let (directory, folder) = samples::folder(findings);
    (directory, Casebook::open(folder, "later".into()).unwrap())
}

fn case(casebook: &Casebook, source: &str) -> Case {
    Case { source: source.into(), ..casebook.folder.case("a").unwrap() }
}

#[test]
fn another_face_of_a_bug_is_counted_and_its_first_case_is_kept() {
    let (_directory, casebook) = casebook(&[crash("a", FIRST)]);
    for source in ["// first\n", "// second\n"] {
        let traits = crash("b", SECOND).traits();
        assert!(casebook.recognise(&traits, &case(&casebook, source), None).unwrap().is_some());
    }
    let finding = casebook.folder.finding("a").unwrap();
    assert_eq!(Vec::from_iter(finding.variant_signatures()), [crash("b", SECOND).signature()]);
    assert_eq!(finding.total_hits(), crash("a", FIRST).total_hits() + 2);
    assert!(casebook.folder.attachment("a", Attachment::Variant(1)).unwrap().contains("// first"));

    let unrelated = crash("c", "fatal signal");
    let traits = Finding { trigger: vec!["switch * none *".into()], ..unrelated }.traits();
    assert!(casebook.recognise(&traits, &case(&casebook, ""), None).unwrap().is_none());
}

#[test]
fn a_plainer_case_takes_a_findings_place_unless_it_has_been_drafted() {
    for (drafted, expected) in [(false, true), (true, false)] {
        let (_directory, casebook) = casebook(&[crash("a", FIRST)]);
        let writer = casebook.folder.writer().unwrap();
        writer.write(&writer.path("a", Attachment::Twin), "of the old case").unwrap();
        if drafted {
            writer.write(&writer.draft_path("a"), "a draft").unwrap();
        }
        drop(writer);
        let attachments = [(Attachment::Case, case(&casebook, "// plain\n").to_test_file())].into();
        let finding = Finding { hits: BTreeMap::new(), ..crash("b", FIRST) };
        casebook.improve("a", Dossier { finding, attachments }).unwrap();
        let folder = &casebook.folder;
        assert_eq!(folder.case("a").unwrap().source.contains("// plain"), expected);
        assert_eq!(folder.path("a", Attachment::Twin).exists(), !expected);
        assert_eq!(folder.finding("a").unwrap().hits, crash("a", FIRST).hits);
    }
}

#[test]
fn a_merge_keeps_apart_what_its_source_did_and_keeps_the_case_of_what_it_joins() {
    let (_source, source) = samples::folder(&[crash("a", FIRST), crash("b", SECOND)]);
    let (_copy, copy) = samples::folder(&[]);
    assert_eq!(copy.merge_from(&source).unwrap().added, 2);

    let (_other, other) = samples::folder(&[crash("c", SECOND)]);
    let (_ours, ours) = samples::folder(&[crash("a", FIRST)]);
    assert_eq!([(); 2].map(|()| ours.merge_from(&other).unwrap().joined), [1, 0]);
    assert_eq!(ours.finding("a").unwrap().variants.len(), 1);
    assert!(ours.path("a", Attachment::Variant(1)).exists());
}

#[test]
fn the_first_case_of_a_fixed_finding_does_not_replace_it_and_reopens_only_a_drivers() {
    for (blame, status) in [(Blame::Compiler, Status::Fixed), (Blame::Device, Status::BackAgain)] {
        let fixed = Finding { status: Status::Fixed, blame, ..crash("a", FIRST) };
        let (_directory, casebook) = casebook(std::slice::from_ref(&fixed));
        let attachments = [(Attachment::Case, case(&casebook, "// long\n").to_test_file())].into();
        let finding = Finding { reduced: false, blame, trigger: Vec::new(), ..crash("a", FIRST) };
        assert!(!casebook.record(Dossier { finding, attachments }, None).unwrap().new);
        let kept = casebook.folder.finding("a").unwrap();
        assert_eq!((kept.status, kept.trigger), (status, fixed.trigger));
        assert!(!casebook.folder.case("a").unwrap().source.contains("// long"));
    }
}

#[test]
fn a_merge_in_either_order_keeps_an_open_bug_apart_from_a_fixed_relative() {
    let pair = [crash("a", FIRST), Finding { status: Status::Fixed, ..crash("b", SECOND) }];
    for [ours, theirs] in [[0, 1], [1, 0]] {
        let [ours, theirs] = [ours, theirs].map(|index| samples::folder(&pair[index..=index]));
        assert_eq!(ours.1.merge_from(&theirs.1).unwrap().added, 1);
    }
}
