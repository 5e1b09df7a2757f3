//! Products of vectors and matrices, determinants and inverses.

use rspirv::spirv::Op;

use super::types::Kind;
use super::{Lowering, Operand, Slots, shape_mismatch};
use crate::spirv::binary::{Id, Instruction};
use crate::vm::fault::Result;
use crate::vm::geometry;
use crate::vm::program::Slot;
use crate::vm::value::Width;

/// The rows or the columns of a matrix.
type Lines = Vec<Slots>;

/// A vector is one column.
fn columns(operand: &Operand) -> Result<Lines> {
    let rows = match &operand.ty.kind {
        Kind::Matrix(column, _) => column.scalars,
        Kind::Vector(..) => operand.ty.scalars,
        _ => return Err(shape_mismatch()),
    };
    let whole = rows > 0 && operand.slots.len() as u64 == operand.ty.scalars;
    let columns = || operand.slots.chunks(rows as usize).map(<[Slot]>::to_vec).collect();
    whole.then(columns).ok_or_else(shape_mismatch)
}

fn transposed(lines: &Lines) -> Lines {
    (0..lines[0].len()).map(|index| lines.iter().map(|line| line[index]).collect()).collect()
}

fn minor(columns: &[Slots], column: usize, row: usize) -> Lines {
    let mut rest = [&columns[..column], &columns[column + 1..]].concat();
    rest.iter_mut().for_each(|column| _ = column.remove(row));
    rest
}

impl Lowering<'_> {
    pub(super) fn algebra(&mut self, instruction: &Instruction) -> Result<Option<Slots>> {
        let mut columns = |index| columns(&self.operand(instruction, index)?);
        // Each element of the result is the dot product of one of `rows` and one of `right`.
        let (rows, right) = match instruction.op {
            Op::Transpose => return Ok(Some(transposed(&columns(0)?).concat())),
            Op::Dot | Op::VectorTimesMatrix => (columns(0)?, columns(1)?),
            Op::MatrixTimesVector | Op::MatrixTimesMatrix => {
                (transposed(&columns(0)?), columns(1)?)
            }
            Op::OuterProduct => (transposed(&columns(0)?), transposed(&columns(1)?)),
            Op::SDot | Op::UDot | Op::SUDot => {
                return Ok(Some(vec![self.integer_dot(instruction)?]));
            }
            _ => return Ok(None),
        };
        let pairs = right.iter().flat_map(|column| rows.iter().map(move |row| (row, column)));
        pairs.map(|(row, column)| geometry::dot(self, row, column)).collect::<Result<_>>().map(Some)
    }

    fn integer_dot(&mut self, instruction: &Instruction) -> Result<Slot> {
        let width = self.ty(instruction.result_type)?.width()?;
        let a = self.widened(instruction.word(0)?, instruction.op != Op::UDot, width)?;
        let b = self.widened(instruction.word(1)?, instruction.op == Op::SDot, width)?;
        geometry::sum_of_products(self, [Op::IAdd.into(), Op::IMul.into()], &a, &b)
    }

    /// The components of an operand of an integer dot product, where a scalar packs four bytes.
    fn widened(&mut self, id: Id, signed: bool, width: Width) -> Result<Slots> {
        let components = match *self.value(id)?.slots {
            [packed] => self.regroup(&[packed], packed.width, 8)?,
            ref vector => vector.to_vec(),
        };
        let extend = if signed { Op::SConvert } else { Op::UConvert };
        Ok(components.iter().map(|&slot| self.compute(extend, width, &[slot])).collect())
    }

    pub(super) fn square_matrix(&mut self, id: Id) -> Result<Lines> {
        let columns = columns(&self.value(id)?)?;
        let square = columns.len() > 1 && columns.len() == columns[0].len();
        square.then_some(columns).ok_or_else(shape_mismatch)
    }

    pub(super) fn determinant(&mut self, columns: &[Slots]) -> Result<Slot> {
        if let [only] = columns {
            return Ok(only[0]);
        }
        let cofactors = (0..columns.len()).map(|row| self.cofactor(columns, 0, row));
        let cofactors = cofactors.collect::<Result<Slots>>()?;
        geometry::dot(self, &columns[0], &cofactors)
    }

    fn cofactor(&mut self, columns: &[Slots], column: usize, row: usize) -> Result<Slot> {
        let minor = self.determinant(&minor(columns, column, row))?;
        Ok(if (column + row).is_multiple_of(2) { minor } else { self.op(Op::FNegate, &[minor]) })
    }

    pub(super) fn inverse(&mut self, columns: &[Slots]) -> Result<Slots> {
        let (determinant, size) = (self.determinant(columns)?, columns.len());
        let element = |index| {
            let cofactor = self.cofactor(columns, index % size, index / size)?;
            Ok(self.op(Op::FDiv, &[cofactor, determinant]))
        };
        (0..size * size).map(element).collect()
    }
}
