//! The failures that wait to be reduced, among which there may be bugs that the page does not list.

use hlslsmith_difftest::Verdict;
use serde::Serialize;

use crate::report::text::clipped;
use crate::store::{Folder, PendingFailure, Purpose};

#[derive(Serialize)]
pub struct Waiting<'a> {
    unexplained: Vec<Unexplained<'a>>,
    /// How many more are known bugs or none, and wait only for steering or an audit.
    others: usize,
}

#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
struct Unexplained<'a> {
    verdict: Verdict,
    culprit: &'a str,
    symptom: String,
    /// Of its record in `pending/`.
    name: &'a str,
    /// The id of the unreduced finding that it is listed as, if any.
    finding: Option<&'a str>,
}

impl<'a> Waiting<'a> {
    pub fn of(folder: &Folder, pending: &'a [PendingFailure]) -> Self {
        let listed = |it: &'a PendingFailure| Unexplained {
            verdict: it.failure.verdict,
            culprit: it.failure.culprit(),
            symptom: clipped(&it.failure.symptom, 200),
            name: &it.name,
            finding: match &it.purpose {
                Purpose::Finding(id) => Some(id),
                _ => None,
            },
        };
        let mut unexplained: Vec<_> =
            pending.iter().filter(|it| it.is_unexplained(folder)).map(listed).collect();
        unexplained.sort();
        Self { others: pending.len() - unexplained.len(), unexplained }
    }
}
