//! Findings that may share a cause, though nothing shows that they do. They are only listed together.

use std::collections::HashMap;

use hlslsmith_difftest::{Component, Verdict};
use hlslsmith_hlsl::feature::{Construct, Part, Pattern, ShapeClass};
use hlslsmith_hlsl::numeric::Scalar;

use super::trigger::{Trigger, family, unusualness};
use super::{Keys, Signature, in_0_2_wording};

/// Gives the positions of each group's members, in order. Each item is one finding's [`likenesses`].
pub fn groups(items: impl Iterator<Item = Vec<String>>) -> Vec<Vec<usize>> {
    let mut leaders = Vec::new();
    let mut first_with: HashMap<String, usize> = HashMap::new();
    for (position, likenesses) in items.enumerate() {
        leaders.push(position);
        for likeness in likenesses {
            let other = *first_with.entry(likeness).or_insert(position);
            let (one, other) = (leader(&mut leaders, position), leader(&mut leaders, other));
            leaders[one.max(other)] = one.min(other);
        }
    }
    let mut groups = vec![Vec::new(); leaders.len()];
    for position in 0..leaders.len() {
        groups[leader(&mut leaders, position)].push(position);
    }
    groups.retain(|group| !group.is_empty());
    groups
}

fn leader(leaders: &mut [usize], mut position: usize) -> usize {
    while leaders[position] != position {
        leaders[position] = leaders[leaders[position]];
        position = leaders[position];
    }
    position
}

/// Two findings are related if they have one of these in common. `project` is the one that would
/// mend it. A person who gives two findings one bug report has joined them.
pub fn likenesses(signature: &Signature, project: &str, report: Option<&str>) -> Vec<String> {
    let keys = signature.keys.clone().unwrap_or_default();
    let Keys { component, passes, place, .. } = &keys;
    let Signature { verdict, symptom, trigger, .. } = signature;
    let is_early = matches!(component, None | Some(Component::FrontEnd));
    let theme = || trigger.as_ref().and_then(|trigger| theme(trigger, is_early));
    // LLVM's parser has a few complaints for all ill-typed code.
    let is_vague = verdict.needs_execution()
        || signature.is_bare_signal()
        || is_early && *verdict == Verdict::InvalidIr;
    let message = (!is_vague).then(|| in_0_2_wording(symptom));
    let source = match component {
        _ if !passes.is_empty() => Some(format!("{passes:?}")),
        _ if keys.is_of_control_flow() => Some("control flow".into()),
        _ if *verdict == Verdict::Rejected => None,
        _ if *verdict == Verdict::WrongResult && trigger.is_none() => Some("unreduced".into()),
        _ if verdict.needs_execution() && trigger.as_ref().is_some_and(Trigger::is_empty) => {
            Some("any program".into())
        }
        _ if is_early || verdict.needs_execution() => theme(),
        // Later stages see optimised code, so where they fail says more than the source does.
        _ => (!place.is_empty()).then(|| format!("{place:?}")),
    };
    let frames =
        (signature.is_bare_signal() && is_early && !place.is_empty()).then(|| format!("{place:?}"));
    source
        .into_iter()
        .chain(message)
        .chain(frames)
        .map(|likeness| format!("{:?} {project} {component:?} {likeness}", signature.contrast))
        .chain(report.map(String::from))
        .collect()
}

/// What a trigger is mostly about. An operator often only uses a value that was taken apart, put
/// together or converted wrongly, so those constructs come first.
fn theme(trigger: &Trigger, sees_source: bool) -> Option<String> {
    use Construct::*;
    if !sees_source && trigger.has_flow() {
        return Some("loops".into());
    }
    let rearranges = |it: &Pattern| {
        matches!(
            it.construct,
            Some(Read(_) | Write(_) | Pass(_) | Splat | ReshapeFrom(_) | LoadMethod)
        )
    };
    let pattern = trigger.patterns().max_by_key(|it| (rearranges(it), unusualness(it)))?;
    let is_of_matrix = pattern.shape.is_some_and(ShapeClass::is_matrix);
    Some(match (pattern.construct?, family(pattern.construct?)) {
        (_, Read(Part::RowSwizzle) | Write(Part::RowSwizzle)) => "row swizzles".into(),
        _ if is_of_matrix && pattern.element == Some(Scalar::Bool) => "bool matrices".into(),
        (
            _,
            Read(Part::RunTimeIndex | Part::RunTimeElement)
            | Write(Part::RunTimeIndex | Part::RunTimeElement),
        ) => "run-time indices".into(),
        (BinaryWithScalar(_) | CompoundWithScalar(_), _) if is_of_matrix => {
            "scalars beside matrices".into()
        }
        (_, Write(Part::Swizzle)) => "writes to swizzles".into(),
        (_, Conditional | Intrinsic(hlslsmith_hlsl::typed::Intrinsic::Select) | If) => {
            "choices".into()
        }
        (_, family) => format!("{family} {is_of_matrix}"),
    })
}
