//! Replaces inputs by constants, and long constants by short ones. Labels describe a twin.

use hlslsmith_hlsl::feature::rules::is_constant;

use super::values::{self, Site};
use crate::reduce::edit::Edit;
use crate::reduce::plain::Source;
use crate::reduce::specimen::Specimen;

/// The largest magnitude that is left alone.
pub const SMALL: u64 = 32;

pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    let mut edits = Vec::new();
    for Site { expr, initializes, .. } in values::sites(specimen) {
        let ty = specimen.type_of(initializes.map_or(expr.node, |variable| variable.node));
        let Some(ty) = ty.filter(|_| specimen.is_plain(expr)) else { continue };
        let seen = specimen.seen(expr).unwrap_or_default();
        let mut propose = |label, values| {
            let value = specimen.plain(ty, values, Source::Literals);
            edits.extend(value.map(|value| Edit::expr(expr, label, value)));
        };
        if !is_constant(expr) {
            propose("with a constant in place of a value known only at run time", &seen[..]);
        } else if seen.iter().any(|value| value.unsigned_abs() > SMALL) {
            propose("with a small constant", &[]);
        }
    }
    edits
}
