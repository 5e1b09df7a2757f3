//! Drafts bug reports for findings, and files each at most once.
//!
//! The tracker itself is the record of what is filed: a report's body holds a fingerprint, which
//! is looked for before sending. So a crash, or a second machine, needs no state of ours.

mod github;
mod receipt;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use hlslsmith_hlsl::case::{Condition, ExpectedFailure};

use self::github::Found;
pub use self::github::{GitHub, Issue};
pub use self::receipt::{Action, Receipt};
use super::tracker::{Eligibility, Tracker};
use crate::report::draft::{Draft, family_fingerprints, fingerprint};
use crate::report::text::ReportText;
use crate::store::{Attachment, Finding, Folder, FolderError, Status};
use hlslsmith_difftest::Blame;

pub const DEFAULT_CAP: usize = 10;
/// Upstream trackers are too big to list; a search covers what these pages do not.
const UPSTREAM_PAGES: usize = 5;
const OWN_PAGES: usize = 50;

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
    /// The reports of the folder's findings.
    links: Vec<String>,
    /// By finding, the report of what is only likely the same bug. It is not stored in the folder,
    /// so that a person can still have the finding filed.
    filed_kin: BTreeMap<String, Issue>,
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
        let (links, filed_kin) = Default::default();
        Ok(Self { options, github, listing: None, links, filed_kin, failed_lookup: None })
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
        self.links = findings.sound.iter().filter_map(|finding| finding.link.clone()).collect();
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
        if let Some(link) = finding.link.clone().filter(|link| tracker.holds(link)) {
            return Ok(Receipt::new(&finding.id, Action::AlreadyFiled { link }));
        }
        if let Some(issue) = self.filed_kin.get(&finding.id) {
            let mut receipt = Receipt::new(&finding.id, Action::Drafted);
            receipt.give_way_to(issue.clone());
            return Ok(receipt);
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
            (&receipt.action, self.options.send && !self.filed_kin.contains_key(&finding.id))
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
        let own = [fingerprint(text.finding)];
        if let Some(issue) = earlier_report(github, tracker, listing, &own, |_| true)? {
            self.links.push(issue.html_url.clone());
            receipt.action = Action::AlreadyFiled { link: issue.html_url };
            return Ok(());
        }
        // A closed report is of a bug that is gone, and one of this folder's is of a finding that
        // it keeps apart.
        let is_rival =
            |issue: &Issue| issue.state == "open" && !self.links.contains(&issue.html_url);
        let family = family_fingerprints(text.finding);
        let kin = earlier_report(github, tracker, listing, &family, is_rival)?;
        // A person who names a finding has seen the duplicates.
        if let Some(issue) = kin.as_ref().filter(|_| self.options.approved.is_empty()) {
            self.filed_kin.insert(receipt.id.clone(), issue.clone());
            receipt.give_way_to(issue.clone());
            return Ok(());
        }
        self.options.cap -= 1;
        let mut alike = github.search(tracker, &keywords(&text.headline()))?.issues;
        alike.retain(|issue| kin.as_ref().is_none_or(|kin| kin.html_url != issue.html_url));
        receipt.duplicates = kin.into_iter().chain(alike).collect();
        if self.options.send {
            let mut issue = github.create(tracker, draft)?;
            receipt.action = Action::Filed { link: issue.html_url.clone() };
            self.links.push(issue.html_url.clone());
            issue.body = Some(draft.body.clone());
            listing.issues.push(issue);
        }
        Ok(())
    }
}

/// Only the first fingerprint is searched for beyond the listing, since searches are rationed.
fn earlier_report(
    github: &mut GitHub,
    tracker: &Tracker,
    listing: &Found,
    fingerprints: &[String],
    counts: impl Fn(&Issue) -> bool,
) -> Result<Option<Issue>, Error> {
    let report_in = |found: &Found| {
        let is_ours = |issue: &&Issue| {
            issue.body.as_ref().is_some_and(|body| fingerprints.iter().any(|it| body.contains(it)))
        };
        found.issues.iter().filter(is_ours).find(|issue| counts(issue)).cloned()
    };
    match report_in(listing) {
        None if listing.is_partial => {
            let older = github.search(tracker, &[&fingerprints[0]])?;
            match report_in(&older) {
                None if older.is_partial => Err(Error::SearchIncomplete),
                report => Ok(report),
            }
        }
        report => Ok(report),
    }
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
