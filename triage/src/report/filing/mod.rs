//! Drafts bug reports for findings, and files each at most once.
//!
//! The tracker itself is the record of what is filed: a report's body holds a fingerprint, which
//! is looked for before sending. So a crash, or a second machine, needs no state of ours.

mod github;
mod receipt;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::PathBuf;

use hlslsmith_hlsl::case::{Condition, ExpectedFailure};

use self::github::Found;
pub use self::github::{GitHub, Issue};
pub use self::receipt::{Action, Receipt};
use super::fingerprint::Fingerprints;
use super::tracker::{Eligibility, Tracker};
use crate::report::draft::Draft;
use crate::report::text::ReportText;
use crate::store::{Attachment, Finding, Folder, FolderError, Status};
use hlslsmith_difftest::Blame;

pub const DEFAULT_CAP: usize = 10;
/// Upstream trackers are too big to list; a search covers what these pages do not.
const UPSTREAM_PAGES: usize = 5;
const OWN_PAGES: usize = 50;
const CLOSED: &str = "closed";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Folder(#[from] FolderError),
    #[error("sending needs a token that may write issues, in GITHUB_TOKEN")]
    NoToken,
    #[error("the API address must start with https://, or with http:// on this machine")]
    Address,
    #[error(
        "{0} takes only reports that a person has read: use `hlslsmith file DIR ID... --to {0} --send`"
    )]
    NeedsPerson(Tracker),
    #[error("there is no sound finding `{0}`; `hlslsmith findings` lists the ids")]
    UnknownId(String),
    #[error("a request to the tracker failed: {0}")]
    Request(String),
    #[error("the tracker's search was incomplete, so a report might be a repeat; try again later")]
    SearchIncomplete,
    #[error("interrupted")]
    Interrupted,
}

pub struct Options {
    pub tracker: Tracker,
    /// The ids that a person has named. If there are any, no other finding is considered.
    pub approved: Vec<String>,
    /// The most reports to file, or without `send` to look up, in all runs of one [`Filer`].
    pub cap: usize,
    pub send: bool,
}

pub struct Filer {
    options: Options,
    /// `None` to draft without looking anything up.
    github: Option<GitHub>,
    /// The tracker's newest issues, fetched once in a run and only if needed.
    listing: Option<Found>,
    /// Without sending, a failed look-up does not stop the drafts, and is reported after them.
    failed_lookup: Option<Error>,
}

impl Filer {
    pub fn new(options: Options, github: Option<GitHub>) -> Result<Self, Error> {
        if options.send && options.tracker.is_upstream() && options.approved.is_empty() {
            return Err(Error::NeedsPerson(options.tracker));
        }
        if options.send && !github.as_ref().is_some_and(GitHub::has_token) {
            return Err(Error::NoToken);
        }
        Ok(Self { options, github, listing: None, failed_lookup: None })
    }

    /// For a hunt, which may file only into the user's own tracker.
    pub fn unattended(tracker: Tracker, api: Option<&str>) -> Result<Self, Error> {
        let options = Options { tracker, approved: Vec::new(), cap: DEFAULT_CAP, send: true };
        Self::new(options, Some(GitHub::from_environment(api)?))
    }

    /// Tells `report` of each finding as it is dealt with, the most interesting first.
    pub fn run(&mut self, folder: &Folder, report: &mut dyn FnMut(Receipt)) -> Result<(), Error> {
        // Or two processes could each find a fingerprint absent, and both file.
        let _only_filer = folder.lock("filing")?;
        self.listing = None;
        let findings = folder.findings()?;
        let damaged = |id, error: FolderError| {
            Receipt::new(id, Action::Damaged { reason: error.to_string() })
        };
        findings.damaged.into_iter().for_each(|error| report(damaged("", error)));
        for finding in self.chosen(&findings.sound)? {
            report(match ReportText::load(folder, finding) {
                Ok(text) => self.deal_with(folder, &text)?,
                Err(error) => damaged(&finding.id, error),
            });
        }
        self.failed_lookup.take().map_or(Ok(()), Err)
    }

    fn chosen<'a>(&self, findings: &'a [Finding]) -> Result<Vec<&'a Finding>, Error> {
        let approved = &self.options.approved;
        if let Some(unknown) =
            approved.iter().find(|id| !findings.iter().any(|finding| finding.goes_by(id)))
        {
            return Err(Error::UnknownId(unknown.clone()));
        }
        Ok(findings
            .iter()
            .filter(|finding| approved.is_empty() || approved.iter().any(|id| finding.goes_by(id)))
            .collect())
    }

    fn deal_with(&mut self, folder: &Folder, text: &ReportText) -> Result<Receipt, Error> {
        let Options { tracker, approved, cap, send } = &self.options;
        let finding = text.finding;
        if let Some(link) = finding
            .link
            .clone()
            .filter(|link| tracker.holds(link) && finding.status != Status::BackAgain)
        {
            return Ok(Receipt::new(&finding.id, Action::AlreadyFiled { link }));
        }
        let action = match tracker.eligibility(finding) {
            Eligibility::Barred(reason) => {
                return Ok(Receipt::new(&finding.id, Action::Skipped { reason }));
            }
            Eligibility::NeedsApproval(reason) if approved.is_empty() => {
                Action::NeedsApproval { reason }
            }
            _ if *cap == 0 && *send => Action::Deferred,
            _ => Action::Drafted,
        };
        let draft = Draft::of(text);
        let path = save_draft(folder, finding, &draft)?;
        let mut receipt = Receipt { draft: Some(path), ..Receipt::new(&finding.id, action) };
        if *cap > 0 && self.failed_lookup.is_none() && (receipt.action == Action::Drafted || !send)
        {
            match self.consult_tracker(text, &draft, &mut receipt) {
                Err(error) if !self.options.send => self.failed_lookup = Some(error),
                consulted => consulted?,
            }
        }
        if let (Action::Filed { link } | Action::AlreadyFiled { link }, true) =
            (&receipt.action, self.options.send)
        {
            record(folder, &finding.id, link)?;
        }
        Ok(receipt)
    }

    /// Looks for the report and for its like, and files it if that is allowed.
    fn consult_tracker(
        &mut self,
        text: &ReportText,
        draft: &Draft,
        receipt: &mut Receipt,
    ) -> Result<(), Error> {
        let Some(github) = &mut self.github else { return Ok(()) };
        let tracker = &self.options.tracker;
        let listing = match &mut self.listing {
            Some(listing) => listing,
            empty => empty.insert(github.newest_issues(
                tracker,
                if tracker.is_upstream() { UPSTREAM_PAGES } else { OWN_PAGES },
            )?),
        };
        let earlier = earlier_report(github, tracker, listing, &Fingerprints::of(text.finding))?;
        match &earlier {
            Some(issue) if issue.state != CLOSED => {
                receipt.action = Action::AlreadyFiled { link: issue.html_url.clone() };
                return Ok(());
            }
            // It may be back, or its makers may have declined it. A person has to read which.
            Some(issue) if self.options.approved.is_empty() => {
                receipt.action =
                    Action::NeedsApproval { reason: "it fails although its report is closed" };
                receipt.duplicates = vec![issue.clone()];
                return Ok(());
            }
            _ => {}
        }
        self.options.cap -= 1;
        let mut alike = github.search(tracker, &keywords(&text.headline()))?.issues;
        alike.retain(|issue| {
            earlier.as_ref().is_none_or(|earlier| earlier.html_url != issue.html_url)
        });
        receipt.duplicates = earlier.into_iter().chain(alike).collect();
        if self.options.send {
            let mut issue = github.create(tracker, draft)?;
            receipt.action = Action::Filed { link: issue.html_url.clone() };
            issue.body = Some(draft.body.clone());
            listing.issues.push(issue);
        }
        Ok(())
    }
}

/// One that is open comes before one that is closed.
fn earlier_report(
    github: &mut GitHub,
    tracker: &Tracker,
    listing: &Found,
    fingerprints: &Fingerprints,
) -> Result<Option<Issue>, Error> {
    let report_in = |found: &Found| {
        let ours = found
            .issues
            .iter()
            .filter(|issue| issue.body.as_ref().is_some_and(|body| fingerprints.are_in(body)));
        ours.min_by_key(|issue| issue.state == CLOSED).cloned()
    };
    let mut report = report_in(listing);
    for fingerprint in fingerprints.all().filter(|_| listing.is_partial) {
        if report.is_none() {
            let older = github.search(tracker, &[fingerprint])?;
            report = report_in(&older);
            if report.is_none() && older.is_partial {
                return Err(Error::SearchIncomplete);
            }
        }
    }
    Ok(report)
}

/// A search needs every word to match, so it gets the few longest, which are the most telling.
fn keywords(headline: &str) -> Vec<&str> {
    /// Search operators, and words of ours that another reporter would not use.
    const IGNORED: [&str; 12] = [
        "and",
        "not",
        "or",
        "straight",
        "wrong",
        "result",
        "intrinsic",
        "binary",
        "unary",
        "scalar",
        "program",
        "valid",
    ];
    let is_telling = |word: &&str| {
        (3..=60).contains(&word.len()) && !IGNORED.contains(&word.to_lowercase().as_str())
    };
    let mut words: Vec<_> = headline
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(is_telling)
        .collect();
    words.sort_by_key(|&word| (std::cmp::Reverse(word.len()), word));
    words.dedup();
    words.truncate(3);
    words
}

fn save_draft(folder: &Folder, finding: &Finding, draft: &Draft) -> Result<PathBuf, FolderError> {
    let path = folder.draft_path(&finding.id);
    let text = draft.to_markdown();
    if !fs::read_to_string(&path).is_ok_and(|saved| saved == text) {
        folder.writer()?.write(&path, &text)?;
    }
    Ok(path)
}

/// Notes the link in the finding, and in its test as a known failure.
fn record(folder: &Folder, id: &str, link: &str) -> Result<(), Error> {
    if !link.starts_with("http") || !link.chars().all(|c| c.is_ascii_graphic()) {
        return Err(Error::Request(format!("it gave {link:?} as the address of an issue")));
    }
    let writer = folder.writer()?;
    let finding = writer.finding(id)?;
    let mut case = ReportText::load(&writer, &finding)?.case;
    let failure =
        ExpectedFailure { condition: failing_configuration(&finding), links: vec![link.into()] };
    if !case.annotations.xfail.contains(&failure) {
        case.annotations.xfail.push(failure);
    }
    let finding = Finding { status: Status::Reported, link: Some(link.into()), ..finding };
    Ok(writer.save(&finding, &[(Attachment::Case, case.to_test_file())].into())?)
}

/// In the features of upstream's lit, which never meets a configuration that is not listed here.
fn failing_configuration(finding: &Finding) -> Condition {
    const DRIVERS: [(&str, &str); 5] = [
        ("lavapipe", "Lavapipe"),
        ("nvidia", "NV"),
        ("amd", "AMD"),
        ("radeon", "AMD"),
        ("intel", "Intel"),
    ];
    let of_driver = matches!(finding.blame, Blame::Device | Blame::Translator);
    let culprit = if of_driver { finding.culprit() } else { &finding.compiler.kind };
    let name = culprit.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let known = match of_driver {
        true => DRIVERS.iter().find(|(part, _)| name.contains(part)).map(|&(_, feature)| feature),
        false => finding.compiler.kind().and_then(|kind| kind.lit_feature()),
    };
    let feature = known.map_or(format!("only-{name}"), String::from);
    Condition::parse(&format!("{feature} && {}", finding.target.lit_feature()))
        .expect("the feature is one word")
}
