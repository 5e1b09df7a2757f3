//! Keeps a hardware GPU from harm.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, OnceLock},
};

use super::{DispatchResult, Phase};
use crate::{process::Error, spirv::BoundModule};

#[derive(Default)]
pub(super) struct Protection {
    /// One dispatch at a time: none is queued behind a hang, or blamed for another's.
    turn: Mutex<()>,
    retirement: OnceLock<Retirement>,
}

/// The dispatch that ended a device's service. It cannot be tried again, so its result stands.
struct Retirement {
    notice: String,
    encoded: Vec<u8>,
    result: DispatchResult,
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
        dispatch: impl FnOnce() -> Result<DispatchResult, Error>,
    ) -> Result<DispatchResult, Error> {
        let _turn = self.turn.lock().unwrap();
        let encoded = || postcard::to_stdvec(module.dispatch()).expect("a dispatch is plain data");
        match self.retirement.get() {
            Some(last) if last.encoded == encoded() => return Ok(last.result.clone()),
            Some(last) => return Ok(DispatchResult::Unsupported(last.notice.clone())),
            None => {}
        }
        if !module.ended_on_cpu() {
            let reason = "hardware takes only a module that has ended, in bounds, on `cpu`";
            return Ok(DispatchResult::Unsupported(reason.into()));
        }
        let result = dispatch()?;
        if let Some(harm) = harm(&result) {
            let notice =
                format!("{name} {harm}, and is not used again in this run; it has not been reset");
            self.retirement.get_or_init(|| Retirement {
                notice,
                encoded: encoded(),
                result: result.clone(),
            });
        }
        Ok(result)
    }
}

/// A crash of the driver's compiler leaves the GPU as it was.
fn harm(result: &DispatchResult) -> Option<&'static str> {
    match result {
        DispatchResult::Hang(_) => Some("hung"),
        DispatchResult::Crash { phase, message } => {
            (*phase == Phase::Dispatch || message.contains("DEVICE_LOST")).then_some("was lost")
        }
        DispatchResult::Ran(_) | DispatchResult::Unsupported(_) => None,
    }
}
