//! The recent programs of one compiler, and the features that stand out among its failures.

use std::collections::{BTreeMap, VecDeque};

use hlslsmith_hlsl::feature::Feature;
use hlslsmith_triage::verdict::Verdict;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::cue::{Cue, Cues, FRAME};
use super::indices::Indices;

/// How many recent programs are kept.
const WINDOW: usize = 1200;
/// More than a night's programs have, so that the table of them never grows.
const CUES: usize = 100_000;
/// Of one setback, the latest that are searched for a common feature.
const MAX_SURPRISES: usize = 40;
/// The log-likelihood ratio at which a feature is taken to stand out, among the thousands tried.
const SIGNIFICANCE: f64 = 9.0;
/// Of the programs with such a feature, at least this share must have failed.
const LEAST_PRECISION: f64 = 0.3;

/// How far a program got. One that failed late is evidence against the causes of earlier failures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reached {
    FrontEnd,
    BackEnd,
    Validator,
    Device,
    End,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Setback {
    pub class: String,
    pub reached: Reached,
}

impl Setback {
    pub fn new(class: String, verdict: Verdict) -> Self {
        let reached = match verdict {
            Verdict::Rejected | Verdict::Unsupported => Reached::FrontEnd,
            Verdict::CompilerCrash | Verdict::CompilerHang => Reached::BackEnd,
            Verdict::InvalidSpirv => Reached::Validator,
            _ => Reached::Device,
        };
        Self { class, reached }
    }
}

pub struct Example {
    pub features: Vec<Feature>,
    pub setback: Option<Setback>,
    /// The indices of its hazards among the first `hazards_seen`.
    pub hazards: Indices,
    pub hazards_seen: usize,
}

impl Example {
    pub fn reached(&self) -> Reached {
        self.setback.as_ref().map_or(Reached::End, |setback| setback.reached)
    }
}

/// Programs by how far they got.
#[derive(Clone, Copy, Default)]
struct Counts([u32; Reached::End as usize + 1]);

impl Counts {
    fn past(self, reached: Reached) -> f64 {
        self.0[reached as usize + 1..].iter().sum::<u32>().into()
    }
}

pub struct History {
    pub recent: VecDeque<Example>,
    /// Over all programs so far. The vocabulary bounds its size.
    by_cue: FxHashMap<Cue, Counts>,
    all: Counts,
}

impl Default for History {
    fn default() -> Self {
        let by_cue = FxHashMap::with_capacity_and_hasher(CUES, Default::default());
        Self { recent: VecDeque::with_capacity(WINDOW), by_cue, all: Counts::default() }
    }
}

impl History {
    pub fn add(&mut self, example: Example, cues: &Cues) {
        let reached = example.reached() as usize;
        self.all.0[reached] += 1;
        for &cue in &cues.0 {
            self.by_cue.entry(cue).or_default().0[reached] += 1;
        }
        if self.recent.len() == WINDOW {
            self.recent.pop_front();
        }
        self.recent.push_back(example);
    }

    /// How many programs with `cue` have passed.
    pub fn passes(&self, cue: &Cue) -> f64 {
        self.got_past(cue, Reached::Device)
    }

    /// For each setback, the cue that best tells its `surprising` examples from the programs
    /// that got further, with the share of failures among the programs that have it. Setbacks
    /// that surprised in none of the last `news` programs are passed over.
    pub fn standing_out(
        &self,
        news: usize,
        surprising: impl Fn(&Example) -> bool,
    ) -> Vec<(Setback, Cue, f64)> {
        let mut by_setback: BTreeMap<&Setback, Vec<&Example>> = BTreeMap::new();
        for example in self.recent.iter().filter(|example| surprising(example)) {
            if let Some(setback) = &example.setback {
                by_setback.entry(setback).or_default().push(example);
            }
        }
        let lately: Vec<_> = self
            .recent
            .iter()
            .rev()
            .take(news)
            .filter(|e| surprising(e))
            .filter_map(|e| e.setback.as_ref())
            .collect();
        let best = |(setback, examples): (&Setback, Vec<&Example>)| {
            let examples = &examples[examples.len().saturating_sub(MAX_SURPRISES)..];
            let mut failures: FxHashMap<Cue, f64> = FxHashMap::default();
            for cue in examples.iter().flat_map(|example| Cues::of(&example.features).0) {
                *failures.entry(cue).or_default() += 1.0;
            }
            let total = examples.len() as f64;
            let usual = total / (total + self.all.past(setback.reached) + 1.0);
            let scored = failures.into_iter().filter_map(|(cue, failed)| {
                let survived = self.got_past(&cue, setback.reached);
                let precision = failed / (failed + survived + 0.5);
                let score = failed * (precision / usual).ln()
                    + survived * ((1.0 - precision) / (1.0 - usual)).ln();
                let stands_out = !FRAME.contain_all(&[cue])
                    && precision > usual.max(LEAST_PRECISION)
                    && score > SIGNIFICANCE;
                stands_out.then_some((score, cue, precision))
            });
            let (_, cue, precision) =
                scored.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)))?;
            Some((setback.clone(), cue, precision))
        };
        by_setback
            .into_iter()
            .filter(|(setback, _)| lately.contains(setback))
            .filter(|(_, examples)| examples.len() > 1)
            .filter_map(best)
            .collect()
    }

    pub fn got_past(&self, cue: &Cue, reached: Reached) -> f64 {
        self.by_cue.get(cue).map_or(0.0, |counts| counts.past(reached))
    }
}
