//! Vulkan devices as the main process sees them.

mod loop_cap;
mod protection;
mod spec;

use std::{
    path::Path,
    sync::{Arc, OnceLock},
    time::Duration,
};

use hlslsmith_hlsl::case::Outputs;
use protection::Protection;
pub use spec::DeviceSpec;

pub use crate::vulkan::Identity;
use crate::{
    process::{Activity, Ending, Error, Finished, Limits},
    spirv::BoundModule,
    vulkan::{Answer, Driver, Request, Selection},
    worker::{Pool, Reply, Session, Warmth},
};

#[derive(Clone, Copy, Debug)]
pub struct RunOptions {
    /// CPU time for the driver to compile the module, and again to run it. It may sleep twice as long.
    pub time_limit: Duration,
    pub warmth: Warmth,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self { time_limit: Limits::default().cpu, warmth: Warmth::Warm }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DispatchResult {
    Ran(Outputs),
    /// Nothing was run, for this reason.
    Unsupported(String),
    Hang(Phase),
    /// The message's first line is a signal, or a Vulkan call and its error. The log follows.
    Crash {
        phase: Phase,
        message: String,
    },
}

/// How far a dispatch came.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// The driver was building the pipeline.
    PipelineCreation,
    /// It was in the queue, where software devices do most of their compiling too.
    Dispatch,
}

pub struct Device {
    spec: DeviceSpec,
    identity: Identity,
    pool: Pool<Driver>,
    /// None for a software device.
    protection: Option<Arc<Protection>>,
    loop_cap: OnceLock<Option<u64>>,
}

impl Device {
    /// Starts the first worker, and so proves that the driver loads.
    pub fn open(worker: &Path, spec: DeviceSpec) -> Result<Self, Error> {
        let activity = Activity::Device(spec.name.clone());
        let failure = |cause| Error::Start { what: activity.to_string(), cause };
        let protection = Protection::of(&spec.name);
        if let Some(retirement) = protection.retirement() {
            return Err(failure(retirement.into()));
        }
        let selection =
            Selection { loader: spec.loader.clone(), model: spec.model.clone(), index: spec.index };
        let pool = Pool::new(worker, selection, activity.clone());
        let pool = spec.worker_environment().into_iter().fold(pool, |pool, (k, v)| pool.env(k, v));
        let limits = spec.limits(Limits::default().cpu);
        let identity = match pool.call(&Request::Identify, limits, Warmth::Warm)? {
            Reply::Answered { response: Answer::Identity(identity), .. } => identity,
            Reply::Answered { .. } => unreachable!("the answer to another request"),
            Reply::Died(finished) => return Err(failure(finished.to_string())),
        };
        // No config can take a real GPU's protection away.
        let protection = (spec.hardware || !identity.is_cpu).then_some(protection);
        Ok(Self { spec, identity, pool, protection, loop_cap: OnceLock::new() })
    }

    pub fn name(&self) -> &str {
        &self.spec.name
    }

    pub fn spec(&self) -> &DeviceSpec {
        &self.spec
    }

    /// The defaults, with the time limit that is configured for this device.
    pub fn run_options(&self) -> RunOptions {
        let defaults = RunOptions::default();
        RunOptions { time_limit: self.spec.time_limit.unwrap_or(defaults.time_limit), ..defaults }
    }

    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    /// The model, and the driver with its version.
    pub fn version(&self) -> String {
        format!("{}, {}", self.identity.model, self.identity.driver)
    }

    pub fn is_hardware(&self) -> bool {
        self.protection.is_some()
    }

    /// Once a hardware device has hung or been lost: the sentence that tells the user so.
    pub fn retirement(&self) -> Option<&str> {
        self.protection.as_ref()?.retirement()
    }

    /// The number of iterations, of all its loops together, after which this device silently
    /// stops a shader's loops. The first call probes for it.
    pub fn loop_cap(&self) -> Result<Option<u64>, Error> {
        if let Some(&cap) = self.loop_cap.get() {
            return Ok(cap);
        }
        let cap = loop_cap::probe(self)?;
        Ok(*self.loop_cap.get_or_init(|| cap))
    }

    /// A hardware device answers `Unsupported` unless [`BoundModule::run_on_cpu`] has succeeded.
    pub fn run(&self, module: &BoundModule, options: RunOptions) -> Result<DispatchResult, Error> {
        let limits = self.spec.limits(options.time_limit);
        let prepare = || self.prepare(module, limits, options.warmth);
        let submit = |mut session: Session<Driver>| {
            let result = match session.call(&Request::Submit, limits)? {
                Reply::Answered { response: Answer::Ran(contents), .. } => {
                    DispatchResult::Ran(module.outputs(contents))
                }
                Reply::Answered { .. } => unreachable!("the answer to another request"),
                Reply::Died(finished) => result_of_death(&finished, Phase::Dispatch),
            };
            session.end();
            Ok(result)
        };
        match &self.protection {
            Some(protection) => protection.guard(self.name(), module, prepare, submit),
            None => prepare()?.map_or_else(Ok, submit),
        }
    }

    /// A worker that holds the module's pipeline, or else the result.
    fn prepare(
        &self,
        module: &BoundModule,
        limits: Limits,
        warmth: Warmth,
    ) -> Result<Result<Session<'_, Driver>, DispatchResult>, Error> {
        let activity = Activity::Device(self.name().into());
        let mut session = self.pool.session(&activity, limits.memory, warmth)?;
        let request = Request::Prepare(Box::new(module.dispatch().clone()));
        let result = match session.call(&request, limits)? {
            Reply::Answered { response: Answer::Prepared, .. } => return Ok(Ok(session)),
            Reply::Answered { response: Answer::Unsupported(lack), .. } => {
                DispatchResult::Unsupported(lack)
            }
            Reply::Answered { .. } => unreachable!("the answer to another request"),
            Reply::Died(finished) => result_of_death(&finished, Phase::PipelineCreation),
        };
        session.end();
        Ok(Err(result))
    }
}

fn result_of_death(
    Finished { ending, stderr: log, .. }: &Finished,
    phase: Phase,
) -> DispatchResult {
    let headline = match (ending, log.lines().last()) {
        (Ending::Hung, _) => return DispatchResult::Hang(phase),
        (Ending::Exited(_), Some(last_words)) => last_words.into(),
        _ => ending.to_string(),
    };
    let log = log.trim_end().trim_end_matches(&headline);
    DispatchResult::Crash { phase, message: format!("{headline}\n{log}").trim_end().into() }
}
