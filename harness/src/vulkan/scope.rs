//! The lifetime of the Vulkan objects of one dispatch.

use ash::{prelude::VkResult, vk};

/// A Vulkan call that returned an error.
#[derive(Debug, thiserror::Error)]
#[error("{call} gave VK_{result:?}")]
pub(super) struct Failure {
    call: &'static str,
    result: vk::Result,
}

impl Failure {
    pub fn is_lack_of_memory(&self) -> bool {
        use vk::Result as R;
        matches!(
            self.result,
            R::ERROR_OUT_OF_HOST_MEMORY | R::ERROR_OUT_OF_DEVICE_MEMORY | R::ERROR_TOO_MANY_OBJECTS
        )
    }
}

pub(super) fn checked<T>(call: &'static str, result: VkResult<T>) -> Result<T, Failure> {
    result.map_err(|result| Failure { call, result })
}

type Destroy<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>);

/// There is no `Drop`: after a failure the worker ends, since destroying anything could block.
pub(super) struct Scope {
    pub device: &'static ash::Device,
    destructors: Vec<Box<dyn FnOnce()>>,
}

impl Scope {
    pub fn new(device: &'static ash::Device) -> Self {
        Self { device, destructors: Vec::new() }
    }

    /// Takes charge of the object that `call` has just made.
    pub fn own<T: Copy + 'static>(
        &mut self,
        call: &'static str,
        made: VkResult<T>,
        destroy: Destroy<T>,
    ) -> Result<T, Failure> {
        let (device, object) = (self.device, checked(call, made)?);
        // SAFETY: see `close`.
        self.destructors.push(Box::new(move || unsafe { destroy(device, object, None) }));
        Ok(object)
    }

    /// Destroys the objects, the newest first.
    ///
    /// # Safety
    /// Neither the device nor the caller may use any of them again.
    pub unsafe fn close(self) {
        self.destructors.into_iter().rev().for_each(|destroy| destroy());
    }
}
