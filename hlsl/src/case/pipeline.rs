//! One dispatch: everything that an interpreter or a device needs besides the shader.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString};

const NO_GROUPS: [u32; 3] = [0; 3];

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pipeline {
    /// Empty for a library.
    pub entry: String,
    pub group_count: [u32; 3],
    pub resources: Vec<Resource>,
    /// The push-constant block, from offset 0.
    pub push_constants: Vec<u8>,
    pub specialization: Vec<SpecializationConstant>,
}

/// A buffer, or an array of buffers, and where it is bound.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Resource {
    pub kind: ResourceKind,
    pub binding: Binding,
    pub buffer: Buffer,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumIter,
    EnumString,
    Serialize,
    Deserialize,
)]
pub enum ResourceKind {
    Buffer,
    RWBuffer,
    StructuredBuffer,
    RWStructuredBuffer,
    ByteAddressBuffer,
    RWByteAddressBuffer,
    ConstantBuffer,
}

impl ResourceKind {
    pub fn is_writable(self) -> bool {
        matches!(self, Self::RWBuffer | Self::RWStructuredBuffer | Self::RWByteAddressBuffer)
    }

    /// Structured and byte-address buffers are all storage buffers to Vulkan.
    pub fn descriptor(self) -> Self {
        match self {
            Self::ByteAddressBuffer => Self::StructuredBuffer,
            Self::RWByteAddressBuffer => Self::RWStructuredBuffer,
            other => other,
        }
    }

    /// The letter in `register(u0)`.
    pub fn register_class(self) -> char {
        match self {
            Self::ConstantBuffer => 'b',
            kind if kind.is_writable() => 'u',
            _ => 't',
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
    /// The binding, in the same set, of the hidden counter of a structured buffer.
    pub counter: Option<u32>,
    pub register: u32,
    pub space: u32,
}

impl Binding {
    /// The set and space of a resource that clang's IR is to find by its name, since the back end
    /// has yet to give it a place.
    pub const UNASSIGNED: u32 = u32::MAX;

    /// Binding `slot` of set 0, which is what `register(u<slot>)` gives.
    pub fn slot(slot: u32) -> Self {
        Self { set: 0, binding: slot, counter: None, register: slot, space: 0 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Buffer {
    pub name: String,
    pub format: Format,
    /// Components in a texel of a typed buffer.
    pub channels: u32,
    /// Bytes in an element, where the file gives it.
    pub stride: Option<u32>,
    /// Little-endian contents: one entry for each buffer of a resource array, and otherwise one.
    pub data: Vec<Vec<u8>>,
}

impl Buffer {
    pub fn of_words(name: impl Into<String>, format: Format, words: &[u32]) -> Self {
        let bytes = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        Self { name: name.into(), format, channels: 1, stride: None, data: vec![bytes] }
    }
}

/// How a buffer's bytes are written as text, and the component type of a typed buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, Serialize, Deserialize)]
pub enum Format {
    Hex8,
    Hex16,
    Hex32,
    Hex64,
    UInt16,
    UInt32,
    UInt64,
    Int16,
    Int32,
    Int64,
    Float16,
    Float32,
    Float64,
    Bool,
}

impl Format {
    /// Bytes in one value.
    pub fn size(self) -> usize {
        match self {
            Self::Hex8 => 1,
            Self::Hex16 | Self::UInt16 | Self::Int16 | Self::Float16 => 2,
            Self::Hex32 | Self::UInt32 | Self::Int32 | Self::Float32 | Self::Bool => 4,
            Self::Hex64 | Self::UInt64 | Self::Int64 | Self::Float64 => 8,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SpecializationConstant {
    pub id: u32,
    pub format: Format,
    /// The value, in the low `format.size()` bytes.
    pub bits: u64,
}

/// The resources after a dispatch, in the order of [`Pipeline::resources`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Outputs {
    pub resources: Vec<Contents>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Contents {
    /// As [`Buffer::data`].
    pub data: Vec<Vec<u8>>,
    /// One for each entry of `data` if the resource has a counter, and otherwise none.
    pub counters: Vec<u32>,
}

impl Pipeline {
    /// One group of `main`, with no constants.
    pub fn new(resources: Vec<Resource>) -> Self {
        Self {
            entry: "main".into(),
            group_count: [1, 1, 1],
            resources,
            push_constants: Vec::new(),
            specialization: Vec::new(),
        }
    }

    /// For a shader that is compiled and never dispatched.
    pub fn compile_only(entry: &str) -> Self {
        Self { entry: entry.into(), group_count: NO_GROUPS, ..Self::new(Vec::new()) }
    }

    pub fn is_dispatched(&self) -> bool {
        self.group_count != NO_GROUPS
    }

    /// What a shader that does nothing leaves behind. Counters start at zero.
    pub fn initial_contents(&self) -> Outputs {
        let contents = |resource: &Resource| {
            let data = resource.buffer.data.clone();
            let counters = vec![0; resource.binding.counter.map_or(0, |_| data.len())];
            Contents { data, counters }
        };
        Outputs { resources: self.resources.iter().map(contents).collect() }
    }
}
