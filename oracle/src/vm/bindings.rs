//! The addresses of buffers, on which lowering and the machine must agree.

use hlslsmith_hlsl::case::{Pipeline, Resource};

use super::value::address;

/// Where descriptors point. Buffers are numbered as the machine's memory holds them: the push
/// constants, then each resource's buffers followed by its counters.
pub struct Bindings<'a>(pub &'a Pipeline);

impl<'a> Bindings<'a> {
    pub const PUSH_CONSTANTS: u64 = 0;

    /// Each resource, and the address of its first buffer.
    pub fn addresses(&self) -> impl Iterator<Item = (&'a Resource, u64)> + use<'a> {
        self.0.resources.iter().scan(1, |next, resource| {
            let first = *next;
            *next +=
                (resource.buffer.data.len() as u64) << u8::from(resource.binding.counter.is_some());
            Some((resource, first * address::BUFFER_STRIDE))
        })
    }

    /// The address of the first buffer at a binding, and how many there are.
    pub fn find(&self, set: u32, binding: u32) -> Option<(u64, u32)> {
        self.addresses().filter(|(it, _)| it.binding.set == set).find_map(|(resource, first)| {
            let count = resource.buffer.data.len() as u32;
            if resource.binding.binding == binding {
                return Some((first, count));
            }
            let counters = first + u64::from(count) * address::BUFFER_STRIDE;
            (resource.binding.counter == Some(binding)).then_some((counters, count))
        })
    }
}
