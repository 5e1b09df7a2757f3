//! The addresses of buffers, on which lowering and the machine must agree.

use hlslsmith_hlsl::case::Pipeline;

use super::value::address;

/// Where descriptors point. Buffers are numbered as the machine's memory holds them: the push
/// constants, then each resource's buffers followed by its counters.
pub struct Bindings<'a>(pub &'a Pipeline);

impl Bindings<'_> {
    pub const PUSH_CONSTANTS: u64 = 0;

    /// The address of the first buffer at a binding, and how many there are.
    pub fn find(&self, set: u32, binding: u32) -> Option<(u64, u32)> {
        let mut first = 1;
        for resource in &self.0.resources {
            let count = resource.buffer.data.len() as u32;
            for slot in [resource.binding.binding].into_iter().chain(resource.binding.counter) {
                if (resource.binding.set, slot) == (set, binding) {
                    return Some((first * address::BUFFER_STRIDE, count));
                }
                first += u64::from(count);
            }
        }
        None
    }
}
