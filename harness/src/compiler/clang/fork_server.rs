//! Our side of the fork server. `hook/fork_server.rs` is the other, and describes the messages.

use std::{
    os::{
        fd::OwnedFd,
        unix::{ffi::OsStrExt, net::UnixStream, process::ExitStatusExt},
    },
    path::{Path, PathBuf},
    process::{Command, ExitStatus},
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use crate::{
    cache,
    compiler::{compilation::Error, job::Job},
    process::{Child, Ending, Event, Finished, Limits},
    worker::channel::Exchange,
};

const HOOK: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/fork_server.so"));

/// As many servers as threads have compiled at once.
pub(super) struct ForkServers {
    program: PathBuf,
    idle: Mutex<Vec<Server>>,
    /// Set once the hook has failed to take hold, as in a statically linked clang.
    cannot_serve: AtomicBool,
}

struct Server {
    child: Child,
    socket: UnixStream,
}

impl ForkServers {
    pub fn new(program: &Path) -> Self {
        let (idle, cannot_serve) = Default::default();
        Self { program: program.into(), idle, cannot_serve }
    }

    /// Runs the plain command if no server can do the job.
    pub fn run(&self, job: &Job, folder: &Path) -> Result<Finished, Error> {
        self.serve(job, folder)?.map_or_else(|| job.spawn(&self.program, folder), Ok)
    }

    fn serve(&self, job: &Job, folder: &Path) -> Result<Option<Finished>, Error> {
        let idle = self.idle.lock().unwrap().pop();
        let Some(mut server) = idle.map_or_else(|| self.start(job), |s| Ok(Some(s)))? else {
            return Ok(None);
        };
        server.child.activity.clone_from(&job.activity);
        let mut request = Vec::new();
        let arguments = job.arguments.iter().map(String::as_bytes);
        for string in [job.trace_order().as_bytes(), folder.as_os_str().as_bytes()]
            .into_iter()
            .chain(arguments)
        {
            request.extend(string);
            request.push(0);
        }
        Ok(match server.ask(&request, job.limits)? {
            Event::Ready(ending) => {
                let stderr = server.child.take_log();
                self.idle.lock().unwrap().push(server);
                Some(Finished { ending, stdout: String::new(), stderr })
            }
            Event::Ended(finished) => (finished.ending == Ending::Hung).then_some(finished),
        })
    }

    fn start(&self, job: &Job) -> Result<Option<Server>, Error> {
        if self.cannot_serve.load(Ordering::Relaxed) {
            return Ok(None);
        }
        if let Ok(hook) = cache::file_with("fork_server.so", HOOK) {
            let (socket, theirs) = UnixStream::pair()?;
            socket.set_nonblocking(true)?;
            let mut command = Command::new(&self.program);
            command.envs(job.environment.iter().cloned());
            // Symbols are bound once in the server, and not again in every child.
            command.env("LD_PRELOAD", hook).env("LD_BIND_NOW", "1").stdin(OwnedFd::from(theirs));
            // A child's heap then costs a few page faults, and not thousands.
            command.env("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=4194304");
            let child = Child::spawn(command, job.limits.memory, job.activity.clone())?;
            let mut server = Server { child, socket };
            if let Event::Ready(_) = server.ask(&[], Limits::default())? {
                return Ok(Some(server));
            }
        }
        self.cannot_serve.store(true, Ordering::Relaxed);
        Ok(None)
    }
}

impl Server {
    fn ask(&mut self, request: &[u8], limits: Limits) -> Result<Event<Ending>, Error> {
        let frame = [&(request.len() as u64).to_le_bytes(), request].concat();
        let mut exchange = Exchange::new(&self.socket, &frame);
        let answer = match self.child.wait(limits, || exchange.step())? {
            Event::Ready(answer) => answer,
            Event::Ended(finished) => return Ok(Event::Ended(finished)),
        };
        let [status, microseconds] =
            [0, 1].map(|index| u64::from_le_bytes(answer.as_chunks().0[index]));
        self.child.charge_up_to(Duration::from_micros(microseconds));
        let status = ExitStatus::from_raw(status as i32);
        let exited = || Ending::Exited(status.code().unwrap_or_default());
        Ok(Event::Ready(status.signal().map_or_else(exited, Ending::Signalled)))
    }
}
