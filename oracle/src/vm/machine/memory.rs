//! The memory that invocations share: buffers, which are bytes, and workgroup variables.

use std::collections::BTreeMap;

use hlslsmith_hlsl::case::{Contents, Format, Outputs, Pipeline, Resource, ResourceKind};

use super::race::{Author, Class, Races, Shadow};
use crate::vm::arithmetic::{Kernel, float, integer};
use crate::vm::fault::{Fault, FaultKind, Result};
use crate::vm::program::{Access, Channel, Subscript};
use crate::vm::tolerance::InexactValues;
use crate::vm::value::{Bound, Value, Width, address, mask};

/// A byte of a buffer that holds undefined bits. A later store may still replace it.
pub struct UndefinedByte {
    bits: u8,
    pub origin: u32,
    pub author: Author,
}

struct Storage {
    name: String,
    bytes: Vec<u8>,
    format: Format,
    channels: u32,
    /// None where the shader cannot write, and so cannot race.
    shadow: Option<Shadow>,
    inexact: InexactValues,
}

impl Storage {
    fn bytes_at(&mut self, offset: usize, width: Width) -> Result<&mut [u8]> {
        let (name, size) = (&self.name, self.bytes.len());
        self.bytes.get_mut(span(offset, width)).ok_or_else(|| {
            Fault::new(FaultKind::OutOfRange, format!("byte {offset} of {name}, which has {size}"))
        })
    }

    /// The last inexact value that overlaps a scalar.
    fn inexact_at(&self, offset: usize, width: Width) -> Option<(usize, (Width, Bound))> {
        let (&at, &entry) = self.inexact.range(..span(offset, width).end).next_back()?;
        (span(at, entry.0).end > offset).then_some((at, entry))
    }

    /// What a store leaves of an inexact value becomes bytes with no bound.
    fn note_exactness(&mut self, offset: usize, width: Width, value: &Value) {
        while let Some((at, (stored, _))) = self.inexact_at(offset, width) {
            self.inexact.remove(&at);
            let left = span(at, stored).filter(|byte| !span(offset, width).contains(byte));
            self.inexact.extend(left.map(|byte| (byte, (8, Bound::NONE))));
        }
        if value.inexact {
            self.inexact.insert(offset, (width, value.bound));
        }
    }
}

fn span(offset: usize, width: Width) -> std::ops::Range<usize> {
    offset..offset + usize::from(width.div_ceil(8))
}

/// The locations at which a scalar can race, each with its bits. HLSL's smallest scalar has two
/// bytes, and an optimiser may join two words in one access.
fn locations(offset: usize, width: Width) -> impl Iterator<Item = (usize, u64)> {
    (0..usize::from(width.div_ceil(32)))
        .map(move |word| (offset / 2 + 2 * word, mask(32) << (32 * word) & mask(width)))
}

#[derive(Default)]
pub struct Memory {
    buffers: Vec<Storage>,
    /// By address.
    undefined: BTreeMap<u64, UndefinedByte>,
    shared: Vec<Value>,
    shared_shadow: Shadow,
    pub races: Races,
    /// How many stores have altered anything.
    pub changes: u64,
}

impl Memory {
    pub fn new(pipeline: &Pipeline, races: Races) -> Self {
        let mut buffers = Vec::new();
        let mut add = |name, bytes, format, channels, class: Option<Class>| {
            let shadow = class.map(|class| Shadow::new(buffers.len(), class));
            let inexact = InexactValues::new();
            buffers.push(Storage { name, bytes, format, channels, shadow, inexact });
        };
        add("the push constants".into(), pipeline.push_constants.clone(), Format::UInt32, 1, None);
        for Resource { kind, binding, buffer } in &pipeline.resources {
            let class = match kind {
                ResourceKind::RWBuffer => Some(Class::TexelBuffer),
                _ => kind.is_writable().then_some(Class::Buffer),
            };
            for bytes in &buffer.data {
                add(
                    buffer.name.clone(),
                    bytes.clone(),
                    buffer.format,
                    buffer.channels.max(1),
                    class,
                );
            }
            for _ in buffer.data.iter().filter(|_| binding.counter.is_some()) {
                let name = format!("the counter of {}", buffer.name);
                add(name, vec![0; 4], Format::UInt32, 1, Some(Class::Buffer));
            }
        }
        Self { buffers, races, ..Self::default() }
    }

    /// With the inexact values of each resource's buffers.
    pub fn take_outputs(&mut self, pipeline: &Pipeline) -> (Outputs, Vec<Vec<InexactValues>>) {
        let mut buffers = self.buffers.drain(..).skip(1).map(|it| (it.bytes, it.inexact));
        let contents = |resource: &Resource| {
            let count = resource.buffer.data.len();
            let (data, inexact) = buffers.by_ref().take(count).unzip();
            let counters = buffers.by_ref().take(resource.binding.counter.map_or(0, |_| count));
            let counters = counters.map(|(bytes, _)| from_bytes(&bytes) as u32).collect();
            (Contents { data, counters }, inexact)
        };
        let (resources, inexact) = pipeline.resources.iter().map(contents).unzip();
        (Outputs { resources }, inexact)
    }

    /// The first undefined byte of any buffer, and where it is in words.
    pub fn first_undefined(&self) -> Option<(String, &UndefinedByte)> {
        let (&address, byte) = self.undefined.first_key_value()?;
        let (buffer, offset) = address::split(address);
        Some((format!("byte {offset} of {}", self.buffers[buffer].name), byte))
    }

    pub fn start_group(&mut self, shared: &[Value]) {
        shared.clone_into(&mut self.shared);
        self.races.start_group();
    }

    pub fn read_shared(&mut self, index: u64, access: Access, author: Author) -> Result<Value> {
        let mut value = *self.shared.get(index as usize).ok_or(FaultKind::OutOfRange)?;
        if self.races.load(&mut self.shared_shadow, index as usize, access, author) {
            (value.undefined, value.origin) = (u64::MAX, author.instruction);
        }
        Ok(value)
    }

    pub fn write_shared(
        &mut self,
        index: u64,
        value: &Value,
        access: Access,
        author: Author,
    ) -> Result<()> {
        let cell = self.shared.get_mut(index as usize).ok_or(FaultKind::OutOfRange)?;
        let old = std::mem::replace(cell, *value);
        let changes = (old.bits, old.is_defined()) != (value.bits, value.is_defined());
        self.races.store(&mut self.shared_shadow, index as usize, access, author, changes);
        self.changes += u64::from(old != *value);
        Ok(())
    }

    fn storage(&self, address: u64) -> Result<&Storage> {
        Ok(self.buffers.get(address::split(address).0).ok_or(FaultKind::OutOfRange)?)
    }

    pub fn read(
        &mut self,
        address: u64,
        width: Width,
        access: Access,
        author: Author,
    ) -> Result<Value> {
        let (buffer, offset) = address::split(address);
        let storage = self.buffers.get_mut(buffer).ok_or(FaultKind::OutOfRange)?;
        let bytes = storage.bytes_at(offset, width)?;
        let (mut value, end) = (Value::exact(from_bytes(bytes)), address + bytes.len() as u64);
        if let Some(shadow) = &mut storage.shadow {
            for (location, bits) in locations(offset, width) {
                if self.races.load(shadow, location, access, author) {
                    (value.undefined, value.origin) = (value.undefined | bits, author.instruction);
                }
            }
        }
        if !storage.inexact.is_empty()
            && let Some((at, (stored, bound))) = storage.inexact_at(offset, width)
        {
            value.inexact = true;
            value.bound = if (at, stored) == (offset, width) { bound } else { Bound::NONE };
        }
        if !self.undefined.is_empty() {
            for (at, byte) in self.undefined.range(address..end) {
                value.undefined |= u64::from(byte.bits) << (8 * (at - address));
                value.origin = byte.origin;
            }
        }
        Ok(value)
    }

    pub fn write(
        &mut self,
        address: u64,
        width: Width,
        value: &Value,
        access: Access,
        author: Author,
    ) -> Result<()> {
        let (buffer, offset) = address::split(address);
        let storage = self.buffers.get_mut(buffer).ok_or(FaultKind::OutOfRange)?;
        let bytes = storage.bytes_at(offset, width)?;
        let (old, size) = (from_bytes(bytes), bytes.len());
        bytes.copy_from_slice(&value.bits.to_le_bytes()[..size]);
        self.changes += u64::from(old != value.bits);
        if let Some(shadow) = &mut storage.shadow {
            for (location, bits) in locations(offset, width) {
                self.races.store(shadow, location, access, author, (old ^ value.bits) & bits != 0);
            }
        }
        if value.inexact || !storage.inexact.is_empty() {
            storage.note_exactness(offset, width, value);
        }
        if !value.is_defined() || !self.undefined.is_empty() {
            for (at, &bits) in (address..).zip(&value.undefined.to_le_bytes()[..size]) {
                match bits {
                    0 => self.undefined.remove(&at),
                    _ => self
                        .undefined
                        .insert(at, UndefinedByte { bits, origin: value.origin, author }),
                };
            }
        }
        Ok(())
    }

    pub fn bytes_after(&self, address: u64) -> Result<u64> {
        Ok(self.storage(address)?.bytes.len().saturating_sub(address::split(address).1) as u64)
    }

    /// A typed buffer as an array of texels.
    pub fn texels(&self, image: u64) -> Result<Subscript> {
        let Storage { bytes, format, channels, .. } = self.storage(image)?;
        let stride = (u64::from(*channels) * format.size() as u64).min(u32::MAX.into());
        Ok(Subscript { stride, length: (bytes.len() as u64 / stride) as u32, index_width: 32 })
    }

    /// The address and format of a channel, if the buffer's texels have it.
    fn channel(&self, texel: u64, channel: Channel) -> Result<Option<(u64, Format)>> {
        let Storage { format, channels, .. } = *self.storage(texel)?;
        let address = texel + u64::from(channel.index) * format.size() as u64;
        Ok((u32::from(channel.index) < channels).then_some((address, format)))
    }

    pub fn read_texel(&mut self, texel: u64, channel: Channel, author: Author) -> Result<Value> {
        let Some((address, format)) = self.channel(texel, channel)? else {
            let one = if channel.float { float::encode(1.0, channel.width) } else { 1 };
            return Ok(Value::exact(if channel.index == 3 { one } else { 0 }));
        };
        let width = format.size() as Width * 8;
        let stored = self.read(address, width, Access::Read, author)?;
        Ok(convert(&stored, format, width, channel.width))
    }

    /// Returns the value as it was stored.
    pub fn write_texel(
        &mut self,
        texel: u64,
        channel: Channel,
        value: &Value,
        author: Author,
    ) -> Result<Value> {
        let Some((address, format)) = self.channel(texel, channel)? else {
            return Ok(Value::default());
        };
        let width = format.size() as Width * 8;
        let stored = convert(value, format, channel.width, width);
        self.write(address, width, &stored, Access::Write, author)?;
        Ok(stored)
    }
}

/// Converts a texel's component between the buffer's width and the shader's.
fn convert(value: &Value, format: Format, width: Width, result_width: Width) -> Value {
    let operation = match format {
        _ if width == result_width => return *value,
        Format::Float16 | Format::Float32 | Format::Float64 => float::CONVERT,
        Format::Int16 | Format::Int32 | Format::Int64 => integer::S_CONVERT,
        _ => integer::U_CONVERT,
    };
    Kernel { operation, width, result_width }.apply([value; 3], value.origin)
}

fn from_bytes(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}
