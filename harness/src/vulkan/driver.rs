//! The service that keeps one device open.

use std::{collections::BTreeSet, error::Error, path::PathBuf};

use ash::vk;
use rspirv::spirv::Capability;
use serde::{Deserialize, Serialize};

use super::{
    Dispatch, Identity,
    dispatch::{Prepared, Queue},
    features::{Features, Properties},
    instance::{self, API_VERSION, Instance, text},
    requirements,
    scope::Failure,
};
use crate::worker::{self, Service};

/// Which device to open, of those that the worker's environment shows to the loader.
#[derive(Serialize, Deserialize)]
pub(crate) struct Selection {
    pub loader: Option<PathBuf>,
    /// None takes the first.
    pub model: Option<String>,
    /// How many of that model to pass over.
    pub index: usize,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    Identify,
    /// Builds the pipeline, which is the slow part, and gives the device nothing to run.
    Prepare(Box<Dispatch>),
    /// Runs what has just been prepared.
    Submit,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Answer {
    Identity(Identity),
    Prepared,
    /// The contents of each buffer of each descriptor.
    Ran(Vec<Vec<Vec<u8>>>),
    Unsupported(String),
}

pub(crate) struct Driver {
    pub(super) instance: Instance,
    pub(super) physical: vk::PhysicalDevice,
    /// It lives as long as the worker.
    pub(super) device: &'static ash::Device,
    pub(super) queue: Queue,
    pub(super) properties: Properties,
    pub(super) memory: vk::PhysicalDeviceMemoryProperties,
    pub(super) features: Features,
    pub(super) capabilities: BTreeSet<Capability>,
    prepared: Option<Prepared>,
}

impl Service for Driver {
    const NAME: &str = "device";
    type Setup = Selection;
    type Request = Request;
    type Response = Answer;

    fn start(selection: Selection) -> Result<Self, String> {
        Self::open(&selection).map_err(|error| error.to_string())
    }

    fn handle(&mut self, request: Request) -> Answer {
        let answer = match request {
            Request::Identify => Ok(Answer::Identity(Identity::of(self))),
            Request::Prepare(dispatch) => self.prepare(&dispatch),
            Request::Submit => self.prepared.take().expect("it was prepared").submit(self),
        };
        answer.unwrap_or_else(|failure| worker::give_up(failure))
    }
}

impl Driver {
    fn prepare(&mut self, dispatch: &Dispatch) -> Result<Answer, Failure> {
        if let Err(lack) = requirements::check(self, dispatch) {
            return Ok(Answer::Unsupported(lack));
        }
        Ok(Prepared::new(self, dispatch)?.map_or_else(Answer::Unsupported, |prepared| {
            self.prepared = Some(prepared);
            Answer::Prepared
        }))
    }

    fn open(selection: &Selection) -> Result<Self, Box<dyn Error>> {
        offer_maths_library();
        let instance = Instance::new(instance::load(selection.loader.as_deref())?)
            .map_err(|error| format!("the Vulkan loader cannot use its driver ({error:?})"))?;
        let (api, physical) = (&instance.api, select(&instance, selection)?);
        let properties = Properties::query(api, physical);
        let mut features = Features::query(api, physical)?;
        if features.v12.scalar_block_layout == vk::FALSE {
            return Err("it lacks the feature scalarBlockLayout".into());
        }
        // SAFETY: the device belongs to the instance.
        let (families, memory) = unsafe {
            let families = api.get_physical_device_queue_family_properties(physical);
            (families, api.get_physical_device_memory_properties(physical))
        };
        let family = families
            .iter()
            .position(|family| family.queue_flags.contains(vk::QueueFlags::COMPUTE))
            .ok_or("it has no compute queue")? as u32;
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(family)
            .queue_priorities(&[1.0])];
        let extensions: Vec<_> = features.extension_names().map(|name| name.as_ptr()).collect();
        let mut chain = features.chain();
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut chain);
        // SAFETY: `info` asks only for what the device offers.
        let device = Box::leak(Box::new(unsafe { api.create_device(physical, &info, None) }?));
        let queue = Queue::new(device, family)?;
        let capabilities = features.capabilities(&properties);
        Ok(Self {
            instance,
            physical,
            device,
            queue,
            properties,
            memory,
            features,
            capabilities,
            prepared: None,
        })
    }
}

/// Code that lavapipe generates calls `sinf` and its kin, looks for them in the program, and crashes
/// if they are not there. A C++ program always has them; a Rust program may not.
fn offer_maths_library() {
    // SAFETY: loads a part of the C library, for good.
    unsafe { libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL) };
}

fn select(instance: &Instance, selection: &Selection) -> Result<vk::PhysicalDevice, &'static str> {
    let model = selection.model.as_deref();
    let (device, properties) = instance
        .devices()
        .into_iter()
        .filter(|(_, found)| model.is_none_or(|model| text(found.device_name_as_c_str()) == model))
        .nth(selection.index)
        .ok_or("its driver offers no such device")?;
    if properties.api_version < API_VERSION {
        return Err("it lacks Vulkan 1.3; update its driver");
    }
    Ok(device)
}
