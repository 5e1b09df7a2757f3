//! Finds the pass of spirv-opt that makes a result wrong.

use crate::compiler::{
    compilation::Error,
    pass_search::{Correctness, PassSearch, Trial},
};

/// The optimiser's recipe for performance. If a release has another, the whole of this one does not
/// give the wrong result, and no pass is named.
const DXC_PASSES: &str = "
    wrap-opkill eliminate-dead-branches merge-return inline-entry-points-exhaustive
    eliminate-dead-functions eliminate-dead-code-aggressive private-to-local
    eliminate-local-single-block eliminate-local-single-store eliminate-dead-code-aggressive
    scalar-replacement=100 convert-local-access-chains eliminate-local-single-block
    eliminate-local-single-store eliminate-dead-code-aggressive ssa-rewrite
    eliminate-dead-code-aggressive ccp eliminate-dead-code-aggressive loop-unroll
    eliminate-dead-branches redundancy-elimination combine-access-chains simplify-instructions
    scalar-replacement=100 convert-local-access-chains eliminate-local-single-block
    eliminate-local-single-store eliminate-dead-code-aggressive ssa-rewrite
    eliminate-dead-code-aggressive vector-dce eliminate-dead-inserts eliminate-dead-branches
    simplify-instructions if-conversion copy-propagate-arrays reduce-load-size
    eliminate-dead-code-aggressive merge-blocks redundancy-elimination eliminate-dead-branches
    merge-blocks simplify-instructions";

pub(super) fn bisect(trial: Trial) -> Result<PassSearch, Error> {
    match trial(&["-Od"])? {
        Correctness::Wrong => return Ok(PassSearch::BeforeOptimisation),
        Correctness::CannotTell => return Ok(PassSearch::CannotTell),
        Correctness::Right => {}
    }
    let passes: Vec<&str> = DXC_PASSES.split_whitespace().collect();
    let after = |last: usize| trial(&[&format!("-Oconfig=--{}", passes[..=last].join(",--"))]);
    let (mut right, mut wrong) = (0, passes.len() - 1);
    if after(right)? != Correctness::Right || after(wrong)? != Correctness::Wrong {
        return Ok(PassSearch::CannotTell);
    }
    while wrong - right > 1 {
        let middle = right.midpoint(wrong);
        match after(middle)? {
            Correctness::Right => right = middle,
            Correctness::Wrong => wrong = middle,
            Correctness::CannotTell => return Ok(PassSearch::CannotTell),
        }
    }
    Ok(PassSearch::Pass(passes[wrong].into()))
}
