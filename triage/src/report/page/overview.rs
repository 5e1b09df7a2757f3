//! Findings counted by culprit, component and verdict.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use hlslsmith_difftest::{Component, Verdict};
use serde::Serialize;

use crate::store::Finding;

#[derive(Serialize)]
pub struct Overview<'a> {
    total: usize,
    /// The columns.
    verdicts: BTreeSet<Verdict>,
    /// The one with the most findings comes first.
    culprits: Vec<Culprit<'a>>,
}

#[derive(Serialize)]
struct Culprit<'a> {
    name: &'a str,
    total: usize,
    /// Each with a count for each column.
    components: Vec<(String, Vec<usize>)>,
}

pub fn component_name(component: Option<Component>) -> String {
    component.map_or("unknown".into(), |component| component.to_string())
}

impl<'a> Overview<'a> {
    pub fn of(findings: impl Iterator<Item = &'a Finding>) -> Self {
        let mut verdicts = BTreeSet::new();
        let mut sorted: BTreeMap<_, BTreeMap<_, Vec<_>>> = BTreeMap::new();
        for finding in findings {
            verdicts.insert(finding.verdict);
            let row = (finding.component().is_none(), finding.component());
            let rows = sorted.entry(finding.culprit()).or_default();
            rows.entry(row).or_default().push(finding.verdict);
        }
        let counts = |row: &[Verdict]| {
            verdicts.iter().map(|column| row.iter().filter(|&it| it == column).count()).collect()
        };
        let culprits = sorted.into_iter().map(|(name, rows)| Culprit {
            name,
            total: rows.values().map(Vec::len).sum(),
            components: rows.iter().map(|(it, row)| (component_name(it.1), counts(row))).collect(),
        });
        let mut culprits: Vec<_> = culprits.collect();
        culprits.sort_by_key(|culprit| Reverse(culprit.total));
        Self { total: culprits.iter().map(|culprit| culprit.total).sum(), verdicts, culprits }
    }
}
