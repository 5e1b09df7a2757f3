//! Whether a known bug may be the cause of a failure that has another signature, or none yet.
//!
//! One bug reduces to many triggers, since what uses a miscompiled value may be needed to show it.
//! Reduction has tried to take out each construct that is left, so a failure that still holds a
//! known bug's trigger was seen to go away without it.

use std::collections::BTreeSet;

use hlslsmith_difftest::{Component, Verdict, instruction};
use hlslsmith_hlsl::feature::{Construct, Context, Feature, Pattern, ShapeClass};
use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_hlsl::syntax::BinaryOp;

use super::trigger::{Trigger, family, unusualness};
use super::{Signature, in_0_2_wording};

/// A known bug's trigger, as a program that is not yet reduced holds it.
pub(crate) struct TriggerMatch {
    pub trigger: Trigger,
    /// Every form of its least ordinary construct. Taking a loop out of a program makes any failure
    /// go away, so only taking out these shows something.
    pub rarest: Vec<Feature>,
}

/// How much a failure says of its own cause.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Clue {
    /// A wrong value, or a death in no known place.
    Nothing,
    /// Where a signal came, or that the front end's IR is ill-typed.
    Vague,
    /// A message that names the fault.
    Named,
}

/// `None` unless all that shows before reduction is alike, and `features` have the trigger.
pub(crate) fn suspect(
    known: &Signature,
    failure: &Signature,
    features: &[Feature],
) -> Option<TriggerMatch> {
    let cause =
        known.trigger.as_ref().filter(|it| it.is_understood() && begins_alike(known, failure))?;
    let clue = clue(known, failure);
    let essential = Some(essentials(cause)).filter(|it| !it.is_empty() && clue != Clue::Nothing);
    let needed = essential.unwrap_or_else(|| cause.patterns().collect());
    let instances = |wanted: Pattern| {
        features.iter().copied().filter(move |&own| is_instance(&wanted, own.into(), clue))
    };
    let held = needed.iter().map(|&wanted| {
        Some(Pattern { context: wanted.context, ..instances(wanted).next()?.into() })
    });
    Some(TriggerMatch {
        trigger: held.collect::<Option<_>>()?,
        rarest: instances(needed.iter().copied().max_by_key(unusualness)?).collect(),
    })
}

/// `carriers` are those of the reduced program of `failure`.
pub(crate) fn accounts_for(known: &Signature, failure: &Signature, carriers: &Trigger) -> bool {
    let (Some(cause), Some(trigger)) = (&known.trigger, &failure.trigger) else { return false };
    let essential = essentials(cause);
    let clue = clue(known, failure);
    // Reduction has kept an unusual type because the plain ones do not fail.
    let is_as_plain = |wanted: &Pattern, own: Pattern| {
        clue != Clue::Vague || own.element.is_none_or(is_word) || own.element == wanted.element
    };
    let needs = |wanted: &Pattern| {
        trigger
            .patterns()
            .chain(carriers.patterns())
            .any(|own| is_instance(wanted, own, clue) && is_as_plain(wanted, own))
    };
    // A wrong value names nothing, so whatever else the program needs may be what is broken.
    let is_all_it_needs = || {
        let is_known = |own: &Pattern| cause.patterns().any(|it| it.covers(own));
        cause.patterns().all(|it| needs(&it))
            && trigger.patterns().all(|own| is_known(&own) || is_setting(&own))
    };
    let needs_its_trigger = || {
        !essential.is_empty()
            && essential.iter().all(needs)
            && (!failure.verdict.needs_execution() || is_all_it_needs())
    };
    fails_alike(known, failure)
        && (needs_its_trigger() || is_in_another_width(known, cause, trigger))
}

fn begins_alike(known: &Signature, failure: &Signature) -> bool {
    let is_of_values = failure.verdict.needs_execution();
    let says_the_same = || match (&known.keys, &failure.keys) {
        (Some(ours), Some(theirs)) => {
            (ours.component, &ours.place) == (theirs.component, &theirs.place)
                && ours.flags.is_subset(&theirs.flags)
                && (theirs.passes.is_empty() || ours.passes == theirs.passes)
                && (is_of_values
                    || has_same_words(known, failure)
                    || is_ill_typed(known) && is_ill_typed(failure))
        }
        _ => is_of_values || known.symptom == in_0_2_wording(&failure.symptom),
    };
    (&known.contrast, &known.culprit, known.verdict)
        == (&failure.contrast, &failure.culprit, failure.verdict)
        && says_the_same()
}

fn fails_alike(known: &Signature, failure: &Signature) -> bool {
    let (Some(ours), Some(theirs)) = (&known.keys, &failure.keys) else { return false };
    // Another miscompile of the same construct has other instructions.
    let has_its_instructions = || {
        let mut others = theirs.instructions.difference(&ours.instructions);
        ours.instructions.is_subset(&theirs.instructions)
            && (known.trigger != failure.trigger || others.all(|it| instruction::is_conversion(it)))
    };
    begins_alike(known, failure)
        && (&ours.passes, &ours.flags) == (&theirs.passes, &theirs.flags)
        && (!failure.verdict.needs_execution() || has_its_instructions())
}

fn has_same_words(known: &Signature, failure: &Signature) -> bool {
    let keys = known.keys.as_ref().zip(failure.keys.as_ref());
    keys.is_none_or(|(ours, theirs)| {
        (&known.symptom, &ours.instructions) == (&failure.symptom, &theirs.instructions)
    })
}

/// A value of the wrong type gets whichever instruction uses it refused, so one bug has many messages.
fn is_ill_typed(failure: &Signature) -> bool {
    (failure.verdict == Verdict::InvalidSpirv || is_unreadable(failure))
        && failure.keys.as_ref().is_some_and(|keys| keys.component == Some(Component::FrontEnd))
}

/// LLVM's parser has a few complaints for everything. Those of its verifier, and of DXIL's
/// validator, begin with a capital.
fn is_unreadable(failure: &Signature) -> bool {
    failure.verdict == Verdict::InvalidIr && !failure.symptom.starts_with(char::is_uppercase)
}

fn clue(known: &Signature, failure: &Signature) -> Clue {
    let has_place = failure.keys.as_ref().is_some_and(|keys| !keys.place.is_empty());
    match failure.verdict {
        Verdict::CompilerCrash if has_place => Clue::Vague,
        Verdict::Rejected | Verdict::InvalidSpirv | Verdict::InvalidIr => {
            let is_named = has_same_words(known, failure) && !is_unreadable(failure);
            if is_named { Clue::Named } else { Clue::Vague }
        }
        _ => Clue::Nothing,
    }
}

/// A pass that computes the same operators wrongly in another width is taken to make one mistake.
fn is_in_another_width(known: &Signature, cause: &Trigger, trigger: &Trigger) -> bool {
    let operations = |trigger: &Trigger| -> BTreeSet<_> {
        let all = trigger.patterns().map(|it| (it.construct, it.shape));
        all.filter(|(it, _)| !matches!(it, Some(Construct::ConvertFrom(_)))).collect()
    };
    known.keys.as_ref().is_some_and(|keys| !keys.passes.is_empty())
        && operations(cause).len() > 1
        && operations(cause) == operations(trigger)
}

/// None if it is all scalar operators and control flow, which any other bug may need too.
fn essentials(trigger: &Trigger) -> Vec<Pattern> {
    use Construct::*;
    let is_common = |pattern: &Pattern| match pattern.construct.map(family) {
        Some(Local | Assign | Constructor | ConstantInitialiser | InitialiserList) => true,
        Some(Binary(_) | Unary(_) | Step(_) | ConvertFrom(_) | Conditional) => {
            pattern.shape == Some(ShapeClass::Scalar)
        }
        _ => is_control_flow(pattern),
    };
    trigger.patterns().filter(|pattern| !is_common(pattern)).collect()
}

fn is_control_flow(pattern: &Pattern) -> bool {
    // They come last among the constructs.
    pattern.construct >= Some(Construct::Carried)
}

/// Whether it only decides where and how often the rest runs: control flow, or a loop's counting.
fn is_setting(pattern: &Pattern) -> bool {
    use Construct::*;
    let counts = matches!(pattern.construct.map(family), Some(Step(_) | Binary(BinaryOp::Less)));
    let is_word =
        pattern.shape == Some(ShapeClass::Scalar) && pattern.element == Some(Scalar::Uint);
    is_control_flow(pattern) || counts && is_word && pattern.context == Some(Context::Loop)
}

/// A clue vouches for a bug in the other forms of a construct, and in more types the more it says.
/// The reducer has made each type as plain as it could, so one that is not plain is needed.
fn is_instance(wanted: &Pattern, own: Pattern, clue: Clue) -> bool {
    let is_matrix = |pattern: &Pattern| pattern.shape.is_some_and(ShapeClass::is_matrix);
    let has_type = || {
        (wanted.element.is_none_or(is_word) || wanted.element == own.element)
            && (is_matrix(wanted) || wanted.shape == own.shape)
    };
    let is_alike = || {
        (wanted.construct.map(form), is_matrix(wanted))
            == (own.construct.map(form), is_matrix(&own))
    };
    match clue {
        Clue::Nothing => wanted.covers(&own),
        Clue::Vague => is_alike() && has_type(),
        Clue::Named => is_alike(),
    }
}

fn is_word(element: Scalar) -> bool {
    matches!(element, Scalar::Int | Scalar::Uint | Scalar::Float)
}

/// One construct for all the ways to write it. Operators and intrinsics stay apart.
fn form(construct: Construct) -> Construct {
    use Construct::*;
    match construct {
        Binary(op) | BinaryWithScalar(op) | Compound(op) | CompoundWithScalar(op) => Binary(op),
        ConvertFrom(element) if is_word(element) => ConvertFrom(Scalar::Uint),
        Intrinsic(_) => construct,
        other => family(other),
    }
}
