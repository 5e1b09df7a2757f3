//! GLSL.std.450. What is not one operation on each component is spelled out as the set defines it.

use rspirv::spirv::{GlslStd450Op as Glsl, Op};

use super::{Lowering, Slots, shape_mismatch};
use crate::spirv::binary::{Extended, Id, Instruction};
use crate::vm::arithmetic::float;
use crate::vm::fault::{Fault, Result};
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
        let width = x.first().ok_or_else(shape_mismatch)?.width;
        Ok(match function {
            Glsl::FMix => self.components(ids)?.into_iter().map(|c| self.mix(c)).collect(),
            Glsl::Modf | Glsl::ModfStruct | Glsl::Frexp | Glsl::FrexpStruct => {
                self.split(function, &x, ids.get(1))?
            }
            Glsl::Determinant => {
                let matrix = self.square_matrix(ids[0])?;
                let determinant = self.determinant(&matrix)?;
                vec![self.op(float::APPROXIMATED, &[determinant])]
            }
            Glsl::MatrixInverse => self.square_matrix(ids[0]).and_then(|m| self.inverse(&m))?,
            Glsl::Length => vec![self.length(&x)?],
            Glsl::Distance => {
                let difference = self.map::<2>(Op::FSub, width, ids)?;
                vec![self.length(&difference)?]
            }
            Glsl::Normalize => self.length(&x).map(|length| self.each(Op::FDiv, &x, length))?,
            Glsl::Cross => self.cross(ids)?,
            Glsl::FaceForward => self.face_forward(&x, ids)?,
            Glsl::Reflect => {
                let normal = self.vector(ids, 1)?;
                let along = self.dot(&normal, &x)?;
                let twice = self.op(Op::FAdd, &[along, along]);
                self.minus_scaled(&x, &normal, twice)
            }
            Glsl::Refract => self.refract(&x, ids)?,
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

    fn each(&mut self, op: Op, vector: &[Slot], scalar: Slot) -> Slots {
        vector.iter().map(|&component| self.op(op, &[component, scalar])).collect()
    }

    /// `a - b * scale`.
    fn minus_scaled(&mut self, a: &[Slot], b: &[Slot], scale: Slot) -> Slots {
        let scaled = self.each(Op::FMul, b, scale);
        a.iter().zip(scaled).map(|(&a, scaled)| self.op(Op::FSub, &[a, scaled])).collect()
    }

    fn one_minus(&mut self, x: Slot) -> Slot {
        let one = self.float(1.0, x.width);
        self.op(Op::FSub, &[one, x])
    }

    fn is_negative(&mut self, x: Slot) -> Slot {
        self.compare_constant(Op::FOrdLessThan, x, 0)
    }

    fn mix(&mut self, [x, y, weight]: [Slot; 3]) -> Slot {
        let rest = self.one_minus(weight);
        let parts = [[x, rest], [y, weight]].map(|pair| self.op(Op::FMul, &pair));
        self.op(Op::FAdd, &parts)
    }

    fn length(&mut self, x: &[Slot]) -> Result<Slot> {
        let square = self.dot(x, x)?;
        Ok(self.op(Glsl::Sqrt, &[square]))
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

    fn cross(&mut self, ids: &[Id]) -> Result<Slots> {
        let [x, y, z] = self.components::<2>(ids)?[..] else { return Err(shape_mismatch()) };
        let component = |([a1, b1], [a2, b2]): ([Slot; 2], [Slot; 2])| {
            let products = [[a1, b2], [a2, b1]].map(|pair| self.op(Op::FMul, &pair));
            self.op(Op::FSub, &products)
        };
        Ok([(y, z), (z, x), (x, y)].map(component).to_vec())
    }

    fn face_forward(&mut self, normal: &[Slot], ids: &[Id]) -> Result<Slots> {
        let (incident, reference) = (self.vector(ids, 1)?, self.vector(ids, 2)?);
        let along = self.dot(&reference, &incident)?;
        let facing = self.is_negative(along);
        let orient = |&component: &Slot| {
            let flipped = self.op(Op::FNegate, &[component]);
            self.select(facing, component, flipped)
        };
        Ok(normal.iter().map(orient).collect())
    }

    fn refract(&mut self, incident: &[Slot], ids: &[Id]) -> Result<Slots> {
        let (normal, width) = (self.vector(ids, 1)?, incident[0].width);
        let ratio = *self.vector(ids, 2)?.first().ok_or_else(shape_mismatch)?;
        let ratio = self.compute(Op::FConvert, width, &[ratio]);
        let cosine = self.dot(&normal, incident)?;
        let cosine_squared = self.op(Op::FMul, &[cosine, cosine]);
        let sine_squared = self.one_minus(cosine_squared);
        let bent = self.fold(Op::FMul, &[ratio, ratio, sine_squared])?;
        let k = self.one_minus(bent);
        let root = self.op(Glsl::Sqrt, &[k]);
        let scale = self.op(Glsl::Fma, &[ratio, cosine, root]);
        let scaled = self.each(Op::FMul, incident, ratio);
        let refracted = self.minus_scaled(&scaled, &normal, scale);
        let (reflects, zero) = (self.is_negative(k), self.constant(0, width));
        Ok(refracted.iter().map(|&component| self.select(reflects, zero, component)).collect())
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
