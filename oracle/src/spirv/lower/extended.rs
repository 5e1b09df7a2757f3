//! GLSL.std.450. What is not one operation on each component is spelled out as the set defines it.

use rspirv::spirv::{GlslStd450Op as Glsl, Op};

use super::{Lowering, Slots, shape_mismatch};
use crate::spirv::binary::{Extended, Id, Instruction};
use crate::vm::arithmetic::float;
use crate::vm::fault::{Fault, Result};
use crate::vm::geometry;
use crate::vm::program::Slot;
use crate::vm::value::{Width, mask};

/// The width of each packed field, and whether it is signed.
fn normalized_format(function: Glsl) -> (Width, bool) {
    match function {
        Glsl::PackSnorm4x8 | Glsl::UnpackSnorm4x8 => (8, true),
        Glsl::PackUnorm4x8 | Glsl::UnpackUnorm4x8 => (8, false),
        Glsl::PackSnorm2x16 | Glsl::UnpackSnorm2x16 => (16, true),
        _ => (16, false),
    }
}

impl Lowering<'_> {
    pub(super) fn extended(&mut self, instruction: &Instruction) -> Result<()> {
        let function = match self.module.extended(instruction) {
            Extended::Glsl(function) => function,
            Extended::NonSemantic => return Ok(()),
            Extended::Unknown => return Err(instruction.unsupported()),
        };
        let ids = instruction.tail(2);
        let slots = match super::operations::glsl(function) {
            Some(operation) => self.elementwise(operation, instruction.result_type, ids)?,
            None => self.compound(function, ids)?,
        };
        self.define(instruction, slots)
    }

    fn vector(&mut self, ids: &[Id], index: usize) -> Result<Slots> {
        Ok(self.components::<1>(ids.get(index..).unwrap_or(&[]))?.concat())
    }

    fn compound(&mut self, function: Glsl, ids: &[Id]) -> Result<Slots> {
        let x = self.vector(ids, 0)?;
        if x.is_empty() {
            return Err(shape_mismatch());
        }
        Ok(match function {
            Glsl::FMix => {
                self.components(ids)?.into_iter().map(|c| geometry::mix(self, c)).collect()
            }
            Glsl::Modf | Glsl::ModfStruct | Glsl::Frexp | Glsl::FrexpStruct => {
                self.split(function, &x, ids.get(1))?
            }
            Glsl::Determinant => {
                let matrix = self.square_matrix(ids[0])?;
                let determinant = self.determinant(&matrix)?;
                vec![self.op(float::APPROXIMATED, &[determinant])]
            }
            Glsl::MatrixInverse => self.square_matrix(ids[0]).and_then(|m| self.inverse(&m))?,
            Glsl::Length => vec![geometry::length(self, &x)?],
            Glsl::Distance => {
                vec![self.vector(ids, 1).and_then(|y| geometry::distance(self, &x, &y))?]
            }
            Glsl::Normalize => geometry::normalize(self, &x)?,
            Glsl::Cross => self.vector(ids, 1).and_then(|y| geometry::cross(self, &x, &y))?,
            Glsl::FaceForward => {
                let (incident, reference) = (self.vector(ids, 1)?, self.vector(ids, 2)?);
                geometry::face_forward(self, &x, &incident, &reference)?
            }
            Glsl::Reflect => self.vector(ids, 1).and_then(|n| geometry::reflect(self, &x, &n))?,
            Glsl::Refract => {
                let (normal, ratio) = (self.vector(ids, 1)?, self.vector(ids, 2)?);
                geometry::refract(self, &x, &normal, *ratio.first().ok_or_else(shape_mismatch)?)?
            }
            Glsl::PackDouble2x32 => self.regroup(&x, 32, 64)?,
            Glsl::UnpackDouble2x32 => self.regroup(&x, 64, 32)?,
            Glsl::PackHalf2x16 => {
                let halves = self.map::<1>(Op::FConvert, 16, ids)?;
                let bits: Slots = halves.iter().map(|&h| self.op(float::OBSERVED, &[h])).collect();
                self.regroup(&bits, 16, 32)?
            }
            Glsl::UnpackHalf2x16 => {
                let halves = self.regroup(&x, 32, 16)?;
                halves.iter().map(|&half| self.compute(Op::FConvert, 32, &[half])).collect()
            }
            Glsl::PackSnorm4x8 | Glsl::PackUnorm4x8 | Glsl::PackSnorm2x16 | Glsl::PackUnorm2x16 => {
                self.pack(&x, normalized_format(function))?
            }
            Glsl::UnpackSnorm4x8
            | Glsl::UnpackUnorm4x8
            | Glsl::UnpackSnorm2x16
            | Glsl::UnpackUnorm2x16 => self.unpack(&x, normalized_format(function))?,
            _ => return Err(Fault::unsupported(format!("GLSL.std.450 {function:?}"))),
        })
    }

    /// `modf` and `frexp`, whose second result goes through a pointer or else into a struct.
    fn split(&mut self, function: Glsl, x: &[Slot], pointer: Option<&Id>) -> Result<Slots> {
        let split = |&x: &Slot| match function {
            Glsl::Modf | Glsl::ModfStruct => {
                let whole = self.op(Glsl::Trunc, &[x]);
                (self.op(Op::FSub, &[x, whole]), whole)
            }
            _ => (self.op(float::SIGNIFICAND, &[x]), self.compute(float::EXPONENT, 32, &[x])),
        };
        let (first, second): (Slots, Slots) = x.iter().map(split).unzip();
        let Some(&pointer) = pointer else { return Ok([first, second].concat()) };
        let pointer = self.value(pointer)?;
        self.store(&pointer, &second)?;
        Ok(first)
    }

    /// The least float of a normalised format, its greatest, and the integer that stands for 1.
    fn normalized_range(&mut self, (width, signed): (Width, bool)) -> [Slot; 3] {
        let range =
            [if signed { -1.0 } else { 0.0 }, 1.0, mask(width - Width::from(signed)) as f64];
        range.map(|value| self.float(value, 32))
    }

    fn pack(&mut self, x: &[Slot], format: (Width, bool)) -> Result<Slots> {
        let [low, high, scale] = self.normalized_range(format);
        let field = |&x: &Slot| {
            let clamped = self.op(Glsl::FClamp, &[x, low, high]);
            let scaled = self.op(Op::FMul, &[clamped, scale]);
            let rounded = self.op(Glsl::Round, &[scaled]);
            self.compute(
                if format.1 { Op::ConvertFToS } else { Op::ConvertFToU },
                format.0,
                &[rounded],
            )
        };
        let fields: Slots = x.iter().map(field).collect();
        self.regroup(&fields, format.0, 32)
    }

    fn unpack(&mut self, packed: &[Slot], format: (Width, bool)) -> Result<Slots> {
        let [low, high, scale] = self.normalized_range(format);
        let fields = self.regroup(packed, 32, format.0)?;
        let component = |&field: &Slot| {
            let convert = if format.1 { Op::ConvertSToF } else { Op::ConvertUToF };
            let whole = self.compute(convert, 32, &[field]);
            let scaled = self.op(Op::FDiv, &[whole, scale]);
            self.op(Glsl::FClamp, &[scaled, low, high])
        };
        Ok(fields.iter().map(component).collect())
    }
}
