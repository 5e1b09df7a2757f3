//! The configurations of upstream's lit in which a finding's test is known to fail. lit counts a
//! pass that was not expected as a failure, so none is named that was seen to pass.

use hlslsmith_difftest::{Blame, Run, Verdict};
use hlslsmith_hlsl::case::{Case, Condition};

use crate::store::Finding;

/// Parts of the names of devices, and the lit features of their makers.
const DRIVERS: [(&str, &str); 5] = [
    ("lavapipe", "Lavapipe"),
    ("nvidia", "NV"),
    ("amd", "AMD"),
    ("radeon", "AMD"),
    ("intel", "Intel"),
];

/// `case` is as its `RUN` line will be. What lit has no name for is `only-NAME`, which it never meets.
pub(super) fn condition(finding: &Finding, case: &Case) -> Condition {
    let has_flags = case.flags.arguments.ends_with(&finding.configured_flags());
    let compiler = match finding.compiler.kind().and_then(|kind| kind.lit_feature()) {
        Some(feature) if has_flags => feature.into(),
        _ => only(&finding.compiler.name),
    };
    let mut features = match finding.blame {
        Blame::Device | Blame::Translator => vec![driver(finding), compiler],
        _ => vec![compiler],
    };
    features.extend((!finding.is_of_both_targets()).then(|| finding.target.lit_feature().into()));
    let mut own = finding.runs.iter().filter(|run| run.compiler == finding.compiler.name);
    // Undefined behaviour need not show, and a build that does not verify its IR may get by.
    if finding.blame == Blame::Compiler && own.any(Run::passes) {
        features.push(only(match &finding.device {
            _ if !finding.verdict.needs_execution() => "verifier",
            Some(device) => &device.name,
            None => "cpu",
        }));
    }
    Condition::parse(&features.join(" && ")).expect("each feature is one word")
}

fn driver(finding: &Finding) -> String {
    let culprit = finding.culprit();
    let is_of = |part: &str, name: &str| name.to_lowercase().contains(part);
    let known = DRIVERS.iter().find(|(part, _)| is_of(part, culprit)).filter(|(part, _)| {
        let passes = |run: &Run| {
            run.compiler == finding.compiler.name
                && run.verdict == Verdict::Ok
                && run.driver().is_some_and(|name| is_of(part, name))
        };
        // A lavapipe under any other name is one of a certain version.
        !finding.runs.iter().any(passes) && (*part != "lavapipe" || culprit == "lavapipe")
    });
    known.map_or_else(|| only(culprit), |&(_, feature)| feature.into())
}

fn only(name: &str) -> String {
    format!("only-{}", name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-"))
}
