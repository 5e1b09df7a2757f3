//! The instructions `load` and `store`.

use super::atomic::{self, Change};
use super::{Lowering, Slots, attributes, layout, memory};
use crate::llvm::ir::{Instruction, Op, RmwOp, Type};
use crate::vm::arithmetic::integer;
use crate::vm::builder::Builder;
use crate::vm::fault::Result;
use crate::vm::object::Object;
use crate::vm::program::{Access, Slot, Step, Update};

pub fn lower(l: &mut Lowering, instruction: &Instruction, pointer: Slot) -> Result<Slots> {
    let ty = &instruction.ty;
    match &instruction.op {
        Op::Store { value, atomic: Some(atomic), .. } => {
            let (change, scope) =
                (Change::With(RmwOp::Xchg, l.scalar(value)?), atomic::ordered(l, atomic));
            atomic::update(l, pointer, change, scope, false).map(|_| Vec::new())
        }
        Op::Load { atomic: Some(atomic), .. } => {
            let place = memory::place(pointer, 0, layout::width(ty)?.next_multiple_of(8))?;
            let access = Access::Atomic(atomic::ordered(l, atomic), Update::Load);
            Ok(vec![l.produce(place.width, |to| Step::Load { to, place, access })])
        }
        Op::Store { value, .. } => {
            let (slots, proceeds) = (l.value(value)?, proceeds(l, pointer, &value.ty));
            Builder::when(l, proceeds, &[], |l| {
                memory::store(l, pointer, &value.ty, &slots).map(|()| Vec::new())
            })
        }
        _ => {
            let (zeros, proceeds) =
                (l.slots_of(ty, |l, width| l.constant(0, width))?, proceeds(l, pointer, ty));
            let slots = Builder::when(l, proceeds, &zeros, |l| memory::load(l, pointer, ty))?;
            attributes::attached(l, instruction, slots)
        }
    }
}

/// In DXIL, `groupshared` that is indexed without `inbounds` is checked as a buffer is.
fn proceeds(l: &mut Lowering, pointer: Slot, ty: &Type) -> Slot {
    let size = l.module.layout.store_size(ty);
    let fits = |object: Object, at| u64::from(object.size).saturating_sub(at & 0xffff_ffff) >= size;
    if !l.checked_pointers.contains(&pointer.register) {
        return l.constant(1, 1);
    } else if let (Some(object), Some(at)) = (memory::object_at(l, pointer), l.known_bits(pointer))
    {
        return l.constant(fits(object, at).into(), 1);
    }
    let room = l.produce(64, |to| Step::ArrayLength { to, pointer: pointer.register, stride: 1 });
    l.compare_constant(integer::U_GREATER_EQUAL, room, size)
}
