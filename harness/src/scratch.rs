//! Temporary folders that do not pile up when we are killed.
//!
//! Each is locked for as long as it is in use. The kernel lifts the lock however its owner ends,
//! so the next process can tell which ones to clear away.

use std::{
    env,
    fs::{self, File},
    io,
    os::fd::AsRawFd,
    path::Path,
    sync::Once,
};

use tempfile::TempDir;

use crate::process::Error;

const PREFIX: &str = "hlslsmith-scratch-";

pub(crate) struct Scratch {
    folder: TempDir,
    _lock: File,
}

impl Scratch {
    pub fn holding(files: &[(&str, &[u8])]) -> Result<Self, Error> {
        static SWEEP: Once = Once::new();
        let parent = env::temp_dir();
        SWEEP.call_once(|| sweep(&parent));
        let filled = Self::within(&parent).and_then(|scratch| {
            files
                .iter()
                .try_for_each(|(name, bytes)| fs::write(scratch.path().join(name), bytes))?;
            Ok(scratch)
        });
        filled.map_err(|cause| Error::Scratch { parent, cause })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    fn within(parent: &Path) -> io::Result<Self> {
        loop {
            let folder = tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent)?;
            // Until it is locked, another process may sweep it away.
            let lock = match File::open(folder.path()) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                lock => lock?,
            };
            // Where folders cannot be locked, none is swept either.
            lock.lock().ok();
            if folder.path().exists() {
                return Ok(Self { folder, _lock: lock });
            }
        }
    }
}

/// A path to one of our open files, which need have no name.
pub(crate) fn path_for_children(file: &File) -> String {
    format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd())
}

fn sweep(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.file_type().is_ok_and(|kind| kind.is_dir())
            && let Ok(lock) = File::open(entry.path())
            && lock.try_lock().is_ok()
        {
            fs::remove_dir_all(entry.path()).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_abandoned_folders_of_ours_are_swept() {
        let parent = tempfile::tempdir().unwrap();
        let in_use = Scratch::within(parent.path()).unwrap();
        let [abandoned, foreign] =
            [&format!("{PREFIX}left"), "hlslsmith-notes"].map(|name| parent.path().join(name));
        for folder in [&abandoned, &foreign] {
            fs::create_dir(folder).unwrap();
            fs::write(folder.join("source.hlsl"), "").unwrap();
        }
        sweep(parent.path());
        assert!(in_use.path().exists() && foreign.exists() && !abandoned.exists());
    }
}
