//! Places: which components an expression names, in each lane.

use hlslsmith_hlsl::case::ResourceKind;
use hlslsmith_hlsl::diagnostic::Diagnostic;
use hlslsmith_hlsl::typed::{Expr, ExprKind, Layout, Storage, Type};

use super::machine::{Machine, Run};
use super::number::Cell;
use super::stack::Value;
use super::{Reason, inspect};

#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub home: Home<'a>,
    pub offset: Offset,
    pub width: usize,
    /// Where each component lies from `offset`, unless they follow one another.
    swizzle: Option<[u8; 4]>,
    /// The width of a bit-field.
    pub bits: Option<u8>,
    /// The start of the vector or matrix of which this is a part.
    pub whole: Option<Offset>,
}

/// The run of components that a place picks from.
#[derive(Clone, Copy)]
pub enum Home<'a> {
    /// Variables that no other invocation sees, temporaries and resource handles.
    Private(Value),
    /// All of `groupshared`.
    Shared {
        /// For a bit-field, how many others come right before it. They are one memory location.
        earlier_bit_fields: usize,
    },
    Buffer(Element<'a>),
}

/// A laid-out value in a buffer.
#[derive(Clone, Copy)]
pub struct Element<'a> {
    pub handle: Value,
    /// Counted in elements, or in bytes if `by_byte`. A constant buffer has none.
    pub address: Option<Value>,
    pub by_byte: bool,
    pub layout: &'a Layout,
}

/// A number of components, which may differ between lanes.
#[derive(Clone, Copy, Default)]
pub struct Offset {
    fixed: usize,
    by_lane: Option<Value>,
}

impl Offset {
    pub fn is_uniform(self) -> bool {
        self.by_lane.is_none_or(Value::is_uniform)
    }
}

impl<'a> Place<'a> {
    fn new(home: Home<'a>, fixed: usize, width: usize) -> Self {
        let offset = Offset { fixed, by_lane: None };
        Self { home, offset, width, swizzle: None, bits: None, whole: None }
    }

    pub fn of(value: Value) -> Self {
        Self::new(Home::Private(value), 0, value.width)
    }

    /// How far component `index` lies from the offset.
    #[inline]
    pub fn spread(&self, index: usize) -> usize {
        self.swizzle.map_or(index, |swizzle| swizzle[index].into())
    }

    /// Notes, before a part of a value of type `ty` is picked, where its vector or matrix starts.
    fn within(self, ty: &Type) -> Self {
        Self { whole: self.whole.or(ty.numeric().map(|_| self.offset)), ..self }
    }
}

/// The length of the run of bit-fields that ends just before component `offset` of a struct.
fn bit_fields_before(ty: &Type, offset: usize) -> usize {
    let Type::Struct(structure) = ty else { unreachable!("a field is in a struct") };
    let earlier = structure.fields.iter().rev().skip_while(|field| field.offset >= offset);
    earlier.take_while(|field| field.bits.is_some()).count()
}

impl<'a> Machine<'a> {
    #[inline]
    pub fn resolve(&self, offset: Offset, lane: usize) -> usize {
        offset.fixed + offset.by_lane.map_or(0, |value| self.stack.get(value, lane, 0).index())
    }

    /// Any expression has a place: one that names no storage is held in a temporary.
    pub fn place(&mut self, expr: &'a Expr) -> Run<Place<'a>> {
        self.enter(expr.node, |machine| machine.place_of_kind(expr))
    }

    pub fn place_of_kind(&mut self, expr: &'a Expr) -> Run<Place<'a>> {
        let width = expr.ty.components();
        Ok(match &expr.kind {
            ExprKind::Variable(slot) if slot.storage == Storage::Shared => {
                Place::new(Home::Shared { earlier_bit_fields: 0 }, slot.offset, width)
            }
            ExprKind::Variable(slot) => Place::of(self.variable(*slot, width)),
            ExprKind::This => self.frame.this.expect("`this` is checked to be in a method"),
            ExprKind::Resource(id) => Place::of(self.handles[id.0]),
            ExprKind::Element { buffer, index } => self.element(expr, buffer, index.as_deref())?,
            ExprKind::Bytes { buffer, address, layout } => {
                let [handle, address] = self.pair(buffer, address)?;
                self.check_bound(handle)?;
                let element = Element { handle, address: Some(address), by_byte: true, layout };
                Place::new(Home::Buffer(element), 0, width)
            }
            ExprKind::Field { object, offset, bits } => {
                let mut place = self.place(object)?;
                place.offset.fixed += offset;
                if let (Home::Shared { earlier_bit_fields }, Some(_)) = (&mut place.home, bits) {
                    *earlier_bit_fields = bit_fields_before(&object.ty, *offset);
                }
                Place { width, bits: *bits, ..place }
            }
            ExprKind::Swizzle { object, components } => {
                let place = self.place(object)?.within(&object.ty);
                let mut swizzle = [0; 4];
                for (to, &component) in swizzle.iter_mut().zip(components) {
                    *to = place.spread(component.into()) as u8;
                }
                Place { width, swizzle: Some(swizzle), ..place }
            }
            ExprKind::Index { object, index, length, stride } => {
                self.item(expr, object, index, *length, *stride)?
            }
            _ => {
                // A method may write to it, so each lane needs a copy of its own.
                let (value, temporary) = (self.value(expr)?, self.allocate(width)?);
                self.copy(value, temporary);
                Place::of(temporary)
            }
        })
    }

    fn element(
        &mut self,
        expr: &Expr,
        buffer: &'a Expr,
        index: Option<&'a Expr>,
    ) -> Run<Place<'a>> {
        let Type::Resource(resource) = &buffer.ty else { unreachable!("a buffer is a resource") };
        let (handle, address) = match index {
            Some(index) => self.pair(buffer, index).map(|[handle, index]| (handle, Some(index)))?,
            None => (self.value(buffer)?, None),
        };
        self.check_bound(handle)?;
        if matches!(resource.kind, ResourceKind::Buffer | ResourceKind::RWBuffer) {
            self.check_texel_format(expr, handle)?;
        }
        let element = Element { handle, address, by_byte: false, layout: &resource.layout };
        Ok(Place::new(Home::Buffer(element), 0, expr.ty.components()))
    }

    fn check_texel_format(&self, texel: &Expr, handle: Value) -> Run {
        let size = texel.ty.numeric().map(|numeric| numeric.scalar.bits() as usize / 8);
        let fits = |lane| {
            let buffer = &self.buffers[self.stack.get(handle, lane, 0).index()];
            buffer.texel.map(|texel| texel.channel_size) == size
        };
        if self.active.iter().all(fits) {
            return Ok(());
        }
        let message = format!("a typed buffer of `{}` whose format has another width", texel.ty);
        Err(Diagnostic::unsupported(message, texel.node.span).into())
    }

    fn item(
        &mut self,
        expr: &Expr,
        object: &'a Expr,
        index: &'a Expr,
        length: Option<u32>,
        stride: usize,
    ) -> Run<Place<'a>> {
        let (array, indices) = self.unsequenced(|machine| {
            let array = machine.place(object)?.within(&object.ty);
            machine.sequencing.next_operand();
            Ok((array, machine.value(index)?))
        })?;
        if matches!(object.ty.innermost(), Type::Resource(_))
            && !inspect::is_marked_non_uniform(index)
        {
            let mut each = self.active.iter().map(|lane| self.stack.get(indices, lane, 0).index());
            let uniform = each.next().is_none_or(|first| each.all(|other| other == first));
            self.require_of_all(expr.node, uniform, Reason::NonUniformResource);
        }
        let length = length.map_or_else(|| array.width / stride.max(1), |length| length as usize);
        let before = Offset { fixed: 0, ..array.offset };
        let uniform = indices.is_uniform() && before.is_uniform();
        let by_lane = self.build(expr.node, 1, uniform, |machine, lane, _| {
            match machine.stack.get(indices, lane, 0).index() {
                item if item < length => Ok(Cell::raw(
                    (machine.resolve(before, lane) + array.spread(item * stride)) as u64,
                )),
                _ => Err(Reason::IndexOutOfRange),
            }
        })?;
        let offset = Offset { by_lane: Some(by_lane), ..array.offset };
        Ok(Place { offset, width: stride, swizzle: None, ..array })
    }
}
