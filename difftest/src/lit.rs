//! The features that a `.test` file's `REQUIRES`, `UNSUPPORTED` and `XFAIL` lines ask about.

use hlslsmith_harness::compiler::Target;

use crate::trial::CompilerId;

/// `None` if it is up to the device. DXIL stands for DirectX, whatever runs it here.
pub(crate) fn of_compiler(compiler: &CompilerId, feature: &str) -> Option<bool> {
    match [Target::Spirv, Target::Dxil].into_iter().find(|target| target.lit_feature() == feature) {
        Some(target) => Some(target == compiler.target),
        None => {
            (compiler.kind.lit_feature() == Some(feature) || is_universal(feature)).then_some(true)
        }
    }
}

/// Vulkan has no shader models. What is optional in them has a feature of its own.
fn is_universal(feature: &str) -> bool {
    feature == "Linux" || matches!(feature.as_bytes(), [b'S', b'M', b'_', b'6', b'_', b'0'..=b'9'])
}

#[rustfmt::skip]
pub(crate) const INTERPRETER_FEATURES: [&str; 7] = [
    "Int16", "Int64", "Half", "Double", "Int64GroupSharedAtomics", "VulkanInt64BufferAtomics",
    "VK_KHR_shader_maximal_reconvergence",
];
