//! The features that a `.test` file's `REQUIRES`, `UNSUPPORTED` and `XFAIL` lines ask about.

use hlslsmith_harness::compiler::Kind;
use hlslsmith_harness::device::Device;
use hlslsmith_hlsl::case::Case;

use super::Origin;

/// What the SPIR-V interpreter, which stands in where no device is given, can do.
const CPU_FEATURES: [&str; 7] = [
    "Int16",
    "Int64",
    "Half",
    "Double",
    "SM_6_6",
    "Int64GroupSharedAtomics",
    "VulkanInt64BufferAtomics",
];

pub fn has_lit_feature(compiler: &impl Origin, device: Option<&Device>, name: &str) -> bool {
    match (name, device) {
        ("Vulkan", _) => true,
        ("DXC", _) => compiler.kind() == Kind::Dxc,
        ("Clang", _) => compiler.kind() == Kind::Clang,
        (_, Some(device)) => device.identity().lit_features.contains(name),
        (_, None) => CPU_FEATURES.contains(&name),
    }
}

/// The line that rules out this pairing, if one does.
pub(super) fn ruled_out(
    compiler: &impl Origin,
    device: Option<&Device>,
    case: &Case,
) -> Option<String> {
    case.annotations.excludes(|name| has_lit_feature(compiler, device, name))
}

pub(super) fn ruled_out_everywhere(
    compiler: &impl Origin,
    devices: &[Device],
    case: &Case,
) -> Option<String> {
    let on_all = devices.iter().all(|device| ruled_out(compiler, Some(device), case).is_some());
    ruled_out(compiler, None, case).filter(|_| on_all)
}
