//! Each candidate that still hangs costs a time limit, so these count them.

use super::*;

/// The reduction, and how many of its candidates hung.
fn reduced(
    case: &Case,
    slow_to_fail: bool,
    hangs: impl Fn(&str) -> bool + Sync,
) -> (Reduction, usize) {
    let count = AtomicUsize::new(0);
    let judge = crashes_if(|source| {
        count.fetch_add(hangs(source).into(), Relaxed);
        hangs(source)
    });
    let options = Options { slow_to_fail, ..Options::default() };
    (reduce(case, Goal::Compilation, &judge, &options).unwrap(), count.load(Relaxed))
}

fn ill_formed() -> Case {
    let source = SHADER.replace("n5++;", "n5++; float3 faulty9[3][0] = {{}, {}, {}};");
    Case { source, ..case(SHADER) }
}

#[test]
fn an_ill_formed_statement_is_reduced_with_one_hang() {
    let (reduction, hangs) = reduced(&ill_formed(), true, |it| it.contains("][0] = {"));
    assert_eq!(code(&reduction.case), "void main() { uint a[1][0] = {{}}; }");
    assert_eq!((hangs, reduction.validity), (1, Validity::Parsed));
    assert!(reduction.case.pipeline.resources.is_empty());
}

#[test]
fn an_ill_formed_statement_keeps_the_company_that_it_needs() {
    let needs = |it: &str| it.contains("][0] = {") && it.contains("while");
    let (reduction, _) = reduced(&ill_formed(), true, needs);
    let code = code(&reduction.case);
    assert!(code.contains("void main() {") && code.matches(';').count() <= 2, "{code}");
}

#[test]
fn a_valid_program_is_reduced_as_far_with_fewer_hangs() {
    let needs = |source: &str| source.contains("countbits(");
    let [(_, many), (slow, few)] = [false, true].map(|it| reduced(&case(SHADER), it, needs));
    assert!(code(&slow.case).starts_with("void main() { Out[0] = countbits("));
    assert!(few < many, "{few} against {many}");
}
