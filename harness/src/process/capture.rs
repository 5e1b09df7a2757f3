//! A child's output, read without blocking and kept within bounds.

use std::{
    fs::File,
    io::{self, Read},
    os::fd::{AsRawFd, OwnedFd, RawFd},
};

/// Stands for what was left out.
pub(super) const CUT: &str = "\n[...]\n";

pub(super) struct Capture {
    /// None once every writer has closed it.
    pipe: Option<File>,
    bytes: Vec<u8>,
    pub limit: usize,
}

impl Capture {
    pub fn new(pipe: impl Into<OwnedFd>, limit: usize) -> Self {
        let pipe = File::from(pipe.into());
        // SAFETY: sets a flag on a descriptor that we own.
        unsafe { libc::fcntl(pipe.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK) };
        Self { pipe: Some(pipe), bytes: Vec::new(), limit }
    }

    pub fn descriptor(&self) -> Option<RawFd> {
        self.pipe.as_ref().map(File::as_raw_fd)
    }

    /// Reads what is waiting, but not for ever: the writer may never pause.
    pub fn read(&mut self) {
        const LARGEST_PIPE: u64 = 1 << 20;
        let Some(pipe) = &mut self.pipe else { return };
        match pipe.take(LARGEST_PIPE).read_to_end(&mut self.bytes) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Ok(count) if count as u64 == LARGEST_PIPE => {}
            _ => self.pipe = None,
        }
        // The first error is at the beginning and a crash's stack at the end.
        if self.bytes.len() > self.limit {
            let middle = self.limit / 2..self.bytes.len() - self.limit / 2;
            self.bytes.splice(middle, CUT.bytes());
        }
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    pub fn take(&mut self) -> String {
        self.read();
        String::from_utf8_lossy(&std::mem::take(&mut self.bytes)).into_owned()
    }
}
