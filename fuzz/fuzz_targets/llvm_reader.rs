//! No text makes the reader of LLVM IR panic or hang.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    hlslsmith_oracle::llvm::read(text).ok();
});
