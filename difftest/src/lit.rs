//! The features that a `.test` file's `REQUIRES`, `UNSUPPORTED` and `XFAIL` lines ask about.

use crate::trial::CompilerId;

/// Of a compiler, whatever the device.
pub(crate) fn compiler_has(compiler: &CompilerId, feature: &str) -> bool {
    feature == compiler.target.lit_feature() || compiler.kind.lit_feature() == Some(feature)
}

#[rustfmt::skip]
pub(crate) const INTERPRETER_FEATURES: [&str; 7] = [
    "Int16", "Int64", "Half", "Double", "SM_6_6", "Int64GroupSharedAtomics", "VulkanInt64BufferAtomics",
];
