//! Gets rid of variables, or at least of their distance from their use.

use hlslsmith_hlsl::syntax::*;

use crate::edit::{Change, Edit};
use crate::nodes::{self, Nodes};
use crate::specimen::Specimen;

pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    let all = specimen.nodes();
    let written = specimen.written(&all);
    let mut edits = Vec::new();
    for variable in &all.variables {
        let uses = specimen.uses(&all, variable.node);
        let forms = [
            (
                "substitute",
                substitute(specimen, &all, variable, &uses)
                    .filter(|_| !written.contains(&variable.node.id)),
            ),
            ("merge", merge(specimen, &all, variable, &uses)),
            ("localise", localise(specimen, &all, variable, &uses)),
        ];
        let edit =
            |(label, changes): (_, Option<_>)| Some(Edit::at(variable.node.id, label, changes?));
        edits.extend(forms.into_iter().filter_map(edit));
    }
    edits
}

/// Puts the initial value in place of the name, where that is no longer and no harder to read.
fn substitute(
    specimen: &Specimen,
    all: &Nodes,
    variable: &Variable,
    uses: &[&Expr],
) -> Option<Vec<Change>> {
    let value = variable.initializer.as_ref().filter(|it| !matches!(it.kind, ExprKind::List(_)))?;
    let is_name = matches!(value.kind, ExprKind::Name(_));
    let is_short =
        is_name || specimen.frame.is_input(value) || matches!(value.kind, ExprKind::Literal(_));
    let is_indexed = |name: &&Expr| {
        all.exprs.iter().filter_map(|it| nodes::object(it)).any(|it| it.node.id == name.node.id)
    };
    if (uses.len() > 1 && !is_short) || (uses.iter().any(is_indexed) && !nodes::is_place(value)) {
        return None;
    }
    let is_converted = specimen.type_of(value.node) != specimen.type_of(variable.node);
    let value = if is_converted { value.clone().cast(variable.ty.clone()) } else { value.clone() };
    let changes = uses.iter().map(|name| Change::Expr(name.node.id, value.clone()));
    Some(changes.chain([Change::Remove(variable.node.id)]).collect())
}

/// Makes `T v = a; v = b;` into `T v = b;`.
fn merge(
    specimen: &Specimen,
    all: &Nodes,
    variable: &Variable,
    uses: &[&Expr],
) -> Option<Vec<Change>> {
    let first = uses.first()?;
    let stmt = specimen.statement_around(all, first)?;
    let StmtKind::Expr(Expr { kind: ExprKind::Assign { op: None, target, value }, .. }) =
        &stmt.kind
    else {
        return None;
    };
    let merged = Variable::new(variable.ty.clone(), &variable.name.name, Some((**value).clone()));
    let changes =
        vec![Change::Remove(variable.node.id), Change::Stmt(stmt.node.id, vec![merged.into()])];
    let reads_itself = uses.iter().any(|it| specimen.subtree(value.node.id).contains(&it.node.id));
    (target.node.id == first.node.id && !reads_itself).then_some(changes)
}

/// Moves a global into the one function that uses it.
fn localise(
    specimen: &Specimen,
    all: &Nodes,
    variable: &Variable,
    uses: &[&Expr],
) -> Option<Vec<Change>> {
    specimen.program.declarations.iter().find(|it| nodes::identify(it).0 == variable.node.id)?;
    let holds_all = |function: &&&Function| {
        uses.iter().all(|name| specimen.subtree(function.node.id).contains(&name.node.id))
    };
    let first = all.functions.iter().find(holds_all)?.body.as_ref()?.first()?;
    let local =
        Variable::new(variable.ty.clone(), &variable.name.name, variable.initializer.clone());
    let changes =
        vec![Change::Remove(variable.node.id), Change::Before(first.node.id, vec![local.into()])];
    (variable.has(Modifier::Static) || variable.has(Modifier::Groupshared)).then_some(changes)
}
