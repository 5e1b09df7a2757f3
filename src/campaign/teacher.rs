//! What steering is told of programs and their failures.

use hlslsmith_difftest::{Component, Failure, TestCase, Trial, Verdict};
use hlslsmith_harness::artifact::Stage;
use hlslsmith_harness::compiler::Compiler;
use hlslsmith_triage::signature::diagnosed::diagnosed;
use hlslsmith_triage::signature::trigger::Trigger;

use crate::stream::steering::{FailureClass, FailureModel, PatternSet, Steering};

pub struct Teacher<'a> {
    pub compilers: &'a [Compiler],
    pub steering: &'a Steering,
}

impl Teacher<'_> {
    pub fn observe(
        &self,
        compiler: &Compiler,
        trial: &Trial,
        failures: &[Failure],
        test: &TestCase,
        patterns: &PatternSet,
    ) {
        if is_tuned(test) {
            return;
        }
        let failure = failures.iter().find(|failure| failure.is_the_compilers());
        if let (Some(failure), None) = (failure, &trial.artifact) {
            let pointed_at = diagnosed(trial.compiler.kind, &test.case, &trial.log);
            self.propose(compiler, failure, &pointed_at);
        }
        self.steering.with_model(compiler.name(), |model| {
            match failure.is_none() && !trial.executed() {
                true => model.observe_compiled(&test.features, patterns),
                false => model.observe(&test.features, patterns, failure.map(failure_class)),
            }
        });
    }

    /// Any of `triggers` may be the failure's.
    pub fn propose(&self, compiler: &Compiler, failure: &Failure, triggers: &[Trigger]) {
        self.with_models(compiler, failure, |model, class| {
            triggers.iter().for_each(|trigger| model.propose(class, trigger));
        });
    }

    pub fn learn(&self, compiler: &Compiler, failure: &Failure, reduced: &TestCase) {
        if failure.is_the_compilers() && !is_tuned(reduced) {
            let trigger = Trigger::of_failure(failure, reduced);
            self.with_models(compiler, failure, |model, class| model.learn(class, &trigger));
        }
    }

    /// The model of a compiler, and of its other targets if they share the failure.
    fn with_models(
        &self,
        compiler: &Compiler,
        failure: &Failure,
        teach: impl Fn(&mut FailureModel, &FailureClass),
    ) {
        let has_it = |other: &&Compiler| {
            other.name() == compiler.name() || holds_for(other, compiler, failure)
        };
        for other in self.compilers.iter().filter(has_it) {
            let class =
                failure_class(&Failure { compiler: other.name().into(), ..failure.clone() });
            self.steering.with_model(other.name(), |model| teach(model, &class));
        }
    }
}

/// Whether `other` is another target of the build, and the failure comes before their back ends.
pub fn holds_for(other: &Compiler, compiler: &Compiler, failure: &Failure) -> bool {
    let is_early = failure.verdict == Verdict::Unsupported
        || matches!(failure.component, Some(Component::FrontEnd | Component::Optimiser));
    is_early
        && compiler.yields_llvm_ir(Stage::FrontEnd)
        && other.target() != compiler.target()
        && other.identity() == compiler.identity()
}

/// Few modules reach a driver, so a failure that takes one stops few programs.
pub fn is_worth_avoiding(failure: &Failure, test: &TestCase) -> bool {
    failure.is_the_compilers()
        && failure.driver.is_none()
        && !test.features.is_empty()
        && !is_tuned(test)
}

/// The flags may then be what decides, and steering knows only features.
fn is_tuned(test: &TestCase) -> bool {
    !test.case.flags.tuning().is_empty()
}

fn failure_class(failure: &Failure) -> FailureClass {
    FailureClass::new(failure.class(), failure.verdict)
}
