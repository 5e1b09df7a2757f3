//! What tells one bug from another: who fails and how, and what the reduced program needs.

use crate::baseline::{Contrast, qualify};
use crate::findings::{Finding, Status};
use crate::kinship::Site;
use crate::trigger::Trigger;
use crate::verdict::Verdict;

/// `trigger` is empty where the program has not been reduced.
pub fn signature(culprit: &str, verdict: Verdict, symptom: &str, trigger: &[String]) -> String {
    let mut text = format!("{culprit} {verdict}: {symptom}");
    if !trigger.is_empty() {
        let brief: Vec<&str> = trigger.iter().map(|name| name.trim_end_matches(" *")).collect();
        text += &format!(" [{}]", brief.join(", "));
    }
    text
}

/// The same for failures that only their triggers can tell apart.
pub(crate) fn class(
    contrast: Option<&Contrast>,
    culprit: &str,
    verdict: Verdict,
    symptom: &str,
) -> String {
    let plain = match verdict {
        // One miscompile gives wrong values in one program and undefined ones in the next.
        Verdict::WrongResult | Verdict::OracleSuspect => {
            format!("{culprit} {}", Verdict::WrongResult)
        }
        _ => signature(culprit, verdict, symptom, &[]),
    };
    qualify(contrast, plain)
}

impl Finding {
    pub fn class(&self) -> String {
        class(self.contrast.as_ref(), self.culprit(), self.verdict, &self.symptom)
    }

    /// That of its own program first, then those of other programs that reduced to the same bug.
    pub fn triggers(&self) -> impl Iterator<Item = Trigger> {
        [&self.trigger]
            .into_iter()
            .chain(&self.other_triggers)
            .map(|names| Trigger::from_names(names))
    }

    pub fn has_class(&self, class: &str) -> bool {
        self.class() == class || self.other_classes.contains(class)
    }

    pub(crate) fn traits(&self) -> Traits {
        Traits {
            contrast: self.contrast.clone(),
            culprit: self.culprit().into(),
            verdict: self.verdict,
            symptom: self.symptom.clone(),
            trigger: Trigger::from_names(&self.trigger),
            niche: self.niche.clone(),
        }
    }

    /// Of each variant, in order.
    pub(crate) fn variant_traits(&self) -> impl Iterator<Item = Traits> {
        self.variants.iter().map(|it| Traits {
            verdict: it.verdict,
            symptom: it.symptom.clone(),
            trigger: Trigger::from_names(&it.trigger),
            ..self.traits()
        })
    }

    /// Whether a mute's failure is this bug. It is stricter than [`Self::likeness`], since a person
    /// has seen only that message, and what is muted goes unseen.
    pub(crate) fn answers_to(&self, muted: &Traits) -> bool {
        let own = self.traits();
        if self.has_class(&muted.class()) {
            let by_site = Site::of(&muted.symptom) != Site::Unknown;
            own.trigger.is_like(&muted.trigger)
                || (by_site || own.verdict == Verdict::Rejected)
                    && own.family_name() == muted.family_name()
        } else {
            (&own.contrast, &own.culprit, own.verdict)
                == (&muted.contrast, &muted.culprit, muted.verdict)
                && own.verdict != Verdict::Rejected
                && own.trigger.is_same(&muted.trigger)
        }
    }

    /// How surely a reduced failure is this bug again, if at all.
    pub(crate) fn likeness(&self, other: &Traits) -> Option<Likeness> {
        let own = self.traits();
        if (&own.contrast, &own.culprit) != (&other.contrast, &other.culprit) {
            return None;
        }
        // A diagnostic names its cause.
        let is_alike = self.verdict == Verdict::Rejected || own.trigger.is_like(&other.trigger);
        if is_alike && own.class() == other.class() {
            return Some(Likeness::Same);
        }
        // What is left of a bug after its fix is another report.
        let is_kin = self.status != Status::Fixed
            && (is_alike && self.has_class(&other.class()) || own.is_akin(other));
        is_kin.then_some(Likeness::Kin)
    }
}

/// All that a reduced failure is recognised by.
#[derive(Clone, Debug)]
pub struct Traits {
    pub contrast: Option<Contrast>,
    pub culprit: String,
    pub verdict: Verdict,
    pub symptom: String,
    pub trigger: Trigger,
    pub niche: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Likeness {
    /// Another face of what is very likely one fault.
    Kin,
    /// The same message, and much the same program.
    Same,
}

impl Traits {
    pub fn class(&self) -> String {
        class(self.contrast.as_ref(), &self.culprit, self.verdict, &self.symptom)
    }

    /// What every machine would call this bug, whichever of its faces it met first.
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

    fn is_akin(&self, other: &Self) -> bool {
        let is_one_fault = self.verdict == other.verdict
            && self.symptom != other.symptom
            && self.trigger.is_same(&other.trigger);
        is_one_fault && self.is_before_execution() || self.family_name() == other.family_name()
    }
}

/// The reduced finding that a reduced failure most surely is, if any.
pub(crate) fn likest<'a>(findings: &'a [Finding], traits: &Traits) -> Option<&'a Finding> {
    let reduced = findings.iter().filter(|finding| finding.reduced);
    let rated = reduced.filter_map(|finding| Some((finding.likeness(traits)?, finding)));
    rated.max_by_key(|&(likeness, _)| likeness).map(|(_, finding)| finding)
}

pub fn same_bug(a: &Finding, b: &Finding) -> bool {
    if a.reduced && b.reduced {
        a.likeness(&b.traits()).is_some()
    } else {
        a.has_class(&b.class()) || b.has_class(&a.class())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples;

    const ROW: &str = "read(row-swizzle) uint matrix2x2 *";
    const MAX: &str = "intrinsic(max) uint scalar *";
    const SWITCH: &str = "switch * none *";

    fn finding(verdict: Verdict, symptom: &str, trigger: &[&str]) -> Finding {
        Finding {
            verdict,
            symptom: symptom.into(),
            trigger: trigger.iter().map(|&name| name.into()).collect(),
            niche: trigger.contains(&ROW).then(|| "row-swizzles".into()),
            reduced: true,
            ..samples::finding("id", "clang")
        }
    }

    #[test]
    fn one_pass_holds_many_bugs_and_one_instruction_holds_one() {
        let crash = |symptom, trigger| finding(Verdict::CompilerCrash, symptom, &[trigger]);
        let (vague, exact) = ("fatal signal in some pass", "cannot select G_USUBSAT");
        assert!(!same_bug(&crash(vague, MAX), &crash(vague, SWITCH)));
        assert!(same_bug(&crash(exact, MAX), &crash(exact, SWITCH)));
        assert!(!same_bug(&crash(exact, MAX), &crash("cannot select G_MEMSET", SWITCH)));
    }

    #[test]
    fn broken_control_flow_is_told_apart_by_its_branches_and_not_its_message() {
        let invalid = |symptom, trigger| finding(Verdict::InvalidSpirv, symptom, &[trigger]);
        let first = invalid("Selection must be structured", MAX);
        assert!(same_bug(&first, &invalid("Back-edges can only be formed", ROW)));
        assert!(!same_bug(&first, &invalid("Back-edges can only be formed", SWITCH)));
    }

    #[test]
    fn wrong_results_are_joined_only_by_a_value_that_both_read_wrongly() {
        let wrong = |trigger: &[&str]| finding(Verdict::WrongResult, "wrong value", trigger);
        let (abs, dot) = ("intrinsic(abs) uint scalar *", "intrinsic(dot) uint vector *");
        assert!(same_bug(&wrong(&[ROW, MAX]), &wrong(&[ROW, abs, dot])));
        let written = "write(row-swizzle) uint matrix2x2 *";
        assert!(!same_bug(&wrong(&[written, MAX]), &wrong(&[written, abs, dot])));
    }

    #[test]
    fn a_niche_joins_crashes_and_invalid_modules_but_no_wrong_result_and_nothing_fixed() {
        let crash = finding(Verdict::CompilerCrash, "fatal signal", &[ROW, MAX]);
        let invalid = finding(Verdict::InvalidSpirv, "Expected float", &[ROW, SWITCH]);
        assert!(same_bug(&crash, &invalid));
        assert!(!same_bug(&crash, &finding(Verdict::WrongResult, "wrong value", &[ROW, MAX])));
        assert!(!same_bug(&Finding { status: Status::Fixed, ..crash }, &invalid));
    }
}
