//! Replaces inputs by constants, and odd constants by 1, 2, 3. Labels describe a twin.

use hlslsmith_hlsl::feature::rules::is_constant;
use hlslsmith_hlsl::syntax::ExprKind;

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
        let is_composite = ty.components() > 1;
        let (label, values) = if !is_constant(expr) {
            // Compilers treat a vector or an array of zeros as a case of its own.
            let is_zero = is_composite && seen.iter().all(|&value| value == 0);
            (FOR_INPUT, if is_zero { &[][..] } else { &seen[..] })
        } else if is_composite || seen.iter().any(|value| value.unsigned_abs() > SMALL) {
            ("with other constants", &[][..])
        } else if matches!(expr.kind, ExprKind::Cast { .. } | ExprKind::Construct { .. }) {
            ("with a literal in place of a cast", &seen[..])
        } else {
            continue;
        };
        let value = specimen.plain(ty, values, Source::Literals).filter(|value| value != expr);
        edits.extend(value.map(|value| Edit::expr(expr, label, value)));
    }
    edits
}
