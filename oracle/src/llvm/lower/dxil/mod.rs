//! DXIL's operations, `dx.op.*`. Argument 0 of each is its opcode.

mod buffers;
mod handles;
mod integers;
mod math;
mod waves;

use super::intrinsic::Intrinsic;
use super::{Lowering, Slots};
use crate::llvm::dxil::Opcode;
use crate::llvm::ir::{Instruction, Type};
use crate::vm::fault::{Fault, Result};
use crate::vm::program::{Builtin, Memories, Step};
pub use handles::{Resources, declare};

pub fn lower(l: &mut Lowering, it: &Intrinsic) -> Result<Option<Slots>> {
    // DXC guards a `break` with this, to keep the wave operations before it inside their loop.
    if it.name == "dx.break" {
        return Ok(Some(vec![l.constant(1, 1)]));
    }
    if !it.is("dx.op") {
        return Ok(None);
    }
    let opcode = Opcode::from_repr(it.literal(0)?).ok_or_else(|| it.unsupported())?;
    let families =
        [threads, handles::lower, buffers::lower, math::lower, integers::lower, waves::lower];
    families.iter().find_map(|family| family(l, opcode, it).transpose()).transpose()
}

/// Without 16-bit types, `half` and `i16` are of minimum precision: they take 32 bits in memory,
/// and a device may compute with as many.
fn has_minimum_precision(l: &Lowering) -> bool {
    l.is_dxil && l.module.layout.size(&Type::Half) == 4
}

pub fn note_precision(l: &mut Lowering, instruction: &Instruction) {
    if instruction.ty.scalar().bits() == Some(16) && has_minimum_precision(l) {
        l.program.relaxed_precision = true;
    }
}

/// The row of a table that a constant argument names.
fn choice<T: Copy>(it: &Intrinsic, argument: usize, table: &[T]) -> Result<T> {
    let row = table.get(it.literal(argument)? as usize).copied();
    row.ok_or_else(|| Fault::malformed(format!("argument {argument} is out of range")))
}

fn threads(l: &mut Lowering, opcode: Opcode, it: &Intrinsic) -> Result<Option<Slots>> {
    use Opcode::*;
    let has = |argument, bits: u64| it.literal(argument).map(|flags| flags & bits != 0);
    let axis = || choice(it, 1, &[0, 1, 2]);
    Ok(Some(match opcode {
        ThreadId => vec![l.builtin(Builtin::GlobalInvocationId, axis()?)],
        GroupId => vec![l.builtin(Builtin::WorkgroupId, axis()?)],
        ThreadIdInGroup => vec![l.builtin(Builtin::LocalInvocationId, axis()?)],
        FlattenedThreadIdInGroup => vec![l.builtin(Builtin::LocalInvocationIndex, 0)],
        IsHelperLane => vec![l.constant(0, 1)],
        // Bit 0 waits for the group, bits 1 and 2 order UAVs, and bit 3 orders `groupshared`.
        Barrier => barrier(l, has(1, 0b1)?, Memories::of(has(1, 0b1000)?, has(1, 0b110)?)),
        // The types are UAVs and `groupshared`. The semantics are to wait, and then two scopes.
        // Waiting implies the scope of the group.
        BarrierByMemoryType | BarrierByMemoryHandle => {
            let memories = match opcode {
                _ if !has(2, 0b111)? => Memories::NONE,
                BarrierByMemoryType => Memories::of(has(1, 0b10)?, has(1, 0b1)?),
                _ => Memories::of(false, true),
            };
            barrier(l, has(2, 0b1)?, memories)
        }
        _ => return Ok(None),
    }))
}

fn barrier(l: &mut Lowering, waits: bool, memories: Memories) -> Slots {
    l.emit(if waits { Step::Barrier(memories) } else { Step::Fence(memories) });
    Vec::new()
}
