//! What tells one bug from another: who fails and how, and what the reduced program needs.

use crate::baseline::qualify;
use crate::findings::Finding;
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

    /// Whether a reduced failure of `class` is this bug again.
    pub fn covers(&self, class: &str, trigger: &Trigger) -> bool {
        // A diagnostic names its cause.
        let known_by_message = self.verdict == Verdict::Rejected;
        let own = Trigger::from_names(&self.trigger);
        if self.has_class(class) {
            return known_by_message || own.is_like(trigger);
        }
        // One fault surfaces in several passes, or breaks several of the validator's rules.
        let (ours, kind) = (self.class(), format!(" {}: ", self.verdict));
        let same_but_for_symptom =
            ours.split_once(&kind).zip(class.split_once(&kind)).is_some_and(|(a, b)| a.0 == b.0);
        same_but_for_symptom && !known_by_message && own.is_same(trigger)
    }

    pub fn has_class(&self, class: &str) -> bool {
        self.class() == class || self.other_classes.contains(class)
    }
}

pub fn same_bug(a: &Finding, b: &Finding) -> bool {
    if a.reduced && b.reduced {
        a.covers(&b.class(), &Trigger::from_names(&b.trigger))
    } else {
        a.has_class(&b.class()) || b.has_class(&a.class())
    }
}
