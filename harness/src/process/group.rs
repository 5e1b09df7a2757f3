//! A process group that cannot outlive us.

use std::{
    fs, io,
    os::unix::process::CommandExt,
    process::{self, Command, Stdio},
    time::Duration,
};

/// The group's leader is a shell that waits on a pipe from us, and kills the group when it closes.
/// That works after `kill -9` and reaches grandchildren; `PR_SET_PDEATHSIG` would reach only the
/// child, and would fire when the thread that started it ends. Being in a group of their own also
/// hides the members from the terminal's Ctrl-C.
pub(super) struct Group {
    leader: process::Child,
}

/// The members of a group at one moment.
#[derive(Default)]
pub(super) struct Load {
    pub cpu: Duration,
    /// Some thread is running, waiting for a core, or waiting for a disk.
    pub busy: bool,
}

impl Group {
    pub fn new() -> io::Result<Self> {
        let leader = Command::new("/bin/sh")
            .args(["-c", "trap '' HUP XCPU; read _; kill -KILL 0"])
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(Self { leader })
    }

    pub fn id(&self) -> libc::pid_t {
        self.leader.id() as libc::pid_t
    }

    pub fn signal(&self, signal: libc::c_int) {
        // SAFETY: no memory is involved. The id is still ours, as only `drop` reaps the leader.
        unsafe { libc::killpg(self.id(), signal) };
    }

    pub fn load(&self) -> Load {
        let mut load = Load::default();
        // SAFETY: no memory is involved.
        let is_member = |&process: &libc::pid_t| unsafe { libc::getpgid(process) } == self.id();
        for process in ids_in("/proc").filter(is_member) {
            load.cpu += cpu_time(&stat(&format!("/proc/{process}")));
            let threads = format!("/proc/{process}/task");
            load.busy |= ids_in(&threads)
                .any(|thread| stat(&format!("{threads}/{thread}")).starts_with(['R', 'D']));
        }
        load
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(libc::SIGKILL);
        let _ = self.leader.wait();
    }
}

fn ids_in(folder: &str) -> impl Iterator<Item = libc::pid_t> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// The fields of proc_pid_stat(5) from the third, the state, on. Empty if the process has gone.
fn stat(folder: &str) -> String {
    let line = fs::read_to_string(format!("{folder}/stat")).unwrap_or_default();
    line.rsplit_once(") ").map_or("", |(_, fields)| fields).to_owned()
}

/// The sum of `utime`, `stime`, `cutime` and `cstime`.
fn cpu_time(stat: &str) -> Duration {
    let ticks: u64 = stat.split(' ').skip(11).take(4).filter_map(|n| n.parse::<u64>().ok()).sum();
    // SAFETY: no memory is involved.
    let ticks_per_second = unsafe { libc::sysconf(libc::_SC_CLK_TCK) };
    Duration::from_secs(ticks) / ticks_per_second as u32
}
