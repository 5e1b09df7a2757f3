//! Takes constructs out of a case, to learn whether a failure goes with them.

use std::collections::{BTreeSet, HashSet};

use hlslsmith_hlsl::case::Case;
use hlslsmith_hlsl::feature::{Feature, features};
use hlslsmith_hlsl::syntax::NodeId;

use super::Goal;
use super::drift::unused_templates;
use super::edit::Edit;
use super::nodes;
use super::passes::{control, modifiers, statements, values};
use super::specimen::Specimen;

/// Each round goes one level further out from what could not be replaced.
const MAX_ROUNDS: usize = 24;

/// A variant of `case`, as valid as it is, with no `unwanted` feature and as much as can be kept
/// of the rest. `None` if there is no such feature, or if one cannot be taken out.
pub fn without(case: &Case, unwanted: &dyn Fn(Feature) -> bool) -> Option<Case> {
    let mut specimen = Specimen::read(case, Goal::Compilation).ok()?;
    let (mut tried, unused) = (HashSet::new(), unused_templates(&specimen));
    for round in 0..MAX_ROUNDS {
        let found = features(&specimen.program, &specimen.checked).into_iter();
        let found: BTreeSet<_> = found.filter(|it| unwanted(it.1)).map(|it| it.0).collect();
        if found.is_empty() {
            return (round > 0 && unused_templates(&specimen) <= unused).then_some(specimen.case);
        }
        let key = |edit: &Edit| (edit.target.map(|id| specimen.lineage(id)), edit.label.clone());
        let mut edits = remedies(&specimen, &found);
        edits.retain(|edit| !tried.contains(&key(edit)));
        let batch = innermost(&specimen, &edits, &culprits(&specimen, &found, &edits));
        if batch.is_empty() {
            return None;
        }
        tried.extend(batch.iter().map(|edit| key(edit)));
        if let (_, Some(edited)) = Specimen::most_of(&batch, &|edits| specimen.edited(edits)) {
            specimen = edited;
        }
    }
    None
}

/// The edits that may help, the gentler first where two have one target.
fn remedies(specimen: &Specimen, found: &BTreeSet<NodeId>) -> Vec<Edit> {
    let mut edits = modifiers::edits(specimen);
    edits.extend(control::edits(specimen));
    edits.retain(|edit| edit.target.is_some_and(|target| found.contains(&target)));
    edits.extend(values::edits(specimen));
    edits.extend(statements::edits(specimen));
    let all = specimen.nodes();
    let locals = all.variables.iter().map(|variable| variable.node.id);
    let declared = locals.chain(all.declarations.iter().map(|it| nodes::identify(it).0));
    let used: HashSet<_> =
        all.exprs.iter().filter_map(|expr| specimen.checked.declaration_of(expr.node.id)).collect();
    edits.extend(declared.filter(|id| !used.contains(id)).map(Edit::remove));
    edits
}

/// What must go next: each node found or, if no edit reaches it, the uses of the declarations
/// that hold it.
fn culprits(specimen: &Specimen, found: &BTreeSet<NodeId>, edits: &[Edit]) -> Vec<NodeId> {
    let exprs = specimen.nodes().exprs;
    let holds = |outer: NodeId, inner| specimen.subtree(outer).contains(inner);
    let mut culprits = Vec::new();
    for node in found {
        if edits.iter().filter_map(|edit| edit.target).any(|target| holds(target, node)) {
            culprits.push(*node);
            continue;
        }
        let declaration = |id| specimen.checked.declaration_of(id).filter(|&it| holds(it, node));
        let uses: Vec<_> =
            exprs.iter().filter_map(|it| Some((declaration(it.node.id)?, it.node.id))).collect();
        let nearest = uses.iter().map(|(declaration, _)| *declaration).max();
        culprits.extend(uses.iter().filter(|it| Some(it.0) == nearest).map(|it| it.1));
    }
    culprits
}

/// For each culprit, the first of the smallest edits around it.
fn innermost<'e>(specimen: &Specimen, edits: &'e [Edit], culprits: &[NodeId]) -> Vec<&'e Edit> {
    let around = |culprit: &NodeId| {
        let holds = |&index: &usize| {
            edits[index].target.is_some_and(|target| specimen.subtree(target).contains(culprit))
        };
        (0..edits.len()).rev().filter(holds).max_by_key(|&index| edits[index].target)
    };
    let chosen: BTreeSet<_> = culprits.iter().filter_map(around).collect();
    chosen.into_iter().map(|index| &edits[index]).collect()
}
