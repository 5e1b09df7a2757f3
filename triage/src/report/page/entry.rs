//! One finding on the page, and its place in the ranking.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::Serialize;

use crate::report::text::{ReportText, clipped};
use crate::store::{Attachment, Finding, Folder, FolderError, Status};
use hlslsmith_difftest::{Blame, DeviceId, Run};

/// The row, and the filter value, for a fault that shows before any device is reached.
const NO_DEVICE: &str = "no device";
/// Keeps a page of unreduced findings small enough to open.
const SHOWN_CHARACTERS: usize = 20_000;

#[derive(Serialize)]
pub struct Entry<'a> {
    pub finding: &'a Finding,
    pub device: &'a str,
    culprit: &'a str,
    headline: String,
    hits: u64,
    source: String,
    source_lines: usize,
    variants: Vec<(usize, String, String)>,
    message: String,
    evidence: &'static str,
    caveats: Vec<&'static str>,
    grid: Grid<'a>,
    commands: String,
    /// The whole `.test` file, unless it is too long.
    test: Option<String>,
    /// Only ever a web address, whatever the record says.
    link: Option<&'a str>,
}

#[derive(Serialize)]
struct Grid<'a> {
    compilers: BTreeSet<&'a str>,
    /// One for each device, of which there are usually more.
    rows: Vec<(String, Vec<Option<&'a Run>>)>,
}

pub fn is_fresh(finding: &Finding) -> bool {
    matches!(finding.status, Status::New | Status::BackAgain)
}

/// Least is first. Code is ordinary if its trigger is short and many programs hit it.
pub fn rank(finding: &Finding) -> impl Ord + use<> {
    (
        !is_fresh(finding),
        finding.is_fix(),
        finding.status != Status::Reported,
        matches!(finding.blame, Blame::Oracle | Blame::Unknown),
        finding.verdict,
        finding.caveats.len(),
        !finding.reduced,
        finding.trigger.len(),
        Reverse(finding.total_hits()),
    )
}

impl<'a> Entry<'a> {
    pub fn load(folder: &Folder, finding: &'a Finding) -> Result<Self, FolderError> {
        let text = ReportText::load(folder, finding)?;
        let path = folder.path(&finding.id, Attachment::Case);
        let path = std::path::absolute(&path).unwrap_or(path);
        Ok(Self {
            finding,
            device: finding.device.as_ref().map_or(NO_DEVICE, |device| &device.name),
            culprit: finding.culprit(),
            headline: clipped(&text.headline(), 200),
            hits: finding.total_hits(),
            source: clipped(text.case.source.trim_end(), SHOWN_CHARACTERS),
            source_lines: text.case.source.lines().count(),
            variants: text
                .variants
                .iter()
                .map(|(number, signature, source)| {
                    (*number, signature.clone(), clipped(source.trim_end(), SHOWN_CHARACTERS))
                })
                .collect(),
            message: clipped(finding.message.trim_end(), SHOWN_CHARACTERS),
            evidence: text.reason(),
            caveats: finding.caveats.iter().map(|caveat| caveat.explanation()).collect(),
            grid: Grid::of(&finding.runs),
            commands: text.commands(&path.to_string_lossy()),
            test: Some(text.test_file).filter(|test| test.len() <= SHOWN_CHARACTERS),
            link: finding
                .link
                .as_deref()
                .filter(|link| link.starts_with("https://") || link.starts_with("http://")),
        })
    }
}

impl<'a> Grid<'a> {
    fn of(runs: &'a [Run]) -> Self {
        let device_of =
            |run: &'a Run| run.device.as_ref().map_or(NO_DEVICE.into(), DeviceId::to_string);
        let devices: BTreeSet<_> = runs.iter().map(device_of).collect();
        let compilers: BTreeSet<_> = runs.iter().map(|run| run.compiler.as_str()).collect();
        let row = |device: String| {
            let cell = |&compiler| {
                runs.iter().find(|&run| run.compiler == compiler && device_of(run) == device)
            };
            (device.clone(), compilers.iter().map(cell).collect())
        };
        Self { rows: devices.into_iter().map(row).collect(), compilers }
    }
}
