//! Drafts bug reports for findings, and files each at most once.
//!
//! The tracker itself is the record of what is filed: a report's body holds a fingerprint, which
//! is looked for before sending. So a crash, or a second machine, needs no state of ours.

mod drafting;
mod github;
mod receipt;
#[cfg(test)]
mod tests;
mod xfail;

use std::path::PathBuf;

use hlslsmith_hlsl::case::ExpectedFailure;

use self::github::Found;
pub use self::github::{GitHub, Issue};
pub use self::receipt::{Action, Receipt};
use super::fingerprint::Fingerprints;
use super::project::Project;
use super::titles;
use super::tracker::{Eligibility, Tracker, eligibility};
use crate::report::draft::Draft;
use crate::report::text::ReportText;
use crate::store::{Attachment, Finding, Folder, FolderError, Status};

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
    #[error("sending needs a tracker: give --to OWNER/REPO")]
    NoTracker,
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
    /// `None` to draft each finding for the project at fault, and look nothing up.
    pub tracker: Option<Tracker>,
    /// The ids that a person has named. If there are any, no other finding is considered.
    pub approved: Vec<String>,
    /// The most reports to file, or without `send` to look up, in all runs of one [`Filer`].
    pub cap: usize,
    pub send: bool,
    /// Where the draft of a single finding goes, if not into its folder.
    pub draft: Option<PathBuf>,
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
        match options.tracker.clone() {
            None if options.send => return Err(Error::NoTracker),
            Some(tracker)
                if options.send && tracker.is_upstream() && options.approved.is_empty() =>
            {
                return Err(Error::NeedsPerson(tracker));
            }
            _ => {}
        }
        if options.send && !github.as_ref().is_some_and(GitHub::has_token) {
            return Err(Error::NoToken);
        }
        Ok(Self { options, github, listing: None, failed_lookup: None })
    }

    /// For a hunt, which may file only into the user's own tracker.
    pub fn unattended(tracker: Tracker, api: Option<&str>) -> Result<Self, Error> {
        let options = Options {
            tracker: Some(tracker),
            approved: Vec::new(),
            cap: DEFAULT_CAP,
            send: true,
            draft: None,
        };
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
        let titles = titles(folder, &findings.sound);
        for finding in self.chosen(&findings.sound)? {
            report(match ReportText::load(folder, finding) {
                Ok(text) => self.deal_with(folder, &text, &titles[&finding.id])?,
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

    fn deal_with(
        &mut self,
        folder: &Folder,
        text: &ReportText,
        title: &str,
    ) -> Result<Receipt, Error> {
        let Options { tracker, approved, cap, send, draft: path } = &self.options;
        let finding = text.finding;
        let tracker = tracker.clone().or_else(|| Tracker::of(finding));
        let is_there = |link: &String| tracker.as_ref().is_some_and(|tracker| tracker.holds(link));
        if let Some(link) = finding
            .link
            .clone()
            .filter(|link| is_there(link) && finding.status != Status::BackAgain)
        {
            return Ok(Receipt::new(&finding.id, Action::AlreadyFiled { link }));
        }
        let action = match eligibility(tracker.as_ref(), finding) {
            Eligibility::Barred(reason) => {
                return Ok(Receipt::new(&finding.id, Action::Skipped { reason }));
            }
            Eligibility::ByHand => Action::ByHand,
            Eligibility::NeedsApproval(reason) if approved.is_empty() => {
                Action::NeedsApproval { reason }
            }
            _ if *cap == 0 && *send => Action::Deferred,
            _ => Action::Drafted,
        };
        let project = tracker.as_ref().map_or(Project::of(finding), |it| it.project(finding));
        let address = tracker.as_ref().map_or(project.address(), Tracker::address);
        let fresh = Draft::of(text, title, project);
        let drafted = drafting::draft(folder, finding, fresh, path.as_deref(), address.as_deref())?;
        let drafting::Drafted { draft, path, edited } = match drafted {
            Ok(drafted) => drafted,
            Err(error) => {
                return Ok(Receipt::new(
                    &finding.id,
                    Action::Damaged { reason: error.to_string() },
                ));
            }
        };
        let mut receipt = Receipt {
            draft: Some(path),
            edited,
            tracker: address,
            ..Receipt::new(&finding.id, action)
        };
        if *cap > 0
            && self.failed_lookup.is_none()
            && (receipt.action == Action::Drafted || !send && receipt.action != Action::ByHand)
        {
            match self.consult_tracker(finding, title, &draft, &mut receipt) {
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
        finding: &Finding,
        title: &str,
        draft: &Draft,
        receipt: &mut Receipt,
    ) -> Result<(), Error> {
        let (Some(github), Some(tracker)) = (&mut self.github, &self.options.tracker) else {
            return Ok(());
        };
        let listing = match &mut self.listing {
            Some(listing) => listing,
            empty => empty.insert(github.newest_issues(
                tracker,
                if tracker.is_upstream() { UPSTREAM_PAGES } else { OWN_PAGES },
            )?),
        };
        let earlier = earlier_report(github, tracker, listing, &Fingerprints::of(finding))?;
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
        let words = keywords(title);
        let mut alike =
            if words.is_empty() { Vec::new() } else { github.search(tracker, &words)?.issues };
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
fn keywords(title: &str) -> Vec<&str> {
    /// Search operators, and words of ours that another reporter would not use.
    const IGNORED: &str = "and not for with the wrong result invalid error compiling shader buf \
        regression unreduced initialiser unstructured output value undefined";
    let is_telling = |word: &&str| {
        (3..=60).contains(&word.len())
            && !word.starts_with(|c: char| c.is_ascii_digit())
            && !IGNORED.split(' ').any(|ignored| ignored.eq_ignore_ascii_case(word))
    };
    let mut words: Vec<_> =
        title.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(is_telling).collect();
    words.sort_by_key(|&word| (std::cmp::Reverse(word.len()), word));
    words.dedup();
    words.truncate(3);
    words
}

/// Notes the link in the finding, and in its test as a known failure.
fn record(folder: &Folder, id: &str, link: &str) -> Result<(), Error> {
    if !link.starts_with("http") || !link.chars().all(|c| c.is_ascii_graphic()) {
        return Err(Error::Request(format!("it gave {link:?} as the address of an issue")));
    }
    let writer = folder.writer()?;
    let finding = writer.finding(id)?;
    let mut case = finding.with_configured_flags(writer.case(id)?);
    let failure =
        ExpectedFailure { condition: xfail::condition(&finding, &case), links: vec![link.into()] };
    if !case.annotations.xfail.contains(&failure) {
        case.annotations.xfail.push(failure);
    }
    let finding = Finding { status: Status::Reported, link: Some(link.into()), ..finding };
    Ok(writer.save(&finding, &[(Attachment::Case, case.to_test_file())].into())?)
}
