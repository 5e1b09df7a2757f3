//! Issue trackers, and which findings each may be sent.

use std::fmt;
use std::str::FromStr;

use hlslsmith_harness::compiler::Kind;

use super::project::{Project, SPIRV_TOOLS};
use crate::store::{Finding, Status};
use hlslsmith_difftest::{Blame, Verdict};

/// A repository on GitHub.
#[derive(Clone, Debug)]
pub struct Tracker(String);

/// Whose tracker it is, if not the user's.
#[derive(Clone, Copy)]
enum Owner {
    Project(Project),
    /// Takes any compiler's or driver's bugs.
    TestSuite,
    /// Takes no HLSL bugs.
    Closed,
}

/// Besides the compilers' own.
const UPSTREAM: [(&str, Owner); 3] = [
    (SPIRV_TOOLS, Owner::Project(Project::SpirvTools)),
    ("google/swiftshader", Owner::Project(Project::SwiftShader)),
    ("llvm/offload-test-suite", Owner::TestSuite),
];

/// What may be done with a finding. The text says why not more.
pub(super) enum Eligibility {
    Ready,
    NeedsApproval(&'static str),
    /// Its project's tracker is not on GitHub.
    ByHand,
    Barred(&'static str),
}

impl FromStr for Tracker {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_name = |name: &str| {
            name.chars().any(|c| c != '.')
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let path = text
            .trim()
            .trim_start_matches("https://github.com/")
            .trim_end_matches('/')
            .trim_end_matches(".git");
        match path.split_once('/') {
            Some((owner, repository)) if is_name(owner) && is_name(repository) => {
                Ok(Self(path.into()))
            }
            _ => Err(format!("`{text}` is not a repository: write OWNER/REPO")),
        }
    }
}

impl fmt::Display for Tracker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Tracker {
    fn owner(&self) -> Option<Owner> {
        let of_compilers = Kind::all().filter_map(|kind| {
            let tracker = kind.tracker()?;
            Some((
                tracker.repository,
                if tracker.takes_reports {
                    Owner::Project(Project::Compiler(kind))
                } else {
                    Owner::Closed
                },
            ))
        });
        let mut upstream = of_compilers.chain(UPSTREAM);
        upstream.find(|(name, _)| name.eq_ignore_ascii_case(&self.0)).map(|(_, owner)| owner)
    }

    pub(super) fn is_upstream(&self) -> bool {
        self.owner().is_some()
    }

    pub(super) fn holds(&self, link: &str) -> bool {
        link.to_lowercase().contains(&format!("/{}/issues/", self.0.to_lowercase()))
    }

    /// That of the project at fault, if it is on GitHub.
    pub(super) fn of(finding: &Finding) -> Option<Self> {
        Project::of(finding).repository().map(|repository| Self(repository.into()))
    }

    /// The project whose form a report to this tracker has.
    pub(super) fn project(&self, finding: &Finding) -> Project {
        match self.owner() {
            Some(Owner::Project(project)) => project,
            _ => Project::of(finding),
        }
    }

    /// Where a person finds its issues. That of the user's own tracker depends on the server.
    pub(super) fn address(&self) -> Option<String> {
        match self.owner()? {
            Owner::Project(project) => project.address(),
            _ => Some(format!("https://github.com/{self}/issues")),
        }
    }
}

/// `tracker` is `None` for a finding whose project has none on GitHub.
pub(super) fn eligibility(tracker: Option<&Tracker>, finding: &Finding) -> Eligibility {
    use Eligibility::*;
    let is_theirs = |owner| match owner {
        // A compiler ships its copy of spirv-opt, so it takes that one's faults too.
        Owner::Project(Project::Compiler(kind)) => {
            finding.blame == Blame::Compiler && finding.compiler.kind() == Some(kind)
        }
        Owner::Project(project) => project == Project::of(finding),
        Owner::TestSuite | Owner::Closed => {
            !matches!(finding.blame, Blame::Unknown | Blame::Translator)
        }
    };
    match tracker.and_then(Tracker::owner) {
        _ if finding.verdict == Verdict::OracleSuspect || finding.blame == Blame::Oracle => {
            Barred("the fault may be hlslsmith's own")
        }
        _ if !finding.reduced => Barred("it is not reduced yet"),
        _ if finding.status == Status::Fixed || finding.is_fix() => Barred("it is fixed"),
        _ if finding.status == Status::Muted => Barred("it is muted"),
        Some(Owner::Closed) => Barred("this project takes no more reports about HLSL"),
        Some(owner) if !is_theirs(owner) => Barred("it is not blamed on this tracker's project"),
        Some(Owner::Project(project)) if project.repository().is_none() => ByHand,
        None if tracker.is_none() => ByHand,
        _ if finding.status == Status::BackAgain && finding.link.is_some() => {
            NeedsApproval("it is back again after it was reported and fixed")
        }
        Some(_) => NeedsApproval("a person must approve each report to this project"),
        None if finding.link.is_some() => NeedsApproval("it is reported in another tracker"),
        None if finding.blame == Blame::Unknown => NeedsApproval("its blame is unknown"),
        None if finding.caveats.iter().any(|caveat| caveat.needs_approval()) => {
            NeedsApproval("it has caveats")
        }
        None => Ready,
    }
}
