//! libFuzzer cannot see inside the compilers, so what they execute and emit is shown to it as extra coverage.

use std::sync::atomic::{AtomicU8, Ordering};

/// libFuzzer finds this section by its name, and clears it before each input.
#[allow(unsafe_code, reason = "nothing but counters is ever placed in this section")]
#[unsafe(link_section = "__libfuzzer_extra_counters")]
#[used]
static COUNTERS: [AtomicU8; 1 << 17] = [const { AtomicU8::new(0) }; 1 << 17];

pub fn count(features: &[u32]) {
    for &hash in features {
        COUNTERS[hash as usize % COUNTERS.len()].store(1, Ordering::Relaxed);
    }
}
