//! The features that a `.test` file's `REQUIRES`, `UNSUPPORTED` and `XFAIL` lines ask about.

use hlslsmith_harness::compiler::Kind;

/// Of a compiler, whatever the device.
pub(crate) fn compiler_has(kind: Kind, feature: &str) -> bool {
    feature == "Vulkan" || kind.lit_feature() == Some(feature)
}

#[rustfmt::skip]
pub(crate) const INTERPRETER_FEATURES: [&str; 7] = [
    "Int16", "Int64", "Half", "Double", "SM_6_6", "Int64GroupSharedAtomics", "VulkanInt64BufferAtomics",
];
