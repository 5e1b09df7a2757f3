//! The findings folder. Readers need no lock; every write goes through [`Writer`].

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::ops::Deref;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::disk::{self, FolderError, Result, reading, writing};
use super::{Finding, HuntLog};

const MARKER: &str = "folder.json";
const FINDINGS: &str = "bugs";
const HUNTS: &str = "hunts";
const RECORD: &str = "finding.json";
/// Holds the lock and files that are being written.
const SCRATCH: &str = ".scratch";

/// The files beside `finding.json`. Only the first two are always there.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    strum::EnumIter,
    strum::EnumString,
    strum::IntoStaticStr,
)]
pub enum Attachment {
    #[strum(serialize = "case.test")]
    Case,
    #[strum(serialize = "original.test")]
    Original,
    #[strum(serialize = "twin.test")]
    Twin,
    #[strum(serialize = "compiler.log")]
    Log,
    #[strum(serialize = "module.spvasm")]
    Disassembly,
    #[strum(serialize = "front-end.ll")]
    FrontEndIr,
    #[strum(serialize = "optimised.ll")]
    OptimisedIr,
}

pub type Attachments = BTreeMap<Attachment, String>;

#[derive(Clone, Debug)]
pub struct Folder {
    root: PathBuf,
}

/// The records that could be read, and why each of the others could not.
#[derive(Debug)]
pub struct Listing<T> {
    pub sound: Vec<T>,
    pub damaged: Vec<FolderError>,
}

impl Folder {
    pub fn open(root: &Path) -> Result<Self> {
        let marker = root.join(MARKER);
        if !marker.exists() {
            return Err(FolderError::NotAFolder(root.to_owned()));
        }
        disk::read_json::<IgnoredAny>(&marker)?;
        Ok(Self { root: root.to_owned() })
    }

    /// Also proves that the folder can be written to.
    pub fn open_or_create(root: &Path) -> Result<Self> {
        let folder = match Self::open(root) {
            Err(FolderError::NotAFolder(root)) => Self { root },
            opened => opened?,
        };
        let writer = folder.writer()?;
        writer.write(&root.join(SCRATCH).join(".gitignore"), "*\n")?;
        writer.write_json(&root.join(MARKER), &BTreeMap::<String, ()>::new())?;
        drop(writer);
        Ok(folder)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, id: &str, attachment: Attachment) -> PathBuf {
        self.home(id).join(<&str>::from(attachment))
    }

    pub fn attachment(&self, id: &str, attachment: Attachment) -> Result<String> {
        let path = self.path(id, attachment);
        fs::read_to_string(&path).map_err(reading(&path))
    }

    pub fn finding(&self, id: &str) -> Result<Finding> {
        let path = self.home(id).join(RECORD);
        let finding: Finding = disk::read_json(&path)?;
        let damaged = |cause: &str| Err(FolderError::Damaged { path, cause: cause.into() });
        if finding.id != id {
            return damaged("its id is not the name of its folder");
        }
        if !self.path(id, Attachment::Case).is_file() {
            return damaged("there is no case.test beside it");
        }
        Ok(finding)
    }

    /// The most interesting verdicts come first.
    pub fn findings(&self) -> Result<Listing<Finding>> {
        let homes = disk::entries(&self.root.join(FINDINGS))?;
        let ids = homes.iter().filter(|home| home.is_dir()).filter_map(|home| home.file_name());
        let mut listing = Listing::of(ids.map(|id| self.finding(&id.to_string_lossy())))?;
        listing.sound.sort_by_cached_key(|finding| (finding.verdict, finding.signature()));
        Ok(listing)
    }

    /// The oldest comes first.
    pub fn hunts(&self) -> Result<Listing<HuntLog>> {
        let mut listing: Listing<HuntLog> = self.records(HUNTS)?;
        listing.sound.sort_by_key(|hunt| hunt.started);
        Ok(listing)
    }

    /// The records of one kind that [`Writer::save_record`] stored.
    pub fn records<T: DeserializeOwned>(&self, kind: &str) -> Result<Listing<T>> {
        let paths = disk::entries(&self.root.join(kind))?;
        Listing::of(paths.iter().map(|path| disk::read_json(path)))
    }

    /// Waits until no other thread or process is writing.
    pub fn writer(&self) -> Result<Writer<'_>> {
        Ok(Writer { folder: self, _lock: self.lock("lock")? })
    }

    /// Waits for the lock called `name`, which is held until the file is dropped.
    pub(crate) fn lock(&self, name: &str) -> Result<File> {
        let scratch = self.root.join(SCRATCH);
        fs::create_dir_all(&scratch).map_err(writing(&self.root))?;
        let path = scratch.join(name);
        let lock = File::create(&path).map_err(writing(&self.root))?;
        lock.lock().map_err(writing(&path))?;
        Ok(lock)
    }

    fn home(&self, id: &str) -> PathBuf {
        self.root.join(FINDINGS).join(id)
    }

    fn record_path(&self, kind: &str, name: &str) -> PathBuf {
        self.root.join(kind).join(format!("{name}.json"))
    }
}

impl<T> Listing<T> {
    /// A record in a newer format is not damage: the folder as a whole is then refused.
    fn of(records: impl Iterator<Item = Result<T>>) -> Result<Self> {
        let mut listing = Self { sound: Vec::new(), damaged: Vec::new() };
        for record in records {
            match record {
                Ok(record) => listing.sound.push(record),
                Err(newer @ FolderError::Newer { .. }) => return Err(newer),
                Err(damage) => listing.damaged.push(damage),
            }
        }
        Ok(listing)
    }
}

/// The sole right to write to a folder. What is read through it stays true until it is dropped.
pub struct Writer<'a> {
    folder: &'a Folder,
    _lock: File,
}

impl Deref for Writer<'_> {
    type Target = Folder;

    fn deref(&self) -> &Folder {
        self.folder
    }
}

impl Writer<'_> {
    /// Adds a finding all at once, or replaces the record and the given attachments of an old one.
    pub fn save(&self, finding: &Finding, attachments: &Attachments) -> Result<()> {
        let home = self.home(&finding.id);
        let record = disk::to_json(finding);
        let attachments = attachments.iter().map(|(name, text)| (name.into(), text));
        // The record goes last: it must never claim more than the files beside it hold.
        let mut files = attachments.chain([(RECORD, &record)]);
        if home.exists() {
            return files.try_for_each(|(name, text)| self.write(&home.join(name), text));
        }
        let staged = self.empty_stage()?;
        files
            .try_for_each(|(name, text)| disk::write_durably(&staged.join(name), text))
            .and_then(|()| fs::create_dir_all(self.root.join(FINDINGS)))
            .and_then(|()| fs::rename(&staged, &home))
            .map_err(writing(&home))
    }

    pub fn update(&self, id: &str, change: impl FnOnce(&mut Finding)) -> Result<Finding> {
        let mut finding = self.finding(id)?;
        change(&mut finding);
        self.save(&finding, &Attachments::new())?;
        Ok(finding)
    }

    /// For a finding that has been joined to another.
    pub fn remove(&self, id: &str) -> Result<()> {
        let home = self.home(id);
        // The rename takes it out all at once; the next writer clears the stage.
        fs::rename(&home, self.empty_stage()?).map_err(writing(&home))
    }

    pub fn save_hunt(&self, hunt: &HuntLog) -> Result<()> {
        self.save_record(HUNTS, &hunt.id, hunt)
    }

    pub fn save_record(&self, kind: &str, name: &str, record: &impl Serialize) -> Result<()> {
        self.write_json(&self.record_path(kind, name), record)
    }

    pub fn remove_record(&self, kind: &str, name: &str) -> Result<()> {
        let path = self.record_path(kind, name);
        if path.exists() {
            fs::remove_file(&path).map_err(writing(&path))?;
        }
        Ok(())
    }

    /// Replaces a file in the folder atomically.
    pub fn write(&self, path: &Path, contents: &str) -> Result<()> {
        let staged = self.root.join(SCRATCH).join("file");
        disk::write_durably(&staged, contents)
            .and_then(|()| path.parent().map_or(Ok(()), fs::create_dir_all))
            .and_then(|()| fs::rename(&staged, path))
            .map_err(writing(path))
    }

    fn write_json(&self, path: &Path, record: &impl Serialize) -> Result<()> {
        self.write(path, &disk::to_json(record))
    }

    /// One name serves every writer, so that what a killed one left is cleared by the next.
    fn empty_stage(&self) -> Result<PathBuf> {
        let stage = self.root.join(SCRATCH).join("finding");
        if stage.exists() {
            fs::remove_dir_all(&stage).map_err(writing(&stage))?;
        }
        fs::create_dir(&stage).map_err(writing(&stage))?;
        Ok(stage)
    }
}
