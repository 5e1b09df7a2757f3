//! Keeps a hardware GPU from harm.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, OnceLock},
};

use super::{Outcome, Phase};
use crate::{process::Error, spirv::BoundModule};

#[derive(Default)]
pub(super) struct Protection {
    /// One dispatch at a time: none is queued behind a hang, or blamed for another's.
    turn: Mutex<()>,
    retirement: OnceLock<Retirement>,
}

/// The dispatch that ended a device's service. It cannot be tried again, so its outcome stands.
struct Retirement {
    notice: String,
    job: Vec<u8>,
    outcome: Outcome,
}

impl Protection {
    /// Shared by name, so that opening a device again does not bring it back.
    pub fn of(name: &str) -> Arc<Self> {
        static ALL: Mutex<BTreeMap<String, Arc<Protection>>> = Mutex::new(BTreeMap::new());
        ALL.lock().unwrap().entry(name.into()).or_default().clone()
    }

    pub fn retirement(&self) -> Option<&str> {
        self.retirement.get().map(|retirement| retirement.notice.as_str())
    }

    pub fn guard(
        &self,
        name: &str,
        module: &BoundModule,
        dispatch: impl FnOnce() -> Result<Outcome, Error>,
    ) -> Result<Outcome, Error> {
        let _turn = self.turn.lock().unwrap();
        let job = || postcard::to_stdvec(module.job()).expect("a job is plain data");
        match self.retirement.get() {
            Some(last) if last.job == job() => return Ok(last.outcome.clone()),
            Some(last) => return Ok(Outcome::Unsupported(last.notice.clone())),
            None => {}
        }
        if !module.ended_on_cpu() {
            let reason = "hardware takes only a module that has ended, in bounds, on `cpu`";
            return Ok(Outcome::Unsupported(reason.into()));
        }
        let outcome = dispatch()?;
        if let Some(harm) = harm(&outcome) {
            let notice =
                format!("{name} {harm}, and is not used again in this run; it has not been reset");
            self.retirement.get_or_init(|| Retirement {
                notice,
                job: job(),
                outcome: outcome.clone(),
            });
        }
        Ok(outcome)
    }
}

/// A crash of the driver's compiler leaves the GPU as it was.
fn harm(outcome: &Outcome) -> Option<&'static str> {
    match outcome {
        Outcome::Hang(_) => Some("hung"),
        Outcome::Crash { phase, message } => {
            (*phase == Phase::Submitted || message.contains("DEVICE_LOST")).then_some("was lost")
        }
        Outcome::Ran(_) | Outcome::Unsupported(_) => None,
    }
}
