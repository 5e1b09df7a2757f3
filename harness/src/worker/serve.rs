//! A worker's own side.

use std::{
    fs::File,
    io::{self, Write},
    os::{
        fd::{AsFd, AsRawFd},
        unix::net::UnixStream,
    },
};

use serde::Serialize;

use super::{SERVICE_VARIABLE, Service, channel};
use crate::process::Footprint;

/// If this process was started as a worker of `S`, serves until the parent hangs up, and exits.
pub fn serve_if_asked<S: Service>() {
    if std::env::var(SERVICE_VARIABLE).is_ok_and(|name| name == S::NAME) {
        let Err(error) = serve::<S>();
        give_up(error)
    }
}

/// Ends this worker with `reason` as its last words.
pub(crate) fn give_up(reason: impl std::fmt::Display) -> ! {
    let _ = writeln!(io::stderr(), "{reason}");
    // SAFETY: ends the process. Foreign exit handlers are skipped because they can block.
    unsafe { libc::_exit(1) }
}

fn serve<S: Service>() -> io::Result<std::convert::Infallible> {
    let socket = take_socket()?;
    let started = S::start(channel::receive(&socket)?);
    answer(&socket, started.as_ref().map(|_| ()))?;
    let mut service = std::mem::ManuallyDrop::new(started.map_err(io::Error::other)?);
    loop {
        answer(&socket, service.handle(channel::receive(&socket)?))?;
    }
}

fn answer(mut socket: &UnixStream, message: impl Serialize) -> io::Result<()> {
    socket.write_all(&channel::encode(&(Footprint::of_this_process(), message))?)
}

/// Moves the socket off standard input, out of reach of foreign code and of what that starts.
fn take_socket() -> io::Result<UnixStream> {
    let socket = io::stdin().as_fd().try_clone_to_owned()?;
    let nothing = File::open("/dev/null")?;
    // SAFETY: both descriptors are open, and nothing has read from standard input.
    unsafe { libc::dup2(nothing.as_raw_fd(), libc::STDIN_FILENO) };
    Ok(socket.into())
}
