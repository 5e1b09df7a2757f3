//! No bytes make our structural checks, reflection or the SPIR-V interpreter panic or hang.
#![no_main]

use hlslsmith_harness::spirv::{BoundModule, ValidModule, words_of};
use hlslsmith_hlsl::case::{Binding, Buffer, Format, Pipeline, Resource, ResourceKind};
use hlslsmith_oracle::spirv::{execute, features, mutants};
use hlslsmith_oracle::vm::Options;

fn buffer(slot: u32) -> Resource {
    Resource {
        kind: ResourceKind::RWStructuredBuffer,
        binding: Binding::slot(slot),
        buffer: Buffer::of_words(format!("Buffer{slot}"), Format::UInt32, &[1; 64]),
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(words) = words_of(bytes) else { return };
    let pipeline = Pipeline::new(vec![buffer(0), buffer(1)]);
    execute(&words, &pipeline, &Options { max_steps: 100_000, ..Options::default() }).ok();
    features(&words);
    mutants(&words).ok();
    if let Ok(module) = ValidModule::already_validated(words) {
        BoundModule::new(&module, &pipeline).ok();
    }
});
