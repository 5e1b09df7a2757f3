//! Loads and stores, with the checks that each kind of memory needs.

use hlslsmith_hlsl::syntax::Node;
use hlslsmith_hlsl::typed::{Conversion, Layout, Type};

use super::buffer::Span;
use super::machine::{Machine, Run};
use super::number::{Cell, Computed};
use super::place::{Element, Home, Place};
use super::race::{Actor, Use};
use super::sequencing::{Location, Touch};
use super::stack::Value;
use super::{Access, Reason, Reliance, Tracing};

/// Where one component of a place lies, for one lane.
pub enum Site {
    Private(Value),
    /// `location` is the component by which races on this one are tracked.
    Shared {
        component: usize,
        location: usize,
    },
    Buffer(usize, Span),
    /// A channel that the format of a typed buffer lacks: it reads as this and ignores writes.
    Absent(Cell),
}

impl Machine<'_> {
    /// The home of a place whose accesses can conflict with nothing. Most are such.
    fn unwatched(&self, place: &Place) -> Option<Value> {
        let Home::Private(home) = place.home else { return None };
        self.sequencing.ignores(home.position(0, 0)).then_some(home)
    }

    pub fn load(&mut self, node: Node, place: &Place) -> Run<Value> {
        if let Some(home) = self.unwatched(place) {
            let uniform = home.is_uniform() && place.offset.is_uniform();
            return self.build(node, place.width, uniform, |machine, lane, index| {
                let component = machine.resolve(place.offset, lane) + place.spread(index);
                initialised(machine.stack.get(home, lane, component))
            });
        }
        self.build(node, place.width, false, |machine, lane, index| {
            let site = machine.site(place, lane, index)?;
            machine.touch(&site, lane, Touch::Read)?;
            machine.share(node, &site, lane, Use::Read)?;
            machine.read(&site, lane)
        })
    }

    /// What a place of type `ty` will hold of `value`, which is less if it is a bit-field.
    pub fn as_stored(&mut self, node: Node, place: &Place, ty: &Type, value: Value) -> Run<Value> {
        let Some((bits, numeric)) = place.bits.zip(ty.numeric()) else { return Ok(value) };
        self.elementwise(node, [value], |rules, [cell]| Ok(rules.cut(numeric.scalar, bits, cell)))
    }

    /// Stores a value of type `from` in a place of type `to`, and returns what was stored.
    pub fn write_back(
        &mut self,
        node: Node,
        place: &Place,
        to: &Type,
        value: Value,
        from: &Type,
    ) -> Run<Value> {
        let value = self.convert(node, value, from, to, Conversion::Leading)?;
        let value = self.as_stored(node, place, to, value)?;
        self.store(node, place, value, Touch::Write);
        Ok(value)
    }

    pub fn store(&mut self, node: Node, place: &Place, value: Value, touch: Touch) {
        if let Some(home) = self.unwatched(place) {
            for lane in self.active.iter() {
                let offset = self.resolve(place.offset, lane);
                for index in 0..place.width {
                    let cell = self.stack.get(value, lane, index);
                    self.stack.set(home, lane, offset + place.spread(index), cell);
                }
            }
            return;
        }
        self.for_each_lane(node, |machine, lane| {
            for index in 0..place.width {
                let cell = machine.stack.get(value, lane, index);
                let site = machine.site(place, lane, index)?;
                machine.touch(&site, lane, touch)?;
                let changes = machine.write(&site, lane, cell)?;
                machine.share(node, &site, lane, Use::Write { changes })?;
            }
            if let Some(whole) = place.whole.filter(|_| !matches!(place.home, Home::Private(_))) {
                let start = machine.site_in(place.home, lane, machine.resolve(whole, lane))?;
                machine.share(node, &start, lane, Use::WritePart)?;
            }
            Ok(())
        });
    }

    /// Counts as a write of the place, for the purpose of sequencing alone.
    pub fn claim(&mut self, node: Node, place: &Place) {
        self.for_each_lane(node, |machine, lane| {
            (0..place.width).try_for_each(|index| {
                let site = machine.site(place, lane, index)?;
                machine.touch(&site, lane, Touch::Write)
            })
        });
    }

    #[inline]
    pub fn site(&mut self, place: &Place, lane: usize, index: usize) -> Result<Site, Reason> {
        self.site_in(place.home, lane, self.resolve(place.offset, lane) + place.spread(index))
    }

    #[inline]
    fn site_in(&mut self, home: Home, lane: usize, component: usize) -> Result<Site, Reason> {
        match home {
            Home::Private(value) => Ok(Site::Private(value.part(component, 1))),
            Home::Shared { earlier_bit_fields } => {
                Ok(Site::Shared { component, location: component - earlier_bit_fields })
            }
            Home::Buffer(element) => self.site_in_buffer(element, lane, component),
        }
    }

    fn site_in_buffer(
        &mut self,
        element: Element,
        lane: usize,
        component: usize,
    ) -> Result<Site, Reason> {
        let handle = self.stack.get(element.handle, lane, 0).index();
        let buffer = &self.buffers[handle];
        let address = element.address.map_or(0, |value| self.stack.get(value, lane, 0).index());
        let address = u32::try_from(address).map_err(|_| Reason::BufferOutOfBounds)? as usize;
        let placement = element.layout.components[component];
        if let Some(texel) = buffer.texel {
            if component >= texel.channels {
                let alpha = u8::from(component == 3);
                return Ok(Site::Absent(Cell::small(placement.scalar, alpha)));
            }
            let start = (address * texel.channels + component) * texel.channel_size;
            return Ok(Site::Buffer(handle, buffer.span(start, placement)?));
        }
        let start_in = |layout: &Layout| {
            let stride = if element.by_byte { 1 } else { layout.stride as usize };
            address * stride + layout.components[component].offset as usize
        };
        let start = start_in(element.layout);
        if element.layout.disputed.as_ref().is_some_and(|other| start_in(other) != start) {
            self.rules.tolerate(Reason::DisputedLayout)?;
        }
        if placement.bits.is_some() {
            self.rules.rely_on(Reliance::BitFieldOrder);
        }
        if element.by_byte && !start.is_multiple_of(placement.scalar.bits().min(32) as usize / 8) {
            return Err(Reason::Misaligned);
        }
        Ok(Site::Buffer(handle, buffer.span(start, placement)?))
    }

    #[inline]
    pub fn read(&mut self, site: &Site, lane: usize) -> Computed {
        match site {
            Site::Private(value) => initialised(self.stack.get(*value, lane, 0)),
            Site::Shared { component, .. } => {
                initialised(self.stack.get(self.shared, 0, *component))
            }
            Site::Buffer(handle, span) => self.buffers[*handle].read(&mut self.rules, span),
            Site::Absent(cell) => Ok(*cell),
        }
    }

    /// Returns whether what other invocations can see has changed.
    #[inline]
    pub fn write(&mut self, site: &Site, lane: usize, cell: Cell) -> Result<bool, Reason> {
        match site {
            Site::Private(value) => self.stack.set(*value, lane, 0, cell),
            Site::Shared { component, .. } => {
                let old = self.stack.get(self.shared, 0, *component);
                self.stack.set(self.shared, 0, *component, cell);
                return Ok(!old.is_same(cell));
            }
            Site::Buffer(handle, span) => {
                return self.buffers[*handle].write(&mut self.rules, span, cell);
            }
            Site::Absent(_) => {}
        }
        Ok(false)
    }

    /// Checks an access against the others of its own invocation.
    #[inline]
    pub fn touch(&mut self, site: &Site, lane: usize, touch: Touch) -> Result<(), Reason> {
        let location = match *site {
            Site::Private(value) => Location::Private(value.position(lane, 0)),
            Site::Shared { component: position, .. } => Location::Shared { lane, position },
            Site::Buffer(buffer, ref span) if self.buffers[buffer].writable => {
                Location::Buffer { lane, buffer, bit: span.first_bit() }
            }
            Site::Buffer(..) | Site::Absent(_) => return Ok(()),
        };
        self.sequencing.touch(location, touch)
    }

    /// Checks an access against those of other invocations.
    #[inline]
    pub fn share(
        &mut self,
        node: Node,
        site: &Site,
        lane: usize,
        usage: Use,
    ) -> Result<(), Reason> {
        match site {
            Site::Private(_) | Site::Absent(_) => Ok(()),
            Site::Shared { location, .. } => {
                let actor = Actor { lane: lane as u32, group: None, phase: self.phases.shared };
                self.shared_shadows.record(&mut self.rules, *location, actor, usage)
            }
            Site::Buffer(handle, span) => {
                if self.options.trace == Tracing::Full {
                    self.trace_access(node, *handle, span, lane, usage);
                }
                let buffer = &mut self.buffers[*handle];
                if !buffer.writable {
                    return Ok(());
                }
                let actor = buffer.actor(lane, self.group, self.phases.device);
                buffer.record(&mut self.rules, span, actor, usage)
            }
        }
    }

    fn trace_access(&mut self, node: Node, handle: usize, span: &Span, lane: usize, usage: Use) {
        let invocation = self.invocation(lane);
        let (Some(trace), Some((resource, element))) =
            (&mut self.trace, self.buffers[handle].source)
        else {
            return;
        };
        let writes: &[bool] = match usage {
            Use::Read => &[false],
            Use::Write { .. } => &[true],
            Use::Atomic(_) => &[false, true],
            Use::WritePart => &[],
        };
        for &write in writes {
            let bytes = span.bytes.start as u32..span.bytes.end as u32;
            trace.accesses.push(Access {
                resource,
                element,
                bytes,
                write,
                invocation,
                node: node.id,
            });
        }
    }
}

#[inline]
fn initialised(cell: Cell) -> Computed {
    if cell.is_initialised() { Ok(cell) } else { Err(Reason::Uninitialised) }
}
