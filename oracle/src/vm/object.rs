//! Variables that are addressed by the byte, as LLVM's are. Each byte has a register, or a scalar of
//! workgroup memory, to itself.
//!
//! A pointer into one looks like a pointer into a buffer, with an index that no buffer has.

use super::fault::{Fault, FaultKind, Result};
use super::program::Space;
use super::value::{Bound, Value, Width, address};

/// The address of the first object. Every buffer lies below it.
pub const FIRST: u64 = 1 << 63;

#[derive(Clone, Copy)]
pub struct Object {
    /// `Registers` or `Workgroup`.
    pub space: Space,
    /// Where its first byte is in that space.
    pub first: u32,
    pub size: u32,
    pub is_constant: bool,
}

impl Object {
    /// Where the bytes of an access are in the object's space.
    pub fn cells(&self, pointer: u64, width: Width) -> Result<std::ops::Range<usize>> {
        let (offset, size) = (address::split(pointer).1, self.size);
        let end = offset + usize::from(width / 8);
        if end > size as usize {
            let detail = format!("byte {} of a variable that has {size}", offset as i32);
            return Err(Fault::new(FaultKind::OutOfRange, detail));
        }
        Ok(self.first as usize + offset..self.first as usize + end)
    }
}

pub fn find(objects: &[Object], pointer: u64) -> Option<&Object> {
    objects.get(address::split(pointer.checked_sub(FIRST)?).0)
}

/// Moves a pointer by a signed number of bytes. If it must stay `within` its object and does not,
/// it is stray for good.
pub fn offset(
    objects: &[Object],
    [base, distance]: [&Value; 2],
    within: bool,
    instruction: u32,
) -> Value {
    if !base.is_defined() || base.bits == address::STRAY {
        return *base;
    }
    if !distance.is_defined() {
        return Value { undefined: u64::MAX, ..*distance };
    }
    let from = i64::from(base.bits as i32);
    let to = from.saturating_add(distance.bits.cast_signed());
    let allowed = match find(objects, base.bits).filter(|_| within) {
        Some(object) => 0..=i64::from(object.size),
        None => i32::MIN.into()..=i32::MAX.into(),
    };
    if !allowed.contains(&from) || !allowed.contains(&to) {
        return Value { origin: instruction, ..Value::exact(address::STRAY) };
    }
    let bits = base.bits >> 32 << 32 | u64::from(to as u32);
    Value { inexact: base.inexact | distance.inexact, ..Value::exact(bits) }
}

/// A pointer in 32 bits: a flag for an object, then 15 bits of index and 16 of offset, or for a
/// buffer 9 and 22. What does not fit is lost.
pub fn pack(pointer: u64) -> u64 {
    let (index, offset) = (pointer >> 32 & 0x7fff, pointer & 0x3f_ffff);
    if pointer >= FIRST { 1 << 31 | index << 16 | offset & 0xffff } else { index << 22 | offset }
}

pub fn unpack(bits: u64) -> u64 {
    match bits {
        0xffff_ffff => address::STRAY,
        0x8000_0000.. => FIRST | (bits >> 16 & 0x7fff) << 32 | bits & 0xffff,
        _ => bits >> 22 << 32 | bits & 0x3f_ffff,
    }
}

/// Byte `index` of a value of `size` bytes, counted from the least significant.
pub fn byte(value: &Value, index: usize, size: usize) -> Value {
    let of = |bits: u64| bits >> (8 * index) & 0xff;
    let bound = if index == 0 { value.bound } else { Bound::part(index, size) };
    Value { bits: of(value.bits), undefined: of(value.undefined), bound, ..*value }
}

/// Appends byte `index` to the bytes below it. The whole is poison only if every byte is, because
/// LLVM turns a copy of memory into a load and a store of one wide integer.
pub fn with_byte(below: &Value, byte: &Value, index: usize, size: usize) -> Value {
    let placed = |bits: u64| (bits & 0xff) << (8 * index);
    if index == 0 {
        let bound = if size > 1 && byte.inexact { byte.bound } else { Bound::NONE };
        return Value { undefined: placed(byte.undefined), bound, ..*byte };
    }
    let mut whole = *below;
    if below.is_defined() {
        whole.origin = byte.origin;
    }
    whole.bits |= placed(byte.bits);
    whole.undefined |= placed(byte.undefined);
    whole.inexact |= byte.inexact;
    if byte.bound != Bound::part(index, size) {
        whole.bound = Bound::NONE;
    }
    whole.poison &= byte.poison;
    whole
}
