//! What a device offers, and the SPIR-V that this allows: the tables in the Vulkan
//! specification's appendix "Vulkan Environment for SPIR-V", as far as compute shaders go.

use std::{collections::BTreeSet, ffi::CStr, ffi::c_void, ptr};

use ash::vk::{self, StructureType as Type};
use rspirv::spirv::Capability::{self, *};

/// A Vulkan extension that is enabled wherever it is offered.
struct Extension {
    name: &'static CStr,
    /// The type of its structure of features.
    features: Type,
    /// The SPIR-V extension that its first feature allows.
    spirv: Option<&'static str>,
    /// Each with the place in the structure of the feature that allows it.
    capabilities: &'static [(usize, Capability)],
}

/// Structure types given by number are newer than ash.
const EXTENSIONS: &[Extension] = &[
    // Defines the remainder of negative numbers.
    Extension {
        name: c"VK_KHR_maintenance8",
        features: Type::from_raw(1_000_574_000),
        spirv: None,
        capabilities: &[],
    },
    Extension {
        name: c"VK_KHR_shader_maximal_reconvergence",
        features: Type::PHYSICAL_DEVICE_SHADER_MAXIMAL_RECONVERGENCE_FEATURES_KHR,
        spirv: Some("SPV_KHR_maximal_reconvergence"),
        capabilities: &[],
    },
    Extension {
        name: c"VK_KHR_shader_quad_control",
        features: Type::PHYSICAL_DEVICE_SHADER_QUAD_CONTROL_FEATURES_KHR,
        spirv: Some("SPV_KHR_quad_control"),
        capabilities: &[(0, QuadControlKHR)],
    },
    Extension {
        name: c"VK_KHR_shader_float_controls2",
        features: Type::PHYSICAL_DEVICE_SHADER_FLOAT_CONTROLS_2_FEATURES_KHR,
        spirv: Some("SPV_KHR_float_controls2"),
        capabilities: &[(0, FloatControls2)],
    },
    Extension {
        name: c"VK_KHR_shader_expect_assume",
        features: Type::PHYSICAL_DEVICE_SHADER_EXPECT_ASSUME_FEATURES_KHR,
        spirv: Some("SPV_KHR_expect_assume"),
        capabilities: &[(0, ExpectAssumeKHR)],
    },
    Extension {
        name: c"VK_KHR_compute_shader_derivatives",
        features: Type::PHYSICAL_DEVICE_COMPUTE_SHADER_DERIVATIVES_FEATURES_NV,
        spirv: Some("SPV_KHR_compute_shader_derivatives"),
        capabilities: &[(0, ComputeDerivativeGroupQuadsKHR), (1, ComputeDerivativeGroupLinearKHR)],
    },
    Extension {
        name: c"VK_EXT_shader_atomic_float",
        features: Type::PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT,
        spirv: Some("SPV_EXT_shader_atomic_float_add"),
        capabilities: &[(1, AtomicFloat32AddEXT), (3, AtomicFloat64AddEXT)],
    },
    Extension {
        name: c"VK_EXT_shader_image_atomic_int64",
        features: Type::PHYSICAL_DEVICE_SHADER_IMAGE_ATOMIC_INT64_FEATURES_EXT,
        spirv: Some("SPV_EXT_shader_image_int64"),
        capabilities: &[(0, Int64ImageEXT)],
    },
];

/// What any Vulkan 1.3 device allows.
const CORE_EXTENSIONS: &[&str] = &[
    "SPV_EXT_demote_to_helper_invocation",
    "SPV_EXT_descriptor_indexing",
    "SPV_GOOGLE_decorate_string",
    "SPV_KHR_16bit_storage",
    "SPV_KHR_8bit_storage",
    "SPV_KHR_device_group",
    "SPV_KHR_float_controls",
    "SPV_KHR_integer_dot_product",
    "SPV_KHR_no_integer_wrap_decoration",
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_storage_buffer_storage_class",
    "SPV_KHR_variable_pointers",
    "SPV_KHR_vulkan_memory_model",
];

/// Stands for any extension's structure of features, since each is a header and some booleans.
#[repr(C)]
struct ExtensionFeatures {
    ty: Type,
    next: *mut c_void,
    flags: [vk::Bool32; 12],
}

/// Everything that a device offers is enabled, so that one open device serves every module.
#[derive(Default)]
pub(super) struct Features {
    pub v10: vk::PhysicalDeviceFeatures,
    v11: vk::PhysicalDeviceVulkan11Features<'static>,
    pub v12: vk::PhysicalDeviceVulkan12Features<'static>,
    v13: vk::PhysicalDeviceVulkan13Features<'static>,
    extensions: Vec<(&'static Extension, ExtensionFeatures)>,
}

/// The properties of each version of Vulkan.
#[derive(Default)]
pub(super) struct Properties {
    pub v10: vk::PhysicalDeviceProperties,
    pub v11: vk::PhysicalDeviceVulkan11Properties<'static>,
    pub v12: vk::PhysicalDeviceVulkan12Properties<'static>,
    pub v13: vk::PhysicalDeviceVulkan13Properties<'static>,
}

impl Properties {
    pub fn query(api: &ash::Instance, device: vk::PhysicalDevice) -> Self {
        let mut all = Self::default();
        let mut chain = vk::PhysicalDeviceProperties2::default()
            .push_next(&mut all.v11)
            .push_next(&mut all.v12)
            .push_next(&mut all.v13);
        // SAFETY: the device has Vulkan 1.3, and so knows these structures.
        unsafe { api.get_physical_device_properties2(device, &mut chain) };
        all.v10 = chain.properties;
        all
    }

    /// Whether a compute pipeline may name its subgroup size.
    pub fn can_require_subgroup_size(&self) -> bool {
        self.v13.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE)
    }

    /// Those that a compute shader can be certain to get.
    pub fn subgroup_sizes(&self) -> Vec<u32> {
        let (least, most) = (self.v13.min_subgroup_size, self.v13.max_subgroup_size);
        let sizes = (0..8).map(|power| 1 << power).filter(|size| (least..=most).contains(size));
        sizes.filter(|_| least == most || self.can_require_subgroup_size()).collect()
    }
}

impl Features {
    pub fn query(api: &ash::Instance, device: vk::PhysicalDevice) -> Result<Self, vk::Result> {
        // SAFETY: the device belongs to the instance.
        let offered = unsafe { api.enumerate_device_extension_properties(device) }?;
        let is_offered = |extension: &&Extension| {
            offered.iter().any(|offer| offer.extension_name_as_c_str() == Ok(extension.name))
        };
        let blank = |extension: &'static Extension| {
            let (ty, next) = (extension.features, ptr::null_mut());
            (extension, ExtensionFeatures { ty, next, flags: Default::default() })
        };
        let extensions = EXTENSIONS.iter().filter(is_offered).map(blank).collect();
        let mut features = Self { extensions, ..Self::default() };
        let mut chain = features.chain();
        // SAFETY: the chain holds only structures that the device knows.
        unsafe { api.get_physical_device_features2(device, &mut chain) };
        features.v10 = chain.features;
        // We never update a bound descriptor, and some devices cannot allow it with robust access.
        let v12 = &mut features.v12;
        v12.descriptor_binding_uniform_buffer_update_after_bind = vk::FALSE;
        v12.descriptor_binding_storage_buffer_update_after_bind = vk::FALSE;
        v12.descriptor_binding_uniform_texel_buffer_update_after_bind = vk::FALSE;
        v12.descriptor_binding_storage_texel_buffer_update_after_bind = vk::FALSE;
        Ok(features)
    }

    /// Links the structures, to be filled in or to be enabled.
    pub fn chain(&mut self) -> vk::PhysicalDeviceFeatures2<'_> {
        let mut chain = vk::PhysicalDeviceFeatures2::default().features(self.v10);
        let core = [
            (&raw mut self.v11.p_next, (&raw mut self.v11).cast()),
            (&raw mut self.v12.p_next, (&raw mut self.v12).cast()),
            (&raw mut self.v13.p_next, (&raw mut self.v13).cast()),
        ];
        let extensions = self
            .extensions
            .iter_mut()
            .map(|(_, features)| (&raw mut features.next, (&raw mut *features).cast::<c_void>()));
        for (next, structure) in extensions.chain(core) {
            // SAFETY: `next` is a field of `self`, which the chain borrows.
            unsafe { *next = std::mem::replace(&mut chain.p_next, structure) };
        }
        chain
    }

    pub fn extension_names(&self) -> impl Iterator<Item = &'static CStr> {
        self.extensions.iter().map(|(extension, _)| extension.name)
    }

    pub fn allows_spirv_extension(&self, name: &str) -> bool {
        let allows = |(extension, features): &(&Extension, ExtensionFeatures)| {
            extension.spirv == Some(name) && features.flags[0] == vk::TRUE
        };
        CORE_EXTENSIONS.contains(&name) || self.extensions.iter().any(allows)
    }

    /// Loads and exchanges of floats need no capability, and a feature for each kind of memory.
    pub fn allows_float_atomics(&self, bytes: u64) -> bool {
        let (buffer, shared) = match bytes {
            4 => (0, 4),
            8 => (2, 6),
            _ => return false,
        };
        self.extensions.iter().any(|(_, it)| {
            it.ty == Type::PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT
                && it.flags[buffer] & it.flags[shared] == vk::TRUE
        })
    }

    pub fn capabilities(&self, properties: &Properties) -> BTreeSet<Capability> {
        let of_extensions = self.extensions.iter().flat_map(|(extension, features)| {
            extension
                .capabilities
                .iter()
                .map(|&(place, capability)| (capability, features.flags[place]))
        });
        let all = self.core_capabilities().chain(of_extensions).chain(of_properties(properties));
        all.filter_map(|(capability, flag)| (flag == vk::TRUE).then_some(capability)).collect()
    }

    #[rustfmt::skip]
    fn core_capabilities(&self) -> impl Iterator<Item = (Capability, vk::Bool32)> {
        let Self { v10, v11, v12, v13, .. } = self;
        let always = [
            Matrix, Shader, SampledBuffer, ImageBuffer, ImageQuery, DerivativeControl, DeviceGroup,
            StorageImageExtendedFormats, StorageImageReadWithoutFormat, StorageImageWriteWithoutFormat,
        ];
        // DXC can declare this one alone, without the capability for the kind of array that it indexes.
        let non_uniform = v12.shader_uniform_buffer_array_non_uniform_indexing
            & v12.shader_storage_buffer_array_non_uniform_indexing
            & v12.shader_uniform_texel_buffer_array_non_uniform_indexing
            & v12.shader_storage_texel_buffer_array_non_uniform_indexing;
        let dot_products = [DotProduct, DotProductInputAll, DotProductInput4x8Bit, DotProductInput4x8BitPacked];
        [
            (Int8, v12.shader_int8),
            (Int16, v10.shader_int16),
            (Int64, v10.shader_int64),
            (Float16, v12.shader_float16),
            (Float64, v10.shader_float64),
            (Int64Atomics, v12.shader_buffer_int64_atomics & v12.shader_shared_int64_atomics),
            (StorageBuffer8BitAccess, v12.storage_buffer8_bit_access),
            (UniformAndStorageBuffer8BitAccess, v12.uniform_and_storage_buffer8_bit_access),
            (StoragePushConstant8, v12.storage_push_constant8),
            (StorageBuffer16BitAccess, v11.storage_buffer16_bit_access),
            (UniformAndStorageBuffer16BitAccess, v11.uniform_and_storage_buffer16_bit_access),
            (StoragePushConstant16, v11.storage_push_constant16),
            (VariablePointers, v11.variable_pointers),
            (VariablePointersStorageBuffer, v11.variable_pointers_storage_buffer),
            (VulkanMemoryModel, v12.vulkan_memory_model),
            (VulkanMemoryModelDeviceScope, v12.vulkan_memory_model_device_scope),
            (ShaderNonUniform, non_uniform),
            (RuntimeDescriptorArray, v12.runtime_descriptor_array),
            (UniformBufferArrayDynamicIndexing, v10.shader_uniform_buffer_array_dynamic_indexing),
            (StorageBufferArrayDynamicIndexing, v10.shader_storage_buffer_array_dynamic_indexing),
            (UniformTexelBufferArrayDynamicIndexing, v12.shader_uniform_texel_buffer_array_dynamic_indexing),
            (StorageTexelBufferArrayDynamicIndexing, v12.shader_storage_texel_buffer_array_dynamic_indexing),
            (UniformBufferArrayNonUniformIndexing, v12.shader_uniform_buffer_array_non_uniform_indexing),
            (StorageBufferArrayNonUniformIndexing, v12.shader_storage_buffer_array_non_uniform_indexing),
            (UniformTexelBufferArrayNonUniformIndexing, v12.shader_uniform_texel_buffer_array_non_uniform_indexing),
            (StorageTexelBufferArrayNonUniformIndexing, v12.shader_storage_texel_buffer_array_non_uniform_indexing),
        ]
        .into_iter()
        .chain(always.map(|capability| (capability, vk::TRUE)))
        .chain(dot_products.map(|capability| (capability, v13.shader_integer_dot_product)))
    }
}

fn of_properties(properties: &Properties) -> [(Capability, vk::Bool32); 13] {
    use vk::SubgroupFeatureFlags as Subgroup;
    let Properties { v11, v12, .. } = properties;
    let subgroup = |operations| v11.subgroup_supported_operations.contains(operations).into();
    [
        (GroupNonUniform, subgroup(Subgroup::BASIC)),
        (GroupNonUniformVote, subgroup(Subgroup::VOTE)),
        (GroupNonUniformArithmetic, subgroup(Subgroup::ARITHMETIC)),
        (GroupNonUniformBallot, subgroup(Subgroup::BALLOT)),
        (GroupNonUniformShuffle, subgroup(Subgroup::SHUFFLE)),
        (GroupNonUniformShuffleRelative, subgroup(Subgroup::SHUFFLE_RELATIVE)),
        (GroupNonUniformClustered, subgroup(Subgroup::CLUSTERED)),
        (GroupNonUniformQuad, subgroup(Subgroup::QUAD)),
        (DenormPreserve, v12.shader_denorm_preserve_float32),
        (DenormFlushToZero, v12.shader_denorm_flush_to_zero_float32),
        (SignedZeroInfNanPreserve, v12.shader_signed_zero_inf_nan_preserve_float32),
        (RoundingModeRTE, v12.shader_rounding_mode_rte_float32),
        (RoundingModeRTZ, v12.shader_rounding_mode_rtz_float32),
    ]
}
