//! Slang's library, kept loaded in a worker. `slangc` spends most of a compile on its core module.

use std::{
    ffi::{CStr, CString, c_char, c_int, c_void},
    path::{Path, PathBuf},
    ptr,
};

use libloading::Library;

use crate::{
    compiler::{
        compilation::Error,
        job::{Job, JobResult, LibraryOutput, OUTPUT_FILE, SOURCE_FILE},
    },
    scratch::Scratch,
    worker::{Pool, Service},
};

type Raw = *mut c_void;
type Status = i32;

const ROW_MAJOR: &str = "-matrix-layout-row-major";
const COLUMN_MAJOR: &str = "-matrix-layout-column-major";

/// The functions are those of `slang-deprecated.h`, which `slangc` itself calls.
pub(super) struct SlangLibrary {
    session: Raw,
    create_request: unsafe extern "C" fn(Raw) -> Raw,
    take_arguments: unsafe extern "C" fn(Raw, *const *const c_char, c_int) -> Status,
    compile: unsafe extern "C" fn(Raw) -> Status,
    diagnostics: unsafe extern "C" fn(Raw) -> *const c_char,
    entry_point_code: unsafe extern "C" fn(Raw, c_int, &mut usize) -> *const u8,
    destroy_request: unsafe extern "C" fn(Raw),
    _library: Library,
}

impl Service for SlangLibrary {
    const NAME: &str = "slang";
    type Setup = PathBuf;
    /// The folder that holds the source, and the arguments.
    type Request = (PathBuf, Vec<String>);
    type Response = LibraryOutput;

    fn start(path: PathBuf) -> Result<Self, String> {
        Self::load(&path).map_err(|error| error.to_string())
    }

    fn handle(&mut self, (folder, arguments): Self::Request) -> Self::Response {
        std::env::set_current_dir(folder).expect("the parent keeps the folder");
        let arguments: Vec<_> = arguments.into_iter().flat_map(CString::new).collect();
        let pointers: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
        // SAFETY: the signatures are the header's, and what the request owns is copied while it lives.
        unsafe {
            let request = (self.create_request)(self.session);
            let succeeded = (self.take_arguments)(request, pointers.as_ptr(), pointers.len() as _)
                >= 0
                && (self.compile)(request) >= 0;
            let mut size = 0;
            let code = succeeded.then(|| (self.entry_point_code)(request, 0, &mut size));
            let code = code.filter(|code| !code.is_null());
            let output = code.map(|code| std::slice::from_raw_parts(code, size).to_vec());
            let messages = CStr::from_ptr((self.diagnostics)(request)).to_string_lossy().into();
            (self.destroy_request)(request);
            (output, messages)
        }
    }
}

impl SlangLibrary {
    fn load(path: &Path) -> Result<Self, libloading::Error> {
        // SAFETY: this is a worker, which exists to run foreign code. The signatures are the header's.
        unsafe {
            let library = Library::new(path)?;
            let create_session: unsafe extern "C" fn(*const c_char) -> Raw =
                *library.get(b"spCreateSession")?;
            Ok(Self {
                session: create_session(ptr::null()),
                create_request: *library.get(b"spCreateCompileRequest")?,
                take_arguments: *library.get(b"spProcessCommandLineArguments")?,
                compile: *library.get(b"spCompile")?,
                diagnostics: *library.get(b"spGetDiagnosticOutput")?,
                entry_point_code: *library.get(b"spGetEntryPointCode")?,
                destroy_request: *library.get(b"spDestroyCompileRequest")?,
                _library: library,
            })
        }
    }
}

pub(super) fn compile(pool: &Pool<SlangLibrary>, job: &Job) -> Result<JobResult, Error> {
    let scratch = Scratch::holding(&[(SOURCE_FILE, job.text().as_bytes())])?;
    let mut job = job.with(&["-o", OUTPUT_FILE, SOURCE_FILE]);
    // That is the default of `slangc`, and not of its library.
    if !job.arguments.iter().any(|argument| argument == ROW_MAJOR) {
        job.arguments.insert(0, COLUMN_MAJOR.into());
    }
    Ok(pool.call(&(scratch.path().into(), job.arguments), job.limits, job.warmth)?.into())
}
