//! Loads, stores and atomics on resources. Out of bounds a load gives 0 and a store is dropped.

use super::handles::Handle;
use super::{choice, has_minimum_precision};
use crate::llvm::dxil::Opcode;
use crate::llvm::dxil::metadata::Shape;
use crate::llvm::ir::{RmwOp, Type, Value};
use crate::llvm::lower::atomic::{self, Change};
use crate::llvm::lower::intrinsic::Intrinsic;
use crate::llvm::lower::{Lowering, Slots, layout, memory};
use crate::vm::arithmetic::{float, integer};
use crate::vm::builder::{Builder, shape_mismatch};
use crate::vm::fault::{FaultKind, Result};
use crate::vm::program::{Channel, Scope, Slot, Step};
use crate::vm::value::Width;

pub fn lower(l: &mut Lowering, opcode: Opcode, it: &Intrinsic) -> Result<Option<Slots>> {
    use Opcode::*;
    Ok(Some(match opcode {
        BufferLoad | RawBufferLoad | RawBufferVectorLoad => load(l, opcode, it)?,
        BufferStore | RawBufferStore | RawBufferVectorStore => {
            store(l, opcode, it)?;
            Vec::new()
        }
        CBufferLoad | CBufferLoadLegacy => constants(l, opcode, it)?,
        AtomicBinOp | AtomicCompareExchange => atomic(l, opcode, it)?,
        BufferUpdateCounter => vec![count(l, it)?],
        CheckAccessFullyMapped => l.elementwise(it.arguments(1)?, |l, [it]| {
            l.compare_constant(integer::NOT_EQUAL, it, 0)
        })?,
        GetDimensions => {
            let handle = Handle::of(l, it)?;
            let (size, stride) = (size(l, &handle), handle.property(l, 64, |view| view.stride));
            let unused = l.undefined_scalar(32);
            vec![l.compute(integer::U_DIVIDE, 32, &[size, stride]), unused, unused, unused]
        }
        _ => return Ok(None),
    }))
}

/// In bytes. Asking it of a stray handle is a fault.
fn size(l: &mut Lowering, handle: &Handle) -> Slot {
    match (&handle.views[..], l.known_bits(handle.address)) {
        ([view], Some(_)) if let Some(size) = view.size => l.constant(size, 64),
        _ => l.produce(64, |to| Step::ArrayLength {
            to,
            pointer: handle.address.register,
            stride: 1,
        }),
    }
}

/// Where an access starts.
struct Location {
    pointer: Slot,
    /// The bytes from there to the end of the buffer or of the element. It is signed.
    room: Slot,
    /// Whether it is a texel that has a format.
    converts: Slot,
}

impl Location {
    /// `offset` counts only in a structured buffer.
    fn new(l: &mut Lowering, handle: &Handle, index: Slot, offset: &Value) -> Result<Self> {
        let (index, zero) = (l.compute(integer::U_CONVERT, 64, &[index]), l.constant(0, 64));
        let offset = l.scalar(offset)?;
        let offset = l.compute(integer::U_CONVERT, 64, &[offset]);
        let has_offset =
            handle.property(l, 1, |it| matches!(it.shape, Shape::Structured(_)).into());
        let offset = l.select(has_offset, offset, zero);
        let stride = handle.property(l, 64, |view| view.stride);
        let start = l.op(integer::MULTIPLY, &[index, stride]);
        let extent =
            handle.property(l, 64, |it| if it.shape == Shape::Raw { 1 << 32 } else { it.stride });
        let size = size(l, handle);
        let rest = l.op(integer::SUBTRACT, &[size, start]);
        let rest = l.op(integer::S_MIN, &[rest, extent]);
        Ok(Self {
            pointer: l.fold(integer::ADD, &[handle.address, start, offset])?,
            room: l.op(integer::SUBTRACT, &[rest, offset]),
            converts: handle.property(l, 1, |view| view.converts.into()),
        })
    }

    /// From a handle in argument 1 and two coordinates from argument `first` on.
    fn of(l: &mut Lowering, it: &Intrinsic, first: usize) -> Result<Self> {
        let ([index, offset], handle) = (it.arguments(first)?, Handle::of(l, it)?);
        let index = l.scalar(index)?;
        Self::new(l, &handle, index, offset)
    }

    /// Whether so many bytes are in bounds, or `unknown` if the coordinates are undefined.
    fn has_room(&self, l: &mut Lowering, bytes: u64, unknown: bool) -> Slot {
        let bytes = l.constant(bytes, 64);
        let has_room = l.compare(integer::S_GREATER_EQUAL, self.room, bytes);
        let has_room = l.op(integer::U_CONVERT, &[has_room, self.pointer]);
        l.freeze(has_room, unknown.into())
    }

    /// Whether to access a component as a channel of a texel, and whether as plain bytes.
    fn ways(&self, l: &mut Lowering, component: &Component, is_store: bool) -> [Slot; 2] {
        let (never, end) = (l.constant(0, 1), component.offset() + u64::from(component.stored / 8));
        let mut way = |converts: bool, bytes| match l.known_bits(self.converts) {
            Some(known) if known != u64::from(converts) => never,
            _ => {
                let has_room = self.has_room(l, bytes, is_store);
                let [yes, no] = if converts { [has_room, never] } else { [never, has_room] };
                l.select(self.converts, yes, no)
            }
        };
        [way(true, 1), way(false, end)]
    }

    /// What undefined coordinates read is undefined, and no fault.
    fn read(&self, l: &mut Lowering, component: Component) -> Result<Slot> {
        let ([as_texel, as_bytes], zero) =
            (self.ways(l, &component, false), l.constant(0, component.width));
        let channel = component.channel(self.pointer);
        let texel = Builder::when(l, as_texel, &[zero], |code| {
            Ok(vec![code.produce(channel.width, |to| Step::ReadTexel { to, channel })])
        })?;
        let read = Builder::when(l, as_bytes, &texel, |code| {
            let stored = memory::read(code, self.pointer, component.offset(), component.stored)?;
            let narrow = if component.is_float { float::CONVERT } else { integer::U_CONVERT };
            Ok(vec![if stored.width == component.width {
                stored
            } else {
                code.compute(narrow, component.width, &[stored])
            }])
        })?[0];
        if l.known_bits(self.pointer).is_some() {
            return Ok(read);
        }
        let is_defined = l.compare(integer::EQUAL, self.pointer, self.pointer);
        let (is_defined, undefined) = (l.freeze(is_defined, 0), l.undefined_scalar(read.width));
        Ok(l.select(is_defined, read, undefined))
    }

    fn write(&self, l: &mut Lowering, component: Component, mut value: Slot) -> Result<()> {
        if value.width != component.width {
            return Err(shape_mismatch());
        } else if component.is_float {
            value = l.op(float::OBSERVED, &[value]);
        }
        let [as_texel, as_bytes] = self.ways(l, &component, true);
        Builder::when(l, as_texel, &[], |code| {
            code.emit(Step::WriteTexel {
                from: value.register,
                channel: component.channel(self.pointer),
            });
            Ok(Vec::new())
        })?;
        Builder::when(l, as_bytes, &[], |code| {
            if value.width != component.stored {
                let widen = if component.is_float { float::CONVERT } else { integer::S_CONVERT };
                value = code.compute(widen, component.stored, &[value]);
            }
            memory::write(code, self.pointer, component.offset(), value).map(|()| Vec::new())
        })?;
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Component {
    index: u32,
    width: Width,
    /// Its width in a buffer that has no format.
    stored: Width,
    is_float: bool,
}

impl Component {
    fn new(l: &mut Lowering, ty: &Type, index: u32) -> Result<Self> {
        let width = layout::width(ty)?;
        let is_widened = width == 1 || (width == 16 && has_minimum_precision(l));
        l.program.relaxed_precision |= is_widened && width == 16;
        l.spend(1)?;
        let stored = if is_widened { 32 } else { width.next_multiple_of(8) };
        Ok(Self { index, width, stored, is_float: ty.scalar().is_float() })
    }

    fn offset(&self) -> u64 {
        u64::from(self.index) * u64::from(self.stored / 8)
    }

    fn channel(&self, texel: Slot) -> Channel {
        let index = self.index.min(u8::MAX.into()) as u8;
        Channel { texel: texel.register, index, width: self.width, float: self.is_float }
    }
}

/// The first `fields` of the result, of which `mask` has a bit for each. One that nothing uses is
/// not read, or it could seem to race.
fn read_fields(
    l: &mut Lowering,
    it: &Intrinsic,
    at: &Location,
    fields: u64,
    mask: u64,
) -> Result<Slots> {
    let mut slots = Vec::new();
    for field in 0..fields.min(16) {
        let ty = it.ty().member(field).ok_or_else(shape_mismatch)?;
        let is_read = mask >> field & 1 != 0 && l.functions.is_used(it.instruction, field as usize);
        for lane in 0..ty.lanes() {
            let component = Component::new(l, ty, field as u32 + lane)?;
            slots.push(if is_read {
                at.read(l, component)?
            } else {
                l.undefined_scalar(component.width)
            });
        }
    }
    Ok(slots)
}

fn load(l: &mut Lowering, opcode: Opcode, it: &Intrinsic) -> Result<Slots> {
    let location = Location::of(l, it, 2)?;
    let mask = if opcode == Opcode::RawBufferLoad { it.literal(4)? } else { 0b1111 };
    let fields = if opcode == Opcode::RawBufferVectorLoad { 1 } else { 4 };
    let mut slots = read_fields(l, it, &location, fields, mask)?;
    // The status, which says that the memory is mapped.
    slots.push(l.constant(1, 32));
    Ok(slots)
}

fn store(l: &mut Lowering, opcode: Opcode, it: &Intrinsic) -> Result<()> {
    let (location, ty) = (Location::of(l, it, 2)?, &it.argument(4)?.ty);
    let mut values = Vec::new();
    if opcode == Opcode::RawBufferVectorStore {
        values.extend((0..).zip(l.value(it.argument(4)?)?));
    } else {
        let mask = it.literal(8)?;
        for index in (0..4).filter(|index| mask >> index & 1 != 0) {
            values.push((index, l.scalar(it.argument(4 + index as usize)?)?));
        }
    }
    values.into_iter().try_for_each(|(index, value)| {
        let component = Component::new(l, ty, index)?;
        location.write(l, component, value)
    })
}

/// The legacy form reads a row of 16 bytes.
fn constants(l: &mut Lowering, opcode: Opcode, it: &Intrinsic) -> Result<Slots> {
    let (handle, position) = (Handle::of(l, it)?, it.argument(2)?);
    let mut index = l.scalar(position)?;
    if opcode == Opcode::CBufferLoad {
        let (location, component) =
            (Location::new(l, &handle, index, position)?, Component::new(l, it.ty(), 0)?);
        return Ok(vec![location.read(l, component)?]);
    }
    index = l.compute(integer::U_CONVERT, 64, &[index]);
    // A `tbuffer` is read this way too until a late pass, and counts in rows already.
    let row = handle.property(l, 64, |view| if view.shape == Shape::Rows { 1 } else { 16 });
    index = l.op(integer::MULTIPLY, &[index, row]);
    let location = Location::new(l, &handle, index, position)?;
    read_fields(l, it, &location, it.ty().member_count().unwrap_or(0), u64::MAX)
}

fn atomic(l: &mut Lowering, opcode: Opcode, it: &Intrinsic) -> Result<Slots> {
    use RmwOp::*;
    let new = l.scalar(it.argument(6)?)?;
    let (location, change) = if opcode == Opcode::AtomicBinOp {
        let op = choice(it, 2, &[Add, And, Or, Xor, Min, Max, Umin, Umax, Xchg])?;
        (Location::of(l, it, 3)?, Change::With(op, new))
    } else {
        let expected = l.scalar(it.argument(5)?)?;
        (Location::of(l, it, 2)?, Change::CompareExchange { expected, new })
    };
    let has_room = location.has_room(l, (new.width / 8).into(), true);
    let (undefined, is_read) =
        (l.undefined_scalar(new.width), l.functions.is_used(it.instruction, 0));
    Builder::when(l, has_room, &[undefined], |code| {
        Ok(vec![atomic::update(code, location.pointer, change, Scope::Device, is_read)?])
    })
}

/// An increment gives the old count, and a decrement the new.
fn count(l: &mut Lowering, it: &Intrinsic) -> Result<Slot> {
    let handle = Handle::of(l, it)?;
    let step = it.argument(2)?.as_i64().ok_or_else(shape_mismatch)?;
    size(l, &handle);
    let distance = handle.property(l, 64, |view| view.counter_distance);
    let has_counter = l.compare_constant(integer::NOT_EQUAL, distance, 0);
    l.require_or(has_counter, FaultKind::Unbound, "the buffer has no counter");
    let pointer = l.op(integer::ADD, &[handle.address, distance]);
    let change = Change::With(RmwOp::Add, l.constant(step.cast_unsigned(), 32));
    let is_read = l.functions.is_used(it.instruction, 0);
    let old = atomic::update(l, pointer, change, Scope::Device, is_read)?;
    Ok(l.op_constant(integer::ADD, old, step.min(0).cast_unsigned()))
}
