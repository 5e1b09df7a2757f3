//! Proves that a loop never ends, by seeing an invocation return to an earlier state.

use super::invocation::Invocation;
use crate::vm::fault::{FaultKind, Result};
use crate::vm::value::Value;

/// Comparing states is dear, so it is done only for a short while after each power of two of back
/// edges. A longer cycle is left to the step budget.
const FIRST_SNAPSHOT: u64 = 1024;
const LONGEST_CYCLE: u64 = 64;

#[derive(Default)]
pub struct Watchdog {
    back_edges: u64,
    snapshot: Option<Snapshot>,
}

struct Snapshot {
    taken_at: u64,
    step: usize,
    memory_changes: u64,
    calls: Vec<usize>,
    registers: Vec<Value>,
}

impl Watchdog {
    /// Call at each back edge. `memory_changes` counts the stores that altered shared memory.
    pub fn check(&mut self, it: &Invocation, memory_changes: u64) -> Result<()> {
        self.back_edges += 1;
        if let Some(earlier) = &self.snapshot {
            if (earlier.step, earlier.memory_changes) == (it.next, memory_changes)
                && earlier.calls == it.calls
                && earlier.registers == it.registers
            {
                return Err(FaultKind::EndlessLoop.into());
            }
            if self.back_edges - earlier.taken_at >= LONGEST_CYCLE {
                self.snapshot = None;
            }
        } else if self.back_edges >= FIRST_SNAPSHOT.max(it.registers.len() as u64 / 8)
            && self.back_edges.is_power_of_two()
        {
            self.snapshot = Some(Snapshot {
                taken_at: self.back_edges,
                step: it.next,
                memory_changes,
                calls: it.calls.clone(),
                registers: it.registers.clone(),
            });
        }
        Ok(())
    }
}
