//! Whether a device can run a dispatch. Beyond what it offers a driver may do anything, even give a
//! wrong result in silence.

use ash::vk::{self, FormatFeatureFlags2 as Features};
use rspirv::spirv::Capability;

use super::{Dispatch, Driver, buffer::texel_format};
use crate::spirv::{Descriptor, DescriptorType};

/// The error says what the device lacks.
pub(super) fn check(driver: &Driver, dispatch: &Dispatch) -> Result<(), String> {
    for &number in &dispatch.reflection.capabilities {
        match Capability::from_u32(number) {
            Some(capability) if driver.capabilities.contains(&capability) => {}
            Some(capability) => {
                return Err(format!("the device lacks the capability {capability:?}"));
            }
            None => return Err(format!("the device lacks capability {number}")),
        }
    }
    let mut extensions = dispatch.reflection.extensions.iter();
    if let Some(name) = extensions.find(|name| !driver.features.allows_spirv_extension(name)) {
        return Err(format!("the device lacks the extension {name}"));
    }
    let mut floats = dispatch.reflection.atomic_float_bytes.iter();
    if let Some(bytes) = floats.find(|&&bytes| !driver.features.allows_float_atomics(bytes)) {
        return Err(format!("the device lacks atomics on {}-bit floats", 8 * bytes));
    }
    if let Some(size) = dispatch.subgroup_size {
        if !driver.properties.subgroup_sizes().contains(&size) {
            return Err(format!("the device cannot be held to waves of {size} lanes"));
        }
        let invocations =
            dispatch.entry.local_size.into_iter().map(u64::from).fold(1, u64::saturating_mul);
        let most = driver.properties.v13.max_compute_workgroup_subgroups;
        within("maxComputeWorkgroupSubgroups", invocations.div_ceil(size.into()), most)?;
    }
    check_limits(&driver.properties.v10.limits, dispatch)?;
    dispatch
        .descriptors
        .iter()
        .try_for_each(|descriptor| check_descriptor(driver, dispatch, descriptor))
}

fn within(name: &str, needed: impl Into<u64>, limit: u32) -> Result<(), String> {
    let needed = needed.into();
    if needed > limit.into() {
        return Err(format!("the device's {name} is {limit}, and the case needs {needed}"));
    }
    Ok(())
}

fn check_limits(limits: &vk::PhysicalDeviceLimits, dispatch: &Dispatch) -> Result<(), String> {
    let size = dispatch.entry.local_size;
    for (axis, (size, count)) in size.into_iter().zip(dispatch.group_count).enumerate() {
        within("maxComputeWorkGroupSize", size, limits.max_compute_work_group_size[axis])?;
        within("maxComputeWorkGroupCount", count, limits.max_compute_work_group_count[axis])?;
    }
    let invocations = size.into_iter().map(u64::from).fold(1, u64::saturating_mul);
    let shared = dispatch.reflection.groupshared_bytes;
    let buffers = |ty| {
        let descriptors = dispatch.descriptors.iter().filter(|descriptor| descriptor.ty == ty);
        descriptors.map(|descriptor| descriptor.buffers.len() as u64).sum::<u64>()
    };
    use DescriptorType::*;
    let counts = [Storage, Uniform, StorageTexel, UniformTexel].map(buffers);
    #[rustfmt::skip]
    let needs = [
        ("maxComputeWorkGroupInvocations", invocations, limits.max_compute_work_group_invocations),
        ("maxComputeSharedMemorySize", shared, limits.max_compute_shared_memory_size),
        ("maxPushConstantsSize", dispatch.push_constant_bytes(), limits.max_push_constants_size),
        ("maxBoundDescriptorSets", dispatch.set_count(), limits.max_bound_descriptor_sets),
        ("maxPerStageDescriptorStorageBuffers", counts[0], limits.max_per_stage_descriptor_storage_buffers),
        ("maxPerStageDescriptorUniformBuffers", counts[1], limits.max_per_stage_descriptor_uniform_buffers),
        ("maxPerStageDescriptorStorageImages", counts[2], limits.max_per_stage_descriptor_storage_images),
        ("maxPerStageDescriptorSampledImages", counts[3], limits.max_per_stage_descriptor_sampled_images),
        ("maxPerStageResources", counts.iter().sum(), limits.max_per_stage_resources),
    ];
    needs.into_iter().try_for_each(|(name, needed, limit)| within(name, needed, limit))
}

fn check_descriptor(
    driver: &Driver,
    dispatch: &Dispatch,
    descriptor: &Descriptor,
) -> Result<(), String> {
    // Vulkan sets no limit, but drivers allocate a table as long as the highest number.
    within("highest binding number", descriptor.binding, 65_535)?;
    let limits = &driver.properties.v10.limits;
    let bytes = descriptor.buffers.iter().map(Vec::len).max().unwrap_or(0) as u64;
    let Some(texel) = descriptor.texel else {
        return match descriptor.ty {
            DescriptorType::Uniform => {
                within("maxUniformBufferRange", bytes, limits.max_uniform_buffer_range)
            }
            _ => within("maxStorageBufferRange", bytes, limits.max_storage_buffer_range),
        };
    };
    let needed = match descriptor.ty {
        DescriptorType::UniformTexel => Features::UNIFORM_TEXEL_BUFFER,
        _ => Features::STORAGE_TEXEL_BUFFER | features_without_format(dispatch),
    };
    if !texel_format(texel).is_some_and(|format| buffer_features(driver, format).contains(needed)) {
        return Err(format!("the device lacks typed buffers of {texel}"));
    }
    within("maxTexelBufferElements", bytes / texel.size(), limits.max_texel_buffer_elements)
}

/// Vulkan 1.3 allows these capabilities everywhere, and their use only on formats that offer it.
fn features_without_format(dispatch: &Dispatch) -> Features {
    let if_declared = |capability: Capability, feature| {
        let is_declared = dispatch.reflection.capabilities.contains(&(capability as u32));
        if is_declared { feature } else { Features::empty() }
    };
    if_declared(Capability::StorageImageReadWithoutFormat, Features::STORAGE_READ_WITHOUT_FORMAT)
        | if_declared(
            Capability::StorageImageWriteWithoutFormat,
            Features::STORAGE_WRITE_WITHOUT_FORMAT,
        )
}

fn buffer_features(driver: &Driver, format: vk::Format) -> Features {
    let mut extended = vk::FormatProperties3::default();
    let mut properties = vk::FormatProperties2::default().push_next(&mut extended);
    // SAFETY: the device belongs to the instance, and has Vulkan 1.3.
    unsafe {
        driver.instance.api.get_physical_device_format_properties2(
            driver.physical,
            format,
            &mut properties,
        )
    };
    extended.buffer_features
}
