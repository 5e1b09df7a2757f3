//! All that a device's worker is sent.

use hlslsmith_hlsl::case::{ResourceKind, SpecializationConstant};
use serde::{Deserialize, Serialize};

use super::{EntryPoint, Reflection, Texel};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Dispatch {
    pub words: Vec<u32>,
    pub reflection: Reflection,
    pub entry: EntryPoint,
    pub group_count: [u32; 3],
    /// What the source's `[WaveSize]` asks for, which SPIR-V has no way to say.
    pub subgroup_size: Option<u32>,
    /// In order of set and binding.
    pub descriptors: Vec<Descriptor>,
    pub push_constants: Vec<u8>,
    pub specialization: Vec<SpecializationConstant>,
}

impl Dispatch {
    pub fn set_count(&self) -> u64 {
        self.descriptors.last().map_or(0, |last| u64::from(last.set) + 1)
    }

    /// Enough for the shader's block and for the pipeline's bytes, in whole words.
    pub fn push_constant_bytes(&self) -> u64 {
        let bytes = self.reflection.push_constant_bytes.max(self.push_constants.len() as u64);
        bytes.saturating_add(3) & !3
    }
}

/// The buffers at one binding.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Descriptor {
    pub set: u32,
    pub binding: u32,
    pub ty: DescriptorType,
    pub texel: Option<Texel>,
    pub buffers: Vec<Vec<u8>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum DescriptorType {
    Storage,
    Uniform,
    StorageTexel,
    UniformTexel,
}

impl From<ResourceKind> for DescriptorType {
    fn from(kind: ResourceKind) -> Self {
        use ResourceKind::*;
        match kind {
            Buffer => Self::UniformTexel,
            RWBuffer => Self::StorageTexel,
            ConstantBuffer => Self::Uniform,
            StructuredBuffer | RWStructuredBuffer | ByteAddressBuffer | RWByteAddressBuffer => {
                Self::Storage
            }
        }
    }
}
