//! The user's shaders as seeds, and the choice between generating a program and mutating one.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use hlslsmith_gen::mutate::{Seed, mutants};
use hlslsmith_gen::{Mask, Profile, generate};
use hlslsmith_hlsl::case::{Annotations, Case};
use hlslsmith_oracle::hlsl::{Options, evaluate};
use hlslsmith_triage::findings::Measures;
use hlslsmith_triage::subject::{Meaning, Subject, front_end};

use crate::campaign::program::{Dropped, Prepared, prepare};
use crate::inputs;
use crate::output::warn;

/// How many mutants of one input may be undefined before the input is dropped.
const ATTEMPTS: usize = 12;
/// A mutant that takes this many times the steps of its seed has most likely stopped ending.
const MAX_SLOWDOWN: u64 = 32;
const MIN_STEPS: u64 = 1000;
/// Of the inputs that a bare shader gets. It is fixed so that bytes always name the same mutant.
const INPUT_SEED: u64 = 0;

/// The default has no seeds, and generates every program.
#[derive(Default)]
pub struct Seeds {
    seeds: Vec<Seed>,
    /// Each seed as its file has it.
    originals: Vec<Subject>,
    only_mutants: bool,
}

impl Seeds {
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
        Ok(seeds)
    }

    /// For every program to be a mutant of this file.
    pub fn like(file: &Path) -> Result<Self> {
        let mut seeds = Self { only_mutants: true, ..Self::default() };
        seeds.add(file).with_context(|| format!("cannot make programs like {}", file.display()))?;
        Ok(seeds)
    }

    /// The `nth` of the cases that are tested as they stand, before any mutant.
    pub fn opening(&self, nth: usize) -> Option<Prepared> {
        self.originals.get(nth).filter(|_| self.only_mutants).cloned().map(unmeasured)
    }

    /// The program that any bytes stand for.
    pub fn prepare(&self, profile: Profile, bytes: &[u8]) -> Result<Prepared, Dropped> {
        self.mutant(bytes).unwrap_or_else(|| prepare(generate(profile, bytes)))
    }

    /// `None` if the bytes stand for a generated program. The mask has no say, so that steering
    /// never turns one mutant into another.
    pub fn mutant(&self, bytes: &[u8]) -> Option<Result<Prepared, Dropped>> {
        let (_, body) = Mask::split(bytes);
        let is_mutant = self.only_mutants || body.first().is_some_and(|byte| byte % 2 == 1);
        let (index, attempts) = mutants(&self.seeds, body).filter(|_| is_mutant)?;
        let found = attempts
            .take(ATTEMPTS)
            .flatten()
            .find_map(|mutant| subject_of(mutant, &self.originals[index]));
        Some(
            found
                .map(unmeasured)
                .ok_or_else(|| Dropped("no mutant of the seed was well defined".into())),
        )
    }

    /// Adds those of a file's cases that can serve, and fails if none can.
    fn add(&mut self, file: &Path) -> Result<()> {
        let (before, mut refusal) = (self.seeds.len(), anyhow!("it holds no case"));
        for read in inputs::cases(file, INPUT_SEED, None)? {
            match admit(read.case) {
                Ok((seed, original)) => {
                    if let Meaning::Open(reason) = &original.meaning {
                        warn(format_args!(
                            "most mutants of {} will only be compiled: {reason}",
                            file.display()
                        ));
                    }
                    self.seeds.push(seed);
                    self.originals.push(original);
                }
                Err(reason) => refusal = reason,
            }
        }
        if self.seeds.len() > before { Ok(()) } else { Err(refusal) }
    }
}

fn admit(case: Case) -> Result<(Seed, Subject)> {
    let (program, checked) = front_end(&case).map_err(|refusal| anyhow!("{refusal}"))?;
    ensure!(
        checked.entry_point(&case.pipeline.entry).is_some(),
        "it has no entry point `{}`",
        case.pipeline.entry
    );
    let seed = Seed { program, checked, pipeline: case.pipeline.clone() };
    let recomputed = Subject::recomputed(case.clone());
    let original = match (&recomputed.meaning, Subject::of(case)) {
        (Meaning::Misbound(reason), _) => bail!("{reason}"),
        // The fault may be the interpreter's, and every mutant would inherit it.
        (Meaning::Computed(_), Subject { meaning: Meaning::Disputed(reason), .. }) => {
            bail!("{reason}")
        }
        _ => recomputed,
    };
    let varies = mutants(std::slice::from_ref(&seed), &[])
        .is_some_and(|(_, attempts)| attempts.take(ATTEMPTS).flatten().next().is_some());
    ensure!(varies, "it has nothing to mutate");
    Ok((seed, original))
}

/// `None` if the mutant is undefined and its seed is not.
fn subject_of(mutant: Seed, original: &Subject) -> Option<Subject> {
    let annotations = Annotations { xfail: Vec::new(), ..original.case.annotations.clone() };
    let source = hlslsmith_hlsl::print(&mutant.program);
    let case =
        Case { annotations, ..Case::new(source, original.case.flags.clone(), mutant.pipeline) };
    // Read back, so that the expected values are those of the text that the compilers get.
    let (program, checked) = front_end(&case).ok()?;
    let steps = original.proof().map_or(0, |proof| proof.steps).max(MIN_STEPS);
    let options = Options {
        max_steps: Options::default().max_steps.min(steps * MAX_SLOWDOWN),
        ..Options::default()
    };
    let evaluation = evaluate(&checked, &case.pipeline, &options);
    let subject = Subject::evaluated(case, &program, &checked, evaluation);
    match subject.meaning {
        Meaning::Computed(_) => Some(subject),
        Meaning::Open(_) if original.proof().is_none() => Some(subject),
        _ => None,
    }
}

/// The measures describe the generator, so a mutant adds nothing to them.
fn unmeasured(subject: Subject) -> Prepared {
    Prepared { subject, measures: Measures::default() }
}
