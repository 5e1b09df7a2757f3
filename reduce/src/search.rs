//! Runs the passes, trying as many edits in one compile as are likely to succeed together.
//!
//! This is probabilistic delta debugging (Wang et al., 2021). Each edit has a chance of losing the
//! fault, which rises whenever a batch that holds it does.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use hlslsmith_hlsl::case::{Mismatch, Pipeline};
use hlslsmith_hlsl::syntax::NodeId;

use super::drift::Vocabulary;
use super::edit::Edit;
use super::judging::Judging;
use super::passes::{FINISHING, Pass, SHRINKING, TIDYING};
use super::specimen::{Lineage, Specimen};

/// At this chance an edit is tried by itself.
const EVEN: f64 = 0.5;
/// Less than 1, for rounding.
const CERTAIN: f64 = 0.999;
/// How many candidates that pass take as long as one that hangs.
const COST_OF_A_HANG: f64 = 50.0;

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
        // A case that could not be shrunk to the end still gets small buffers and plain names.
        self.judging.reserve = self.judging.options.max_compiles / 10;
        // An edit that failed may succeed once its surroundings have changed. That is too
        // unlikely for a batch of them to pay.
        while self.exhaust(SHRINKING) {
            self.known.chances.retain(|_, chance| *chance >= CERTAIN);
            self.known.chances.values_mut().for_each(|chance| *chance = EVEN);
        }
        // The way back to constants may lead through a case that has been left.
        self.visited = HashSet::from([identity(&self.best)]);
        self.exhaust(FINISHING);
        self.judging.reserve = 0;
        if self.judging.was_cut_short() {
            self.exhaust(&[TIDYING]);
        }
        self.best
    }

    /// Applies the untried edits of each pass in turn, and judges only the end of it.
    fn leap(&mut self, passes: &[Pass]) {
        let mut reached: Option<Specimen> = None;
        for pass in passes {
            let from = reached.as_ref().unwrap_or(&self.best);
            let (edits, vocabulary) = ((pass.edits)(from), Vocabulary::of(from));
            let is_untried =
                |edit: &&Edit| !self.known.chances.contains_key(&key(from, pass, edit));
            let batch = disjoint(from, edits.iter().filter(is_untried));
            let (_, next) = Specimen::most_of(&batch, &|edits| {
                let next = from.edited_and_swept(edits)?;
                vocabulary.admits(&next).then_some(next)
            });
            reached = next.or(reached);
        }
        if let Some(reached) = reached.filter(|it| self.is_new(it))
            && !self.judging.must_stop()
            && let Some((_, mismatches)) = self.judging.first_failing(&[&reached.case])
        {
            self.advance(reached, mismatches);
        }
    }

    fn advance(&mut self, to: Specimen, mismatches: Vec<Mismatch>) {
        self.best = to;
        self.best.mismatches = mismatches;
        self.visited.insert(identity(&self.best));
    }

    /// Tries each edit of each pass once. Returns whether any succeeded.
    fn exhaust(&mut self, groups: &[&[Pass]]) -> bool {
        let before = self.visited.len();
        let mut count = None;
        while count.replace(self.visited.len()) != Some(self.visited.len()) {
            for &group in groups {
                if group.len() > 1 {
                    self.leap(group);
                }
                for pass in group {
                    self.known.invalid.clear();
                    while self.improve(pass) {}
                }
            }
        }
        self.visited.len() > before
    }

    /// Tries batches of a pass's edits until one keeps the fault, or none is left.
    fn improve(&mut self, pass: &Pass) -> bool {
        let edits = (pass.edits)(&self.best);
        let vocabulary = OnceCell::new();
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
                    let vocabulary = vocabulary.get_or_init(|| Vocabulary::of(&self.best));
                    (self.is_new(&candidate) && vocabulary.admits(&candidate)).then_some(candidate)
                });
                let valid: Vec<_> = valid.iter().map(|edit| key(&self.best, pass, edit)).collect();
                let keys = batch.iter().map(|edit| key(&self.best, pass, edit));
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
                let (candidate, known) = planned.swap_remove(index);
                self.known = known;
                self.advance(candidate, mismatches);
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

    /// The batch expected to apply the most edits for its cost, and the chance assumed for an
    /// untried one.
    fn next_batch<'e>(&self, pass: &Pass, edits: &'e [Edit]) -> (Vec<&'e Edit>, f64) {
        let chance = |edit: &Edit| self.known.chances.get(&key(&self.best, pass, edit)).copied();
        let is_open = |edit: &&Edit| {
            !self.known.invalid.contains(&key(&self.best, pass, edit))
                && chance(edit).is_none_or(|it| it < CERTAIN)
        };
        let open = disjoint(&self.best, edits.iter().filter(is_open));
        let prior = (pass.failures / open.len().max(1) as f64).min(EVEN);
        let mut open: Vec<_> =
            open.into_iter().map(|it| (it, chance(it).unwrap_or(prior))).collect();
        open.sort_by(|a, b| a.1.total_cmp(&b.1));
        let surcharge = if self.judging.options.slow_to_fail { COST_OF_A_HANG } else { 0.0 };
        let (mut batch, mut success, mut best_rate) = (Vec::new(), 1.0, 0.0);
        for (edit, chance) in open {
            success *= 1.0 - chance;
            let rate = (batch.len() + 1) as f64 * success / (1.0 + surcharge * success);
            if rate <= best_rate {
                break;
            }
            batch.push(edit);
            best_rate = rate;
        }
        (batch, prior)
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

fn key(specimen: &Specimen, pass: &Pass, edit: &Edit) -> Key {
    (pass.name, edit.target.map(|id| specimen.lineage(id)), edit.label.clone())
}

/// The edits whose targets overlap that of no earlier one.
fn disjoint<'e>(specimen: &Specimen, edits: impl Iterator<Item = &'e Edit>) -> Vec<&'e Edit> {
    let mut claimed: Vec<Range<NodeId>> = Vec::new();
    let claim = |edit: &&Edit| {
        let range = edit.target.map_or(NodeId(0)..NodeId(u32::MAX), |id| specimen.subtree(id));
        let is_free = claimed.iter().all(|it| it.start >= range.end || range.start >= it.end);
        claimed.extend(is_free.then_some(range));
        is_free
    };
    edits.filter(claim).collect()
}

fn identity(specimen: &Specimen) -> (String, Pipeline) {
    (specimen.case.source.clone(), specimen.case.pipeline.clone())
}
