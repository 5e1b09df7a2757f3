//! A finding's files and its draft: which the page holds, and which it only links to.

use hlslsmith_difftest::Verdict;
use serde::Serialize;

use crate::report::draft::{Draft, Saved};
use crate::report::project::Project;
use crate::report::text::ReportText;
use crate::store::{Attachment, Finding, Folder};

/// Keeps a page of unreduced findings small enough to open.
pub const SHOWN_CHARACTERS: usize = 20_000;
/// Nothing can be reproduced without `case.test`, so it may be longer.
const LONGEST_CASE: usize = 200_000;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Detail {
    /// The draft, the twin and the modules are left to the folder.
    Brief,
    Full,
}

#[derive(Serialize)]
pub struct File {
    name: String,
    /// All of it, or none: a part could be saved and taken for the file.
    text: Option<String>,
}

pub fn files(folder: &Folder, finding: &Finding, detail: Detail) -> Vec<File> {
    let file = |attachment| {
        let size = folder.path(&finding.id, attachment).metadata().ok()?.len() as usize;
        let longest = match (attachment, detail) {
            (Attachment::Case, Detail::Full) => LONGEST_CASE,
            (Attachment::Case, Detail::Brief) => SHOWN_CHARACTERS,
            // The page shows what matters of these, and a log names the machine's own paths.
            (Attachment::Original | Attachment::Variant(_) | Attachment::Log, _) => 0,
            (_, Detail::Full) => SHOWN_CHARACTERS,
            (_, Detail::Brief) => 0,
        };
        let text = || folder.attachment(&finding.id, attachment).ok();
        (size > 0).then(|| File {
            name: attachment.to_string(),
            text: (size <= longest).then(text).flatten(),
        })
    };
    folder.attachments(finding).filter_map(file).collect()
}

/// The id of its draft in the folder, and the text that `file` would send: a person's edits, even
/// those made before the finding was joined to another, and otherwise a fresh draft.
pub fn draft_of<'a>(
    folder: &Folder,
    text: &ReportText<'a>,
    title: &str,
    detail: Detail,
) -> (Option<&'a String>, Option<String>) {
    let finding = text.finding;
    let ids = [&finding.id].into_iter().chain(&finding.also_known_as);
    let saved: Vec<_> = ids.filter(|id| folder.draft_path(id).is_file()).collect();
    let edited = saved
        .iter()
        .find(|id| !matches!(Saved::read(&folder.draft_path(id)), Ok(Saved::Unedited(_))));
    let project = Project::of(finding);
    let draft = match edited {
        _ if detail == Detail::Brief => None,
        Some(id) => hlslsmith_hlsl::text::read(&folder.draft_path(id)).ok(),
        None if !finding.reduced || finding.verdict == Verdict::OracleSuspect => None,
        None => Some(Draft::of(text, title, project).to_file(project.address().as_deref())),
    };
    (edited.or(saved.first()).copied(), draft)
}
