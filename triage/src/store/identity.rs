//! Whether a failure, a mute or another finding is the same bug as a finding.

use super::{Finding, Status};
use crate::signature::Signature;
use crate::signature::kinship::Site;
use crate::signature::trigger::Trigger;
use hlslsmith_difftest::Verdict;
use hlslsmith_difftest::class;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Likeness {
    /// Another variant of what is very likely one fault.
    Kin,
    /// The same message, and much the same program.
    Same,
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

    pub(crate) fn signature(&self) -> Signature {
        Signature {
            contrast: self.contrast.clone(),
            culprit: self.culprit().into(),
            verdict: self.verdict,
            symptom: self.symptom.clone(),
            trigger: Trigger::from_names(&self.trigger),
            niche: self.niche.clone(),
        }
    }

    /// Of each variant, in order.
    pub(crate) fn variant_signatures(&self) -> impl Iterator<Item = Signature> {
        self.variants.iter().map(|it| Signature {
            verdict: it.verdict,
            symptom: it.symptom.clone(),
            trigger: Trigger::from_names(&it.trigger),
            ..self.signature()
        })
    }

    /// Whether a mute's failure is this bug. It is stricter than [`Self::likeness`], since a person
    /// has seen only that message, and what is muted goes unseen.
    pub(crate) fn answers_to(&self, muted: &Signature) -> bool {
        let own = self.signature();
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

    /// Whether it has been seen with that message, and with much that program.
    pub(super) fn has_shown(&self, other: &Signature) -> bool {
        self.has_class(&other.class()) && self.triggers().any(|it| it.is_like(&other.trigger))
    }

    /// How surely a reduced failure is this bug again, if at all.
    pub(crate) fn likeness(&self, other: &Signature) -> Option<Likeness> {
        let own = self.signature();
        if (&own.contrast, &own.culprit) != (&other.contrast, &other.culprit) {
            return None;
        }
        // A diagnostic names its cause.
        let is_alike = self.verdict == Verdict::Rejected || own.trigger.is_like(&other.trigger);
        if is_alike && own.class() == other.class() {
            return Some(Likeness::Same);
        }
        let is_kin = match self.status {
            // What is left of a bug after its fix is another report.
            Status::Fixed => false,
            // Nobody would look at a guess that is joined to it.
            Status::Muted => self.has_shown(other) || self.answers_to(other),
            _ => is_alike && self.has_class(&other.class()) || own.is_akin(other),
        };
        is_kin.then_some(Likeness::Kin)
    }
}

/// The reduced finding that a reduced failure most surely is, if any.
pub(crate) fn likest<'a>(findings: &'a [Finding], signature: &Signature) -> Option<&'a Finding> {
    let reduced = findings.iter().filter(|finding| finding.reduced);
    let rated = reduced.filter_map(|finding| Some((finding.likeness(signature)?, finding)));
    rated.max_by_key(|&(likeness, _)| likeness).map(|(_, finding)| finding)
}

pub fn same_bug(a: &Finding, b: &Finding) -> bool {
    if a.reduced && b.reduced {
        a.likeness(&b.signature()).is_some()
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
        assert!(same_bug(
            &Finding { status: Status::Muted, ..crash(exact, MAX) },
            &crash(exact, SWITCH)
        ));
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
    fn intrinsics_that_are_not_split_into_rows_are_one_bug() {
        let invalid = |instruction, trigger| {
            let symptom = format!("GLSL.std.N {instruction}: expected Result Type to be a float");
            finding(Verdict::InvalidSpirv, &symptom, &[trigger])
        };
        let first = invalid("Fract", "intrinsic(frac) float matrix2x2 *");
        assert!(same_bug(&first, &invalid("Trunc", "intrinsic(trunc) float matrix2x2 *")));
        assert!(!same_bug(&first, &invalid("Fma", "intrinsic(mad) uint scalar *")));
    }

    #[test]
    fn a_type_that_cannot_even_be_declared_explains_the_failures_of_its_operations() {
        let bare = ["local uint matrix2x2 *", "read(element) uint matrix2x2 *"];
        let bare = finding(Verdict::InvalidSpirv, "a bad type", &bare);
        let crash = |trigger| finding(Verdict::CompilerCrash, "fatal signal", &[trigger]);
        assert!(same_bug(&bare, &crash("binary(+) uint matrix2x2 *")));
        assert!(!same_bug(&bare, &crash("binary(+) float matrix2x2 *")));
    }

    #[test]
    fn either_hint_on_a_switch_is_one_trigger() {
        let crash = |hint| finding(Verdict::CompilerCrash, "fatal signal", &[SWITCH, hint]);
        assert!(same_bug(&crash("branch-hint * none *"), &crash("flatten-hint * none *")));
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
    fn a_niche_joins_crashes_and_invalid_modules_but_no_wrong_result_and_nothing_fixed_or_muted() {
        let crash = finding(Verdict::CompilerCrash, "fatal signal", &[ROW, MAX]);
        let invalid = finding(Verdict::InvalidSpirv, "Expected float", &[ROW, SWITCH]);
        assert!(same_bug(&crash, &invalid));
        assert!(!same_bug(&crash, &finding(Verdict::WrongResult, "wrong value", &[ROW, MAX])));
        for status in [Status::Fixed, Status::Muted] {
            assert!(!same_bug(&Finding { status, ..crash.clone() }, &invalid));
        }
    }
}
