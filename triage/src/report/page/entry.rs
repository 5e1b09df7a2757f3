//! One finding on the page, with all that a reader needs who has the page and not the folder.

use std::collections::{BTreeMap, BTreeSet};

use hlslsmith_difftest::{DeviceId, Run, Verdict};
use hlslsmith_hlsl::case::{Case, Resource, ResourceKind};
use serde::Serialize;

use super::files::{Detail, File, SHOWN_CHARACTERS, draft_of, files};
use super::overview::component_name;
use crate::report::commands::Commands;
use crate::report::draft::{self, Part};
use crate::report::text::{ReportText, clipped};
use crate::store::{Finding, Folder};

/// The row, and the filter value, for a fault that shows before any device is reached.
const NO_DEVICE: &str = "no device";
const SHOWN_VALUES: usize = 64;

#[derive(Serialize)]
pub struct Entry<'a> {
    pub finding: &'a Finding,
    pub is_news: bool,
    /// Its value for each filter.
    pub facets: BTreeMap<&'static str, String>,
    detail: Detail,
    title: &'a str,
    /// What a search looks in.
    words: String,
    hits: u64,
    source: String,
    source_lines: usize,
    inputs: Vec<Input>,
    variants: Vec<(usize, String, String)>,
    message: String,
    stack: &'a [String],
    excerpts: Vec<Part>,
    evidence: &'static str,
    caveats: Vec<&'static str>,
    grid: Grid<'a>,
    commands: String,
    run_commands: Option<String>,
    files: Vec<File>,
    draft: Option<String>,
    /// The id under which `drafts/` has one.
    draft_file: Option<&'a String>,
    /// Only ever a web address, whatever the record says.
    link: Option<&'a str>,
}

/// A buffer before the dispatch.
#[derive(Serialize)]
struct Input {
    name: String,
    kind: ResourceKind,
    format: String,
    values: String,
}

#[derive(Serialize)]
struct Grid<'a> {
    compilers: BTreeSet<&'a str>,
    /// One for each device, of which there are usually more.
    rows: Vec<(String, Vec<Option<Verdict>>)>,
}

impl<'a> Entry<'a> {
    pub fn of(
        folder: &Folder,
        text: &ReportText<'a>,
        title: &'a str,
        is_news: bool,
        detail: Detail,
    ) -> Self {
        let finding = text.finding;
        let shown = |text: &str| clipped(text.trim_matches('\n'), SHOWN_CHARACTERS);
        let facets = facets(finding, is_news);
        let (complaint, commands) = (draft::complaint(text), Commands::of(text));
        let (draft_file, draft) = draft_of(folder, text, title, detail);
        let mut excerpts = match detail {
            Detail::Brief => Vec::new(),
            Detail::Full => draft::excerpts(text, &complaint),
        };
        // What a tracker folds away is among the files.
        excerpts.retain(|part| !matches!(part, Part::Folded { .. }));
        Self {
            finding,
            is_news,
            words: words(text, title, &facets),
            facets,
            detail,
            title,
            hits: finding.total_hits(),
            source: shown(&text.case.source),
            source_lines: text.case.source.trim().lines().count(),
            inputs: inputs(finding, &text.case),
            variants: text
                .variants
                .iter()
                .map(|(number, signature, source)| (*number, signature.clone(), shown(source)))
                .collect(),
            message: shown(&complaint),
            stack: if draft::died(finding) { &finding.stack } else { &[] },
            excerpts,
            evidence: text.reason(),
            caveats: finding.caveats.iter().map(|caveat| caveat.explanation()).collect(),
            grid: Grid::of(&finding.runs),
            commands: commands.in_one(SHOWN_CHARACTERS),
            run_commands: commands.run,
            files: files(folder, finding, detail),
            draft,
            draft_file,
            link: finding
                .link
                .as_deref()
                .filter(|link| link.starts_with("https://") || link.starts_with("http://")),
        }
    }
}

fn facets(finding: &Finding, is_news: bool) -> BTreeMap<&'static str, String> {
    BTreeMap::from([
        ("culprit", finding.culprit().into()),
        ("component", component_name(finding.component())),
        ("verdict", finding.verdict.to_string()),
        ("status", finding.status.to_string()),
        ("found", if is_news { "latest" } else { "earlier" }.into()),
        ("compiler", finding.compiler.name.clone()),
        ("device", finding.device.as_ref().map_or(NO_DEVICE, |device| &device.name).into()),
    ])
}

/// Each once, in lower case. A search term has no space in it, so their order does not matter.
fn words(text: &ReportText, title: &str, facets: &BTreeMap<&str, String>) -> String {
    let Finding { id, also_known_as, message, stage, stack, trigger, .. } = text.finding;
    let programs = text.variants.iter().map(|(.., source)| source).chain([&text.case.source]);
    let texts = [id, message, &facets["culprit"], &facets["component"], &facets["verdict"]]
        .into_iter()
        .chain(also_known_as)
        .chain(stage)
        .chain(stack)
        .chain(trigger)
        .chain(text.finding.passes())
        .chain(programs)
        .map(String::as_str)
        .chain([title]);
    let texts: Vec<_> = texts.map(|text| clipped(text, SHOWN_CHARACTERS).to_lowercase()).collect();
    let words: BTreeSet<_> = texts.iter().flat_map(|text| text.split_whitespace()).collect();
    Vec::from_iter(words).join(" ")
}

fn inputs(finding: &Finding, case: &Case) -> Vec<Input> {
    let of_resource = |Resource { kind, buffer, .. }: &Resource| {
        let input = |(index, bytes): (usize, &Vec<u8>)| {
            let values = buffer.format.values(bytes).take(SHOWN_VALUES);
            let mut values: Vec<_> = values.map(|bits| buffer.format.text(bits)).collect();
            let count = bytes.len() / buffer.format.size();
            values.extend((count > SHOWN_VALUES).then(|| format!("… ({count} in all)")));
            let subscript = if buffer.data.len() > 1 { format!("[{index}]") } else { "".into() };
            Input {
                name: format!("{}{subscript}", buffer.name),
                kind: *kind,
                format: buffer.format.to_string(),
                values: values.join(", "),
            }
        };
        buffer.data.iter().take(SHOWN_VALUES).enumerate().map(input).collect::<Vec<_>>()
    };
    let resources = case.pipeline.resources.iter().filter(|_| finding.verdict.needs_execution());
    resources.flat_map(of_resource).collect()
}

impl<'a> Grid<'a> {
    fn of(runs: &'a [Run]) -> Self {
        let devices: BTreeSet<_> = runs.iter().map(|run| &run.device).collect();
        let compilers: BTreeSet<_> = runs.iter().map(|run| run.compiler.as_str()).collect();
        let row = |device: &Option<DeviceId>| {
            let cell = |&compiler| {
                let run = runs.iter().find(|run| run.compiler == compiler && run.device == *device);
                run.map(|run| run.verdict)
            };
            let name = device.as_ref().map_or(NO_DEVICE.into(), DeviceId::to_string);
            (name, compilers.iter().map(cell).collect())
        };
        Self { rows: devices.into_iter().map(row).collect(), compilers }
    }
}
