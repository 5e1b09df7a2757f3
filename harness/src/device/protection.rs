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
    /// Harm that showed outside a turn. It stands unless the dispatch then running has done harm.
    suspicion: OnceLock<Retirement>,
}

/// The dispatch that ended a device's service. It cannot be tried again, so its result stands.
#[derive(Clone)]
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

    /// Any number of modules are prepared at once, and one at a time is submitted.
    pub fn guard<Prepared>(
        &self,
        name: &str,
        module: &BoundModule,
        prepare: impl FnOnce() -> Result<Result<Prepared, DispatchResult>, Error>,
        submit: impl FnOnce(Prepared) -> Result<DispatchResult, Error>,
    ) -> Result<DispatchResult, Error> {
        let encoded = || postcard::to_stdvec(module.dispatch()).expect("a dispatch is plain data");
        let if_retired = || {
            self.retirement.get().map(|last| match last.encoded == encoded() {
                true => last.result.clone(),
                false => DispatchResult::Unsupported(last.notice.clone()),
            })
        };
        if let Some(result) = if_retired() {
            return Ok(result);
        }
        if !module.ended_on_cpu() {
            let reason = "hardware takes only a module that has ended, in bounds, on `cpu`";
            return Ok(DispatchResult::Unsupported(reason.into()));
        }
        let note_harm = |record: &OnceLock<Retirement>, result: &DispatchResult| {
            if let Some(harm) = harm(result) {
                let notice = format!(
                    "{name} {harm}, and is not used again in this run; it has not been reset"
                );
                record.get_or_init(|| Retirement {
                    notice,
                    encoded: encoded(),
                    result: result.clone(),
                });
            }
        };
        let prepared = prepare();
        if let Ok(Err(result)) = &prepared {
            note_harm(&self.suspicion, result);
        }
        let _turn = self.turn.lock().unwrap();
        if let Some(suspicion) = self.suspicion.get() {
            self.retirement.get_or_init(|| suspicion.clone());
        }
        // Whatever went wrong while another module hung the device is not this one's fault.
        if let Some(result) = if_retired() {
            return Ok(result);
        }
        let result = prepared?.map_or_else(Ok, submit)?;
        note_harm(&self.retirement, &result);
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
