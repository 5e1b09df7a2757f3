//! The toolchain that `hlslsmith setup` installs, whose bugs some tests need.

use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

/// A file that `hlslsmith setup` installs, such as `conda/bin/spirv-as`.
pub fn installed(name: &str) -> PathBuf {
    let folder = hlslsmith_harness::installed("conda").expect("run `hlslsmith setup` first");
    folder.with_file_name(name)
}

/// Hides the developer's own DXC, which hlslsmith would take before the installed library.
pub fn pin_dxc(command: &mut Command) {
    static PATH: LazyLock<OsString> = LazyLock::new(|| {
        let path = env::var_os("PATH").unwrap_or_default();
        env::join_paths(env::split_paths(&path).map(without_dxc)).unwrap()
    });
    command.env("PATH", &*PATH).env_remove("VULKAN_SDK");
}

/// The folder may be `/usr/bin`, so its other programs are kept, as links.
fn without_dxc(folder: PathBuf) -> PathBuf {
    if !folder.join("dxc").exists() {
        return folder;
    }
    let links = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap().keep();
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    for entry in entries.filter(|entry| entry.file_name() != "dxc") {
        symlink(entry.path(), links.join(entry.file_name())).unwrap();
    }
    links
}
