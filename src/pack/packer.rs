//! Compiles files and generated programs into a pack.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use hlslsmith_difftest::{DeviceId, Runner, TestCase};
use hlslsmith_harness::{process, toolchain};
use hlslsmith_triage::store::Folder;
use indicatif::ProgressBar;
use rayon::ThreadPool;
use rayon::prelude::*;

use super::entry::{Entry, Omission};
use super::format::PackWriter;
use crate::inputs::{self, Request};
use crate::stderr::warn;
use crate::stream::steering::Steering;
use crate::stream::{Guidance, Stream};

/// Cases are compiled in batches and written in order, so that `--jobs` does not change the pack.
const BATCH_PER_JOB: usize = 16;

pub struct Contents {
    pub files: Vec<PathBuf>,
    pub stream: Stream,
    /// The findings folder whose known bugs the programs avoid.
    pub steer: Option<PathBuf>,
    pub seed: u64,
    pub programs: u64,
    pub deadline: Option<Instant>,
}

pub struct Packed {
    pub cases: u64,
    /// By compiler.
    pub modules: BTreeMap<String, u64>,
    pub bytes: u64,
}

struct Packer<'a> {
    runner: &'a Runner,
    pool: ThreadPool,
    writer: PackWriter,
    progress: ProgressBar,
    cases: u64,
    modules: BTreeMap<String, u64>,
}

pub fn pack(
    contents: &Contents,
    out: &Path,
    options: toolchain::Options,
    pool: ThreadPool,
) -> Result<Packed> {
    let Contents { files, stream, steer, seed, programs, deadline } = contents;
    let mut runner =
        Runner::open(&toolchain::Options { devices: vec![DeviceId::Cpu.to_string()], ..options })?;
    runner.toolchain.compilers.retain(|it| !it.yields_llvm_ir(it.last_stage()));
    let runner = &runner;
    let compilers = &runner.toolchain.compilers;
    let steering =
        steer.as_ref().map(|it| Steering::load(&Folder::open(it)?, runner)).transpose()?;
    let given = read_files(files)?;

    process::catch_interrupts();
    let (writer, progress) = (PackWriter::create(out)?, ProgressBar::new_spinner());
    let modules = compilers.iter().map(|compiler| (compiler.name().into(), 0)).collect();
    let mut packer = Packer { runner, pool, writer, progress, cases: 0, modules };
    packer.add(given.into_iter(), Some, |name, Omission { compiler, reason }| {
        warn(format_args!("{name}: no module from {compiler}: {reason}"));
    })?;
    let in_time = || deadline.is_none_or(|deadline| Instant::now() < deadline);
    let guidance = Guidance { steering: steering.as_ref(), ..Guidance::default() };
    let with_one_answer = |seed| {
        let test = in_time().then(|| stream.program(&stream.bytes(seed, &guidance).0))?.ok()?.test;
        test.reference_run().is_some().then(|| (format!("seed {seed}"), test))
    };
    let seeds = (0..*programs).map(|nth| seed.wrapping_add(nth)).take_while(|_| in_time());
    packer.add(seeds, with_one_answer, |_, _| {})?;

    let Packer { writer, progress, cases, modules, .. } = packer;
    progress.finish_and_clear();
    ensure!(cases > 0, "nothing gave a module that ends on `cpu`, so no pack was written");
    Ok(Packed { cases, modules, bytes: writer.finish()? })
}

fn read_files(paths: &[PathBuf]) -> Result<Vec<(String, TestCase)>> {
    let mut tests = Vec::new();
    for path in inputs::files(paths, &["test", "hlsl"])? {
        let name = path.display().to_string();
        match inputs::cases(&path, &Request::default()) {
            Ok(cases) => tests
                .extend(cases.into_iter().map(|read| (name.clone(), TestCase::of_file(read.case)))),
            // A suite's folder also holds tests of its own tools.
            Err(error) if !paths.contains(&path) => warn(format_args!("skipped {name}: {error}")),
            Err(error) => return Err(error).context(name),
        }
    }
    ensure!(paths.is_empty() || !tests.is_empty(), "none of those files can be read");
    Ok(tests)
}

impl Packer<'_> {
    /// Ctrl-C ends it early, and keeps what is done.
    fn add<T: Send>(
        &mut self,
        items: impl Iterator<Item = T>,
        make: impl Fn(T) -> Option<(String, TestCase)> + Sync + Send,
        on_omission: impl Fn(&str, Omission),
    ) -> Result<()> {
        let mut items = items.peekable();
        while items.peek().is_some() && !process::interrupted() {
            let batch: Vec<T> =
                items.by_ref().take(BATCH_PER_JOB * self.pool.current_num_threads()).collect();
            let compile = |(name, test)| Entry::compile(self.runner, name, &test);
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
