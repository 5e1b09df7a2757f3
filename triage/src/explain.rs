//! Whether a known bug is the cause of a failure, found out without reducing it.

use hlslsmith_difftest::{self as difftest, Reproducer, TestCase, flaky};
use hlslsmith_hlsl::case::Case;
use hlslsmith_hlsl::feature::Feature;
use hlslsmith_reduce::{Judgement, without};

use crate::signature::trigger::Trigger;
use crate::signature::{Signature, TriggerMatch, suspect};

pub(crate) enum Explained<T> {
    /// With the triggers of all the suspects, as the program holds them.
    Known(T, Vec<Trigger>),
    /// The case fails still. Any known triggers that it could do without are taken out.
    Unknown(Box<Case>),
}

/// A program can meet two bugs, and its reduction ends in one of them. This is `original` without
/// the trigger of `reduced`, if it then fails still.
pub fn remainder(
    reproducer: Reproducer,
    original: &TestCase,
    reduced: &TestCase,
) -> difftest::Result<Option<Case>> {
    let failure = Signature::unreduced(reproducer.failure, original);
    let trigger = Some(Trigger::of_failure(reproducer.failure, reduced));
    let found = Signature { trigger, ..Signature::unreduced(reproducer.failure, reduced) };
    let held = suspect(&found, &failure, &original.features).filter(|_| !failure.is_located());
    let Some(stripped) =
        held.and_then(|it| without(&original.case, &|own| it.rarest.contains(&own)))
    else {
        return Ok(None);
    };
    Ok(matches!(reproducer.judge(&stripped)?, Judgement::Same(_)).then_some(stripped))
}

/// Takes the rarest construct of each suspect's trigger out of the program. If the failure goes with
/// them, it is put down to the first.
pub(crate) fn test_suspects<T>(
    reproducer: Reproducer,
    test: &TestCase,
    suspects: Vec<(T, TriggerMatch)>,
) -> difftest::Result<Explained<T>> {
    let unknown = || Ok(Explained::Unknown(test.case.clone().into()));
    let rarest: Vec<_> = suspects.iter().flat_map(|(_, it)| it.rarest.clone()).collect();
    let is_suspect = |feature: Feature| rarest.contains(&feature);
    let triggers = suspects.iter().map(|(_, it)| it.trigger.clone()).collect();
    let Some((first, _)) = suspects.into_iter().next() else { return unknown() };
    let Some(stripped) = without(&test.case, &is_suspect) else { return unknown() };
    match reproducer.judge(&stripped)? {
        Judgement::Same(_) => Ok(Explained::Unknown(stripped.into())),
        _ if !reproducer.failure.verdict.needs_execution() => Ok(Explained::Known(first, triggers)),
        // A crash now hides whether the result is still wrong.
        Judgement::Other => unknown(),
        Judgement::Passes => {
            for _ in 1..flaky::STEADY {
                if reproducer.judge(&stripped)? != Judgement::Passes {
                    return unknown();
                }
            }
            // Whatever else went with the suspects may have been the cause.
            let left = Trigger::of(TestCase::of(stripped).features);
            let others =
                Trigger::of(test.features.iter().copied().filter(|&feature| !is_suspect(feature)));
            if others.patterns().all(|pattern| left.patterns().any(|it| it == pattern)) {
                Ok(Explained::Known(first, triggers))
            } else {
                unknown()
            }
        }
    }
}
