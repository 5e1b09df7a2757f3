//! The queue's copy in the findings folder, from which a later hunt goes on.

use anyhow::Result;
use hlslsmith_hlsl::case::Case;
use hlslsmith_triage::store::{Finding, Folder, FolderError, PENDING, PendingFailure, Purpose};

use super::queue::ReductionJob;
use crate::stderr::warn;

pub fn save(folder: &Folder, job: &ReductionJob) -> Result<(), FolderError> {
    let record = PendingFailure {
        name: job.name.clone(),
        failure: job.failure.clone(),
        purpose: job.purpose.clone(),
        original: job.original.to_test_file(),
        smallest: job.smallest.as_ref().map(Case::to_test_file),
    };
    folder.writer()?.save_record(PENDING, &job.name, &record)
}

pub fn remove(folder: &Folder, job: &ReductionJob) -> Result<(), FolderError> {
    folder.writer()?.remove_record(PENDING, &job.name)
}

/// The saved jobs, and one for each unreduced finding that has none, as after a merge.
pub fn load(folder: &Folder, unreduced: &[Finding]) -> Result<Vec<ReductionJob>> {
    let read = |record: PendingFailure| {
        Some(ReductionJob {
            original: Case::from_test_file(&record.original).ok()?,
            smallest: record.smallest.and_then(|text| Case::from_test_file(&text).ok()),
            name: record.name,
            stream: record.failure.compiler.clone(),
            failure: record.failure,
            purpose: record.purpose,
        })
    };
    let mut jobs: Vec<_> = folder.records(PENDING)?.sound.into_iter().filter_map(read).collect();
    for finding in unreduced {
        let purpose = Purpose::Finding(finding.id.clone());
        if jobs.iter().all(|job| job.purpose != purpose)
            && let Some(failure) = finding.failure()
            && let Ok(original) = folder.case(&finding.id)
        {
            jobs.push(ReductionJob {
                name: finding.id.clone(),
                stream: failure.compiler.clone(),
                failure,
                purpose,
                original,
                smallest: None,
            });
        }
    }
    Ok(jobs)
}

/// How many of the failures that wait in a folder may be bugs that nobody knows of.
pub fn unexplained(folder: &Folder) -> Result<usize> {
    let records = folder.records::<PendingFailure>(PENDING)?;
    for damage in &records.damaged {
        warn(format_args!("{damage}; it counts as an unexplained failure until you delete it"));
    }
    Ok(records.sound.iter().filter(|it| it.is_unexplained(folder)).count() + records.damaged.len())
}
