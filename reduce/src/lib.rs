//! Shrinks a failing case to the least that fails in the same way. See `docs/reducer.md`.

mod drift;
mod edit;
mod flags;
mod frame;
mod ill_formed;
mod judging;
mod narrow;
mod nodes;
mod passes;
mod plain;
mod probe;
mod search;
mod specimen;
mod stage;
mod sweep;
#[cfg(test)]
mod tests;
mod text;
mod twin;
mod untyped;
mod without;

use hlslsmith_hlsl::case::{Case, Mismatch};

use ill_formed::Reduced;
use judging::Judging;
pub use passes::focus::last_write;
use search::Search;
use specimen::Specimen;
pub use without::without;

/// What the fault takes to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// A crash, a hang, invalid SPIR-V or a rejection: buffers play no part.
    Compilation,
    /// A wrong result, or a shader that hangs or crashes its device.
    Execution,
}

/// What became of one candidate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Judgement {
    /// The fault being reduced, with its mismatches if it is a wrong result.
    Same(Vec<Mismatch>),
    Passes,
    /// Another fault, or no answer.
    Other,
}

pub type Judge<'a> = &'a (dyn Fn(&Case) -> Judgement + Sync);

#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// How many candidates are judged at once. It changes the time taken and not the result.
    pub width: usize,
    /// How often a candidate is judged before it counts as free of the fault.
    pub tries: u32,
    /// Whether to look for a [`Twin`].
    pub twin: bool,
    /// Whether a candidate that has the fault costs a time limit, as with a hang. The search then
    /// takes few, large steps, at the price of more candidates that pass, and looks for no twin.
    pub slow_to_fail: bool,
    pub max_compiles: usize,
    pub should_stop: &'a (dyn Fn() -> bool + Sync),
    /// Is given each smaller case that fails.
    pub on_improvement: &'a (dyn Fn(&Case) + Sync),
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            width: 1,
            tries: 1,
            twin: true,
            slow_to_fail: false,
            max_compiles: 600,
            should_stop: &|| false,
            on_improvement: &|_| {},
        }
    }
}

/// What is known of the original, and so of every candidate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Validity {
    /// It has one right result, which the case expects.
    Defined,
    /// It passes the type checker.
    Typed,
    /// It parses, and our checker refuses it or lacks something that it has.
    Parsed,
    /// Nothing: it was reduced as text.
    Text,
}

#[derive(Clone, Debug)]
pub struct Reduction {
    pub case: Case,
    /// Calls of the judge.
    pub compiles: usize,
    /// False if it was stopped or ran out of compiles.
    pub finished: bool,
    pub validity: Validity,
    pub twin: Option<Twin>,
}

/// A case that passes and differs from the reduced one in a single respect.
#[derive(Clone, Debug)]
pub struct Twin {
    pub case: Case,
    /// Such as "passes with `uint` in place of `bool`".
    pub description: String,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the case does not show the fault, so there is nothing to reduce")]
    DoesNotFail,
    #[error("an empty shader fails in the same way: look at the compiler's set-up and flags")]
    EmptyShaderFails,
    #[error("reducing a fault at run time takes expected values, and there are none: {0}")]
    NeedsInterpreter(String),
}

/// The smallest case found that `judge` takes for the same fault as `case`.
pub fn reduce(
    case: &Case,
    goal: Goal,
    judge: Judge,
    options: &Options,
) -> Result<Reduction, Error> {
    let mut judging = Judging::new(goal, judge, options);
    match Specimen::read(case, goal) {
        Ok(mut specimen) => {
            if let Judgement::Same(mismatches) = judging.judge(&specimen.case) {
                specimen.mismatches = mismatches;
                return reduce_tree(specimen, judging);
            }
        }
        Err(why) if goal == Goal::Execution => return Err(Error::NeedsInterpreter(why)),
        Err(_) => {}
    }
    if goal == Goal::Execution {
        return Err(Error::DoesNotFail);
    }
    let (case, validity) = match ill_formed::reduce(case, &mut judging)? {
        Some(Reduced::Mended(specimen)) => return reduce_tree(*specimen, judging),
        Some(Reduced::IllFormed(case)) => (*case, Validity::Parsed),
        // The fault may lie in something that the tree does not keep, such as a macro.
        None if matches!(judging.judge(case), Judgement::Same(_)) => {
            match text::mended(case, &mut judging) {
                Some(specimen) => return reduce_tree(specimen, judging),
                None => (text::reduce(case, &mut judging)?, Validity::Text),
            }
        }
        None => return Err(Error::DoesNotFail),
    };
    let (compiles, finished) = (judging.compiles(), !judging.was_cut_short());
    Ok(Reduction { case, compiles, finished, validity, twin: None })
}

fn reduce_tree(specimen: Specimen, mut judging: Judging) -> Result<Reduction, Error> {
    // First, or the search could slip to a bug that needs them.
    let specimen = flags::drop_tuning(specimen, &mut judging);
    let mut best = Search::new(specimen, &mut judging).run();
    if let Some(compute) = stage::as_compute(&best, &mut judging) {
        best = Search::new(compute, &mut judging).run();
    }
    let finished = !judging.was_cut_short();
    if best.is_empty() {
        return Err(Error::EmptyShaderFails);
    }
    let best = flags::drop_needless(best, &mut judging);
    let wants_twin = judging.options.twin && !judging.options.slow_to_fail;
    let twin = if wants_twin { twin::find(&best, &mut judging) } else { None };
    let validity = if best.trace.is_some() { Validity::Defined } else { Validity::Typed };
    Ok(Reduction { case: best.into_case(), compiles: judging.compiles(), finished, validity, twin })
}
