//! What one run of `hunt` did: the figures behind its summary and the report's plots.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use hlslsmith_difftest::Verdict;

/// Past this many samples every other one is dropped, so that a log's size stays flat.
const MAX_SAMPLES: usize = 512;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HuntLog {
    /// Names its file, and its counters in [`super::Finding::hits`].
    pub id: String,
    /// In seconds since 1970.
    pub started: u64,
    pub profile: String,
    pub seed: u64,
    /// `K/N`.
    pub shard: String,
    /// How many seeds of this profile, seed and shard are used up, earlier hunts included.
    pub next_index: u64,
    pub seconds: f64,
    pub programs: u64,
    /// Programs that stayed undefined whatever their inputs, and were not compiled, by reason.
    pub dropped: BTreeMap<String, u64>,
    /// Of the programs that were not steered, for comparison with [`CompilerTally::executed_measures`].
    pub unsteered: ProgramSizes,
    pub reductions: u64,
    /// How many of them took each number of compiles.
    #[serde(skip)]
    pub reduction_compiles: BTreeMap<usize, u64>,
    /// Failures that a known trigger explained and that were reduced all the same.
    pub audits: u64,
    /// Those of `audits` that proved to be another bug.
    pub audits_new: u64,
    /// Failures that no known bug explained, and that were not reduced.
    #[serde(default)]
    pub unreduced: u64,
    /// Programs and reductions that a bug of our own cut short.
    #[serde(default)]
    pub panics: u64,
    pub compilers: BTreeMap<String, CompilerTally>,
    pub samples: Vec<Sample>,
    /// Of a hunt that compared two builds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comparison: Option<Comparison>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// Programs for which both builds gave the same valid module, or modules of which one ran right.
    pub compared: u64,
    /// Those of them whose modules were the same.
    pub identical: u64,
    /// Whether the two are one build, perhaps with other flags.
    pub same_files: bool,
    /// `None` if the code of the builds cannot be compared.
    pub changed_functions: Option<Vec<FunctionTally>>,
}

/// A function in which the new build differs from the old.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FunctionTally {
    pub name: String,
    pub reached: bool,
    /// The basic blocks that differ.
    pub blocks: u64,
    pub blocks_reached: u64,
    /// Into the hunt, when a program first reached one of those.
    pub seconds: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CompilerTally {
    #[serde(flatten)]
    pub programs: Tally,
    /// Sums over the programs that were executed, to show that steering keeps them interesting.
    pub executed_measures: ProgramSizes,
    /// Runs by device (`none` before any) and verdict.
    pub verdicts: BTreeMap<String, BTreeMap<Verdict, u64>>,
    /// By the name of a construct, the programs that held it.
    pub constructs: BTreeMap<String, Tally>,
    /// The feature patterns that steering keeps from this compiler.
    pub blocked: Vec<String>,
    /// The feature patterns that this compiler refuses by design.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refused: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    /// Programs given to the compiler.
    pub compiled: u64,
    /// Those of them that were run and compared.
    pub executed: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProgramSizes {
    pub programs: u64,
    pub statements: u64,
    pub statements_reached: u64,
    pub with_matrix_in_loop: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    /// Since this hunt started.
    pub seconds: f64,
    pub programs: u64,
    pub findings: u64,
    /// The main process's resident memory.
    pub memory_bytes: u64,
    /// By compiler, the basic blocks reached so far. A build that cannot be covered has no entry.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub blocks: BTreeMap<String, u64>,
}

impl HuntLog {
    /// In seconds since 1970.
    pub fn ended(&self) -> f64 {
        self.started as f64 + self.seconds
    }

    pub fn median_compiles(&self) -> Option<usize> {
        let counts = self.reduction_compiles.iter();
        let mut all = counts.flat_map(|(&compiles, &count)| (0..count).map(move |_| compiles));
        all.nth(self.reductions as usize / 2)
    }

    /// Without the details that take up room.
    pub(super) fn totals(&self) -> Self {
        let mut totals = self.clone();
        totals.samples = self.samples.last().cloned().into_iter().collect();
        for tally in totals.compilers.values_mut() {
            (tally.constructs, tally.blocked) = Default::default();
        }
        totals.comparison.iter_mut().for_each(|it| it.changed_functions = None);
        totals
    }

    /// Keeps the samples evenly spaced however long the hunt runs.
    pub fn record(&mut self, sample: Sample) {
        let spacing = sample.seconds / (MAX_SAMPLES / 2) as f64;
        if self.samples.last().is_none_or(|last| sample.seconds - last.seconds >= spacing) {
            self.samples.push(sample);
        }
        if self.samples.len() > MAX_SAMPLES {
            let mut kept = [true, false].into_iter().cycle();
            self.samples.retain(|_| kept.next() == Some(true));
        }
    }
}

impl Tally {
    pub fn count(&mut self, executed: bool) {
        self.compiled += 1;
        self.executed += u64::from(executed);
    }
}

impl std::ops::AddAssign for ProgramSizes {
    fn add_assign(&mut self, other: Self) {
        self.programs += other.programs;
        self.statements += other.statements;
        self.statements_reached += other.statements_reached;
        self.with_matrix_in_loop += other.with_matrix_in_loop;
    }
}
