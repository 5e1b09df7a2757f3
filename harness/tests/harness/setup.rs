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

#[test]
fn a_source_of_apt_is_not_debians_for_its_name() {
    let project = crate::project::Project::new("");
    project.script(
        "apt-get",
        r#"case "$*" in
        *LABEL*) printf '%s\n' 'file:/vendor/debian/ Vendor' 'file:/security/ Debian-Security' 'file:/mirror/ Debian' ;;
        *indextargets*) printf '%s\n' file:/vendor/debian/ file:/unread/debian/ file:/security/ file:/mirror/ ;;
        *) cut -d' ' -f4 sources.list >>"${0%/*}/asked"; exit 100 ;;
        esac"#,
    );
    let folder = project.0.path();
    let keyring = "/usr/share/keyrings/debian-archive-keyring.gpg";
    let text = include_str!("../../../scripts/setup").replace(keyring, "/dev/null");
    let mut command = Command::new("python3");
    command.arg(project.write("setup.py", &text)).arg("swiftshader").env("HLSLSMITH_CACHE", folder);
    command.env("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()));
    assert_eq!(command.output().unwrap().status.code(), Some(2));
    let asked = std::fs::read_to_string(folder.join("asked")).unwrap();
    assert_eq!(asked, "file:/mirror/\nfile:/unread/debian/\n");
}
