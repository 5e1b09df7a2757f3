//! Whether a hunt may be taken to have passed.

use hlslsmith_difftest::Verdict;
use hlslsmith_triage::store::{CompilerTally, HuntLog};

/// Less than this share of a compiler's programs is almost nothing.
const LEAST_COMPARED: f64 = 0.05;
/// With fewer programs than this, a known bug may well stop them all.
const ENOUGH_PROGRAMS: u64 = 10;

/// Why finding nothing new proves nothing, if it does not. `unexplained` failures were left.
pub fn doubts(log: &HuntLog, unexplained: u64) -> Vec<String> {
    let mut doubts = Vec::new();
    if unexplained > 0 {
        doubts.push(format!(
            "{unexplained} failures are unexplained; hunt on in this folder to reduce them"
        ));
    }
    if log.panics > 0 {
        doubts.push(format!("hlslsmith itself failed on {} programs", log.panics));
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
