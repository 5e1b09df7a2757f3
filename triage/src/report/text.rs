//! A finding told to a person: what the report page and the bug reports both say.

use hlslsmith_hlsl::case::Case;

use crate::store::{Attachment, Finding, Folder, FolderError, Variant};
use hlslsmith_difftest::{Blame, BlameReason};

/// A finding keeps any number, and a person reads few.
const MAX_VARIANTS: usize = 12;

pub struct ReportText<'a> {
    folder: Folder,
    pub finding: &'a Finding,
    pub case: Case,
    /// The number, the signature and the source of each of the first few.
    pub variants: Vec<(usize, String, String)>,
}

impl<'a> ReportText<'a> {
    pub fn load(folder: &Folder, finding: &'a Finding) -> Result<Self, FolderError> {
        let case = folder.case(&finding.id)?;
        let variant = |(it, number): (&Variant, usize)| {
            let source = folder.case_in(&finding.id, Attachment::Variant(number)).ok()?.source;
            Some((number, finding.line_of(it.verdict, &it.symptom, &it.trigger), source))
        };
        let variants = finding.variants.iter().zip(1..=MAX_VARIANTS).filter_map(variant).collect();
        Ok(Self { folder: folder.clone(), finding, case, variants })
    }

    /// `None` if the finding has no such file, or it cannot be read.
    pub(super) fn file(&self, attachment: Attachment) -> Option<String> {
        self.folder.attachment(&self.finding.id, attachment).ok()
    }

    pub(super) fn case_in(&self, attachment: Attachment) -> Option<Case> {
        self.folder.case_in(&self.finding.id, attachment).ok()
    }

    /// Why the blame falls where it does. It holds no text from outside.
    pub fn reason(&self) -> &'static str {
        match (self.finding.reason, self.finding.blame) {
            (Some(reason), _) => reason.explanation(),
            (None, Blame::Compiler) => "The runs lay the fault on the compiler.",
            (None, Blame::Translator) => "The runs lay the fault on the translator.",
            (None, Blame::Device) => "The runs lay the fault on the driver.",
            (None, Blame::Oracle) => BlameReason::CompilersAgree.explanation(),
            (None, Blame::Unknown) => "The runs do not show whose fault this is.",
        }
    }
}

/// The start of a text that may be of any length.
pub fn clipped(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
