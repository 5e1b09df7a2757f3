//! A line for each finding in a compiler engineer's words: what goes wrong, where, and on what code.

mod flow;
mod headline;
mod message;
mod needs;
mod nouns;
mod sketch;
mod subject;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use hlslsmith_hlsl::case::Case;
use rayon::prelude::*;

use self::headline::{Detail, Headline};
use crate::store::{Finding, Folder};

/// The title of each finding, by its id. No two are alike, so `findings` should be all that the
/// folder has. A title is plain text of one line, with code between backticks.
pub fn titles(folder: &Folder, findings: &[Finding]) -> HashMap<String, String> {
    let headlines =
        findings.par_iter().map(|it| Headline::of(folder, it, folder.case(&it.id).ok().as_ref()));
    told_apart(findings, headlines.collect())
}

/// As [`titles`], for a caller that has read each finding's case already.
pub(super) fn titles_with(
    folder: &Folder,
    findings: &[Finding],
    cases: &[Option<&Case>],
) -> HashMap<String, String> {
    let headlines =
        findings.par_iter().zip(cases).map(|(it, &case)| Headline::of(folder, it, case));
    told_apart(findings, headlines.collect())
}

fn told_apart(findings: &[Finding], mut headlines: Vec<Headline>) -> HashMap<String, String> {
    for detail in Detail::IN_ORDER {
        let mut alike: HashMap<String, Vec<&mut Headline>> = HashMap::new();
        for headline in &mut headlines {
            alike.entry(headline.to_string()).or_default().push(headline);
        }
        for group in alike.into_values().filter(|group| group.len() > 1) {
            let detailed: Vec<_> = group.iter().map(|headline| headline.with(detail)).collect();
            if detailed.iter().any(|it| it.to_string() != detailed[0].to_string()) {
                group.into_iter().zip(detailed).for_each(|(headline, new)| *headline = new);
            }
        }
    }
    findings
        .iter()
        .zip(headlines)
        .map(|(finding, it)| (finding.id.clone(), it.to_string()))
        .collect()
}
