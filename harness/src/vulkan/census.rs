//! Lists the GPUs that the system's own drivers offer.

use std::path::PathBuf;

use ash::vk;

use super::instance::{self, Instance, text};
use crate::worker::Service;

pub(crate) struct Census;

impl Service for Census {
    const NAME: &str = "census";
    type Setup = ();
    /// A loader; none means the system's.
    type Request = Option<PathBuf>;
    /// The GPUs' model names, or none if there is no such loader.
    type Response = Option<Vec<String>>;

    fn start((): ()) -> Result<Self, String> {
        Ok(Self)
    }

    fn handle(&mut self, loader: Option<PathBuf>) -> Self::Response {
        // Without any driver there is no instance either.
        let instance = Instance::new(instance::load(loader.as_deref()).ok()?).ok();
        let devices = instance.iter().flat_map(Instance::devices).map(|(_, properties)| properties);
        let gpus = devices.filter(|device| device.device_type != vk::PhysicalDeviceType::CPU);
        Some(gpus.map(|gpu| text(gpu.device_name_as_c_str())).collect())
    }
}
