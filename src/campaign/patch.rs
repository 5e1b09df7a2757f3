//! How often a hunt's programs have reached the code that a patch changed.

use std::collections::HashMap;

use hlslsmith_harness::coverage::Patch;
use hlslsmith_triage::store::FunctionTally;

/// Of the first program to reach a changed block. As much as thousands of other new blocks.
const GAIN: f64 = 100.0;

pub struct PatchTally {
    patch: Patch,
    /// How many programs have reached a block, and how many seconds into the hunt the first did.
    hits: HashMap<u32, (u32, f64)>,
    programs: u32,
}

impl PatchTally {
    pub fn new(patch: Patch) -> Self {
        Self { patch, hits: HashMap::new(), programs: 0 }
    }

    /// Gives the program's gain: the more seldom the rarest of its blocks is reached, the more.
    pub fn count(&mut self, blocks: &[u32], seconds: f64) -> f64 {
        self.programs += 1;
        let count = |&block: &u32| {
            let (hits, _) = self.hits.entry(block).or_insert((0, seconds));
            *hits += 1;
            *hits
        };
        let rarest = blocks.iter().map(count).min();
        rarest.map_or(0.0, |hits| GAIN * (1.0 - f64::from(hits) / f64::from(self.programs)).powi(2))
    }

    pub fn functions(&self) -> Vec<FunctionTally> {
        let tallies = self.patch.functions.iter().map(|function| {
            let times = || function.blocks.iter().filter_map(|block| Some(self.hits.get(block)?.1));
            FunctionTally {
                name: function.name.clone(),
                reached: self.hits.contains_key(&function.entry) || times().count() > 0,
                blocks: function.blocks.len() as u64,
                blocks_reached: times().count() as u64,
                seconds: times().min_by(f64::total_cmp),
            }
        });
        tallies.collect()
    }
}
