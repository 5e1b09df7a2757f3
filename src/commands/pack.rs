//! `pack`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use hlslsmith_gen::{Profile, bytes_for_seed, generate};
use hlslsmith_harness::process;
use hlslsmith_triage::findings::Folder;
use hlslsmith_triage::lab::{CPU, Lab};
use hlslsmith_triage::pack::{Entry, Omission, Writer};
use hlslsmith_triage::subject::Subject;
use indicatif::ProgressBar;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rayon::ThreadPool;
use rayon::prelude::*;
use serde_json::json;

use super::options::{Jobs, ProfileArg, ToolchainArgs};
use crate::campaign::Steering;
use crate::campaign::program::prepare;
use crate::inputs;
use crate::output::{Exit, Output, warn};

const DEFAULT_PROGRAMS: u64 = 1000;
/// Cases are compiled in batches and written in order, so that `--jobs` does not change the pack.
const BATCH_PER_JOB: usize = 16;

/// Compile programs into one file, which `replay` runs on a machine that has no compilers
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  hlslsmith pack --programs 3000 --steer findings --out night.pack"
)]
#[command(mut_arg("devices", |devices| devices.hide(true)))]
pub struct Args {
    /// Cases to pack, as .test or .hlsl files; folders are searched
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The pack to write
    #[arg(long, short, value_name = "FILE")]
    out: PathBuf,
    /// Generate this many programs [default: 1000, or none if files are given]
    #[arg(long, value_name = "N")]
    programs: Option<u64>,
    /// Generate programs for this long, such as 90s or 10m
    #[arg(long = "for", value_name = "TIME", value_parser = humantime::parse_duration)]
    duration: Option<Duration>,
    /// The seed of the first program [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    profile: ProfileArg,
    /// Avoid the compilers' bugs that this findings folder knows, so that more programs give a module
    #[arg(long, value_name = "DIR")]
    steer: Option<PathBuf>,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    toolchain: ToolchainArgs,
}

struct Packer<'a> {
    lab: &'a Lab,
    pool: ThreadPool,
    writer: Writer,
    progress: ProgressBar,
    cases: u64,
    /// Modules by compiler.
    modules: BTreeMap<String, u64>,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let started = Instant::now();
    let mut options = args.toolchain.options()?;
    options.devices = vec![CPU.into()];
    let lab = Lab::open(&options)?;
    let compilers = &lab.toolchain.compilers;
    let load = |folder: &PathBuf| Steering::load(&Folder::open(folder)?, compilers);
    let steering = args.steer.as_ref().map(load).transpose()?;
    let given = read_files(&args.files, &lab)?;
    let programs = match (args.programs, args.duration) {
        (Some(programs), _) => programs,
        (None, Some(_)) => u64::MAX,
        (None, None) => {
            if given.is_empty() {
                DEFAULT_PROGRAMS
            } else {
                0
            }
        }
    };
    let seed = args.seed.unwrap_or_else(|| rand::random::<u32>().into());

    process::catch_interrupts();
    let mut packer = Packer {
        lab: &lab,
        pool: args.jobs.pool()?,
        writer: Writer::create(&args.out)?,
        progress: ProgressBar::new_spinner(),
        cases: 0,
        modules: compilers.iter().map(|compiler| (compiler.name().into(), 0)).collect(),
    };
    packer.add(given.into_iter(), Some, |name, Omission { compiler, reason }| {
        warn(format_args!("{name}: no module from {compiler}: {reason}"));
    })?;
    let in_time = || args.duration.is_none_or(|limit| started.elapsed() < limit);
    let seeds = (0..programs).map(|nth| seed.wrapping_add(nth)).take_while(|_| in_time());
    let make = |seed| in_time().then(|| program(args.profile.profile, seed, steering.as_ref()))?;
    packer.add(seeds, make, |_, _| {})?;

    let Packer { writer, progress, cases, modules, .. } = packer;
    progress.finish_and_clear();
    let total: u64 = modules.values().sum();
    ensure!(total > 0, "nothing gave a module that ends on `cpu`, so no pack was written");
    let bytes = writer.finish()?;
    let shares: Vec<_> =
        modules.iter().map(|(name, count)| format!("{count} from {name}")).collect();
    output.print(
        &json!({
            "file": args.out.to_string_lossy(), "cases": cases, "modules": total, "compilers": modules,
            "bytes": bytes, "seed": seed, "seconds": started.elapsed().as_secs_f64(),
        }),
        format_args!(
            "{}: {total} modules of {cases} cases ({}), {:.1} MB",
            args.out.display(), shares.join(", "), bytes as f64 / 1e6
        ),
    );
    Ok(Exit::Fine)
}

fn read_files(paths: &[PathBuf], lab: &Lab) -> Result<Vec<(String, Subject)>> {
    let mut subjects = Vec::new();
    for path in inputs::files(paths, &["test", "hlsl"])? {
        let name = path.display().to_string();
        match inputs::cases(&path, 0, Some(lab)) {
            Ok(cases) => subjects
                .extend(cases.into_iter().map(|read| (name.clone(), Subject::of(read.case)))),
            // A suite's folder also holds tests of textures and other stages.
            Err(error) if !paths.contains(&path) => warn(format_args!("skipped {name}: {error}")),
            Err(error) => return Err(error).context(name),
        }
    }
    ensure!(paths.is_empty() || !subjects.is_empty(), "none of those files can be read");
    Ok(subjects)
}

/// `None` unless it has one right answer.
fn program(profile: Profile, seed: u64, steering: Option<&Steering>) -> Option<(String, Subject)> {
    let mut bytes = bytes_for_seed(seed, None);
    if let Some(steering) = steering {
        (bytes, _) = steering.steer(&bytes, &mut Xoshiro256PlusPlus::seed_from_u64(seed));
    }
    let subject = prepare(generate(profile, &bytes)).ok()?.subject;
    subject.proof().is_some().then(|| (format!("seed {seed}"), subject))
}

impl Packer<'_> {
    /// Ctrl-C ends it early, and keeps what is done.
    fn add<T: Send>(
        &mut self,
        items: impl Iterator<Item = T>,
        make: impl Fn(T) -> Option<(String, Subject)> + Sync + Send,
        on_omission: impl Fn(&str, Omission),
    ) -> Result<()> {
        let mut items = items.peekable();
        while items.peek().is_some() && !process::interrupted() {
            let batch: Vec<T> =
                items.by_ref().take(BATCH_PER_JOB * self.pool.current_num_threads()).collect();
            let compile = |(name, subject)| Entry::compile(self.lab, name, &subject);
            let compiled: Vec<_> = self
                .pool
                .install(|| batch.into_par_iter().filter_map(&make).map(compile).collect());
            for result in compiled.into_iter().filter(|it| it.is_ok() || !process::interrupted()) {
                let (entry, omissions) = result?;
                omissions.into_iter().for_each(|omission| on_omission(&entry.name, omission));
                self.write(&entry)?;
            }
        }
        Ok(())
    }

    fn write(&mut self, entry: &Entry) -> Result<()> {
        if entry.modules.is_empty() {
            return Ok(());
        }
        self.writer.add(entry)?;
        self.cases += 1;
        for module in &entry.modules {
            *self.modules.entry(module.compiler.name.clone()).or_default() += 1;
        }
        self.progress.set_message(format!("{} modules", self.modules.values().sum::<u64>()));
        Ok(())
    }
}
