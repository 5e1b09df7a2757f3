//! One build under several sets of flags, such as `dxc` and `dxc-Od`, which share most bugs.

use hlslsmith_harness::compiler::{Compiler, Target};
use hlslsmith_hlsl::case::Case;
use hlslsmith_reduce::Judgement;

use crate::Result;
use crate::failure::Failure;
use crate::reproduce::Reproducer;
use crate::verdict::Verdict;

/// The failure as one of the same build with the fewest flags, if the runner has that too.
pub fn with_fewest_flags(reproducer: Reproducer) -> Option<Failure> {
    let Reproducer { runner, compiler: own, failure } = reproducer;
    if runner.baseline.is_some() || !failure.is_the_compilers() {
        return None;
    }
    // Wrong results all look alike, and those of two targets share only the LLVM IR.
    let stage = failure.early_stage.unwrap_or(own.last_stage());
    let is_comparable = |other: &&Compiler| {
        other.identity() == own.identity()
            && (other.target() == own.target()
                || !failure.verdict.needs_execution()
                || own.yields_llvm_ir(stage))
    };
    let flags = |compiler: &Compiler| (compiler.target() != Target::Spirv, compiler.flags().len());
    let others = runner.toolchain.compilers.iter().filter(is_comparable);
    let plainest =
        others.filter(|other| flags(other) < flags(own)).min_by_key(|other| flags(other))?;
    let early_stage =
        Some(stage).filter(|&stage| own.yields_llvm_ir(stage) && stage != plainest.last_stage());
    // Only IR is judged at an early stage: a crash on the way there is one of the whole compile.
    let is_of_code = failure.verdict.needs_execution() || failure.verdict == Verdict::InvalidIr;
    let early_stage = early_stage.filter(|_| is_of_code);
    Some(Failure { compiler: plainest.name().into(), early_stage, ..failure.clone() })
}

/// [`with_fewest_flags`], if `case` fails there too.
pub fn shared_with_fewest_flags(reproducer: Reproducer, case: &Case) -> Result<Option<Failure>> {
    let failure = with_fewest_flags(reproducer);
    let Some(plain) = failure.as_ref().and_then(|it| Reproducer::new(reproducer.runner, it)) else {
        return Ok(None);
    };
    let judgement = plain.judge(case)?;
    let is_shared = match &judgement {
        // A program can hold two bugs, of which only one takes the flags.
        Judgement::Same(wrong) if !wrong.is_empty() => reproducer.judge(case)? == judgement,
        Judgement::Same(_) => true,
        _ => false,
    };
    Ok(failure.filter(|_| is_shared))
}
