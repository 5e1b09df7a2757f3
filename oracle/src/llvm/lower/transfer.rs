//! `llvm.memcpy`, `llvm.memmove` and `llvm.memset`.

use super::intrinsic::Intrinsic;
use super::{Lowering, Slots, memory};
use crate::vm::arithmetic::integer;
use crate::vm::builder::shape_mismatch;
use crate::vm::fault::{Fault, Result};
use crate::vm::program::{Slot, Step};

pub fn lower(l: &mut Lowering, it: &Intrinsic) -> Result<Option<Slots>> {
    let (fills, may_overlap) = (it.is("llvm.memset"), it.is("llvm.memmove"));
    if !fills && !may_overlap && !it.is("llvm.memcpy") {
        return Ok(None);
    }
    let [to, source, length] = it.arguments(0)?;
    let (to, source, length) = (l.scalar(to)?, l.scalar(source)?, l.scalar(length)?);
    if fills && source.width != 8 {
        return Err(shape_mismatch());
    }
    match l.known_bits(length) {
        Some(length) => {
            l.spend(length)?;
            let size = 1 << length.trailing_zeros().min(2);
            let offsets = (0..length).step_by(size);
            let width = 8 * size as u8;
            let filling = l.regroup(&vec![source; if fills { size } else { 0 }], 8, width)?;
            let piece = |at| {
                filling.first().map_or_else(|| memory::read(l, source, at, width), |&it| Ok(it))
            };
            let pieces = offsets.clone().map(piece).collect::<Result<Slots>>()?;
            offsets.zip(pieces).try_for_each(|(at, piece)| memory::write(l, to, at, piece))?;
        }
        None if may_overlap => return Err(Fault::unsupported("a move of no fixed length")),
        None => byte_by_byte(l, to, source, length, fills)?,
    }
    Ok(Some(Vec::new()))
}

fn byte_by_byte(l: &mut Lowering, to: Slot, source: Slot, length: Slot, fills: bool) -> Result<()> {
    let (length, zero) = (l.compute(integer::U_CONVERT, 64, &[length]), l.constant(0, 64));
    let done = l.copy(zero);
    let [head, when_true, when_false] = [(); 3].map(|()| l.new_label());
    l.place(head);
    let condition = l.compare(integer::U_LESS, done, length).register;
    l.emit(Step::Branch { condition, when_true, when_false });
    l.place(when_true);
    let mut byte = source;
    if !fills {
        let from = memory::offset(l, source, done, false);
        byte = memory::read(l, from, 0, 8)?;
    }
    let to = memory::offset(l, to, done, false);
    memory::write(l, to, 0, byte)?;
    let next = l.op_constant(integer::ADD, done, 1);
    l.assign(&[done], &[next])?;
    l.emit(Step::Jump(head));
    l.place(when_false);
    Ok(())
}
