//! The exchanges between lanes from which every subgroup operation is built.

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
                    Ok(source) if index.is_defined() => {
                        let value = active[source].get(from);
                        index.select(value, value)
                    }
                    _ => Value::undefined(instruction),
                }
            };
            active.iter().map(|lane| read(lane.get(index))).collect()
        }
        Exchange::Matches(word) => {
            let matches = |own: Value| {
                if let Some(unknown) = values().find(|value| !value.is_defined()) {
                    return Value::undefined(unknown.origin);
                }
                let alike = active.iter().filter(|lane| lane.get(from).bits == own.bits);
                let lanes = alike.fold(0u128, |lanes, lane| lanes | 1 << lane.coordinates.lane());
                let inexact = values().any(|value| value.inexact);
                Value { inexact, ..Value::exact(u64::from((lanes >> (32 * word)) as u32)) }
            };
            values().map(matches).collect()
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
                Span::ExclusiveAmong(words) => {
                    let prefix = |(position, own): (usize, &&mut Invocation)| {
                        let mut total = Value::exact(identity);
                        for other in &active[..position] {
                            let lane = other.coordinates.lane();
                            let word = own.get(words[lane as usize / 32]);
                            if word.undefined >> (lane % 32) & 1 != 0 {
                                return Value::undefined(word.origin);
                            } else if word.bits >> (lane % 32) & 1 != 0 {
                                total = combine(total, *other.get(from));
                            }
                        }
                        total
                    };
                    active.iter().enumerate().map(prefix).collect()
                }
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
