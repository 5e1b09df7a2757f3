//! One running process, and the loop that waits on it.

use std::{
    io,
    os::{fd::RawFd, unix::process::CommandExt},
    process::{Command, Stdio},
    time::Duration,
};

use super::{
    Activity, Ending, Error, Finished, Limits,
    accounting::{charge, cpu_time},
    capture::Capture,
    group::Group,
    interrupt,
    watchdog::{TICK, Watchdog},
};

/// More than any output that is read, so that one which was cut is still too large.
const STDOUT_LIMIT: usize = 65 << 20;

/// The time that a hung process gets to print where it was.
const LAST_WORDS: Duration = Duration::from_secs(2);

/// Dropping it kills the process and everything that it started.
pub(crate) struct Child {
    id: libc::pid_t,
    group: Group,
    stdout: Capture,
    stderr: Capture,
    /// What its time is charged to from now on.
    pub activity: Activity,
    charged: Duration,
    ending: Option<Ending>,
}

/// What ended a wait.
pub(crate) enum Event<T> {
    Ready(T),
    Ended(Finished),
}

/// What a step of a conversation with the child came to.
pub(crate) enum Progress<T> {
    Done(T),
    WaitToRead(RawFd),
    WaitToWrite(RawFd),
    WaitForExit,
}

impl Child {
    /// Takes over the command's standard output and error. Its input is the caller's to set.
    pub fn spawn(mut command: Command, memory: u64, activity: Activity) -> Result<Self, Error> {
        interrupt::check()?;
        let group = Group::new()?;
        let (stdout, stdout_writer) = io::pipe()?;
        let (stderr, stderr_writer) = io::pipe()?;
        command.stdout(Stdio::from(stdout_writer)).stderr(stderr_writer).process_group(group.id());
        // SAFETY: the closure makes only async-signal-safe calls.
        unsafe {
            command.pre_exec(move || {
                // Not RLIMIT_AS: drivers reserve far more address space than they use.
                lower_limit(libc::RLIMIT_DATA as _, memory);
                // Unlike zero, one byte also stops a dump that is piped to a crash reporter.
                lower_limit(libc::RLIMIT_CORE as _, 1);
                Ok(())
            });
        }
        let spawned = command.spawn();
        let failure = |cause| Error::Spawn { program: command.get_program().into(), cause };
        Ok(Self {
            id: spawned.map_err(failure)?.id() as libc::pid_t,
            group,
            stdout: Capture::new(stdout, STDOUT_LIMIT),
            stderr: Capture::new(stderr, Limits::default().log),
            activity,
            charged: Duration::ZERO,
            ending: None,
        })
    }

    /// Waits for the process to end.
    pub fn finish(&mut self, limits: Limits) -> Result<Finished, Error> {
        let never_done = || Progress::<std::convert::Infallible>::WaitForExit;
        let Event::Ended(finished) = self.wait(limits, never_done)?;
        Ok(finished)
    }

    /// Calls `step`, which must not block, until it is done or the process ends or hangs.
    pub fn wait<T>(
        &mut self,
        limits: Limits,
        mut step: impl FnMut() -> Progress<T>,
    ) -> Result<Event<T>, Error> {
        self.stderr.limit = limits.log;
        let mut watchdog = Watchdog::new(limits);
        loop {
            let ending = self.reap();
            let progress = step();
            if let Progress::Done(value) = progress {
                return Ok(Event::Ready(value));
            }
            // A scheduler signals all of a job's processes, and may have reached the child first.
            if ending == Some(Ending::Signalled(libc::SIGTERM)) {
                std::thread::sleep(TICK);
            }
            interrupt::check()?;
            if let Some(ending) = ending {
                return Ok(Event::Ended(self.remains(ending)));
            }
            if watchdog.has_hung(&self.group) {
                return Ok(Event::Ended(self.stop_hung()));
            }
            self.poll(&progress);
        }
    }

    pub fn is_running(&mut self) -> bool {
        self.reap().is_none()
    }

    /// What it has printed on standard error since the last call. Standard output is dropped.
    pub fn take_log(&mut self) -> String {
        self.stdout.take();
        self.stderr.take()
    }

    /// Brings the ledger up to `total`, the CPU time that the process has used since it started.
    pub fn charge_up_to(&mut self, total: Duration) {
        charge(&self.activity, total.saturating_sub(self.charged));
        self.charged = self.charged.max(total);
    }

    fn stop_hung(&mut self) -> Finished {
        // Grandchildren that die with their parent are in nobody's `rusage`.
        self.charge_up_to(self.group.load().cpu);
        let said = self.stderr.len();
        self.group.signal(libc::SIGXCPU);
        self.listen(TICK / 2);
        if self.stderr.len() == said {
            // A handler may only clean up, put back the one before it and return, as DXC's does.
            self.group.signal(libc::SIGXCPU);
        }
        self.listen(LAST_WORDS / 2);
        self.remains(Ending::Hung)
    }

    fn listen(&mut self, cpu: Duration) {
        let mut watchdog = Watchdog::new(Limits::with_cpu(cpu));
        while self.has_open_pipes() && !watchdog.has_hung(&self.group) {
            self.poll(&Progress::<()>::WaitForExit);
        }
    }

    fn remains(&mut self, ending: Ending) -> Finished {
        self.group.signal(libc::SIGKILL);
        Finished { ending, stdout: self.stdout.take(), stderr: self.stderr.take() }
    }

    fn has_open_pipes(&self) -> bool {
        self.stdout.descriptor().or(self.stderr.descriptor()).is_some()
    }

    /// Sleeps until there is something to do, for a tick at most, and collects output.
    fn poll<T>(&mut self, progress: &Progress<T>) {
        let (channel, events) = match *progress {
            Progress::WaitToRead(descriptor) => (Some(descriptor), libc::POLLIN),
            Progress::WaitToWrite(descriptor) => (Some(descriptor), libc::POLLOUT),
            Progress::Done(_) | Progress::WaitForExit => (None, 0),
        };
        let mut descriptors = [
            (self.stdout.descriptor(), libc::POLLIN),
            (self.stderr.descriptor(), libc::POLLIN),
            (channel, events),
        ]
        .map(|(fd, events)| libc::pollfd { fd: fd.unwrap_or(-1), events, revents: 0 });
        // The pipes close just before the exit, which no descriptor announces.
        let timeout = if self.has_open_pipes() { TICK.as_millis() as i32 } else { 1 };
        // SAFETY: the pointer and the length are those of `descriptors`.
        unsafe { libc::poll(descriptors.as_mut_ptr(), descriptors.len() as _, timeout) };
        self.stdout.read();
        self.stderr.read();
    }

    fn reap(&mut self) -> Option<Ending> {
        if self.ending.is_none() {
            let mut status = 0;
            // SAFETY: zeroes are a valid `rusage`.
            let mut usage = unsafe { std::mem::zeroed() };
            // SAFETY: the call writes only to `status` and `usage`.
            if unsafe { libc::wait4(self.id, &mut status, libc::WNOHANG, &mut usage) } == self.id {
                self.charge_up_to(cpu_time(&usage));
                self.ending = Some(if libc::WIFSIGNALED(status) {
                    Ending::Signalled(libc::WTERMSIG(status))
                } else {
                    Ending::Exited(libc::WEXITSTATUS(status))
                });
            }
        }
        self.ending
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.group.signal(libc::SIGKILL);
        // A process inside a hung GPU driver may never die, and must not take us with it.
        for _ in 0..5000 {
            if !self.is_running() {
                break;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

fn lower_limit(resource: libc::c_int, value: u64) {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: both calls touch only `limit`.
    unsafe {
        libc::getrlimit(resource as _, &mut limit);
        limit.rlim_cur = value.min(limit.rlim_max);
        libc::setrlimit(resource as _, &limit);
    }
}
