//! What attributes and metadata promise about a value: `range` and `noundef`.

use super::{Lowering, Slots};
use crate::llvm::ir::{Attributes, Instruction};
use crate::vm::arithmetic::{integer, promise};
use crate::vm::fault::{FaultKind, Result};

/// A parameter, an argument or a result.
pub fn declared(l: &mut Lowering, attributes: &Attributes, mut slots: Slots) -> Result<Slots> {
    if let Some((low, high)) = attributes.range() {
        slots = within(l, &[(low as u64, high as u64)], slots)?;
    }
    if attributes.has("noundef") {
        refuse_poison(l, &slots);
    }
    Ok(slots)
}

/// The result of a load or a call.
pub fn attached(l: &mut Lowering, instruction: &Instruction, mut slots: Slots) -> Result<Slots> {
    let attachment = |name| instruction.attachments.iter().find(|it| it.0 == name).map(|it| &it.1);
    if let Some(bounds) = attachment("range").and_then(|it| l.module.tuple(it)) {
        let ranges = bounds.chunks_exact(2).map(|pair| pair[0].as_u64().zip(pair[1].as_u64()));
        if let Some(ranges) = ranges.collect::<Option<Vec<_>>>() {
            slots = within(l, &ranges, slots)?;
        }
    }
    if attachment("noundef").is_some() {
        refuse_poison(l, &slots);
    }
    Ok(slots)
}

fn within(l: &mut Lowering, ranges: &[(u64, u64)], slots: Slots) -> Result<Slots> {
    let lane = |slot| {
        l.spend(ranges.len() as u64)?;
        let is_in = |&(low, high): &(u64, u64)| {
            let above = l.op_constant(integer::SUBTRACT, slot, low);
            l.compare_constant(integer::U_LESS, above, high.wrapping_sub(low))
        };
        let tests: Slots = ranges.iter().map(is_in).collect();
        let holds = l.fold(integer::OR, &tests)?;
        let holds = l.freeze(holds, 1);
        Ok(l.promised(promise::HOLDS, [holds; 2], slot))
    };
    slots.into_iter().map(lane).collect()
}

/// Undefined bits pass, and are a fault where they matter: clang says `noundef` of every vector
/// that it passes, though HLSL may leave lanes unset that the callee never reads.
fn refuse_poison(l: &mut Lowering, slots: &Slots) {
    for &slot in slots {
        let is_itself = l.compare(integer::EQUAL, slot, slot);
        l.require(is_itself, FaultKind::FalseAssumption);
    }
}
