//! DXC as a shared library, kept loaded in a worker.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use super::{api::Api, backtrace, messages::MESSAGES};
use crate::{
    compiler::{
        compilation::Error,
        installation::Installation,
        job::{Job, JobResult, LibraryOutput, MOST_OUTPUT_BYTES, SOURCE_FILE},
        shared::Shared,
    },
    coverage,
    crash::needs_sanitiser,
    process::Activity,
    text::{find, pattern},
    worker::{Pool, Service},
};

pub(super) struct DxcService(Api);

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    Compile {
        source: String,
        arguments: Vec<String>,
    },
    Disassemble {
        container: Vec<u8>,
    },
    /// Runs passes on a module in bitcode. The output is what they print.
    Optimise {
        module: Vec<u8>,
        passes: Vec<String>,
    },
}

impl Service for DxcService {
    const NAME: &str = "dxc";
    type Setup = PathBuf;
    /// With [`Job::trace_order`].
    type Request = (Request, String);
    type Response = LibraryOutput;

    fn start(path: PathBuf) -> Result<Self, String> {
        backtrace::print_on_signal();
        Api::load(&path).map(Self)
    }

    fn handle(&mut self, (request, order): Self::Request) -> LibraryOutput {
        if !order.is_empty() {
            coverage::follow_order(order);
        }
        let (mut output, messages) = match request {
            Request::Compile { source, arguments } => self.0.compile(&source, &arguments),
            Request::Disassemble { container } => self.0.disassemble(&container),
            Request::Optimise { module, passes } => self.0.optimise(&module, &passes),
        };
        output.iter_mut().for_each(|bytes| bytes.truncate(MOST_OUTPUT_BYTES + 1));
        if let Some(stack) = backtrace::take_first_throw().filter(|_| MESSAGES.is_fatal(&messages))
        {
            stack.print();
        }
        (output, messages)
    }
}

/// The library that the `dxc` program at `program` is a shell around.
pub(super) fn beside(program: &Path) -> Option<PathBuf> {
    let library = program.canonicalize().ok()?.parent()?.parent()?.join("lib/libdxcompiler.so");
    (library.is_file() && !needs_sanitiser(&library)).then_some(library)
}

/// The workers of one build, which all its configurations share.
pub(super) struct Library(Arc<Pool<DxcService>>);

impl Library {
    pub fn new(path: PathBuf, build: &Installation, worker: &Path) -> Self {
        static POOLS: Shared<Pool<DxcService>> = Shared::new();
        Self(POOLS.of(build, || {
            Pool::new(worker, path, Activity::Setup).env("LD_PRELOAD", coverage::preload())
        }))
    }

    pub fn compile(&self, job: &Job) -> Result<JobResult, Error> {
        let arguments = job.with(&[SOURCE_FILE]).arguments;
        self.call(Request::Compile { source: job.text().into(), arguments }, job)
    }

    pub fn call(&self, request: Request, job: &Job) -> Result<JobResult, Error> {
        let request = &(request, job.trace_order().into());
        Ok(self.0.call_for(&job.activity, request, job.limits, job.warmth)?.into())
    }

    /// Has the preprocessor print the version, which works in every release.
    pub fn version(&self) -> Result<String, Error> {
        let source = "#define TEXT(words) #words
        #define EXPANDED(words) TEXT(words)
        #pragma message EXPANDED(version __DXC_VERSION_MAJOR __DXC_VERSION_MINOR \\
            __DXC_VERSION_RELEASE __DXC_VERSION_COMMITS)
        [numthreads(1, 1, 1)] void main() {}";
        let log = self.compile(&Job::probe(source))?.log();
        let version = find(pattern!(r"version (\d+(?: \d+){3})"), &log).ok_or_else(|| {
            Error::Unusable(format!(
                "its library does not work; name the dxc program instead\n{log}"
            ))
        })?;
        Ok(version.replace(' ', "."))
    }
}
