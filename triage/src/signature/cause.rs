//! Whether a known bug accounts for a reduced failure that has another signature.
//!
//! One bug reduces to many triggers, since what uses a miscompiled value may be needed to show it.
//! Reduction has tried to take out each construct that is left, so a failure that still holds a
//! known bug's trigger was seen to go away without it.

use hlslsmith_difftest::{Component, Verdict};
use hlslsmith_hlsl::feature::{Construct, Context, Pattern, ShapeClass};
use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_hlsl::syntax::BinaryOp;

use super::Signature;
use super::trigger::{Trigger, family};

/// `carriers` are those of the reduced program of `failure`.
pub(crate) fn accounts_for(known: &Signature, failure: &Signature, carriers: &Trigger) -> bool {
    let (Some(cause), Some(trigger)) = (&known.trigger, &failure.trigger) else { return false };
    let essential = essentials(cause);
    let needs = |wanted: &Pattern| {
        trigger.patterns().chain(carriers.patterns()).any(|own| is_instance(wanted, own, failure))
    };
    // A wrong value names nothing, so whatever else the program needs may be what is broken.
    let is_all_it_needs = || {
        let is_known = |own: &Pattern| cause.patterns().any(|it| it.covers(own));
        cause.patterns().all(|it| needs(&it))
            && trigger.patterns().all(|own| is_known(&own) || is_setting(&own))
    };
    fails_alike(known, failure)
        && !essential.is_empty()
        && essential.iter().all(needs)
        && (!failure.verdict.needs_execution() || is_all_it_needs())
}

fn fails_alike(known: &Signature, failure: &Signature) -> bool {
    let (Some(ours), Some(theirs)) = (&known.keys, &failure.keys) else { return false };
    // LLVM's parser blames whichever instruction uses an ill-typed value.
    let is_ill_typed =
        failure.verdict == Verdict::InvalidIr && theirs.component == Some(Component::FrontEnd);
    let says_the_same = match failure.verdict {
        // Another miscompile of the same construct has other instructions.
        verdict if verdict.needs_execution() => ours.instructions.is_subset(&theirs.instructions),
        _ if is_ill_typed => true,
        _ => (&known.symptom, &ours.instructions) == (&failure.symptom, &theirs.instructions),
    };
    (&known.contrast, &known.culprit, known.verdict)
        == (&failure.contrast, &failure.culprit, failure.verdict)
        && (ours.component, &ours.passes, &ours.place)
            == (theirs.component, &theirs.passes, &theirs.place)
        && ours.flags == theirs.flags
        && says_the_same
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

/// A message that names the fault vouches for it in other element types and sizes, and in the other
/// forms of one operator.
fn is_instance(wanted: &Pattern, own: Pattern, failure: &Signature) -> bool {
    use Construct::*;
    if !matches!(failure.verdict, Verdict::Rejected | Verdict::InvalidSpirv) {
        return wanted.covers(&own);
    }
    let outline = |pattern: &Pattern| {
        let construct = pattern.construct.map(|construct| match construct {
            BinaryWithScalar(op) | Compound(op) | CompoundWithScalar(op) => Binary(op),
            other => other,
        });
        (construct, pattern.shape.is_some_and(ShapeClass::is_matrix))
    };
    outline(wanted) == outline(&own)
}
