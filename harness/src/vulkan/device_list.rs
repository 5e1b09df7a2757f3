//! Lists the devices that the system's own drivers offer.

use std::path::PathBuf;

use ash::vk;

use super::instance::{self, Instance, text};
use crate::worker::Service;

pub(crate) struct DeviceList;

impl Service for DeviceList {
    const NAME: &str = "device-list";
    type Setup = ();
    /// A loader; none means the system's.
    type Request = Option<PathBuf>;
    /// Each device's model and whether it is a GPU, or why the loader has no driver.
    type Response = Result<Vec<(String, bool)>, String>;

    fn start((): ()) -> Result<Self, String> {
        Ok(Self)
    }

    fn handle(&mut self, loader: Option<PathBuf>) -> Self::Response {
        let instance = Instance::new(instance::load(loader.as_deref())?)
            .map_err(|error| format!("the Vulkan loader finds no driver that works ({error:?})"))?;
        let describe = |(_, device): (_, vk::PhysicalDeviceProperties)| {
            (text(device.device_name_as_c_str()), device.device_type != vk::PhysicalDeviceType::CPU)
        };
        Ok(instance.devices().into_iter().map(describe).collect())
    }
}
