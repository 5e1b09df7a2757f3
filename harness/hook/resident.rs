//! Moves the code and constants of large libraries from their files into huge pages.
//!
//! A forked child inherits the page tables of anonymous memory but not those of mapped files, so
//! it would otherwise fault LLVM in again, a few pages at a time.

use std::{
    ffi::{c_int, c_void},
    fs, ptr,
};

const HUGE_PAGE: usize = 2 << 20;
/// A debug build can be gigabytes, of which a compile touches little.
const MOST_BYTES: usize = 256 << 20;

const PROT_READ: c_int = 1;
const PROT_WRITE: c_int = 2;
const PROT_EXEC: c_int = 4;
const MAP_PRIVATE_ANONYMOUS: c_int = 0x22;
const MADV_HUGEPAGE: c_int = 14;
const MREMAP_MAYMOVE_FIXED: c_int = 3;

unsafe extern "C" {
    fn madvise(at: usize, length: usize, advice: c_int) -> c_int;
    fn mmap(at: *mut c_void, length: usize, _: c_int, flags: c_int, _: c_int, _: i64) -> *mut c_void;
    fn mprotect(at: usize, length: usize, protection: c_int) -> c_int;
    fn mremap(at: usize, length: usize, new_length: usize, flags: c_int, ...) -> *mut c_void;
    fn munmap(at: *mut c_void, length: usize) -> c_int;
}

/// Does nothing where the kernel has no transparent huge pages.
pub fn pin_large_libraries() {
    let read = |path| fs::read_to_string(path).unwrap_or_default();
    let setting = read("/sys/kernel/mm/transparent_hugepage/enabled");
    if !setting.contains("[always]") && !setting.contains("[madvise]") {
        return;
    }
    let mut room = MOST_BYTES;
    for (start, length, protection) in read("/proc/self/maps").lines().filter_map(whole_pages) {
        if let Some(left) = room.checked_sub(length) {
            room = left;
            // SAFETY: the kernel has just listed the range as readable, and there is one thread.
            unsafe { pin(start, length, protection) };
        }
    }
}

/// The huge pages that fit into a read-only mapping of a file, from its line in proc_pid_maps(5).
fn whole_pages(line: &str) -> Option<(usize, usize, c_int)> {
    let mut fields = line.split_whitespace();
    let (start, end) = fields.next()?.split_once('-')?;
    let protection = match fields.next()? {
        "r--p" => PROT_READ,
        "r-xp" => PROT_READ | PROT_EXEC,
        _ => return None,
    };
    fields.nth(3).filter(|path| path.starts_with('/'))?;
    let start = usize::from_str_radix(start, 16).ok()?.next_multiple_of(HUGE_PAGE);
    let end = usize::from_str_radix(end, 16).ok()? / HUGE_PAGE * HUGE_PAGE;
    (start < end).then(|| (start, end - start, protection))
}

/// The copy takes the original's place in one step, or not at all.
unsafe fn pin(start: usize, length: usize, protection: c_int) {
    let padded = length + HUGE_PAGE;
    // SAFETY: only new memory is written, and what replaces the range has the same bytes.
    unsafe {
        let area = mmap(ptr::null_mut(), padded, PROT_READ | PROT_WRITE, MAP_PRIVATE_ANONYMOUS, -1, 0);
        if area as isize == -1 {
            return;
        }
        let copy = (area as usize).next_multiple_of(HUGE_PAGE);
        madvise(copy, length, MADV_HUGEPAGE);
        ptr::copy_nonoverlapping(start as *const u8, copy as *mut u8, length);
        if mprotect(copy, length, protection) == 0 {
            mremap(copy, length, length, MREMAP_MAYMOVE_FIXED, start);
        }
        munmap(area, padded);
    }
}
