//! The reducer finishes, ends at one form for one fault, and does not slip to another.

use super::*;

/// `body` in a shader whose inputs count up from 1.
fn shader(threads: u32, body: &str) -> Case {
    shader_after("", threads, body)
}

fn shader_after(declarations: &str, threads: u32, body: &str) -> Case {
    let mut case = case(&format!(
        "RWStructuredBuffer<uint> In : register(u0);
        RWStructuredBuffer<uint> Out : register(u1);
        {declarations}
        [numthreads({threads}, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {{ {body} }}"
    ));
    case.pipeline.resources[0].buffer.data = vec![(1..2000).flat_map(u32::to_le_bytes).collect()];
    case
}

fn features_of(case: &Case) -> Vec<Feature> {
    let program = parse(&case.source).unwrap();
    let checked = check(&program, case.flags.dialect()).unwrap();
    features(&program, &checked).into_iter().map(|(_, feature)| feature).collect()
}

/// The judge of a compiler that reads the first of each pair as the second.
fn misreads(pairs: &[(&str, &str)], case: &Case) -> Judgement {
    let source = pairs.iter().fold(case.source.clone(), |text, (a, b)| text.replace(a, b));
    let compiled = Case { source, ..case.clone() };
    let Some(outputs) = evaluate_case(&compiled).outputs else { return Judgement::Other };
    let mismatches = case.expectation.compare(&case.pipeline, &outputs);
    if mismatches.is_empty() { Judgement::Passes } else { Judgement::Same(mismatches) }
}

fn least(case: &Case, goal: Goal, judge: Judge) -> Case {
    reduce(case, goal, judge, &Options::default()).unwrap().case
}

fn words(case: &Case) -> usize {
    case.pipeline.resources.iter().map(|resource| resource.buffer.data[0].len() / 4).sum()
}

#[test]
fn control_flow_that_only_keeps_the_fault_alive_goes() {
    let body = "uint2x2 m = uint2x2(1u, 2u, 3u, 4u); if (m[1][1]) m = m % 31u; else return;";
    let judge = crashes_if(|it| it.contains("uint2x2") && it.contains('%'));
    let left = code(&least(&shader(1, body), Goal::Compilation, &judge));
    assert!(!left.contains("if"), "{left}");

    let body = "uint2 v = uint2(1u, 2u); v.y++; for (uint i = 0u; i < 2u; i += 1u) Out[0] = v[i];";
    let judge = |case: &Case| misreads(&[(".y++", ".y--")], case);
    let left = code(&least(&shader(1, body), Goal::Execution, &judge));
    assert_eq!(left, "void main() { uint2 v = uint2(1u, 2u); v.y++; Out[0] = v[1]; }");
}

#[test]
fn one_fault_in_different_programs_has_one_set_of_features() {
    let judge = |case: &Case| misreads(&[(" * ", " + "), (" *= ", " += ")], case);
    let reduced = |body| {
        let case = least(&shader(1, body), Goal::Execution, &judge);
        (std::collections::BTreeSet::from_iter(features_of(&case)), case.source)
    };
    let plainest = reduced("Out[0] = In[2] * In[4];");
    for body in [
        "int a = In[2]; a *= 7; Out[0] = a ^ 1;",
        "float3 v = float3(In[2], In[3], In[4]); v = -(v * v.zyx); Out[0] = (int)v.y;",
        "uint a = 3u, n = 0u; do { a *= In[4]; } while (++n < 2u); Out[0] = a;",
        "float a = In[3]; uint2 v = 0u; if (In[0] < 5u) v.y = 3u * a; Out[v.x] = v.y;",
    ] {
        let (features, source) = reduced(body);
        assert_eq!(features, plainest.0, "{source}");
    }
}

#[test]
fn a_loop_that_is_needed_has_one_spelling() {
    let judge =
        crashes_if(|it| it.contains("Out[") && (it.contains("for") || it.contains("while")));
    for body in [
        "uint n = 0u; while (n != 3u) { Out[0] = 1u; ++n; }",
        "uint n = 3u; do { Out[0] = 1u; } while (--n);",
        "for (int i = 4; i > 0; i -= 2) Out[0] = 1u;",
        "for (uint i = 0u; i < 3u; ++i) Out[0] = 1u;",
    ] {
        let left = code(&least(&shader(1, body), Goal::Compilation, &judge));
        assert_eq!(left, "void main() { for (uint i = 0u; i < 3u; i++) Out[0] = 1u; }");
    }
}

#[test]
fn a_statement_that_only_fills_a_branch_becomes_a_store() {
    let body = "uint2 v = 1u; if (In[0]) v.yx -= 1u; else v <<= 2u; Out[0] = v.x;";
    let judge =
        crashes_if(|it| it.contains("else") && !it.contains("{}") && !it.contains("{\n  }"));
    let left = code(&least(&shader(1, body), Goal::Compilation, &judge));
    assert!(!left.contains("uint") && left.matches("Out[").count() == 2, "{left}");
}

#[test]
fn a_broken_operator_is_not_swapped_for_another_broken_one() {
    let judge = |case: &Case| misreads(&[(" + ", " - "), (" * ", " / ")], case);
    let left = code(&least(&shader(1, "Out[0] = In[2] * In[4];"), Goal::Execution, &judge));
    assert_eq!(left, "void main() { Out[0] = 3u * 5u; }");
}

#[test]
fn invocations_that_must_differ_keep_only_their_own_inputs() {
    let mut case = shader(4, "Out[id.x] = In[id.x * 18u + 3u] / In[1473];");
    let judge = |case: &Case| {
        let out = case.pipeline.resources.iter().position(|it| it.buffer.name == "Out");
        let differ = evaluate_case(case).outputs.zip(out).is_some_and(|(outputs, out)| {
            let words = outputs.resources[out].data[0].as_chunks::<4>().0;
            words.len() > 1 && words[1] != [0; 4] && words[0] != words[1]
        });
        let reads_twice = case.source.matches("In[").count() == 2;
        if differ && reads_twice { Judgement::Same(Vec::new()) } else { Judgement::Passes }
    };
    case.pipeline.resources[1].buffer.data[0].fill(0);
    case.pipeline.resources[0].buffer.data[0][4 * 1473..][..4].copy_from_slice(&[1, 0, 0, 0]);
    let left = least(&case, Goal::Execution, &judge);
    assert!(
        words(&left) <= 9 && !left.source.contains('*'),
        "{} words: {}",
        words(&left),
        left.source
    );
}

#[test]
fn a_fault_in_a_template_is_reduced_and_keeps_its_call_if_it_has_one() {
    for call in ["uint unread = f<uint>(In[4]);", ""] {
        let original = case(&format!(
            "RWStructuredBuffer<uint> In : register(u0); RWStructuredBuffer<uint> Out : register(u1);
            template <typename T> T f(T a) {{ T b = a * 3u; uint c = a ? 8u : 9u; return b + c; }}
            [numthreads(1, 1, 1)] void main() {{ {call} Out[0] = In[1] / 7u; }}"
        ));
        let judge = crashes_if(|it| it.contains("template") && it.contains('?'));
        let left = least(&original, Goal::Compilation, &judge).source;
        assert!(!left.contains("/ 7u"), "{left}");
        assert_eq!(left.contains("<uint>("), !call.is_empty(), "{left}");
    }
}

#[test]
fn an_element_that_a_call_writes_moves_to_the_front() {
    let original = shader(1, "InterlockedAdd(Out[0], 1u, In[1500]);");
    let judge = crashes_if(|source| source.contains("Interlocked") && source.contains(", In["));
    let left = least(&original, Goal::Execution, &judge);
    assert!(left.source.contains(", In[0]"), "{}", left.source);
}

#[test]
fn a_case_that_runs_out_of_compiles_still_gets_small_buffers() {
    let stores: String = (0..40).map(|it| format!("Out[{it}] = ~In[{}];", 1500 + it)).collect();
    let judge = crashes_if(|source| source.matches("] = ~In[").count() == 40);
    let options = Options { max_compiles: 60, ..Options::default() };
    let left = reduce(&shader(1, &stores), Goal::Compilation, &judge, &options).unwrap();
    assert!(!left.finished && !left.case.source.contains("In[1500"), "{}", left.case.source);
}

#[test]
fn every_kind_of_buffer_shrinks_to_the_element_that_is_read() {
    for (declaration, load) in [
        ("Buffer<int4>", "Data[8u].y"),
        ("StructuredBuffer<uint4>", "Data.Load(9).y"),
        ("ByteAddressBuffer", "Data.Load(132)"),
    ] {
        let original = case(&format!(
            "RWStructuredBuffer<uint> Out : register(u0); {declaration} Data : register(t1);
            [numthreads(1, 1, 1)] void main() {{ Out[0] = {load}; }}"
        ));
        let judge = crashes_if(|source| source.contains("= Data"));
        let left = least(&original, Goal::Execution, &judge);
        assert_eq!(words(&left), 5, "{} words: {}", words(&left), left.source);
    }
}

#[test]
fn an_operation_whose_operands_have_become_constants_is_folded() {
    let body = "uint1x2 m = uint1x2(1u, 2u); m[In[0] & In[1]][In[0]] = 0u; Out[0] = m[0][0];";
    // As an optimiser may see that the row is the first, but not if it is a bare input.
    let judge = crashes_if(|it| {
        let is_first_row = it.contains(" & ") || it.contains("m[0u][") || it.contains("m[0][In");
        it.contains("uint1x2") && it.contains("][In[") && is_first_row
    });
    let left = code(&least(&shader(1, body), Goal::Compilation, &judge));
    assert!(!left.contains('&'), "{left}");
}

#[test]
fn a_negative_float_can_be_observed() {
    let body = "float1x2 m = transpose((float2x1)-2); Out[0] = (int)m[0][1];";
    let judge = |case: &Case| misreads(&[("(float2x1)", "(float2x1)(bool)")], case);
    let left = code(&least(&shader(1, body), Goal::Execution, &judge));
    assert!(!left.contains("transpose"), "{left}");
}

#[test]
fn a_fault_in_a_method_or_an_argument_has_the_form_that_it_has_alone() {
    let judge = |case: &Case| misreads(&[(" * ", " + ")], case);
    let reduced = |declarations, body| {
        code(&least(&shader_after(declarations, 1, body), Goal::Execution, &judge))
    };
    let inside = "struct S { uint a; static const uint k = 3u; void f(uint b) { a = b * k; } };";
    let outside = "struct S { uint a; uint f(uint b); }; uint S::f(uint b) { return a * b; }";
    for (declarations, body) in [
        (inside, "S s = {In[2]}; s.f(In[4]); Out[0] = s.a;"),
        (outside, "S s = {In[2]}; Out[0] = s.f(In[4]);"),
        ("", "InterlockedXor(Out[0], In[2] * In[4]);"),
    ] {
        let left = reduced(declarations, body);
        let statements = left.strip_prefix("void main() { Out[0] = ");
        assert!(statements.is_some_and(|it| it.matches(';').count() == 1), "{left}");
    }
}

#[test]
fn a_method_whose_parameter_is_needed_becomes_a_function() {
    let method = "struct S { uint a; void f(out uint b) { b = a; } };";
    let case = shader_after(method, 1, "S s = {In[2]}; uint b; s.f(b); Out[0] = b;");
    let judge = crashes_if(|it| it.contains("out uint") && it.matches("f(").count() > 1);
    let left = code(&least(&case, Goal::Compilation, &judge));
    assert!(!left.contains("struct"), "{left}");
}

#[test]
fn a_program_without_expected_values_gets_no_variable_that_initialises_itself() {
    let body = "uint a = In[0]; a = a * 33u; Out[0] = a; Out[1] = In[1] / (In[2] - In[2]);";
    let judge = crashes_if(|it| it.contains("a = a * "));
    let left = code(&least(&shader(1, body), Goal::Compilation, &judge));
    assert!(!left.contains("uint a = a"), "{left}");
}

#[test]
fn a_call_that_only_keeps_a_variable_alive_goes() {
    let declarations = "struct S { uint a; uint2 v; }; static uint f(S s) { return 1u; }";
    let case = shader_after(declarations, 1, "S s = {In[0], {In[1], In[2]}}; Out[0] = f(s);");
    let left = code(&least(&case, Goal::Compilation, &crashes_if(|it| it.contains("]}}"))));
    assert!(!left.contains("static"), "{left}");
}

#[test]
fn a_refused_statement_keeps_no_member_of_a_struct_that_is_gone() {
    let declarations = "struct S { uint a; uint f(); }; uint S::f() { return a; }";
    let mut case = shader_after(declarations, 1, "S s = {1u}; Out[0] = s.f();");
    case.source = case.source.replace("Out[0] =", "uint e[1][0] = {{}}; Out[0] =");
    let left = code(&least(&case, Goal::Compilation, &crashes_if(|it| it.contains("[0] = {"))));
    assert!(left.starts_with("void main()"), "{left}");
}
