//! What a device says of itself.

use std::collections::BTreeSet;

use ash::vk;
use rspirv::spirv::Capability;
use serde::{Deserialize, Serialize};

use super::{
    Driver,
    features::{Features, Properties},
    instance::text,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub model: String,
    /// The driver's name and version.
    pub driver: String,
    pub is_cpu: bool,
    pub subgroup_size: u32,
    /// The names that hold for this device in `REQUIRES`, `UNSUPPORTED` and `XFAIL` lines.
    pub lit_features: BTreeSet<String>,
}

impl Identity {
    pub(super) fn of(driver: &Driver) -> Self {
        let Driver { properties, features, .. } = driver;
        let Properties { v10, v11, v12, .. } = properties;
        let extensions = features.extension_names().map(|name| name.to_string_lossy().into_owned());
        let mut lit_features: BTreeSet<String> = extensions.collect();
        lit_features.extend(fixed_lit_features(driver).map(String::from));
        lit_features
            .extend(properties.subgroup_sizes().iter().map(|size| format!("WaveSize_{size}")));
        let driver = [v12.driver_name_as_c_str(), v12.driver_info_as_c_str()].map(text).join(" ");
        Self {
            model: text(v10.device_name_as_c_str()),
            driver: driver.trim().into(),
            is_cpu: v10.device_type == vk::PhysicalDeviceType::CPU,
            subgroup_size: v11.subgroup_size,
            lit_features,
        }
    }
}

fn fixed_lit_features(driver: &Driver) -> impl Iterator<Item = &'static str> {
    let Driver { properties, features, capabilities, .. } = driver;
    let Features { v10, v12, .. } = features;
    let vendor = match properties.v10.vendor_id {
        _ if properties.v12.driver_id == vk::DriverId::MESA_LLVMPIPE => Some("Lavapipe"),
        0x1002 => Some("AMD"),
        0x10de => Some("NV"),
        0x5143 => Some("QC"),
        0x8086 => Some("Intel"),
        _ => None,
    };
    let flags = [
        ("Int16", v10.shader_int16),
        ("Int64", v10.shader_int64),
        ("Half", v12.shader_float16),
        ("Double", v10.shader_float64),
        ("VulkanInt64BufferAtomics", v12.shader_buffer_int64_atomics),
        ("Int64TypedResourceAtomics", capabilities.contains(&Capability::Int64ImageEXT).into()),
        ("Int64GroupSharedAtomics", v12.shader_shared_int64_atomics),
    ];
    flags.into_iter().filter_map(|(name, flag)| (flag == vk::TRUE).then_some(name)).chain(vendor)
}
