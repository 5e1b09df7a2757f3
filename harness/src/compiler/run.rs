//! One run of a compiler, by whichever route it takes.

use std::{fs, path::Path, process::Command};

use super::{
    CompileOptions, Compiler, Crash, Error, Outcome, Runner, Shader,
    arguments::{OUTPUT_FILE, SOURCE_FILE},
    clang, dxc, log, slang,
};
use crate::{
    process::{self, Ending, Finished, Limits, Stage},
    scratch::Scratch,
    worker::{Reply, Warmth},
};

pub(super) struct Output {
    /// The output file, or why there is none.
    pub product: Result<Vec<u8>, Outcome>,
    pub log: String,
}

/// A command line, and what it may use.
pub(super) struct Job {
    pub arguments: Vec<String>,
    pub limits: Limits,
    pub warmth: Warmth,
    pub symbolise: bool,
}

impl Output {
    pub fn new(finished: Finished, file: Option<Vec<u8>>) -> Self {
        let file = file.filter(|bytes| finished.succeeded() && !bytes.is_empty());
        let log = finished.stdout + &finished.stderr;
        Self { product: file.ok_or_else(|| log::failure(finished.ending, &log)), log }
    }
}

/// From a library's output and messages.
impl From<Reply<(Option<Vec<u8>>, String)>> for Output {
    fn from(reply: Reply<(Option<Vec<u8>>, String)>) -> Self {
        match reply {
            Reply::Answered { response: (output, messages), log } => {
                let ending = Ending::Exited(output.is_none().into());
                Self::new(Finished { ending, stdout: messages, stderr: log }, output)
            }
            Reply::Died(finished) => Self::new(finished, None),
        }
    }
}

impl Job {
    /// What LLVM's crash handler needs in its environment.
    pub fn variable(&self) -> Option<(&'static str, &'static str)> {
        (!self.symbolise).then_some(("LLVM_DISABLE_SYMBOLIZATION", "1"))
    }

    pub fn run_plainly(
        &self,
        program: &Path,
        folder: &Path,
        stage: &Stage,
    ) -> Result<Finished, Error> {
        let mut command = Command::new(program);
        command.args(&self.arguments).current_dir(folder).envs(self.variable());
        Ok(process::run(command, self.limits, stage)?)
    }
}

impl Compiler {
    pub(super) fn run(&self, shader: &Shader, options: &CompileOptions) -> Result<Output, Error> {
        let arguments = match self.arguments(shader) {
            Ok(arguments) => [arguments, options.extra_flags.clone()].concat(),
            Err(reason) => {
                return Ok(Output {
                    product: Err(Outcome::Unsupported { reason }),
                    log: String::new(),
                });
            }
        };
        let job = Job {
            arguments,
            limits: Limits::with_cpu(options.time_limit.unwrap_or(self.time_limit())),
            warmth: if options.fresh_process { Warmth::Fresh } else { Warmth::Warm },
            symbolise: options.symbolise,
        };
        let mut output = match &self.runner {
            Runner::Library(pool) => dxc::compile(pool, shader.source, job)?,
            _ => self.run_program(shader.source, job)?,
        };
        if let Err(outcome) = &mut output.product {
            self.refine(outcome, options, &output.log)?;
        }
        Ok(output)
    }

    fn run_program(&self, source: &str, mut job: Job) -> Result<Output, Error> {
        let scratch = Scratch::holding(&[(SOURCE_FILE, source.as_bytes())])?;
        let folder = scratch.path();
        let finished = match &self.runner {
            Runner::Clang(clang) => clang.run(job, folder)?,
            Runner::Slang(pool) if job.warmth == Warmth::Warm => {
                job.arguments.extend(self.file_arguments().map(String::from));
                return slang::compile(pool, job, folder);
            }
            _ => {
                job.arguments.extend(self.file_arguments().map(String::from));
                job.run_plainly(self.path(), folder, &Stage::Compile(self.name().into()))?
            }
        };
        Ok(Output::new(finished, fs::read(folder.join(OUTPUT_FILE)).ok()))
    }

    /// Tells apart the failures that are due to the installation or the configuration.
    fn refine(
        &self,
        outcome: &mut Outcome,
        options: &CompileOptions,
        log: &str,
    ) -> Result<(), Error> {
        let unusable = |cause| Err(Error::Unusable(format!("compiler {}: {cause}", self.name())));
        match (&mut *outcome, &self.runner) {
            (Outcome::Unsupported { reason }, _) => {
                let mut words = reason.split([' ', '\'', '"', ':']);
                if words.any(|word| word.starts_with('-') && self.flags().iter().any(|f| f == word))
                {
                    return unusable(format!("{reason}; correct its `flags`"));
                }
            }
            (Outcome::Rejected { message } | Outcome::Crash(Crash { message, .. }), _)
                if log::pattern!("No space left on device|quota exceeded|File too large")
                    .is_match(message) =>
            {
                return unusable(format!("{message}; set TMPDIR to a folder with room"));
            }
            (Outcome::Rejected { .. }, Runner::Clang(clang)) => {
                if let Some(reason) = clang::lack_in_headers(log, clang.has_stand_in()) {
                    *outcome = Outcome::Unsupported { reason };
                }
            }
            // A shell's status for a program that it cannot find or start.
            (Outcome::Crash(crash), _)
                if log::pattern!("exit status 12[67]$").is_match(&crash.message) =>
            {
                return unusable(format!(
                    "{} cannot start it: {}",
                    self.path().display(),
                    log.trim()
                ));
            }
            // Without a symboliser, only the few exported functions have names.
            (Outcome::Crash(crash), Runner::Clang(_)) if !options.symbolise => {
                crash.functions.clear()
            }
            _ => {}
        }
        Ok(())
    }
}
