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
pub(crate) fn class(culprit: &str, verdict: Verdict, symptom: &str) -> String {
    match verdict {
        // One miscompile gives wrong values in one program and undefined ones in the next.
        Verdict::WrongResult | Verdict::OracleSuspect => {
            format!("{culprit} {}", Verdict::WrongResult)
        }
        _ => signature(culprit, verdict, symptom, &[]),
    }
}

impl Finding {
    pub fn class(&self) -> String {
        qualify(self.contrast.as_ref(), class(self.culprit(), self.verdict, &self.symptom))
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
        qualify(self.contrast.as_ref(), class(&self.culprit, self.verdict, &self.symptom))
    }

    pub fn signature(&self) -> String {
        signature(&self.culprit, self.verdict, &self.symptom, &self.trigger.names())
    }

    /// Wrong results are the prize, and are never joined on evidence this loose.
    fn is_akin(&self, other: &Self) -> bool {
        let is_before_execution = |it: &Self| {
            matches!(
                it.verdict,
                Verdict::CompilerCrash | Verdict::CompilerHang | Verdict::InvalidSpirv
            )
        };
        if !is_before_execution(self) || !is_before_execution(other) {
            return false;
        }
        let same_verdict = self.verdict == other.verdict;
        match (Site::of(&self.symptom), Site::of(&other.symptom)) {
            (Site::Named(ours), Site::Named(theirs)) if ours == theirs => true,
            (Site::ControlFlow, Site::ControlFlow) => {
                same_verdict && self.trigger.has_switch() == other.trigger.has_switch()
            }
            (Site::Unknown, Site::Unknown) if self.niche.is_some() && self.niche == other.niche => {
                true
            }
            _ => {
                same_verdict
                    && self.symptom != other.symptom
                    && self.trigger.is_same(&other.trigger)
            }
        }
    }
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
    fn a_niche_joins_crashes_and_invalid_modules_but_no_wrong_result_and_nothing_fixed() {
        let crash = finding(Verdict::CompilerCrash, "fatal signal", &[ROW, MAX]);
        let invalid = finding(Verdict::InvalidSpirv, "Expected float", &[ROW, SWITCH]);
        assert!(same_bug(&crash, &invalid));
        assert!(!same_bug(&crash, &finding(Verdict::WrongResult, "wrong value", &[ROW, MAX])));
        assert!(!same_bug(&Finding { status: Status::Fixed, ..crash }, &invalid));
    }
}
