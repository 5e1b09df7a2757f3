//! What tells one bug from another: who fails and how, and what the reduced program needs.

pub mod diagnosed;
pub(crate) mod kinship;
pub mod trigger;

use hlslsmith_difftest::{Contrast, Failure, TestCase, Verdict, class, qualify};

use self::kinship::{Niche, Site, is_of_extended_instruction};
use self::trigger::Trigger;

/// `trigger` is empty where the program has not been reduced.
pub fn signature_line(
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
    text
}

/// All that a reduced failure is recognised by.
#[derive(Clone, Debug)]
pub struct Signature {
    pub contrast: Option<Contrast>,
    pub culprit: String,
    pub verdict: Verdict,
    pub symptom: String,
    pub trigger: Trigger,
    pub niche: Option<String>,
}

impl Signature {
    /// `reduced` is a case that fails in this way and holds nothing that it does not need.
    pub fn of(failure: &Failure, reduced: &TestCase) -> Self {
        let trigger = Trigger::of(reduced.features.iter().copied());
        Self {
            contrast: failure.contrast.clone(),
            culprit: failure.culprit().into(),
            verdict: failure.verdict,
            symptom: failure.symptom.clone(),
            trigger: if !failure.is_the_compilers() { trigger.for_driver() } else { trigger },
            niche: Niche::of(&reduced.features).map(|niche| niche.to_string()),
        }
    }

    pub fn class(&self) -> String {
        class(self.contrast.as_ref(), &self.culprit, self.verdict, &self.symptom)
    }

    /// What every machine would call this bug, whichever of its variants it met first.
    pub(crate) fn family_name(&self) -> String {
        let part = match (Site::of(&self.symptom), &self.niche) {
            _ if self.verdict == Verdict::Rejected => return self.class(),
            // Ill-typed code also shows as some ordinary instruction that cannot be selected.
            (Site::Instruction(_), Some(niche)) if self.is_before_execution() => niche.clone(),
            (Site::Named(name) | Site::Instruction(name), _) if self.is_before_execution() => name,
            (Site::ControlFlow, _) if self.is_before_execution() => {
                format!("{} of control flow, switch: {}", self.verdict, self.trigger.has_switch())
            }
            (_, Some(niche)) if self.is_before_execution() => niche.clone(),
            _ if is_of_extended_instruction(&self.symptom)
                && self.trigger.has_intrinsic_of_matrix() =>
            {
                "extended instructions on matrices".into()
            }
            // A value that is read wrongly spoils whatever is done with it.
            _ if self.trigger.reads_row_swizzle() => format!("{} of a row swizzle", self.verdict),
            _ => return format!("{} {}", self.class(), self.trigger.gist()),
        };
        qualify(self.contrast.as_ref(), format!("{} {part}", self.culprit))
    }

    fn is_before_execution(&self) -> bool {
        use Verdict::*;
        matches!(self.verdict, CompilerCrash | CompilerHang | InvalidSpirv)
    }

    pub(crate) fn is_akin(&self, other: &Self) -> bool {
        let is_one_fault = self.verdict == other.verdict
            && self.symptom != other.symptom
            && self.trigger.is_same(&other.trigger);
        let is_one_type = other.is_before_execution()
            && (self.trigger.is_bare_matrix_of(&other.trigger)
                || other.trigger.is_bare_matrix_of(&self.trigger));
        (is_one_fault || is_one_type) && self.is_before_execution()
            || self.family_name() == other.family_name()
    }
}
