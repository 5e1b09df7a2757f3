//! From a generated program to a case with expected values.

use std::sync::Mutex;
use std::time::Duration;

use hlslsmith_difftest::{Reference, TestCase, why_not_run};
use hlslsmith_gen::{Generated, Kind, MAX_TRIPS, Profile};
use hlslsmith_harness::process;
use hlslsmith_hlsl::case::Case;
use hlslsmith_hlsl::feature::{Context, Feature};
use hlslsmith_hlsl::syntax::visit::Visit;
use hlslsmith_hlsl::syntax::{Program, Stmt};
use hlslsmith_oracle::hlsl::{Options, Stop, Trace, Tracing, evaluate};
use hlslsmith_triage::store::ProgramSizes;

/// Of replacing inputs. The last ones are copies of inputs that were fine.
const MAX_ROUNDS: u32 = 5;

static GENERATOR_CPU: Mutex<Duration> = Mutex::new(Duration::ZERO);

pub struct TestProgram {
    pub test: TestCase,
    pub measures: ProgramSizes,
    /// Whether it is a file of the user's, as it stands.
    pub is_users_own: bool,
}

impl TestProgram {
    /// The measures describe the programs that the generator makes to be compared, and no others.
    pub fn unmeasured(test: TestCase) -> Self {
        Self { test, measures: ProgramSizes::default(), is_users_own: false }
    }
}

/// Why a program is not compiled.
#[derive(Debug)]
pub struct Dropped(pub String);

/// The generator, with its time counted for [`generator_share`].
pub fn generate(profile: Profile, bytes: &[u8]) -> Generated {
    let before = process::thread_cpu();
    let generated = hlslsmith_gen::generate(profile, bytes);
    *GENERATOR_CPU.lock().unwrap() += process::thread_cpu() - before;
    generated
}

/// Of all CPU time so far.
pub fn generator_share() -> f64 {
    process::share_of_all(*GENERATOR_CPU.lock().unwrap())
}

/// Replaces the inputs that reach undefined behaviour, or for which a loop does not end.
pub fn prepare(mut generated: Generated) -> Result<TestProgram, Dropped> {
    let source = hlslsmith_hlsl::print(&generated.program);
    let case = |generated: &Generated| {
        Case::new(&source, generated.flags.clone(), generated.pipeline.clone())
    };
    let unmeasured = |test| Ok(TestProgram::unmeasured(test));
    let checked = match hlslsmith_hlsl::check(&generated.program, generated.flags.dialect()) {
        Ok(checked) => checked,
        Err(refusal) if generated.kind == Kind::IllFormed => {
            return unmeasured(TestCase::refused(case(&generated), Reference::IllFormed(refusal)));
        }
        Err(refusal) => return Err(Dropped(format!("our own type checker refuses it: {refusal}"))),
    };
    if generated.kind != Kind::Comparable {
        let reason = why_not_run(generated.flags.stage());
        let reason = reason.as_deref().unwrap_or("it has no single right answer");
        return unmeasured(TestCase::open(case(&generated), reason, &generated.program, &checked));
    }
    let max_trips = u64::from(MAX_TRIPS) + 1;
    let options = Options { trace: Tracing::Coverage, max_trips, ..Options::default() };
    let mut round = 0;
    loop {
        let evaluation = evaluate(&checked, &generated.pipeline, &options);
        match &evaluation.outcome {
            Ok(_) => {
                let mut measures = statements(&generated.program, evaluation.trace.as_ref());
                let test =
                    TestCase::evaluated(case(&generated), &generated.program, &checked, evaluation);
                measures.with_matrix_in_loop = has_matrix_in_loop(&test.features).into();
                return Ok(TestProgram { test, measures, is_users_own: false });
            }
            Err(Stop::Undefined(undefined)) if round < MAX_ROUNDS => {
                for undefined in undefined {
                    generated.replace_inputs(undefined.invocation, round);
                }
            }
            Err(stop) => return Err(Dropped(stop.to_string())),
        }
        round += 1;
    }
}

/// A program that only copies its inputs, which every compiler and device must get right.
pub fn bare_frame() -> TestCase {
    prepare(hlslsmith_gen::bare_frame()).expect("the bare frame is well defined").test
}

pub fn has_matrix_in_loop(features: &[Feature]) -> bool {
    features.iter().any(|feature| feature.context == Context::Loop && feature.shape.is_matrix())
}

/// Counts them, and those that `trace` reached.
pub fn statements(program: &Program, trace: Option<&Trace>) -> ProgramSizes {
    struct Counter<'a>(ProgramSizes, Option<&'a Trace>);
    impl Visit<'_> for Counter<'_> {
        fn stmt(&mut self, stmt: &Stmt) {
            self.0.statements += 1;
            self.0.statements_reached +=
                u64::from(self.1.is_some_and(|trace| trace.reached(stmt.node.id)));
            self.walk_stmt(stmt);
        }
    }
    let mut counter = Counter(ProgramSizes { programs: 1, ..ProgramSizes::default() }, trace);
    counter.program(program);
    counter.0
}
