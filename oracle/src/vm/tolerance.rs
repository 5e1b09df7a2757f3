//! Whether outputs are further from the expected ones than rounding or approximation could put them.

use std::collections::BTreeMap;

use hlslsmith_hlsl::case::{Buffer, Expectation, Outputs, Pipeline};

use super::arithmetic::float;
use super::value::{Bound, Width};

/// The expected values have errors of their own, and a compiler may regroup what we ran as written.
const SAFETY_FACTOR: f64 = 16.0;

/// The inexact values in one buffer, by offset.
pub type InexactValues = BTreeMap<usize, (Width, Bound)>;

/// What is known of the errors in outputs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tolerance {
    /// For each resource, one for each of its buffers. None if an error can be anywhere, since an
    /// inexact value chose a branch or an address, or precision is relaxed.
    pub(super) resources: Option<Vec<Vec<InexactValues>>>,
}

impl Tolerance {
    /// Moves each value as far towards the expected one as any device could, and compares.
    pub(super) fn is_exceeded(
        &self,
        pipeline: &Pipeline,
        outputs: &Outputs,
        expectation: &Expectation,
    ) -> bool {
        let Some(inexact) = &self.resources else { return false };
        let find = |name: &str| pipeline.resources.iter().position(|it| it.buffer.name == name);
        // `CHECK` lines and a second output have no one value to move towards.
        let mut results = expectation.results.iter().filter(|it| find(&it.expected.name).is_none());
        results.any(|result| {
            let mut moved = outputs.clone();
            if let Some(index) = find(&result.actual)
                && let Some((contents, inexact)) =
                    moved.resources.get_mut(index).zip(inexact.get(index))
            {
                approach(&mut contents.data, inexact, &result.expected);
            }
            let alone = Expectation { results: vec![result.clone()], checks: None };
            !alone.compare(pipeline, &moved).is_empty()
        })
    }
}

fn approach(buffers: &mut [Vec<u8>], inexact: &[InexactValues], expected: &Buffer) {
    let (size, is_float) = (expected.format.size(), expected.format.is_float());
    for ((actual, inexact), expected) in buffers.iter_mut().zip(inexact).zip(&expected.data) {
        for (&offset, &(width, bound)) in inexact {
            let bytes = offset..offset + usize::from(width.div_ceil(8));
            if let Some((actual, expected)) = actual.get_mut(bytes.clone()).zip(expected.get(bytes))
            {
                match bound.get() {
                    Some(error) => move_float(actual, expected, error),
                    None => actual.copy_from_slice(expected),
                }
            }
        }
        // What is exact for us may have been rounded by the compiler, and may be a float's bits.
        for (actual, expected) in actual.chunks_exact_mut(size).zip(expected.chunks_exact(size)) {
            let is_normal = |bytes: &[u8]| float::is_normal(decode(bytes), width_of(bytes));
            if is_float || (size > 1 && is_normal(actual) && is_normal(expected)) {
                move_float(actual, expected, 0.0);
            }
        }
    }
}

fn move_float(actual: &mut [u8], expected: &[u8], error: f64) {
    let (from, to, width) = (decode(actual), decode(expected), width_of(actual));
    let [share, least_normal] =
        if width == 16 { [-6, -14] } else { [-11, -126] }.map(|n| 2f64.powi(n));
    let reach = SAFETY_FACTOR * error + share * from.abs() + least_normal;
    // A device need not keep NaNs and infinities.
    if (to - from).is_finite() && (to - from).abs() > reach {
        let bits = float::encode(from + reach.copysign(to - from), width);
        actual.copy_from_slice(&bits.to_le_bytes()[..actual.len()]);
    } else {
        actual.copy_from_slice(expected);
    }
}

fn width_of(bytes: &[u8]) -> Width {
    8 * bytes.len() as Width
}

fn decode(bytes: &[u8]) -> f64 {
    float::decode(
        bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
        width_of(bytes),
    )
}
