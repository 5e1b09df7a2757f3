//! The stack of a crash or a hang inside DXC, which prints none of its own, in the form that LLVM prints.

use std::{
    ffi::{CStr, c_int, c_void},
    io::Write,
    sync::{Mutex, OnceLock},
};

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};

use crate::cache;

const HOOK: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/exceptions.so"));

/// The handler has its own stack, so that it also runs after an overflow.
const STACK_SIZE: usize = 1 << 20;
const MOST_FRAMES: usize = 256;

type Allocate = unsafe extern "C" fn(usize) -> *mut c_void;

static ALLOCATE_EXCEPTION: OnceLock<Allocate> = OnceLock::new();
static FIRST_THROW: Mutex<Option<Stack>> = Mutex::new(None);

/// Nothing here allocates: the allocator may be what has crashed.
pub(super) struct Stack {
    frames: [usize; MOST_FRAMES],
    depth: usize,
}

impl Stack {
    fn here() -> Self {
        let mut frames = [0; MOST_FRAMES];
        // SAFETY: there is room for that many addresses.
        let depth = unsafe { libc::backtrace(frames.as_mut_ptr().cast(), MOST_FRAMES as c_int) };
        Self { frames, depth: depth as usize }
    }

    /// Leaves out the frames of our own program.
    pub fn print(&self) {
        let ours = file_at(Self::print as *const () as usize);
        for (index, &address) in self.frames[..self.depth].iter().enumerate() {
            if let Some((path, base)) = file_at(address).filter(|&file| Some(file) != ours) {
                let (path, offset) = (path.to_str().unwrap_or_default(), address - base);
                let _ = writeln!(std::io::stderr(), "#{index} {address:#x} ({path}+{offset:#x})");
            }
        }
    }
}

/// Its path, and where it is loaded.
fn file_at(address: usize) -> Option<(&'static CStr, usize)> {
    // SAFETY: zeroes are a valid `Dl_info`. The path lasts as long as the file stays loaded.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let found = libc::dladdr(address as *const c_void, &mut info) != 0;
        found.then(|| (CStr::from_ptr(info.dli_fname), info.dli_fbase as usize))
    }
}

pub(super) fn print_on_signal() {
    extern "C" fn print_and_die(signal: c_int) {
        Stack::here().print();
        // SAFETY: no memory is involved. The signal has its default action again.
        unsafe { libc::raise(signal) };
    }
    // The first use loads the unwinder.
    Stack::here();
    let memory = vec![0u8; STACK_SIZE].leak();
    let stack =
        libc::stack_t { ss_sp: memory.as_mut_ptr().cast(), ss_flags: 0, ss_size: STACK_SIZE };
    // SAFETY: the stack is never freed, and zeroes are a valid `sigaction`.
    unsafe {
        use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP, SIGXCPU};
        libc::sigaltstack(&stack, std::ptr::null_mut());
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = print_and_die as *const () as libc::sighandler_t;
        action.sa_flags = libc::SA_ONSTACK | libc::SA_RESETHAND;
        // The last is what ends a hang.
        for signal in [SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, SIGXCPU] {
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

/// Loads DXC behind `hook/exceptions.rs`. DXC throws its internal errors and catches them itself,
/// and their few messages do not tell one bug from another.
///
/// # Safety
/// As for loading any library.
pub(super) unsafe fn load_and_watch_throws(
    path: &std::path::Path,
) -> Result<libloading::Library, Box<dyn std::error::Error>> {
    extern "C" fn allocate(size: usize) -> *mut c_void {
        FIRST_THROW.lock().unwrap().get_or_insert_with(Stack::here);
        // SAFETY: it is the C++ library's function, and gets what we were given.
        unsafe { ALLOCATE_EXCEPTION.wait()(size) }
    }
    // SAFETY: the types are those of the hook and of the C++ ABI. The hook is never unloaded.
    unsafe {
        let hook =
            Library::open(Some(cache::file_with("exceptions.so", HOOK)?), RTLD_NOW | RTLD_GLOBAL)?;
        hook.get::<extern "C" fn(Allocate)>(b"hlslsmith_redirect")?(allocate);
        std::mem::forget(hook);
        let dxc = libloading::Library::new(path)?;
        // A search from DXC goes through the libraries that it needs, and so misses the hook. A
        // build that has the function inside and hidden never calls the hook either.
        if let Ok(real) = dxc.get::<Allocate>(b"__cxa_allocate_exception") {
            ALLOCATE_EXCEPTION.get_or_init(|| *real);
        }
        Ok(dxc)
    }
}

/// The stack of the first exception since the last call.
pub(super) fn take_first_throw() -> Option<Stack> {
    FIRST_THROW.lock().unwrap().take()
}
