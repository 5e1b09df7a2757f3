//! The element formats of typed buffers.

use std::fmt;

use hlslsmith_hlsl::case::{Buffer, Format};
use rspirv::spirv::ImageFormat;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Number {
    Unsigned,
    Signed,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Texel {
    pub number: Number,
    /// In one channel.
    pub bits: u32,
    pub channels: u32,
}

impl Texel {
    /// How `buffer` is seen by a shader that reads `number`s. Integers take the shader's sign and
    /// hexadecimal takes its type, since the bytes are the same and Vulkan wants them to agree.
    pub(super) fn of_buffer(buffer: &Buffer, number: Number) -> Self {
        let number = match buffer.format {
            Format::Hex8 | Format::Hex16 | Format::Hex32 | Format::Hex64 => number,
            Format::Float16 | Format::Float32 | Format::Float64 => Number::Float,
            _ if number != Number::Float => number,
            Format::Int16 | Format::Int32 | Format::Int64 => Number::Signed,
            _ => Number::Unsigned,
        };
        Self { number, bits: buffer.format.size() as u32 * 8, channels: buffer.channels }
    }

    /// None for `Unknown`, and for normalised and packed formats, which no pipeline has.
    pub(super) fn of_image(format: ImageFormat, number: Number) -> Option<Self> {
        use ImageFormat::*;
        let (bits, channels) = match format {
            R8i | R8ui => (8, 1),
            Rg8i | Rg8ui => (8, 2),
            Rgba8i | Rgba8ui => (8, 4),
            R16f | R16i | R16ui => (16, 1),
            Rg16f | Rg16i | Rg16ui => (16, 2),
            Rgba16f | Rgba16i | Rgba16ui => (16, 4),
            R32f | R32i | R32ui => (32, 1),
            Rg32f | Rg32i | Rg32ui => (32, 2),
            Rgba32f | Rgba32i | Rgba32ui => (32, 4),
            R64i | R64ui => (64, 1),
            _ => return None,
        };
        Some(Self { number, bits, channels })
    }

    pub(crate) fn size(self) -> u64 {
        u64::from(self.bits / 8) * u64::from(self.channels)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Unsigned => "UInt",
            Self::Signed => "Int",
            Self::Float => "Float",
        })
    }
}

impl fmt::Display for Texel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} x {}{}", self.channels, self.number, self.bits)
    }
}
