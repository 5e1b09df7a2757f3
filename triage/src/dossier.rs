//! Everything that goes with a finding: the grid, the caveats, the stage and the evidence.

use std::collections::{BTreeMap, BTreeSet};

use hlslsmith_harness::compiler::{Judgement, Stage};
use hlslsmith_harness::device::Device;
use sha2::{Digest, Sha256};

use crate::failure::{Failure, Inquiry};
use crate::findings::{Attachment, Attachments, DeviceBuild, Finding, Status, WrongValue, now};
use crate::lab::{self, CPU, Care, Origin, Reach, Trial, cross_examine};
use crate::reduce::Twin;
use crate::subject::Subject;
use crate::verdict::{Blame, Caveat, Run, Verdict};

const MAX_WRONG_VALUES: usize = 16;
const ID_LENGTH: usize = 10;

pub struct Dossier {
    pub finding: Finding,
    pub attachments: Attachments,
}

impl<'lab> Inquiry<'lab> {
    /// A trial in fresh processes that shows the failure, unless it is the stand-in header's.
    pub fn proof(&self, subject: &Subject) -> lab::Result<Option<Trial<'lab>>> {
        let Some(confirming) = self.confirm(subject)? else { return Ok(None) };
        let truncation = self.compiler.silent_truncation(&lab::shader(&subject.case))?;
        Ok(truncation.is_none().then_some(confirming))
    }

    /// The dossier of a case as it stands, or `None` if there is no [`Self::proof`].
    pub fn dossier(&self, subject: &Subject) -> lab::Result<Option<Dossier>> {
        self.proof(subject)?.map_or(Ok(None), |proof| self.dossier_on(proof, subject))
    }

    fn dossier_on(&self, proof: Trial<'lab>, subject: &Subject) -> lab::Result<Option<Dossier>> {
        let mut trials = vec![proof];
        if trials[0].module().is_some() {
            self.lab.execute(&mut trials[0], subject, Reach::All, Care::Thorough)?;
        }
        for other in
            self.lab.toolchain.compilers.iter().filter(|other| other.name() != self.compiler.name())
        {
            trials.push(self.lab.trial(other, subject, Reach::All, Care::Quick)?);
        }
        cross_examine(&mut trials, subject);
        let devices = &self.lab.toolchain.devices;
        let Some(mut dossier) = Dossier::of(self.failure, subject, &trials, devices) else {
            return Ok(None);
        };
        if let Some(words) = &trials[0].words {
            let disassembly = self.lab.toolchain.validator.disassemble(words)?;
            dossier.attachments.insert(Attachment::Disassembly, disassembly);
        }
        Ok(Some(dossier))
    }

    /// As [`Self::dossier`] for a reduced case and its [`Self::proof`], with what is too dear to
    /// gather for any other.
    pub fn final_dossier(
        &self,
        proof: Trial<'lab>,
        subject: &Subject,
        twin: Option<&Twin>,
    ) -> lab::Result<Option<Dossier>> {
        let Some(Dossier { mut finding, mut attachments }) = self.dossier_on(proof, subject)?
        else {
            return Ok(None);
        };
        finding.reduced = true;
        let traits = self.failure.traits(subject);
        (finding.trigger, finding.niche) = (traits.trigger.names(), traits.niche);
        if let Some(twin) = twin {
            finding.twin = Some(twin.description.clone());
            attachments.insert(Attachment::Twin, twin.case.to_test_file());
        }
        if !self.failure.drivers_fault {
            for (name, text) in self.compiler.evidence(&lab::shader(&subject.case))? {
                attachments.extend(name.parse().ok().map(|attachment| (attachment, text)));
            }
        }
        finding.stage = self.stage(subject)?;
        Ok(Some(Dossier { finding, attachments }))
    }

    /// The pass to blame for what the SPIR-V interpreter shows, if that can be told.
    pub fn stage(&self, subject: &Subject) -> lab::Result<Option<String>> {
        if !self.failure.verdict.needs_execution() || self.failure.driver.is_some() {
            return Ok(None);
        }
        let case = &subject.case;
        let judge = |words: &[u32]| {
            let validity = self.lab.toolchain.validator.validate(words, Care::Quick.warmth());
            if !matches!(validity, Ok(Ok(_))) {
                return Judgement::CannotTell;
            }
            match lab::interpret(words, subject, Care::Thorough) {
                Ok(run) if case.expectation.compare(&case.pipeline, &run.outputs).is_empty() => {
                    Judgement::Right
                }
                Err(fault) if !fault.kind.is_hang() && !fault.kind.is_undefined() => {
                    Judgement::CannotTell
                }
                _ => Judgement::Wrong,
            }
        };
        Ok(match self.compiler.find_stage(&lab::shader(case), &judge)? {
            Stage::CannotTell => None,
            stage => Some(stage.to_string()),
        })
    }
}

impl Dossier {
    /// `None` unless the first of the cross-examined `trials` shows the failure.
    pub(crate) fn of(
        failure: &Failure,
        subject: &Subject,
        trials: &[Trial<impl Origin>],
        devices: &[Device],
    ) -> Option<Self> {
        let trial = &trials[0];
        let seen = failure.seen_in(trial)?;

        let runs: Vec<Run> = trials.iter().flat_map(Trial::runs).cloned().collect();
        // A compiler's fault is shown on a real driver where one agrees.
        let on_driver = trial.runs().find(|run| {
            run.device.as_deref().is_some_and(|name| name != CPU) && run.blame == seen.run.blame
        });
        let device = failure.driver.as_ref().or(on_driver.unwrap_or(&seen.run).device.as_ref());
        let test_file = subject.case.to_test_file();
        let finding = Finding {
            id: format!("{:x}", Sha256::digest(failure.class() + &test_file))[..ID_LENGTH].into(),
            compiler: trial.compiler.build(&subject.case),
            device: device.map(|name| device_build(devices, name)),
            verdict: seen.run.verdict,
            blame: seen.run.blame.unwrap_or(Blame::Unknown),
            contrast: failure.contrast.clone(),
            symptom: seen.run.symptom.clone(),
            message: seen.run.message.clone(),
            stack: trial.stack.clone(),
            trigger: Vec::new(),
            other_triggers: Vec::new(),
            other_classes: Default::default(),
            niche: None,
            variants: Vec::new(),
            stage: None,
            caveats: caveats(
                failure,
                trial.compiler,
                subject,
                &seen.run,
                device.map(String::as_str),
                &trials[1..],
            ),
            reduced: false,
            twin: None,
            wrong_values: seen.mismatches.iter().take(MAX_WRONG_VALUES).map(wrong_value).collect(),
            runs,
            hits: BTreeMap::new(),
            found: now(),
            status: Status::New,
            turned: None,
            link: None,
            also_known_as: BTreeSet::new(),
        };
        let attachments = Attachments::from([
            (Attachment::Original, test_file.clone()),
            (Attachment::Case, test_file),
            (Attachment::Log, trial.log.clone()),
        ]);
        Some(Self { finding, attachments })
    }
}

fn device_build(devices: &[Device], name: &str) -> DeviceBuild {
    let interpreter = concat!("hlslsmith ", env!("CARGO_PKG_VERSION"));
    let device = devices.iter().find(|device| device.name() == name);
    DeviceBuild { name: name.into(), version: device.map_or(interpreter.into(), Device::version) }
}

fn caveats<C: Origin>(
    failure: &Failure,
    compiler: &C,
    subject: &Subject,
    run: &Run,
    device: Option<&str>,
    others: &[Trial<C>],
) -> Vec<Caveat> {
    let of_compiler = !failure.drivers_fault;
    let of_values = of_compiler && run.verdict.needs_execution();
    let witnessed = others.iter().any(|other| {
        if of_values {
            other.runs().any(|run| run.verdict == Verdict::Ok)
        } else {
            other.accepted()
        }
    });
    // A crash or an invalid module is a fault whatever the program means.
    let needs_witness = of_values || run.verdict == Verdict::Rejected;
    let silent = subject.proof().is_some_and(|proof| {
        proof.reliances.iter().any(|reliance| reliance.specification_is_silent())
    });
    let stand_in = compiler.calls_stand_in(&subject.case);
    [
        (Caveat::OnlyWitness, needs_witness && !witnessed),
        (Caveat::OnlyCpu, device == Some(CPU)),
        (Caveat::SpecificationSilent, needs_witness && silent),
        (Caveat::StandInHeader, of_compiler && stand_in),
        (Caveat::OldRelease, of_compiler && compiler.is_old_release()),
    ]
    .into_iter()
    .filter_map(|(caveat, applies)| applies.then_some(caveat))
    .collect()
}

fn wrong_value(mismatch: &hlslsmith_hlsl::case::Mismatch) -> WrongValue {
    let subscript = mismatch.index.map(|index| format!("[{index}]")).unwrap_or_default();
    WrongValue {
        place: format!("{}{subscript}", mismatch.buffer),
        expected: mismatch.expected.clone(),
        actual: mismatch.actual.clone(),
    }
}
