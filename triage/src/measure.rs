//! Measures the keys of a reduced failure.

use hlslsmith_difftest::passes::{self, PassAtFault};
use hlslsmith_difftest::{self as difftest, Failure, Reproducer, TestCase, Trial, instruction};
use hlslsmith_harness::artifact::Code;
use hlslsmith_harness::spirv::Validator;

use crate::signature::trigger::Trigger;
use crate::signature::{Keys, Signature};

pub struct Measured {
    pub signature: Signature,
    /// In fresh processes.
    pub confirmed: Trial,
    pub pass: Option<PassAtFault>,
}

impl Measured {
    /// `None` unless fresh processes show the failure. The keys are those of what they show.
    pub fn of(reproducer: Reproducer, reduced: &TestCase) -> difftest::Result<Option<Self>> {
        let Some(confirmed) = reproducer.confirm(reduced)? else { return Ok(None) };
        let seen = reproducer.failure.seen_in(&confirmed).expect("it is confirmed");
        let failure =
            &Failure { contrast: reproducer.failure.contrast.clone(), ..Failure::of(&seen.run) };
        let pass = passes::at_fault(Reproducer { failure, ..reproducer }, reduced)?;
        let trigger = Trigger::of_failure(failure, reduced);
        let mut keys = Keys::of(failure, reduced);
        keys.passes.extend(pass.as_ref().map(|pass| pass.name.clone()));

        let faulty = confirmed.earlier_fault.as_deref().filter(|_| failure.early_stage.is_some());
        let is_of_flow = failure.drivers_fault && trigger.has_flow();
        if let Some(code) = faulty.unwrap_or(&confirmed).code()
            && failure.verdict.needs_execution()
            && !is_of_flow
        {
            let code = text_of(code, &reproducer.runner.toolchain.validator)?;
            keys.instructions = instruction::operations(&code);
            // Or every fault of loads, stores and layouts would be one bug.
            if keys.instructions.is_empty() && trigger.is_empty() {
                keys.instructions = instruction::skeleton(&code);
            }
        }
        let signature = Signature {
            trigger: Some(trigger),
            keys: Some(keys),
            ..Signature::unreduced(failure, reduced)
        };
        Ok(Some(Self { signature, confirmed, pass }))
    }
}

pub(crate) fn text_of(code: &Code, validator: &Validator) -> difftest::Result<String> {
    Ok(match code {
        Code::LlvmIr(text) => text.clone(),
        Code::Dxil(dxil) => dxil.text.clone(),
        Code::Spirv(words) => validator.disassemble(words)?,
    })
}
