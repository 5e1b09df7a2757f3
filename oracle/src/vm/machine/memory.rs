//! The memory that invocations share: buffers, which are bytes, and workgroup variables.

use std::collections::BTreeMap;

use hlslsmith_hlsl::case::{Contents, Format, Outputs, Pipeline, Resource};

use super::race::{Clock, Shadow};
use crate::vm::arithmetic::{Kernel, float, integer};
use crate::vm::fault::{Fault, FaultKind, Result};
use crate::vm::program::{Access, Channel, Subscript};
use crate::vm::value::{Value, Width, address};

/// The invocation and instruction that make an access.
#[derive(Clone, Copy)]
pub struct Author {
    pub index: u32,
    pub global: [u32; 3],
    pub instruction: u32,
}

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
}

#[derive(Default)]
pub struct Memory {
    buffers: Vec<Storage>,
    /// By address.
    undefined: BTreeMap<u64, UndefinedByte>,
    shared: Vec<Value>,
    shared_shadow: Shadow,
    clock: Clock,
    pub raced: bool,
    /// How many stores have altered anything.
    pub changes: u64,
}

impl Memory {
    pub fn new(pipeline: &Pipeline) -> Self {
        let words = |name, bytes, shadow| Storage {
            name,
            bytes,
            format: Format::UInt32,
            channels: 1,
            shadow,
        };
        let mut buffers =
            vec![words("the push constants".into(), pipeline.push_constants.clone(), None)];
        for Resource { kind, binding, buffer } in &pipeline.resources {
            buffers.extend(buffer.data.iter().map(|bytes| Storage {
                name: buffer.name.clone(),
                bytes: bytes.clone(),
                format: buffer.format,
                channels: buffer.channels.max(1),
                shadow: kind.is_writable().then(Shadow::default),
            }));
            buffers.extend(buffer.data.iter().filter(|_| binding.counter.is_some()).map(|_| {
                words(
                    format!("the counter of {}", buffer.name),
                    vec![0; 4],
                    Some(Shadow::default()),
                )
            }));
        }
        Self { buffers, ..Self::default() }
    }

    pub fn into_outputs(self, pipeline: &Pipeline) -> Outputs {
        let mut buffers = self.buffers.into_iter().skip(1).map(|storage| storage.bytes);
        let contents = |resource: &Resource| {
            let count = resource.buffer.data.len();
            let data = buffers.by_ref().take(count).collect();
            let counters = buffers.by_ref().take(resource.binding.counter.map_or(0, |_| count));
            Contents { data, counters: counters.map(|bytes| from_bytes(&bytes) as u32).collect() }
        };
        Outputs { resources: pipeline.resources.iter().map(contents).collect() }
    }

    /// The first undefined byte of any buffer, and where it is in words.
    pub fn first_undefined(&self) -> Option<(String, &UndefinedByte)> {
        let (&address, byte) = self.undefined.first_key_value()?;
        let (buffer, offset) = address::split(address);
        Some((format!("byte {offset} of {}", self.buffers[buffer].name), byte))
    }

    pub fn start_group(&mut self, shared: &[Value]) {
        shared.clone_into(&mut self.shared);
        self.clock.group = self.clock.group.wrapping_add(1);
        self.pass_barrier();
    }

    pub fn pass_barrier(&mut self) {
        self.clock.phase = self.clock.phase.wrapping_add(1);
    }

    fn shared_at(&mut self, index: u64, access: Access, author: Author) -> Result<&mut Value> {
        let value = self.shared.get_mut(index as usize).ok_or(FaultKind::OutOfRange)?;
        // Each group has a copy of its own, so groups cannot race here.
        let clock = Clock { group: 0, ..self.clock };
        self.raced |= self.shared_shadow.record(index as usize, clock, author.index, access);
        Ok(value)
    }

    pub fn read_shared(&mut self, index: u64, access: Access, author: Author) -> Result<Value> {
        self.shared_at(index, access, author).copied()
    }

    pub fn write_shared(
        &mut self,
        index: u64,
        value: &Value,
        access: Access,
        author: Author,
    ) -> Result<()> {
        let old = std::mem::replace(self.shared_at(index, access, author)?, *value);
        self.changes += u64::from(old != *value);
        Ok(())
    }

    fn storage(&self, address: u64) -> Result<&Storage> {
        Ok(self.buffers.get(address::split(address).0).ok_or(FaultKind::OutOfRange)?)
    }

    fn bytes_at(
        &mut self,
        address: u64,
        width: Width,
        access: Access,
        author: Author,
    ) -> Result<&mut [u8]> {
        let (buffer, offset) = address::split(address);
        let Storage { name, bytes, shadow, .. } =
            self.buffers.get_mut(buffer).ok_or(FaultKind::OutOfRange)?;
        let size = bytes.len();
        let bytes = bytes.get_mut(offset..offset + usize::from(width.div_ceil(8)));
        let bytes = bytes.ok_or_else(|| {
            Fault::new(FaultKind::OutOfRange, format!("byte {offset} of {name}, which has {size}"))
        })?;
        if let Some(shadow) = shadow {
            // HLSL's smallest scalar has two bytes.
            self.raced |= shadow.record(offset / 2, self.clock, author.index, access);
        }
        Ok(bytes)
    }

    pub fn read(
        &mut self,
        address: u64,
        width: Width,
        access: Access,
        author: Author,
    ) -> Result<Value> {
        let bytes = self.bytes_at(address, width, access, author)?;
        let (mut value, end) = (Value::exact(from_bytes(bytes)), address + bytes.len() as u64);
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
        let bytes = self.bytes_at(address, width, access, author)?;
        let (old, size) = (from_bytes(bytes), bytes.len());
        bytes.copy_from_slice(&value.bits.to_le_bytes()[..size]);
        self.changes += u64::from(old != value.bits);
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
