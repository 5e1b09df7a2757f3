//! The judges here are fakes that see a fault in certain text, so the least case is known.

mod canonical;
mod hangs;

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hlslsmith_gen::{Profile, bytes_for_seed, generate};
use hlslsmith_hlsl::bare;
use hlslsmith_hlsl::case::Expectation;
use hlslsmith_hlsl::feature::{Construct, Feature, features};
use hlslsmith_hlsl::syntax::BinaryOp;
use hlslsmith_hlsl::{check, parse, print};
use hlslsmith_oracle::hlsl::{Status, evaluate_case};
use strum::IntoEnumIterator;

use super::*;

/// For the tests of the search, in which the passes are not at stake.
const SHORT: &str = "
RWStructuredBuffer<uint> Out : register(u0);
[numthreads(1, 1, 1)]
void main() {
  uint a = Out[0] & 7u;
  for (uint i = 0; i < 2u; i++) a += max(a, i * 3u);
  if (a > 1u) Out[1] = a ^ 5u;
  Out[2] = a;
}";

const SHADER: &str = "
RWStructuredBuffer<uint> In : register(u0);
RWStructuredBuffer<uint> Out : register(u1);
namespace space { typedef float3x4 Wide; }
struct Record7 { uint count; bool3 flags; uint table[5]; };
static uint total = 3u;

uint mix1(uint a, inout uint b, uint unused) {
  b ^= a >> 3u;
  if (a == 77u) return 1u;
  return max(a, b) + total;
}

[numthreads(8, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
  uint base = id.x * 4u;
  uint x1 = In[base], y2 = In[base + 1u] | 1u;
  Record7 r3 = {x1, x1 > 3u, true, y2 < 9u, 1u, 2u, 3u, 4u, y2};
  space::Wide m4 = (float3x4)(float)(x1 & 7u);
  uint n5 = 0u;
  [loop] while (n5 < 3u) {
    n5++;
    switch (y2 & 3u) {
    case 1u:
      r3.table[x1 % 5u] = mix1(x1, y2, n5);
      break;
    default:
      total += countbits(y2);
      continue;
    }
    m4[2] = m4[1].wzyx;
  }
  const bool3 both6 = and(r3.flags, bool3(true, x1 == 2u, false));
  Out[base] = r3.table[2] + total;
  Out[base + 1u] = (uint)transpose(m4)[3][2];
  Out[base + 2u] = both6.y ? x1 : y2;
  Out[base + 3u] = r3.count * 5u + (x1 / (y2 | 1u));
}";

fn case(source: &str) -> Case {
    let flags = bare::flags(source);
    let checked = check(&parse(source).unwrap(), flags.dialect()).unwrap();
    Case::new(source, flags, bare::pipeline_of(&checked, "main", 1).unwrap())
}

fn crashes_if(is_fatal: impl Fn(&str) -> bool + Sync) -> impl Fn(&Case) -> Judgement + Sync {
    move |case| if is_fatal(&case.source) { Judgement::Same(Vec::new()) } else { Judgement::Passes }
}

/// The judge of a compiler that reads `/` as `%`.
fn miscompiles(case: &Case) -> Judgement {
    let compiled = Case { source: case.source.replace(" / ", " % "), ..case.clone() };
    let Some(outputs) = evaluate_case(&compiled).outputs else { return Judgement::Other };
    let mismatches = case.expectation.compare(&case.pipeline, &outputs);
    if mismatches.is_empty() { Judgement::Passes } else { Judgement::Same(mismatches) }
}

fn reduced(source: &str, goal: Goal, judge: Judge) -> Reduction {
    reduce(&case(source), goal, judge, &Options::default()).unwrap()
}

/// All that follows the buffers, on one line.
fn code(case: &Case) -> String {
    let lines = case.source.lines().filter(|line| !line.contains("register") && !line.is_empty());
    lines.map(str::trim).collect::<Vec<_>>().join(" ").replace("[numthreads(1, 1, 1)] ", "")
}

#[test]
fn a_crash_keeps_what_it_needs_and_nothing_else() {
    let table: [(&[&str], &str); 6] = [
        (&["countbits("], "void main() { Out[0] = countbits(7u); }"),
        (
            &["transpose("],
            "void main() { uint2x2 m = transpose(uint2x2(1u, 2u, 3u, 4u)); Out[0] = m[0][0]; }",
        ),
        (&["and("], "void main() { Out[0] = and(1u, 1u); }"),
        (
            &["inout", "^="],
            "static void f(inout uint b) { b ^= 1u; } void main() { uint a = 7u; f(a); Out[0] = a; }",
        ),
        (
            &["switch", "continue"],
            "void main() { for (uint i = 0u; i < 3u; i++) { switch (3u) { default: Out[0] = 3u; continue; } } }",
        ),
        (
            &["struct", "bool"],
            "struct S { bool flags; uint table; }; void main() { S s = {true, 2u}; Out[0] = s.table; }",
        ),
    ];
    for (needed, expected) in table {
        let judge = crashes_if(|source| needed.iter().all(|text| source.contains(text)));
        let defined = |case: &Case| {
            let is_defined =
                matches!(evaluate_case(case).status, Status::Agrees | Status::Computed);
            assert!(is_defined, "{}", case.source);
            judge(case)
        };
        let reduction = reduced(SHADER, Goal::Compilation, &defined);
        assert_eq!(code(&reduction.case), expected);
        assert!(reduction.finished && reduction.compiles < 60, "{}", reduction.compiles);
    }
}

#[test]
fn a_wrong_result_comes_down_to_one_thread_and_one_element() {
    let Reduction { case, twin, validity, .. } = reduced(SHADER, Goal::Execution, &miscompiles);
    assert_eq!(validity, Validity::Defined);
    assert!(code(&case).starts_with("void main() { Out[0] = "), "{}", case.source);
    assert_eq!(case.pipeline.resources.len(), 1);
    assert_eq!(case.pipeline.resources[0].buffer.data[0].len(), 4);
    assert!(matches!(miscompiles(&case), Judgement::Same(it) if it.len() == 1));
    let twin = twin.unwrap();
    assert_eq!(twin.description, "passes with `+` in place of `/`");
    assert_eq!(twin.case.source, case.source.replace('/', "+"));
}

#[test]
fn a_template_that_plays_no_part_goes() {
    let helper = "template <typename T> static T top(T a, T b) { T c = max(a, b); return c; }";
    let source = helper.to_string() + &SHORT.replace("max(", "top<uint>(");
    let judge = crashes_if(|source| source.contains("max(") && source.contains("return"));
    let code = code(&reduced(&source, Goal::Compilation, &judge).case);
    assert!(code.starts_with("static ") && !code.contains('<'), "{code}");
}

#[test]
fn an_overload_that_plays_no_part_goes() {
    let helpers = "static uint top(float a) { return 2u; } static uint top(uint a, uint b) { return (a + 9u) / (b | 2u); }";
    let source = helpers.to_string() + &SHORT.replace("max(", "top(1.0f) + top(");
    let judge = |case: &Case| {
        if case.source.split("void main").next().is_some_and(|helpers| helpers.contains(" / ")) {
            miscompiles(case)
        } else {
            Judgement::Passes
        }
    };
    let reduced = code(&reduced(&source, Goal::Execution, &judge).case);
    assert_eq!(reduced.matches("static").count(), 1, "{reduced}");
}

#[test]
fn bases_widths_and_arrays_of_resources_go_unless_they_are_needed() {
    let source = "
        RWStructuredBuffer<uint> Out : register(u0);
        struct A { uint a; }; struct B { uint low : 12; uint high : 20; }; struct C : A, B { uint c; };
        RWStructuredBuffer<B> Data[3] : register(u1);
        static C make(uint x) { C c; c.a = x; c.low = 1u; c.high = 2u; c.c = 3u; return c; }
        [numthreads(4, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {
          C c = make(Data[NonUniformResourceIndex(id.x % 3u)][id.x].low);
          Out[id.x] = c.a + c.high;
        }";
    let table: [(&[&str], &[&str]); 3] = [
        (&["struct C", ".high"], &["struct A", "struct B", " : 20", "make"]),
        (&["A, B"], &["Data", " : 12"]),
        (&["<B> Data", ".low"], &["[3]", "NonUniform"]),
    ];
    for (needed, gone) in table {
        let judge = crashes_if(|source| needed.iter().all(|text| source.contains(text)));
        let Reduction { case, validity, .. } = reduced(source, Goal::Compilation, &judge);
        assert_eq!(validity, Validity::Defined);
        assert!(!gone.iter().any(|text| case.source.contains(text)), "{}", case.source);
    }
}

#[test]
fn an_atomic_that_only_carries_the_value_becomes_a_plain_store() {
    let source = SHORT.replace("Out[2] = a", "InterlockedAdd(Out[2], countbits(a))");
    let reduction = reduced(&source, Goal::Compilation, &crashes_if(|it| it.contains("max(")));
    assert!(code(&reduction.case).starts_with("void main() { Out[0] = max("));
}

#[test]
fn width_does_not_change_the_result() {
    let judge = crashes_if(|source| source.contains("max(") && source.contains("for"));
    let wide = reduce(
        &case(SHORT),
        Goal::Compilation,
        &judge,
        &Options { width: 3, ..Options::default() },
    );
    assert_eq!(wide.unwrap().case, reduced(SHORT, Goal::Compilation, &judge).case);
}

#[test]
fn another_fault_is_not_followed_and_no_text_is_judged_twice() {
    let seen = Mutex::new(Vec::new());
    let judge = |case: &Case| {
        let mut seen = seen.lock().unwrap();
        let compile = (case.source.clone(), case.flags.clone());
        assert!(!seen.contains(&compile), "{}", case.source);
        seen.push(compile);
        if case.source.contains("max(") { Judgement::Same(Vec::new()) } else { Judgement::Other }
    };
    let reduction = reduced(SHADER, Goal::Compilation, &judge);
    assert_eq!(code(&reduction.case), "void main() { Out[0] = max(8u, 7u); }");
    assert!(reduction.twin.is_none());
    assert_eq!(reduction.compiles, seen.lock().unwrap().len());
}

#[test]
fn retries_reduce_a_fault_that_shows_every_third_time() {
    let (calls, steady) = (AtomicUsize::new(0), crashes_if(|source| source.contains("max(")));
    let unsteady = |case: &Case| {
        if calls.fetch_add(1, Relaxed) % 3 == 2 { steady(case) } else { Judgement::Passes }
    };
    let options = Options { tries: 3, ..Options::default() };
    let reduction = reduce(&case(SHORT), Goal::Compilation, &unsteady, &options).unwrap();
    assert_eq!(reduction.case, reduced(SHORT, Goal::Compilation, &steady).case);
}

#[test]
fn stopping_early_gives_the_last_improvement() {
    let saved = Mutex::new(Vec::new());
    let options = Options {
        should_stop: &|| saved.lock().unwrap().len() == 2,
        on_improvement: &|case| saved.lock().unwrap().push(case.clone()),
        ..Options::default()
    };
    let reduction = reduce(&case(SHADER), Goal::Execution, &miscompiles, &options).unwrap();
    assert!(!reduction.finished);
    assert_eq!(reduction.case, saved.lock().unwrap()[1]);
}

#[test]
fn an_undefined_program_stays_well_typed_but_has_no_wrong_result() {
    let source = SHADER.replace("uint n5 = 0u", "uint n5");
    let reduction =
        reduced(&source, Goal::Compilation, &crashes_if(|it| it.contains("countbits(")));
    assert_eq!(reduction.validity, Validity::Typed);
    assert_eq!(reduction.case.expectation, Expectation::default());
    assert_eq!(code(&reduction.case), "void main() { Out[0] = countbits(1u); }");
    let refused = reduce(&case(&source), Goal::Execution, &miscompiles, &Options::default());
    assert!(matches!(refused, Err(Error::NeedsInterpreter(_))));
}

#[test]
fn what_we_cannot_parse_is_reduced_as_text() {
    let source = format!("interface Unknown {{ void f(); }};{SHADER}");
    let judge =
        crashes_if(|source| source.contains("interface") && source.contains("countbits(y2)"));
    let case = Case { source, ..case(SHADER) };
    let reduction = reduce(&case, Goal::Compilation, &judge, &Options::default()).unwrap();
    assert_eq!(reduction.validity, Validity::Text);
    let words: Vec<_> = reduction.case.source.split_whitespace().collect();
    assert_eq!(words, ["interface", "countbits(y2)"]);
}

#[test]
fn an_ill_formed_statement_that_the_fault_does_not_need_is_no_reason_to_reduce_as_text() {
    let source = SHADER.replace("n5++;", "n5++; undeclared = 1u;");
    let case = Case { source, ..case(SHADER) };
    let judge = crashes_if(|source| source.contains("countbits("));
    let reduction = reduce(&case, Goal::Compilation, &judge, &Options::default()).unwrap();
    assert_eq!(reduction.validity, Validity::Defined);
}

#[test]
fn only_the_flags_that_the_fault_needs_are_kept() {
    let mut case = case(SHORT);
    case.flags.arguments =
        ["-HV", "202x", "-Zpr", "-fvk-use-dx-layout", "-Od"].map(String::from).into();
    let judge = |case: &Case| match case.flags.has("-Zpr") && case.source.contains("max(") {
        true => Judgement::Same(Vec::new()),
        false => Judgement::Passes,
    };
    let reduction = reduce(&case, Goal::Compilation, &judge, &Options::default()).unwrap();
    assert_eq!(reduction.case.flags.arguments, ["-Zpr"]);
}

#[test]
fn a_swizzle_that_the_fault_does_not_need_becomes_subscripts() {
    let source = "RWStructuredBuffer<uint> Out : register(u0); [numthreads(1, 1, 1)] void main() {
        uint2x2 m = uint2x2(1u, 2u, 3u, 4u); m *= m; Out[0] = m[1].yx[0]; }";
    let judge =
        crashes_if(|it| it.contains("uint2x2") && it.contains("*=") && it.contains("= m[1]"));
    let code = code(&reduced(source, Goal::Compilation, &judge).case);
    assert!(code.contains("= m[1][") && !code.contains('.'), "{code}");
}

#[test]
fn the_case_must_fail_and_an_empty_shader_must_not() {
    for (fails, error) in [(false, Error::DoesNotFail), (true, Error::EmptyShaderFails)] {
        let result =
            reduce(&case(SHORT), Goal::Compilation, &crashes_if(|_| fails), &Options::default());
        assert_eq!(result.unwrap_err(), error);
    }
}

#[test]
fn any_construct_can_be_taken_out_with_the_rest_left_defined() {
    let constructs = |case: &Case| -> std::collections::BTreeSet<Construct> {
        let program = parse(&case.source).unwrap();
        let checked = check(&program, case.flags.dialect()).unwrap();
        features(&program, &checked).into_iter().map(|(_, it)| it.construct).collect()
    };
    let original = case(SHADER);
    let division = Construct::Binary(BinaryOp::Divide);
    for name in [
        "intrinsic(and)",
        "switch",
        "while",
        "loop-hint",
        "exported-helper",
        "exported-parameter(inout)",
        "static-global",
        "write(run-time-index)",
        "splat",
        "continue-in(switch-in-loop)",
    ] {
        let construct: Construct = name.parse().unwrap();
        let variant = without(&original, &|it: Feature| it.construct == construct).expect(name);
        let left = constructs(&variant);
        assert!(
            !left.contains(&construct) && left.contains(&division),
            "{name}: {}",
            variant.source
        );
        assert_eq!(evaluate_case(&variant).status, Status::Agrees, "{name}");
    }
    let no_matrices = without(&original, &|it: Feature| it.shape.is_matrix()).unwrap();
    assert!(!no_matrices.source.contains("m4") && no_matrices.source.contains("countbits"));
    assert_eq!(without(&original, &|it: Feature| it.construct == Construct::DoWhile), None);
}

#[test]
fn no_template_is_left_without_its_call() {
    let original = case(
        "RWStructuredBuffer<uint> Out : register(u0); template <typename T> T f(T a) { return a; }
        [numthreads(1, 1, 1)] void main() { Out[0] = f<uint>(Out[1]); }",
    );
    assert_eq!(without(&original, &|it: Feature| it.construct == Construct::Call), None);
}

/// The reducer refuses any candidate of which this is not true.
#[test]
fn generated_programs_parse_back_to_the_same_tree() {
    for (seed, profile) in (0..200).zip(Profile::iter().cycle()) {
        let program = generate(profile, &bytes_for_seed(seed, None)).program;
        let source = print(&program);
        assert!(parse(&source) == Ok(program), "{profile} seed {seed}:\n{source}");
    }
}
