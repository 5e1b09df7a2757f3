//! Scalars, vectors and matrices: one type for all three, so that code over them is shape-generic.

use std::fmt;

use half::f16;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString};

/// An element type, as it is spelled.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumIter,
    EnumString,
    Serialize,
    Deserialize,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Scalar {
    Bool,
    #[strum(serialize = "int16_t")]
    Int16,
    #[strum(serialize = "uint16_t")]
    Uint16,
    Int,
    Uint,
    #[strum(serialize = "int64_t")]
    Int64,
    #[strum(serialize = "uint64_t")]
    Uint64,
    /// 16 bits under `-enable-16bit-types`, and otherwise another name for `float`.
    Half,
    Float,
    Double,
    /// The device picks the width of the three minimum-precision types.
    Min16Int,
    Min16Uint,
    Min16Float,
}

impl Scalar {
    pub fn is_float(self) -> bool {
        matches!(self, Self::Half | Self::Float | Self::Double | Self::Min16Float)
    }

    pub fn is_signed_integer(self) -> bool {
        matches!(self, Self::Int16 | Self::Int | Self::Int64 | Self::Min16Int)
    }

    pub fn is_unsigned_integer(self) -> bool {
        matches!(self, Self::Uint16 | Self::Uint | Self::Uint64 | Self::Min16Uint)
    }

    pub fn is_integer(self) -> bool {
        self.is_signed_integer() || self.is_unsigned_integer()
    }

    pub fn is_min_precision(self) -> bool {
        matches!(self, Self::Min16Int | Self::Min16Uint | Self::Min16Float)
    }

    /// The width in a buffer, where a `bool` takes a whole word.
    pub fn bits(self) -> u32 {
        match self {
            Self::Int16 | Self::Uint16 | Self::Half => 16,
            Self::Int64 | Self::Uint64 | Self::Double => 64,
            _ => 32,
        }
    }

    /// The encoding of the value of this float type that is nearest to `value`.
    #[inline]
    pub fn encode_float(self, value: f64) -> u64 {
        match self {
            Self::Half => f16::from_f64(value).to_bits().into(),
            Self::Double => value.to_bits(),
            _ => (value as f32).to_bits().into(),
        }
    }

    /// The number that `bits` stand for in this float type.
    #[inline]
    pub fn decode_float(self, bits: u64) -> f64 {
        match self {
            Self::Half => f16::from_bits(bits as u16).to_f64(),
            Self::Double => f64::from_bits(bits),
            _ => f32::from_bits(bits as u32).into(),
        }
    }

    /// The encoding of a whole number, of which the low [`Self::bits`] count.
    pub fn encode_whole(self, value: i64) -> u64 {
        if self.is_float() { self.encode_float(value as f64) } else { value as u64 }
    }

    /// Writes an encoding to the leading `bytes`, little-endian. A `field` is the lowest bit and
    /// the width of a bit-field, whose neighbours are left as they are.
    #[inline]
    pub fn store(self, bits: u64, field: Option<(u8, u8)>, bytes: &mut [u8]) {
        let (lowest, width) = field.unwrap_or((0, self.bits() as u8));
        let mask = u64::MAX >> (64 - width) << lowest;
        let new = (bits << lowest).to_le_bytes();
        for ((byte, new), mask) in bytes.iter_mut().zip(new).zip(mask.to_le_bytes()) {
            *byte = *byte & !mask | new & mask;
        }
    }
}

/// The number in up to eight little-endian bytes.
#[inline]
pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

/// Every extent is from 1 to 4. `int`, `int1` and `int1x1` are three different types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Shape {
    Scalar,
    Vector(u8),
    Matrix { rows: u8, columns: u8 },
}

impl Shape {
    /// The components, counted row by row, that a member such as `zx` or `_m01` selects.
    pub fn swizzle(self, name: &str) -> Option<Vec<u8>> {
        let components = match self {
            Self::Matrix { rows, columns } => {
                [("_m", b'0'), ("_", b'1')].into_iter().find_map(|(prefix, first)| {
                    let element = |digits: &str| match *digits.as_bytes() {
                        [row, column] => {
                            let (row, column) =
                                (row.wrapping_sub(first), column.wrapping_sub(first));
                            (row < rows && column < columns).then(|| row * columns + column)
                        }
                        _ => None,
                    };
                    name.strip_prefix(prefix)?
                        .split(prefix)
                        .map(element)
                        .collect::<Option<Vec<_>>>()
                })
            }
            shape => ["xyzw", "rgba"].into_iter().find_map(|letters| {
                let letters = &letters[..shape.components()];
                name.chars().map(|letter| Some(letters.find(letter)? as u8)).collect()
            }),
        };
        components.filter(|components| (1..=4).contains(&components.len()))
    }

    /// Scalars and vectors count as one row.
    pub fn rows(self) -> u8 {
        match self {
            Self::Matrix { rows, .. } => rows,
            _ => 1,
        }
    }

    pub fn columns(self) -> u8 {
        match self {
            Self::Scalar => 1,
            Self::Vector(columns) | Self::Matrix { columns, .. } => columns,
        }
    }

    pub fn components(self) -> usize {
        usize::from(self.rows() * self.columns())
    }

    pub fn is_matrix(self) -> bool {
        matches!(self, Self::Matrix { .. })
    }
}

/// A scalar, vector or matrix type. Components are ordered row by row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Numeric {
    pub scalar: Scalar,
    pub shape: Shape,
}

impl Numeric {
    pub const fn new(scalar: Scalar, shape: Shape) -> Self {
        Self { scalar, shape }
    }

    pub const fn with_scalar(self, scalar: Scalar) -> Self {
        Self { scalar, ..self }
    }

    pub const fn with_shape(self, shape: Shape) -> Self {
        Self { shape, ..self }
    }
}

impl From<Scalar> for Numeric {
    fn from(scalar: Scalar) -> Self {
        Self::new(scalar, Shape::Scalar)
    }
}

impl fmt::Display for Numeric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.shape {
            Shape::Scalar => write!(f, "{}", self.scalar),
            Shape::Vector(length) => write!(f, "{}{length}", self.scalar),
            Shape::Matrix { rows, columns } => write!(f, "{}{rows}x{columns}", self.scalar),
        }
    }
}
