//! What a compile yields.

use serde::{Deserialize, Serialize};

/// A part of a compiler, in the order in which a shader passes through them.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Stage {
    FrontEnd,
    Optimiser,
    BackEnd,
}

/// The code that leaves one stage. Nothing says yet that it is valid.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Artifact {
    pub stage: Stage,
    pub code: Code,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Code {
    LlvmIr(String),
    Dxil(Dxil),
    Spirv(Vec<u32>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Dxil {
    /// The compiler's own disassembly.
    pub text: String,
    pub container: Vec<u8>,
}

/// The whole module at one point in a compiler's optimiser.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    /// The pass that has just changed it, as the compiler names it. Empty for the module as it
    /// enters the optimiser.
    pub pass: String,
    pub code: Code,
}

impl Snapshot {
    /// For the text of all the snapshots of one compile.
    pub(crate) const MOST_BYTES: usize = 64 << 20;
}
