//! Which stage of a compiler is the first whose artifact is invalid or wrong.

use hlslsmith_harness::artifact::Stage;
use hlslsmith_harness::compiler::Compiler;
use hlslsmith_harness::toolchain::Toolchain;

use crate::Result;
use crate::compile::compile;
use crate::devices::{Devices, Drivers};
use crate::effort::Effort;
use crate::test_case::TestCase;
use crate::trial::Trial;
use crate::verdict::{Run, Verdict};

/// When a compiler's earlier artifacts are judged too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EarlierStages {
    Never,
    AfterAFault,
    /// LLVM IR that is invalid or wrong is a fault even where later stages happen to hide it.
    Always,
}

/// One stage's artifact, on the interpreter alone.
pub(crate) fn judge_stage(
    toolchain: &Toolchain,
    compiler: &Compiler,
    test: &TestCase,
    stage: Stage,
    effort: Effort,
) -> Result<Trial> {
    let mut trial = compile(toolchain, compiler, &test.case, stage, effort)?;
    Devices::INTERPRETER_ALONE.execute(&mut trial, test, Drivers::IfNeeded, effort)?;
    Ok(trial)
}

/// Gives the trial of a compiler's last artifact its component, and its earlier fault if it has one.
pub(crate) fn locate(
    toolchain: &Toolchain,
    compiler: &Compiler,
    trial: &mut Trial,
    test: &TestCase,
    earlier_stages: EarlierStages,
    effort: Effort,
) -> Result<()> {
    let own = trial.runs().find(|run| run.verdict.is_fault() && run.driver().is_none()).cloned();
    let (&last, earlier) = compiler.stages().split_last().expect("a compiler has a stage");
    let looks_anyway = earlier_stages == EarlierStages::Always
        && trial.accepted()
        && earlier.iter().any(|&stage| compiler.yields_llvm_ir(stage));
    if earlier_stages == EarlierStages::Never
        || trial.misbound.is_some()
        || !(own.is_some() || looks_anyway)
    {
        return Ok(());
    }
    // A stage is named only if its input is known to be sound. Only the front end's always is.
    let mut input: Option<Trial> = None;
    let component = |stage: Stage, input: &Option<Trial>, fault: &Run| {
        let takes_values = fault.verdict.needs_execution() || test.reference_run().is_some();
        let is_sound =
            |input: &Trial| if takes_values { input.is_right_on_cpu() } else { input.is_valid };
        (stage == Stage::FrontEnd || input.as_ref().is_some_and(is_sound)).then(|| stage.into())
    };
    for &stage in earlier {
        let mut link = judge_stage(toolchain, compiler, test, stage, effort)?;
        let Some(fault) = link.faults().next().map(|seen| seen.run.clone()) else {
            trial.was_right_earlier |= link.is_right_on_cpu();
            input = Some(link);
            continue;
        };
        if compiler.yields_llvm_ir(stage) && link.artifact.is_some() {
            link.component = component(stage, &input, &fault);
            (trial.component, trial.earlier_fault) = (link.component, Some(Box::new(link)));
        } else if own.is_some_and(|own| explains(&fault, &own)) {
            trial.component = component(stage, &input, &fault);
        }
        return Ok(());
    }
    trial.component = own.and_then(|own| component(last, &input, &own));
    trial.follows_right_ir = earlier.last().is_some_and(|&stage| compiler.yields_llvm_ir(stage))
        && input.is_some_and(|input| input.is_right_on_cpu());
    Ok(())
}

/// A compile that stops early is another compile, so its fault counts only if it is the same one.
fn explains(early: &Run, last: &Run) -> bool {
    // A bad value turns up in other instructions, and a type that breaks a rule of layout does not.
    let is_of_a_type = early.instruction.as_ref().is_some_and(|name| name.starts_with("OpType"));
    let may_spread = !is_of_a_type || early.instruction == last.instruction;
    // SPIR-V before legalisation is the very module that the optimiser is given. But if what was
    // invalid is gone in the end, it may have had no part in a wrong value.
    early.verdict == Verdict::InvalidSpirv && !last.verdict.needs_execution() && may_spread
        || early.verdict == last.verdict
            && (last.verdict.needs_execution() || early.symptom == last.symptom)
}
