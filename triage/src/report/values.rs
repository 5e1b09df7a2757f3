//! The values of a case, as a person reads them.

use hlslsmith_hlsl::case::Case;

/// What the case expects at a place such as `Out[3]`.
pub(super) fn expected_at(case: &Case, place: &str) -> Option<String> {
    let (name, index) = place.strip_suffix(']')?.rsplit_once('[')?;
    let buffer = &case.expectation.results.iter().find(|result| result.actual == name)?.expected;
    let bits = buffer.format.values(buffer.data.first()?).nth(index.parse().ok()?)?;
    Some(buffer.format.text(bits))
}
