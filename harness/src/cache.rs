//! The user's cache folder: what `setup` installed, and files of ours that compilers must read.

use std::{
    env, fs,
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use sha2::{Digest, Sha256};

/// `scripts/setup` chooses the same folder.
fn folder() -> PathBuf {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let folder = variable("HLSLSMITH_CACHE").unwrap_or_else(|| {
        let home = || env::home_dir().unwrap_or_default().join(".cache");
        variable("XDG_CACHE_HOME").unwrap_or_else(home).join("hlslsmith")
    });
    std::path::absolute(&folder).unwrap_or(folder)
}

/// The folder of one of the parts of `scripts/setup`, if its installation was completed.
pub fn installed(part: &str) -> Option<PathBuf> {
    Some(folder().join(part)).filter(|folder| folder.join(".installed").exists())
}

/// Where a file called `name` is kept for `key`.
pub(crate) fn entry(key: &[u8], name: &str) -> PathBuf {
    folder().join("derived").join(short_hash(Sha256::new_with_prefix(key))).join(name)
}

/// Gives the path of a file that holds `contents`.
pub(crate) fn file_with(name: &str, contents: &[u8]) -> io::Result<PathBuf> {
    let path = entry(contents, name);
    write_once(&path, contents)?;
    Ok(path)
}

/// Never replaces a file: a precompiled header is refused once its source has a new date.
pub(crate) fn write_once(path: &Path, contents: &[u8]) -> io::Result<()> {
    let write = || {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(contents)?;
        if contents.starts_with(b"#!") {
            file.as_file().set_permissions(fs::Permissions::from_mode(0o700))?;
        }
        file.persist_noclobber(path).map(drop).map_err(|failure| failure.error)
    };
    if path.exists() {
        return Ok(());
    }
    match write() {
        Err(error) if !path.exists() => {
            let remedy = "set HLSLSMITH_CACHE to a writable folder";
            Err(io::Error::other(format!("cannot write {}: {error}; {remedy}", path.display())))
        }
        _ => Ok(()),
    }
}

pub(crate) fn short_hash(hasher: Sha256) -> String {
    hasher.finalize()[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}
