//! Access chains, loads and stores, and typed buffers.

use std::rc::Rc;

use rspirv::spirv::Op;

use super::types::{Kind, MatrixLayout, Part, Type, distance};
use super::{Lowering, Operand, Slots, shape_mismatch};
use crate::spirv::binary::{Id, Instruction};
use crate::vm::arithmetic::float;
use crate::vm::fault::Result;
use crate::vm::program::{Access, Channel, Place, Register, Slot, Space, Step, Subscript};
use crate::vm::value::{Value, address};

impl Lowering<'_> {
    pub(super) fn memory(&mut self, instruction: &Instruction) -> Result<Option<Slots>> {
        Ok(Some(match instruction.op {
            Op::Load => {
                let pointer = self.operand(instruction, 0)?;
                self.load(&pointer)?
            }
            Op::Store | Op::CopyMemory => {
                let (pointer, source) =
                    (self.operand(instruction, 0)?, self.operand(instruction, 1)?);
                match instruction.op {
                    Op::Store => self.store(&pointer, &source.slots)?,
                    _ => self.load(&source).and_then(|loaded| self.store(&pointer, &loaded))?,
                }
                Vec::new()
            }
            Op::ArrayLength => vec![self.array_length(instruction)?],
            Op::Image => self.operand(instruction, 0)?.slots.to_vec(),
            Op::ImageQuerySize => {
                let image = self.scalar(instruction, 0)?.register;
                vec![self.produce(32, |to| Step::TexelCount { to, image })]
            }
            Op::ImageTexelPointer => vec![self.texel_address(instruction)?],
            Op::ImageRead | Op::ImageFetch => {
                let channels = self.channels(instruction, &*self.ty(instruction.result_type)?)?;
                let read = |channel: Channel| {
                    self.produce(channel.width, |to| Step::ReadTexel { to, channel })
                };
                channels.into_iter().map(read).collect()
            }
            Op::ImageWrite => {
                let value = self.operand(instruction, 2)?;
                for (channel, &slot) in
                    self.channels(instruction, &value.ty)?.into_iter().zip(&*value.slots)
                {
                    let from = self.observed(slot, &value.ty).register;
                    self.emit(Step::WriteTexel { from, channel });
                }
                Vec::new()
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn access_chain(&mut self, instruction: &Instruction) -> Result<()> {
        let base = self.operand(instruction, 0)?;
        let (space, pointee) = base.ty.pointee()?;
        let (mut ty, mut layout) = (pointee.clone(), base.layout);
        let (mut pointer, mut indices) = (base.component(0)?, instruction.tail(1));
        if matches!(instruction.op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain) {
            let Kind::Pointer { stride, .. } = base.ty.kind else { return Err(shape_mismatch()) };
            let element = *indices.split_off_first().ok_or_else(shape_mismatch)?;
            pointer =
                self.index(pointer, element, distance(space, stride, ty.scalars)?, u32::MAX)?;
        }
        for &index in indices {
            let length = ty.length().ok_or_else(shape_mismatch)?;
            let part;
            if matches!(ty.kind, Kind::Struct { .. }) {
                part = ty.part(self.constant_word(index)?, space, layout)?;
                pointer = self.advance(pointer, part.distance);
            } else if space == Space::Buffer && ty.is_descriptor_array() {
                part = ty.part(0, Space::Registers, layout)?;
                let bound = self.descriptor(instruction.word(0)?)?.1;
                pointer = self.index(pointer, index, address::BUFFER_STRIDE, length.min(bound))?;
            } else {
                part = ty.part(1, space, layout)?;
                pointer = self.index(pointer, index, part.distance, length)?;
            }
            (ty, layout) = (part.ty, part.layout);
        }
        let ty = self.ty(instruction.result_type)?;
        ty.pointee()?;
        self.values.insert(instruction.result, Operand { ty, slots: [pointer].into(), layout });
        Ok(())
    }

    fn index(&mut self, base: Slot, index: Id, stride: u64, length: u32) -> Result<Slot> {
        let index = self.value(index)?.component(0)?;
        Ok(self.subscript(base, index, Subscript { stride, length, index_width: index.width }))
    }

    fn advance(&mut self, base: Slot, distance: u64) -> Slot {
        if distance == 0 {
            return base;
        }
        let one = self.constant(1, 32);
        self.subscript(base, one, Subscript { stride: distance, length: 2, index_width: 32 })
    }

    fn subscript(&mut self, base: Slot, index: Slot, subscript: Subscript) -> Slot {
        if let (Some(base), Some(index)) = (self.known(base), self.known(index)) {
            return match subscript.apply(&base, &index, self.site.instruction) {
                pointer if pointer == Value::exact(pointer.bits) => self.constant(pointer.bits, 64),
                stray => self.fixed(stray, 64),
            };
        }
        let (base, index) = (base.register, index.register);
        self.produce(64, |to| Step::Index { to, base, index, subscript })
    }

    /// The scalars that a pointer covers.
    pub(super) fn places(&mut self, pointer: &Operand) -> Result<Vec<(Place, Rc<Type>)>> {
        let (space, pointee) = pointer.ty.pointee()?;
        let place = |Part { ty, distance, .. }| {
            let offset = u32::try_from(distance).map_err(|_| shape_mismatch())?;
            let pointer = pointer.component(0)?.register;
            Ok((Place { space, pointer, offset, width: ty.width()? }, ty))
        };
        self.leaves(pointee, space, pointer.layout)?.into_iter().map(place).collect()
    }

    /// The register that a place is, if that is known before the program runs.
    fn direct(&self, place: Place) -> Option<Register> {
        let pointer = self.known(Slot { register: place.pointer, width: 64 })?;
        let register = pointer.bits.checked_add(place.offset.into())?;
        let exists = register < self.program.registers.len() as u64;
        (place.space == Space::Registers && pointer == Value::exact(pointer.bits) && exists)
            .then_some(register as Register)
    }

    fn load(&mut self, pointer: &Operand) -> Result<Slots> {
        let (space, pointee) = pointer.ty.pointee()?;
        if space == Space::Buffer && matches!(pointee.kind, Kind::TexelBuffer) {
            // An image is represented by the address of its buffer.
            return Ok(pointer.slots.to_vec());
        }
        let places = self.places(pointer)?;
        let load = |(place, _): (Place, _)| match self.direct(place) {
            Some(register) => self.copy(Slot { register, width: place.width }),
            None => self.produce(place.width, |to| Step::Load { to, place, access: Access::Read }),
        };
        Ok(places.into_iter().map(load).collect())
    }

    pub(super) fn store(&mut self, pointer: &Operand, value: &[Slot]) -> Result<()> {
        let places = self.places(pointer)?;
        if places.len() != value.len() {
            return Err(shape_mismatch());
        }
        for ((place, ty), &slot) in places.into_iter().zip(value) {
            let slot = if place.space == Space::Buffer { self.observed(slot, &ty) } else { slot };
            let from = slot.register;
            let step = match self.direct(place) {
                Some(to) => Step::Move { to, from },
                None => Step::Store { from, place, access: Access::Write },
            };
            self.emit(step);
        }
        Ok(())
    }

    /// A component of `ty` whose bits are about to be seen.
    pub(super) fn observed(&mut self, slot: Slot, ty: &Type) -> Slot {
        if ty.is_float() { self.op(float::OBSERVED, &[slot]) } else { slot }
    }

    fn array_length(&mut self, instruction: &Instruction) -> Result<Slot> {
        let block = self.operand(instruction, 0)?;
        let layout = MatrixLayout::default();
        let array = block.ty.pointee()?.1.part(instruction.word(1)?, Space::Buffer, layout)?;
        let Kind::Array { stride: Some(stride @ 1..), .. } = array.ty.kind else {
            return Err(shape_mismatch());
        };
        let pointer = self.advance(block.component(0)?, array.distance).register;
        Ok(self.produce(32, |to| Step::ArrayLength { to, pointer, stride }))
    }

    fn texel_address(&mut self, instruction: &Instruction) -> Result<Slot> {
        let (image, index) = (self.scalar(instruction, 0)?.register, self.scalar(instruction, 1)?);
        Ok(self.produce(64, |to| Step::TexelAddress { to, image, index }))
    }

    fn channels(&mut self, instruction: &Instruction, ty: &Type) -> Result<Vec<Channel>> {
        let texel = self.texel_address(instruction)?.register;
        let (width, float) = (ty.width()?, ty.is_float());
        Ok((0..ty.scalars as u8).map(|index| Channel { texel, index, width, float }).collect())
    }
}
