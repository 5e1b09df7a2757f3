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

/// A worker prints this line before it submits, so that its last words tell how far it came.
pub(crate) const SUBMITTING: &str = "hlslsmith: submitting the dispatch\n";
