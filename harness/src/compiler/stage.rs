//! Which part of a compiler makes a result wrong.

use std::{collections::BTreeSet, fmt};

use serde::{Deserialize, Serialize};

use super::{CompileOptions, Compiler, Error, Kind, Outcome, Shader, Target, log::pattern};

/// What the caller makes of a module. One that is invalid, or does not run, is `CannotTell`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Judgement {
    Right,
    Wrong,
    CannotTell,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stage {
    /// DXC's result is wrong at `-Od` too.
    BeforeOptimisation,
    /// DXC's result is right just before this pass of its optimiser and wrong just after.
    Pass(String),
    /// clang's result is right when any one of these passes is disabled.
    RightWithout(Vec<String>),
    CannotTell,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::BeforeOptimisation => f.write_str("wrong before optimisation"),
            Self::Pass(pass) => write!(f, "made wrong by the pass {pass}"),
            Self::RightWithout(passes) => {
                write!(f, "right without the pass {}", passes.join(" or "))
            }
            Self::CannotTell => f.write_str("cannot tell"),
        }
    }
}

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

/// Judges the module that some extra flags give.
type Trial<'a> = &'a dyn Fn(&[&str]) -> Result<Judgement, Error>;

impl Compiler {
    /// Takes about ten compiles for DXC and a hundred for clang.
    pub fn find_stage(
        &self,
        shader: &Shader,
        judge: &dyn Fn(&[u32]) -> Judgement,
    ) -> Result<Stage, Error> {
        let compile = |flags: &[&str]| self.compile(shader, &CompileOptions::with_flags(flags));
        let wrong = match compile(&[])?.outcome {
            Outcome::Module(words) if judge(&words) == Judgement::Wrong => words,
            _ => return Ok(Stage::CannotTell),
        };
        let trial = |flags: &[&str]| {
            Ok(match compile(flags)?.outcome {
                Outcome::Module(words) if words == wrong => Judgement::Wrong,
                Outcome::Module(words) => judge(&words),
                _ => Judgement::CannotTell,
            })
        };
        match (self.kind(), self.target()) {
            (Kind::Dxc, Target::Spirv) => bisect_dxc(&trial),
            // Only for the list: a real limit blames the wrong pass, as the back end needs the rest.
            (Kind::Clang, _) => {
                disable_each(&compile(&["-mllvm", "-opt-bisect-limit=-1"])?.log, &trial)
            }
            _ => Ok(Stage::CannotTell),
        }
    }
}

fn bisect_dxc(trial: Trial) -> Result<Stage, Error> {
    match trial(&["-Od"])? {
        Judgement::Wrong => return Ok(Stage::BeforeOptimisation),
        Judgement::CannotTell => return Ok(Stage::CannotTell),
        Judgement::Right => {}
    }
    let passes: Vec<&str> = DXC_PASSES.split_whitespace().collect();
    let after = |last: usize| trial(&[&format!("-Oconfig=--{}", passes[..=last].join(",--"))]);
    let (mut right, mut wrong) = (0, passes.len() - 1);
    if after(right)? != Judgement::Right || after(wrong)? != Judgement::Wrong {
        return Ok(Stage::CannotTell);
    }
    while wrong - right > 1 {
        let middle = right.midpoint(wrong);
        match after(middle)? {
            Judgement::Right => right = middle,
            Judgement::Wrong => wrong = middle,
            Judgement::CannotTell => return Ok(Stage::CannotTell),
        }
    }
    Ok(Stage::Pass(passes[wrong].into()))
}

fn disable_each(listing: &str, trial: Trial) -> Result<Stage, Error> {
    let listed = pattern!(r"running pass \(\d+\) ([\w-]+) on ").captures_iter(listing);
    let passes: BTreeSet<&str> = listed.map(|line| line.extract::<1>().1[0]).collect();
    let mut guilty = Vec::new();
    for pass in passes {
        if trial(&["-mllvm", &format!("-opt-disable={pass}")])? == Judgement::Right {
            guilty.push(pass.into());
        }
    }
    Ok(if guilty.is_empty() { Stage::CannotTell } else { Stage::RightWithout(guilty) })
}
