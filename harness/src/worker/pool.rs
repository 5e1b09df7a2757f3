//! The parent's side: workers that are started on demand and replaced when they die or grow.

use std::{
    ffi::OsString,
    os::{fd::OwnedFd, unix::net::UnixStream},
    path::PathBuf,
    process::Command,
    sync::Mutex,
    time::Duration,
};

use serde::{Serialize, de::DeserializeOwned};

use super::{SERVICE_VARIABLE, Service, channel};
use crate::process::{Activity, Child, Error, Event, Finished, Footprint, Limits};

/// A worker that has grown by this many bytes since its first answer is replaced.
const GROWTH_LIMIT: u64 = 256 << 20;

/// Loading a library or a driver is not what a request's limit is about.
const START_TIME: Duration = Duration::from_secs(30);

/// Whether work may go to a process that has done other work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Warmth {
    #[default]
    Warm,
    /// A new process, used once.
    Fresh,
}

#[derive(Debug)]
pub enum Reply<T> {
    Answered {
        response: T,
        /// What the worker printed on standard error meanwhile.
        log: String,
    },
    /// The worker crashed or hung.
    Died(Finished),
}

/// Workers of one service: as many as threads have called at once.
pub struct Pool<S: Service> {
    executable: PathBuf,
    environment: Vec<(OsString, OsString)>,
    setup: S::Setup,
    activity: Activity,
    idle: Mutex<Vec<Worker>>,
}

impl<S: Service> Pool<S> {
    /// Starts nothing yet. `<executable> worker` must call [`worker_main`](crate::worker_main).
    pub fn new(executable: impl Into<PathBuf>, setup: S::Setup, activity: Activity) -> Self {
        let executable = executable.into();
        Self { executable, environment: Vec::new(), setup, activity, idle: Mutex::default() }
    }

    /// Sets a variable in the workers' environment.
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    pub fn call(
        &self,
        request: &S::Request,
        limits: Limits,
        warmth: Warmth,
    ) -> Result<Reply<S::Response>, Error> {
        self.call_for(&self.activity, request, limits, warmth)
    }

    /// For a pool that serves several activities.
    pub fn call_for(
        &self,
        activity: &Activity,
        request: &S::Request,
        limits: Limits,
        warmth: Warmth,
    ) -> Result<Reply<S::Response>, Error> {
        let mut session = self.session(activity, limits.memory, warmth)?;
        let reply = session.call(request, limits)?;
        session.end();
        Ok(reply)
    }

    pub fn session(
        &self,
        activity: &Activity,
        memory: u64,
        warmth: Warmth,
    ) -> Result<Session<'_, S>, Error> {
        let warm = if warmth == Warmth::Warm { self.take_idle() } else { None };
        let mut worker = warm.map_or_else(|| self.start(memory, activity), Ok)?;
        worker.child.activity.clone_from(activity);
        Ok(Session { pool: self, worker, is_reusable: warmth == Warmth::Warm })
    }

    /// Skips any that were killed while idle, which is no fault of the next request.
    fn take_idle(&self) -> Option<Worker> {
        let mut idle = self.idle.lock().unwrap();
        std::iter::from_fn(|| idle.pop())
            .find_map(|mut worker| worker.child.is_running().then_some(worker))
    }

    fn start(&self, memory: u64, activity: &Activity) -> Result<Worker, Error> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_nonblocking(true)?;
        let mut command = Command::new(&self.executable);
        command.arg("worker").env(SERVICE_VARIABLE, S::NAME).envs(self.environment.iter().cloned());
        command.stdin(OwnedFd::from(theirs));
        let child = Child::spawn(command, memory, activity.clone())?;
        let mut worker = Worker { child, socket, first_resident: None };
        let cause = match worker.ask(&self.setup, Limits::with_cpu(START_TIME))? {
            Event::Ready((Ok(()), _)) => return Ok(worker),
            Event::Ready((Err(cause), _)) => cause,
            Event::Ended(finished) => finished.to_string(),
        };
        Err(Error::Start { what: activity.to_string(), cause })
    }
}

/// One worker, for requests that belong together. Unless the session is ended, the worker is.
pub struct Session<'a, S: Service> {
    pool: &'a Pool<S>,
    worker: Worker,
    is_reusable: bool,
}

impl<S: Service> Session<'_, S> {
    pub fn call(
        &mut self,
        request: &S::Request,
        limits: Limits,
    ) -> Result<Reply<S::Response>, Error> {
        let worker = &mut self.worker;
        Ok(match worker.ask(request, limits)? {
            Event::Ready((response, resident)) => {
                let first = *worker.first_resident.get_or_insert(resident);
                self.is_reusable &= resident.saturating_sub(first) < GROWTH_LIMIT;
                Reply::Answered { response, log: worker.child.take_log() }
            }
            Event::Ended(finished) => {
                self.is_reusable = false;
                Reply::Died(finished)
            }
        })
    }

    pub fn end(self) {
        if self.is_reusable {
            self.pool.idle.lock().unwrap().push(self.worker);
        }
    }
}

struct Worker {
    child: Child,
    socket: UnixStream,
    first_resident: Option<u64>,
}

impl Worker {
    /// Gives the answer and the worker's size in bytes.
    fn ask<T: DeserializeOwned>(
        &mut self,
        message: &impl Serialize,
        limits: Limits,
    ) -> Result<Event<(T, u64)>, Error> {
        let frame = channel::encode(message)?;
        let mut exchange = channel::Exchange::new(&self.socket, &frame);
        Ok(match self.child.wait(limits, || exchange.step())? {
            Event::Ready(body) => {
                let (footprint, answer): (Footprint, T) = channel::decode(&body)?;
                self.child.charge_up_to(footprint.cpu);
                Event::Ready((answer, footprint.resident))
            }
            Event::Ended(finished) => Event::Ended(finished),
        })
    }
}
