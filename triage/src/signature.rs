//! The line that tells one bug from another.

use crate::verdict::Verdict;

/// `trigger` is empty where the program has not been reduced.
pub fn signature(culprit: &str, verdict: Verdict, symptom: &str, trigger: &[String]) -> String {
    let mut text = format!("{culprit} {verdict}: {symptom}");
    if !trigger.is_empty() {
        text += &format!(" [{}]", trigger.join(", "));
    }
    text
}
