//! Small programs that would otherwise take all the stack, memory or time.

use super::{accepted, checked_with};
use crate::diagnostic::DiagnosticKind;

fn assert_beyond_limit(line: &str, cause: &str) {
    let error = checked_with(line, &[]).expect_err(cause);
    assert!(
        error.kind == DiagnosticKind::Unsupported && error.message.contains(cause),
        "{error:?}"
    );
}

fn chain(length: usize, link: impl Fn(usize, usize) -> String) -> String {
    (1..=length).map(|i| link(i, i - 1)).collect()
}

#[test]
fn huge_types_are_refused() {
    assert_beyond_limit("int a[4000000000][4000000000];", "components");
    let doubling = chain(40, |i, j| format!("struct S{i} {{ S{j} a; S{j} b; }};"));
    assert_beyond_limit(&format!("struct S0 {{}}; {doubling} @ ;"), "components");
    let deep = chain(1000, |i, j| format!("typedef T{j} T{i}[1];"));
    assert_beyond_limit(&format!("typedef int T0; {deep} @ ;"), "nested deeper");
}

#[test]
fn endless_templates_are_refused() {
    assert_beyond_limit("template <int N> struct S { S<N + 1> next; }; @ S<0> s;", "deeper");
    assert_beyond_limit("template <int N> void f() { f<N + 1>(); } @ f<0>();", "instances");
}

#[test]
fn long_chains_of_calls_are_refused() {
    let calls = chain(1000, |i, j| format!("void f{i}() {{ f{j}(); }}"));
    assert_beyond_limit(&format!("void f0() {{}} {calls} @ ;"), "calls nested");
}

#[test]
fn the_deepest_trees_that_parse_are_checked() {
    let depth = crate::parse::MAX_NESTING - 8;
    accepted(&format!("int x = 0; x = x{};", " + x".repeat(depth)), &[]);
    accepted(&format!("int x = {}1{};", "abs(".repeat(depth), ")".repeat(depth)), &[]);
    accepted(&format!("{}{}", "for (;;) {".repeat(depth / 2), "}".repeat(depth / 2)), &[]);
}
