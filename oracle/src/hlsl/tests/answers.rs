use hlslsmith_hlsl::case::{Condition, Expectation};
use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_hlsl::syntax::visit::Visit;
use hlslsmith_hlsl::syntax::{Expr, NodeId};

use super::*;

#[test]
fn every_undefined_invocation_is_reported_at_once() {
    let evaluation = shader("int x = 6 / (t % 70); Out[t] = In[t == 5 ? 999 : x];")
        .threads(72)
        .groups(2)
        .evaluate();
    let Err(Stop::Undefined(faults)) = evaluation.outcome else { panic!("it is undefined") };
    let faults: Vec<_> = faults.iter().map(|fault| (fault.invocation, fault.reason)).collect();
    let zero = Reason::DivisionByZero;
    assert_eq!(faults, [(0, zero), (70, zero), (5, Reason::BufferOutOfBounds), (140, zero)]);
}

#[test]
fn budgets_end_a_run_and_iterations_are_summed() {
    let mut endless = shader("while (true) {}");
    endless.options.max_steps = 1000;
    assert_eq!(endless.evaluate().outcome, Err(Stop::OverBudget));

    let mut loops = shader("for (uint i = 0; i < t; i++) { do {} while (false); }").threads(4);
    assert_eq!(loops.evaluate().loop_iterations, 12);
    loops.options.max_loop_iterations = 11;
    assert_eq!(loops.evaluate().outcome, Err(Stop::OverBudget));
}

#[test]
fn deep_calls_and_huge_variables_are_refused() {
    let chain = (1..400).map(|n| format!("int f{n}() {{ return f{}(); }}", n - 1));
    let deep = expression("f399()")
        .with(&format!("int f0() {{ return 1; }} {}", chain.collect::<String>()));
    let huge = shader("int a[60000]; a[t] = 1;").threads(1024);
    for shader in [deep, huge] {
        assert_eq!(evaluate_case(&shader.case()).status, Status::Unsupported);
    }
}

#[test]
fn the_deepest_nesting_fits_the_native_stack() {
    for (open, close) in
        [("abs(", ")"), ("1 + (", ")"), ("In[", "]"), ("int2(", ", 0).x"), ("x += ", "")]
    {
        let nested = |inner: String| format!("{}{inner}{}", open.repeat(40), close.repeat(40));
        let function =
            |n| format!("int f{n}() {{ int x = 0; return {}; }}", nested(format!("f{}()", n - 1)));
        let functions: String = (1..20).map(function).collect();
        let deep = expression("f19()").with(&format!("int f0() {{ return 0; }} {functions}"));
        assert!(evaluate_case(&deep.case()).message.contains("nested over"), "{open}");
    }
}

#[test]
fn reliances_are_those_of_the_run() {
    use Reliance::*;
    for (body, expected) in [
        ("Out[0] = 1 << In[31];", None),
        ("Out[0] = 1 << In[32];", Some(ShiftCountMasked)),
        ("Out[0] = (int)0x7FFFFFFFu;", None),
        ("Out[0] = (int)0x80000000u;", Some(SignedConversionWraps)),
        ("Out[0] = true + In[1];", None),
        ("Out[0] = true + (bool)In[1];", Some(BoolArithmetic)),
        ("int2 v = (int2)(bool2)(int2(1, 2) < 2);", None),
        ("int2 v = int2(1, 2) < 2;", Some(ComparisonAsNumber)),
        ("int2x2 m = 1; m = m * m;", Some(ElementwiseMatrixOperator)),
        ("switch (In[1]) { case 0: Out[0] = 1; case 1: Out[1] = 1; }", None),
        ("switch (In[0]) { case 0: Out[0] = 1; case 1: Out[1] = 1; }", Some(SwitchAsInC)),
        ("int x = 0; bool b = In[0] && x++;", Some(ShortCircuit)),
        ("Out[0] = 0x7FFFFFFF > In[0];", None),
        ("Out[0] = 0xFFFFFFFF > In[1] * 1u;", Some(WidenedLiteral)),
        ("Out[0] = sizeof(1l);", Some(WidenedLiteral)),
        ("static int n; Out[0] = n;", Some(StaticsStartAtZero)),
    ] {
        assert_eq!(shader(body).evaluate().reliances, expected.into_iter().collect(), "{body}");
    }
}

fn node_of(program: &Program, text: &str) -> NodeId {
    struct Finder<'a>(&'a str, Option<NodeId>);
    impl Visit<'_> for Finder<'_> {
        fn expr(&mut self, expr: &Expr) {
            if expr.to_string() == self.0 {
                self.1 = Some(expr.node.id);
            }
            self.walk_expr(expr);
        }
    }
    let mut finder = Finder(text, None);
    finder.program(program);
    finder.1.expect(text)
}

#[test]
fn the_trace_tells_what_ran_and_with_which_values() {
    let mut traced = shader("float f = -In[3]; if (t > 5) f = 77; Out[t + 1] = f;").threads(2);
    traced.options.trace = crate::hlsl::Tracing::Full;
    let (program, trace) = (traced.program(), traced.evaluate().trace.unwrap());
    let seen = |text| trace.value(node_of(&program, text)).cloned();
    assert!(trace.reached(node_of(&program, "t > 5")) && !trace.reached(node_of(&program, "77")));
    assert_eq!(
        seen("-In[3]"),
        Some(Seen { components: vec![(Scalar::Int, 0xFFFF_FFFD)], constant: true })
    );
    assert_eq!(seen("t + 1"), Some(Seen { components: vec![(Scalar::Uint, 1)], constant: false }));
    let accesses: Vec<_> =
        trace.accesses.iter().map(|a| (a.invocation, a.resource, a.bytes.start, a.write)).collect();
    assert_eq!(accesses, [(0, 1, 12, false), (1, 1, 12, false), (0, 0, 4, true), (1, 0, 8, true)]);
}

#[test]
fn a_case_is_judged_against_its_expectation() {
    let judge = |shader: Shader, expects: bool| {
        let mut case = shader.case();
        if expects {
            let outputs = expression("3").evaluate().outcome.unwrap();
            case.expectation = Expectation::exact(&case.pipeline, &outputs);
        }
        let judgement = evaluate_case(&case);
        (judgement.status, judgement.line)
    };
    assert_eq!(judge(expression("1 + 2"), false), (Status::Computed, None));
    assert_eq!(judge(expression("1 + 2"), true), (Status::Agrees, None));
    assert_eq!(judge(expression("1 + 3"), true), (Status::Disagrees, None));
    assert_eq!(judge(expression("sqrt(10.0f)"), true), (Status::Agrees, None));
    assert_eq!(judge(expression("sqrt(17.0f)"), true), (Status::Disagrees, None));
    assert_eq!(judge(expression("sqrt(10.0f)"), false), (Status::Undefined, Some(4)));
    assert_eq!(judge(expression("3 / In[0]"), true), (Status::Undefined, Some(4)));
    assert_eq!(judge(expression("WaveActiveSum(1)").threads(8), true).0, Status::Undefined);
    assert_eq!(judge(expression("missing"), true), (Status::Error, Some(4)));
    let unbound = expression("B[0]").with("Buffer<int> B : register(t1, space3);");
    assert_eq!(judge(unbound, true), (Status::Error, Some(2)));
}

#[test]
fn an_approximation_disagrees_only_with_values_that_are_far_off() {
    let judge = |expected| {
        let mut case = expression("sqrt(2.0f) * 1000").case();
        let outputs = expression(expected).evaluate().outcome.unwrap();
        case.expectation = Expectation::exact(&case.pipeline, &outputs);
        evaluate_case(&case).status
    };
    assert_eq!(
        ["1414", "1415", "1500"].map(judge),
        [Status::Agrees, Status::Undefined, Status::Disagrees]
    );
}

#[test]
fn lit_annotations_do_not_change_the_answer() {
    let mut case = expression("1").case();
    case.expectation = Expectation::exact(&case.pipeline, &case.pipeline.initial_contents());
    case.annotations.unsupported.push(Condition::parse("DXC || Clang").unwrap());
    assert_eq!(evaluate_case(&case).status, Status::Disagrees);
}

#[test]
fn what_compilers_do_differently_has_no_answer() {
    let pushed = |read| {
        let shader = expression(read).with("struct S { float2x2 m; }; [[vk::push_constant]] S s;");
        let mut case = shader.case();
        case.pipeline.push_constants = [1f32, 2., 3., 4.].map(f32::to_le_bytes).concat();
        evaluate_case(&case).status
    };
    assert_eq!(pushed("s.m[1][0]"), Status::Computed);
    assert_eq!(pushed("s.m[0][1]"), Status::Undefined);
    expression("countbits((int16_t)In[7])").gives(&[3]);
    assert_eq!(
        evaluate_case(&expression("countbits((int16_t)-1)").case()).status,
        Status::Undefined
    );
}
