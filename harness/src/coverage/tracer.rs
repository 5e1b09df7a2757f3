//! Our side of the breakpoints. `hook/breakpoints.rs` is the other, and describes the files.

use std::{
    collections::HashSet,
    fs::{self, File},
    io::{self, BufWriter, Read, Write},
    os::{
        fd::FromRawFd,
        unix::fs::{FileExt, MetadataExt},
    },
    path::PathBuf,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
    },
};

use super::{
    Uncoverable,
    summary::Summary,
    table::{REVISION, Table},
};
use crate::scratch::path_for_children;

const REACHED: u8 = 1;
const WATCHED: u8 = 2;
/// Each costs a trap in every compile that reaches it. Two releases differ in far more.
const MOST_WATCHED: usize = 5000;

/// The coverage of one build, which all its configurations add to.
pub struct Tracer {
    tables: Vec<Table>,
    blocks: usize,
    map: File,
    /// The parts of an order before and after the log's path.
    order: (String, String),
    watched: HashSet<u32>,
    /// A bit for each block.
    reached: Mutex<Vec<u8>>,
}

/// What one compile has reached.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reach {
    /// Blocks that no compile before it had.
    pub new: Vec<u32>,
    pub watched: Vec<u32>,
    /// The breakpoints that it hit, which took time that is not the compiler's.
    pub traps: usize,
}

/// The log of one job. What it holds when it is dropped still counts as reached.
pub(crate) struct Trace {
    tracer: Arc<Tracer>,
    log: File,
    pub order: String,
}

impl Tracer {
    /// Names the numbering of blocks, without which a bitmap means nothing.
    pub const REVISION: u32 = REVISION;

    pub(crate) fn new(files: &[PathBuf], watched: HashSet<u32>) -> Result<Self, Uncoverable> {
        static TRACERS: AtomicU64 = AtomicU64::new(0);
        let (map, mut tables, mut images, mut blocks) =
            (memory_file()?, Vec::new(), String::new(), 0);
        let mut writer = BufWriter::new(&map);
        for path in files {
            let (mut table, file) = (Table::of(path)?, fs::metadata(path)?);
            let addresses = std::mem::take(&mut table.addresses);
            addresses.iter().try_for_each(|address| writer.write_all(&address.to_ne_bytes()))?;
            images += &format!(" {}:{}:{}", file.dev(), file.ino(), addresses.len());
            blocks += addresses.len();
            tables.push(table);
        }
        writer.flush()?;
        drop(writer);
        map.set_len(5 * blocks as u64)?;
        let order = (
            format!("{} {}", TRACERS.fetch_add(1, Ordering::Relaxed), path_for_children(&map)),
            images,
        );
        let tracer = Self {
            tables,
            blocks,
            map,
            order,
            watched,
            reached: Mutex::new(vec![0; blocks.div_ceil(8)]),
        };
        tracer.watched.iter().for_each(|&block| tracer.set_state(block, WATCHED));
        Ok(tracer)
    }

    pub(crate) fn trace(self: &Arc<Self>) -> io::Result<Trace> {
        let log = memory_file()?;
        let order = format!("{} {}{}", self.order.0, path_for_children(&log), self.order.1);
        Ok(Trace { tracer: self.clone(), log, order })
    }

    pub fn bitmap(&self) -> Vec<u8> {
        self.reached.lock().unwrap().clone()
    }

    /// Takes the blocks of another tracer's [`Self::bitmap`] for reached.
    pub fn adopt(&self, bitmap: &[u8]) {
        let bytes = (0_u32..).zip(bitmap).filter(|(_, byte)| **byte != 0);
        let blocks = bytes.flat_map(|(at, byte)| {
            (0..8).filter(move |bit| byte >> bit & 1 == 1).map(move |bit| 8 * at + bit)
        });
        self.mark(blocks);
    }

    pub fn blocks_reached(&self) -> u64 {
        self.reached.lock().unwrap().iter().map(|byte| u64::from(byte.count_ones())).sum()
    }

    /// Of the blocks in a bitmap.
    pub fn summarise(&self, bitmap: &[u8]) -> Summary {
        Summary::of(&self.tables, |block| bitmap[block as usize / 8] >> (block % 8) & 1 == 1)
    }

    /// Gives those that are new. Workers that start from now on set no breakpoint on them.
    fn mark(&self, blocks: impl Iterator<Item = u32>) -> Vec<u32> {
        let mut reached = self.reached.lock().unwrap();
        let is_new = |&block: &u32| {
            let (byte, bit) = (&mut reached[block as usize / 8], 1 << (block % 8));
            std::mem::replace(byte, *byte | bit) & bit == 0
        };
        let new: Vec<_> =
            blocks.filter(|&block| (block as usize) < self.blocks).filter(is_new).collect();
        drop(reached);
        new.iter()
            .filter(|&block| !self.watched.contains(block))
            .for_each(|&block| self.set_state(block, REACHED));
        new
    }

    /// Says that these watched blocks have been counted. Of very many, each is watched only so long.
    pub fn settle(&self, blocks: &[u32]) {
        if self.watched.len() > MOST_WATCHED {
            blocks.iter().for_each(|&block| self.set_state(block, REACHED));
        }
    }

    fn set_state(&self, block: u32, state: u8) {
        // A state that is lost costs a trap.
        self.map.write_at(&[state], 4 * self.blocks as u64 + u64::from(block)).ok();
    }
}

impl Trace {
    /// What has been logged since the last call.
    pub fn collect(&self) -> Reach {
        let mut log = Vec::new();
        (&self.log).read_to_end(&mut log).ok();
        let hits = || log.as_chunks().0.iter().map(|&block| u32::from_ne_bytes(block));
        let mut watched: Vec<_> =
            hits().filter(|block| self.tracer.watched.contains(block)).collect();
        watched.sort_unstable();
        watched.dedup();
        Reach { new: self.tracer.mark(hits()), watched, traps: hits().len() }
    }
}

impl Drop for Trace {
    fn drop(&mut self) {
        self.collect();
    }
}

/// It has no name, so that nothing is left behind however we end.
fn memory_file() -> io::Result<File> {
    // SAFETY: the name is NUL-terminated, and nothing else owns the new descriptor.
    match unsafe { libc::memfd_create(c"hlslsmith-coverage".as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => Err(io::Error::last_os_error()),
        descriptor => Ok(unsafe { File::from_raw_fd(descriptor) }),
    }
}
