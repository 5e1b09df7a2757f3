//! An entry's way through the devices, and from its failures to findings.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::{Result, anyhow};
use hlslsmith_difftest::Failure;
use hlslsmith_difftest::symptom;
use hlslsmith_difftest::{Devices, Trial};
use hlslsmith_difftest::{Run, Verdict};
use hlslsmith_harness::device::Device;
use hlslsmith_harness::process;
use hlslsmith_triage::known_bugs::{KnownBugs, Submission};
use hlslsmith_triage::signature::Signature;
use hlslsmith_triage::store::Attachment;
use serde::Serialize;

use super::causes::Patterns;
use super::entry::Entry;
use super::loaded::LoadedEntry;
use super::unreduced::{Unreduced, WrongResult};
use crate::campaign::Campaign;

/// Where in the findings folder the cases that failed are kept as they were.
pub const DISAGREEMENTS: &str = "disagreements";
/// For each class of failure, as is the next.
const MAX_CASES_KEPT: usize = 50;
const MAX_FINDINGS: usize = 16;

pub struct Replay<'a> {
    pub devices: Devices<'a>,
    pub known_bugs: &'a KnownBugs,
    /// Where this machine has compilers.
    pub campaign: Option<&'a Campaign>,
    pub tally: Mutex<ReplayCounts>,
    pub unreduced: Mutex<Unreduced>,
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
        let entry = load(entry)?;
        let patterns = Arc::new(Patterns::of(&entry.test.features));
        for trial in entry.run(self.devices)? {
            self.tally.lock().unwrap().count(&trial);
            self.unreduced.lock().unwrap().add_passes(&trial, &patterns);
            for failure in Failure::all_in(&trial) {
                let run = &failure.seen_in(&trial).expect("it was found there").run;
                self.keep(number, &name, &entry, run)?;
                self.record(number, &entry, failure, &patterns)?;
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

    fn record(
        &self,
        number: usize,
        entry: &LoadedEntry,
        failure: Failure,
        patterns: &Arc<Patterns>,
    ) -> Result<()> {
        if let Some(campaign) = self.campaign
            && campaign.adopt_failure(&failure, &entry.test)?
        {
            return Ok(());
        }
        // Without a compiler, nothing can show that a reduced finding's trigger explains this one.
        let known =
            self.known_bugs.unreduced_of_class(&Signature::unreduced(&failure, &entry.test));
        let is_recorded = known.is_empty() && self.submit(entry, &failure)?.is_some();
        if failure.verdict == Verdict::WrongResult {
            let wrong = WrongResult { number, failure, patterns: patterns.clone(), is_recorded };
            self.unreduced.lock().unwrap().add(wrong);
        } else {
            known.iter().take(1).for_each(|id| self.known_bugs.hit(id));
        }
        Ok(())
    }

    /// Gives each likely cause of wrong results a finding, once all of `pack` has had its say.
    pub fn record_causes(&self, pack: impl Iterator<Item = Result<(usize, Entry)>>) -> Result<()> {
        let mut unreduced = self.unreduced.lock().unwrap();
        let classes = unreduced.by_cause();
        let numbers: HashSet<_> = classes.iter().flatten().flatten().map(|it| it.number).collect();
        let is_wanted =
            |it: &Result<(usize, _)>| it.as_ref().map_or(true, |it| numbers.contains(&it.0));
        let entries: HashMap<_, _> =
            pack.filter(is_wanted).take(numbers.len()).collect::<Result<_>>()?;
        for groups in classes {
            for (rank, group) in groups.iter().enumerate() {
                self.record_cause(group, &entries, rank < MAX_FINDINGS)?;
            }
        }
        Ok(())
    }

    fn record_cause(
        &self,
        group: &[&WrongResult],
        entries: &HashMap<usize, Entry>,
        has_room: bool,
    ) -> Result<()> {
        let WrongResult { number, failure, .. } = group[0];
        let plainest = load(entries[number].clone())?;
        let known =
            self.known_bugs.unreduced_of_class(&Signature::unreduced(failure, &plainest.test));
        let is_of_group = |id: &&String| {
            let original = self.known_bugs.folder().attachment(id, Attachment::Original);
            original.is_ok_and(|text| group.iter().any(|it| entries[&it.number].test == text))
        };
        let mut uncounted = group.iter().filter(|it| !it.is_recorded).count();
        let id = match known.iter().find(is_of_group) {
            Some(id) => Some(id.clone()),
            None if has_room && self.can_go_on() => {
                uncounted = uncounted.saturating_sub(1);
                self.submit(&plainest, failure)?
            }
            None => known.first().cloned(),
        };
        id.iter().for_each(|id| (0..uncounted).for_each(|_| self.known_bugs.hit(id)));
        Ok(())
    }

    /// The finding's id, unless fresh processes do not show the failure.
    fn submit(&self, entry: &LoadedEntry, failure: &Failure) -> Result<Option<String>> {
        let signature = &Signature::unreduced(failure, &entry.test);
        let submission =
            Submission { signature, case: &entry.test.case, replaces: None, needs: None };
        let recorded =
            self.known_bugs.submit(submission, || entry.evidence(self.devices, failure))?;
        Ok(recorded.map(|it| it.finding.id))
    }
}

fn load(entry: Entry) -> Result<LoadedEntry> {
    let name = entry.name.clone();
    LoadedEntry::open(entry).map_err(|cause| anyhow!("{name} in the pack: {cause}"))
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
