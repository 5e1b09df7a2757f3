//! Cuts a dispatch down to one invocation, which takes no compiler.
//!
//! The result is only a candidate: it is evaluated afresh, and counts only if it fails as before.

use hlslsmith_hlsl::case::{Case, Mismatch, Pipeline};
use hlslsmith_oracle::hlsl::{Access, Options, Tracing, evaluate};
use regex::Regex;

use hlslsmith_difftest::{TestCase, front_end};
use hlslsmith_reduce::last_write;

/// One invocation, with the inputs of the one that wrote `wrong`, or else of the first.
pub(super) fn one_invocation(case: &Case, wrong: Option<&Mismatch>) -> Option<TestCase> {
    let (_, checked) = front_end(case).ok()?;
    let threads = checked.entry_point(&case.pipeline.entry)?.threads;
    let invocations = threads
        .into_iter()
        .chain(case.pipeline.group_count)
        .map(|n| n as usize)
        .try_fold(1, usize::checked_mul)
        .filter(|&count| count > 1)?;
    let options = Options { trace: Tracing::Full, ..Options::default() };
    let mut accesses = evaluate(&checked, &case.pipeline, &options).trace?.accesses;
    let failed = wrong.and_then(|wrong| last_write(&case.pipeline, &accesses, wrong));
    let failed = failed.map_or(0, |access| access.invocation);
    accesses.retain(|access| access.invocation == failed);

    let attribute = Regex::new(r"\[\s*(?i-u:numthreads)\s*\([^\]]*\]").expect("a valid pattern");
    let source = attribute.replace_all(&case.source, "[numthreads(1, 1, 1)]").into_owned();
    let pipeline = share_of(&case.pipeline, failed as usize, invocations, &accesses);
    let test = TestCase::recomputed(Case { source, pipeline, ..case.clone() });
    test.reference_run().is_some().then_some(test)
}

/// Cuts each buffer to the invocation's equal part of it, if it touches nothing else there.
fn share_of(
    whole: &Pipeline,
    invocation: usize,
    invocations: usize,
    accesses: &[Access],
) -> Pipeline {
    let mut pipeline = Pipeline { group_count: [1; 3], ..whole.clone() };
    for (index, resource) in pipeline.resources.iter_mut().enumerate() {
        let buffer = &mut resource.buffer;
        let unit =
            buffer.stride.map_or(buffer.format.size() * buffer.channels as usize, |it| it as usize);
        for bytes in &mut buffer.data {
            let size = bytes.len() / invocations;
            let share = invocation * size..(invocation + 1) * size;
            let mut touched = accesses.iter().filter(|access| access.resource == index);
            if bytes.len().is_multiple_of(unit * invocations)
                && touched.all(|access| share.contains(&(access.bytes.start as usize)))
            {
                *bytes = bytes[share].to_vec();
            }
        }
    }
    pipeline
}
