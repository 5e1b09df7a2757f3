//! Symptoms as format 1 first stored them, in findings, mute files and the fingerprints of reports.

use std::sync::LazyLock;

use regex::Regex;

/// Those symptoms left out operators and names, and gave two pairs of operations one spelling.
pub(crate) fn in_0_2_wording(symptom: &str) -> String {
    static RULES: LazyLock<[(Regex, &str); 3]> = LazyLock::new(|| {
        [
            (r"`([^\w\s'`]{1,3})`|(?<before>(?:call to|function|intrinsic) )`\w+`", "${before}_"),
            (r"\bLogical(And/Or|And|Or)\b", "LogicalAnd/Or"),
            (r"\b(increment/de|in|de)crement\b", "increment/decrement"),
        ]
        .map(|(pattern, with)| (Regex::new(pattern).expect("a valid pattern"), with))
    });
    RULES
        .iter()
        .fold(symptom.into(), |text, (pattern, with)| pattern.replace_all(&text, *with).into())
}
