//! The three exchanges between lanes from which every subgroup operation is built.

use super::invocation::Invocation;
use crate::vm::program::{Exchange, Register, Span};
use crate::vm::value::Value;

/// What each of the `active` lanes, which are in order, receives.
pub fn exchange(
    exchange: &Exchange,
    from: Register,
    active: &[&mut Invocation],
    instruction: u32,
) -> Vec<Value> {
    let values = || active.iter().map(|lane| *lane.get(from));
    match *exchange {
        Exchange::First => vec![*active[0].get(from); active.len()],
        Exchange::Lane(index) => {
            let read = |index: &Value| {
                let source =
                    active.binary_search_by_key(&index.bits, |lane| lane.coordinates.lane().into());
                match source {
                    Ok(source) if index.is_defined() => *active[source].get(from),
                    _ => Value::undefined(instruction),
                }
            };
            active.iter().map(|lane| read(lane.get(index))).collect()
        }
        Exchange::Fold { kernel, identity, span } => {
            let combine = |a: Value, b: Value| kernel.apply([&a, &b, &a], instruction);
            let inclusive = values().scan(None, |total, value| {
                *total = Some(total.map_or(value, |total| combine(total, value)));
                *total
            });
            match span {
                Span::Inclusive => inclusive.collect(),
                Span::Exclusive => [Value::exact(identity)]
                    .into_iter()
                    .chain(inclusive)
                    .take(active.len())
                    .collect(),
                Span::Cluster(size) => active
                    .chunk_by(|a, b| a.coordinates.lane() / size == b.coordinates.lane() / size)
                    .flat_map(|cluster| {
                        let total = cluster.iter().map(|lane| *lane.get(from)).reduce(combine);
                        std::iter::repeat_n(total.unwrap_or_default(), cluster.len())
                    })
                    .collect(),
            }
        }
    }
}
