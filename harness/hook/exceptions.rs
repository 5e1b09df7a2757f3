//! Loaded before a C++ library, this lets the program see each exception that the library throws.
//!
//! Every `throw` begins by asking the C++ runtime for memory, while the stack is still whole.

use std::{ffi::c_void, sync::OnceLock};

type Allocate = unsafe extern "C" fn(usize) -> *mut c_void;

static REPLACEMENT: OnceLock<Allocate> = OnceLock::new();

#[unsafe(no_mangle)]
extern "C" fn hlslsmith_redirect(replacement: Allocate) {
    REPLACEMENT.get_or_init(|| replacement);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __cxa_allocate_exception(size: usize) -> *mut c_void {
    // SAFETY: the replacement has the same contract.
    unsafe { REPLACEMENT.wait()(size) }
}
