//! Findings that may share a cause, though nothing shows that they do. They are only listed together.

use std::collections::HashMap;

use hlslsmith_difftest::{Component, Verdict};
use hlslsmith_hlsl::feature::{Construct, Part, Pattern, ShapeClass};
use hlslsmith_hlsl::numeric::Scalar;

use super::trigger::{Trigger, family, unusualness};
use super::{Keys, Signature, in_0_2_wording};

/// What a finding may have in common with others.
#[derive(Clone)]
pub struct Likenesses {
    guesses: Vec<String>,
    /// A person who gives two findings one bug report has joined them.
    report: Option<String>,
}

impl Likenesses {
    pub fn overlap(&self, other: &Self) -> bool {
        self.guesses.iter().any(|it| other.guesses.contains(it))
            || self.report.is_some() && self.report == other.report
    }
}

/// Gives the positions of each group's members, in order. A finding follows only the guess that
/// most others share, or a chain of guesses would put unlike bugs under one row.
pub fn groups(items: impl Iterator<Item = Likenesses>) -> Vec<Vec<usize>> {
    let items: Vec<_> = items.collect();
    let mut sharers: HashMap<&String, usize> = HashMap::new();
    for guess in items.iter().flat_map(|item| &item.guesses) {
        *sharers.entry(guess).or_default() += 1;
    }
    let mut leaders = Vec::new();
    let mut first_with = HashMap::new();
    for (position, Likenesses { guesses, report }) in items.iter().enumerate() {
        leaders.push(position);
        let commonest = guesses.iter().max_by_key(|guess| sharers[guess]);
        for likeness in commonest.into_iter().chain(report) {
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

/// `project` is the part of a compiler, or the driver, that would have to be mended.
pub fn likenesses(signature: &Signature, project: &str, report: Option<&str>) -> Likenesses {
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
    let in_project = |guess| format!("{:?} {project} {component:?} {guess}", signature.contrast);
    let guesses = [source, message, frames].into_iter().flatten().map(in_project).collect();
    Likenesses { guesses, report: report.map(String::from) }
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
