//! DXC, the validator and the devices, for tests of what comes after a compiler.

use std::sync::LazyLock;

use hlslsmith_harness::{
    artifact::Code,
    compiler::CompileOptions,
    device::{Device, DeviceSpec, DispatchResult, RunOptions},
    spirv::{BoundModule, ValidModule},
    toolchain::Toolchain,
    worker::Warmth,
};
use hlslsmith_hlsl::case::{Binding, Buffer, Flags, Format, Pipeline, Resource, ResourceKind};

use crate::project;

pub static STACK: LazyLock<Toolchain> =
    LazyLock::new(|| Toolchain::open(&project::options("dxc")).unwrap());

pub fn software_devices() -> impl Iterator<Item = &'static Device> {
    STACK.devices.iter().filter(|device| !device.is_hardware())
}

pub fn lavapipe() -> &'static Device {
    software_devices().find(|device| device.name() == "lavapipe").unwrap()
}

/// A second opening of `device`, with workers of its own.
pub fn variant_of(device: &Device, change: impl FnOnce(&mut DeviceSpec)) -> Device {
    let mut spec = device.spec().clone();
    change(&mut spec);
    Device::open(crate::WORKER.as_ref(), spec).unwrap()
}

pub fn compile(source: &str) -> ValidModule {
    let flags = Flags::new("cs_6_6", &["-enable-16bit-types", "-fvk-use-dx-layout"]);
    match project::outcome_with(&STACK.compilers[0], source, &flags, &CompileOptions::default()) {
        Ok(Code::Spirv(words)) => STACK.validator.validate(&words, Warmth::Warm).unwrap().unwrap(),
        outcome => panic!("{outcome:?}"),
    }
}

/// One invocation of `body`, which sees `Out` at binding 0 besides `declarations`.
pub fn shader(declarations: &str, body: &str) -> ValidModule {
    compile(&format!(
        "RWStructuredBuffer<uint> Out : register(u0);\n{declarations}\n\
         [numthreads(1, 1, 1)] void main() {{ {body} }}"
    ))
}

pub fn resource(name: &str, kind: ResourceKind, slot: u32, words: &[u32]) -> Resource {
    Resource {
        kind,
        binding: Binding::slot(slot),
        buffer: Buffer::of_words(name, Format::UInt32, words),
    }
}

/// `Out`, holding `words`, and then `others`.
pub fn pipeline(words: &[u32], others: impl IntoIterator<Item = Resource>) -> Pipeline {
    let out = resource("Out", ResourceKind::RWStructuredBuffer, 0, words);
    Pipeline::new(std::iter::once(out).chain(others).collect())
}

pub fn run(device: &Device, module: &ValidModule, pipeline: &Pipeline) -> DispatchResult {
    device.run(&BoundModule::new(module, pipeline).unwrap(), RunOptions::default()).unwrap()
}

pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// What the dispatch left in `Out`.
pub fn out(outcome: &DispatchResult) -> Vec<u32> {
    let DispatchResult::Ran(outputs) = outcome else { panic!("{outcome:?}") };
    words(&outputs.resources[0].data[0])
}
