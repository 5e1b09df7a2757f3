//! DXC as a shared library, kept loaded in a worker.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{api::Api, backtrace};
use crate::{
    compiler::{
        compilation::Error,
        job::{Job, LibraryOutput, Run, SOURCE_FILE},
    },
    process::{Activity, Limits},
    text::{find, pattern},
    worker::{Pool, Service, Warmth},
};

pub(super) struct DxcLibrary(Api);

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    Compile { source: String, arguments: Vec<String> },
    Disassemble { container: Vec<u8> },
}

impl Service for DxcLibrary {
    const NAME: &str = "dxc";
    type Setup = PathBuf;
    type Request = Request;
    type Response = LibraryOutput;

    fn start(path: PathBuf) -> Result<Self, String> {
        backtrace::print_on_crash();
        Api::load(&path).map(Self)
    }

    fn handle(&mut self, request: Request) -> LibraryOutput {
        match request {
            Request::Compile { source, arguments } => self.0.compile(&source, &arguments),
            Request::Disassemble { container } => self.0.disassemble(&container),
        }
    }
}

/// The library that the `dxc` program at `program` is a shell around.
pub(super) fn beside(program: &Path) -> Option<PathBuf> {
    let library = program.canonicalize().ok()?.parent()?.parent()?.join("lib/libdxcompiler.so");
    library.is_file().then_some(library)
}

pub(super) fn compile(pool: &Pool<DxcLibrary>, job: &Job) -> Result<Run, Error> {
    let arguments = job.with(&[SOURCE_FILE]).arguments;
    call(pool, &Request::Compile { source: job.source.into(), arguments }, job)
}

pub(super) fn call(pool: &Pool<DxcLibrary>, request: &Request, job: &Job) -> Result<Run, Error> {
    Ok(pool.call(request, job.limits, job.warmth)?.into())
}

/// Has the preprocessor print the version, which works in every release.
pub(super) fn version(pool: &Pool<DxcLibrary>) -> Result<String, Error> {
    let source = "#define TEXT(words) #words
        #define EXPANDED(words) TEXT(words)
        #pragma message EXPANDED(version __DXC_VERSION_MAJOR __DXC_VERSION_MINOR \\
            __DXC_VERSION_RELEASE __DXC_VERSION_COMMITS)
        [numthreads(1, 1, 1)] void main() {}";
    let job = Job {
        source,
        arguments: vec!["-Tcs_6_0".into()],
        limits: Limits::default(),
        warmth: Warmth::Warm,
        activity: Activity::Setup,
        symbolise: false,
    };
    let log = compile(pool, &job)?.log();
    let version = find(pattern!(r"version (\d+(?: \d+){3})"), &log).ok_or_else(|| {
        Error::Unusable(format!("its library does not work; name the dxc program instead\n{log}"))
    })?;
    Ok(version.replace(' ', "."))
}
