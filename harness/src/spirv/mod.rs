//! What a module must pass on its way to a device: words, then [`ValidModule`], then [`BoundModule`].

mod bind;
mod declarations;
mod dispatch;
mod library;
mod non_uniform;
mod rebind;
mod reflect;
mod structure;
mod texel;
mod validator;

pub use bind::{BoundModule, Mismatch};
use declarations::Declarations;
pub(crate) use dispatch::{Descriptor, DescriptorType, Dispatch};
pub(crate) use library::ValidatorLibrary;
pub use rebind::{rebound, resources_of};
pub use reflect::{EntryPoint, Reflection, ShaderResource};
pub use texel::{Number, Texel};
pub use validator::Validator;

/// Why a module may not run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Invalid {
    /// It cannot be split into a header and instructions.
    #[error("not a SPIR-V module: {0}")]
    Malformed(String),
    /// The message of spirv-val.
    #[error("{0}")]
    Refused(String),
    /// It fails one of our own checks.
    #[error("{0}")]
    Structure(String),
    /// The validator crashed or hung, which does not show that the module is at fault.
    #[error("spirv-val did not finish: {0}")]
    Undecided(String),
}

/// A module that has passed spirv-val and our structural checks.
#[derive(Clone, Debug)]
pub struct ValidModule {
    words: Vec<u32>,
    reflection: Reflection,
}

impl ValidModule {
    /// Takes the caller's word that spirv-val has passed `words`, as for a module from a pack
    /// on a machine without SPIRV-Tools. Our own checks still run.
    pub fn already_validated(words: Vec<u32>) -> Result<Self, Invalid> {
        let declarations = Declarations::read(&words, &[])?;
        structure::check(&declarations)?;
        let reflection = Reflection::of(&declarations);
        Ok(Self { words, reflection })
    }

    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The module with groups of one invocation, if it gives their size as plain numbers.
    pub fn with_one_thread(&self) -> Option<Self> {
        use rspirv::spirv::{ExecutionMode, Op};
        const LOCAL_SIZE: u32 = ExecutionMode::LocalSize as u32;
        let size = declarations::split(&self.words).ok()?.into_iter().find_map(|it| match it {
            (Op::ExecutionMode, [_, LOCAL_SIZE, size, _, _]) => self.words.element_offset(size),
            _ => None,
        })?;
        let mut words = self.words.clone();
        words[size..size + 3].fill(1);
        Self::already_validated(words).ok()
    }

    /// Whether it tells a driver where an index into an array of resources differs among
    /// invocations. Vulkan wants a capability for that, and the `NonUniform` decoration on the
    /// pointer that is accessed, not only on the index.
    pub fn declares_non_uniform_accesses(&self) -> bool {
        non_uniform::is_declared(&self.words)
    }

    pub fn has_loops(&self) -> bool {
        let instructions = declarations::split(&self.words).unwrap_or_default();
        instructions.iter().any(|(op, _)| *op == rspirv::spirv::Op::LoopMerge)
    }

    /// With specialisation constants at their defaults.
    pub fn reflection(&self) -> &Reflection {
        &self.reflection
    }
}

/// The words of a `.spv` file, in either byte order.
pub fn words_of(bytes: &[u8]) -> Result<Vec<u32>, Invalid> {
    let (words, []) = bytes.as_chunks() else {
        return Err(Invalid::Malformed(format!("{} bytes are not whole words", bytes.len())));
    };
    let big_endian = bytes.starts_with(&rspirv::spirv::MAGIC_NUMBER.to_be_bytes());
    let decode = if big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
    Ok(words.iter().copied().map(decode).collect())
}

pub fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}
