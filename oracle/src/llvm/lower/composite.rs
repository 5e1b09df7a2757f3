//! Building and picking apart vectors and aggregates.

use std::ops::Range;

use super::{Lowering, Slots, layout};
use crate::llvm::ir::{Op, Type};
use crate::vm::arithmetic::integer;
use crate::vm::builder::shape_mismatch;
use crate::vm::fault::{Fault, Result};

pub fn lower(l: &mut Lowering, op: &Op) -> Result<Slots> {
    match op {
        Op::ExtractElement { vector, index } => {
            let (lanes, index) = (l.value(vector)?, l.scalar(index)?);
            if let Some(&lane) = l.known_bits(index).and_then(|index| lanes.get(index as usize)) {
                return Ok(vec![lane]);
            }
            let poison = l.poison(layout::width(&vector.ty)?);
            Ok(vec![l.pick(&lanes, index, poison)])
        }
        Op::InsertElement { vector, element, index } => {
            let (mut lanes, new, index) = (l.value(vector)?, l.scalar(element)?, l.scalar(index)?);
            if let Some(lane) = l.known_bits(index).and_then(|at| lanes.get_mut(at as usize)) {
                *lane = new;
                return Ok(lanes);
            }
            let (index, poison) =
                (l.compute(integer::U_CONVERT, 64, &[index]), l.poison(new.width));
            let in_range = l.compare_constant(integer::U_LESS, index, lanes.len() as u64);
            for (lane, position) in lanes.iter_mut().zip(0..) {
                let is_chosen = l.compare_constant(integer::EQUAL, index, position);
                let chosen = l.select(is_chosen, new, *lane);
                *lane = l.select(in_range, chosen, poison);
            }
            Ok(lanes)
        }
        Op::ShuffleVector { left, right, mask } => {
            let (both, width) =
                ([l.value(left)?, l.value(right)?].concat(), layout::width(&left.ty)?);
            let lane = |index: &Option<u32>| match *index {
                Some(index) => both.get(index as usize).copied().ok_or_else(shape_mismatch),
                None => Ok(l.poison(width)),
            };
            mask.iter().map(lane).collect()
        }
        Op::ExtractValue { aggregate, indices } => {
            let part = part(l, &aggregate.ty, indices)?;
            Ok(l.value(aggregate)?.get(part).ok_or_else(shape_mismatch)?.to_vec())
        }
        Op::InsertValue { aggregate, element, indices } => {
            let (mut slots, new) = (l.value(aggregate)?, l.value(element)?);
            let old = slots.get_mut(part(l, &aggregate.ty, indices)?);
            old.filter(|old| old.len() == new.len())
                .ok_or_else(shape_mismatch)?
                .copy_from_slice(&new);
            Ok(slots)
        }
        _ => Err(Fault::malformed("an instruction is out of its place")),
    }
}

/// The scalars of a member.
fn part(l: &mut Lowering, mut ty: &Type, indices: &[u32]) -> Result<Range<usize>> {
    let mut start = 0;
    for &index in indices {
        if layout::is_resource(l, ty) {
            return Err(Fault::unsupported("the inside of a resource"));
        }
        let member = |index: u32| ty.member(index.into()).ok_or_else(shape_mismatch);
        for earlier in 0..index {
            start += layout::widths(l, member(earlier)?)?.len();
        }
        ty = member(index)?;
    }
    Ok(start..start + layout::widths(l, ty)?.len())
}
