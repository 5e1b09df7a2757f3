//! Preloaded into clang, this stops it just before `main` and forks a copy for each request.
//! Loading LLVM and running its constructors, a third of a short compile, is then paid once.
//!
//! Messages travel on standard input, a socket, each behind its length as a little-endian `u64`.
//! A request is NUL-terminated strings: an order for `breakpoints` or none, a folder, then the
//! arguments. An empty request runs nothing. The answer is two `u64`: the child's wait status, and
//! the microseconds of CPU that all children have used.

mod breakpoints;
mod resident;

use std::{
    ffi::{c_char, c_int, c_long, c_void},
    fs::File,
    io::{self, Read, Write},
    os::fd::FromRawFd,
    ptr,
    sync::OnceLock,
};

type Strings = *mut *mut c_char;
type Main = unsafe extern "C" fn(c_int, Strings, Strings) -> c_int;
type Opaque = *mut c_void;
type Start = unsafe extern "C" fn(Main, c_int, Strings, Opaque, Opaque, Opaque, Opaque) -> c_int;

/// `struct rusage`: user and system time as seconds and microseconds, then counters.
type Usage = [c_long; 18];

const RTLD_NEXT: Opaque = -1isize as Opaque;
const RUSAGE_CHILDREN: c_int = -1;

unsafe extern "C" {
    static environ: Strings;
    fn chdir(folder: *const c_char) -> c_int;
    fn dlsym(library: Opaque, name: *const c_char) -> Opaque;
    fn fork() -> c_int;
    fn getrusage(who: c_int, usage: *mut Usage) -> c_int;
    fn unsetenv(name: *const c_char) -> c_int;
    fn waitpid(process: c_int, status: *mut c_int, options: c_int) -> c_int;
}

static REAL_MAIN: OnceLock<Main> = OnceLock::new();

#[unsafe(no_mangle)]
unsafe extern "C" fn __libc_start_main(
    main: Main,
    count: c_int,
    arguments: Strings,
    init: Opaque,
    fini: Opaque,
    loader_fini: Opaque,
    stack_end: Opaque,
) -> c_int {
    REAL_MAIN.get_or_init(|| main);
    // SAFETY: the C library's function has this signature, and gets what we were given.
    unsafe {
        let start: Start = std::mem::transmute(dlsym(RTLD_NEXT, c"__libc_start_main".as_ptr()));
        start(serve, count, arguments, init, fini, loader_fini, stack_end)
    }
}

unsafe extern "C" fn serve(_: c_int, original: Strings, _: Strings) -> c_int {
    // SAFETY: there is one thread, and every pointer is to a NUL-terminated string that is kept.
    unsafe {
        // What clang starts, such as the symboliser, must not become a server too.
        unsetenv(c"LD_PRELOAD".as_ptr());
        resident::pin_large_libraries();
        let Ok(request) = fork_for_each_request(File::from_raw_fd(0)) else { return 1 };
        let mut strings =
            request.leak().split_inclusive_mut(|&byte| byte == 0).map(|s| s.as_mut_ptr().cast::<c_char>());
        if strings.nth(1).is_none_or(|folder| chdir(folder) != 0) {
            return 1;
        }
        let mut arguments: Vec<_> =
            [*original].into_iter().chain(strings).chain([ptr::null_mut()]).collect();
        REAL_MAIN.wait()(arguments.len() as c_int - 1, arguments.as_mut_ptr(), environ)
    }
}

/// Returns a request in each child, and in the server only when the socket closes.
fn fork_for_each_request(mut socket: File) -> io::Result<Vec<u8>> {
    loop {
        let mut length = [0; 8];
        socket.read_exact(&mut length)?;
        let mut request = vec![0; u64::from_le_bytes(length) as usize];
        socket.read_exact(&mut request)?;
        let (mut status, mut usage) = (0, Usage::default());
        // SAFETY: there is one thread, and the calls write only to `status` and `usage`.
        unsafe {
            if !request.is_empty() {
                breakpoints::hlslsmith_trace(request.as_ptr().cast());
                match fork() {
                    0 => return Ok(request),
                    child if child > 0 && waitpid(child, &mut status, 0) == child => {}
                    _ => return Err(io::Error::last_os_error()),
                }
                breakpoints::hlslsmith_remove_logged();
            }
            getrusage(RUSAGE_CHILDREN, &mut usage);
        }
        let microseconds = (usage[0] + usage[2]) * 1_000_000 + usage[1] + usage[3];
        let answer = [16, status as u64, microseconds as u64].map(u64::to_le_bytes);
        socket.write_all(answer.as_flattened())?;
    }
}
