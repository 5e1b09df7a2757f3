//! Which pass of a compiler makes a result wrong.

use hlslsmith_harness::artifact::Code;
use hlslsmith_harness::compiler::{Correctness, PassSearch};

use crate::executor::interpret;
use crate::{Effort, Reproducer, Result, TestCase, shader};

/// A sentence on the pass to blame for what the interpreter shows, if that can be told.
pub fn at_fault(reproducer: Reproducer, test: &TestCase) -> Result<Option<String>> {
    let Reproducer { runner, compiler, failure } = reproducer;
    if !failure.verdict.needs_execution() || failure.driver.is_some() {
        return Ok(None);
    }
    let case = &test.case;
    let judge = |code: &Code| {
        let Code::Spirv(words) = code else { return Correctness::CannotTell };
        if !matches!(runner.toolchain.validator.validate(words, Effort::Quick.warmth()), Ok(Ok(_)))
        {
            return Correctness::CannotTell;
        }
        match interpret(words, test, Effort::Thorough) {
            Ok(run) if case.expectation.compare(&case.pipeline, &run.outputs).is_empty() => {
                Correctness::Right
            }
            Err(fault) if !fault.kind.is_hang() && !fault.kind.is_undefined() => {
                Correctness::CannotTell
            }
            _ => Correctness::Wrong,
        }
    };
    Ok(match compiler.find_pass(&shader(case), &judge)? {
        PassSearch::BeforeOptimisation => Some("wrong before optimisation".into()),
        PassSearch::Pass(pass) => Some(format!("made wrong by the pass {pass}")),
        PassSearch::RightWithout(passes) => {
            Some(format!("right without the pass {}", passes.join(" or ")))
        }
        PassSearch::CannotTell => None,
    })
}
