//! The contents of `finding.json`.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{SystemTime, UNIX_EPOCH};

use hlslsmith_difftest::{
    Blame, BlameReason, Change, Component, Contrast, Failure, Run, Verdict, qualify,
};
use hlslsmith_harness::compiler::{Kind, Target};
use hlslsmith_harness::translator::Translator;
use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

use super::{Attachment, Caveat, Status};
use crate::signature::signature_line;

/// One bug, as far as we can tell bugs apart.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// Opaque and permanent, and the name of the finding's folder.
    pub id: String,
    pub compiler: CompilerBuild,
    /// The device that showed the fault, if it took one.
    pub device: Option<DeviceBuild>,
    /// What the compiler was asked to make.
    #[serde(default)]
    pub target: Target,
    /// Those of the compiler's command, without its files. Older records lack them.
    #[serde(default)]
    pub arguments: Vec<String>,
    /// The command that writes the LLVM IR that shows the fault, if that is what shows it.
    #[serde(default)]
    pub ir_command: Option<String>,
    pub verdict: Verdict,
    pub blame: Blame,
    /// Of the blame. Older records lack it.
    #[serde(default)]
    pub reason: Option<BlameReason>,
    /// Whether it is a regression or a fix, if a hunt with a baseline found it.
    pub contrast: Option<Contrast>,
    /// As [`Run::symptom`].
    pub symptom: String,
    /// As [`Run::message`].
    pub message: String,
    /// The innermost functions of a compiler's crash, where they are known.
    pub stack: Vec<String>,
    /// The feature patterns that the reduced program needs. Empty until it is reduced.
    pub trigger: Vec<String>,
    /// The triggers of other programs that reduced to the same bug.
    pub other_triggers: Vec<Vec<String>>,
    /// The other classes of failure in which it has shown, with the same trigger.
    #[serde(default)]
    pub other_classes: BTreeSet<String>,
    /// The corner of the language that the reduced program needs, if it is one that we name.
    #[serde(default)]
    pub niche: Option<String>,
    /// Of `variant-1.test` and so on: reduced cases that look different, and were taken for this bug.
    #[serde(default)]
    pub variants: Vec<Variant>,
    /// `None` if it cannot be told.
    #[serde(default)]
    pub component: Option<Component>,
    /// Those whose input is right and whose output is not.
    #[serde(default)]
    pub passes: Vec<String>,
    /// The component and the passes, as a sentence.
    pub stage: Option<String>,
    pub caveats: Vec<Caveat>,
    pub reduced: bool,
    /// How `twin.test`, which passes, differs from `case.test`.
    pub twin: Option<String>,
    /// The first values of `case.test` that came out wrong.
    pub wrong_values: Vec<WrongValue>,
    /// `case.test` on every compiler and device.
    pub runs: Vec<Run>,
    /// Sightings by `HUNT/FINDING`, the ids they were counted under. Each counter has one writer
    /// and only grows, so records are joined by taking the greater, and merging twice counts once.
    pub hits: BTreeMap<String, u64>,
    /// When it was first seen, in seconds since 1970.
    pub found: u64,
    pub status: Status,
    /// When it last became fixed or came back.
    pub turned: Option<u64>,
    /// The bug report.
    pub link: Option<String>,
    /// The ids of findings that proved to be this bug and were joined to it.
    pub also_known_as: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variant {
    pub verdict: Verdict,
    pub symptom: String,
    pub trigger: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CompilerBuild {
    pub name: String,
    /// The name of a [`Kind`], as packs and records store it.
    pub kind: String,
    pub version: String,
    /// A hash of the compiler's files, since patched builds share a version.
    pub identity: String,
    /// A plain shell command that compiles `source.hlsl` as we did.
    pub command: String,
}

impl CompilerBuild {
    pub fn kind(&self) -> Option<Kind> {
        self.kind.parse().ok()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeviceBuild {
    pub name: String,
    pub version: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WrongValue {
    /// Such as `Out[3]`.
    pub place: String,
    pub expected: String,
    pub actual: String,
}

impl Finding {
    /// The failure that its grid records.
    pub fn failure(&self) -> Option<Failure> {
        let own = self.runs.iter().filter(|run| run.compiler == self.compiler.name);
        let contrasted = |run| Failure { contrast: self.contrast.clone(), ..Failure::of(run) };
        own.map(contrasted).find(|failure| failure.class() == self.class())
    }

    /// Whether it is a failure that the new build no longer has.
    pub fn is_fix(&self) -> bool {
        self.contrast.as_ref().is_some_and(|contrast| contrast.change == Change::Fix)
    }

    /// Those that it may have.
    pub(crate) fn attachments(&self) -> impl Iterator<Item = Attachment> {
        let fixed = Attachment::iter().filter(|it| !matches!(it, Attachment::Variant(_)));
        fixed.chain((1..=self.variants.len()).map(Attachment::Variant))
    }

    pub fn total_hits(&self) -> u64 {
        self.hits.values().sum()
    }

    /// The compiler, the translator or the driver.
    pub fn culprit(&self) -> &str {
        match &self.device {
            Some(device) if self.blame == Blame::Device => &device.name,
            _ if self.blame == Blame::Translator => Translator::NAME,
            _ => &self.compiler.name,
        }
    }

    /// One line that tells this bug from others. It is the same on every machine.
    pub fn signature_line(&self) -> String {
        self.signature_of(self.verdict, &self.symptom, &self.trigger)
    }

    pub(crate) fn variant_lines(&self) -> impl Iterator<Item = String> {
        self.variants.iter().map(|it| self.signature_of(it.verdict, &it.symptom, &it.trigger))
    }

    fn signature_of(&self, verdict: Verdict, symptom: &str, trigger: &[String]) -> String {
        qualify(self.contrast.as_ref(), signature_line(self.culprit(), verdict, symptom, trigger))
    }
}

/// In seconds since 1970.
pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs())
}
