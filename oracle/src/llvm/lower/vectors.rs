//! LLVM's own intrinsics that work across lanes: reductions, and matrices, which lie column by column.

use super::intrinsic::Intrinsic;
use super::{Lowering, Slots, floats};
use crate::vm::arithmetic::{float, integer};
use crate::vm::builder::shape_mismatch;
use crate::vm::fault::Result;
use crate::vm::geometry;
use crate::vm::program::Slot;

pub fn lower(l: &mut Lowering, it: &Intrinsic) -> Result<Option<Slots>> {
    if let Some(name) = it.stem().strip_prefix("llvm.vector.reduce.") {
        return Ok(Some(vec![reduce(l, it, name)?]));
    }
    Ok(Some(match it.stem() {
        "llvm.vector.reverse" => l.value(it.argument(0)?)?.into_iter().rev().collect(),
        "llvm.matrix.transpose" => rows(&columns(l, it, 0, [1, 2])?).concat(),
        "llvm.matrix.multiply" => {
            let (left, right) = (rows(&columns(l, it, 0, [2, 3])?), columns(l, it, 1, [3, 4])?);
            let operations = match it.ty().scalar().is_float() {
                true => [float::ADD, float::MULTIPLY],
                false => [integer::ADD, integer::MULTIPLY],
            };
            let pairs = right.iter().flat_map(|column| left.iter().map(move |row| (row, column)));
            let element = |(row, column): (&Slots, &Slots)| {
                l.spend(1)?;
                geometry::sum_of_products(l, operations, row, column)
            };
            pairs.map(element).collect::<Result<_>>()?
        }
        _ => return Ok(None),
    }))
}

/// A starting value, where there is one, is just the first of the values.
fn reduce(l: &mut Lowering, it: &Intrinsic, name: &str) -> Result<Slot> {
    let values = l.concatenation(&it.call.arguments)?;
    let operation = match name {
        "add" => integer::ADD,
        "mul" => integer::MULTIPLY,
        "and" => integer::AND,
        "or" => integer::OR,
        "xor" => integer::XOR,
        "smin" => integer::S_MIN,
        "smax" => integer::S_MAX,
        "umin" => integer::U_MIN,
        "umax" => integer::U_MAX,
        "fadd" => float::ADD,
        "fmul" => float::MULTIPLY,
        "fmin" => float::MIN,
        "fmax" => float::MAX,
        "fminimum" | "fmaximum" => {
            let operation = if name == "fminimum" { float::MIN } else { float::MAX };
            let result =
                values.into_iter().reduce(|a, b| floats::keeping_nan(l, operation, [a, b]));
            return result.ok_or_else(shape_mismatch);
        }
        _ => return Err(it.unsupported()),
    };
    l.fold(operation, &values)
}

/// Of the argument `matrix`, whose numbers of rows and columns are the arguments `shape`.
fn columns(
    l: &mut Lowering,
    it: &Intrinsic,
    matrix: usize,
    shape: [usize; 2],
) -> Result<Vec<Slots>> {
    let (slots, rows) = (l.value(it.argument(matrix)?)?, it.literal(shape[0])?);
    if slots.is_empty() || rows.checked_mul(it.literal(shape[1])?) != Some(slots.len() as u64) {
        return Err(shape_mismatch());
    }
    Ok(slots.chunks(rows as usize).map(<[Slot]>::to_vec).collect())
}

fn rows(columns: &[Slots]) -> Vec<Slots> {
    (0..columns[0].len()).map(|row| columns.iter().map(|column| column[row]).collect()).collect()
}
