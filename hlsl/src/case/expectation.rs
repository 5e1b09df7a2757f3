//! What a case should leave behind, and how outputs are compared with it.

use std::fmt;

use serde::{Deserialize, Serialize};
use strum::Display;

use super::filecheck::{self, Directive};
use super::{Buffer, Contents, Format, Outputs, Pipeline, listing};

/// More than this tell a reader nothing new.
const MAX_MISMATCHES_PER_BUFFER: usize = 64;

/// The default expects nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Expectation {
    pub results: Vec<Comparison>,
    pub checks: Option<OutputChecks>,
}

/// One entry of a file's `Results`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub name: String,
    pub rule: Rule,
    /// The name of a resource's buffer.
    pub actual: String,
    /// If a resource has this buffer too, its contents after the dispatch count.
    pub expected: Buffer,
}

#[derive(Clone, Copy, Debug, PartialEq, Display, Serialize, Deserialize)]
pub enum Rule {
    BufferExact,
    BufferFloatULP {
        tolerance: u32,
        denormals: DenormMode,
    },
    BufferFloatEpsilon {
        epsilon: f64,
        denormals: DenormMode,
    },
    /// With a `ZeroTolerance`: where either value is that near to zero, they may be that far apart.
    /// It is a rule of its own, and the last, so that stored packs keep their meaning.
    #[strum(to_string = "BufferFloatULP")]
    BufferFloatULPNearZero {
        tolerance: u32,
        denormals: DenormMode,
        zero_tolerance: f64,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, Serialize, Deserialize)]
pub enum DenormMode {
    /// A zero of the same sign may stand for an expected denormal.
    #[default]
    Any,
    #[strum(serialize = "FTZ")]
    #[serde(rename = "FTZ")]
    FlushToZero,
    Preserve,
}

/// `CHECK` lines, which match the pipeline as upstream's runner prints it after the dispatch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutputChecks {
    pub(super) directives: Vec<Directive>,
    /// Every buffer of the file, bound or not, in the order in which they are printed.
    pub(super) buffers: Vec<Buffer>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mismatch {
    /// The buffer's name, with a subscript in a resource array.
    pub buffer: String,
    /// Counted in values of the buffer's format. `None` for a size or a `CHECK` line.
    pub index: Option<usize>,
    pub expected: String,
    pub actual: String,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let index = self.index.map(|index| format!("[{index}]")).unwrap_or_default();
        write!(f, "{}{index}: expected {}, got {}", self.buffer, self.expected, self.actual)
    }
}

impl Expectation {
    /// Expects every writable resource to hold the bytes that it holds in `outputs`.
    pub fn exact(pipeline: &Pipeline, outputs: &Outputs) -> Self {
        let mut names: Vec<_> = pipeline.resources.iter().map(|r| r.buffer.name.clone()).collect();
        let mut results = Vec::new();
        for (resource, contents) in pipeline.resources.iter().zip(&outputs.resources) {
            if !resource.kind.is_writable() {
                continue;
            }
            let actual = resource.buffer.name.clone();
            let mut name = format!("Expected{actual}");
            while names.contains(&name) {
                name.push('_');
            }
            names.push(name.clone());
            let expected = Buffer { name, data: contents.data.clone(), ..resource.buffer.clone() };
            results.push(Comparison {
                name: actual.clone(),
                rule: Rule::BufferExact,
                actual,
                expected,
            });
        }
        Self { results, checks: None }
    }

    pub fn is_none(&self) -> bool {
        self.results.is_empty() && self.checks.is_none()
    }

    /// Whether bytes are compared, with no tolerance and no `CHECK` line, which rounds floats.
    pub fn is_exact(&self) -> bool {
        self.checks.is_none() && self.results.iter().all(|result| result.rule == Rule::BufferExact)
    }

    /// Empty if `outputs` are as expected.
    pub fn compare(&self, pipeline: &Pipeline, outputs: &Outputs) -> Vec<Mismatch> {
        let mut mismatches: Vec<_> =
            self.results.iter().flat_map(|result| result.mismatches(pipeline, outputs)).collect();
        if let Some(checks) = &self.checks {
            let printed = listing::print(pipeline, outputs, &checks.buffers, &self.results);
            mismatches.extend(filecheck::run(&checks.directives, &printed).err());
        }
        mismatches
    }
}

/// What the resource with the buffer `name` holds after the dispatch.
pub(super) fn contents<'a>(
    pipeline: &Pipeline,
    outputs: &'a Outputs,
    name: &str,
) -> Option<&'a Contents> {
    let index = pipeline.resources.iter().position(|resource| resource.buffer.name == name)?;
    outputs.resources.get(index)
}

impl Comparison {
    fn mismatches(&self, pipeline: &Pipeline, outputs: &Outputs) -> Vec<Mismatch> {
        let data =
            |name| contents(pipeline, outputs, name).map(|contents| contents.data.as_slice());
        let actual = data(&self.actual).unwrap_or_default();
        let expected = data(&self.expected.name).unwrap_or(&self.expected.data);
        let sizes = |data: &[Vec<u8>]| data.iter().map(Vec::len).collect::<Vec<_>>();
        if sizes(actual) != sizes(expected) {
            let describe = |data: &[Vec<u8>]| match data {
                [] => "no buffer".into(),
                [only] => format!("{} bytes", only.len()),
                [first, ..] => format!("{} buffers of {} bytes", data.len(), first.len()),
            };
            let (expected, actual) = (describe(expected), describe(actual));
            return vec![Mismatch { buffer: self.actual.clone(), index: None, expected, actual }];
        }
        let is_array = actual.len() > 1;
        let each =
            actual.iter().zip(expected).enumerate().flat_map(|(element, (actual, expected))| {
                let subscript = if is_array { format!("[{element}]") } else { String::new() };
                self.differing_values(format!("{}{subscript}", self.actual), actual, expected)
            });
        each.take(MAX_MISMATCHES_PER_BUFFER).collect()
    }

    fn differing_values(
        &self,
        buffer: String,
        actual: &[u8],
        expected: &[u8],
    ) -> impl Iterator<Item = Mismatch> {
        let whole_values = actual.len().is_multiple_of(self.expected.format.size());
        let format = if whole_values { self.expected.format } else { Format::Hex8 };
        let text = move |bits| match format {
            Format::Float16 => format!("{} ({})", format.text(bits), format.float(bits)),
            _ if format.is_float() && format.float(bits).is_nan() => format!("nan (0x{bits:X})"),
            _ => format.text(bits),
        };
        let pairs = format.values(actual).zip(format.values(expected)).enumerate();
        pairs
            .filter(move |&(_, (actual, expected))| !self.rule.accepts(format, actual, expected))
            .map(move |(index, (actual, expected))| Mismatch {
                buffer: buffer.clone(),
                index: Some(index),
                expected: text(expected),
                actual: text(actual),
            })
    }
}

impl Rule {
    fn accepts(self, format: Format, actual: u64, expected: u64) -> bool {
        let equivalent = |denormals| floats_are_equivalent(format, actual, expected, denormals);
        match self {
            _ if actual == expected => true,
            Self::BufferFloatULP { tolerance, denormals } if format.is_float() => {
                equivalent(denormals)
                    .unwrap_or_else(|| ulp_distance(format, actual, expected) <= tolerance.into())
            }
            Self::BufferFloatULPNearZero { tolerance, denormals, zero_tolerance }
                if format.is_float() =>
            {
                let narrow =
                    |it: f64| if format == Format::Float64 { it } else { (it as f32).into() };
                let (a, b, limit) =
                    (format.float(actual), format.float(expected), narrow(zero_tolerance));
                match a.abs() <= limit || b.abs() <= limit {
                    true => equivalent(denormals).unwrap_or(narrow((a - b).abs()) <= limit),
                    false => Self::BufferFloatULP { tolerance, denormals }
                        .accepts(format, actual, expected),
                }
            }
            Self::BufferFloatEpsilon { epsilon, denormals } if format.is_float() => {
                let distance = (format.float(actual) - format.float(expected)).abs();
                equivalent(denormals).unwrap_or(match format {
                    Format::Float64 => distance < epsilon,
                    _ => (distance as f32) < epsilon as f32,
                })
            }
            _ => false,
        }
    }
}

/// The cases that both tolerant rules settle without measuring a distance.
fn floats_are_equivalent(
    format: Format,
    actual: u64,
    expected: u64,
    denormals: DenormMode,
) -> Option<bool> {
    let (actual, expected) = (format.float(actual), format.float(expected));
    if actual.is_nan() || expected.is_nan() {
        return Some(actual.is_nan() && expected.is_nan());
    }
    // Halves must keep their denormals in every mode.
    let expects_denormal = match format {
        Format::Float32 => (expected as f32).is_subnormal(),
        _ => expected.is_subnormal(),
    };
    let flushed = denormals == DenormMode::Any
        && expects_denormal
        && actual == 0.0
        && actual.is_sign_negative() == expected.is_sign_negative();
    (actual == expected || flushed).then_some(true)
}

/// Upstream orders halves across zero, but subtracts the bit patterns of wider floats.
fn ulp_distance(format: Format, a: u64, b: u64) -> u64 {
    let ordered = |half: u64| if half & 0x8000 == 0 { half | 0x8000 } else { !half & 0xffff };
    match format {
        Format::Float16 => ordered(a).abs_diff(ordered(b)),
        _ => a.abs_diff(b),
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Binding, Resource, ResourceKind};
    use super::*;

    #[test]
    fn tolerant_rules_treat_nan_zero_and_denormals_as_upstream_does() {
        use {DenormMode::*, Format::*};
        let ulp = |tolerance, denormals| Rule::BufferFloatULP { tolerance, denormals };
        let epsilon = |epsilon| Rule::BufferFloatEpsilon { epsilon, denormals: Any };
        for (rule, format, actual, expected, accepted) in [
            (Rule::BufferExact, Float32, 0x8000_0000, 0, false),
            (ulp(0, Any), Float32, 0x8000_0000, 0, true),
            (ulp(0, Any), Float32, 0x7fc0_0001, 0xffc0_0000, true),
            (ulp(9, Any), Float32, 0x7f80_0001, 0x7f80_0000, false),
            (ulp(2, Any), Float32, 0x3f80_0002, 0x3f80_0000, true),
            (ulp(2, Any), Float32, 0x3f80_0003, 0x3f80_0000, false),
            (ulp(0, Any), Float32, 0, 0x100, true),
            (ulp(0, Any), Float32, 0x8000_0000, 0x100, false),
            (ulp(0, Preserve), Float32, 0, 0x100, false),
            (ulp(0, Any), Float16, 0, 0x100, false),
            (ulp(3, Any), Float16, 0x8001, 0x0001, true),
            (epsilon(0.5), Float32, 0x3fc0_0000, 0x3f80_0000, false),
            (epsilon(0.51), Float16, 0x3e00, 0x3c00, true),
        ] {
            assert_eq!(
                rule.accepts(format, actual, expected),
                accepted,
                "{rule:?} {actual:x} {expected:x}"
            );
        }
    }

    #[test]
    fn a_mismatch_names_the_element_and_both_values() {
        let buffer = Buffer::of_words("Out", Format::Int32, &[1, 2]);
        let kind = ResourceKind::RWStructuredBuffer;
        let pipeline = Pipeline::new(vec![Resource { kind, binding: Binding::slot(0), buffer }]);
        let mut outputs = pipeline.initial_contents();
        let expectation = Expectation::exact(&pipeline, &outputs);
        assert_eq!(expectation.compare(&pipeline, &outputs), []);

        outputs.resources[0].data[0][4..].fill(0xff);
        assert_eq!(
            expectation.compare(&pipeline, &outputs)[0].to_string(),
            "Out[1]: expected 2, got -1"
        );
        outputs.resources[0].data[0].pop();
        assert_eq!(
            expectation.compare(&pipeline, &outputs)[0].to_string(),
            "Out: expected 8 bytes, got 7 bytes"
        );
    }
}
