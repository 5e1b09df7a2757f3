use super::*;
use crate::samples;
use crate::signature::Keys;
use crate::store::merge;

/// A fatal error in one place, which is one bug whatever its trigger.
fn crash(id: &str, trigger: &str) -> Finding {
    Finding {
        verdict: Verdict::CompilerCrash,
        symptom: "cannot select G_MEMSET".into(),
        trigger: vec![format!("intrinsic({trigger}) uint scalar *")],
        keys: Some(Keys { place: vec!["select".into()], ..Keys::default() }),
        message: trigger.into(),
        ..samples::finding(id, "clang")
    }
}

fn known(findings: &[Finding]) -> (tempfile::TempDir, KnownBugs) {
    let (directory, folder) = samples::folder(findings);
    (directory, KnownBugs::open(folder, "later".into()).unwrap())
}

fn submit(known: &KnownBugs, finding: Finding, source: &str) -> Recorded {
    let case =
        &Case::new(source, Default::default(), hlslsmith_hlsl::case::Pipeline::new(Vec::new()));
    let signature = &finding.signature();
    let attachments = [(Attachment::Case, case.to_test_file())].into();
    let evidence = Evidence { finding: Finding { hits: BTreeMap::new(), ..finding }, attachments };
    known
        .submit(Submission { signature, case, replaces: None, needs: None }, || Ok(Some(evidence)))
        .unwrap()
        .unwrap()
}

#[test]
fn every_case_that_differs_is_kept_once_however_many_there_are() {
    let (_directory, known) = known(&[crash("a", "abs")]);
    for round in 0..60 {
        let source = format!("// {}\n{}", round / 2, "// as long as the first case\n".repeat(4));
        assert!(!submit(&known, crash("b", "max"), &source).new);
    }
    let finding = known.folder.finding("a").unwrap();
    assert_eq!(
        (finding.variants.len(), finding.total_hits()),
        (30, crash("a", "abs").total_hits() + 60)
    );
    assert!(known.folder.attachment("a", Attachment::Variant(30)).unwrap().contains("// 29"));
}

#[test]
fn a_located_bug_is_known_under_any_tuning_flags() {
    let (_directory, known) = known(&[crash("a", "abs")]);
    let mut tuned = crash("b", "max");
    tuned.keys.as_mut().unwrap().flags.insert("-Zi".into());
    assert_eq!(submit(&known, tuned, "// tuned\n").finding.id, "a");
}

#[test]
fn a_plainer_case_takes_a_findings_place_unless_it_has_been_drafted_and_neither_is_lost() {
    for drafted in [false, true] {
        let (_directory, known) = known(&[crash("a", "abs")]);
        let (folder, writer) = (&known.folder, known.folder.writer().unwrap());
        writer.write(&writer.path("a", Attachment::Twin), "of the old case").unwrap();
        if drafted {
            writer.write(&writer.draft_path("a"), "a draft").unwrap();
        }
        drop(writer);
        submit(&known, crash("b", "max"), "// plain\n");
        let is_plain = |file| folder.attachment("a", file).unwrap().contains("// plain");
        assert_eq!([Attachment::Case, Attachment::Variant(1)].map(is_plain), [!drafted, drafted]);
        assert_eq!(folder.path("a", Attachment::Twin).exists(), drafted);
        assert_eq!(folder.finding("a").unwrap().total_hits(), crash("a", "abs").total_hits() + 1);
    }
}

#[test]
fn the_first_case_of_a_fixed_finding_does_not_replace_it_and_reopens_only_a_drivers() {
    for (blame, status) in [(Blame::Compiler, Status::Fixed), (Blame::Device, Status::BackAgain)] {
        let fixed = Finding { status: Status::Fixed, blame, ..crash("a", "abs") };
        let (_directory, known) = known(std::slice::from_ref(&fixed));
        let unreduced = Finding { reduced: false, blame, trigger: Vec::new(), ..crash("a", "abs") };
        assert!(!submit(&known, unreduced, "// long\n").new);
        let kept = known.folder.finding("a").unwrap();
        assert_eq!((kept.status, kept.trigger), (status, fixed.trigger));
        assert!(!known.folder.case("a").unwrap().source.contains("// long"));
    }
}

#[test]
fn a_merge_keeps_apart_what_its_source_did_and_keeps_the_case_of_what_it_joins() {
    let (_source, source) = samples::folder(&[crash("a", "abs"), crash("b", "max")]);
    let (_copy, copy) = samples::folder(&[]);
    assert_eq!(merge(&copy, &source).unwrap().added, 2);

    let (_other, other) = samples::folder(&[crash("c", "max")]);
    let (_ours, ours) = samples::folder(&[crash("a", "abs")]);
    assert_eq!([(); 2].map(|()| merge(&ours, &other).unwrap().joined), [1, 0]);
    assert_eq!(ours.finding("a").unwrap().variants.len(), 1);
    assert!(ours.attachment("a", Attachment::Variant(1)).unwrap().contains("/* max */"));
}
