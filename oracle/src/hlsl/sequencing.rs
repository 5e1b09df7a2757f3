//! Finds side effects whose order the language leaves open.
//!
//! While the operands of an operator are evaluated, a *region* is open, and a clock ticks between
//! one operand and the next. Each location remembers when it was last read and written. An access
//! is unsequenced if it conflicts with one made by an earlier operand of an open region.
//!
//! A call with `out` arguments is a region too: each argument claims its components as if by a
//! write, and the body comes last.

use std::collections::HashMap;
use std::ops::Range;

use super::Reason;
use super::machine::{Machine, Run};

/// One scalar, as seen by one invocation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Location {
    /// A position on the stack.
    Private(usize),
    Shared {
        lane: usize,
        position: usize,
    },
    Buffer {
        lane: usize,
        buffer: usize,
        bit: usize,
    },
    Counter {
        lane: usize,
        buffer: usize,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Touch {
    Read,
    Write,
    /// The store of an assignment, which follows the reads of its operands but not their writes.
    Store,
}

#[derive(Clone, Copy, Default)]
struct Stamps {
    read: u64,
    written: u64,
}

struct Region {
    /// The times of the operands that are done.
    earlier: Range<u64>,
    /// Cells from here up were made inside the region, so each belongs to one operand.
    stack_top: usize,
    reason: Reason,
}

#[derive(Default)]
pub struct Sequencing {
    /// Whether the running full expression has side effects. Few do, and only they open regions.
    pub watchful: bool,
    clock: u64,
    regions: Vec<Region>,
    private: Vec<Stamps>,
    others: HashMap<Location, Stamps>,
}

impl Sequencing {
    /// Whether the cell at this position of the stack was made after every open region began.
    pub fn ignores(&self, position: usize) -> bool {
        self.regions.last().is_none_or(|region| position >= region.stack_top)
    }

    pub fn open(&mut self, stack_top: usize, reason: Reason) {
        self.clock += 1;
        self.regions.push(Region { earlier: self.clock..self.clock, stack_top, reason });
    }

    /// Ends an operand of the innermost region. Conflicts with it will be blamed on `reason`.
    pub fn advance(&mut self, reason: Reason) {
        self.clock += 1;
        if let Some(region) = self.regions.last_mut() {
            region.earlier.end = self.clock;
            region.reason = reason;
        }
    }

    pub fn next_operand(&mut self) {
        if self.watchful {
            self.advance(Reason::Unsequenced);
        }
    }

    pub fn close(&mut self) {
        self.regions.pop();
        if self.regions.is_empty() {
            self.others.clear();
        }
    }

    #[inline]
    pub fn touch(&mut self, location: Location, touch: Touch) -> Result<(), Reason> {
        if self.regions.is_empty() { Ok(()) } else { self.check_and_stamp(location, touch) }
    }

    fn check_and_stamp(&mut self, location: Location, touch: Touch) -> Result<(), Reason> {
        let (stamps, position) = match location {
            Location::Private(position) => {
                if position >= self.private.len() {
                    self.private.resize(position + 1, Stamps::default());
                }
                (&mut self.private[position], position)
            }
            _ => (self.others.entry(location).or_default(), 0),
        };
        let mut read_earlier = false;
        let regions = self.regions.iter().rev().take_while(|region| position < region.stack_top);
        for (depth, region) in regions.enumerate() {
            let read = region.earlier.contains(&stamps.read);
            let writes = touch == Touch::Write || touch == Touch::Store && depth > 0;
            if region.earlier.contains(&stamps.written) || read && writes {
                return Err(region.reason);
            }
            read_earlier |= read;
        }
        match touch {
            // The earlier read is the one that a later write would conflict with.
            Touch::Read if read_earlier => {}
            Touch::Read => stamps.read = self.clock,
            Touch::Write | Touch::Store => stamps.written = self.clock,
        }
        Ok(())
    }
}

impl Machine<'_> {
    /// Evaluates operands that have no order, calling `next_operand` between them.
    #[inline]
    pub fn unsequenced<T>(&mut self, operands: impl FnOnce(&mut Self) -> Run<T>) -> Run<T> {
        if !self.sequencing.watchful {
            return operands(self);
        }
        self.sequencing.open(self.stack.top, Reason::Unsequenced);
        let result = operands(self);
        self.sequencing.close();
        result
    }
}
