//! One run of a compiler, by whichever route it takes.

use std::{
    borrow::Cow, ffi::OsString, fs::File, io::Read, path::Path, process::Command, sync::Arc,
};

use super::{
    compilation::{Compilation, CompileFailure, Error},
    log::Messages,
};
use crate::{
    artifact::{Artifact, Code, Stage},
    coverage::Trace,
    disarm,
    process::{self, Activity, Ending, Finished, Limits},
    scratch::Scratch,
    worker::{Reply, Warmth},
};

/// Compilers run in a scratch folder, so that no path gets into their messages or their output.
pub const SOURCE_FILE: &str = "source.hlsl";
pub const OUTPUT_FILE: &str = "output.bin";
/// Of a module, or of its text.
pub(super) const MOST_OUTPUT_BYTES: usize = 64 << 20;

/// A source, a command line, and what it may use.
#[derive(Clone)]
pub(super) struct Job<'a> {
    pub source: &'a str,
    pub arguments: Vec<String>,
    pub limits: Limits,
    pub warmth: Warmth,
    pub activity: Activity,
    pub environment: &'a [(OsString, OsString)],
    /// Where a warm worker logs the blocks that it reaches.
    pub trace: Option<Arc<Trace>>,
}

impl<'a> Job<'a> {
    /// A compile of a compute shader that asks the build about itself.
    pub fn probe(source: &'a str) -> Self {
        Self {
            source,
            arguments: vec!["-Tcs_6_0".into()],
            limits: Limits::default(),
            warmth: Warmth::Warm,
            activity: Activity::Setup,
            environment: &[],
            trace: None,
        }
    }

    /// The same with more arguments.
    pub fn with(&self, more: &[&str]) -> Self {
        let mut job = self.clone();
        job.arguments.extend(more.iter().map(|&argument| argument.into()));
        job
    }

    /// What the compiler is given. Whoever made the case has pasted in all that it may read.
    pub fn text(&self) -> Cow<'_, str> {
        let is_for_debugging = |flag: &String| flag == "-Zi" || flag.starts_with("-fspv-debug");
        disarm::disarmed(self.source, self.arguments.iter().any(is_for_debugging))
    }

    /// For `hook/breakpoints.rs`. Empty if the job is not traced.
    pub fn trace_order(&self) -> &str {
        self.trace.as_ref().map_or("", |trace| &trace.order)
    }

    /// Calls `run` with a folder that holds the source file, and collects the output file.
    pub fn in_folder(
        &self,
        run: impl FnOnce(&Path) -> Result<Finished, Error>,
    ) -> Result<JobResult, Error> {
        let scratch = Scratch::holding(&[(SOURCE_FILE, self.text().as_bytes())])?;
        let finished = run(scratch.path())?;
        let mut bytes = Vec::new();
        let read = File::open(scratch.path().join(OUTPUT_FILE))
            .and_then(|file| file.take(MOST_OUTPUT_BYTES as u64 + 1).read_to_end(&mut bytes));
        Ok(JobResult { finished, output: read.ok().map(|_| bytes) })
    }

    /// The arguments must already name the files.
    pub fn spawn(&self, program: &Path, folder: &Path) -> Result<Finished, Error> {
        let mut command = Command::new(program);
        command.args(&self.arguments).current_dir(folder).envs(self.environment.iter().cloned());
        Ok(process::run(command, self.limits, &self.activity)?)
    }

    /// The plain command.
    pub fn run_program(&self, program: &Path, output_flag: &str) -> Result<JobResult, Error> {
        let job = self.with(&[output_flag, OUTPUT_FILE, SOURCE_FILE]);
        self.in_folder(|folder| job.spawn(program, folder))
    }
}

/// What a job left behind.
pub(super) struct JobResult {
    pub finished: Finished,
    pub output: Option<Vec<u8>>,
}

/// A library's output, if it succeeded, and its messages.
pub(super) type LibraryOutput = (Option<Vec<u8>>, String);

impl From<Reply<LibraryOutput>> for JobResult {
    fn from(reply: Reply<LibraryOutput>) -> Self {
        match reply {
            Reply::Answered { response: (output, messages), log } => {
                let ending = Ending::Exited(output.is_none().into());
                Self { finished: Finished { ending, stdout: messages, stderr: log }, output }
            }
            Reply::Died(finished) => Self { finished, output: None },
        }
    }
}

impl JobResult {
    pub fn log(&self) -> String {
        self.finished.stdout.clone() + &self.finished.stderr
    }

    /// The output, if there is any to trust.
    pub fn product(&self) -> Option<&[u8]> {
        let is_whole = |bytes: &&[u8]| (1..=MOST_OUTPUT_BYTES).contains(&bytes.len());
        self.output.as_deref().filter(is_whole).filter(|_| self.finished.succeeded())
    }

    pub fn text(&self) -> Option<String> {
        self.product().map(text)
    }

    pub fn compilation(
        &self,
        stage: Stage,
        messages: &Messages,
        decode: impl FnOnce(&[u8]) -> Result<Code, CompileFailure>,
    ) -> Compilation {
        let log = self.log();
        let failure = || match &self.output {
            Some(bytes) if self.finished.succeeded() && bytes.len() > MOST_OUTPUT_BYTES => {
                Err(CompileFailure::TooLarge { limit: MOST_OUTPUT_BYTES })
            }
            _ => Err(messages.failure(self.finished.ending, &log)),
        };
        let (artifacts, failure) = match self.product().map_or_else(failure, decode) {
            Ok(code) => (vec![Artifact { stage, code }], None),
            Err(failure) => (Vec::new(), Some(failure)),
        };
        Compilation { artifacts, failure, log, ..Compilation::default() }
    }
}

/// A library ends a text with a zero.
pub(super) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches('\0').into()
}

pub(super) fn spirv(bytes: &[u8]) -> Result<Code, CompileFailure> {
    let (words, []) = bytes.as_chunks() else {
        let message = "the output is not a whole number of words".into();
        return Err(CompileFailure::Invalid { message });
    };
    Ok(Code::Spirv(words.iter().copied().map(u32::from_le_bytes).collect()))
}
