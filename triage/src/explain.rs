//! Whether a known bug is the cause of a failure, found out without reducing it.

use hlslsmith_difftest::{self as difftest, Reproducer, TestCase, Verdict, flaky};
use hlslsmith_hlsl::case::Case;
use hlslsmith_hlsl::feature::Feature;
use hlslsmith_reduce::{Judgement, without};

use crate::signature::trigger::Trigger;
use crate::signature::{Keys, Signature, in_0_2_wording};

pub(crate) enum Cause<T> {
    Known(T),
    /// The case fails still. Any known triggers that it could do without are taken out.
    Unknown(Box<Case>),
}

/// The trigger that `known` has in `test`, if all that shows before reduction is alike too.
pub(crate) fn suspected_trigger(
    known: &Signature,
    failure: &Signature,
    test: &TestCase,
) -> Option<Trigger> {
    let trigger = known.trigger.as_ref()?;
    let is_of_values = failure.verdict.needs_execution();
    let is_alike = |ours: &Keys, theirs: &Keys| {
        (ours.component, &ours.place) == (theirs.component, &theirs.place)
            && ours.flags.is_subset(&theirs.flags)
            && (is_of_values || ours.instructions == theirs.instructions)
    };
    if (&known.contrast, &known.culprit, known.verdict)
        != (&failure.contrast, &failure.culprit, failure.verdict)
    {
        return None;
    }
    let is_of_its_kind = match (&known.keys, &failure.keys) {
        (Some(ours), Some(theirs)) => {
            is_alike(ours, theirs) && (is_of_values || known.symptom == failure.symptom)
        }
        _ => is_of_values || known.symptom == in_0_2_wording(&failure.symptom),
    };
    // A message that names the fault vouches for it in other types. A wrong value names nothing.
    let is_named =
        matches!(failure.verdict, Verdict::Rejected | Verdict::InvalidIr | Verdict::InvalidSpirv);
    let trigger =
        is_of_its_kind.then(|| if is_named { trigger.untyped() } else { trigger.clone() })?;
    trigger.is_in(&test.features).then_some(trigger)
}

/// Takes the rarest construct of each suspect's trigger out of the program. If the failure goes with
/// them, it is put down to the first.
pub(crate) fn test_suspects<T>(
    reproducer: Reproducer,
    test: &TestCase,
    suspects: Vec<(T, Trigger)>,
) -> difftest::Result<Cause<T>> {
    let unknown = || Ok(Cause::Unknown(test.case.clone().into()));
    let rarest: Vec<_> = suspects.iter().filter_map(|(_, trigger)| trigger.rarest()).collect();
    let is_suspect = |feature: Feature| rarest.iter().any(|pattern| pattern.matches(feature));
    let Some((first, _)) = suspects.into_iter().next() else { return unknown() };
    let Some(stripped) = without(&test.case, &is_suspect) else { return unknown() };
    match reproducer.judge(&stripped)? {
        Judgement::Same(_) => Ok(Cause::Unknown(stripped.into())),
        _ if !reproducer.failure.verdict.needs_execution() => Ok(Cause::Known(first)),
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
                Ok(Cause::Known(first))
            } else {
                unknown()
            }
        }
    }
}
