//! What tells one bug from another, and the one rule that says when two failures are one bug.

mod cause;
pub mod diagnosed;
mod index;
mod related;
#[cfg(test)]
mod tests;
pub mod trigger;
mod wording;

use std::collections::BTreeSet;

use hlslsmith_difftest::{
    Component, Contrast, Failure, Reference, TestCase, Verdict, class, instruction, qualify,
    symptom,
};
use serde::{Deserialize, Serialize};

pub(crate) use self::cause::{TriggerMatch, accounts_for, suspect};
pub use self::index::SignatureIndex;
pub use self::related::{Likenesses, groups, likenesses};
use self::trigger::Trigger;
pub(crate) use self::wording::in_0_2_wording;

/// All that a failure is recognised by.
#[derive(Clone, Debug)]
pub struct Signature {
    pub contrast: Option<Contrast>,
    pub culprit: String,
    pub verdict: Verdict,
    pub symptom: String,
    /// `None` until the case is reduced.
    pub trigger: Option<Trigger>,
    /// `None` in what release 0.2 stored, which measured none.
    pub keys: Option<Keys>,
}

/// What was measured of a failure.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Keys {
    /// `None` if it cannot be told.
    pub component: Option<Component>,
    /// Those whose input is right and whose output is not.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub passes: Vec<String>,
    /// Where in its own code the compiler died: any assertion and the top frames, or a hang's pass.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub place: Vec<String>,
    /// The one that is invalid, or all that compute a wrong result.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub instructions: BTreeSet<String>,
    /// The flags of `Flags::TUNING` that the case has. Reduction leaves only those that it needs.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub flags: BTreeSet<String>,
    /// What our own front end finds wrong with the program. Such a program has no features.
    pub ill_formed: Option<String>,
}

impl Keys {
    /// Those that show before reduction.
    pub fn of(failure: &Failure, test: &TestCase) -> Self {
        let ill_formed = match &test.reference {
            Reference::IllFormed(refusal) => Some(symptom(&refusal.message)),
            _ => None,
        };
        Self {
            component: failure.component,
            passes: Vec::new(),
            place: failure.place.clone(),
            instructions: failure.instruction.iter().cloned().collect(),
            flags: test.case.flags.tuning().into_iter().map(String::from).collect(),
            ill_formed,
        }
    }

    /// Whether a back end breaks the rules of structured control flow. It sees optimised code,
    /// whose shape the features of the source do not tell.
    fn is_of_control_flow(&self) -> bool {
        self.component == Some(Component::BackEnd)
            && self.instructions.first().is_some_and(|name| instruction::is_control_flow(name))
    }
}

impl Signature {
    pub fn unreduced(failure: &Failure, test: &TestCase) -> Self {
        Self {
            contrast: failure.contrast.clone(),
            culprit: failure.culprit().into(),
            verdict: failure.verdict,
            symptom: failure.symptom.clone(),
            trigger: None,
            keys: Some(Keys::of(failure, test)),
        }
    }

    pub fn class(&self) -> String {
        class(self.contrast.as_ref(), &self.culprit, self.verdict, &self.symptom)
    }

    /// Whether the keys alone say which bug it is, whatever program met it.
    pub fn is_located(&self) -> bool {
        self.keys.as_ref().is_some_and(|keys| {
            // Many faults end in one bad access, so the frames of a bare signal are not enough.
            let is_placed = !keys.place.is_empty() && !self.is_bare_signal();
            is_placed
                || !keys.passes.is_empty() && !self.verdict.needs_execution()
                || keys.ill_formed.is_some()
                || self.verdict == Verdict::InvalidSpirv && keys.is_of_control_flow()
        })
    }

    fn is_bare_signal(&self) -> bool {
        self.symptom.starts_with("fatal signal")
    }

    /// Equal for exactly the measured signatures that are one bug. `None` if too little is known.
    pub fn identity(&self) -> Option<String> {
        let keys = self.keys.clone()?;
        let (keys, trigger) = match self.is_located() {
            true => (Keys { flags: BTreeSet::new(), ..keys }, Vec::new()),
            false => (keys, self.trigger.as_ref()?.names()),
        };
        let keys = serde_json::to_string(&keys).expect("plain data");
        Some(format!("{} {keys} {trigger:?}", self.class()))
    }

    /// What can be compared with a signature that has no keys.
    fn unmeasured_identity(&self) -> Option<String> {
        let symptom = in_0_2_wording(&self.symptom);
        let class = class(self.contrast.as_ref(), &self.culprit, self.verdict, &symptom);
        Some(format!("{class} {:?}", self.trigger.as_ref()?.names()))
    }
}

/// Hunting, merging, muting, rechecking, replay and filing all go by this. It asks for equal keys and
/// never for a likeness, so the order in which failures come makes no difference.
pub fn same_bug(a: &Signature, b: &Signature) -> bool {
    let identity = match a.keys.is_some() && b.keys.is_some() {
        true => Signature::identity,
        false => Signature::unmeasured_identity,
    };
    identity(a).is_some_and(|ours| identity(b) == Some(ours))
}

/// For people and scripts. `trigger` is empty where the program has not been reduced.
pub fn signature_line(
    contrast: Option<&Contrast>,
    culprit: &str,
    verdict: Verdict,
    symptom: &str,
    trigger: &[String],
) -> String {
    let mut text = format!("{culprit} {verdict}: {symptom}");
    if !trigger.is_empty() {
        let brief: Vec<&str> = trigger.iter().map(|name| name.trim_end_matches(" *")).collect();
        text += &format!(" [{}]", brief.join(", "));
    }
    qualify(contrast, text)
}
