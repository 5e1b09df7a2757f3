//! The contents of `finding.json`.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{SystemTime, UNIX_EPOCH};

use hlslsmith_difftest::{
    Blame, BlameReason, Change, Component, Contrast, Failure, Run, Verdict, class,
};
use hlslsmith_harness::compiler::{Kind, Target};
use hlslsmith_harness::translator::Translator;
use hlslsmith_hlsl::case::{Case, Flags};
use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

use super::life::Life;
use super::{Attachment, Caveat, Status};
use crate::signature::trigger::Trigger;
use crate::signature::{Keys, Likenesses, Signature, groups, likenesses, signature_line};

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
    /// Older records lack it.
    #[serde(default)]
    pub setup: Setup,
    /// For a fault of a compiler's copy of spirv-opt, what the toolchain's own does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spirv_opt: Option<SpirvOptRun>,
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
    /// The feature patterns that the reduced program needs. Until it is reduced they are none, or
    /// those of a mute without which the failure goes away.
    pub trigger: Vec<String>,
    /// Its other patterns, which only get values into and out of composites.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub carriers: Vec<String>,
    /// `None` in what release 0.2 stored.
    #[serde(default)]
    pub keys: Option<Keys>,
    /// The classes of the unreduced findings that proved to be this bug.
    #[serde(default)]
    pub other_classes: BTreeSet<String>,
    /// Only release 0.2 filled in these two. They are kept, and not used.
    pub other_triggers: Vec<Vec<String>>,
    #[serde(default)]
    pub niche: Option<String>,
    /// Of `variant-1.test` and so on: the other reduced cases of this bug.
    #[serde(default)]
    pub variants: Vec<Variant>,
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
    #[serde(default)]
    pub keys: Option<Keys>,
    /// The configuration that it takes, if it fails only with flags that the finding does not need.
    #[serde(default)]
    pub compiler: Option<String>,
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

/// What a report says of the machine that found it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    /// Those that the compiler's configuration adds to the case's.
    pub flags: Vec<String>,
    /// Whether the compiler is known to have come with all its headers.
    pub has_own_headers: bool,
    /// Of the compilers in `runs`, by name.
    pub versions: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SpirvOptRun {
    pub version: String,
    pub fails: bool,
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

    pub fn component(&self) -> Option<Component> {
        // Release 0.2 measured none, but only a front end gives diagnostics.
        let evident = (self.verdict == Verdict::Rejected).then_some(Component::FrontEnd);
        self.keys.as_ref().map_or(evident, |keys| keys.component).filter(|_| self.has_culprit())
    }

    pub fn passes(&self) -> &[String] {
        self.keys.as_ref().filter(|_| self.has_culprit()).map_or(&[], |keys| &keys.passes)
    }

    /// The keys are measured on one compiler, before the others have been heard.
    fn has_culprit(&self) -> bool {
        !matches!(self.blame, Blame::Unknown | Blame::Oracle)
    }

    /// The flags with which spirv-opt alone does what the compiler's copy of it did. `None` unless
    /// the fault is that copy's.
    pub fn spirv_opt_flags(&self) -> Option<Vec<String>> {
        let is_its = self.compiler.kind()?.reproduction().embeds_spirv_opt
            && self.target == Target::Spirv
            && self.component() == Some(Component::Optimiser);
        let mut flags = self.keys.iter().flat_map(|keys| &keys.flags);
        let is_unoptimised = flags.clone().any(|flag| flag == "-Od");
        let recipe = flags.find_map(|flag| flag.strip_prefix(Flags::SPIRV_OPT_PASSES));
        let recipe = recipe.unwrap_or("-O").split(',').filter(|_| !is_unoptimised);
        let passes = match self.passes() {
            [] => ["--legalize-hlsl"].into_iter().chain(recipe).map(String::from).collect(),
            passes => passes.iter().map(|pass| format!("--{pass}")).collect(),
        };
        // Until it is legalised, the module is not valid by the usual rules.
        is_its.then(|| [vec!["--skip-validation".into()], passes].concat())
    }

    /// The case with the flags that the fault takes, if a `RUN` line can hold them.
    pub fn with_configured_flags(&self, case: Case) -> Case {
        let (flags, mut flagged) = (self.configured_flags(), case.clone());
        if !flags.is_empty() && !case.flags.arguments.ends_with(&flags) {
            flagged.flags.arguments.extend(flags);
        }
        let is_read_back = |it: &Case| {
            Case::from_test_file(&it.to_test_file()).is_ok_and(|read| read.flags == it.flags)
        };
        if flagged.flags == case.flags || is_read_back(&flagged) { flagged } else { case }
    }

    /// The flags that the compiler's configuration adds to the case's.
    pub fn configured_flags(&self) -> Vec<String> {
        let built_in = self.compiler.kind().and_then(|kind| kind.flags_of(&self.compiler.name));
        match built_in.filter(|_| self.setup.flags.is_empty()) {
            Some(flags) => flags.iter().map(|&flag| flag.into()).collect(),
            None => self.setup.flags.clone(),
        }
    }

    /// What the same build did with the case for its other target, if it was asked.
    pub fn runs_for_other_target(&self) -> Vec<&Run> {
        let other = if self.target == Target::Spirv { Target::Dxil } else { Target::Spirv };
        let kind = self.compiler.kind().filter(|kind| kind.flags_of(&self.compiler.name).is_some());
        let name = kind.and_then(|kind| kind.plain_configuration(other));
        self.runs.iter().filter(|run| Some(run.compiler.as_str()) == name).collect()
    }

    /// Whether the compiler's fault is the same whatever it is asked to make.
    pub fn is_of_both_targets(&self) -> bool {
        let others = self.runs_for_other_target();
        let shares_front_end =
            self.compiler.kind().is_some_and(|it| it.reproduction().shares_front_end);
        let is_alike = |run: &&Run| {
            (run.verdict, run.blame, &run.symptom)
                == (self.verdict, Some(Blame::Compiler), &self.symptom)
        };
        let dies_alike = |run: &&Run| {
            is_alike(run)
                && matches!(run.verdict, Verdict::CompilerCrash | Verdict::CompilerHang)
                && self.keys.as_ref().is_some_and(|keys| keys.place == run.place)
        };
        match self.component() {
            _ if self.blame != Blame::Compiler => false,
            Some(Component::FrontEnd) if shares_front_end => !others.iter().any(|run| run.passes()),
            Some(Component::FrontEnd) if others.iter().any(dies_alike) => true,
            // Two miscompiles look alike, and a refusal comes before the targets part.
            _ => self.verdict == Verdict::Rejected && others.iter().any(is_alike),
        }
    }

    pub fn class(&self) -> String {
        class(self.contrast.as_ref(), self.culprit(), self.verdict, &self.symptom)
    }

    pub fn signature(&self) -> Signature {
        let is_known = self.reduced || !self.trigger.is_empty();
        Signature {
            contrast: self.contrast.clone(),
            culprit: self.culprit().into(),
            verdict: self.verdict,
            symptom: self.symptom.clone(),
            trigger: is_known.then(|| Trigger::from_names(&self.trigger)),
            keys: self.keys.clone(),
        }
    }

    /// Its own, and then that of each variant.
    pub(crate) fn signatures(&self) -> impl Iterator<Item = Signature> {
        let variants = self.variants.iter().map(|it| Signature {
            verdict: it.verdict,
            symptom: it.symptom.clone(),
            trigger: Some(Trigger::from_names(&it.trigger)),
            keys: it.keys.clone(),
            ..self.signature()
        });
        [self.signature()].into_iter().chain(variants)
    }

    pub(crate) fn likenesses(&self) -> Likenesses {
        let CompilerBuild { name, kind, .. } = &self.compiler;
        // The targets share a parser and a checker. Any other fault that both have is listed under one.
        let project = match self.culprit() {
            culprit if culprit != name => culprit.into(),
            _ if self.verdict == Verdict::Rejected => kind.clone(),
            _ => format!("{kind} {:?}", self.target),
        };
        likenesses(&self.signature(), &project, self.link.as_deref())
    }

    /// The signature without its keys, in one line. It is the same on every machine.
    pub fn signature_line(&self) -> String {
        self.line_of(self.verdict, &self.symptom, &self.trigger)
    }

    pub(crate) fn line_of(&self, verdict: Verdict, symptom: &str, trigger: &[String]) -> String {
        signature_line(self.contrast.as_ref(), self.culprit(), verdict, symptom, trigger)
    }

    pub fn goes_by(&self, id: &str) -> bool {
        self.id == id || self.also_known_as.contains(id)
    }

    /// Notes whether its case has just been seen to fail.
    pub(crate) fn observe(&mut self, fails: bool) {
        if fails == (self.status == Status::Fixed) {
            self.status = if fails { Status::BackAgain } else { Status::Fixed };
            // Later than its last turn, whatever this machine's clock says.
            self.turned = Some(now().max(self.life().latest_news().saturating_add(1)));
        }
    }

    /// Takes in the history of another record of the same bug.
    pub(crate) fn join(&mut self, other: &Finding) {
        for (counter, &count) in &other.hits {
            let ours = self.hits.entry(counter.clone()).or_default();
            *ours = count.max(*ours);
        }
        if !other.reduced && self.class() != other.class() {
            self.other_classes.insert(other.class());
        }
        let other_ids = other.also_known_as.iter().chain([&other.id]);
        self.also_known_as.extend(other_ids.filter(|&id| *id != self.id).cloned());
        Life { status: self.status, found: self.found, turned: self.turned } =
            self.life().join(other.life());
        self.link = self.link.take().or_else(|| other.link.clone());
    }

    fn life(&self) -> Life {
        Life { status: self.status, found: self.found, turned: self.turned }
    }
}

impl From<&Signature> for Variant {
    fn from(signature: &Signature) -> Self {
        let Signature { verdict, symptom, trigger, keys, .. } = signature.clone();
        Self {
            verdict,
            symptom,
            trigger: trigger.unwrap_or_default().names(),
            keys,
            compiler: None,
        }
    }
}

/// The findings that may share a cause, group by group, in the order given.
pub fn related(findings: &[Finding]) -> Vec<Vec<&Finding>> {
    groups(findings.iter().map(Finding::likenesses))
        .iter()
        .map(|group| group.iter().map(|&position| &findings[position]).collect())
        .collect()
}

/// In seconds since 1970.
pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs())
}
