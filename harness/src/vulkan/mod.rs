//! The code that talks to Vulkan drivers. It runs only inside workers.

mod buffer;
mod device_list;
mod dispatch;
mod driver;
mod features;
mod identity;
mod instance;
mod requirements;
mod scope;

pub(crate) use device_list::DeviceList;
pub(crate) use driver::{Answer, Driver, Request, Selection};
pub use identity::Identity;

use crate::spirv::Dispatch;
