//! A stack trace for a crash inside DXC, which prints none of its own.

use std::backtrace::Backtrace;

/// The handler has its own stack, so that it also runs after an overflow.
const STACK_SIZE: usize = 1 << 20;
const FRAMES_PRINTED: usize = 32;

pub(super) fn print_on_crash() {
    let memory = vec![0u8; STACK_SIZE].leak();
    let stack =
        libc::stack_t { ss_sp: memory.as_mut_ptr().cast(), ss_flags: 0, ss_size: STACK_SIZE };
    // SAFETY: the stack is never freed, and zeroes are a valid `sigaction`.
    unsafe {
        libc::sigaltstack(&stack, std::ptr::null_mut());
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = print_and_die as *const () as libc::sighandler_t;
        action.sa_flags = libc::SA_ONSTACK | libc::SA_RESETHAND;
        for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP] {
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

/// This allocates, which a handler should not. The process is lost anyway, and SIGABRT, by which
/// the allocator reports damage while it holds its lock, is left alone.
extern "C" fn print_and_die(signal: libc::c_int) {
    let trace = Backtrace::force_capture().to_string();
    let symbols = trace.lines().filter_map(|line| line.split_once(": "));
    for (index, name) in
        symbols.filter_map(|(_, symbol)| demangle(symbol)).take(FRAMES_PRINTED).enumerate()
    {
        eprintln!("#{index} 0x0 {name}");
    }
    // SAFETY: no memory is involved. The signal has its default action again.
    unsafe { libc::raise(signal) };
}

fn demangle(symbol: &str) -> Option<String> {
    cpp_demangle::Symbol::new(symbol).ok()?.demangle().ok()
}
