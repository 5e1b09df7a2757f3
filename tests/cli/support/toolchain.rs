//! The toolchain that `hlslsmith setup` installs, whose bugs some tests need.

use std::path::PathBuf;

/// A file that `hlslsmith setup` installs, such as `conda/bin/spirv-as`.
pub fn installed(name: &str) -> PathBuf {
    let folder = hlslsmith_harness::installed("conda").expect("run `hlslsmith setup` first");
    folder.with_file_name(name)
}
