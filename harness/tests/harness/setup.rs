//! The set-up script, as far as it goes without downloading.

use std::{path::Path, process::Command};

/// Gives the exit status and the messages.
fn script(cache: &Path, part: &str) -> (Option<i32>, String) {
    let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/setup"));
    let output =
        command.arg(part).env("HLSLSMITH_CACHE", cache).env("PIP_NO_INDEX", "1").output().unwrap();
    (output.status.code(), String::from_utf8_lossy(&output.stderr).into())
}

#[test]
fn only_a_part_with_the_current_pins_counts_as_installed() {
    let cache = tempfile::tempdir().unwrap();
    let stamp = cache.path().join("slang/.installed");
    std::fs::create_dir(cache.path().join("slang")).unwrap();
    std::fs::write(&stamp, "slangtorch==1.3.22\n").unwrap();
    assert_eq!(script(cache.path(), "slang").0, Some(0));
    std::fs::write(&stamp, "slangtorch==1.0.0\n").unwrap();
    let (status, messages) = script(cache.path(), "slang");
    assert!(status == Some(2) && messages.contains("cannot install Slang"), "{messages}");
    assert!(!stamp.exists());
}

#[test]
fn a_cache_that_cannot_be_written_is_refused_with_the_remedy() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let (status, messages) = script(&file.path().join("cache"), "dxc");
    assert!(status == Some(2) && messages.contains("set HLSLSMITH_CACHE"), "{messages}");
}
