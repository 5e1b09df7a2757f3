//! Which basic blocks of an unmodified compiler its warm workers execute. See `docs/coverage.md`.

mod blocks;
mod fingerprint;
mod image;
mod names;
mod patch;
mod summary;
mod table;
mod tracer;

use std::{
    ffi::{CString, c_char},
    io,
    path::PathBuf,
    sync::OnceLock,
};

use libloading::Library;

pub(crate) use self::tracer::Trace;
pub use self::{
    patch::{ChangedFunction, Patch},
    summary::{Counts, Summary},
    tracer::{Reach, Tracer},
};
use crate::cache;

const HOOK: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/breakpoints.so"));

/// Why a build cannot be covered.
#[derive(Debug, thiserror::Error)]
pub enum Uncoverable {
    #[error("{0}")]
    NoWarmWorker(&'static str),
    #[error("{} is stripped of its symbols", .0.display())]
    Stripped(PathBuf),
    #[error("{} is built with a sanitiser", .0.display())]
    Sanitised(PathBuf),
    #[error("{} is not x86-64 code", .0.display())]
    OtherProcessor(PathBuf),
    #[error("cannot read the code: {0}")]
    Malformed(#[from] object::Error),
    #[error("cannot read the code: {0}")]
    Io(#[from] io::Error),
}

/// For a worker that has loaded a compiler's library: hands an order to `hook/breakpoints.rs`.
pub(crate) fn follow_order(order: String) {
    static LOADED: OnceLock<Option<Library>> = OnceLock::new();
    // SAFETY: the library is ours, its function has this signature, and it is never unloaded.
    unsafe {
        let load = || Library::new(cache::file_with("breakpoints.so", HOOK).ok()?).ok();
        if let Some(hook) = LOADED.get_or_init(load)
            && let Ok(trace) = hook.get::<unsafe extern "C" fn(*const c_char)>(b"hlslsmith_trace")
            && let Ok(order) = CString::new(order)
        {
            trace(order.as_ptr());
        }
    }
}
