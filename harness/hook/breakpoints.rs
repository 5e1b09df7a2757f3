//! Inside a compiler's process, this puts a breakpoint on each basic block that has not been
//! reached. A breakpoint that is hit is logged and taken out, so known code runs at full speed.
//!
//! An order is words with spaces between them: a name for the map, the map's path, the path of the
//! log to append to, and `DEVICE:INODE:BLOCKS` for each file of the compiler. The map holds the
//! address of every block as a `u32`, file by file and ascending, and then a state byte for each.
//! The log gets the number of each block that is hit, as a `u32`.

use std::{
    ffi::{CStr, OsStr, c_char, c_int, c_void},
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom, Write},
    mem::transmute,
    os::{
        fd::AsRawFd,
        unix::{ffi::OsStrExt, fs::MetadataExt},
    },
    ptr, slice,
    sync::OnceLock,
};

/// States in the map, beside 0 for a block that is not yet reached.
const REACHED: u8 = 1;
/// Each compile that reaches it is to say so.
const WATCHED: u8 = 2;

const INT3: u8 = 0xCC;
const SIGTRAP: c_int = 5;
const SIG_UNBLOCK: c_int = 1;
const SA_SIGINFO: c_int = 4;
const SA_ONSTACK: c_int = 0x0800_0000;
const SA_NODEFER: c_int = 0x4000_0000;
const SA_RESETHAND: c_int = 0x8000_0000_u32 as c_int;
const PROT_READ: c_int = 1;
const PROT_READ_WRITE_EXEC: c_int = 7;
const MAP_SHARED: c_int = 1;
const PAGE: usize = 4096;
const RTLD_NEXT: *mut c_void = -1isize as *mut c_void;
/// In words from the start of a `ucontext_t`: `uc_mcontext.gregs[REG_RIP]`.
const INSTRUCTION_POINTER: usize = 5 + 16;

type SignalSet = [u64; 16];
type Handler = unsafe extern "C" fn(c_int, *const [c_int; 3], *mut usize);
type SetAction = unsafe extern "C" fn(c_int, *const Action, *mut Action) -> c_int;
type SetMask = unsafe extern "C" fn(c_int, *const SignalSet, *mut SignalSet) -> c_int;

/// `struct sigaction`.
#[repr(C)]
#[derive(Clone, Copy)]
struct Action {
    handler: usize,
    mask: SignalSet,
    flags: c_int,
    restorer: usize,
}

const DEFAULT_ACTION: Action = Action { handler: 0, mask: [0; 16], flags: 0, restorer: 0 };

/// The start of `struct dl_phdr_info`.
#[repr(C)]
struct Loaded {
    base: usize,
    path: *const c_char,
}

unsafe extern "C" {
    fn dl_iterate_phdr(
        visit: unsafe extern "C" fn(&Loaded, usize, &mut Vec<(String, usize)>) -> c_int,
        files: &mut Vec<(String, usize)>,
    ) -> c_int;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    fn mmap(at: *mut c_void, length: usize, _: c_int, flags: c_int, _: c_int, _: i64) -> *mut c_void;
    fn mprotect(at: usize, length: usize, protection: c_int) -> c_int;
    fn raise(signal: c_int) -> c_int;
    fn __errno_location() -> *mut c_int;
}

struct Image {
    base: usize,
    /// The number of its first block.
    first: usize,
    addresses: &'static [u32],
}

struct Breakpoints {
    name: String,
    images: Vec<Image>,
    /// The byte that each block begins with.
    originals: Vec<u8>,
    watched: Vec<usize>,
    states: *const u8,
    log: Option<File>,
    /// How long the log was when the order came.
    logged_before: u64,
}

// Orders come while the compiler is idle, and its threads only read these.
static mut BREAKPOINTS: Option<Breakpoints> = None;
/// What the compiler believes it has asked for on SIGTRAP. `None` until our handler is in place.
static mut THEIR_ACTION: Option<Action> = None;

fn breakpoints() -> &'static mut Option<Breakpoints> {
    // SAFETY: see above.
    unsafe { &mut *&raw mut BREAKPOINTS }
}

/// Prepares for a compile. An order that cannot be followed leaves its log empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hlslsmith_trace(order: *const c_char) {
    // SAFETY: the caller gives a NUL-terminated string.
    let order = unsafe { CStr::from_ptr(order) }.to_string_lossy();
    if let [name, map, log, images @ ..] = &order.split(' ').collect::<Vec<_>>()[..] {
        follow(name, map, log, images).ok();
    }
}

fn follow(name: &str, map: &str, log: &str, images: &[&str]) -> io::Result<()> {
    if let Some(stale) = breakpoints().take_if(|it| it.name != name) {
        (0..stale.originals.len()).for_each(|block| stale.remove(block));
    }
    if breakpoints().is_none() {
        catch_traps();
        *breakpoints() = Some(Breakpoints::set(name, map, images)?);
    }
    let Some(all) = breakpoints() else { return Ok(()) };
    // SAFETY: the map has a state for each block.
    all.watched.retain(|&block| unsafe { all.states.add(block).read_volatile() } == WATCHED);
    all.watched.iter().for_each(|&block| all.write(block, INT3));
    let log = File::options().read(true).append(true).open(log)?;
    (all.logged_before, all.log) = (log.metadata()?.len(), Some(log));
    Ok(())
}

/// For a fork server: takes out the breakpoints that its child has hit.
#[unsafe(no_mangle)]
pub extern "C" fn hlslsmith_remove_logged() {
    let Some(all) = breakpoints() else { return };
    let (Some(mut log), mut hits) = (all.log.take(), Vec::new()) else { return };
    if log.seek(SeekFrom::Start(all.logged_before)).and_then(|_| log.read_to_end(&mut hits)).is_ok() {
        hits.as_chunks().0.iter().for_each(|&block| all.remove(u32::from_ne_bytes(block) as usize));
    }
}

impl Breakpoints {
    fn set(name: &str, map: &str, wanted: &[&str]) -> io::Result<Self> {
        let file = File::open(map)?;
        let blocks = file.metadata()?.len() as usize / 5;
        // SAFETY: the file has that size, is never shortened, and stays mapped.
        let (mut addresses, states) = unsafe {
            let start = mmap(ptr::null_mut(), 5 * blocks, PROT_READ, MAP_SHARED, file.as_raw_fd(), 0);
            if start as isize == -1 {
                return Err(io::Error::last_os_error());
            }
            (slice::from_raw_parts(start.cast::<u32>(), blocks), start.cast::<u8>().add(4 * blocks))
        };
        let (loaded, mut images) = (loaded_files(), Vec::new());
        for (file, count) in wanted.iter().filter_map(|image| image.rsplit_once(':')) {
            let &(_, base) = loaded.iter().find(|it| it.0 == file).ok_or(io::ErrorKind::NotFound)?;
            let first = blocks - addresses.len();
            let own = addresses.split_off(..count.parse().unwrap_or(0));
            let Some(own @ [low, .., high]) = own else { return Err(io::ErrorKind::InvalidData.into()) };
            let (low, high) = ((base + *low as usize) / PAGE * PAGE, base + *high as usize);
            // SAFETY: it only adds a permission.
            if unsafe { mprotect(low, high + 1 - low, PROT_READ_WRITE_EXEC) } != 0 {
                return Err(io::Error::last_os_error());
            }
            images.push(Image { base, first, addresses: own });
        }
        let (mut originals, mut watched) = (Vec::with_capacity(blocks), Vec::new());
        for image in &images {
            for &address in image.addresses {
                let (code, block) = ((image.base + address as usize) as *mut u8, originals.len());
                // SAFETY: the code is writable now. Our parent may be changing the state.
                unsafe {
                    originals.push(*code);
                    match states.add(block).read_volatile() {
                        REACHED => {}
                        WATCHED => watched.push(block),
                        _ => *code = INT3,
                    }
                }
            }
        }
        Ok(Self { name: name.into(), images, originals, watched, states, log: None, logged_before: 0 })
    }

    fn block_at(&self, address: usize) -> Option<usize> {
        self.images.iter().find_map(|image| {
            let own = u32::try_from(address.checked_sub(image.base)?).ok()?;
            Some(image.first + image.addresses.binary_search(&own).ok()?)
        })
    }

    fn remove(&self, block: usize) {
        self.write(block, self.originals[block]);
    }

    fn write(&self, block: usize, byte: u8) {
        if let Some(image) = self.images.iter().rfind(|image| image.first <= block) {
            let code = (image.base + image.addresses[block - image.first] as usize) as *mut u8;
            // SAFETY: it is the first byte of an instruction, in code that has been made writable.
            unsafe { code.write_volatile(byte) };
        }
    }
}

/// `DEVICE:INODE` of each, and where it is loaded.
fn loaded_files() -> Vec<(String, usize)> {
    unsafe extern "C" fn add(file: &Loaded, _: usize, files: &mut Vec<(String, usize)>) -> c_int {
        // SAFETY: the loader gives a NUL-terminated path, which is empty for the program.
        let path = match unsafe { CStr::from_ptr(file.path) }.to_bytes() {
            [] => b"/proc/self/exe",
            path => path,
        };
        let identity = fs::metadata(OsStr::from_bytes(path));
        files.extend(identity.map(|it| (format!("{}:{}", it.dev(), it.ino()), file.base)));
        0
    }
    let mut files = Vec::new();
    // SAFETY: `add` has the callback's signature.
    unsafe { dl_iterate_phdr(add, &mut files) };
    files
}

fn catch_traps() {
    // SAFETY: the handler has the signature that SA_SIGINFO asks for.
    unsafe {
        if { THEIR_ACTION }.is_none() {
            let flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
            let ours = Action { handler: on_trap as Handler as usize, flags, ..DEFAULT_ACTION };
            let mut theirs = DEFAULT_ACTION;
            real_sigaction()(SIGTRAP, &ours, &mut theirs);
            THEIR_ACTION = Some(theirs);
        }
    }
}

unsafe extern "C" fn on_trap(signal: c_int, info: *const [c_int; 3], context: *mut usize) {
    // SAFETY: the kernel gives a `siginfo_t` and a `ucontext_t`. Nothing here allocates or locks.
    unsafe {
        let next = &mut *context.add(INSTRUCTION_POINTER);
        // `si_code` is not positive for a signal that a process has sent.
        if let Some(all) = breakpoints().as_ref().filter(|_| (*info)[2] > 0)
            && let Some(block) = all.block_at(*next - 1)
        {
            all.remove(block);
            *next -= 1;
            let errno = *__errno_location();
            all.log.as_ref().map(|mut log| log.write(&(block as u32).to_ne_bytes()));
            *__errno_location() = errno;
            return;
        }
        let theirs = { THEIR_ACTION }.unwrap_or(DEFAULT_ACTION);
        // SIG_DFL or SIG_IGN, and a trap cannot be ignored.
        if theirs.handler <= 1 {
            real_sigaction()(signal, &DEFAULT_ACTION, ptr::null_mut());
            raise(signal);
            return;
        }
        if theirs.flags & SA_RESETHAND != 0 {
            THEIR_ACTION = Some(DEFAULT_ACTION);
        }
        transmute::<usize, Handler>(theirs.handler)(signal, info, context);
    }
}

/// The C library's function of a name that this library has too.
fn real(found: &OnceLock<usize>, name: &CStr) -> usize {
    // SAFETY: the name is NUL-terminated.
    *found.get_or_init(|| unsafe { dlsym(RTLD_NEXT, name.as_ptr()) } as usize)
}

fn real_sigaction() -> SetAction {
    static FOUND: OnceLock<usize> = OnceLock::new();
    // SAFETY: that is its signature.
    unsafe { transmute::<usize, SetAction>(real(&FOUND, c"sigaction")) }
}

/// LLVM installs a handler for SIGTRAP, which would take every breakpoint for a crash.
#[unsafe(no_mangle)]
unsafe extern "C" fn sigaction(signal: c_int, new: *const Action, old: *mut Action) -> c_int {
    // SAFETY: the contract is that of sigaction(2).
    unsafe {
        let Some(before) = { THEIR_ACTION }.filter(|_| signal == SIGTRAP) else {
            return real_sigaction()(signal, new, old);
        };
        THEIR_ACTION = Some(new.as_ref().copied().unwrap_or(before));
        old.as_mut().map(|old| *old = before);
        0
    }
}

/// LLVM blocks every signal while it closes a file, and a trap that is blocked is fatal.
#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_sigmask(how: c_int, new: *const SignalSet, old: *mut SignalSet) -> c_int {
    static FOUND: OnceLock<usize> = OnceLock::new();
    // SAFETY: the caller keeps the function's contract.
    unsafe { mask_all_but_traps(real(&FOUND, c"pthread_sigmask"), how, new, old) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sigprocmask(how: c_int, new: *const SignalSet, old: *mut SignalSet) -> c_int {
    static FOUND: OnceLock<usize> = OnceLock::new();
    // SAFETY: the caller keeps the function's contract.
    unsafe { mask_all_but_traps(real(&FOUND, c"sigprocmask"), how, new, old) }
}

unsafe fn mask_all_but_traps(real: usize, how: c_int, new: *const SignalSet, old: *mut SignalSet) -> c_int {
    // SAFETY: both functions have this signature, and the contract of sigprocmask(2).
    unsafe {
        let mut new = new.as_ref().copied();
        if let Some(set) = new.as_mut().filter(|_| how != SIG_UNBLOCK && { THEIR_ACTION }.is_some()) {
            set[0] &= !(1 << (SIGTRAP - 1));
        }
        transmute::<usize, SetMask>(real)(how, new.as_ref().map_or(ptr::null(), |set| set), old)
    }
}
