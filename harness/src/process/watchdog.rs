//! Decides when a process has hung.

use std::time::{Duration, Instant};

use super::{Limits, group::Group};

/// Most work ends before the first look, and so costs no look at all.
pub(super) const TICK: Duration = Duration::from_millis(100);

/// A process can also be stuck in the kernel, where it looks busy and uses no CPU.
const STUCK: Duration = Duration::from_secs(300);

pub(super) struct Watchdog {
    limits: Limits,
    last_look: Instant,
    last_cpu: Option<Duration>,
    cpu: Duration,
    asleep: Duration,
    without_progress: Duration,
}

impl Watchdog {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            last_look: Instant::now(),
            last_cpu: None,
            cpu: Duration::ZERO,
            asleep: Duration::ZERO,
            without_progress: Duration::ZERO,
        }
    }

    /// Time is counted in looks, not read from a clock, so that a suspended run loses none.
    pub fn has_hung(&mut self, group: &Group) -> bool {
        if self.last_look.elapsed() < TICK {
            return false;
        }
        self.last_look = Instant::now();
        let load = group.load();
        let Some(before) = self.last_cpu.replace(load.cpu) else { return false };
        let used = load.cpu.saturating_sub(before);
        self.cpu += used;
        self.without_progress =
            if used.is_zero() { self.without_progress + TICK } else { Duration::ZERO };
        if !load.busy {
            self.asleep += TICK.saturating_sub(used);
        }
        self.cpu > self.limits.cpu
            || self.asleep > self.limits.asleep
            || self.without_progress > STUCK.max(self.limits.asleep)
    }
}
