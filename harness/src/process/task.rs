//! What CPU time is spent on, whichever process spends it.

use std::{cell::Cell, collections::BTreeMap, sync::Mutex, time::Duration};

use serde::Serialize;
use strum::IntoEnumIterator;

use super::{Activity, thread_cpu};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display, strum::EnumIter,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Task {
    /// With steering, and the program's expected values.
    Generating,
    Compiling,
    /// Validating, interpreting and comparing.
    Judging,
    /// With the translation of DXIL.
    Drivers,
    /// Locating a fault, trying known bugs on it, confirming it and gathering its evidence.
    Explaining,
    Reducing,
}

static LEDGER: Mutex<BTreeMap<Task, Duration>> = Mutex::new(BTreeMap::new());

thread_local! {
    /// With this thread's CPU time when it was last charged.
    static CURRENT: Cell<(Option<Task>, Duration)> = const { Cell::new((None, Duration::ZERO)) };
}

impl Task {
    /// Charges it with this thread's time, and that of the children it waits for, but for any task within.
    pub fn time<T>(self, work: impl FnOnce() -> T) -> T {
        struct Resume(Option<Task>);
        impl Drop for Resume {
            fn drop(&mut self) {
                switch_to(self.0);
            }
        }
        let _outer = Resume(switch_to(Some(self)));
        work()
    }

    fn charge(self, cpu: Duration) {
        *LEDGER.lock().unwrap().entry(self).or_default() += cpu;
    }
}

/// Gives the task that ends.
fn switch_to(next: Option<Task>) -> Option<Task> {
    let now = thread_cpu();
    let (ended, since) = CURRENT.replace((next, now));
    ended.inspect(|task| task.charge(now - since))
}

/// While a program is judged, its compiles and its drivers are tasks of their own.
pub(super) fn charge_child(activity: &Activity, cpu: Duration) {
    let task = match (CURRENT.get().0, activity) {
        (Some(Task::Judging), Activity::Compile(_)) => Task::Compiling,
        (Some(Task::Judging), Activity::Device(_) | Activity::Translate) => Task::Drivers,
        (Some(task), _) => task,
        (None, _) => return,
    };
    task.charge(cpu);
}

/// So far, for every task.
pub fn cpu_by_task() -> BTreeMap<Task, Duration> {
    let ledger = LEDGER.lock().unwrap();
    Task::iter().map(|task| (task, ledger.get(&task).copied().unwrap_or_default())).collect()
}
