//! `report.html`: one page, with nothing outside it, on everything in a findings folder.

mod entry;
mod plot;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use rayon::prelude::*;
use serde::Serialize;

use self::entry::Entry;
use self::plot::Plot;
use super::feature_map::{self, FeatureMap};
use crate::store::{Finding, Folder, FolderError, related};

const SHORT_LIST: usize = 6;

#[derive(Debug)]
pub struct Written {
    pub path: PathBuf,
    pub findings: usize,
    /// What the page names and leaves out.
    pub damaged: Vec<FolderError>,
}

#[derive(Serialize)]
struct Page<'a> {
    style: &'static str,
    script: &'static str,
    version: &'static str,
    programs: u64,
    hunted: String,
    fresh: usize,
    /// How many of the first groups are in the short list.
    short_list: usize,
    entries: &'a [Entry<'a>],
    /// The positions in `entries` of findings that may share a cause.
    groups: Vec<Vec<usize>>,
    filters: [(&'static str, BTreeSet<String>); 4],
    plots: Vec<Plot>,
    feature_maps: Vec<FeatureMap<'a>>,
    damaged: Vec<String>,
}

/// Replaces the folder's page atomically, so a hunt may call this while a browser has it open.
pub fn write(folder: &Folder) -> Result<Written, FolderError> {
    // Or of two processes, the one that read first could write last.
    let _only_writer = folder.lock("report")?;
    let (mut findings, hunts) = (folder.findings()?, folder.hunts()?);
    findings.sound.sort_by_key(entry::rank);
    let mut damaged: Vec<_> = findings.damaged.into_iter().chain(hunts.damaged).collect();
    let loaded: Vec<_> =
        findings.sound.par_iter().map(|finding| Entry::load(folder, finding)).collect();
    let entries: Vec<_> = loaded
        .into_iter()
        .filter_map(|entry| entry.map_err(|error| damaged.push(error)).ok())
        .collect();

    let values = |of: fn(&Entry) -> String| entries.iter().map(of).collect();
    let fresh = entries.iter().filter(|entry| entry::is_fresh(entry.finding)).count();
    let positions: HashMap<_, _> =
        entries.iter().enumerate().map(|(position, it)| (&it.finding.id, position)).collect();
    let in_page = |group: Vec<&Finding>| {
        group.iter().filter_map(|it| positions.get(&it.id).copied()).collect()
    };
    let groups: Vec<Vec<usize>> = related(&findings.sound)
        .into_iter()
        .map(in_page)
        .filter(|it: &Vec<_>| !it.is_empty())
        .collect();
    let fresh_groups =
        groups.iter().filter(|group| entry::is_fresh(entries[group[0]].finding)).count();
    let page = Page {
        style: include_str!("page.css"),
        script: include_str!("page.js"),
        version: env!("CARGO_PKG_VERSION"),
        programs: hunts.sound.iter().map(|hunt| hunt.programs).sum(),
        hunted: plot::duration(hunts.sound.iter().map(|hunt| hunt.seconds).sum()),
        fresh,
        short_list: fresh_groups.min(SHORT_LIST),
        groups,
        entries: &entries,
        filters: [
            ("compiler", values(|entry| entry.finding.compiler.name.clone())),
            ("device", values(|entry| entry.device.into())),
            ("verdict", values(|entry| entry.finding.verdict.to_string())),
            ("status", values(|entry| entry.finding.status.to_string())),
        ],
        plots: plot::plots(&findings.sound, &hunts.sound),
        feature_maps: feature_map::by_compiler(&hunts.sound),
        damaged: damaged.iter().map(ToString::to_string).collect(),
    };
    let path = folder.root().join("report.html");
    let html = render(&page);
    folder.writer()?.write(&path, &html)?;
    Ok(Written { path, findings: entries.len(), damaged })
}

fn render(page: &Page) -> String {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.add_filter("grouped", grouped);
    // The name's extension is what turns escaping on.
    environment
        .render_named_str("page.html", include_str!("page.html"), Serde(page))
        .expect("the template uses only what `Page` has")
}

fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}
