//! Which text is a finding's report: a person's edits if there are any, and otherwise our draft.

use std::fs;
use std::path::{Path, PathBuf};

use crate::report::draft::{Draft, DraftError, Saved};
use crate::report::fingerprint::Fingerprints;
use crate::store::{Finding, Folder, FolderError, writing};

pub(super) struct Drafted {
    pub draft: Draft,
    pub path: PathBuf,
    pub edited: bool,
}

/// Saves `fresh`, unless a person has edited the draft that is there. `elsewhere` is its path if
/// it is not to be in the folder, and `tracker` the address at which it belongs.
pub(super) fn draft(
    folder: &Folder,
    finding: &Finding,
    fresh: Draft,
    elsewhere: Option<&Path>,
    tracker: Option<&str>,
) -> Result<Result<Drafted, DraftError>, FolderError> {
    let path = elsewhere.map_or_else(|| folder.draft_path(&finding.id), Path::to_owned);
    let text = fresh.to_file(tracker);
    // It may have been edited before its finding was joined to this one.
    let earlier = finding.also_known_as.iter().map(|id| folder.draft_path(id));
    let mut is_saved = false;
    for candidate in [path.clone()].into_iter().chain(earlier) {
        match Saved::read(&candidate) {
            Ok(Saved::Absent) => {}
            Ok(Saved::Unedited(saved)) => is_saved |= candidate == path && saved == text,
            Ok(Saved::Edited(draft)) => {
                let draft = with_fingerprints(draft, finding);
                return Ok(Ok(Drafted { draft, path: candidate, edited: true }));
            }
            Err(error) => return Ok(Err(error)),
        }
    }
    match elsewhere {
        _ if is_saved => {}
        Some(path) => fs::write(path, text).map_err(writing(path))?,
        None => folder.writer()?.write(&path, text)?,
    }
    Ok(Ok(Drafted { draft: fresh, path, edited: false }))
}

/// Without them the report would be filed again.
fn with_fingerprints(mut draft: Draft, finding: &Finding) -> Draft {
    let fingerprints = Fingerprints::of(finding);
    if !fingerprints.are_in(&draft.body) {
        draft.body += &format!("\n{fingerprints}\n");
    }
    draft
}
