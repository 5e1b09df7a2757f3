//! Joining folders: the same bug becomes one finding, and merging again changes nothing.

use super::disk::Result;
use super::{Attachment, Attachments, Finding, Folder, FolderError, Status, Writer, same_bug};

#[derive(Debug, Default)]
pub struct Merged {
    pub added: usize,
    /// Findings that were known, and of which the source had something new to say.
    pub joined: usize,
    /// What was skipped in the source.
    pub damaged: Vec<FolderError>,
}

pub fn merge(target: &Folder, source: &Folder) -> Result<Merged> {
    let (findings, hunts) = (source.findings_with_sound_cases()?, source.hunts()?);
    let mut merged = Merged { damaged: findings.damaged, ..Merged::default() };
    let writer = target.writer()?;
    let mut ours = writer.findings_with_sound_cases()?.sound;
    let their_ids: Vec<String> = findings.sound.iter().map(|it| it.id.clone()).collect();
    for theirs in findings.sound {
        match attachments(source, &theirs) {
            Ok(attachments) => merged.take(&writer, &mut ours, theirs, &their_ids, attachments)?,
            Err(damage) => merged.damaged.push(damage),
        }
    }
    let our_hunts = writer.hunts()?.sound;
    for hunt in hunts.sound {
        if !our_hunts.iter().any(|ours| ours.id == hunt.id && ours.seconds >= hunt.seconds) {
            writer.save_hunt(&hunt)?;
        }
    }
    merged.damaged.extend(hunts.damaged);
    Ok(merged)
}

fn attachments(folder: &Folder, finding: &Finding) -> Result<Attachments> {
    let id = &finding.id;
    finding
        .attachments()
        .filter(|&attachment| folder.path(id, attachment).exists())
        .map(|attachment| Ok((attachment, folder.attachment(id, attachment)?)))
        .collect()
}

impl Merged {
    fn take(
        &mut self,
        writer: &Writer,
        ours: &mut Vec<Finding>,
        theirs: Finding,
        their_ids: &[String],
        mut attachments: Attachments,
    ) -> Result<()> {
        // There are several if the source has since found that they are one bug.
        let mut same: Vec<_> = ours.extract_if(.., |ours| shares_an_id(ours, &theirs)).collect();
        if same.is_empty() {
            // What the source kept apart stays apart, so that a copy of a folder loses no case.
            let is_theirs = |ours: &Finding| their_ids.contains(&ours.id);
            let alike = ours.iter().position(|ours| !is_theirs(ours) && is_same_bug(ours, &theirs));
            same.extend(alike.map(|index| ours.remove(index)));
        }
        same.sort_by_key(|finding| !finding.reduced);
        let Some((kept, absorbed)) = same.split_first() else {
            writer.save(&theirs, &attachments)?;
            ours.push(theirs);
            self.added += 1;
            return Ok(());
        };
        let mut joined = if theirs.reduced && !kept.reduced {
            Finding { id: kept.id.clone(), ..theirs.clone() }
        } else {
            let mut kept = kept.clone();
            let mut files = std::mem::take(&mut attachments);
            if kept.reduced && theirs.reduced {
                let variants = (1..).map(Attachment::Variant).zip(theirs.variant_signatures());
                for (file, signature) in
                    [(Attachment::Case, theirs.signature())].into_iter().chain(variants)
                {
                    if let Some(case) = files.remove(&file) {
                        attachments.extend(kept.take_in(&signature).map(|variant| (variant, case)));
                    }
                }
            }
            kept
        };
        same.iter().chain([&theirs]).for_each(|other| joined.join(other));
        joined.also_known_as.remove(&kept.id);
        if joined != *kept {
            writer.save(&joined, &attachments)?;
            self.joined += 1;
        }
        absorbed.iter().try_for_each(|finding| writer.remove(&finding.id))?;
        ours.push(joined);
        Ok(())
    }
}

fn shares_an_id(a: &Finding, b: &Finding) -> bool {
    a.also_known_as.iter().chain([&a.id]).any(|id| b.goes_by(id))
}

fn is_same_bug(a: &Finding, b: &Finding) -> bool {
    // Only a reduction can show that a wrong result is a known one, or that a fixed bug is back.
    let needs_reduction =
        a.verdict.needs_execution() || [a.status, b.status].contains(&Status::Fixed);
    // A fixed or muted finding is choosy about what it takes in, whichever folder it is in.
    let is_closed = matches!(b.status, Status::Fixed | Status::Muted);
    a.culprit() == b.culprit()
        && (a.reduced == b.reduced || !needs_reduction)
        && same_bug(a, b)
        && (!is_closed || same_bug(b, a))
}
