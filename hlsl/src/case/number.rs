//! The values of a buffer as text, in the syntax of LLVM's YAML reader.

use super::Format;
use crate::numeric::{Scalar, little_endian};

impl Format {
    pub fn is_float(self) -> bool {
        self.float_type().is_some()
    }

    pub fn float_type(self) -> Option<Scalar> {
        match self {
            Self::Float16 => Some(Scalar::Half),
            Self::Float32 => Some(Scalar::Float),
            Self::Float64 => Some(Scalar::Double),
            _ => None,
        }
    }

    fn is_signed(self) -> bool {
        matches!(self, Self::Int16 | Self::Int32 | Self::Int64)
    }

    /// The bits of a `u64` that a value leaves unused.
    fn spare_bits(self) -> usize {
        64 - 8 * self.size()
    }

    /// The bit patterns in `bytes`, without a partial one at the end.
    pub fn values(self, bytes: &[u8]) -> impl Iterator<Item = u64> + '_ {
        bytes.chunks_exact(self.size()).map(little_endian)
    }

    pub fn bytes(self, values: impl IntoIterator<Item = u64>) -> Vec<u8> {
        values
            .into_iter()
            .flat_map(|bits| bits.to_le_bytes().into_iter().take(self.size()))
            .collect()
    }

    /// The number that `bits` stand for in a floating-point format.
    pub(crate) fn float(self, bits: u64) -> f64 {
        self.float_type().unwrap_or(Scalar::Double).decode_float(bits)
    }

    /// Text that reads back as `bits`, but for the payload of a NaN.
    pub fn text(self, bits: u64) -> String {
        let spare = self.spare_bits();
        match self {
            Self::Hex8 | Self::Hex16 | Self::Hex32 | Self::Hex64 | Self::Float16 => {
                format!("0x{bits:X}")
            }
            Self::UInt16 | Self::UInt32 | Self::UInt64 | Self::Bool => bits.to_string(),
            Self::Int16 | Self::Int32 | Self::Int64 => {
                ((bits << spare) as i64 >> spare).to_string()
            }
            _ if self.float(bits).is_nan() => {
                if ((bits << spare) as i64) < 0 { "-nan" } else { "nan" }.into()
            }
            Self::Float32 => format!("{:?}", f32::from_bits(bits as u32)),
            Self::Float64 => format!("{:?}", f64::from_bits(bits)),
        }
    }

    /// The bit pattern of `text`, if it is a value of this format.
    pub fn parse(self, text: &str) -> Option<u64> {
        let negative = text.starts_with('-');
        let digits = text.strip_prefix(['-', '+']).unwrap_or(text).to_ascii_lowercase();
        if digits.starts_with(['-', '+']) {
            return None;
        }
        let sign = u64::from(negative) << (63 - self.spare_bits());
        match (self, digits.strip_prefix("0x")) {
            (Self::Float32, Some(hex)) => {
                Some(sign | u64::from((hex_float(hex)? as f32).to_bits()))
            }
            (Self::Float32, None) => Some(sign | u64::from(digits.parse::<f32>().ok()?.to_bits())),
            (Self::Float64, Some(hex)) => Some(sign | hex_float(hex)?.to_bits()),
            (Self::Float64, None) => Some(sign | digits.parse::<f64>().ok()?.to_bits()),
            (Self::Bool, _) if text == "true" || text == "false" => Some((text == "true").into()),
            _ => self.integer(negative, unsigned(&digits)?),
        }
    }

    fn integer(self, negative: bool, magnitude: u64) -> Option<u64> {
        let mask = u64::MAX >> self.spare_bits();
        let largest = match (self.is_signed(), negative) {
            (true, _) => (mask >> 1) + u64::from(negative),
            (false, true) => 0,
            (false, false) => mask,
        };
        let bits = if negative { magnitude.wrapping_neg() } else { magnitude };
        (magnitude <= largest).then_some(bits & mask)
    }
}

/// As in C, a leading zero means octal.
fn unsigned(text: &str) -> Option<u64> {
    let (digits, radix) = [("0x", 16), ("0b", 2), ("0o", 8), ("0", 8)]
        .into_iter()
        .find_map(|(prefix, radix)| Some((text.strip_prefix(prefix)?, radix)))
        .filter(|_| text != "0")
        .unwrap_or((text, 10));
    u64::from_str_radix(digits, radix).ok()
}

/// What follows the `0x` of a number such as `0x1.8p1`.
fn hex_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once('p').unwrap_or((text, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mantissa = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let scale = i32::from(exponent.parse::<i16>().ok()?) - 4 * fraction.len() as i32;
    // In two steps, because the whole power of two may be out of range where the result is not.
    let scale = scale.clamp(-2000, 2000);
    Some(mantissa as f64 * 2f64.powi(scale / 2) * 2f64.powi(scale - scale / 2))
}

#[cfg(test)]
mod tests {
    use super::Format::*;

    #[test]
    fn values_are_read_as_llvm_reads_them() {
        for (format, text, bits) in [
            (UInt32, "010", Some(8)),
            (UInt32, "-1", None),
            (UInt16, "65536", None),
            (Int32, "0x80000000", None),
            (Int32, "-2147483648", Some(0x8000_0000)),
            (Int64, "-1", Some(u64::MAX)),
            (Float16, "0x3c00", Some(0x3c00)),
            (Float16, "1.0", None),
            (Float32, "0x1.8p1", Some(3f32.to_bits().into())),
            (Float32, "0x3f800000", Some(1_065_353_216f32.to_bits().into())),
            (Float32, "-0", Some(0x8000_0000)),
            (Float32, "-nan", Some(0xffc0_0000)),
            (Float32, "1.5f", None),
            (Float32, "--1", None),
            (Float64, "0x1p-1074", Some(1)),
            (Float64, "-inf", Some(f64::NEG_INFINITY.to_bits())),
        ] {
            assert_eq!(format.parse(text), bits, "{text} as {format}");
            if let Some(bits) = bits {
                assert_eq!(format.parse(&format.text(bits)), Some(bits), "{text} as {format}");
            }
        }
    }
}
