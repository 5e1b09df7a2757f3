//! An entry's way through the devices, and from its failures to findings.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Result, anyhow};
use hlslsmith_difftest::Failure;
use hlslsmith_difftest::symptom;
use hlslsmith_difftest::{Devices, Trial};
use hlslsmith_difftest::{Run, Verdict};
use hlslsmith_harness::device::Device;
use hlslsmith_harness::process;
use hlslsmith_triage::known_bugs::{KnownBugs, Submission};
use hlslsmith_triage::signature::Signature;
use serde::Serialize;

use super::entry::Entry;
use super::loaded::LoadedEntry;
use crate::campaign::Campaign;

/// Where in the findings folder the cases that failed are kept as they were.
pub const DISAGREEMENTS: &str = "disagreements";
/// For each class of failure. Unreduced, a class may hide several bugs.
const MAX_CASES_KEPT: usize = 50;

pub struct Replay<'a> {
    pub devices: Devices<'a>,
    pub known_bugs: &'a KnownBugs,
    /// Where this machine has compilers.
    pub campaign: Option<&'a Campaign>,
    pub tally: Mutex<ReplayCounts>,
}

#[derive(Default, Serialize)]
pub struct ReplayCounts {
    pub modules: u64,
    /// Modules by compiler.
    pub compilers: BTreeMap<String, u64>,
    /// Runs by device and verdict.
    pub devices: BTreeMap<String, BTreeMap<Verdict, u64>>,
    /// How often each reason for `unsupported` was given.
    pub unsupported: BTreeMap<String, u64>,
    pub disagreements: Vec<Disagreement>,
}

/// A failure as it was first seen, confirmed or not.
#[derive(Serialize)]
pub struct Disagreement {
    /// The entry's.
    pub name: String,
    #[serde(flatten)]
    pub run: Run,
    pub test: PathBuf,
    #[serde(skip)]
    class: String,
}

impl Replay<'_> {
    /// False after Ctrl-C, and once every driver is retired.
    pub fn can_go_on(&self) -> bool {
        let devices = self.devices.drivers;
        let usable = |device: &Device| device.retirement().is_none();
        !process::interrupted() && (devices.is_empty() || devices.iter().any(usable))
    }

    /// `number` is the entry's place in the pack.
    pub fn run(&self, number: usize, entry: Entry) -> Result<()> {
        let name = entry.name.clone();
        let entry =
            LoadedEntry::open(entry).map_err(|cause| anyhow!("{name} in the pack: {cause}"))?;
        for trial in entry.run(self.devices)? {
            self.tally.lock().unwrap().count(&trial);
            for failure in Failure::all_in(&trial) {
                let run = &failure.seen_in(&trial).expect("it was found there").run;
                self.keep(number, &name, &entry, run)?;
                self.record(&entry, &failure)?;
            }
        }
        Ok(())
    }

    /// Comes before confirmation, which a GPU that the module has hung cannot give.
    fn keep(&self, number: usize, name: &str, entry: &LoadedEntry, run: &Run) -> Result<()> {
        let class = Failure::of(run).class();
        let mut tally = self.tally.lock().unwrap();
        if tally.disagreements.iter().filter(|it| it.class == class).count() < MAX_CASES_KEPT {
            let folder = self.known_bugs.folder();
            let file = format!("{}-{number}.test", self.known_bugs.hunt());
            let test = folder.root().join(DISAGREEMENTS).join(file);
            folder.writer()?.write(&test, entry.test.case.to_test_file())?;
            tally.disagreements.push(Disagreement {
                name: name.into(),
                run: run.clone(),
                test,
                class,
            });
        }
        Ok(())
    }

    fn record(&self, entry: &LoadedEntry, failure: &Failure) -> Result<()> {
        if let Some(campaign) = self.campaign
            && campaign.adopt_failure(failure, &entry.test)?
        {
            return Ok(());
        }
        // Without a compiler, nothing can show that a reduced finding's trigger explains this one.
        let signature = &Signature::unreduced(failure, &entry.test);
        if !self.known_bugs.count_unreduced(signature) {
            let submission =
                Submission { signature, case: &entry.test.case, replaces: None, needs: None };
            self.known_bugs.submit(submission, || entry.evidence(self.devices, failure))?;
        }
        Ok(())
    }
}

impl ReplayCounts {
    fn count(&mut self, trial: &Trial) {
        self.modules += 1;
        *self.compilers.entry(trial.compiler.name.clone()).or_default() += 1;
        for run in trial.runs() {
            let device = run.device_name();
            *self.devices.entry(device.clone()).or_default().entry(run.verdict).or_default() += 1;
            if run.verdict == Verdict::Unsupported {
                *self
                    .unsupported
                    .entry(format!("{device}: {}", symptom(&run.message)))
                    .or_default() += 1;
            }
        }
    }
}
