//! The values of a case, as a person reads them.

use hlslsmith_hlsl::case::{Buffer, Case, Comparison};

const MAX_BUFFERS: usize = 8;
const MAX_VALUES: usize = 16;

/// What the case expects at a place such as `Out[3]`.
pub(super) fn expected_at(case: &Case, place: &str) -> Option<String> {
    let (name, index) = place.strip_suffix(']')?.rsplit_once('[')?;
    let buffer = &case.expectation.results.iter().find(|result| result.actual == name)?.expected;
    let bits = buffer.format.values(buffer.data.first()?).nth(index.parse().ok()?)?;
    Some(buffer.format.text(bits))
}

/// What the buffers hold before the dispatch, a line each.
pub(super) fn inputs(case: &Case) -> Vec<String> {
    let buffers = case.pipeline.resources.iter().map(|resource| &resource.buffer);
    buffers.take(MAX_BUFFERS).map(|buffer| line(&buffer.name, buffer)).collect()
}

/// What they should hold after it, if that is something else.
pub(super) fn outputs(case: &Case) -> Vec<String> {
    let is_changed = |result: &&Comparison| {
        let mut buffers = case.pipeline.resources.iter().map(|resource| &resource.buffer);
        !buffers.any(|it| it.name == result.actual && it.data == result.expected.data)
    };
    let changed = case.expectation.results.iter().filter(is_changed);
    changed.take(MAX_BUFFERS).map(|result| line(&result.actual, &result.expected)).collect()
}

fn line(name: &str, buffer: &Buffer) -> String {
    let all: Vec<_> = buffer.data.iter().flat_map(|bytes| buffer.format.values(bytes)).collect();
    let mut shown: Vec<_> =
        all.iter().take(MAX_VALUES).map(|&bits| buffer.format.text(bits)).collect();
    if all.len() > MAX_VALUES {
        shown.push(format!("and {} more", all.len() - MAX_VALUES));
    }
    format!("{name} = {{ {} }}", shown.join(", "))
}
