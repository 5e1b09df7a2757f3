//! Puts inputs in place of the constants that variables are given. Code whose only part in the
//! fault is to keep the compiler from folding those can then go.

use hlslsmith_hlsl::feature::rules::is_constant;
use hlslsmith_hlsl::syntax::*;

use super::values::{self, Site};
use crate::edit::Edit;
use crate::nodes;
use crate::plain::Source;
use crate::specimen::Specimen;

/// Straight code has nothing to gain, and would only pay for turning them back.
pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    let all = specimen.nodes();
    if !all.stmts.iter().any(|stmt| nodes::is_control(stmt)) {
        return Vec::new();
    }
    let counters: Vec<_> = (all.stmts.iter())
        .filter(|stmt| matches!(stmt.kind, StmtKind::For { .. }))
        .flat_map(|stmt| nodes::parts(stmt).1[0])
        .map(|init| specimen.subtree(init.node.id))
        .collect();
    let edit = |Site { expr, initializes, function }| {
        let ty = specimen.type_of(initializes.map_or(expr.node, |it: &Variable| it.node))?;
        let is_given = initializes.is_some() || ty.components() > 1;
        let is_counter = counters.iter().any(|it| it.contains(&expr.node.id));
        let is_wanted = is_given && !is_counter && function.is_some();
        (is_wanted && specimen.is_plain(expr) && is_constant(expr)).then_some(())?;
        let seen = specimen.seen(expr).unwrap_or_default();
        Some(Edit::expr(expr, "", specimen.plain(ty, &seen, Source::Inputs)?))
    };
    values::sites(specimen).into_iter().filter_map(edit).collect()
}
