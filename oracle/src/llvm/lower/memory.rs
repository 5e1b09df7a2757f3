//! Variables, pointers into them, and loads and stores.

use super::globals::GROUPSHARED;
use super::layout::{self, LeafKind};
use super::{Lowering, Slots};
use crate::llvm::ir::{Flags, Type, Value};
use crate::vm::arithmetic::{float, integer};
use crate::vm::builder::shape_mismatch;
use crate::vm::fault::{Fault, FaultKind, Result};
use crate::vm::object::{self, Object};
use crate::vm::program::{Access, Place, Slot, Space, Step};
use crate::vm::value::{self, address};

/// A new variable of `size` undefined bytes, and its address.
pub fn allocate(l: &mut Lowering, space: Space, size: u64, is_constant: bool) -> Result<Slot> {
    l.spend(size)?;
    let first = if space == Space::Workgroup {
        let (first, undefined) =
            (l.program.shared.len(), value::Value::undefined(l.site.instruction));
        l.program.shared.resize(first + size as usize, undefined);
        first as u32
    } else {
        l.reserve(size as usize)
    };
    let address = object::FIRST + l.program.objects.len() as u64 * address::BUFFER_STRIDE;
    l.program.objects.push(Object { space, first, size: size as u32, is_constant });
    Ok(l.constant(address, 64))
}

/// The variable that a pointer is known to point into.
pub fn object_at(l: &Lowering, pointer: Slot) -> Option<Object> {
    object::find(&l.program.objects, l.known_bits(pointer)?).copied()
}

/// Makes the contents of an invocation's own variable undefined.
pub fn forget(l: &mut Lowering, pointer: Slot) {
    if let Some(Object { space: Space::Registers, first, size, is_constant: false }) =
        object_at(l, pointer)
    {
        l.emit(Step::Undefine { first, count: size });
    }
}

pub fn alloca(l: &mut Lowering, ty: &Type, count: Option<&Value>) -> Result<Slot> {
    let count = count.map_or(Some(1), Value::as_u64);
    let count = count.ok_or_else(|| Fault::unsupported("a variable of no fixed size"))?;
    layout::charge(l, ty)?;
    let size = l.module.layout.size(ty).saturating_mul(count);
    let pointer = allocate(l, Space::Registers, size, false)?;
    forget(l, pointer);
    Ok(pointer)
}

/// Moves a pointer by a signed number of bytes, which has 64 bits.
pub fn offset(l: &mut Lowering, base: Slot, distance: Slot, within: bool) -> Slot {
    if l.known_bits(distance) == Some(0) {
        return base;
    }
    if let (Some(base), Some(distance)) = (l.known(base), l.known(distance)) {
        let moved =
            object::offset(&l.program.objects, [&base, &distance], within, l.site.instruction);
        return l.fixed(moved, 64);
    }
    let (base, distance) = (base.register, distance.register);
    l.produce(64, |to| Step::Offset { to, base, distance, within })
}

/// `getelementptr`.
pub fn element(
    l: &mut Lowering,
    source: &Type,
    pointer: &Value,
    indices: &[Value],
    flags: Flags,
) -> Result<Slot> {
    let is_vector = |value: &Value| matches!(value.ty, Type::Vector(..));
    let (Type::Pointer(space), false) = (&pointer.ty, indices.iter().any(is_vector)) else {
        return Err(Fault::unsupported("a vector of pointers"));
    };
    let (layout, base) = (&l.module.layout, l.scalar(pointer)?);
    let width = layout.pointer_bits(*space).clamp(32, 64) as u8;
    let (mut ty, mut fixed, mut parts) = (None::<&Type>, 0u64, Vec::new());
    for index in indices {
        layout::charge(l, ty.unwrap_or(source))?;
        let (stride, inner) = match ty {
            None => (layout.size(source), source),
            Some(Type::Array(_, element)) => (layout.size(element), &**element),
            Some(Type::Vector(_, lane)) => (layout::lane_stride(l, lane), &**lane),
            Some(Type::Struct(it)) => {
                let field = index.as_u64().ok_or_else(shape_mismatch)? as usize;
                ty = Some(it.fields.get(field).ok_or_else(shape_mismatch)?);
                fixed = fixed.wrapping_add(layout.offsets(it)[field]);
                continue;
            }
            Some(other) => return Err(Fault::unsupported(format!("an index into {other}"))),
        };
        ty = Some(inner);
        if let Some(index) = index.as_i64() {
            fixed = fixed.wrapping_add(stride.wrapping_mul(index.cast_unsigned()));
        } else {
            let index = l.scalar(index)?;
            let index = resized(l, index, width);
            parts.push(l.op_constant(integer::MULTIPLY, index, stride));
        }
    }
    if fixed != 0 || parts.is_empty() {
        parts.push(l.constant(fixed, width));
    }
    let distance = l.fold(integer::ADD, &parts)?;
    let distance = resized(l, distance, 64);
    let element = offset(l, base, distance, flags.inbounds);
    if l.is_dxil && *space == GROUPSHARED && !flags.inbounds {
        l.checked_pointers.insert(element.register);
    }
    Ok(element)
}

fn resized(l: &mut Lowering, index: Slot, width: u8) -> Slot {
    if index.width == width { index } else { l.compute(integer::S_CONVERT, width, &[index]) }
}

/// A pointer as memory holds it, in 4 or 8 bytes.
pub fn pointer_bits(l: &mut Lowering, pointer: Slot, bytes: u64) -> Result<Slot> {
    match bytes {
        8 => Ok(pointer),
        4 => {
            let bits = l.compute(integer::PACK_POINTER, 32, &[pointer]);
            let again = pointer_from_bits(l, bits);
            let fits = l.compare(integer::EQUAL, again, pointer);
            let fits = l.freeze(fits, 1);
            l.require_or(fits, FaultKind::Unsupported, "a pointer that does not fit 32 bits");
            Ok(bits)
        }
        _ => Err(Fault::unsupported(format!("a pointer of {bytes} bytes"))),
    }
}

pub fn pointer_from_bits(l: &mut Lowering, bits: Slot) -> Slot {
    if bits.width == 64 { bits } else { l.compute(integer::UNPACK_POINTER, 64, &[bits]) }
}

pub fn place(pointer: Slot, offset: u64, width: u8) -> Result<Place> {
    let offset = i32::try_from(offset).map_err(|_| Fault::unsupported("a value of over 2 GB"))?;
    Ok(Place { space: Space::Any, pointer: pointer.register, offset: offset as u32, width })
}

pub fn read(l: &mut Lowering, pointer: Slot, offset: u64, width: u8) -> Result<Slot> {
    let place = place(pointer, offset, width)?;
    Ok(l.produce(width, |to| Step::Load { to, place, access: Access::Read }))
}

pub fn write(l: &mut Lowering, pointer: Slot, offset: u64, value: Slot) -> Result<()> {
    let place = place(pointer, offset, value.width)?;
    l.emit(Step::Store { from: value.register, place, access: Access::Write });
    Ok(())
}

pub fn load(l: &mut Lowering, pointer: Slot, ty: &Type) -> Result<Slots> {
    let mut slots = Vec::new();
    for layout::Leaf { offset, width, kind } in layout::leaves(l, ty)? {
        match kind {
            LeafKind::Pointer(bytes) => {
                let bits = read(l, pointer, offset, if bytes == 4 { 32 } else { 64 })?;
                slots.push(pointer_from_bits(l, bits));
            }
            LeafKind::Packed(lanes) => {
                let bytes = 0..(u64::from(lanes) * u64::from(width)).div_ceil(8);
                let bytes = bytes.map(|at| read(l, pointer, offset.saturating_add(at), 8));
                let bytes = bytes.collect::<Result<Slots>>()?;
                slots.extend(l.regroup(&bytes, 8, width)?.into_iter().take(lanes as usize));
            }
            LeafKind::Integer | LeafKind::Float => {
                let whole = read(l, pointer, offset, width.next_multiple_of(8))?;
                slots.push(resized(l, whole, width));
            }
        }
    }
    Ok(slots)
}

/// A scalar of whole bytes, and where it lies in a value.
pub struct Piece {
    pub offset: u64,
    pub slot: Slot,
    is_float: bool,
}

/// A value as memory holds it.
pub fn pieces(l: &mut Lowering, ty: &Type, mut slots: &[Slot]) -> Result<Vec<Piece>> {
    let mut pieces = Vec::new();
    for layout::Leaf { offset, width, kind } in layout::leaves(l, ty)? {
        let count = if let LeafKind::Packed(lanes) = kind { lanes as usize } else { 1 };
        let own = slots.split_off(..count).ok_or_else(shape_mismatch)?;
        let own = match kind {
            LeafKind::Pointer(bytes) => vec![pointer_bits(l, own[0], bytes)?],
            LeafKind::Packed(_) => l.regroup(own, width, 8)?,
            LeafKind::Integer | LeafKind::Float => {
                l.regroup(own, width, width.next_multiple_of(8))?
            }
        };
        let is_float = kind == LeafKind::Float;
        let piece = |(slot, at)| Piece { offset: offset.saturating_add(at), slot, is_float };
        pieces.extend(own.into_iter().zip(0..).map(piece));
    }
    Ok(pieces)
}

pub fn store(l: &mut Lowering, pointer: Slot, ty: &Type, slots: &[Slot]) -> Result<()> {
    for Piece { offset, mut slot, is_float } in pieces(l, ty, slots)? {
        if is_float && object_at(l, pointer).is_none() {
            let is_output = l.compare_constant(integer::U_LESS, pointer, object::FIRST);
            let observed = l.op(float::OBSERVED, &[slot]);
            slot = l.select(is_output, observed, slot);
        }
        write(l, pointer, offset, slot)?;
    }
    Ok(())
}
