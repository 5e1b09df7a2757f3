//! `report.html`: one page, with nothing outside it, on everything in a findings folder.

mod entry;
mod features;
mod files;
mod night;
mod overview;
mod plot;
mod rank;
mod render;
#[cfg(test)]
mod tests;
mod waiting;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use rayon::prelude::*;
use serde::Serialize;

use self::entry::Entry;
use self::features::Features;
use self::files::Detail;
use self::night::Night;
use self::overview::Overview;
use self::plot::Plots;
use self::waiting::Waiting;
use super::text::ReportText;
use super::title::titles_with;
use crate::store::{
    Finding, Folder, FolderError, HuntLog, PENDING, PendingFailure, Status, related,
};

/// So many of the first findings carry all that is known of them, which keeps a page fit to mail.
const IN_FULL: usize = 400;

#[derive(Debug)]
pub struct Written {
    pub path: PathBuf,
    pub findings: usize,
    /// What the page names and leaves out.
    pub damaged: Vec<FolderError>,
}

#[derive(Serialize)]
struct Page<'a> {
    version: &'static str,
    night: Option<Night>,
    /// Of the findings that the night brought.
    news: Overview<'a>,
    all: Overview<'a>,
    /// How many findings of earlier hunts nobody has dealt with.
    left_over: BTreeMap<Status, usize>,
    waiting: Waiting<'a>,
    /// Best first.
    entries: &'a [Entry<'a>],
    /// Positions in `entries`, as are the next.
    short_list: Vec<usize>,
    /// The findings that may share a cause.
    groups: Vec<Vec<usize>>,
    /// The values that each filter offers.
    facets: BTreeMap<&'static str, BTreeSet<&'a str>>,
    plots: Option<Plots>,
    features: Vec<Features<'a>>,
    damaged: Vec<String>,
}

/// Replaces the folder's page atomically, so a hunt may call this while a browser has it open.
pub fn write(folder: &Folder) -> Result<Written, FolderError> {
    // Or of two processes, the one that read first could write last.
    let _only_writer = folder.lock("report")?;
    let (mut findings, hunts) = (folder.findings()?, folder.hunts()?);
    let pending = folder.records(PENDING)?;
    let mut damaged: Vec<_> =
        [findings.damaged, hunts.damaged, pending.damaged].into_iter().flatten().collect();

    let night = Night::of(&hunts.sound);
    let is_news = |finding: &Finding| night.as_ref().is_some_and(|night| night.brought(finding));
    findings.sound.sort_by_cached_key(|finding| rank::key(finding, is_news(finding)));
    let texts: Vec<_> = findings.sound.par_iter().map(|it| ReportText::load(folder, it)).collect();
    let cases: Vec<_> = texts.iter().map(|text| Some(&text.as_ref().ok()?.case)).collect();
    let titles = titles_with(folder, &findings.sound, &cases);
    let texts: Vec<_> =
        texts.into_iter().filter_map(|it| it.map_err(|error| damaged.push(error)).ok()).collect();
    let entries: Vec<_> = (texts.into_par_iter().enumerate())
        .map(|(position, text)| {
            let detail = if position < IN_FULL { Detail::Full } else { Detail::Brief };
            Entry::of(folder, &text, &titles[&text.finding.id], is_news(text.finding), detail)
        })
        .collect();

    let groups = groups(&findings.sound, &entries);
    let mut page = Page::of(folder, &entries, groups, &hunts.sound, &pending.sound);
    // Where the folder lies means nothing to whoever is sent the page.
    let root = folder.root().join("").display().to_string();
    page.damaged = damaged.iter().map(|error| error.to_string().replacen(&root, "", 1)).collect();
    let html = render::html(&page);
    let path = folder.root().join("report.html");
    folder.writer()?.write(&path, &html)?;
    Ok(Written { path, findings: entries.len(), damaged })
}

/// Of those that nobody has dealt with, the one that the page would put first.
pub fn most_worth_reading(findings: &[Finding]) -> Option<&Finding> {
    let fresh = findings.iter().filter(|it| rank::is_fresh(it) && !it.is_fix());
    fresh.min_by_key(|finding| rank::key(finding, true))
}

impl<'a> Page<'a> {
    fn of(
        folder: &Folder,
        entries: &'a [Entry<'a>],
        groups: Vec<Vec<usize>>,
        hunts: &'a [HuntLog],
        pending: &'a [PendingFailure],
    ) -> Self {
        let mut facets: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for (name, value) in entries.iter().flat_map(|entry| &entry.facets) {
            facets.entry(*name).or_default().insert(value.as_str());
        }
        let findings: Vec<_> = entries.iter().map(|entry| entry.finding).collect();
        let (news, older): (Vec<_>, Vec<_>) = entries.iter().partition(|entry| entry.is_news);
        let mut left_over = BTreeMap::new();
        for entry in older.iter().filter(|entry| rank::is_fresh(entry.finding)) {
            *left_over.entry(entry.finding.status).or_default() += 1;
        }
        Self {
            version: env!("CARGO_PKG_VERSION"),
            night: Night::of(hunts),
            news: Overview::of(news.iter().map(|entry| entry.finding)),
            all: Overview::of(findings.iter().copied()),
            left_over,
            waiting: Waiting::of(folder, pending),
            entries,
            short_list: rank::short_list(&findings, &groups),
            groups,
            facets,
            plots: Plots::of(&findings, hunts),
            features: Features::of_each_compiler(hunts, entries),
            damaged: Vec::new(),
        }
    }
}

fn groups(findings: &[Finding], entries: &[Entry]) -> Vec<Vec<usize>> {
    let positions: HashMap<_, _> =
        entries.iter().enumerate().map(|(position, it)| (&it.finding.id, position)).collect();
    let in_page = |group: Vec<&Finding>| -> Vec<_> {
        group.iter().filter_map(|it| positions.get(&it.id).copied()).collect()
    };
    related(findings).into_iter().map(in_page).filter(|group| !group.is_empty()).collect()
}
