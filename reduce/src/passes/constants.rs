//! Replaces inputs by constants, and odd constants by 1, 2, 3. Labels describe a twin.

use hlslsmith_hlsl::feature::rules::is_constant;

use super::values::{self, Site};
use crate::edit::Edit;
use crate::plain::Source;
use crate::specimen::Specimen;

/// The largest magnitude that is left alone.
pub const SMALL: u64 = 32;

const FOR_INPUT: &str = "with a constant in place of a value known only at run time";

pub fn edits(specimen: &Specimen) -> Vec<Edit> {
    let mut edits = Vec::new();
    for Site { expr, initializes, .. } in values::sites(specimen) {
        let ty = specimen.type_of(initializes.map_or(expr.node, |variable| variable.node));
        let Some(ty) = ty.filter(|_| specimen.is_plain(expr)) else { continue };
        let seen = specimen.seen(expr).unwrap_or_default();
        let (label, values) = if !is_constant(expr) {
            (FOR_INPUT, &seen[..])
        } else if ty.components() > 1 || seen.iter().any(|value| value.unsigned_abs() > SMALL) {
            // Even zeros, which compilers treat as a case of their own.
            ("with other constants", &[][..])
        } else {
            continue;
        };
        let value = specimen.plain(ty, values, Source::Literals).filter(|value| value != expr);
        edits.extend(value.map(|value| Edit::expr(expr, label, value)));
    }
    edits
}
