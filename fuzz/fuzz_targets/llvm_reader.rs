//! No text makes the reader of LLVM IR, its interpreter or our checks of DXIL panic or hang.
#![no_main]

use hlslsmith_hlsl::case::{Binding, Buffer, Format, Pipeline, Resource, ResourceKind};
use hlslsmith_oracle::llvm::{check_dxil, execute};
use hlslsmith_oracle::vm::Options;

fn buffer(slot: u32) -> Resource {
    Resource {
        kind: ResourceKind::RWStructuredBuffer,
        binding: Binding::slot(slot),
        buffer: Buffer::of_words(format!("Buffer{slot}"), Format::UInt32, &[1; 64]),
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let pipeline = Pipeline::new(vec![buffer(0), buffer(1)]);
    execute(text, &pipeline, &Options { max_steps: 100_000, ..Options::default() }).ok();
    check_dxil(text).ok();
});
