//! Where CPU time and memory go.

use std::{collections::BTreeMap, fmt, sync::Mutex, time::Duration};

use serde::{Deserialize, Serialize};

/// What a child process works on. Compilers and devices go by name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Activity {
    /// Finding the toolchain and asking for versions.
    Setup,
    Preprocess,
    Compile(String),
    Translate,
    Validate,
    Device(String),
}

impl fmt::Display for Activity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Setup => f.write_str("setup"),
            Self::Preprocess => f.write_str("preprocessor"),
            Self::Compile(name) => write!(f, "compiler {name}"),
            Self::Translate => f.write_str("translator"),
            Self::Validate => f.write_str("validator"),
            Self::Device(name) => write!(f, "device {name}"),
        }
    }
}

static LEDGER: Mutex<BTreeMap<Activity, Duration>> = Mutex::new(BTreeMap::new());

pub(super) fn charge(activity: &Activity, cpu: Duration) {
    *LEDGER.lock().unwrap().entry(activity.clone()).or_default() += cpu;
    super::task::charge_child(activity, cpu);
}

/// The CPU time of all commands and workers so far, their own children included.
pub fn cpu_by_activity() -> BTreeMap<Activity, Duration> {
    LEDGER.lock().unwrap().clone()
}

/// What this process has used, without its children.
#[derive(Clone, Copy, Debug)]
pub struct OwnUsage {
    pub cpu: Duration,
    /// The most bytes that were ever resident.
    pub peak_memory: u64,
    /// The bytes that are resident now.
    pub memory: u64,
}

pub fn own_cpu() -> Duration {
    cpu_time(&usage(libc::RUSAGE_SELF))
}

pub fn thread_cpu() -> Duration {
    // `getrusage` counts a thread's time in ticks, which are longer than most of what is measured.
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live `timespec`, and this clock always exists on Linux.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// So far, with that of this process's children.
pub fn total_cpu() -> Duration {
    own_cpu() + cpu_by_activity().into_values().sum()
}

pub fn share_of_all(cpu: Duration) -> f64 {
    cpu.div_duration_f64(total_cpu())
}

pub fn own_share() -> f64 {
    share_of_all(own_cpu())
}

pub fn own_usage() -> OwnUsage {
    OwnUsage { cpu: own_cpu(), peak_memory: memory("VmHWM:"), memory: memory("VmRSS:") }
}

/// Gives freed memory back to the system. Each thread's arena otherwise stays as large as the
/// largest thing that it ever held.
pub fn release_free_memory() {
    // SAFETY: it touches only the allocator's own records, under their locks.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0)
    };
}

/// What a worker reports of itself with each answer.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Footprint {
    /// Since it started, with the children that it has waited for.
    pub cpu: Duration,
    pub resident: u64,
}

impl Footprint {
    pub fn of_this_process() -> Self {
        let cpu = cpu_time(&usage(libc::RUSAGE_SELF)) + cpu_time(&usage(libc::RUSAGE_CHILDREN));
        Self { cpu, resident: memory("VmRSS:") }
    }
}

fn usage(who: libc::c_int) -> libc::rusage {
    // SAFETY: zeroes are a valid `rusage`, and the call writes only to it.
    unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(who, &mut usage);
        usage
    }
}

pub(super) fn cpu_time(usage: &libc::rusage) -> Duration {
    let duration =
        |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    duration(usage.ru_utime) + duration(usage.ru_stime)
}

/// Read from `/proc`, because the peak in `rusage` includes that of whoever started us.
fn memory(field: &str) -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kilobytes = status.split_whitespace().skip_while(|&word| word != field).nth(1);
    kilobytes.and_then(|number| number.parse().ok()).unwrap_or(0) * 1024
}
