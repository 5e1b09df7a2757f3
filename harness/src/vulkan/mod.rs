//! The code that talks to Vulkan drivers. It runs only inside workers.

mod admission;
mod buffer;
mod census;
mod dispatch;
mod driver;
mod features;
mod identity;
mod instance;
mod scope;

pub(crate) use census::Census;
pub(crate) use driver::{Answer, Driver, Request, Selection};
use hlslsmith_hlsl::case::SpecializationConstant;
pub use identity::Identity;
use serde::{Deserialize, Serialize};

use crate::spirv::{Descriptor, EntryPoint, Reflection};

/// A worker prints this line before it submits, so that its last words tell how far it came.
pub(crate) const SUBMITTING: &str = "hlslsmith: submitting the dispatch\n";

/// One dispatch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Job {
    pub words: Vec<u32>,
    pub reflection: Reflection,
    pub entry: EntryPoint,
    pub group_count: [u32; 3],
    /// In order of set and binding.
    pub descriptors: Vec<Descriptor>,
    pub push_constants: Vec<u8>,
    pub specialization: Vec<SpecializationConstant>,
}

impl Job {
    fn set_count(&self) -> u64 {
        self.descriptors.last().map_or(0, |last| u64::from(last.set) + 1)
    }

    /// Enough for the shader's block and for the pipeline's bytes, in whole words.
    fn push_constant_bytes(&self) -> u64 {
        let bytes = self.reflection.push_constant_bytes.max(self.push_constants.len() as u64);
        bytes.saturating_add(3) & !3
    }
}
