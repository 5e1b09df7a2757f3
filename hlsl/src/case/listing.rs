//! The pipeline as upstream's runner prints it after a dispatch, which is what `CHECK` lines match.

use std::fmt::Display;

use super::expectation::contents;
use super::{Buffer, Comparison, Format, Outputs, Pipeline};

/// LLVM breaks a flow sequence before the first element that would start beyond this column.
const WRAP_COLUMN: usize = 70;

pub fn print(
    pipeline: &Pipeline,
    outputs: &Outputs,
    buffers: &[Buffer],
    results: &[Comparison],
) -> String {
    let mut listing = Listing("---\nShaders:\n".into());
    listing.field("  - ", "Stage", "Compute");
    listing.field("    ", "Entry", &pipeline.entry);
    listing.0 += "Buffers:\n";
    for buffer in buffers {
        match contents(pipeline, outputs, &buffer.name) {
            Some(after) => listing.buffer(buffer, &after.data, &after.counters),
            None => listing.buffer(buffer, &buffer.data, &[]),
        }
    }
    if !results.is_empty() {
        listing.0 += "Results:\n";
    }
    for result in results {
        listing.field("  - ", "Result", &result.name);
        listing.field("    ", "Rule", result.rule);
        listing.field("    ", "Actual", &result.actual);
        listing.field("    ", "Expected", &result.expected.name);
    }
    listing.0 += "DescriptorSets:\n";
    for set in pipeline.resources.chunk_by(|a, b| a.binding.set == b.binding.set) {
        listing.0 += "  - Resources:\n";
        for resource in set {
            listing.field("      - ", "Name", &resource.buffer.name);
            listing.field("        ", "Kind", resource.kind);
        }
    }
    listing.0 + "...\n"
}

struct Listing(String);

/// Values start in one column, which decides where sequences wrap.
fn padded(indent: &str, key: &str) -> String {
    format!("{indent}{:<16} ", format!("{key}:"))
}

impl Listing {
    fn field(&mut self, indent: &str, key: &str, value: impl Display) {
        self.0 += &format!("{}{value}\n", padded(indent, key));
    }

    fn buffer(&mut self, buffer: &Buffer, data: &[Vec<u8>], counters: &[u32]) {
        self.field("  - ", "Name", &buffer.name);
        self.field("    ", "Format", buffer.format);
        for (key, value, default) in [
            ("Channels", buffer.channels, 1),
            ("Stride", buffer.stride.unwrap_or(0), 0),
            ("ArraySize", data.len() as u32, 1),
        ] {
            if value != default {
                self.field("    ", key, value);
            }
        }
        match counters {
            [] => {}
            [only] => self.field("    ", "Counter", only),
            _ => self.sequence(&padded("    ", "Counters"), counters.iter().map(u32::to_string)),
        }
        let lead = if data.len() == 1 {
            padded("    ", "Data")
        } else {
            self.0 += "    Data:\n";
            "      - ".into()
        };
        for bytes in data {
            self.sequence(
                &lead,
                buffer.format.values(bytes).map(|bits| printed(buffer.format, bits)),
            );
        }
        self.0 += "    OutputProps:\n";
        for key in ["Height", "Width", "Depth"] {
            self.field("      ", key, 0);
        }
    }

    fn sequence(&mut self, lead: &str, values: impl Iterator<Item = String>) {
        let mut line = format!("{lead}[ ");
        for (index, value) in values.enumerate() {
            if index > 0 {
                line += ", ";
            }
            if line.len() > WRAP_COLUMN {
                self.0 += &(line + "\n");
                line = " ".repeat(lead.len() + 2);
            }
            line += &value;
        }
        self.0 += &(line + " ]\n");
    }
}

fn printed(format: Format, bits: u64) -> String {
    match format {
        Format::Float32 | Format::Float64 if format.float(bits).is_finite() => {
            percent_g(format.float(bits))
        }
        _ => format.text(bits),
    }
}

/// C's `%g`: six significant digits, without trailing zeros.
fn percent_g(value: f64) -> String {
    let trim = |digits: &str| match digits.contains('.') {
        true => digits.trim_end_matches('0').trim_end_matches('.').to_string(),
        false => digits.to_string(),
    };
    let scientific = format!("{value:.5e}");
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or_default();
    match exponent.parse::<i32>().unwrap_or_default() {
        exponent @ -4..6 => trim(&format!("{value:.*}", (5 - exponent) as usize)),
        exponent => format!("{}e{exponent:+03}", trim(mantissa)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_are_printed_as_by_printf() {
        let values = [-0.0, 2.0 / 3.0, 100_000.0, 999_999.5, 0.0001, 0.000_012_5, 1e100];
        let expected = ["-0", "0.666667", "100000", "1e+06", "0.0001", "1.25e-05", "1e+100"];
        assert_eq!(values.map(percent_g), expected);
    }

    #[test]
    fn long_sequences_wrap_after_column_seventy() {
        let mut listing = Listing(String::new());
        listing.sequence(&padded("    ", "Data"), (0..6).map(|_| "0x3F800000".to_string()));
        let counts: Vec<_> = listing.0.lines().map(|line| line.matches("0x").count()).collect();
        assert_eq!(counts, [4, 2]);
    }
}
