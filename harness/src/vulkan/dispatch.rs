//! Builds a pipeline, runs it once and reads the buffers back.
//!
//! The calls are sound because the module is valid, its bindings match, and the device
//! meets its requirements.

use std::{ffi::CString, slice};

use ash::{Device, prelude::VkResult, vk};

use super::{
    Answer, Dispatch, Driver,
    buffer::Buffer,
    scope::{Failure, Scope, checked},
};
use crate::spirv::{Descriptor, DescriptorType};

const COMPUTE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;

/// What all of a worker's dispatches share.
pub(super) struct Queue {
    queue: vk::Queue,
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    fence: vk::Fence,
}

impl Queue {
    pub fn new(device: &Device, family: u32) -> VkResult<Self> {
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
        unsafe {
            let pool = device.create_command_pool(&info, None)?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool);
            Ok(Self {
                queue: device.get_device_queue(family, 0),
                pool,
                commands: device.allocate_command_buffers(&info.command_buffer_count(1))?[0],
                fence: device.create_fence(&vk::FenceCreateInfo::default(), None)?,
            })
        }
    }

    /// Waits without a timeout: the parent judges a hang, on CPU time where there is any.
    fn submit_and_wait(&self, device: &Device) -> Result<(), Failure> {
        let submission = vk::SubmitInfo::default().command_buffers(slice::from_ref(&self.commands));
        unsafe {
            checked("vkQueueSubmit", device.queue_submit(self.queue, &[submission], self.fence))?;
            checked("vkWaitForFences", device.wait_for_fences(&[self.fence], true, u64::MAX))?;
            checked("vkResetFences", device.reset_fences(&[self.fence]))?;
            checked("vkResetCommandPool", device.reset_command_pool(self.pool, Default::default()))
        }
    }
}

/// A dispatch that has been recorded, and that the device has not seen.
pub(super) struct Prepared {
    scope: Scope,
    buffers: Vec<Vec<Buffer>>,
}

impl Prepared {
    /// The inner error says what the device lacks.
    pub fn new(driver: &Driver, dispatch: &Dispatch) -> Result<Result<Self, String>, Failure> {
        let mut scope = Scope::new(driver.device);
        Ok(match prepare(&mut scope, driver, dispatch)? {
            Ok(buffers) => Ok(Self { scope, buffers }),
            Err(lack) => {
                unsafe { scope.close() };
                Err(lack)
            }
        })
    }

    pub fn submit(self, driver: &Driver) -> Result<Answer, Failure> {
        driver.queue.submit_and_wait(driver.device)?;
        let download =
            |buffers: &Vec<Buffer>| buffers.iter().map(|b| unsafe { b.contents() }).collect();
        let contents = self.buffers.iter().map(download).collect();
        unsafe { self.scope.close() };
        Ok(Answer::Ran(contents))
    }
}

fn prepare(
    scope: &mut Scope,
    driver: &Driver,
    dispatch: &Dispatch,
) -> Result<Result<Vec<Vec<Buffer>>, String>, Failure> {
    let upload = |descriptor: &Descriptor| -> Result<Vec<Buffer>, Failure> {
        descriptor
            .buffers
            .iter()
            .map(|bytes| Buffer::new(driver, scope, descriptor, bytes))
            .collect()
    };
    let buffers: Vec<Vec<Buffer>> = match dispatch.descriptors.iter().map(upload).collect() {
        Ok(buffers) => buffers,
        Err(failure) if failure.is_lack_of_memory() => {
            return Ok(Err(format!("no room for the buffers: {failure}")));
        }
        Err(failure) => return Err(failure),
    };
    let set_layouts: Vec<_> = (0..dispatch.set_count() as u32)
        .map(|set| set_layout(scope, dispatch, set))
        .collect::<Result<_, _>>()?;
    let layout = pipeline_layout(scope, dispatch, &set_layouts)?;
    let pipeline = compile(scope, driver, dispatch, layout)?;
    let sets = allocate_sets(scope, dispatch, &set_layouts)?;
    for (descriptor, buffers) in dispatch.descriptors.iter().zip(&buffers) {
        write_descriptor(scope.device, sets[descriptor.set as usize], descriptor, buffers);
    }
    record(driver, dispatch, pipeline, layout, &sets)?;
    Ok(Ok(buffers))
}

fn descriptor_type(descriptor: &Descriptor) -> vk::DescriptorType {
    match descriptor.ty {
        DescriptorType::Storage => vk::DescriptorType::STORAGE_BUFFER,
        DescriptorType::Uniform => vk::DescriptorType::UNIFORM_BUFFER,
        DescriptorType::StorageTexel => vk::DescriptorType::STORAGE_TEXEL_BUFFER,
        DescriptorType::UniformTexel => vk::DescriptorType::UNIFORM_TEXEL_BUFFER,
    }
}

fn set_layout(
    scope: &mut Scope,
    dispatch: &Dispatch,
    set: u32,
) -> Result<vk::DescriptorSetLayout, Failure> {
    let binding = |descriptor: &Descriptor| {
        vk::DescriptorSetLayoutBinding::default()
            .binding(descriptor.binding)
            .descriptor_type(descriptor_type(descriptor))
            .descriptor_count(descriptor.buffers.len() as u32)
            .stage_flags(COMPUTE)
    };
    let bindings: Vec<_> =
        dispatch.descriptors.iter().filter(|d| d.set == set).map(binding).collect();
    let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
    let made = unsafe { scope.device.create_descriptor_set_layout(&info, None) };
    scope.own("vkCreateDescriptorSetLayout", made, Device::destroy_descriptor_set_layout)
}

fn pipeline_layout(
    scope: &mut Scope,
    dispatch: &Dispatch,
    sets: &[vk::DescriptorSetLayout],
) -> Result<vk::PipelineLayout, Failure> {
    let size = dispatch.push_constant_bytes() as u32;
    let range =
        (size > 0).then_some(vk::PushConstantRange { stage_flags: COMPUTE, offset: 0, size });
    let info = vk::PipelineLayoutCreateInfo::default().set_layouts(sets);
    let info = info.push_constant_ranges(range.as_slice());
    let made = unsafe { scope.device.create_pipeline_layout(&info, None) };
    scope.own("vkCreatePipelineLayout", made, Device::destroy_pipeline_layout)
}

fn compile(
    scope: &mut Scope,
    driver: &Driver,
    dispatch: &Dispatch,
    layout: vk::PipelineLayout,
) -> Result<vk::Pipeline, Failure> {
    let info = vk::ShaderModuleCreateInfo::default().code(&dispatch.words);
    let made = unsafe { scope.device.create_shader_module(&info, None) };
    let module = scope.own("vkCreateShaderModule", made, Device::destroy_shader_module)?;

    let (mut entries, mut values) = (Vec::new(), Vec::new());
    for constant in &dispatch.specialization {
        let (offset, size) = (values.len() as u32, constant.format.size());
        entries.push(vk::SpecializationMapEntry { constant_id: constant.id, offset, size });
        values.extend(constant.bits.to_le_bytes());
    }
    let specialization = vk::SpecializationInfo::default().map_entries(&entries).data(&values);
    let entry =
        CString::new(&*dispatch.entry.name).expect("a SPIR-V string ends at its first zero");
    let mut stage = vk::PipelineShaderStageCreateInfo::default()
        .stage(COMPUTE)
        .module(module)
        .name(&entry)
        .specialization_info(&specialization);
    let mut required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
    if let Some(size) = dispatch.subgroup_size {
        if dispatch.entry.local_size[0].is_multiple_of(size) {
            stage = stage.flags(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS);
        }
        if driver.properties.can_require_subgroup_size() {
            required.required_subgroup_size = size;
            stage = stage.push_next(&mut required);
        }
    }
    let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
    let no_cache = vk::PipelineCache::null();
    let made = unsafe { scope.device.create_compute_pipelines(no_cache, &[info], None) };
    let made = made.map(|pipelines| pipelines[0]).map_err(|(_, result)| result);
    scope.own("vkCreateComputePipelines", made, Device::destroy_pipeline)
}

fn allocate_sets(
    scope: &mut Scope,
    dispatch: &Dispatch,
    layouts: &[vk::DescriptorSetLayout],
) -> Result<Vec<vk::DescriptorSet>, Failure> {
    if layouts.is_empty() {
        return Ok(Vec::new());
    }
    let size = |descriptor: &Descriptor| vk::DescriptorPoolSize {
        ty: descriptor_type(descriptor),
        descriptor_count: descriptor.buffers.len() as u32,
    };
    let sizes: Vec<_> = dispatch.descriptors.iter().map(size).collect();
    let info = vk::DescriptorPoolCreateInfo::default().max_sets(layouts.len() as u32);
    let made = unsafe { scope.device.create_descriptor_pool(&info.pool_sizes(&sizes), None) };
    let pool = scope.own("vkCreateDescriptorPool", made, Device::destroy_descriptor_pool)?;
    let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(layouts);
    checked("vkAllocateDescriptorSets", unsafe { scope.device.allocate_descriptor_sets(&info) })
}

fn write_descriptor(
    device: &Device,
    set: vk::DescriptorSet,
    descriptor: &Descriptor,
    buffers: &[Buffer],
) {
    let (ranges, views): (Vec<_>, Vec<_>) = buffers.iter().map(|b| (b.range, b.view)).unzip();
    let write = vk::WriteDescriptorSet::default()
        .dst_set(set)
        .dst_binding(descriptor.binding)
        .descriptor_type(descriptor_type(descriptor));
    let write = match descriptor.texel {
        Some(_) => write.texel_buffer_view(&views),
        None => write.buffer_info(&ranges),
    };
    unsafe { device.update_descriptor_sets(&[write], &[]) };
}

fn record(
    driver: &Driver,
    dispatch: &Dispatch,
    pipeline: vk::Pipeline,
    layout: vk::PipelineLayout,
    sets: &[vk::DescriptorSet],
) -> Result<(), Failure> {
    use vk::PipelineStageFlags as Stage;
    let (device, commands) = (driver.device, driver.queue.commands);
    let (point, [x, y, z]) = (vk::PipelineBindPoint::COMPUTE, dispatch.group_count);
    let mut constants = dispatch.push_constants.clone();
    constants.resize(dispatch.push_constant_bytes() as usize, 0);
    let once =
        vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
    let for_host = [vk::MemoryBarrier::default()
        .src_access_mask(vk::AccessFlags::SHADER_WRITE)
        .dst_access_mask(vk::AccessFlags::HOST_READ)];
    unsafe {
        checked("vkBeginCommandBuffer", device.begin_command_buffer(commands, &once))?;
        device.cmd_bind_pipeline(commands, point, pipeline);
        if !sets.is_empty() {
            device.cmd_bind_descriptor_sets(commands, point, layout, 0, sets, &[]);
        }
        if !constants.is_empty() {
            device.cmd_push_constants(commands, layout, COMPUTE, 0, &constants);
        }
        device.cmd_dispatch(commands, x, y, z);
        let (from, to) = (Stage::COMPUTE_SHADER, Stage::HOST);
        device.cmd_pipeline_barrier(commands, from, to, Default::default(), &for_host, &[], &[]);
        checked("vkEndCommandBuffer", device.end_command_buffer(commands))
    }
}
