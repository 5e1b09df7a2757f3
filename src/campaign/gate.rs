//! Whether a hunt may be taken to have passed.

use std::collections::HashMap;

use anyhow::Result;
use hlslsmith_difftest::Verdict;
use hlslsmith_triage::store::{Comparison, CompilerTally, Finding, Folder, HuntLog, Status};

use super::pending;

/// Less than this share of a compiler's programs is almost nothing.
const LEAST_COMPARED: f64 = 0.05;
/// With fewer programs than this, a known bug may well stop them all.
const ENOUGH_PROGRAMS: u64 = 10;

pub struct Gate {
    /// How many findings have come, or come back.
    pub new: usize,
    pub unexplained: u64,
    pub doubts: Vec<String>,
    pub is_green: bool,
}

impl Gate {
    /// `before` is what the folder held when the hunt began.
    pub fn after(
        log: &HuntLog,
        folder: &Folder,
        findings: &[Finding],
        before: &[Finding],
    ) -> Result<Self> {
        let news = news(findings, before);
        let unexplained = pending::unexplained(folder)? as u64 + log.unreduced;
        let mut doubts = doubts(log, unexplained);
        doubts.extend(log.comparison.as_ref().filter(|_| news.is_empty()).and_then(idleness));
        let is_green = doubts.is_empty() && news.iter().all(|finding| finding.is_fix());
        Ok(Self { new: news.len(), unexplained, doubts, is_green })
    }
}

fn news<'a>(findings: &'a [Finding], before: &[Finding]) -> Vec<&'a Finding> {
    let before: HashMap<_, _> = before.iter().map(|finding| (&finding.id, finding)).collect();
    let is_news = |finding: &&Finding| {
        let mut ids = [&finding.id].into_iter().chain(&finding.also_known_as);
        match ids.find_map(|id| before.get(id)) {
            None => finding.status != Status::Muted,
            // It only seemed to be the muted bug until it was reduced.
            Some(earlier) if earlier.status == Status::Muted && !earlier.reduced => {
                finding.status == Status::New
            }
            Some(earlier) => earlier.status == Status::Fixed && finding.status == Status::BackAgain,
        }
    };
    findings.iter().filter(is_news).collect()
}

/// Why finding nothing new proves nothing, if it does not. `unexplained` failures were left.
fn doubts(log: &HuntLog, unexplained: u64) -> Vec<String> {
    let mut doubts = Vec::new();
    if unexplained > 0 {
        doubts.push(format!(
            "unexplained failures: {unexplained}; hunt on in this folder to reduce those that wait"
        ));
    }
    if log.panics > 0 {
        doubts.push(format!("programs on which hlslsmith itself failed: {}", log.panics));
    }
    if log.compilers.is_empty() {
        doubts.push("no program was compiled".into());
    }
    for (name, CompilerTally { programs, verdicts, .. }) in &log.compilers {
        let has_failed =
            verdicts.values().flat_map(|counts| counts.keys().copied()).any(Verdict::is_fault);
        let is_too_few = (programs.executed as f64) < LEAST_COMPARED * programs.compiled as f64;
        if is_too_few && (programs.compiled >= ENOUGH_PROGRAMS || !has_failed) {
            doubts.push(format!(
                "only {} of {name}'s {} programs could be compared",
                programs.executed, programs.compiled
            ));
        }
    }
    doubts
}

/// Why finding no difference says nothing of a patch, if it does not.
fn idleness(comparison: &Comparison) -> Option<String> {
    let functions = comparison.changed_functions.as_deref().unwrap_or_default();
    if comparison.compared == 0 {
        Some("the builds could not be compared on any program".into())
    } else if !functions.is_empty() && functions.iter().all(|it| it.blocks_reached == 0) {
        Some("no program that was compared reached the code that has changed".into())
    } else if comparison.changed_functions.as_ref().is_some_and(Vec::is_empty)
        && !comparison.same_files
        && comparison.identical == comparison.compared
    {
        Some("the builds differ in no function and in no module, so nothing shows that the change was tried".into())
    } else {
        None
    }
}
