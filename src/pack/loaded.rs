//! Runs an entry's modules, and gathers the evidence of a failure without any compiler.

use hlslsmith_harness::spirv::ValidModule;
use hlslsmith_hlsl::case::{Case, Mismatch};

use hlslsmith_difftest::{
    self as difftest, Devices, Drivers, Effort, Failure, Reference, TestCase, Trial, blame,
};
use hlslsmith_triage::evidence::Evidence;
use hlslsmith_triage::store::Attachment;

use super::entry::{Entry, Module};
use super::narrow::one_invocation;

/// An entry that is ready to run.
pub struct LoadedEntry {
    pub test: TestCase,
    modules: Vec<(Module, ValidModule)>,
}

impl LoadedEntry {
    /// The error says what is wrong with the entry.
    pub fn open(entry: Entry) -> Result<Self, String> {
        let case = Case::from_test_file(&entry.test).map_err(|error| error.to_string())?;
        let mut test = TestCase::of(case);
        if let (Reference::Agreed(run), true) = (&test.reference, entry.computed) {
            test.reference = Reference::Computed(run.clone());
        }
        let check = |module: Module| match ValidModule::already_validated(module.words.clone()) {
            Ok(valid) => Ok((module, valid)),
            Err(invalid) => Err(invalid.to_string()),
        };
        let modules = entry.modules.into_iter().map(check).collect::<Result<_, _>>()?;
        Ok(Self { test, modules })
    }

    /// Every module on `cpu` and then on every device.
    pub fn run(&self, devices: Devices) -> difftest::Result<Vec<Trial>> {
        self.trials(devices, |_| Effort::Quick)
    }

    /// The unreduced finding, of one invocation where the failure needs no more. `None` if fresh
    /// processes do not confirm the failure.
    pub fn evidence(
        &self,
        devices: Devices,
        failure: &Failure,
    ) -> difftest::Result<Option<Evidence>> {
        let Some(whole) = self.confirm(devices, failure)? else { return Ok(None) };
        let trials = self.run(devices)?;
        let seen = trials.iter().find_map(|trial| failure.seen_in(trial));
        let narrowed = self.narrowed(seen.and_then(|seen| seen.mismatches.first()));
        let Some(mut evidence) = narrowed.map_or(Ok(None), |it| it.confirm(devices, failure))?
        else {
            return Ok(Some(whole));
        };
        evidence.attachments.insert(Attachment::Original, self.test.case.to_test_file());
        Ok(Some(evidence))
    }

    fn narrowed(&self, wrong: Option<&Mismatch>) -> Option<Self> {
        let narrow = |(module, valid): &(Module, ValidModule)| {
            Some((module.clone(), valid.with_one_thread()?))
        };
        let modules = self.modules.iter().map(narrow).collect::<Option<_>>()?;
        Some(Self { test: one_invocation(&self.test.case, wrong)?, modules })
    }

    fn confirm(&self, devices: Devices, failure: &Failure) -> difftest::Result<Option<Evidence>> {
        let fails = |module: &Module| module.compiler.name == failure.compiler;
        let effort = |module: &Module| if fails(module) { Effort::Thorough } else { Effort::Quick };
        let mut trials = self.trials(devices, effort)?;
        trials.sort_by_key(|trial| trial.compiler.name != failure.compiler);
        let failing = self.modules.iter().find(|(module, _)| fails(module));
        Ok(failing.and_then(|(module, _)| {
            Evidence::of(failure, &self.test, &trials, module.provenance(), devices)
        }))
    }

    fn trials(
        &self,
        devices: Devices,
        effort: impl Fn(&Module) -> Effort,
    ) -> difftest::Result<Vec<Trial>> {
        let mut trials = Vec::new();
        for (module, valid) in &self.modules {
            let mut trial = module.trial(valid.clone());
            devices.execute(&mut trial, &self.test, Drivers::All, effort(module))?;
            trials.push(trial);
        }
        blame::assign(&mut trials, &self.test);
        Ok(trials)
    }
}
