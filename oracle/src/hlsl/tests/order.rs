use super::*;

fn with_helpers(body: &str) -> Shader {
    shader(&format!("int x = 1, y = 2; int a[3] = {{ 0, 1, 2 }}; {body} Out[0] = x;")).with(
        "static int g = 5, h = 6;
         int bump() { return ++g; }
         int other() { return ++h; }
         int peek() { return g; }
         int maybe(bool writes) { if (writes) g = 0; return 1; }
         int local(int n) { int k = n; k++; return k; }
         int twice(inout int n) { n *= 2; return n; }
         int sum(int p, int q) { return p + q; }
         int emit() { Out[1] = 1; return 1; }
         void set(out int p, out int q) { p = 7; q = 8; }
         void add(int p, inout int q) { q += p; }
         void add_g(inout int p) { p += g; }
         void add_out(inout int p) { p += Out[1]; }",
    )
}

#[test]
fn unsequenced_conflicts_are_undefined() {
    for body in [
        "y = x + x++;",
        "y = x++ + x;",
        "x = x++;",
        "x += x++;",
        "a[x] = x++;",
        "y = sum(x++, x);",
        "y = min(x, x = 0);",
        "int2 v = int2(x++, x++);",
        "int b[2] = { bump(), bump() };",
        "y = g + bump();",
        "y = peek() * (1 + bump());",
        "g += bump();",
        "y = g + maybe(true);",
        "y = x + twice(x);",
        "y = x + (x + 1, x = 3);",
        "y = Out[1] + emit();",
    ] {
        with_helpers(body).is_undefined(Reason::Unsequenced);
    }
}

#[test]
fn side_effects_that_cannot_meet_are_defined() {
    for (body, x) in [
        ("x = x + y++;", 3),
        ("x = y = x + 4;", 5),
        ("x = bump() + other();", 13),
        ("x = peek() + g;", 10),
        ("x = g + maybe(false);", 6),
        ("x = local(x) + local(y);", 5),
        ("x = twice(x) + 1;", 3),
        ("g = bump() + 1; x = g;", 7),
        ("x = a[0]++ + a[y];", 2),
        ("y = (x++, x++);", 3),
        ("y = x++ && x++ ? x++ : 0;", 4),
        ("a[x++] += 1;", 2),
    ] {
        with_helpers(body).gives(&[x]);
    }
}

#[test]
fn out_arguments_must_not_alias() {
    with_helpers("set(x, x);").is_undefined(Reason::AliasedArguments);
    with_helpers("set(a[x], a[y - 1]);").is_undefined(Reason::AliasedArguments);
    with_helpers("set(a[x], a[y]); x = a[1] * 10 + a[2];").gives(&[78]);
    with_helpers("add(x, x);").gives(&[2]);
}

#[test]
fn a_callee_must_not_reach_its_argument_by_another_name() {
    with_helpers("add_g(g);").is_undefined(Reason::CalleeTouchesArgument);
    with_helpers("add_out(Out[1]);").is_undefined(Reason::CalleeTouchesArgument);
    with_helpers("add_g(h); x = h;").gives(&[11]);
}

#[test]
fn before_2021_an_operand_that_is_not_needed_may_be_evaluated() {
    let old = |body| with_helpers(body).flags(&["-HV", "2018"]);
    for body in ["y = In[0] && x++;", "y = In[1] || bump();", "y = In[1] ? 1 : WaveActiveSum(1);"] {
        assert_eq!(evaluate_case(&old(body).case()).status, Status::Unsupported, "{body}");
    }
    old("x = In[0] ? 1 / In[0] : 2;").is_undefined(Reason::DivisionByZero);
    old("x = In[0] ? In[3] : In[4];").gives(&[4]);
    old("y = In[1] && x++;").gives(&[2]);
}
