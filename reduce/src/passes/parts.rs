//! Replaces a struct, array, matrix or vector by the one part of it that is used.

use hlslsmith_hlsl::syntax::*;
use hlslsmith_hlsl::typed;

use crate::edit::{Change, Edit};
use crate::narrow::{self, Narrowing};
use crate::nodes::{self, Nodes};
use crate::plain::{self, Source};
use crate::specimen::Specimen;

pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    let all = specimen.nodes();
    let has_slot =
        |it: &&&Variable| specimen.checked.variables.iter().any(|v| v.node.id == it.node.id);
    let variables = all.variables.iter().filter(has_slot);
    let mut edits: Vec<_> = variables.filter_map(|it| unwrap(specimen, &all, it)).collect();
    for declaration in &all.declarations {
        let Declaration::Struct(Struct { members, .. }) = declaration else { continue };
        for member in members.iter().filter(|_| members.len() > 1) {
            if let Declaration::Variable(field) = member
                && specimen.uses(&all, field.node).is_empty()
            {
                let mut narrowing = Narrowing::of(specimen);
                narrowing.dropped_field = Some(field.node.id);
                let label = specimen.lineage(field.node.id).0;
                edits.extend(narrowing.apply().map(|draft| Edit::rewrite(label, draft)));
            }
        }
    }
    edits
}

fn unwrap(specimen: &Specimen, all: &Nodes, variable: &Variable) -> Option<Edit> {
    let access = |name: &Expr| {
        let is_around = |it: &&Expr| nodes::object(it).is_some_and(|it| it.node.id == name.node.id);
        all.exprs.iter().copied().find(is_around)
    };
    let accesses: Vec<_> =
        specimen.uses(all, variable.node).into_iter().map(access).collect::<Option<_>>()?;
    let last = *accesses.last()?;
    let ty = specimen.type_of(last.node)?;
    if accesses.iter().any(|access| specimen.type_of(access.node) != Some(ty)) {
        return None;
    }
    let initializer = match &variable.initializer {
        Some(whole) => Some(part_of(specimen, whole, last).or_else(|| {
            specimen.plain(ty, &specimen.seen(last).unwrap_or_default(), Source::Inputs)
        })?),
        None => None,
    };
    let part = Variable { ty: plain::spelled(ty), initializer, ..variable.clone() };
    let mut changes = vec![Change::Variable(variable.node.id, Box::new(part))];
    for access in accesses {
        changes.push(Change::Expr(access.node.id, nodes::object(access)?.clone()));
    }
    Some(Edit::at(variable.node.id, ty, changes))
}

/// What `access` would read from a variable that has just been initialised with `whole`.
fn part_of(specimen: &Specimen, whole: &Expr, access: &Expr) -> Option<Expr> {
    let (ExprKind::List(parts) | ExprKind::Construct { arguments: parts, .. }) = &whole.kind else {
        return None;
    };
    let size = specimen.type_of(access.node)?.components();
    let start = match (&access.kind, specimen.type_of(nodes::object(access)?.node)?) {
        (ExprKind::Index { index, .. }, _) => specimen.fixed_index(index)? as usize * size,
        (ExprKind::Member { name, .. }, typed::Type::Struct(structure)) => {
            structure.fields.iter().find(|field| field.name == *name)?.offset
        }
        (ExprKind::Member { name, .. }, _) => "xyzw".find(name)?,
        _ => return None,
    };
    let (mut leaves, mut offset, mut covered) = (Vec::new(), 0, 0);
    narrow::flatten(parts.clone(), &mut leaves);
    leaves.retain(|leaf| {
        let own = specimen.type_of(leaf.node).map_or(1, typed::Type::components);
        offset += own;
        let is_inside = offset - own >= start && offset <= start + size;
        covered += if is_inside { own } else { 0 };
        is_inside
    });
    let is_whole =
        |leaf: &Expr| size == 1 || specimen.type_of(leaf.node) == specimen.type_of(access.node);
    match (&leaves[..], specimen.numeric(access.node)) {
        _ if covered != size => None,
        ([only], _) if is_whole(only) => leaves.pop(),
        (_, Some(numeric)) => Some(Expr::construct(numeric, leaves)),
        _ => Some(ExprKind::List(leaves).into()),
    }
}
