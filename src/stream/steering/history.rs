//! The recent programs of one compiler, and the features that stand out among its failures.

use std::collections::{BTreeMap, VecDeque};

use hlslsmith_difftest::Verdict;
use hlslsmith_hlsl::feature::Feature;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::indices::Indices;
use super::pattern::{FRAME, FeaturePattern, PatternSet};

/// How many recent programs are kept.
const WINDOW: usize = 1200;
/// More than a night's programs have, so that the table of them never grows.
const PATTERNS: usize = 100_000;
/// Of one class of failure, the latest that are searched for a common feature.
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
pub struct FailureClass {
    pub class: String,
    pub reached: Reached,
}

impl FailureClass {
    pub fn new(class: String, verdict: Verdict) -> Self {
        let reached = match verdict {
            Verdict::Rejected | Verdict::Unsupported => Reached::FrontEnd,
            Verdict::CompilerCrash | Verdict::CompilerHang => Reached::BackEnd,
            Verdict::InvalidSpirv | Verdict::InvalidIr => Reached::Validator,
            _ => Reached::Device,
        };
        Self { class, reached }
    }
}

pub struct Example {
    pub features: Vec<Feature>,
    pub failure_class: Option<FailureClass>,
    pub reached: Reached,
    /// The indices of its predictors among the first `predictors_seen`.
    pub predictors: Indices,
    pub predictors_seen: usize,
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
    by_pattern: FxHashMap<FeaturePattern, Counts>,
    all: Counts,
}

impl Default for History {
    fn default() -> Self {
        let by_pattern = FxHashMap::with_capacity_and_hasher(PATTERNS, Default::default());
        Self { recent: VecDeque::with_capacity(WINDOW), by_pattern, all: Counts::default() }
    }
}

impl History {
    pub fn add(&mut self, example: Example, patterns: &PatternSet) {
        let reached = example.reached as usize;
        self.all.0[reached] += 1;
        for &pattern in &patterns.0 {
            self.by_pattern.entry(pattern).or_default().0[reached] += 1;
        }
        if self.recent.len() == WINDOW {
            self.recent.pop_front();
        }
        self.recent.push_back(example);
    }

    /// How many programs with `pattern` have passed.
    pub fn passes(&self, pattern: &FeaturePattern) -> f64 {
        self.got_past(pattern, Reached::Device)
    }

    /// For each class of failure, the pattern that best tells its `surprising` examples from the programs
    /// that got further, with the share of failures among the programs that have it. Classes
    /// that surprised in none of the last `news` programs are passed over.
    pub fn standing_out(
        &self,
        news: usize,
        surprising: impl Fn(&Example) -> bool,
    ) -> Vec<(FailureClass, FeaturePattern, f64)> {
        let mut by_failure_class: BTreeMap<&FailureClass, Vec<&Example>> = BTreeMap::new();
        for example in self.recent.iter().filter(|example| surprising(example)) {
            if let Some(failure_class) = &example.failure_class {
                by_failure_class.entry(failure_class).or_default().push(example);
            }
        }
        let lately: Vec<_> = self
            .recent
            .iter()
            .rev()
            .take(news)
            .filter(|e| surprising(e))
            .filter_map(|e| e.failure_class.as_ref())
            .collect();
        let best = |(failure_class, examples): (&FailureClass, Vec<&Example>)| {
            let examples = &examples[examples.len().saturating_sub(MAX_SURPRISES)..];
            let mut failures: FxHashMap<FeaturePattern, f64> = FxHashMap::default();
            for pattern in examples.iter().flat_map(|example| PatternSet::of(&example.features).0) {
                *failures.entry(pattern).or_default() += 1.0;
            }
            let total = examples.len() as f64;
            let usual = total / (total + self.all.past(failure_class.reached) + 1.0);
            let scored = failures.into_iter().filter_map(|(pattern, failed)| {
                let survived = self.got_past(&pattern, failure_class.reached);
                let precision = failed / (failed + survived + 0.5);
                let score = failed * (precision / usual).ln()
                    + survived * ((1.0 - precision) / (1.0 - usual)).ln();
                let stands_out = !FRAME.contain_all(&[pattern])
                    && precision > usual.max(LEAST_PRECISION)
                    && score > SIGNIFICANCE;
                stands_out.then_some((score, pattern, precision))
            });
            let (_, pattern, precision) =
                scored.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)))?;
            Some((failure_class.clone(), pattern, precision))
        };
        by_failure_class
            .into_iter()
            .filter(|(failure_class, _)| lately.contains(failure_class))
            .filter(|(_, examples)| examples.len() > 1)
            .filter_map(best)
            .collect()
    }

    pub fn got_past(&self, pattern: &FeaturePattern, reached: Reached) -> f64 {
        self.by_pattern.get(pattern).map_or(0.0, |counts| counts.past(reached))
    }
}
