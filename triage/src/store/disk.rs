//! Versioned JSON files, written so that a kill or a full disk leaves the old contents or the new.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The version of every JSON file in a findings folder.
pub const FORMAT: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum FolderError {
    #[error("cannot write {}: {cause}; free some space, or choose a folder that you can write to", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("{} is damaged: {cause}", path.display())]
    Damaged { path: PathBuf, cause: String },
    #[error("{} has format {format}, and this hlslsmith reads up to {FORMAT}; upgrade hlslsmith", path.display())]
    Newer { path: PathBuf, format: u32 },
    #[error("{} is not a findings folder; `hlslsmith hunt --out` makes one", .0.display())]
    NotAFolder(PathBuf),
    #[error("{} is not ours, and would be overwritten; move it, or choose another --out", .0.display())]
    Foreign(PathBuf),
}

pub type Result<T> = std::result::Result<T, FolderError>;

pub(crate) fn writing(path: &Path) -> impl FnOnce(io::Error) -> FolderError {
    let path = path.to_owned();
    |cause| FolderError::Write { path, cause }
}

pub(super) fn reading(path: &Path) -> impl FnOnce(io::Error) -> FolderError {
    let path = path.to_owned();
    |cause| FolderError::Read { path, cause }
}

#[derive(Deserialize)]
struct Version {
    format: u32,
}

#[derive(Serialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    contents: T,
}

pub(super) fn to_json(contents: &impl Serialize) -> String {
    let versioned = Versioned { format: FORMAT, contents };
    serde_json::to_string_pretty(&versioned).expect("our records have string keys") + "\n"
}

pub(super) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs::read(path).map_err(reading(path))?;
    let damaged = |cause: serde_json::Error| FolderError::Damaged {
        path: path.to_owned(),
        cause: cause.to_string(),
    };
    let Version { format } = serde_json::from_slice(&bytes).map_err(damaged)?;
    if format > FORMAT {
        return Err(FolderError::Newer { path: path.to_owned(), format });
    }
    serde_json::from_slice(&bytes).map_err(damaged)
}

/// Writes a new file through to the disk, so that a rename after it survives a power cut whole.
pub(super) fn write_durably(path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut file = File::create(path)?;
    file.write_all(contents)?;
    file.sync_all()
}

/// Puts `contents` at `path` all at once, by way of `staged`, which is on the same file system.
pub(super) fn replace(staged: &Path, path: &Path, contents: &[u8]) -> io::Result<()> {
    write_durably(staged, contents).and_then(|()| rename_durably(staged, path)).inspect_err(|_| {
        fs::remove_file(staged).ok();
    })
}

/// So that after a power cut, nothing that was done later has outlived the rename.
pub(super) fn rename_durably(from: &Path, to: &Path) -> io::Result<()> {
    let to = std::path::absolute(to)?;
    let parent = to.parent().unwrap_or(&to);
    fs::create_dir_all(parent)?;
    fs::rename(from, &to)?;
    // Not every file system lets a folder be synchronised.
    File::open(parent).and_then(|parent| parent.sync_all()).ok();
    Ok(())
}

/// Writes through to the disk all that waits on the file system that holds `folder`.
pub(super) fn sync_all_files(folder: &Path) -> io::Result<()> {
    Ok(rustix::fs::syncfs(File::open(folder)?)?)
}

/// As opposed to what a file manager or an editor has left beside the records.
pub(super) fn is_record(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "json")
}

/// The entries of a folder in order of name; none if it does not exist.
pub(super) fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listing = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        listing => listing.map_err(reading(folder))?,
    };
    let paths: io::Result<Vec<_>> = listing.map(|entry| Ok(entry?.path())).collect();
    let mut paths = paths.map_err(reading(folder))?;
    paths.sort();
    Ok(paths)
}
