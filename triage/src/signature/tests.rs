use hlslsmith_difftest::{Component, Verdict};

use super::*;
use crate::samples::features;

const SCALAR: &str = "binary(*) uint scalar *";
const MATRIX: &str = "binary(*) uint matrix2x2 *";

fn signature(verdict: Verdict, symptom: &str, trigger: &str, keys: Keys) -> Signature {
    let trigger = Some(Trigger::from_names(&[trigger.into()]));
    Signature {
        contrast: None,
        culprit: "x".into(),
        verdict,
        symptom: symptom.into(),
        trigger,
        keys: Some(keys),
    }
}

fn wrong(trigger: &str, keys: Keys) -> Signature {
    signature(Verdict::WrongResult, "wrong value", trigger, keys)
}

fn crash(symptom: &str, function: &str, trigger: &str) -> Signature {
    signature(
        Verdict::CompilerCrash,
        symptom,
        trigger,
        Keys { place: vec![function.into()], ..Keys::default() },
    )
}

#[test]
fn each_key_tells_two_bugs_apart() {
    let plain = Keys::default;
    let all = [
        wrong(SCALAR, plain()),
        wrong(MATRIX, plain()),
        wrong(SCALAR, Keys { component: Some(Component::FrontEnd), ..plain() }),
        wrong(SCALAR, Keys { passes: vec!["gvn".into()], ..plain() }),
        wrong(SCALAR, Keys { instructions: ["OpIAdd".into()].into(), ..plain() }),
        Signature { culprit: "y".into(), ..wrong(SCALAR, plain()) },
        crash("cannot select G_MEMSET", "select", SCALAR),
        crash("cannot select G_USUBSAT", "select", SCALAR),
        crash("cannot select G_MEMSET", "elsewhere", SCALAR),
    ];
    let mut index = SignatureIndex::default();
    all.iter().enumerate().for_each(|(position, it)| index.insert(it.clone(), position));
    for (position, one) in all.iter().enumerate() {
        assert_eq!(all.iter().filter(|other| same_bug(one, other)).count(), 1, "{one:?}");
        assert!(
            index.same_bugs(one).all(|&found| found == position)
                && index.same_bugs(one).next().is_some()
        );
    }
}

#[test]
fn a_fatal_error_in_one_place_is_one_bug_and_a_bare_signal_there_is_only_related() {
    let pair = |symptom| [SCALAR, MATRIX].map(|trigger| crash(symptom, "f", trigger));
    let [one, other] = pair("cannot select G_MEMSET");
    assert!(same_bug(&one, &other) && same_bug(&Signature { trigger: None, ..one }, &other));
    let signals = pair("fatal signal");
    assert!(!same_bug(&signals[0], &signals[1]));
    assert_eq!(groups(signals.into_iter().map(|it| likenesses(&it, "x", None))), [[0, 1]]);
}

#[test]
fn two_wrong_results_that_are_not_reduced_are_not_known_to_be_one() {
    let unreduced = Signature { trigger: None, ..wrong(SCALAR, Keys::default()) };
    assert!(!same_bug(&unreduced, &unreduced));
}

#[test]
fn a_signature_without_keys_matches_by_its_own_wording_and_trigger() {
    for (stored, today) in [
        ("binary operator _ over matrix type", "binary operator `>>` over matrix type"),
        ("no matching function for call to _", "no matching function for call to `mul`"),
        ("Expected bool: LogicalAnd/Or", "Expected bool: LogicalOr"),
        ("cannot increment/decrement value", "cannot decrement value"),
    ] {
        let old = Signature {
            keys: None,
            ..signature(Verdict::Rejected, stored, SCALAR, Keys::default())
        };
        let new = |trigger| signature(Verdict::Rejected, today, trigger, Keys::default());
        assert!(same_bug(&old, &new(SCALAR)) && same_bug(&old, &old), "{stored}");
        assert!(!same_bug(&old, &new(MATRIX)), "{stored}");
    }
}

#[test]
fn a_finding_that_is_like_two_groups_does_not_join_them() {
    let invalid = |message, trigger| {
        let keys = Keys { component: Some(Component::FrontEnd), ..Keys::default() };
        signature(Verdict::InvalidSpirv, message, trigger, keys)
    };
    let findings = [
        invalid("a", MATRIX),
        invalid("b", MATRIX),
        invalid("c", MATRIX),
        invalid("c", "intrinsic(or) uint scalar *"),
        invalid("d", "intrinsic(or) uint scalar *"),
    ];
    let groups = groups(findings.iter().map(|it| likenesses(it, "x", None)));
    assert!(groups[0] == [0, 1, 2], "{groups:?}");
}

#[test]
fn one_report_relates_findings_that_nothing_else_does() {
    let findings =
        ["f", "g", "h"].map(|function| crash(&format!("cannot select {function}"), function, ""));
    let reports = [Some("https://tracker.invalid/1"), None, Some("https://tracker.invalid/1")];
    let items = findings.into_iter().zip(reports).map(|(it, report)| likenesses(&it, "x", report));
    assert_eq!(groups(items), [vec![0, 2], vec![1]]);
}

#[test]
fn a_known_bug_accounts_for_a_failure_that_needs_its_trigger_and_no_other_operation() {
    const LOOP: &str = "for * none *";
    let with = |known: &Signature, more: &str| {
        let names = [known.trigger.as_ref().unwrap().names(), vec![more.into()]].concat();
        Signature { trigger: Some(Trigger::from_names(&names)), ..known.clone() }
    };
    let accounts =
        |known: &Signature, failure: &Signature| accounts_for(known, failure, &Trigger::default());
    let [scalar, matrix] = [SCALAR, MATRIX].map(|trigger| wrong(trigger, Keys::default()));
    assert!(accounts(&matrix, &with(&matrix, LOOP)));
    assert!(!accounts(&matrix, &with(&matrix, "intrinsic(transpose) uint matrix2x2 *")));
    assert!(!accounts(&matrix, &scalar) && !accounts(&scalar, &matrix));
    assert!(!accounts(&matrix, &with(&matrix, SCALAR)));
    // Any bug may need a plain multiplication, or a jump.
    let jump = wrong("break-in(loop) * none loop", Keys::default());
    assert!(!accounts(&jump, &with(&jump, LOOP)));
    assert!(!accounts(&scalar, &with(&scalar, LOOP)));
    let in_pass = Some(Keys { passes: vec!["gvn".into()], ..Keys::default() });
    assert!(!accounts(&matrix, &Signature { keys: in_pass, ..with(&matrix, LOOP) }));

    let refusal =
        |symptom, trigger| signature(Verdict::Rejected, symptom, trigger, Keys::default());
    let other_form = "binary-with-scalar(*) float wide-square loop";
    assert!(accounts(&refusal("no `*`", MATRIX), &refusal("no `*`", other_form)));
    assert!(!accounts(&refusal("no `*`", MATRIX), &refusal("no `*`", "binary(*) uint vector *")));
    assert!(!accounts(&refusal("no `*`", MATRIX), &refusal("no overload", other_form)));
}

#[test]
fn a_bug_is_suspected_in_more_types_the_more_its_failure_says() {
    const WIDE: &str =
        "float2x3 m = float2x3(1, 2, 3, 4, 5, 6); m[In[0]] = float3(5, 6, 7); Out[0] = m[0][0];";
    let is_suspected = |verdict, component, trigger: &str, body| {
        let keys = Keys { component: Some(component), ..Keys::default() };
        let known = signature(verdict, "words", trigger, keys);
        suspect(&known, &Signature { trigger: None, ..known.clone() }, &features(body)).is_some()
    };
    let ways = [Verdict::WrongResult, Verdict::InvalidIr, Verdict::Rejected];
    for (types, expected) in [
        ("float wide-oblong", [true, true, true]),
        ("int matrix2x2", [false, true, true]),
        ("bool matrix2x2", [false, false, true]),
        ("float vector", [false, false, false]),
    ] {
        let trigger = format!("write(run-time-index) {types} *");
        let found = ways.map(|it| is_suspected(it, Component::FrontEnd, &trigger, WIDE));
        assert_eq!(found, expected, "{types}");
    }
}

#[test]
fn what_is_taken_out_to_test_a_suspect_is_not_its_loop() {
    let held =
        features("uint x = 0u; for (uint i = 0u; i < In[0]; i++) { x = abs(x); } Out[0] = x;");
    let known =
        Signature { trigger: Some(Trigger::of(held.clone())), ..wrong(SCALAR, Keys::default()) };
    let rarest = suspect(&known, &known, &held).unwrap().rarest;
    assert_eq!(rarest, ["intrinsic(abs) uint scalar loop".parse().unwrap()]);
}

#[test]
fn ill_typed_code_is_put_down_to_its_construct_whichever_instruction_is_refused() {
    const IS_NAN: &str = "intrinsic(isnan) int scalar *";
    let invalid = |component, symptom, names: &[&str]| Signature {
        trigger: Some(names.iter().map(|name| name.parse().unwrap()).collect()),
        ..signature(Verdict::InvalidSpirv, symptom, "", Keys { component, ..Keys::default() })
    };
    let accounts = |component, names: &[&str]| {
        let known = invalid(Some(component), "bad IsNan", &[IS_NAN]);
        accounts_for(&known, &invalid(Some(component), "bad Phi", names), &Trigger::default())
    };
    assert!(accounts(Component::FrontEnd, &["intrinsic(isnan) uint scalar loop", "for * none *"]));
    assert!(!accounts(Component::FrontEnd, &["intrinsic(isnan) half scalar *"]));
    assert!(!accounts(Component::FrontEnd, &["intrinsic(isinf) int scalar *"]));
    assert!(!accounts(Component::BackEnd, &[IS_NAN]));
}

#[test]
fn a_pass_accounts_for_the_same_operators_in_another_width_and_for_no_others() {
    let of_pass = |pass: &str, names: &[&str]| Signature {
        trigger: Some(names.iter().map(|name| name.parse().unwrap()).collect()),
        ..wrong("", Keys { passes: vec![pass.into()], ..Keys::default() })
    };
    let known = of_pass("fold", &["unary(-) uint scalar *", "binary(/) uint scalar *"]);
    let accounts = |failure| accounts_for(&known, &failure, &Trigger::default());
    let wide = [
        "unary(-) uint64_t scalar *",
        "binary(/) uint scalar *",
        "convert-from(uint64_t) uint scalar *",
    ];
    assert!(accounts(of_pass("fold", &wide)) && !accounts(of_pass("gvn", &wide)));
    assert!(!accounts(of_pass("fold", &[wide[0], wide[1], SCALAR])));
}
