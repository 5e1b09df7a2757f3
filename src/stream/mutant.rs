//! From a case to mutants of it that have expected values of their own.

use anyhow::{Result, anyhow, ensure};
use hlslsmith_difftest::{Reference, TestCase, front_end};
use hlslsmith_gen::mutate::{Seed, distant_mutant};
use hlslsmith_hlsl::case::{Annotations, Case, Flags};
use hlslsmith_oracle::hlsl::{Options, evaluate};
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

/// A mutant that takes this many times the steps of its seed has most likely stopped ending.
const MAX_SLOWDOWN: u64 = 32;
const MIN_STEPS: u64 = 1000;
/// An edit takes a millisecond and a compile fifty, so a mutant of the corpus has many. Each
/// attempt after one that is undefined has fewer.
const EDITS: [u32; 4] = [16, 8, 4, 2];

/// Of a group of flags, that a tuned program has one of them.
const TUNING_CHANCE: f64 = 0.45;

/// A mutant with one right answer that `will_do`. `donor` gives the parts that are spliced in.
pub fn edited(
    parent: Case,
    donor: &Case,
    will_do: impl Fn(&TestCase) -> bool,
    random: &mut impl Rng,
) -> Option<TestCase> {
    let (seed, donor) = (seed_of(&parent).ok()?, seed_of(donor).ok()?);
    let parent = TestCase::recomputed(parent);
    parent.reference_run()?;
    let attempt = |edits| test_of(distant_mutant(&seed, &donor, edits, random.random())?, &parent);
    EDITS.into_iter().filter_map(attempt).find(will_do)
}

/// The same program with other flags from `groups`. `None` if the same ones are drawn.
pub fn tuned(parent: Case, groups: &[&[&str]], random: &mut impl Rng) -> Option<TestCase> {
    let mut flags = parent.flags.clone();
    flags.arguments.retain(|flag| !Flags::TUNING.contains(&flag.as_str()));
    for group in groups {
        let flag = group.choose(random).filter(|_| random.random_bool(TUNING_CHANCE));
        flags.arguments.extend(flag.map(|&flag| flag.into()));
    }
    (flags != parent.flags).then(|| TestCase::recomputed(Case { flags, ..parent }))
}

pub fn seed_of(case: &Case) -> Result<Seed> {
    let (program, checked) = front_end(case).map_err(|refusal| anyhow!("{refusal}"))?;
    let entry = &case.pipeline.entry;
    ensure!(checked.has_entry(entry), "it has no entry point `{entry}`");
    Ok(Seed { program, checked, pipeline: case.pipeline.clone() })
}

/// `None` if the mutant is undefined and its seed is not.
pub fn test_of(mutant: Seed, original: &TestCase) -> Option<TestCase> {
    let annotations = Annotations { xfail: Vec::new(), ..original.case.annotations.clone() };
    let source = hlslsmith_hlsl::print(&mutant.program);
    let case =
        Case { annotations, ..Case::new(source, original.case.flags.clone(), mutant.pipeline) };
    if case.is_compile_only() {
        return Some(TestCase::of(case)).filter(|test| test.is_well_formed);
    }
    // Read back, so that the expected values are those of the text that the compilers get.
    let (program, checked) = front_end(&case).ok()?;
    let steps = original.reference_run().map_or(0, |run| run.steps).max(MIN_STEPS);
    let options = Options {
        max_steps: Options::default().max_steps.min(steps * MAX_SLOWDOWN),
        ..Options::default()
    };
    let evaluation = evaluate(&checked, &case.pipeline, &options);
    let test = TestCase::evaluated(case, &program, &checked, evaluation);
    match test.reference {
        Reference::Computed(_) => Some(test),
        Reference::Open(_) if original.reference_run().is_none() => Some(test),
        _ => None,
    }
}
