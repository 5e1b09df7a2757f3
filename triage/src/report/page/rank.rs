//! The order in which findings are worth reading.

use std::cmp::Reverse;
use std::collections::HashMap;

use hlslsmith_difftest::{Blame, Verdict};

use crate::store::{Finding, Status};

const SHORT_LIST: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Party {
    Compiler,
    DriverOrTranslator,
    SupersededDriver,
    InDoubt,
}

pub fn is_fresh(finding: &Finding) -> bool {
    matches!(finding.status, Status::New | Status::BackAgain)
}

/// Least is first. Code is ordinary if its trigger is short and many programs hit it.
pub fn key(finding: &Finding, is_news: bool) -> impl Ord + use<> {
    (
        (!is_fresh(finding), finding.is_fix(), !is_news, finding.status != Status::Reported),
        finding.contrast.is_none(),
        party(finding),
        finding.verdict,
        finding.caveats.len(),
        !finding.reduced,
        finding.trigger.len(),
        Reverse(finding.total_hits()),
    )
}

fn party(finding: &Finding) -> Party {
    match finding.blame {
        Blame::Compiler => Party::Compiler,
        Blame::Device if is_superseded(finding) => Party::SupersededDriver,
        Blame::Device | Blame::Translator => Party::DriverOrTranslator,
        Blame::Oracle | Blame::Unknown => Party::InDoubt,
    }
}

/// Whether it is the fault of a driver named for its release, `NAME-22`, and `NAME` passes.
fn is_superseded(finding: &Finding) -> bool {
    let Some((current, release)) = finding.culprit().rsplit_once('-') else { return false };
    let own = finding.runs.iter().filter(|run| run.compiler == finding.compiler.name);
    release.starts_with(|c: char| c.is_ascii_digit())
        && own.filter(|run| run.driver() == Some(current)).any(|run| run.verdict == Verdict::Ok)
}

/// The positions of the best few groups' leaders among ranked findings. Each culprit gets a turn
/// before any gets a second, since each has readers of its own.
pub fn short_list(ranked: &[&Finding], groups: &[Vec<usize>]) -> Vec<usize> {
    let mut turns: HashMap<&str, usize> = HashMap::new();
    let mut leaders: Vec<_> = groups.iter().map(|group| group[0]).collect();
    leaders.retain(|&position| is_fresh(ranked[position]) && !ranked[position].is_fix());
    let mut leaders: Vec<_> = leaders
        .into_iter()
        .map(|position| {
            let turn = turns.entry(ranked[position].culprit()).or_default();
            *turn += 1;
            (party(ranked[position]) >= Party::SupersededDriver, *turn, position)
        })
        .collect();
    leaders.sort();
    let mut chosen: Vec<_> = leaders.iter().take(SHORT_LIST).map(|&(.., it)| it).collect();
    chosen.sort();
    chosen
}
