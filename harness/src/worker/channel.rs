//! Messages between us and a worker: a length, then postcard, on a socket that nothing else has.

use std::{
    io::{self, ErrorKind, Read, Write},
    os::{fd::AsRawFd, unix::net::UnixStream},
};

use serde::{Serialize, de::DeserializeOwned};

use crate::process::Progress;

const HEADER: usize = size_of::<u64>();

pub(super) fn encode(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut frame = postcard::to_extend(message, vec![0; HEADER]).map_err(io::Error::other)?;
    let length = (frame.len() - HEADER) as u64;
    frame[..HEADER].copy_from_slice(&length.to_le_bytes());
    Ok(frame)
}

pub(super) fn decode<T: DeserializeOwned>(body: &[u8]) -> io::Result<T> {
    postcard::from_bytes(body).map_err(io::Error::other)
}

/// Blocks until a whole message has come.
pub(super) fn receive<T: DeserializeOwned>(mut socket: &UnixStream) -> io::Result<T> {
    let mut header = [0; HEADER];
    socket.read_exact(&mut header)?;
    let mut body = vec![0; u64::from_le_bytes(header) as usize];
    socket.read_exact(&mut body)?;
    decode(&body)
}

/// One request and its answer, on a socket that does not block.
pub(crate) struct Exchange<'a> {
    socket: &'a UnixStream,
    unsent: &'a [u8],
    received: Vec<u8>,
}

impl<'a> Exchange<'a> {
    pub fn new(socket: &'a UnixStream, request: &'a [u8]) -> Self {
        Self { socket, unsent: request, received: Vec::new() }
    }

    /// Moves what can be moved now. In the end it gives the body of the answer.
    pub fn step(&mut self) -> Progress<Vec<u8>> {
        while !self.unsent.is_empty() {
            match self.socket.write(self.unsent) {
                Ok(count) => self.unsent = &self.unsent[count..],
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    return Progress::WaitToWrite(self.socket.as_raw_fd());
                }
                Err(_) => return Progress::WaitForExit,
            }
        }
        let read = self.socket.read_to_end(&mut self.received);
        match self.received.split_first_chunk() {
            Some((&header, body)) if u64::from_le_bytes(header) == body.len() as u64 => {
                Progress::Done(self.received.split_off(HEADER))
            }
            _ if read.is_err_and(|error| error.kind() == ErrorKind::WouldBlock) => {
                Progress::WaitToRead(self.socket.as_raw_fd())
            }
            _ => Progress::WaitForExit,
        }
    }
}
