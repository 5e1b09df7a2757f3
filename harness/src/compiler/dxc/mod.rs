//! DXC as a shared library, kept loaded in a worker.

mod api;
mod backtrace;

use std::path::{Path, PathBuf};

use super::{
    Error,
    arguments::SOURCE_FILE,
    log::{find, pattern},
    run::{Job, Output},
};
use crate::{
    process::Limits,
    worker::{Pool, Service, Warmth},
};

/// The library that the `dxc` program at `program` is a shell around.
pub(crate) fn library_beside(program: &Path) -> Option<PathBuf> {
    let library = program.canonicalize().ok()?.parent()?.parent()?.join("lib/libdxcompiler.so");
    library.is_file().then_some(library)
}

pub(crate) struct DxcLibrary(api::Dxc);

impl Service for DxcLibrary {
    const NAME: &str = "dxc";
    type Setup = PathBuf;
    /// The source and the arguments.
    type Request = (String, Vec<String>);
    /// The output and the messages.
    type Response = (Option<Vec<u8>>, String);

    fn start(path: PathBuf) -> Result<Self, String> {
        backtrace::print_on_crash();
        api::Dxc::load(&path).map(Self)
    }

    fn handle(&mut self, (source, arguments): Self::Request) -> Self::Response {
        self.0.compile(&source, &arguments)
    }
}

pub(super) fn compile(
    pool: &Pool<DxcLibrary>,
    source: &str,
    mut job: Job,
) -> Result<Output, Error> {
    job.arguments.push(SOURCE_FILE.into());
    Ok(pool.call(&(source.into(), job.arguments), job.limits, job.warmth)?.into())
}

/// Has the preprocessor print the version, which works in every release.
pub(super) fn version(pool: &Pool<DxcLibrary>) -> Result<String, Error> {
    let source = "#define TEXT(words) #words
        #define EXPANDED(words) TEXT(words)
        #pragma message EXPANDED(version __DXC_VERSION_MAJOR __DXC_VERSION_MINOR \\
            __DXC_VERSION_RELEASE __DXC_VERSION_COMMITS)
        [numthreads(1, 1, 1)] void main() {}";
    let arguments = vec!["-Tcs_6_0".into()];
    let job = Job { arguments, limits: Limits::default(), warmth: Warmth::Warm, symbolise: false };
    let log = compile(pool, source, job)?.log;
    let version = find(pattern!(r"version (\d+(?: \d+){3})"), &log).ok_or_else(|| {
        Error::Unusable(format!("its library does not work; name the dxc program instead\n{log}"))
    })?;
    Ok(version.replace(' ', "."))
}
