//! Foreign programs, run under limits and never left behind.

mod accounting;
mod capture;
mod child;
mod group;
mod interrupt;
mod sanitiser;
mod task;
mod watchdog;

use std::{fmt, io, path::PathBuf, process::Command, time::Duration};

pub(crate) use accounting::Footprint;
pub use accounting::{
    Activity, OwnUsage, cpu_by_activity, own_cpu, own_share, own_usage, release_free_memory,
    share_of_all, thread_cpu, total_cpu,
};
pub(crate) use child::{Child, Event, Progress};
pub use interrupt::{catch_interrupts, exit_at_once, interrupt, interrupted};
pub use task::{Task, cpu_by_task};

/// What one command, or one request to a worker, may use.
///
/// There is no limit on wall time: waiting for a core on a busy machine counts toward nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// CPU time, of the process and everything that it starts.
    pub cpu: Duration,
    /// Time during which none of those processes runs or wants to.
    pub asleep: Duration,
    /// Bytes of heap, for each process. A worker keeps the limit that it started with.
    pub memory: u64,
    /// Bytes kept of standard error.
    pub log: usize,
}

impl Limits {
    /// `cpu` of CPU time, twice as long asleep, and the defaults for the rest.
    pub fn with_cpu(cpu: Duration) -> Self {
        Self { cpu, asleep: cpu.saturating_mul(2), memory: 4 << 30, log: 256 << 10 }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::with_cpu(Duration::from_secs(10))
    }
}

/// How a process came to an end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(serde::Deserialize))]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    /// It went over a time limit, was sent SIGXCPU so that it could say where it was, and was killed.
    Hung,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Exited(status) => write!(f, "exit status {status}"),
            Self::Signalled(libc::SIGSEGV) => f.write_str("SIGSEGV"),
            Self::Signalled(libc::SIGABRT) => f.write_str("SIGABRT"),
            Self::Signalled(libc::SIGILL) => f.write_str("SIGILL"),
            Self::Signalled(libc::SIGTRAP) => f.write_str("SIGTRAP"),
            Self::Signalled(libc::SIGFPE) => f.write_str("SIGFPE"),
            Self::Signalled(libc::SIGBUS) => f.write_str("SIGBUS"),
            Self::Signalled(libc::SIGKILL) => f.write_str("SIGKILL"),
            Self::Signalled(signal) => write!(f, "signal {signal}"),
            Self::Hung => f.write_str("no answer within the time limit"),
        }
    }
}

/// A process that has ended, and what it printed.
#[derive(Clone, Debug)]
pub struct Finished {
    pub ending: Ending,
    pub stdout: String,
    /// The beginning and the end, if it is very long.
    pub stderr: String,
}

impl Finished {
    /// Whether standard error went over its limit.
    pub fn is_cut(&self) -> bool {
        self.stderr.contains(capture::CUT)
    }

    pub fn succeeded(&self) -> bool {
        self.ending == Ending::Exited(0)
    }
}

/// The ending, and under it what the process said.
impl fmt::Display for Finished {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(format!("{}\n{}", self.ending, self.stderr).trim_end())
    }
}

/// Trouble that says nothing about the program under test.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("interrupted")]
    Interrupted,
    #[error("cannot run {}: {cause}", program.display())]
    Spawn { program: PathBuf, cause: io::Error },
    #[error("cannot start {what}: {cause}")]
    Start { what: String, cause: String },
    #[error("cannot write in {}: {cause}; set TMPDIR to a folder with room", parent.display())]
    Scratch { parent: std::path::PathBuf, cause: io::Error },
    #[error("cannot talk to a child process: {0}")]
    Io(#[from] io::Error),
}

/// Runs `command` to its end, with nothing on its standard input. `activity` pays for its time.
pub fn run(mut command: Command, limits: Limits, activity: &Activity) -> Result<Finished, Error> {
    command.stdin(std::process::Stdio::null());
    let mut unlimited = copy_of(&command);
    let finished = Child::spawn(command, limits.memory, activity.clone())?.finish(limits)?;
    // It may lie behind a script, so only trying tells.
    if !sanitiser::could_not_start(&finished) {
        return Ok(finished);
    }
    sanitiser::configure(&mut unlimited, limits.memory);
    Child::spawn(unlimited, libc::RLIM_INFINITY, activity.clone())?.finish(limits)
}

fn copy_of(command: &Command) -> Command {
    let mut copy = Command::new(command.get_program());
    copy.args(command.get_args()).stdin(std::process::Stdio::null());
    command.get_current_dir().map(|folder| copy.current_dir(folder));
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => copy.env(name, value),
            None => copy.env_remove(name),
        };
    }
    copy
}
