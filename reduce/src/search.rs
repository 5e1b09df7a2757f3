//! Runs the passes, trying as many edits in one compile as are likely to succeed together.
//!
//! This is probabilistic delta debugging (Wang et al., 2021). Each edit has a chance of losing the
//! fault, which rises whenever a batch that holds it does.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use hlslsmith_hlsl::case::Pipeline;
use hlslsmith_hlsl::syntax::NodeId;

use super::edit::Edit;
use super::fragile::FragileConstructs;
use super::judging::Judging;
use super::passes::{FINISHING, Pass, SHRINKING};
use super::specimen::{Lineage, Specimen};

/// At this chance an edit is tried by itself.
const EVEN: f64 = 0.5;
/// Less than 1, for rounding.
const CERTAIN: f64 = 0.999;

/// Names an edit from one candidate to the next: its pass, target and label.
type Key = (&'static str, Option<Lineage>, String);

#[derive(Clone, Default)]
struct Knowledge {
    chances: HashMap<Key, f64>,
    /// The edits of the present pass that the checker or the interpreter refused.
    invalid: HashSet<Key>,
}

pub(super) struct Search<'a, 'b> {
    best: Specimen,
    judging: &'a mut Judging<'b>,
    known: Knowledge,
    /// Each case that has been the best, so that no two passes can undo each other for ever.
    visited: HashSet<(String, Pipeline)>,
}

impl<'a, 'b> Search<'a, 'b> {
    pub fn new(best: Specimen, judging: &'a mut Judging<'b>) -> Self {
        let visited = HashSet::from([identity(&best)]);
        Self { best, judging, known: Knowledge::default(), visited }
    }

    pub fn run(mut self) -> Specimen {
        // An edit that failed may succeed once its surroundings have changed.
        while self.exhaust(SHRINKING) {
            self.known.chances.clear();
        }
        self.exhaust(FINISHING);
        self.best
    }

    /// Tries each edit of each pass once. Returns whether any succeeded.
    fn exhaust(&mut self, passes: &[Pass]) -> bool {
        let before = self.visited.len();
        let mut count = None;
        while count.replace(self.visited.len()) != Some(self.visited.len()) {
            for pass in passes {
                self.known.invalid.clear();
                while self.improve(pass) {}
            }
        }
        self.visited.len() > before
    }

    /// Tries batches of a pass's edits until one keeps the fault, or none is left.
    fn improve(&mut self, pass: &Pass) -> bool {
        let edits = (pass.edits)(&self.best);
        let fragile = OnceCell::new();
        loop {
            // Each candidate is what would come next if those before it failed.
            let mut planned: Vec<(Specimen, Knowledge)> = Vec::new();
            while planned.len() < self.judging.width() && !self.judging.must_stop() {
                let (batch, prior) = self.next_batch(pass, &edits);
                if batch.is_empty() {
                    break;
                }
                let (valid, candidate) = Specimen::most_of(&batch, &|edits| {
                    let candidate = self.best.edited_and_swept(edits)?;
                    (self.is_new(&candidate)
                        && fragile
                            .get_or_init(|| FragileConstructs::of(&self.best))
                            .cover(&candidate))
                    .then_some(candidate)
                });
                let valid: Vec<_> = valid.iter().map(|edit| self.key(pass, edit)).collect();
                let keys = batch.iter().map(|edit| self.key(pass, edit));
                let invalid: Vec<_> = keys.filter(|key| !valid.contains(key)).collect();
                self.known.invalid.extend(invalid);
                planned.extend(candidate.map(|candidate| (candidate, self.known.clone())));
                self.blame(valid, prior);
            }
            if planned.is_empty() {
                return false;
            }
            let cases: Vec<_> = planned.iter().map(|(candidate, _)| &candidate.case).collect();
            if let Some((index, mismatches)) = self.judging.first_failing(&cases) {
                (self.best, self.known) = planned.swap_remove(index);
                self.best.mismatches = mismatches;
                self.visited.insert(identity(&self.best));
                return true;
            }
        }
    }

    /// Buffers that have only grown, by inputs that the sweep then took out, are no progress.
    fn is_new(&self, candidate: &Specimen) -> bool {
        let bytes = |specimen: &Specimen| -> usize {
            let resources = specimen.case.pipeline.resources.iter();
            resources.flat_map(|resource| &resource.buffer.data).map(Vec::len).sum()
        };
        let is_known_text = self.visited.iter().any(|(source, _)| *source == candidate.case.source);
        !is_known_text
            || (bytes(candidate) <= bytes(&self.best)
                && !self.visited.contains(&identity(candidate)))
    }

    fn key(&self, pass: &Pass, edit: &Edit) -> Key {
        (pass.name, edit.target.map(|id| self.best.lineage(id)), edit.label.clone())
    }

    /// The batch expected to apply the most edits, and the chance assumed for an untried one.
    fn next_batch<'e>(&self, pass: &Pass, edits: &'e [Edit]) -> (Vec<&'e Edit>, f64) {
        let mut claimed: Vec<Range<NodeId>> = Vec::new();
        let mut open = Vec::new();
        for edit in edits {
            let key = self.key(pass, edit);
            let chance = self.known.chances.get(&key).copied();
            let range = edit.target.map_or(NodeId(0)..NodeId(u32::MAX), |id| self.best.subtree(id));
            let overlaps =
                |other: &Range<NodeId>| other.start < range.end && range.start < other.end;
            let is_settled =
                self.known.invalid.contains(&key) || chance.is_some_and(|it| it >= CERTAIN);
            if !is_settled && !claimed.iter().any(overlaps) {
                claimed.push(range);
                open.push((edit, chance));
            }
        }
        let prior = (pass.failures / open.len().max(1) as f64).min(EVEN);
        open.sort_by(|a, b| a.1.unwrap_or(prior).total_cmp(&b.1.unwrap_or(prior)));
        let pays = |taken: usize, chance: f64| (taken + 1) as f64 * (1.0 - chance) > taken as f64;
        let batch =
            open.into_iter().enumerate().take_while(|(n, it)| pays(*n, it.1.unwrap_or(prior)));
        (batch.map(|(_, (edit, _))| edit).collect(), prior)
    }

    /// Updates the chances of a batch's edits, given that one of them lost the fault.
    fn blame(&mut self, batch: Vec<Key>, prior: f64) {
        let chance = |key| self.known.chances.get(key).copied().unwrap_or(prior);
        let any = 1.0 - batch.iter().map(|key| 1.0 - chance(key)).product::<f64>();
        for key in batch {
            *self.known.chances.entry(key).or_insert(prior) /= any;
        }
    }
}

fn identity(specimen: &Specimen) -> (String, Pipeline) {
    (specimen.case.source.clone(), specimen.case.pipeline.clone())
}
