//! CPU time by stage, of this process and its children.

use std::collections::BTreeMap;

use hlslsmith_harness::process::{self, Task};
use serde::Serialize;

/// The work of the main process, apart from which a stage is a child's.
#[derive(Clone, Copy, strum::Display)]
pub(super) enum Own {
    #[strum(serialize = "generator")]
    Generator,
    /// With the type checker and the printer.
    #[strum(serialize = "HLSL interpreter")]
    Oracle,
    #[strum(serialize = "SPIR-V interpreter and bookkeeping")]
    Rest,
}

/// In CPU seconds.
#[derive(Clone, Default, Serialize)]
pub struct Costs {
    pub total: f64,
    pub own: f64,
    pub stages: BTreeMap<String, f64>,
    pub tasks: BTreeMap<Task, f64>,
}

impl Costs {
    /// Adds what `work` takes. No other thread may be working meanwhile.
    pub(super) fn meter<T>(&mut self, own: Own, work: impl FnOnce() -> T) -> T {
        let (children, tasks) = (process::cpu_by_activity(), process::cpu_by_task());
        let before = process::own_cpu();
        let result = match own {
            Own::Generator | Own::Oracle => Task::Generating.time(work),
            Own::Rest => Task::Judging.time(work),
        };
        let spent = (process::own_cpu() - before).as_secs_f64();
        self.own += spent;
        self.add(own.to_string(), spent);
        for (stage, cpu) in process::cpu_by_activity() {
            let spent = cpu - children.get(&stage).copied().unwrap_or_default();
            if !spent.is_zero() {
                self.add(stage.to_string(), spent.as_secs_f64());
            }
        }
        for (task, cpu) in process::cpu_by_task() {
            *self.tasks.entry(task).or_default() += (cpu - tasks[&task]).as_secs_f64();
        }
        result
    }

    pub fn own_share(&self) -> f64 {
        self.own / self.total
    }

    pub fn generator_share(&self) -> f64 {
        self.stages.get(&Own::Generator.to_string()).unwrap_or(&0.0) / self.total
    }

    fn add(&mut self, stage: String, seconds: f64) {
        self.total += seconds;
        *self.stages.entry(stage).or_default() += seconds;
    }
}
