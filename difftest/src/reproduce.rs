//! Whether a case shows a given failure, and the smallest case that does.

use std::sync::OnceLock;

use hlslsmith_harness::artifact::Stage;
use hlslsmith_harness::compiler::{Compiler, Target};
use hlslsmith_hlsl::case::{Case, ShaderStage};
use hlslsmith_reduce::{self as reduce, Goal, Judgement, Reduction};

use crate::compile::{compile, shader};
use crate::devices::Drivers;
use crate::effort::Effort;
use crate::failure::Failure;
use crate::locate::{EarlierStages, judge_stage};
use crate::runner::Runner;
use crate::test_case::{TestCase, front_end};
use crate::trial::Trial;
use crate::verdict::{Component, Verdict};
use crate::{Result, blame, flaky};

/// A failure, and the tools that it takes.
#[derive(Clone, Copy)]
pub struct Reproducer<'a> {
    pub runner: &'a Runner,
    pub compiler: &'a Compiler,
    pub failure: &'a Failure,
}

impl<'a> Reproducer<'a> {
    /// `None` if the runner lacks the compiler or the driver.
    pub fn new(runner: &'a Runner, failure: &'a Failure) -> Option<Self> {
        let has_driver = failure.driver.as_ref().is_none_or(|name| runner.driver(name).is_some());
        let compiler = runner.compiler(&failure.compiler).filter(|_| has_driver)?;
        Some(Self { runner, compiler, failure })
    }

    /// A trial in fresh processes that shows the failure, unless that is the stand-in header's.
    pub fn confirm(&self, test: &TestCase) -> Result<Option<Trial>> {
        let thorough = |compiler| {
            self.runner.trial(
                compiler,
                test,
                self.drivers(),
                self.earlier_stages(),
                Effort::Thorough,
            )
        };
        let shows = |trial: &Trial| self.failure.seen_in(trial).is_some();
        // A compile that is merely slow would be so on every try, and each takes seconds.
        let is_slow = || -> Result<bool> {
            Ok(self.failure.verdict == Verdict::CompilerHang
                && matches!(self.judge(&test.case)?, Judgement::Same(_)))
        };
        let attempt = || match Some(thorough(self.compiler)?).filter(shows) {
            None if !is_slow()? => Ok(None),
            answer => Ok(Some(answer)),
        };
        let Some(trial) = flaky::ever(attempt)?.flatten() else { return Ok(None) };
        if let Some(other) = self.other_build(self.failure) {
            let fails = |compiler| Ok(self.has_class(&thorough(compiler)?));
            if !flaky::only_first(|| fails(self.compiler), || fails(other))? {
                return Ok(None);
            }
        }
        let is_the_headers = self.failure.verdict.needs_execution()
            && self.compiler.silent_truncation(&shader(&test.case))?.is_some();
        Ok((!is_the_headers).then_some(trial))
    }

    /// A quick look, at the earliest artifact that shows the failure.
    pub fn judge(&self, case: &Case) -> Result<Judgement> {
        self.judge_with(case, Effort::Quick)
    }

    fn judge_with(&self, case: &Case, effort: Effort) -> Result<Judgement> {
        let trial = self.least_trial(self.compiler, case, effort)?;
        Ok(match self.failure.seen_in(&trial) {
            Some(seen)
                if !self.failure.place.is_empty() && seen.run.place != self.failure.place =>
            {
                Judgement::Other
            }
            Some(_) if self.has_moved(case)? || self.is_shared(self.failure, case)? => {
                Judgement::Other
            }
            Some(seen) => Judgement::Same(seen.mismatches.clone()),
            None if trial.runs().all(|run| run.verdict == Verdict::Ok) => Judgement::Passes,
            None => Judgement::Other,
        })
    }

    /// Candidates are tried several times if the failure shows on only some tries.
    pub fn reduce(
        &self,
        case: &Case,
        options: reduce::Options,
    ) -> Result<std::result::Result<Reduction, reduce::Error>> {
        let in_front_end = self.in_front_end_alone();
        let cheapest =
            Reproducer { failure: in_front_end.as_ref().unwrap_or(self.failure), ..*self };
        let is_stuck =
            self.failure.verdict == Verdict::CompilerHang && !self.failure.place.is_empty();
        if is_stuck && matches!(cheapest.judge_with(case, Effort::Glance)?, Judgement::Same(_)) {
            // A glance cannot tell a hang from a slow pass, so only a result that is checked is kept.
            let unsaved = reduce::Options { on_improvement: &|_| {}, ..options };
            let reduction = cheapest.reduce_with(case, unsaved, Effort::Glance)?;
            if let Ok(Reduction { case, .. }) = &reduction
                && matches!(cheapest.judge(case)?, Judgement::Same(_))
            {
                (options.on_improvement)(case);
                return Ok(reduction);
            }
        }
        cheapest.reduce_with(case, options, Effort::Quick)
    }

    fn reduce_with(
        &self,
        case: &Case,
        options: reduce::Options,
        effort: Effort,
    ) -> Result<std::result::Result<Reduction, reduce::Error>> {
        let trouble = OnceLock::new();
        let guard = self.guard(case)?;
        let guarded = |case: &Case| match (self.judge_with(case, effort)?, guard) {
            (Judgement::Same(_), Some(guard)) if !self.is_taken_by(guard, case)? => {
                Ok(Judgement::Other)
            }
            (judgement, _) => Ok(judgement),
        };
        let judge = |case: &Case| {
            guarded(case).unwrap_or_else(|error| {
                trouble.get_or_init(|| error);
                Judgement::Other
            })
        };
        let options = reduce::Options {
            slow_to_fail: matches!(
                self.failure.verdict,
                Verdict::CompilerHang | Verdict::ShaderHang
            ),
            should_stop: &|| trouble.get().is_some() || (options.should_stop)(),
            ..options
        };
        let runs = self.failure.takes_a_device();
        let goal = if runs { Goal::Execution } else { Goal::Compilation };
        let reduction = reduce_if_flaky_too(case, goal, &judge, options);
        trouble.into_inner().map_or(Ok(reduction), Err)
    }

    /// A hang of the front end, as a compile that stops there shows it. The whole compile would
    /// have to be followed by that one, and so wait out a second time limit.
    fn in_front_end_alone(&self) -> Option<Failure> {
        let is_its = (self.failure.verdict, self.failure.component)
            == (Verdict::CompilerHang, Some(Component::FrontEnd))
            && self.compiler.last_stage() != Stage::FrontEnd;
        is_its.then(|| Failure { early_stage: Some(Stage::FrontEnd), ..self.failure.clone() })
    }

    /// A compile that takes the case, and so must take every candidate, where our own front end
    /// cannot see to it that they stay valid. DXIL has the strictest validator.
    fn guard(&self, case: &Case) -> Result<Option<(&'a Compiler, Stage)>> {
        if case.flags.stage() == ShaderStage::Compute && front_end(case).is_ok() {
            return Ok(None);
        }
        let mut compilers: Vec<_> = self.runner.toolchain.compilers.iter().collect();
        compilers.sort_by_key(|it| (!it.kind().is_arbiter(), it.target() != Target::Dxil));
        let others = compilers.iter().filter(|it| it.name() != self.compiler.name());
        let whole = others.map(|&it| (it, it.last_stage()));
        let front = Some((self.compiler, self.compiler.stages()[0]));
        for guard in
            whole.chain(front.filter(|_| self.failure.component != Some(Component::FrontEnd)))
        {
            if self.is_taken_by(guard, case)? {
                return Ok(Some(guard));
            }
        }
        Ok(None)
    }

    fn is_taken_by(&self, (compiler, stage): (&Compiler, Stage), case: &Case) -> Result<bool> {
        let trial = compile(&self.runner.toolchain, compiler, case, stage, Effort::Quick)?;
        Ok(trial.is_validated())
    }

    /// The failure, with its contrast if there is a baseline and the other build lacks it.
    pub fn contrasted(&self, case: &Case) -> Result<Failure> {
        let baseline = self.runner.baseline.as_ref().filter(|_| self.failure.verdict.is_fault());
        let contrast = baseline.map(|baseline| baseline.contrast(&self.failure.compiler));
        let difference = Failure { contrast, ..self.failure.clone() };
        Ok(if self.is_shared(&difference, case)? { self.failure.clone() } else { difference })
    }

    /// With a baseline, only a difference between the two builds is looked for, and otherwise only
    /// a plain failure.
    pub fn is_looked_for(&self) -> bool {
        let baseline = self.runner.baseline.as_ref();
        self.failure.contrast == baseline.map(|baseline| baseline.contrast(&self.failure.compiler))
    }

    pub fn drivers(&self) -> Drivers<'a> {
        self.failure.driver.as_deref().map_or(Drivers::IfNeeded, Drivers::Named)
    }

    pub fn earlier_stages(&self) -> EarlierStages {
        if self.failure.early_stage.is_some() {
            EarlierStages::Always
        } else {
            EarlierStages::AfterAFault
        }
    }

    /// Whether a case that fails in this way does so for a fault of another component. It takes the
    /// one artifact that tells the two apart.
    fn has_moved(&self, case: &Case) -> Result<bool> {
        let (compiler, failure) = (self.compiler, self.failure);
        let shown_at = failure.early_stage.unwrap_or(compiler.last_stage());
        let Some(&before) = compiler.stages().iter().rfind(|&&stage| stage < shown_at) else {
            return Ok(false);
        };
        let (stage, must_fail) = match failure.component {
            Some(component) if component == shown_at.into() => (before, false),
            // A crash that is still in its place never needed the front end's invalid code.
            Some(Component::FrontEnd)
                if failure.verdict != Verdict::Rejected && failure.place.is_empty() =>
            {
                (Stage::FrontEnd, true)
            }
            _ => return Ok(false),
        };
        let test = match failure.takes_a_device() {
            true => TestCase::of_file(case.clone()),
            false => TestCase::recomputed(case.clone()),
        };
        let trial = judge_stage(&self.runner.toolchain, compiler, &test, stage, Effort::Quick)?;
        Ok(trial.faults().next().is_some() != must_fail)
    }

    /// With no more work than this kind of failure needs.
    fn least_trial(&self, compiler: &Compiler, case: &Case, effort: Effort) -> Result<Trial> {
        let stage = self.failure.early_stage.unwrap_or(compiler.last_stage());
        let mut trials = [compile(&self.runner.toolchain, compiler, case, stage, effort)?];
        if self.failure.takes_a_device() && trials[0].is_valid {
            let test = TestCase::of_file(case.clone());
            self.runner.devices().execute(&mut trials[0], &test, self.drivers(), effort)?;
            blame::assign(&mut trials, &test);
        }
        let [trial] = trials;
        Ok(trial)
    }

    fn is_shared(&self, difference: &Failure, case: &Case) -> Result<bool> {
        let Some(other) = self.other_build(difference) else { return Ok(false) };
        Ok(self.has_class(&self.least_trial(other, case, Effort::Quick)?))
    }

    /// `None` also without a baseline, where a difference is a failure like any other.
    fn other_build(&self, difference: &Failure) -> Option<&'a Compiler> {
        let contrast = self.runner.baseline.as_ref().and(difference.contrast.as_ref())?;
        self.runner.compiler(&contrast.other_build)
    }

    /// Whether a trial of any build has a failure of this class.
    pub fn has_class(&self, trial: &Trial) -> bool {
        let Failure { compiler, contrast, component, .. } = self.failure.clone();
        trial.faults().map(|seen| Failure::of(&seen.run)).any(|other| {
            let component = if other.is_the_compilers() && self.failure.is_the_compilers() {
                component
            } else {
                other.component
            };
            let as_ours = Failure {
                compiler: compiler.clone(),
                contrast: contrast.clone(),
                component,
                ..other
            };
            as_ours.class() == self.failure.class()
        })
    }
}

/// Most failures show every time, and the reduced case is the cheapest on which to check that.
fn reduce_if_flaky_too(
    case: &Case,
    goal: Goal,
    judge: reduce::Judge,
    options: reduce::Options,
) -> std::result::Result<Reduction, reduce::Error> {
    let patient = reduce::Options { tries: flaky::STEADY, ..options };
    let first = match reduce::reduce(case, goal, judge, &options) {
        Err(reduce::Error::DoesNotFail) => return reduce::reduce(case, goal, judge, &patient),
        first => first?,
    };
    let mut compiles = first.compiles;
    let fails_again = |_| {
        compiles += 1;
        matches!(judge(&first.case), Judgement::Same(_))
    };
    if (options.should_stop)() || (1..flaky::STEADY).all(fails_again) {
        return Ok(Reduction { compiles, ..first });
    }
    // A twin that passed may have done so by luck.
    let rare = Reduction { compiles: 0, twin: None, ..first.clone() };
    let second = reduce::reduce(&first.case, goal, judge, &patient).unwrap_or(rare);
    Ok(Reduction { compiles: compiles + second.compiles, ..second })
}
