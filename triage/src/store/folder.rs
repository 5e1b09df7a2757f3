//! The findings folder. Readers need no lock; every write goes through [`Writer`].

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use hlslsmith_hlsl::case::Case;
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::disk::{self, FolderError, Result, reading, writing};
use super::{Attachment, Attachments, Finding, HuntLog, Mutes};

const MARKER: &str = "folder.json";
const FINDINGS: &str = "bugs";
const DRAFTS: &str = "drafts";
const PANICS: &str = "panics";
const HUNTS: &str = "hunts";
pub const STEERING: &str = "steering";
pub const PENDING: &str = "pending";
pub(super) const COVERAGE: &str = "coverage";
const RECORD: &str = "finding.json";
/// Holds the lock and files that are being written.
const SCRATCH: &str = ".scratch";

#[derive(Clone, Debug)]
pub struct Folder {
    root: PathBuf,
    mutes: Option<Arc<Mutes>>,
}

/// The records that could be read, and why each of the others could not.
#[derive(Debug)]
pub struct Listing<T> {
    pub sound: Vec<T>,
    pub damaged: Vec<FolderError>,
}

impl Folder {
    /// Refuses a folder in which any record has a newer format.
    pub fn open(root: &Path) -> Result<Self> {
        let marker = root.join(MARKER);
        if !marker.exists() {
            return Err(FolderError::NotAFolder(root.to_owned()));
        }
        disk::read_json::<IgnoredAny>(&marker)?;
        let folder = Self { root: root.to_owned(), mutes: None };
        let record = |id: &String| disk::read_json::<IgnoredAny>(&folder.home(id).join(RECORD));
        Listing::of(folder.ids()?.iter().map(record))?;
        for kind in [HUNTS, STEERING, PENDING] {
            folder.records::<IgnoredAny>(kind)?;
        }
        Ok(folder)
    }

    /// Also proves that the folder can be written to.
    pub fn open_or_create(root: &Path) -> Result<Self> {
        // The page is looked for first, since another hunt may be making the folder.
        let page = Some(root.join("report.html")).filter(|page| page.exists());
        let folder = match Self::open(root) {
            Err(FolderError::NotAFolder(_)) if let Some(page) = page => {
                return Err(FolderError::Foreign(page));
            }
            Err(FolderError::NotAFolder(root)) => Self { root, mutes: None },
            opened => opened?,
        };
        let writer = folder.writer()?;
        writer.write(&root.join(SCRATCH).join(".gitignore"), "*\n")?;
        writer.write_json(&root.join(MARKER), &BTreeMap::<String, ()>::new())?;
        drop(writer);
        Ok(folder)
    }

    /// Every finding that is read from now on has `mutes` applied, so none slips past them.
    /// With `None`, findings stay as they were when mutes were last remembered.
    pub fn muted_by(self, mutes: Option<Mutes>) -> Self {
        Self { mutes: mutes.map(Arc::new), ..self }
    }

    /// Stores the effect of the mutes, for readers who do not have the file.
    pub fn remember_mutes(&self) -> Result<()> {
        let Some(mutes) = &self.mutes else { return Ok(()) };
        let as_stored = self.clone().muted_by(None);
        let writer = as_stored.writer()?;
        for stored in writer.findings()?.sound {
            let mut finding = stored.clone();
            mutes.apply(&mut finding);
            if finding != stored {
                writer.save(&finding, &Attachments::new())?;
            }
        }
        Ok(())
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, id: &str, attachment: Attachment) -> PathBuf {
        self.home(id).join(attachment.to_string())
    }

    /// The attachments that a finding has, and then its draft if there is one.
    pub fn files(&self, finding: &Finding) -> Vec<PathBuf> {
        let attachments = self.attachments(finding).map(|it| self.path(&finding.id, it));
        attachments.chain([self.draft_path(&finding.id)]).filter(|path| path.is_file()).collect()
    }

    /// Those that it has.
    pub(crate) fn attachments(&self, finding: &Finding) -> impl Iterator<Item = Attachment> {
        let files = fs::read_dir(self.home(&finding.id)).into_iter().flatten().flatten();
        let names: HashSet<_> = files.filter_map(|it| it.file_name().into_string().ok()).collect();
        finding.attachments().filter(move |attachment| names.contains(&attachment.to_string()))
    }

    pub(crate) fn draft_path(&self, id: &str) -> PathBuf {
        self.root.join(DRAFTS).join(format!("{id}.md"))
    }

    pub fn attachment(&self, id: &str, attachment: Attachment) -> Result<String> {
        let path = self.path(id, attachment);
        hlslsmith_hlsl::text::read(&path).map_err(reading(&path))
    }

    pub fn case(&self, id: &str) -> Result<Case> {
        self.case_in(id, Attachment::Case)
    }

    pub(crate) fn case_in(&self, id: &str, file: Attachment) -> Result<Case> {
        Case::from_test_file(&self.attachment(id, file)?).map_err(|error| FolderError::Damaged {
            path: self.path(id, file),
            cause: error.to_string(),
        })
    }

    pub fn finding(&self, id: &str) -> Result<Finding> {
        let path = self.home(id).join(RECORD);
        let mut finding: Finding = disk::read_json(&path)?;
        let damaged = |cause: &str| Err(FolderError::Damaged { path, cause: cause.into() });
        if finding.id != id {
            return damaged("its id is not the name of its folder");
        }
        if !self.path(id, Attachment::Case).is_file() {
            return damaged("there is no case.test beside it");
        }
        if let Some(mutes) = &self.mutes {
            mutes.apply(&mut finding);
        }
        Ok(finding)
    }

    pub(crate) fn ids(&self) -> Result<Vec<String>> {
        let homes = disk::entries(&self.root.join(FINDINGS))?;
        let names = homes.iter().filter(|home| home.is_dir()).filter_map(|home| home.file_name());
        Ok(names.map(|name| name.to_string_lossy().into()).collect())
    }

    /// It changes whenever the finding's record does.
    pub(crate) fn stamp(&self, id: &str) -> Option<(SystemTime, u64)> {
        let record = fs::metadata(self.home(id).join(RECORD)).ok()?;
        Some((record.modified().ok()?, record.len()))
    }

    /// Whether a finding has this program among its cases. Other inputs make no other case.
    pub(crate) fn keeps(&self, finding: &Finding, case: &Case) -> bool {
        let files = [Attachment::Case]
            .into_iter()
            .chain((1..=finding.variants.len()).map(Attachment::Variant));
        let mut kept = files.filter_map(|file| self.case_in(&finding.id, file).ok());
        kept.any(|kept| kept.source.trim() == case.source.trim() && kept.flags == case.flags)
    }

    pub fn mutes(&self) -> Option<&Mutes> {
        self.mutes.as_deref()
    }

    /// The most interesting verdicts come first.
    pub fn findings(&self) -> Result<Listing<Finding>> {
        let ids = self.ids()?;
        let findings = ids.iter().filter_map(|id| match self.finding(id) {
            // A hunt has just joined it to another.
            Err(_) if !self.home(id).exists() => None,
            finding => Some(finding),
        });
        let mut listing = Listing::of(findings)?;
        listing.sound.sort_by_cached_key(|finding| (finding.verdict, finding.signature_line()));
        Ok(listing)
    }

    /// As [`Self::findings`], but slower, since it also reads each `case.test`.
    pub fn findings_with_sound_cases(&self) -> Result<Listing<Finding>> {
        let Listing { mut sound, mut damaged } = self.findings()?;
        sound.retain(|finding| self.case(&finding.id).map_err(|error| damaged.push(error)).is_ok());
        Ok(Listing { sound, damaged })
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
        Listing::of(
            paths.iter().filter(|path| disk::is_record(path)).map(|path| disk::read_json(path)),
        )
    }

    pub(super) fn record<T: DeserializeOwned>(&self, kind: &str, name: &str) -> Result<T> {
        disk::read_json(&self.record_path(kind, name))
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
        // The name may come from a file, and must not lead out of the folder.
        self.root.join(kind).join(name.replace(std::path::is_separator, "-") + ".json")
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
        let mut files = files_of(finding, attachments);
        if home.exists() {
            return files.try_for_each(|(name, text)| self.write(&home.join(name), &*text));
        }
        let staged = self.empty_stage()?;
        files
            .try_for_each(|(name, text)| disk::write_durably(&staged.join(name), text.as_bytes()))
            .and_then(|()| disk::rename_durably(&staged, &home))
            .map_err(writing(&home))
    }

    /// As [`Self::save`] on each, with one wait for the disk in place of one for each file.
    pub(super) fn save_all(&self, findings: &[(Finding, Attachments)]) -> Result<()> {
        let (old, new): (Vec<_>, Vec<_>) =
            findings.iter().partition(|(finding, _)| self.home(&finding.id).exists());
        old.into_iter().try_for_each(|(finding, attachments)| self.save(finding, attachments))?;
        if new.is_empty() {
            return Ok(());
        }
        let (stage, homes) = (self.empty_stage()?, self.root.join(FINDINGS));
        let save = || {
            for (finding, attachments) in &new {
                let staged = stage.join(&finding.id);
                fs::create_dir(&staged)?;
                files_of(finding, attachments)
                    .try_for_each(|(name, text)| fs::write(staged.join(name), &*text))?;
            }
            fs::create_dir_all(&homes)?;
            disk::sync_all_files(&stage)?;
            new.iter().try_for_each(|(it, _)| fs::rename(stage.join(&it.id), self.home(&it.id)))?;
            disk::sync_all_files(&homes)
        };
        save().map_err(writing(&homes))
    }

    pub fn update(&self, id: &str, change: impl FnOnce(&mut Finding)) -> Result<Finding> {
        let mut finding = self.finding(id)?;
        let before = finding.clone();
        change(&mut finding);
        if finding != before {
            self.save(&finding, &Attachments::new())?;
        }
        Ok(finding)
    }

    /// For a finding that has been joined to another.
    pub fn remove(&self, id: &str) -> Result<()> {
        let home = self.home(id);
        // The rename takes it out all at once; the next writer clears the stage.
        fs::rename(&home, self.empty_stage()?).map_err(writing(&home))
    }

    /// Keeps the generator's input and the case, as far as there were any, of a panic of our own.
    pub fn save_panic(&self, name: &str, bytes: &[u8], case: Option<&Case>) -> Result<PathBuf> {
        let home = self.root.join(PANICS).join(name);
        self.write(&home.join("input"), bytes)?;
        case.map_or(Ok(()), |case| self.write(&home.join("case.test"), case.to_test_file()))?;
        Ok(home)
    }

    pub fn save_hunt(&self, hunt: &HuntLog) -> Result<()> {
        self.save_record(HUNTS, &hunt.id, hunt)
    }

    pub fn save_record(&self, kind: &str, name: &str, record: &impl Serialize) -> Result<()> {
        self.write_json(&self.record_path(kind, name), record)
    }

    pub fn remove_record(&self, kind: &str, name: &str) -> Result<()> {
        self.remove_file(&self.record_path(kind, name))
    }

    pub fn remove_file(&self, path: &Path) -> Result<()> {
        if path.exists() {
            fs::remove_file(path).map_err(writing(path))?;
        }
        Ok(())
    }

    pub(crate) fn detach(&self, id: &str, attachment: Attachment) -> Result<()> {
        self.remove_file(&self.path(id, attachment))
    }

    /// Replaces a file in the folder atomically.
    pub fn write(&self, path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
        disk::replace(&self.root.join(SCRATCH).join("file"), path, contents.as_ref())
            .map_err(writing(path))
    }

    fn write_json(&self, path: &Path, record: &impl Serialize) -> Result<()> {
        self.write(path, disk::to_json(record))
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

/// The record goes last: it must never claim more than the files beside it hold.
fn files_of<'a>(
    finding: &Finding,
    attachments: &'a Attachments,
) -> impl Iterator<Item = (String, Cow<'a, str>)> + use<'a> {
    let attachments = attachments.iter().map(|(name, text)| (name.to_string(), text.into()));
    attachments.chain([(RECORD.into(), disk::to_json(finding).into())])
}
