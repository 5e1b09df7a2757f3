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
    env,
    ffi::{CString, OsString, c_char},
    fs::File,
    io,
    path::PathBuf,
    sync::OnceLock,
};

use libloading::os::unix::Library;

pub(crate) use self::tracer::Trace;
pub use self::{
    patch::{ChangedFunction, Patch},
    summary::{Counts, Summary},
    tracer::{Reach, Tracer},
};
use crate::{cache, scratch::path_for_children};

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

/// The `LD_PRELOAD` of a worker that will load a compiler's library. The hook must come before the
/// C library, to stand in for its signal functions, and does nothing until it gets an order.
pub(crate) fn preload() -> OsString {
    static HOOK_FILE: OnceLock<io::Result<File>> = OnceLock::new();
    let hook = HOOK_FILE.get_or_init(|| File::open(cache::file_with("breakpoints.so", HOOK)?));
    let mut libraries = env::var_os("LD_PRELOAD").unwrap_or_default();
    // The loader would split the cache's own path at a space.
    libraries
        .extend(hook.iter().map(|file| OsString::from(format!(":{}", path_for_children(file)))));
    libraries
}

/// In such a worker, hands an order to `hook/breakpoints.rs`.
pub(crate) fn follow_order(order: String) {
    type Follow = unsafe extern "C" fn(*const c_char);
    // SAFETY: the function is ours and has this signature.
    unsafe {
        if let Ok(follow) = Library::this().get::<Follow>(b"hlslsmith_trace")
            && let Ok(order) = CString::new(order)
        {
            follow(order.as_ptr());
        }
    }
}
