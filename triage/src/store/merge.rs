//! Joining folders: the same bug becomes one finding, and merging again changes nothing.

use std::collections::{HashMap, HashSet};
use std::fs;

use hlslsmith_hlsl::case::Case;

use super::disk::{Result, reading};
use super::{Attachment, Attachments, Coverage, Finding, Folder, FolderError, Variant, Writer};
use crate::signature::{SignatureIndex, same_bug};

/// So many new findings are held in memory, and written together.
const BATCH: usize = 500;

#[derive(Debug, Default)]
pub struct Merged {
    pub added: usize,
    /// Findings that were known, and of which the source had something new to say.
    pub joined: usize,
    /// What was skipped in the source.
    pub damaged: Vec<FolderError>,
}

/// The findings of the folder that is merged into.
#[derive(Default)]
struct Destination {
    findings: HashMap<String, Finding>,
    /// From each id that a finding goes by to its own.
    ids: HashMap<String, String>,
    /// Those that the source does not have. What it kept apart stays apart.
    signatures: SignatureIndex<String>,
    /// Those of `findings` that are not yet on disk.
    unsaved: Vec<(Finding, Attachments)>,
}

pub fn merge(target: &Folder, source: &Folder) -> Result<Merged> {
    let (findings, hunts) = (source.findings_with_sound_cases()?, source.hunts()?);
    let mut merged = Merged { damaged: findings.damaged, ..Merged::default() };
    let writer = target.writer()?;
    let their_ids: HashSet<_> = findings.sound.iter().map(|it| it.id.clone()).collect();
    let mut ours = Destination::default();
    for finding in writer.findings()?.sound {
        if !their_ids.contains(&finding.id) {
            finding.signatures().for_each(|it| ours.signatures.insert(it, finding.id.clone()));
        }
        ours.insert(finding);
    }
    for theirs in findings.sound {
        match attachments(source, &theirs) {
            Ok(attachments) => {
                let id = ours.free_id(&theirs);
                let aliases = theirs.also_known_as.iter().map(|alias| (alias, alias));
                for (from, to) in aliases.chain([(&theirs.id, &id)]) {
                    copy_draft(source, from, &writer, to)?;
                }
                let theirs = Finding { id, ..theirs };
                ours.take(&writer, theirs, attachments, &mut merged)?
            }
            Err(damage) => merged.damaged.push(damage),
        }
    }
    ours.flush(&writer)?;
    let our_hunts = writer.hunts()?.sound;
    for hunt in hunts.sound {
        if !our_hunts.iter().any(|ours| ours.id == hunt.id && ours.seconds >= hunt.seconds) {
            writer.save_hunt(&hunt)?;
        }
    }
    let coverage = Coverage::all_in(source)?;
    coverage.sound.iter().try_for_each(|coverage| coverage.merge_into(&writer))?;
    merged.damaged.extend(hunts.damaged.into_iter().chain(coverage.damaged));
    Ok(merged)
}

/// It may hold a person's edits, and so may the one that is there already.
fn copy_draft(source: &Folder, from: &str, target: &Writer, to: &str) -> Result<()> {
    let (from, to) = (source.draft_path(from), target.draft_path(to));
    if from.is_file() && !to.exists() {
        target.write(&to, fs::read(&from).map_err(reading(&from))?)?;
    }
    Ok(())
}

fn attachments(folder: &Folder, finding: &Finding) -> Result<Attachments> {
    let id = &finding.id;
    folder
        .attachments(finding)
        .map(|attachment| Ok((attachment, folder.attachment(id, attachment)?)))
        .collect()
}

impl Destination {
    fn insert(&mut self, finding: Finding) {
        let ids = finding.also_known_as.iter().chain([&finding.id]);
        self.ids.extend(ids.map(|id| (id.clone(), finding.id.clone())));
        self.findings.insert(finding.id.clone(), finding);
    }

    fn flush(&mut self, writer: &Writer) -> Result<()> {
        writer.save_all(&std::mem::take(&mut self.unsaved))
    }

    /// Takes out our records of a bug. There are several if the source has since joined them.
    fn records_of(&mut self, theirs: &Finding) -> Vec<Finding> {
        let Self { findings, ids, signatures, .. } = self;
        let mut remove = |id: &String| findings.remove(ids.get(id)?);
        let mut same: Vec<_> =
            [&theirs.id].into_iter().chain(&theirs.also_known_as).filter_map(&mut remove).collect();
        if same.is_empty() {
            same.extend(signatures.same_bugs(&theirs.signature()).find_map(remove));
        }
        same.sort_by_key(|finding| !finding.reduced);
        same
    }

    /// An id is a hash of the first case, which two builds can reduce to two bugs.
    fn free_id(&self, theirs: &Finding) -> String {
        let (is_reduced, signature) = (theirs.reduced, theirs.signature());
        let is_another_bug = |ours: &Finding| {
            ours.reduced && is_reduced && !ours.signatures().any(|it| same_bug(&it, &signature))
        };
        let mut id = theirs.id.clone();
        while self.findings.get(&id).is_some_and(is_another_bug) {
            id.push('x');
        }
        id
    }

    fn take(
        &mut self,
        writer: &Writer,
        theirs: Finding,
        files: Attachments,
        merged: &mut Merged,
    ) -> Result<()> {
        let same = self.records_of(&theirs);
        let Some((kept, absorbed)) = same.split_first() else {
            self.unsaved.push((theirs.clone(), files));
            self.insert(theirs);
            merged.added += 1;
            return if self.unsaved.len() < BATCH { Ok(()) } else { self.flush(writer) };
        };
        if self.unsaved.iter().any(|(unsaved, _)| same.iter().any(|it| it.id == unsaved.id)) {
            self.flush(writer)?;
        }
        let (mut joined, mut new_files) = (kept.clone(), Attachments::new());
        if theirs.reduced && !kept.reduced {
            (joined, new_files) = (Finding { id: kept.id.clone(), ..theirs.clone() }, files);
        } else {
            if theirs.reduced == kept.reduced && writer.case(&kept.id).is_err() {
                new_files
                    .extend(files.get(&Attachment::Case).map(|it| (Attachment::Case, it.clone())));
            }
            keep_cases(writer, &mut joined, &mut new_files, &theirs, files);
        }
        for other in absorbed {
            keep_cases(writer, &mut joined, &mut new_files, other, attachments(writer, other)?);
        }
        same.iter().chain([&theirs]).for_each(|other| joined.join(other));
        joined.also_known_as.remove(&kept.id);
        if joined != *kept || !new_files.is_empty() {
            writer.save(&joined, &new_files)?;
            merged.joined += 1;
        }
        absorbed.iter().try_for_each(|finding| writer.remove(&finding.id))?;
        self.insert(joined);
        Ok(())
    }
}

/// Makes a variant of each reduced case of `other` that `finding` lacks.
fn keep_cases(
    folder: &Folder,
    finding: &mut Finding,
    new_files: &mut Attachments,
    other: &Finding,
    mut files: Attachments,
) {
    let names = [Attachment::Case].into_iter().chain((1..).map(Attachment::Variant));
    let compilers = [None].into_iter().chain(other.variants.iter().map(|it| it.compiler.clone()));
    for ((signature, name), compiler) in
        other.signatures().zip(names).zip(compilers).filter(|_| other.reduced)
    {
        if let Some(text) = files.remove(&name)
            && Case::from_test_file(&text).is_ok_and(|case| !folder.keeps(finding, &case))
            && !new_files.values().any(|added| *added == text)
        {
            finding.variants.push(Variant { compiler, ..(&signature).into() });
            new_files.insert(Attachment::Variant(finding.variants.len()), text);
        }
    }
}
