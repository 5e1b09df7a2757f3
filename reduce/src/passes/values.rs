//! Replaces an expression by the plain value that it had.

use hlslsmith_hlsl::feature::rules::is_constant;
use hlslsmith_hlsl::syntax::*;

use crate::edit::{Change, Edit};
use crate::nodes::{self, Nodes};
use crate::plain::{self, Source};
use crate::specimen::Specimen;

pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    let all = specimen.nodes();
    let written = specimen.written(&all);
    let mut edits = Vec::new();
    for Site { expr, initializes, function } in sites(specimen) {
        // Reading a vector that never changes is as short as it gets.
        let is_short = matches!(expr.kind, ExprKind::Name(_))
            && !specimen.numeric(expr.node).is_some_and(plain::is_scalar)
            && !specimen.variable_of(expr).is_some_and(|variable| written.contains(&variable));
        // So is `i < n` in a loop's header.
        let is_short = is_short || is_loop_test(&all, expr);
        let is_list = matches!(expr.kind, ExprKind::List(_));
        let node = initializes.filter(|_| is_list).map_or(expr.node, |variable| variable.node);
        let Some(ty) = specimen.type_of(node).filter(|_| !is_short && !specimen.is_plain(expr))
        else {
            continue;
        };
        // A buffer access there is a hazard of its own, and may be refused.
        let is_exported = function
            .is_some_and(|it| !specimen.is_entry(it) && !it.modifiers.contains(&Modifier::Static));
        // An operation on constants may be there only to hide their value from the optimiser.
        let sources: &[_] = match (is_constant(expr), is_exported) {
            (true, _) => &[Source::Literals, Source::Inputs],
            (false, true) => &[Source::Inputs, Source::Literals],
            (false, false) => &[Source::Inputs],
        };
        // Of all values, zero is the one that suits every index.
        let unseen = || Vec::from_iter(is_index(&all, expr).then_some(0));
        let seen = specimen.seen(expr).unwrap_or_else(unseen);
        for (index, &source) in sources.iter().enumerate() {
            let fits = ty.numeric().is_some() || initializes.is_some();
            let value = specimen.plain(ty, &seen, source).filter(|_| fits);
            edits.extend(value.map(|value| Edit::expr(expr, index, value)));
        }
    }
    edits
}

/// Only the edits that put a literal in place of an operation on literals.
pub fn folds(specimen: &Specimen) -> Vec<Edit> {
    let all = specimen.nodes();
    let is_of_literals = |id| all.exprs.iter().any(|it| it.node.id == id && is_constant(it));
    let mut edits = edits(specimen);
    edits.retain(|edit| {
        matches!(&edit.changes[..], [Change::Expr(old, new)] if is_constant(new) && is_of_literals(*old))
    });
    edits
}

fn is_index(all: &Nodes, expr: &Expr) -> bool {
    let is_it = |index: &Expr| index.node.id == expr.node.id;
    all.exprs.iter().any(|it| matches!(&it.kind, ExprKind::Index { index, .. } if is_it(index)))
}

/// Whether it is the comparison in the header of a `for` loop.
pub fn is_loop_test(all: &Nodes, expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Binary { op, .. } if op.is_comparison())
        && all.stmts.iter().any(|stmt| {
            matches!(&stmt.kind, StmtKind::For { condition: Some(it), .. } if it.node.id == expr.node.id)
        })
}

/// An expression whose value is used, so that another may stand in its place.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub expr: &'a Expr,
    pub initializes: Option<&'a Variable>,
    pub function: Option<&'a Function>,
}

/// Parents first. Not the parts of a plain value, nor `a` in `a[i]`.
pub fn sites(specimen: &Specimen) -> Vec<Site<'_>> {
    let all = specimen.nodes();
    let mut sites = Vec::new();
    for declaration in &all.declarations {
        if let Declaration::Variable(global @ Variable { initializer: Some(expr), .. }) =
            declaration
        {
            let site = Site { expr, initializes: Some(global), function: None };
            collect(specimen, &all, site, true, &mut sites);
        }
        let Declaration::Function(function) = declaration else { continue };
        for stmt in function.body.iter().flat_map(|body| Nodes::in_block(body).stmts) {
            let (initializes, discarded) = match &stmt.kind {
                StmtKind::Variable(variable) => (Some(&**variable), None),
                StmtKind::Expr(expr) | StmtKind::For { step: Some(expr), .. } => {
                    (None, Some(expr.node.id))
                }
                _ => (None, None),
            };
            for expr in nodes::parts(stmt).0 {
                let site = Site { expr, initializes, function: Some(function) };
                collect(specimen, &all, site, discarded != Some(expr.node.id), &mut sites);
            }
        }
    }
    sites
}

fn collect<'a>(
    specimen: &Specimen,
    all: &Nodes,
    site: Site<'a>,
    is_value: bool,
    into: &mut Vec<Site<'a>>,
) {
    into.extend(is_value.then_some(site));
    if specimen.is_plain(site.expr) {
        return;
    }
    let mut places = specimen.targets(all, site.expr);
    places.extend(nodes::object(site.expr).filter(|object| nodes::is_place(object)));
    for expr in nodes::operands(site.expr) {
        let is_value = places.iter().all(|place| place.node.id != expr.node.id);
        collect(specimen, all, Site { expr, initializes: None, ..site }, is_value, into);
    }
}
