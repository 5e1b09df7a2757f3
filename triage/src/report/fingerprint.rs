//! Words in a bug report by which any machine knows it for a report of the same bug.

use std::fmt;

use sha2::{Digest, Sha256};

use crate::signature::in_0_2_wording;
use crate::store::Finding;

const MEASURED: &str = "hlslsmithkey";

pub(super) struct Fingerprints {
    /// Of the signature without its keys. The reports of release 0.2 have only this.
    exact: String,
    /// Of the identity that `same_bug` compares.
    measured: Option<String>,
}

impl Fingerprints {
    pub fn of(finding: &Finding) -> Self {
        let line =
            finding.line_of(finding.verdict, &in_0_2_wording(&finding.symptom), &finding.trigger);
        let measured = finding.signature().identity().map(|identity| hashed(MEASURED, &identity));
        Self { exact: hashed("hlslsmith", &line), measured }
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        [&self.exact].into_iter().chain(&self.measured).map(String::as_str)
    }

    /// As `same_bug` does, it goes by the keys where both sides have them.
    pub fn are_in(&self, report: &str) -> bool {
        report.contains(
            self.measured.as_ref().filter(|_| report.contains(MEASURED)).unwrap_or(&self.exact),
        )
    }
}

impl fmt::Display for Fingerprints {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Fingerprints: {}", Vec::from_iter(self.all()).join(" "))
    }
}

fn hashed(prefix: &str, text: &str) -> String {
    let digest = Sha256::digest(text);
    digest[..10].iter().fold(prefix.into(), |text: String, byte| format!("{text}{byte:02x}"))
}
