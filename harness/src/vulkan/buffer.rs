//! Buffers in memory that both the host and the device see.

use ash::{Device, vk};

use super::{
    Driver,
    scope::{Failure, Scope, checked},
};
use crate::spirv::{Descriptor, DescriptorType, Number, Texel};

/// Valid until its scope is closed.
pub(super) struct Buffer {
    pub range: vk::DescriptorBufferInfo,
    /// Null unless it is a typed buffer.
    pub view: vk::BufferView,
    mapped: *mut u8,
    length: usize,
}

impl Buffer {
    pub fn new(
        driver: &Driver,
        scope: &mut Scope,
        descriptor: &Descriptor,
        bytes: &[u8],
    ) -> Result<Self, Failure> {
        use vk::BufferUsageFlags as Usage;
        let (device, length) = (scope.device, bytes.len());
        let (usage, size) = match descriptor.ty {
            DescriptorType::Storage => (Usage::STORAGE_BUFFER, length),
            // Constants are fetched in rows of 16 bytes, and a row that is cut short may read as zero.
            DescriptorType::Uniform => (Usage::UNIFORM_BUFFER, length.next_multiple_of(16)),
            DescriptorType::StorageTexel => (Usage::STORAGE_TEXEL_BUFFER, length),
            DescriptorType::UniformTexel => (Usage::UNIFORM_TEXEL_BUFFER, length),
        };
        let info = vk::BufferCreateInfo::default().size(size as u64).usage(usage);
        // SAFETY: requirements has checked the size and the format; the mapping has `size` bytes.
        unsafe {
            let made = device.create_buffer(&info, None);
            let buffer = scope.own("vkCreateBuffer", made, Device::destroy_buffer)?;
            let mapped = back_with_memory(driver, scope, buffer)?;
            mapped.write_bytes(0, size);
            mapped.copy_from_nonoverlapping(bytes.as_ptr(), length);
            let mut view = vk::BufferView::null();
            if let Some(format) = descriptor.texel.and_then(texel_format) {
                let info = vk::BufferViewCreateInfo::default().buffer(buffer).format(format);
                let made = device.create_buffer_view(&info.range(vk::WHOLE_SIZE), None);
                view = scope.own("vkCreateBufferView", made, Device::destroy_buffer_view)?;
            }
            let range = vk::DescriptorBufferInfo::default().buffer(buffer).range(vk::WHOLE_SIZE);
            Ok(Self { range, view, mapped, length })
        }
    }

    /// # Safety
    /// The scope must be open and the device idle.
    pub unsafe fn contents(&self) -> Vec<u8> {
        unsafe { std::slice::from_raw_parts(self.mapped, self.length) }.to_vec()
    }
}

/// # Safety
/// `buffer` must be new.
unsafe fn back_with_memory(
    driver: &Driver,
    scope: &mut Scope,
    buffer: vk::Buffer,
) -> Result<*mut u8, Failure> {
    let device = scope.device;
    let needs = unsafe { device.get_buffer_memory_requirements(buffer) };
    let shared = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
    let (index, _) = (0..)
        .zip(driver.memory.memory_types_as_slice())
        .find(|(i, ty)| {
            needs.memory_type_bits >> i & 1 == 1u32 && ty.property_flags.contains(shared)
        })
        .expect("Vulkan promises coherent memory for every buffer");
    let info =
        vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
    unsafe {
        let made = device.allocate_memory(&info, None);
        let memory = scope.own("vkAllocateMemory", made, Device::free_memory)?;
        checked("vkBindBufferMemory", device.bind_buffer_memory(buffer, memory, 0))?;
        let mapped = device.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty());
        Ok(checked("vkMapMemory", mapped)?.cast())
    }
}

pub(super) fn texel_format(texel: Texel) -> Option<vk::Format> {
    use vk::Format as F;
    #[rustfmt::skip]
    let by_channels = match (texel.number, texel.bits) {
        (Number::Unsigned, 8) => [F::R8_UINT, F::R8G8_UINT, F::R8G8B8_UINT, F::R8G8B8A8_UINT],
        (Number::Signed, 8) => [F::R8_SINT, F::R8G8_SINT, F::R8G8B8_SINT, F::R8G8B8A8_SINT],
        (Number::Unsigned, 16) => [F::R16_UINT, F::R16G16_UINT, F::R16G16B16_UINT, F::R16G16B16A16_UINT],
        (Number::Signed, 16) => [F::R16_SINT, F::R16G16_SINT, F::R16G16B16_SINT, F::R16G16B16A16_SINT],
        (Number::Float, 16) => [F::R16_SFLOAT, F::R16G16_SFLOAT, F::R16G16B16_SFLOAT, F::R16G16B16A16_SFLOAT],
        (Number::Unsigned, 32) => [F::R32_UINT, F::R32G32_UINT, F::R32G32B32_UINT, F::R32G32B32A32_UINT],
        (Number::Signed, 32) => [F::R32_SINT, F::R32G32_SINT, F::R32G32B32_SINT, F::R32G32B32A32_SINT],
        (Number::Float, 32) => [F::R32_SFLOAT, F::R32G32_SFLOAT, F::R32G32B32_SFLOAT, F::R32G32B32A32_SFLOAT],
        (Number::Unsigned, 64) => [F::R64_UINT, F::R64G64_UINT, F::R64G64B64_UINT, F::R64G64B64A64_UINT],
        (Number::Signed, 64) => [F::R64_SINT, F::R64G64_SINT, F::R64G64B64_SINT, F::R64G64B64A64_SINT],
        _ => return None,
    };
    by_channels.get(texel.channels.checked_sub(1)? as usize).copied()
}
