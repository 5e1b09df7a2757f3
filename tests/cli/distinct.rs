//! Distinct bugs stay distinct, no case is lost, and a gate is green only when it has looked.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::*;

const HUNT: &str = "hunt --programs 1 --device cpu --compiler x --like";
const LINK: &str = "https://tracker.invalid/team/bugs/issues/1";

/// An expression of the inputs `a` and `b`, and the instruction that glslang makes of it.
#[rustfmt::skip]
const OPERATIONS: [(&str, &str); 8] = [
    ("a * b", "OpIMul"), ("a / b", "OpUDiv"), ("a % b", "OpUMod"), ("a << b", "OpShiftLeftLogical"),
    ("a >> b", "OpShiftRightLogical"), ("a | b", "OpBitwiseOr"), ("a ^ b", "OpBitwiseXor"), ("a & b", "OpBitwiseAnd"),
];

/// What a compiler does with a module that has `OP`. Faults of one verdict all give one message.
const FAULTS: [(&str, &str); 6] = [
    ("wrong-result", "edit 's/OP/OpISub/'"),
    ("invalid-spirv", "edit 's/OP/OpFMul/'"),
    ("compiler-crash", "kill -SEGV $$"),
    ("compiler-hang", "while :; do :; done"),
    ("rejected", "echo \"ERROR: source.hlsl:1: '' : no\" && exit 1"),
    (
        "shader-hang",
        "edit '/OP/,/OpStore/ s/OpStore.*/OpBranch %h %h = OpLabel & OpLoopMerge %e %h None OpBranch %h %e = OpLabel/'",
    ),
];

fn program(expression: &str) -> String {
    shader(&format!(
        "uint a = In[0] + 77u, b = 3u + (In[1] > 9u ? 2u : 0u);\n  Out[0] = {expression};"
    ))
}

fn with_switchable_compiler() -> Project {
    let project = Project::new();
    project.configure("[time_limits]\ncompile = '700ms'").wrapper(
        "x",
        "dxc",
        r#". "$0.behaviour""#,
    );
    project
}

/// Makes the compiler `x` do `action` with the modules that have one of `instructions`.
fn inject(project: &Project, instructions: &[&str], action: &str) {
    let line = |name: &&str| {
        format!(
            "if spirv-dis output.bin | grep -qw {name}; then {}; fi\n",
            action.replace("OP", name)
        )
    };
    project.write(
        "x.sh.behaviour",
        format!("compile || exit\n{}", instructions.iter().map(line).collect::<String>()),
    );
}

/// The exit status of a gate on one program.
fn gate(project: &Project, expression: &str, flags: &str) -> Option<i32> {
    project
        .write("a.hlsl", program(expression))
        .run(&format!("{HUNT} a.hlsl --fail-on-new {flags}"))
        .status
}

fn id_of(project: &Project, part: &str) -> String {
    let mut findings = project.findings("findings").into_iter();
    findings.find(|(_, finding)| finding["signature"].as_str().unwrap().contains(part)).unwrap().0
}

#[test]
fn distinct_faults_of_every_verdict_are_distinct_findings_in_either_order() {
    // A hang costs a time limit for each step of its reduction.
    let count = |verdict| if verdict == "compiler-hang" { 2 } else { 4 };
    let of_verdict = |(number, (verdict, action))| {
        OPERATIONS
            .into_iter()
            .cycle()
            .skip(3 * number)
            .take(count(verdict))
            .map(move |it| (verdict, action, it))
    };
    let faults: Vec<_> = FAULTS.into_iter().enumerate().flat_map(of_verdict).collect();
    assert_eq!(faults.len(), 22);
    let outcome = |order: Vec<_>| {
        let project = with_switchable_compiler();
        for (verdict, action, (expression, instruction)) in order {
            inject(&project, &[instruction], action);
            assert_eq!(gate(&project, expression, ""), Some(1), "{verdict} of {expression}");
        }
        let findings = project.findings("findings");
        assert!(
            findings.values().all(|finding| finding["reduced"] == true && finding["hits"] == 1)
        );
        let count =
            |verdict| findings.values().filter(|finding| finding["verdict"] == verdict).count();
        assert_eq!(FAULTS.map(|(verdict, _)| count(verdict)), [4, 4, 4, 2, 4, 4]);
        findings
            .into_values()
            .map(|finding| finding["signature"].to_string())
            .collect::<BTreeSet<_>>()
    };
    let [forwards, backwards] = std::thread::scope(|scope| {
        [faults.clone(), faults.iter().rev().copied().collect()]
            .map(|order| scope.spawn(|| outcome(order)))
            .map(|it| it.join().unwrap())
    });
    assert_eq!((forwards.len(), &forwards), (faults.len(), &backwards));
}

#[test]
fn a_scalar_fault_is_not_taken_for_a_known_fault_of_vectors() {
    let project = with_switchable_compiler();
    let vectors = "(uint2(a, b) * uint2(b, a)).y";
    project.write("x.sh.behaviour", "compile && edit 's/OpIMul %v/OpISub %v/'");
    assert_eq!([(); 2].map(|()| gate(&project, vectors, "")), [Some(1), Some(0)]);
    inject(&project, &["OpIMul"], FAULTS[0].1);
    assert_eq!(gate(&project, "a * b", "--no-reduce"), Some(1));
    assert_eq!(gate(&project, "a * b", ""), Some(1));
    assert_eq!(project.findings("findings").len(), 2);
    assert_eq!(gate(&project, "a * b", ""), Some(0));
}

#[test]
fn muting_and_mending_one_of_two_faults_that_look_alike_leaves_the_other() {
    let project = with_switchable_compiler();
    let action = "edit 's/OP/OpNot/'";
    inject(&project, &["OpBitCount"], action);
    gate(&project, "countbits(a)", "");
    let first = id_of(&project, "countbits");
    let muting = project.run(&format!("findings --mute {first} --link {LINK}")).exits(0);
    assert_mentions(&muting.stderr, &[&first, "wrote 1 entry"]);
    inject(&project, &["OpBitCount", "OpBitReverse"], action);
    assert_eq!(gate(&project, "reversebits(a)", ""), Some(1));
    inject(&project, &["OpBitReverse"], action);
    project.run("recheck").exits(0);
    let status = |part| project.findings("findings")[&id_of(&project, part)]["status"].clone();
    assert_eq!([status("countbits"), status("reversebits")], ["fixed", "new"]);
}

#[test]
fn a_program_with_two_faults_gives_both_whichever_is_known_or_muted() {
    let both = "Out[0] = In[0] * In[1];\n  Out[1] = reversebits(In[2]);";
    let project = with_switchable_compiler();
    project.write("x.sh.behaviour", "compile && edit 's/OpIMul/OpIAdd/; s/OpBitReverse/OpNot/'");
    project.write("both.hlsl", shader(both));
    gate(&project, "a * b", "--out known");
    project.run(&format!("findings known --mute-all --link {LINK} --mutes team.toml")).exits(0);
    for flags in ["fresh", "known", "muted --mutes team.toml"] {
        project.run(&format!("{HUNT} both.hlsl --fail-on-new --out {flags}")).exits(1);
        let findings = project.findings(flags.split(' ').next().unwrap());
        let second = findings.values().find(|it| it["signature"].to_string().contains("reverse"));
        assert_eq!((findings.len(), &second.unwrap()["status"]), (2, &json!("new")), "{flags}");
    }
}

#[test]
fn a_mute_hides_no_other_miscompile_of_its_construct_or_of_a_bare_copy() {
    let project = with_switchable_compiler();
    let faults = [
        ("Out[0] = countbits(In[0]);", "s/OpBitCount/OpCopyObject/"),
        ("Out[0] = countbits(In[0]);", "s/OpBitCount/OpNot/"),
        ("Out[1] = In[2];", "/OpStore/d"),
        ("Out[1] = In[2];", "s/ArrayStride 4/ArrayStride 8/"),
    ];
    for (body, edit) in faults {
        project.write("x.sh.behaviour", format!("compile && edit '{edit}'"));
        project.write("a.hlsl", shader(body)).run(&format!("{HUNT} a.hlsl --fail-on-new")).exits(1);
        project.run(&format!("findings --mute-all --link {LINK}")).exits(0);
    }
    assert_eq!(project.findings("findings").len(), faults.len());
}

#[test]
fn a_bug_of_an_earlier_build_does_not_vouch_for_this_one() {
    let project = with_switchable_compiler();
    inject(&project, &["OpIMul"], FAULTS[0].1);
    assert_eq!(
        [gate(&project, "a * b", ""), gate(&project, "a * b", "--no-reduce")],
        [Some(1), Some(0)]
    );
    project.write("x.txt", project.read("x.sh") + "# rebuilt\n").tool("install", "x.txt x.sh");
    inject(&project, &["OpIMul"], "edit 's/OP/OpUDiv/'");
    assert_eq!(gate(&project, "a * b", "--no-reduce"), Some(1));
    project.run("hunt --programs 0 --device cpu --compiler x").exits(0);
    assert_eq!(project.findings("findings").len(), 2);
}

#[test]
fn muting_takes_many_ids_or_all_and_a_second_link_is_not_lost() {
    let project = Project::new();
    project.old_folder("out");
    let all = project.run(&format!("findings out --mute-all --link {LINK}")).exits(0);
    assert_mentions(&all.stderr, &[&format!("{CRASH}: wrote"), &format!("not muted: {UNREDUCED}")]);
    project.run(&format!("findings out --mute {UNREDUCED} --link {LINK}")).refuses(&["reduced"]);
    project.run(&format!("findings out --mute {CRASH} {MISCOMPILE} --link {LINK}2")).exits(0);
    let findings = project.findings("out");
    assert_eq!(
        json!([findings[CRASH]["link"], findings[CRASH]["related"]]),
        json!([format!("{LINK}2"), [MISCOMPILE]])
    );
    assert_eq!(findings[UNREDUCED]["status"], "new");
    assert_eq!(
        project.run("findings out").stdout.lines().filter(|line| line.contains("muted")).count(),
        1
    );
}

#[test]
fn muting_all_into_a_new_file_lists_what_another_file_had_muted() {
    let project = Project::new();
    project.old_folder("out");
    for file in ["a.toml", "b.toml"] {
        project.run(&format!("findings out --mute-all --link {LINK} --mutes {file}")).exits(0);
    }
    assert_eq!(project.read("a.toml"), project.read("b.toml"));
}

#[test]
fn a_miscompile_that_comes_and_goes_or_whose_variant_is_unreadable_is_not_fixed() {
    let project = Project::new();
    let every_third = format!(
        r#"echo >>"$0.tries"; [ $(($(wc -l <"$0.tries") % 3)) = 0 ] && {{ {ALTERS_AN_INSTRUCTION}; exit; }}; compile"#
    );
    project
        .old_folder("out")
        .wrapper("wrong", "glslang", &every_third)
        .wrapper("crashy", "glslang", "compile");
    let variant = json!([{ "verdict": "compiler-crash", "symptom": "another", "trigger": [] }]);
    project.edit_finding("out", CRASH, |finding| finding["variants"] = variant);
    project.write(&format!("out/bugs/{CRASH}/variant-1.test"), "").run("recheck out").exits(0);
    let findings = project.findings("out");
    assert_eq!([&findings[MISCOMPILE]["status"], &findings[CRASH]["status"]], ["new", "new"]);
}

#[test]
fn a_truncated_case_is_replaced_at_the_next_sighting_and_is_not_new() {
    let project = with_switchable_compiler();
    inject(&project, &["OpIMul"], FAULTS[0].1);
    gate(&project, "a * b", "");
    let case = format!("findings/bugs/{}/case.test", id_of(&project, "binary(*)"));
    let whole = project.read(&case);
    project.write(&case, &whole[..40]);
    assert_eq!(gate(&project, "a * b", ""), Some(0));
    assert_eq!((project.read(&case), project.findings("findings").len()), (whole, 1));
}

#[test]
fn a_gate_is_not_green_with_failures_waiting_or_with_nothing_compared() {
    let project = with_switchable_compiler();
    inject(&project, &["OpIMul"], FAULTS[0].1);
    gate(&project, "a * b", "--no-reduce");
    let hunt = |flags: &str| -> Value {
        project
            .run(&format!("--json hunt --device cpu --compiler x --fail-on-new {flags}"))
            .exits(1)
            .record()
    };
    project.write("sound.hlsl", program("a + b"));
    let waiting = hunt("--like sound.hlsl --programs 1 --no-reduce");
    assert_eq!(json!([waiting["new"], waiting["unexplained"]]), json!([0, 1]));

    project.write("sound.hlsl", shader("Out[0] = In[0] / (In[1] - In[1]);"));
    let blind = hunt("--like sound.hlsl --programs 1 --out other");
    assert_mentions(&blind["doubts"].to_string(), &["only 0 of x's 1 programs"]);
}

#[test]
fn each_refused_operator_keeps_its_case() {
    let project = Project::new();
    for operation in ["m |= m", "m = m << m", "m = m < m"] {
        let body = format!(
            "uint2x2 m = uint2x2(In[0], In[1], In[2], In[3]);\n  {operation};\n  Out[0] = m[0][0];"
        );
        project
            .write("a.hlsl", shader(&body))
            .run("hunt --programs 1 --device cpu --compiler dxc --like a.hlsl")
            .exits(0);
    }
    let findings = project.findings("findings");
    assert_eq!(findings.len(), 3, "{findings:?}");
    assert!(
        findings.values().all(|finding| finding["related"].as_array().unwrap().len() == 2),
        "{findings:?}"
    );
}

#[test]
fn a_fault_in_the_operand_of_a_known_one_is_not_explained_by_it() {
    let project = with_switchable_compiler();
    project.write("x.sh.behaviour", "compile && edit 's/OpBitCount/OpNot/'");
    assert_eq!(gate(&project, "countbits(a)", ""), Some(1));
    inject(&project, &["OpIMul"], FAULTS[0].1);
    assert_eq!(gate(&project, "countbits(b * a) + reversebits(a)", "--no-reduce"), Some(1));
}

#[test]
fn a_failure_that_only_seemed_muted_is_new_once_it_is_reduced() {
    let project = with_switchable_compiler();
    project.write("x.sh.behaviour", "compile && edit 's/OpBitCount/OpNot/'");
    gate(&project, "countbits(a)", "");
    project.run(&format!("findings --mute-all --link {LINK}")).exits(0);
    project.write("x.sh.behaviour", "compile && edit 's/OpBitCount/OpBitReverse/'");
    project.write("a.hlsl", shader("Out[0] = countbits(In[0]);"));
    project.run(&format!("{HUNT} a.hlsl --no-reduce --out fresh")).exits(0);
    assert_eq!(gate(&project, "a", "--out fresh"), Some(1));
    let statuses: Vec<_> =
        project.findings("fresh").into_values().map(|it| it["status"].clone()).collect();
    assert_eq!(statuses, ["new"]);
}

#[test]
fn a_damaged_record_of_a_waiting_failure_keeps_the_gate_red() {
    let project = with_switchable_compiler();
    inject(&project, &[], "");
    assert_eq!(gate(&project, "a", ""), Some(0));
    std::fs::create_dir_all(project.path("findings/pending")).unwrap();
    project.write("findings/pending/cut.json", "{\"name\":");
    assert_eq!(gate(&project, "a", ""), Some(1));
}

#[test]
fn a_merge_mends_a_damaged_case_and_keeps_its_record() {
    let project = with_switchable_compiler();
    inject(&project, &["OpIMul"], FAULTS[0].1);
    gate(&project, "a * b", "");
    let id = id_of(&project, "binary(*)");
    project.run("merge findings --out all").exits(0);
    project.edit_finding("all", &id, |it| {
        (it["status"], it["link"]) = (json!("reported"), json!(LINK))
    });
    let case = |folder| format!("{folder}/bugs/{id}/case.test");
    project.write(&case("all"), "").run("merge findings --out all").exits(0);
    assert_eq!(project.findings("all")[&id]["link"], LINK);
    assert_eq!(project.read(&case("all")), project.read(&case("findings")));
}

#[test]
fn each_wrong_result_that_cannot_be_reduced_keeps_its_case() {
    let project = with_switchable_compiler();
    // The reducer prints its candidates from the tree, without the comment.
    project.write(
        "x.sh.behaviour",
        format!("grep -q here source.hlsl && {{ {ALTERS_AN_INSTRUCTION}; exit; }}; compile"),
    );
    for operands in ["In[0] * In[1]", "In[2] * In[3]"] {
        project.write("a.hlsl", shader(&format!("Out[0] = {operands}; // here")));
        project.run(&format!("{HUNT} a.hlsl")).exits(0);
    }
    assert_eq!(project.findings("findings").len(), 2);
}
