//! Findings as tests for the lit of llvm/offload-test-suite.

use std::fs;
use std::path::Path;

use hlslsmith_difftest::Verdict;

use super::disk::{Result, writing};
use super::{Finding, Folder, Status};

/// Leaves out the cases whose expected values may be wrong.
pub fn export(folder: &Folder, findings: &[Finding], target: &Path) -> Result<()> {
    fs::create_dir_all(target).map_err(writing(target))?;
    for finding in findings.iter().filter(|finding| finding.verdict != Verdict::OracleSuspect) {
        let mut case = folder.case(&finding.id)?;
        // lit counts a pass that was not expected as a failure.
        if finding.status == Status::Fixed {
            case.annotations.xfail.clear();
        }
        fs::write(target.join(format!("{}.test", finding.id)), case.to_test_file())
            .map_err(writing(target))?;
    }
    Ok(())
}
