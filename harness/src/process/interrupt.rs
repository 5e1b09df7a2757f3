//! The flag that Ctrl-C sets.

use std::sync::atomic::{AtomicBool, Ordering};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Makes SIGINT and SIGTERM set the flag. A second Ctrl-C ends the process at once.
pub fn catch_interrupts() {
    extern "C" fn handle(signal: libc::c_int) {
        interrupt();
        if signal == libc::SIGINT {
            // SAFETY: `signal` is async-signal-safe.
            unsafe { libc::signal(signal, libc::SIG_DFL) };
        }
    }
    for signal in [libc::SIGINT, libc::SIGTERM] {
        // SAFETY: the handler does only what is async-signal-safe.
        unsafe { libc::signal(signal, handle as *const () as libc::sighandler_t) };
    }
    // A write past `ulimit -f` then fails like one to a full disk, and does not kill us.
    // SAFETY: no memory is involved.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

/// Sets the flag for good: every wait on a child, now or later, ends with `Error::Interrupted`.
pub fn interrupt() {
    INTERRUPTED.store(true, Ordering::Relaxed);
}

pub fn interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

pub(super) fn check() -> Result<(), super::Error> {
    if interrupted() { Err(super::Error::Interrupted) } else { Ok(()) }
}

/// Ends the process without its exit handlers, one of which libFuzzer uses to report a crash.
pub fn exit_at_once(status: i32) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(status) }
}
