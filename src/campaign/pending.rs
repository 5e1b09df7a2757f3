//! The queue's copy in the findings folder, from which a later hunt goes on.

use anyhow::Result;
use hlslsmith_hlsl::case::Case;
use hlslsmith_triage::failure::Failure;
use hlslsmith_triage::findings::{Finding, Folder, FolderError, PENDING};
use serde::{Deserialize, Serialize};

use super::queue::{Purpose, Suspect};

/// Cases are held as `.test` files, which outlive changes to our own types.
#[derive(Serialize, Deserialize)]
struct Record {
    name: String,
    failure: Failure,
    purpose: Purpose,
    original: String,
    smallest: Option<String>,
}

pub fn save(folder: &Folder, suspect: &Suspect) -> Result<(), FolderError> {
    let record = Record {
        name: suspect.name.clone(),
        failure: suspect.failure.clone(),
        purpose: suspect.purpose.clone(),
        original: suspect.original.to_test_file(),
        smallest: suspect.smallest.as_ref().map(Case::to_test_file),
    };
    folder.writer()?.save_record(PENDING, &suspect.name, &record)
}

pub fn remove(folder: &Folder, suspect: &Suspect) -> Result<(), FolderError> {
    folder.writer()?.remove_record(PENDING, &suspect.name)
}

/// The saved suspects, and one for each unreduced finding that has none, as after a merge.
pub fn load(folder: &Folder, findings: &[Finding]) -> Result<Vec<Suspect>> {
    let read = |record: Record| {
        Some(Suspect {
            original: Case::from_test_file(&record.original).ok()?,
            smallest: record.smallest.and_then(|text| Case::from_test_file(&text).ok()),
            name: record.name,
            failure: record.failure,
            purpose: record.purpose,
        })
    };
    let mut suspects: Vec<_> =
        folder.records(PENDING)?.sound.into_iter().filter_map(read).collect();
    for finding in findings.iter().filter(|finding| !finding.reduced) {
        let purpose = Purpose::Finding(finding.id.clone());
        if suspects.iter().all(|suspect| suspect.purpose != purpose)
            && let Some(failure) = finding.failure()
            && let Ok(original) = folder.case(&finding.id)
        {
            suspects.push(Suspect {
                name: finding.id.clone(),
                failure,
                purpose,
                original,
                smallest: None,
            });
        }
    }
    Ok(suspects)
}
