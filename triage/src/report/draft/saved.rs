//! A draft as a file that a person may edit. Its checksum tells whether one has.

use std::io;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::{Draft, MAX_BODY, MAX_TITLE};
use crate::report::markdown::block;
use crate::report::text::clipped;

const CHECKSUM: &str = "Checksum: ";
const EDITING: &str = "Edit the title, the labels and the report below as you like: they are what is sent.\n\
    An edited draft is never overwritten. Delete it to have it drafted anew.";
const DROPPED_LABELS: &str =
    "\nGitHub drops the labels without a word unless you may push to the repository.";

#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}; mend the draft, or delete it to have it drafted anew", path.display())]
pub struct DraftError {
    path: PathBuf,
    cause: String,
}

pub enum Saved {
    Absent,
    /// The whole file, as we wrote it.
    Unedited(String),
    Edited(Draft),
}

impl Saved {
    /// Release 0.2 wrote no checksum, so any of its drafts may have been edited.
    pub fn read(path: &Path) -> Result<Self, DraftError> {
        let error = |cause: String| DraftError { path: path.into(), cause };
        let text = match hlslsmith_hlsl::text::read(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Self::Absent),
            text => text.map_err(|cause| error(cause.to_string()))?,
        };
        let (header, body) = split(&text);
        let field = |name| header.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
        if field(CHECKSUM).is_some_and(|sum| sum == checksum(&text.replacen(sum, "", 1))) {
            return Ok(Self::Unedited(text));
        }
        let title = field("Title:").unwrap_or_default();
        if let Some(line) = header.lines().find(|line| !title.is_empty() && !is_of_header(line)) {
            let line = clipped(line.trim(), 60);
            return Err(error(format!("its header holds {line:?}, which would not be sent")));
        }
        // Release 0.2 wrote it as code, and had no fence around the header.
        let title = if header.starts_with('`') { title } else { without_code_marks(title) };
        let labels = field("Labels:").unwrap_or_default().split(',').map(str::trim);
        let labels = labels.filter(|label| !label.is_empty()).map(String::from).collect();
        let draft = Draft { title: title.into(), body: format!("{}\n", body.trim()), labels };
        draft.check().map_err(error)?;
        Ok(Self::Edited(draft))
    }
}

impl Draft {
    /// `tracker` is the address at which it belongs.
    pub fn to_file(&self, tracker: Option<&str>) -> String {
        let tracker = tracker.map(|address| format!("Tracker: {address}\n")).unwrap_or_default();
        let warning = if self.labels.is_empty() { "" } else { DROPPED_LABELS };
        let with = |sum: &str| {
            let Self { title, body, labels } = self;
            let labels = labels.join(", ");
            let header = format!(
                "Title: {title}\n{tracker}Labels: {labels}\n{CHECKSUM}{sum}\n\n{EDITING}{warning}"
            );
            format!("{}\n\n{body}", block("", &header))
        };
        with(&checksum(&with("")))
    }

    /// The error says why a tracker would not take it.
    fn check(&self) -> Result<(), String> {
        let [title, body] = [&self.title, &self.body].map(|text| text.trim().chars().count());
        match (title, body) {
            (0, _) => Err("it has no `Title:` line at its top".into()),
            (_, 0) => Err("it has no report below its header".into()),
            _ if title > MAX_TITLE => {
                Err(format!("its title has {title} characters, and GitHub takes {MAX_TITLE}"))
            }
            _ if body > MAX_BODY => {
                Err(format!("it has {body} characters, and GitHub takes {MAX_BODY}"))
            }
            _ => Ok(()),
        }
    }
}

/// Any other line is a person's: a title that was wrapped, or the report after a lost fence.
fn is_of_header(line: &str) -> bool {
    let line = line.trim();
    ["Title:", "Tracker:", "Labels:", CHECKSUM.trim()].iter().any(|field| line.starts_with(field))
        || line.chars().all(|c| c == '`')
        || [EDITING, DROPPED_LABELS].iter().any(|ours| ours.contains(line))
}

/// An editor may change the ends of lines, which is no edit.
fn checksum(text: &str) -> String {
    format!("{:x}", Sha256::digest(Vec::from_iter(text.trim().lines()).join("\n")))[..16].into()
}

/// The header and the body.
fn split(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let mut lines = text.split_inclusive('\n');
    let length: usize = match lines.clone().next().filter(|first| first.starts_with("```")) {
        Some(fence) => {
            lines.next();
            lines.find(|line| line.trim() == fence.trim());
            text.len() - lines.map(str::len).sum::<usize>()
        }
        None => {
            let is_field = |line: &&str| {
                line.trim().is_empty()
                    || ["Title:", "Labels:"].iter().any(|it| line.starts_with(it))
            };
            lines.take_while(is_field).map(str::len).sum()
        }
    };
    text.split_at(length)
}

fn without_code_marks(title: &str) -> &str {
    let fence = &title[..title.len() - title.trim_start_matches('`').len()];
    title.strip_prefix(fence).and_then(|it| it.strip_suffix(fence)).map_or(title, str::trim)
}
