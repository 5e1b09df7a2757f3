//! Detection power: how often a miscompiled instruction would show in a program's outputs.

use std::collections::BTreeMap;

use anyhow::Result;
use hlslsmith_difftest::{Drivers, EarlierStages, Effort, Runner};
use hlslsmith_harness::compiler::Compiler;
use hlslsmith_hlsl::case::Case;
use hlslsmith_oracle::spirv;
use hlslsmith_oracle::vm::Options;
use indicatif::ProgressBar;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use serde::Serialize;

use super::ProgramRange;
use crate::stream::Stream;

/// Drawn with replacement, so that every program weighs the same.
const MUTANTS_PER_PROGRAM: usize = 20;

#[derive(Default, Serialize)]
pub struct Detection {
    pub tried: u64,
    pub changed_outputs: u64,
    /// Those that made the module hang or go undefined, which a hunt reports as well.
    pub faulted: u64,
    /// By the kind of change, such as `OpIAdd -> OpISub`.
    pub kinds: BTreeMap<String, Survival>,
}

#[derive(Default, Serialize)]
pub struct Survival {
    pub tried: u64,
    pub survived: u64,
    /// The seed and the instruction of the first survivor.
    pub example: Option<String>,
}

impl Detection {
    /// `None` if nothing could be altered.
    pub fn share(&self) -> Option<f64> {
        (self.tried > 0).then(|| (self.changed_outputs + self.faulted) as f64 / self.tried as f64)
    }

    fn try_mutants(&mut self, seed: u64, words: &[u32], case: &Case) -> Result<()> {
        let mutants = spirv::mutants(words)?;
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        for mutant in std::iter::from_fn(|| mutants.choose(&mut random)).take(MUTANTS_PER_PROGRAM) {
            let run = spirv::execute(&mutant.apply(words), &case.pipeline, &Options::default());
            let (changed, faulted) = match run {
                Ok(run) => {
                    (!case.expectation.compare(&case.pipeline, &run.outputs).is_empty(), false)
                }
                Err(fault) => (false, fault.kind.is_hang() || fault.kind.is_undefined()),
            };
            self.tried += 1;
            self.changed_outputs += u64::from(changed);
            self.faulted += u64::from(faulted);
            let kind = self.kinds.entry(mutant.change().into()).or_default();
            kind.tried += 1;
            if !changed && !faulted {
                kind.survived += 1;
                kind.example.get_or_insert_with(|| format!("seed {seed}, {mutant}"));
            }
        }
        Ok(())
    }
}

/// Passes over a program whose unaltered module is not right.
pub fn measure(
    runner: &Runner,
    compiler: &Compiler,
    sample: ProgramRange,
    progress: &ProgressBar,
) -> Result<Detection> {
    let mut detection = Detection::default();
    for seed in sample.seeds() {
        progress.inc(1);
        let Ok(prepared) = Stream::generated(sample.profile).unguided(seed) else {
            continue;
        };
        let trial = runner.trial(
            compiler,
            &prepared.test,
            Drivers::IfNeeded,
            EarlierStages::Never,
            Effort::Quick,
        )?;
        if let Some(module) =
            trial.spirv.as_ref().filter(|_| trial.ended_on_cpu() && trial.faults().next().is_none())
        {
            detection.try_mutants(seed, module.words(), &prepared.test.case)?;
        }
    }
    Ok(detection)
}
