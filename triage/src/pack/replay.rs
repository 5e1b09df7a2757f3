//! Runs an entry's modules, and gathers the evidence of a failure without any compiler.

use hlslsmith_harness::spirv::ValidModule;
use hlslsmith_hlsl::case::Case;

use super::narrow::narrow;
use super::{Entry, Module};
use crate::dossier::Dossier;
use crate::failure::Failure;
use crate::findings::Attachment;
use crate::lab::{self, Care, Origin, Reach, Rig, Trial, cross_examine};
use crate::subject::{Meaning, Subject};

/// An entry that is ready to run.
pub struct Parcel {
    pub subject: Subject,
    pub(super) modules: Vec<(Module, ValidModule)>,
}

impl Parcel {
    /// The error says what is wrong with the entry.
    pub fn open(entry: Entry) -> Result<Self, String> {
        let case = Case::from_test_file(&entry.test).map_err(|error| error.to_string())?;
        let mut subject = Subject::of(case);
        if let (Meaning::Agreed(proof), true) = (&subject.meaning, entry.computed) {
            subject.meaning = Meaning::Computed(proof.clone());
        }
        let check = |module: Module| match ValidModule::already_validated(module.words.clone()) {
            Ok(valid) => Ok((module, valid)),
            Err(invalid) => Err(invalid.to_string()),
        };
        let modules = entry.modules.into_iter().map(check).collect::<Result<_, _>>()?;
        Ok(Self { subject, modules })
    }

    /// Every module on `cpu` and then on every device.
    pub fn run(&self, rig: Rig) -> lab::Result<Vec<Trial<'_, Module>>> {
        self.trials(rig, |_| Care::Quick)
    }

    /// The unreduced finding, of one invocation where the failure needs no more. `None` if fresh
    /// processes do not confirm the failure.
    pub fn dossier(&self, rig: Rig, failure: &Failure) -> lab::Result<Option<Dossier>> {
        let Some(whole) = self.confirm(rig, failure)? else { return Ok(None) };
        let trials = self.run(rig)?;
        let seen = trials.iter().find_map(|trial| failure.seen_in(trial));
        let narrowed = narrow(self, seen.and_then(|seen| seen.mismatches.first()));
        let Some(mut dossier) = narrowed.map_or(Ok(None), |it| it.confirm(rig, failure))? else {
            return Ok(Some(whole));
        };
        dossier.attachments.insert(Attachment::Original, self.subject.case.to_test_file());
        Ok(Some(dossier))
    }

    fn confirm(&self, rig: Rig, failure: &Failure) -> lab::Result<Option<Dossier>> {
        let fails = |module: &Module| module.name() == failure.compiler;
        let care = |module: &Module| if fails(module) { Care::Thorough } else { Care::Quick };
        let mut trials = self.trials(rig, care)?;
        trials.sort_by_key(|trial| !fails(trial.compiler));
        Ok(Dossier::of(failure, &self.subject, &trials, rig.devices))
    }

    fn trials(
        &self,
        rig: Rig,
        care: impl Fn(&Module) -> Care,
    ) -> lab::Result<Vec<Trial<'_, Module>>> {
        let mut trials = Vec::new();
        for (module, valid) in &self.modules {
            let mut trial = Trial::of_module(module, valid.clone());
            rig.execute(&mut trial, &self.subject, Reach::All, care(module))?;
            trials.push(trial);
        }
        cross_examine(&mut trials, &self.subject);
        Ok(trials)
    }
}
