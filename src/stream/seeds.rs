//! The user's shaders as seeds, and the choice between generating a program and mutating one.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use hlslsmith_difftest::{Drivers, EarlierStages, Effort, Reference, Runner, TestCase};
use hlslsmith_gen::Mask;
use hlslsmith_gen::mutate::{Seed, mutants};
use hlslsmith_hlsl::case::Case;
use rand::{Rng, RngExt};

use super::mutant::{seed_of, test_of};
use super::program::{Dropped, TestProgram};
use crate::inputs::{self, Request};
use crate::stderr::warn;

pub const NO_SEEDS: &str = "this input is a mutant; set HLSLSMITH_SEEDS to the folder of its seeds";

const MUTANT_SHARE: f64 = 0.5;
/// Follows the mask in the input of a mutant. Any other input means the same with and without seeds.
const MUTANT_MARK: &[u8] = b"mutant:";
/// How many mutants of one input may be undefined before the input is dropped.
const ATTEMPTS: usize = 12;
/// Of the inputs that a bare shader gets. It is fixed so that bytes always name the same mutant.
const INPUT_SEED: u64 = 0;

/// The default has no seeds, and generates every program.
#[derive(Default)]
pub struct Seeds {
    seeds: Vec<Seed>,
    /// Each seed as its file has it.
    originals: Vec<TestCase>,
    /// The file that every program is a mutant of, if there is one.
    like: Option<PathBuf>,
}

impl Seeds {
    pub fn is_mutant(bytes: &[u8]) -> bool {
        edits_in(bytes).is_some()
    }

    /// For half of the programs to be mutants. Names the files that it passes over on stderr.
    pub fn in_folder(folder: &Path) -> Result<Self> {
        ensure!(
            folder.try_exists()?,
            "{} does not exist; --seeds takes a folder of .test or .hlsl files",
            folder.display()
        );
        let mut seeds = Self::default();
        for file in inputs::files(&[PathBuf::from(folder)], &["test", "hlsl"])? {
            if let Err(reason) = seeds.add(&file) {
                warn(format_args!("skipped the seed {}: {reason:#}", file.display()));
            }
        }
        ensure!(!seeds.seeds.is_empty(), "no file in {} can serve as a seed", folder.display());
        Ok(seeds.name_the_undefined())
    }

    /// For every program to be a mutant of this file.
    pub fn like(file: &Path) -> Result<Self> {
        let mut seeds = Self { like: Some(file.into()), ..Self::default() };
        seeds.add(file).with_context(|| format!("cannot make programs like {}", file.display()))?;
        Ok(seeds.name_the_undefined())
    }

    /// Refuses seeds of which nothing could be learned with these compilers.
    pub fn require_one_that_runs(&self, runner: &Runner) -> Result<()> {
        let mut reason = None;
        for test in &self.originals {
            for compiler in &runner.toolchain.compilers {
                let excuse = runner.devices().rule_out(&compiler.into(), &test.case);
                let trial = runner.trial(
                    compiler,
                    test,
                    Drivers::IfNeeded,
                    EarlierStages::Never,
                    Effort::Quick,
                )?;
                let has_no_answer = matches!(test.reference, Reference::Open(_));
                let is_judged = trial.is_judged() || has_no_answer && trial.is_valid;
                if is_judged && excuse.is_none() {
                    return Ok(());
                }
                reason = reason.or(excuse).or(trial.runs().next().map(|run| run.message.clone()));
            }
        }
        match (&self.like, reason) {
            (Some(file), Some(why)) => bail!(
                "cannot make programs like {}: it runs on none of these compilers and devices: {why}",
                file.display()
            ),
            _ => Ok(()),
        }
    }

    /// The `nth` of the cases that are tested as they stand, before any mutant.
    pub fn unmutated(&self, nth: usize) -> Option<TestProgram> {
        self.originals
            .get(nth)
            .filter(|_| self.like.is_some())
            .map(|test| TestProgram { is_users_own: true, ..TestProgram::unmeasured(test.clone()) })
    }

    /// Decides whether `bytes` shall stand for a mutant or for a generated program.
    pub fn assign(&self, bytes: &[u8], random: &mut impl Rng) -> Vec<u8> {
        let (mask, body) = Mask::split(bytes);
        let is_mutant =
            self.like.is_some() || (!self.seeds.is_empty() && random.random_bool(MUTANT_SHARE));
        let mark = if is_mutant { MUTANT_MARK } else { &[] };
        mask.join(&[mark, edits_in(bytes).unwrap_or(body)].concat())
    }

    /// Whether `bytes` stand for a mutant although there is no seed.
    pub fn are_missing_for(&self, bytes: &[u8]) -> bool {
        self.seeds.is_empty() && edits_in(bytes).is_some()
    }

    /// `None` if the bytes stand for a generated program.
    pub fn mutant(&self, bytes: &[u8]) -> Option<Result<TestProgram, Dropped>> {
        let Some((index, attempts)) = mutants(&self.seeds, edits_in(bytes)?) else {
            return Some(Err(Dropped(NO_SEEDS.into())));
        };
        let found = attempts
            .take(ATTEMPTS)
            .flatten()
            .find_map(|mutant| test_of(mutant, &self.originals[index]));
        Some(
            found
                .map(TestProgram::unmeasured)
                .ok_or_else(|| Dropped("no mutant of the seed was well defined".into())),
        )
    }

    /// In one line, since a suite of numerical tests has hundreds.
    fn name_the_undefined(self) -> Self {
        let undefined =
            self.originals.iter().filter(|original| original.reference_run().is_none()).count();
        if undefined > 0 {
            warn(format_args!(
                "seeds without one exact answer, whose mutants are mostly compiled and not run: {undefined} of {} (`eval` says why)",
                self.seeds.len()
            ));
        }
        self
    }

    /// Adds those of a file's cases that can serve, and fails if none can.
    fn add(&mut self, file: &Path) -> Result<()> {
        let (before, mut refusal) = (self.seeds.len(), anyhow!("it holds no case"));
        for read in inputs::cases(file, &Request { seed: INPUT_SEED, ..Request::default() })? {
            match admit(read.case) {
                Ok((seed, original)) => {
                    self.seeds.push(seed);
                    self.originals.push(original);
                }
                Err(reason) => refusal = reason,
            }
        }
        if self.seeds.len() > before { Ok(()) } else { Err(refusal) }
    }
}

/// The mask has no part in a mutant, so that steering never turns one into another.
fn edits_in(bytes: &[u8]) -> Option<&[u8]> {
    Mask::split(bytes).1.strip_prefix(MUTANT_MARK)
}

fn admit(case: Case) -> Result<(Seed, TestCase)> {
    let seed = seed_of(&case)?;
    let is_defined = || TestCase::recomputed(case.clone()).reference_run().is_some();
    let original = TestCase::of(case.clone());
    match &original.reference {
        Reference::Misbound(reason) => bail!("{reason}"),
        // The fault may be the interpreter's, and every mutant would inherit it.
        Reference::Disputed(reason) if is_defined() => bail!("{reason}"),
        _ => {}
    }
    // Without this, a hunt would pass over dropped mutants for ever.
    let serves =
        |mutant: Seed| mutant.program != seed.program && test_of(mutant, &original).is_some();
    let varies = mutants(std::slice::from_ref(&seed), &[])
        .is_some_and(|(_, attempts)| attempts.take(4 * ATTEMPTS).flatten().any(serves));
    ensure!(varies, "it has nothing to mutate");
    Ok((seed, original))
}

#[cfg(test)]
mod tests {
    use hlslsmith_gen::bytes_for_seed;
    use rand::SeedableRng;
    use rand::rngs::Xoshiro256PlusPlus;

    use super::*;

    /// Many edits to it divide by zero, leave the table or never end.
    const FRAGILE: &str = "RWStructuredBuffer<uint> Fragile;
        [numthreads(2, 1, 1)] void main(uint index : SV_GroupIndex) {
            uint table[2] = {3, 5}, sum = 1;
            for (uint i = 0; i != 2; i++) sum += table[i] / Fragile[index];
            Fragile[index] = sum;
        }";

    fn seeds_of(source: &str) -> Seeds {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("seed.hlsl"), source).unwrap();
        Seeds::in_folder(folder.path()).unwrap()
    }

    fn inputs(seeds: &Seeds, count: u64) -> Vec<Vec<u8>> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        (0..count).map(|number| seeds.assign(&bytes_for_seed(number, None), &mut random)).collect()
    }

    fn tests(seeds: &Seeds, count: u64) -> Vec<TestCase> {
        inputs(seeds, count)
            .iter()
            .filter_map(|bytes| Some(seeds.mutant(bytes)?.ok()?.test))
            .collect()
    }

    #[test]
    fn about_half_of_the_programs_are_mutants_with_expected_values_of_their_own() {
        let tests = tests(&seeds_of(FRAGILE), 200);
        assert!((80..=120).contains(&tests.len()), "{} of 200", tests.len());
        for TestCase { case, .. } in tests {
            let read_back = TestCase::of(Case::from_test_file(&case.to_test_file()).unwrap());
            assert!(matches!(read_back.reference, Reference::Agreed(_)), "{read_back:?}");
        }
    }

    #[test]
    fn mutants_of_an_undefined_seed_expect_nothing_unless_they_are_defined() {
        let tests = tests(&seeds_of(&FRAGILE.replace("i != 2", "i != 3")), 40);
        assert!(tests.iter().any(|test| test.reference_run().is_none()));
        for test in tests {
            assert_eq!(test.case.expectation.is_none(), test.reference_run().is_none());
        }
    }

    #[test]
    fn without_its_seeds_a_mutant_is_never_taken_for_a_generated_program() {
        let (seeds, none) = (seeds_of(FRAGILE), Seeds::default());
        for (number, bytes) in (0..).zip(inputs(&seeds, 20)) {
            let is_mutant = seeds.mutant(&bytes).is_some();
            assert_eq!(none.are_missing_for(&bytes), is_mutant, "seed {number}");
            assert_eq!(
                none.mutant(&bytes).map(|mutant| mutant.is_err()),
                is_mutant.then_some(true)
            );
            assert_eq!(bytes != bytes_for_seed(number, None), is_mutant, "seed {number}");
        }
    }
}
