//! A pack on disk: a line with the format's number, then one xz stream of entries.
//!
//! Each entry is its length in four bytes, little-endian, and its postcard encoding. xz's own
//! checksum covers them all.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use lzma_rust2::{XzOptions, XzReader, XzWriter};

use super::entry::Entry;

const MAGIC: &str = "hlslsmith pack ";
const FORMAT: u32 = 1;
const MAX_HEADER_BYTES: u64 = 32;
const MAX_ENTRY_BYTES: usize = 256 << 20;
/// Higher ones only widen the window, at hundreds of megabytes.
const XZ_PRESET: u32 = 6;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("{} is not a pack; `hlslsmith pack --out` makes one", .0.display())]
    NotAPack(PathBuf),
    #[error("{} exists and is not a pack; choose another --out", .0.display())]
    Occupied(PathBuf),
    #[error("{} has format {format}, and this hlslsmith reads {FORMAT}; use the version that packed it", path.display())]
    OtherFormat { path: PathBuf, format: u32 },
    #[error("{} is damaged ({cause}); copy it again", path.display())]
    Damaged { path: PathBuf, cause: io::Error },
}

/// Writes beside the pack's path, and takes that path only when it is finished.
pub struct PackWriter {
    stream: XzWriter<BufWriter<File>>,
    path: PathBuf,
    draft: tempfile::TempPath,
}

impl PackWriter {
    pub fn create(path: &Path) -> Result<Self, Error> {
        let holds_something = fs::metadata(path).is_ok_and(|it| !it.is_file() || it.len() > 0);
        if holds_something && !(path.is_file() && open(path).is_ok()) {
            return Err(Error::Occupied(path.into()));
        }
        let create = || {
            let folder = path.parent().unwrap_or(path);
            fs::create_dir_all(folder)?;
            let mut builder = tempfile::Builder::new();
            let draft = builder.prefix(".pack-").make_in(folder, |path| File::create_new(path))?;
            let (file, draft) = draft.into_parts();
            let mut file = BufWriter::new(file);
            writeln!(file, "{MAGIC}{FORMAT}")?;
            let stream = XzWriter::new(file, XzOptions::with_preset(XZ_PRESET))?;
            Ok(Self { stream, path: path.into(), draft })
        };
        create().map_err(|cause| Error::Write { path: path.into(), cause })
    }

    pub fn add(&mut self, entry: &Entry) -> Result<(), Error> {
        let mut add = || {
            let bytes = postcard::to_stdvec(entry).map_err(io::Error::other)?;
            self.stream.write_all(&(within_limit(bytes.len())? as u32).to_le_bytes())?;
            self.stream.write_all(&bytes)
        };
        add().map_err(|cause| Error::Write { path: self.path.clone(), cause })
    }

    /// Gives the pack's size in bytes.
    pub fn finish(self) -> Result<u64, Error> {
        let Self { stream, path, draft } = self;
        let finish = || {
            let file = stream.finish()?.into_inner()?;
            file.sync_all()?;
            draft.persist(&path)?;
            Ok(file.metadata()?.len())
        };
        finish().map_err(|cause| Error::Write { path, cause })
    }
}

/// Gives the entries one by one. Damage may show only at the end, so read a pack through once
/// before acting on it.
pub struct Reader {
    stream: BufReader<XzReader<BufReader<File>>>,
    path: PathBuf,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let (file, format) = open(path)?;
        if format != FORMAT {
            return Err(Error::OtherFormat { path: path.into(), format });
        }
        // Looking for further streams is what notices bytes after the end.
        Ok(Self { stream: BufReader::new(XzReader::new(file, true)), path: path.into() })
    }

    fn read_entry(&mut self) -> io::Result<Option<Entry>> {
        if self.stream.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let mut length = [0; 4];
        self.stream.read_exact(&mut length)?;
        let mut bytes = vec![0; within_limit(u32::from_le_bytes(length) as usize)?];
        self.stream.read_exact(&mut bytes)?;
        postcard::from_bytes(&bytes).map(Some).map_err(io::Error::other)
    }
}

impl Iterator for Reader {
    type Item = Result<Entry, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let entry = self.read_entry();
        entry.map_err(|cause| Error::Damaged { path: self.path.clone(), cause }).transpose()
    }
}

/// Gives the file, read up to the end of its first line, and the format that the line names.
fn open(path: &Path) -> Result<(BufReader<File>, u32), Error> {
    let unreadable = |cause| Error::Read { path: path.into(), cause };
    let mut file = BufReader::new(File::open(path).map_err(unreadable)?);
    let mut line = Vec::new();
    file.by_ref().take(MAX_HEADER_BYTES).read_until(b'\n', &mut line).map_err(unreadable)?;
    let line = String::from_utf8_lossy(&line);
    let format = line.strip_prefix(MAGIC).and_then(|rest| rest.strip_suffix('\n')?.parse().ok());
    Ok((file, format.ok_or_else(|| Error::NotAPack(path.into()))?))
}

fn within_limit(length: usize) -> io::Result<usize> {
    let excess = || io::Error::other(format!("a case of over {} MiB", MAX_ENTRY_BYTES >> 20));
    (length <= MAX_ENTRY_BYTES).then_some(length).ok_or_else(excess)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entries() -> Vec<Entry> {
        let entry = |name: &str| Entry {
            name: name.into(),
            test: name.repeat(40),
            computed: true,
            modules: Vec::new(),
        };
        vec![entry("first"), entry("second")]
    }

    fn write(path: &Path) -> Vec<u8> {
        let mut writer = PackWriter::create(path).unwrap();
        entries().iter().for_each(|entry| writer.add(entry).unwrap());
        writer.finish().unwrap();
        fs::read(path).unwrap()
    }

    fn read(path: &Path) -> Result<Vec<Entry>, Error> {
        Reader::open(path)?.collect()
    }

    #[test]
    fn no_cut_no_changed_byte_and_no_tail_goes_unnoticed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.pack");
        let sound = write(&path);
        assert_eq!(read(&path).unwrap(), entries());
        for at in 0..sound.len() {
            fs::write(&path, &sound[..at]).unwrap();
            assert!(read(&path).is_err(), "cut at {at}");
            let mut changed = sound.clone();
            changed[at] ^= 0x40;
            fs::write(&path, changed).unwrap();
            assert!(read(&path).is_err(), "changed at {at}");
        }
        fs::write(&path, [&sound[..], b"and some more bytes"].concat()).unwrap();
        assert!(matches!(read(&path), Err(Error::Damaged { .. })));
    }

    #[test]
    fn only_a_finished_pack_replaces_a_file_and_only_one_that_is_a_pack() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.pack");
        let sound = write(&path);
        drop(PackWriter::create(&path).unwrap());
        assert_eq!(fs::read(&path).unwrap(), sound);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        fs::write(&path, "a night's notes").unwrap();
        assert!(matches!(PackWriter::create(&path), Err(Error::Occupied(_))));
    }
}
