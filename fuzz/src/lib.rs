//! What the targets for the generator's profiles share.

mod counters;

use std::sync::{Mutex, OnceLock};

use hlslsmith::fuzz::Fuzzer;
pub use hlslsmith::fuzz::{Profile, Source};

static FUZZER: OnceLock<Mutex<Fuzzer>> = OnceLock::new();

pub fn start(profile: Profile) {
    // `cargo fuzz fmt` sets this, and needs no compiler to print a program.
    if std::env::var_os("RUST_LIBFUZZER_DEBUG_PATH").is_none() {
        FUZZER.get_or_init(|| Mutex::new(Fuzzer::start(profile)));
    }
}

fn with_fuzzer<T>(act: impl FnOnce(&mut Fuzzer) -> T) -> T {
    act(&mut FUZZER.get().expect("libFuzzer calls `start` first").lock().unwrap())
}

pub fn test(bytes: &[u8]) {
    let report = with_fuzzer(|fuzzer| fuzzer.test(bytes));
    counters::count(&report.features);
    if report.crash {
        std::process::abort();
    }
}

/// Lets libFuzzer mutate the program, then steers its mask away from known bugs.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut bytes = Fuzzer::unsteer(&data[..size]);
    let size = bytes.len().min(max_size);
    bytes.resize(max_size, 0);
    let size = libfuzzer_sys::fuzzer_mutate(&mut bytes, size, max_size);
    let steered = with_fuzzer(|fuzzer| fuzzer.steer(&bytes[..size], seed));
    let size = steered.len().min(max_size);
    data[..size].copy_from_slice(&steered[..size]);
    size
}

/// The whole of the fuzz target for one [`Profile`].
#[macro_export]
macro_rules! campaign_target {
    ($profile:ident) => {
        struct Input<'a>(&'a [u8]);

        impl<'a> arbitrary::Arbitrary<'a> for Input<'a> {
            fn arbitrary(bytes: &mut arbitrary::Unstructured<'a>) -> arbitrary::Result<Self> {
                bytes.bytes(bytes.len()).map(Self)
            }
        }

        impl std::fmt::Debug for Input<'_> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                $crate::Source($crate::Profile::$profile, self.0).fmt(f)
            }
        }

        libfuzzer_sys::fuzz_target!(
            init: $crate::start($crate::Profile::$profile),
            |input: Input<'_>| { $crate::test(input.0) }
        );

        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
            $crate::mutate(data, size, max_size, seed)
        });
    };
}
