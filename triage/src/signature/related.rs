//! Findings that may share a cause, though nothing shows that they do. They are only listed together.

use std::collections::HashMap;

use hlslsmith_difftest::{Component, Verdict};

use super::trigger::Trigger;
use super::{Keys, Signature};

/// Gives the positions of each group's members, in order. Each item is a signature, the project
/// that would mend it, and its bug report: a person who gives two findings one report has joined them.
pub fn groups<'a>(
    items: impl Iterator<Item = (Signature, &'a str, Option<&'a str>)>,
) -> Vec<Vec<usize>> {
    let mut leaders = Vec::new();
    let mut first_with: HashMap<String, usize> = HashMap::new();
    for (position, (signature, project, report)) in items.enumerate() {
        leaders.push(position);
        let of_project = |likeness| format!("{:?} {project} {likeness}", signature.contrast);
        for likeness in
            likenesses(&signature).into_iter().map(of_project).chain(report.map(String::from))
        {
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

/// Two signatures are related if they have one of these in common.
fn likenesses(signature: &Signature) -> Vec<String> {
    let keys = signature.keys.clone().unwrap_or_default();
    let Keys { component, passes, place, .. } = &keys;
    let Signature { verdict, symptom, .. } = signature;
    let construct = signature.trigger.as_ref().and_then(Trigger::rarest_family);
    let likeness = match component {
        _ if !passes.is_empty() => Some(format!("{passes:?}")),
        _ if keys.is_of_control_flow() => Some("control flow".into()),
        _ if !place.is_empty() && *component != Some(Component::FrontEnd) => {
            Some(format!("{place:?}"))
        }
        _ if *verdict == Verdict::Rejected => Some(super::in_0_2_wording(symptom)),
        // Later stages see optimised code, so their message says more than the source does.
        Some(Component::Optimiser | Component::BackEnd) if !verdict.needs_execution() => {
            Some(symptom.clone())
        }
        _ => signature.trigger.is_some().then(|| format!("{construct:?}")),
    };
    Vec::from_iter(likeness.map(|likeness| format!("{component:?} {likeness}")))
}
