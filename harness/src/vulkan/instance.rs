//! The loader, and the devices that it sees.

use std::{ffi::CStr, mem::ManuallyDrop, path::Path};

use ash::vk;

pub(super) const API_VERSION: u32 = vk::API_VERSION_1_3;

/// Never destroyed: it lasts as long as the worker.
pub(super) struct Instance {
    pub api: ash::Instance,
    /// Unloading it would pull the drivers from under their own threads.
    _loader: ManuallyDrop<ash::Entry>,
}

/// `path` is a Vulkan loader; none means the system's.
pub(super) fn load(path: Option<&Path>) -> Result<ash::Entry, String> {
    // SAFETY: the wrong library can harm only this worker.
    let loaded =
        unsafe { path.map_or_else(|| ash::Entry::load(), |path| ash::Entry::load_from(path)) };
    loaded.map_err(|error| format!("cannot load the Vulkan loader: {error}"))
}

impl Instance {
    pub fn new(loader: ash::Entry) -> Result<Self, vk::Result> {
        let application =
            vk::ApplicationInfo::default().application_name(c"hlslsmith").api_version(API_VERSION);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        let loader = ManuallyDrop::new(loader);
        // SAFETY: `info` is complete, and the loader is kept beside the instance.
        Ok(Self { api: unsafe { loader.create_instance(&info, None) }?, _loader: loader })
    }

    pub fn devices(&self) -> Vec<(vk::PhysicalDevice, vk::PhysicalDeviceProperties)> {
        // SAFETY: the instance is alive. A loader whose drivers have no devices gives an error.
        unsafe {
            let devices = self.api.enumerate_physical_devices().unwrap_or_default().into_iter();
            devices
                .map(|device| (device, self.api.get_physical_device_properties(device)))
                .collect()
        }
    }
}

/// One of Vulkan's fixed-size strings.
pub(super) fn text<E>(string: Result<&CStr, E>) -> String {
    string.unwrap_or_default().to_string_lossy().into_owned()
}
