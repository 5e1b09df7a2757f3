//! `findings`.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use hlslsmith_difftest::Blame;
use hlslsmith_triage::report::titles;
use hlslsmith_triage::store::{
    Attachment, Finding, Folder, Mutes, Muting, Status, export, related,
};
use serde_json::{Value, json};

use super::options::{DEFAULT_FOLDER, MuteArg};
use super::output::{Exit, Output, table};
use crate::stderr::{note, warn};

/// Keeps the JSON of a large group from growing with its square.
const MAX_RELATED: usize = 100;
const SHOWN_RELATED: usize = 4;

/// List the findings in a folder, mute some, or export them as tests
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("muting").requires("link"))]
#[command(after_help = "Examples:
  hlslsmith findings findings --json
  hlslsmith findings findings --mute 3fa9c01b2e --link https://github.com/me/bugs/issues/7
  hlslsmith findings findings --mute-all --link https://github.com/me/bugs/issues/8
  hlslsmith findings findings --export offload-test-suite/test/Bugs/hlslsmith")]
pub struct Args {
    /// The findings folder
    #[arg(value_name = "DIR", default_value = DEFAULT_FOLDER)]
    folder: PathBuf,
    /// Write each finding's case to DIR/<id>.test, for the lit of llvm/offload-test-suite
    #[arg(long, value_name = "DIR")]
    export: Option<PathBuf>,
    /// Add these findings, with their variants, to the mute file
    #[arg(long, value_name = "ID", num_args = 1.., value_delimiter = ',', group = "muting")]
    mute: Vec<String>,
    /// Add every finding that is not fixed or muted to the mute file
    #[arg(long, group = "muting")]
    mute_all: bool,
    /// The bug report that is the reason for muting
    #[arg(long, value_name = "URL", requires = "muting")]
    link: Option<String>,
    /// List every finding, and not one row for each group of related ones
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    mutes: MuteArg,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    args.link.iter().try_for_each(|link| mute(&args, link))?;
    let folder = args.mutes.open(&args.folder)?;
    let findings = sound_findings(&folder)?;
    if let Some(target) = &args.export {
        export(&folder, &findings, target)?;
    }
    let (groups, titles) = (related(&findings), titles(&folder, &findings));
    output.text(if args.all {
        table_of(findings.iter().map(|it| vec![it]), &titles)
    } else {
        overview_with(&findings, &titles)
    });
    let group_of: HashMap<_, _> =
        groups.iter().flat_map(|group| group.iter().map(move |it| (&it.id, group))).collect();
    for finding in findings.iter().filter(|_| output.json) {
        let record = record(&folder, finding, &titles[&finding.id], group_of[&finding.id]);
        output.print(&record, "");
    }
    Ok(Exit::Fine)
}

/// A finding for scripts. `group` has it and those that are related to it.
pub fn record(folder: &Folder, finding: &Finding, title: &str, group: &[&Finding]) -> Value {
    let others = group.iter().map(|other| &other.id).filter(|&id| *id != finding.id);
    json!({
        "id": finding.id,
        "title": title,
        "compiler": finding.compiler.name,
        "device": finding.device.as_ref().map(|device| &device.name),
        "verdict": finding.verdict,
        "blame": finding.blame,
        "signature": finding.signature_line(),
        "hits": finding.total_hits(),
        "caveats": finding.caveats,
        "reduced": finding.reduced,
        "test": folder.path(&finding.id, Attachment::Case).to_string_lossy(),
        "change": finding.contrast.as_ref().map(|contrast| contrast.change),
        "other_build": finding.contrast.as_ref().map(|contrast| &contrast.other_build),
        "related": others.take(MAX_RELATED).collect::<Vec<_>>(),
        "variants": finding.variants.len(),
        "component": finding.component(),
        "passes": finding.passes(),
        "stage": finding.stage,
        "status": finding.status,
        "link": finding.link,
    })
}

/// Says on stderr what it wrote.
fn mute(args: &Args, link: &str) -> Result<()> {
    let path = args.mutes.path();
    // What the folder remembers of another file does not count.
    let listed = path.exists().then(|| Mutes::load(path)).transpose()?.unwrap_or_default();
    let folder = Folder::open(&args.folder)?.muted_by(Some(listed));
    let findings = folder.findings()?.sound;
    let named = |id: &String| {
        let finding = findings.iter().find(|finding| finding.goes_by(id));
        finding.with_context(|| {
            format!("there is no sound finding `{id}`; `hlslsmith findings` lists the ids")
        })
    };
    let chosen: Vec<_> = match args.mute_all {
        true => findings
            .iter()
            .filter(|it| !matches!(it.status, Status::Fixed | Status::Muted))
            .collect(),
        false => args.mute.iter().map(named).collect::<Result<_>>()?,
    };
    let mut unreduced = Vec::new();
    for (finding, muting) in chosen.iter().zip(Mutes::add(path, &chosen, link)?) {
        let (id, path) = (&finding.id, path.display());
        match muting {
            Muting::Written(1) => note(format_args!("{id}: wrote 1 entry to {path}")),
            Muting::Written(entries) => {
                note(format_args!("{id}: wrote {entries} entries to {path}"))
            }
            Muting::AlreadyListed => {
                note(format_args!("{id}: {path} already lists it with this link"))
            }
            Muting::Unreduced => unreduced.push(id.as_str()),
        }
    }
    if path.exists() {
        args.mutes.open(&args.folder)?.remember_mutes()?;
    }
    let why = format!(
        "not muted: {}; until a finding is reduced, its entry would hide other bugs. Hunt on in its folder",
        unreduced.join(", ")
    );
    match (unreduced.is_empty(), args.mute_all) {
        (true, _) => {}
        (false, true) => warn(why),
        (false, false) => bail!(why),
    }
    Ok(())
}

/// Names the damaged ones on stderr.
pub fn sound_findings(folder: &Folder) -> Result<Vec<Finding>> {
    let listing = folder.findings_with_sound_cases()?;
    listing.damaged.iter().for_each(|damage| warn(format_args!("skipped a finding: {damage}")));
    Ok(listing.sound)
}

/// One row for each group of related findings, which shows the one that most needs attention.
pub fn overview(folder: &Folder, findings: &[Finding]) -> String {
    overview_with(findings, &titles(folder, findings))
}

fn overview_with(findings: &[Finding], titles: &HashMap<String, String>) -> String {
    let mut groups = related(findings);
    for group in &mut groups {
        group.sort_by_key(|finding| {
            (finding.status > Status::BackAgain, !finding.reduced, finding.trigger.len())
        });
    }
    let hint = if groups.len() < findings.len() {
        "\n`hlslsmith findings --all` lists the related ones too"
    } else {
        ""
    };
    table_of(groups.into_iter(), titles) + hint
}

fn table_of<'a>(
    groups: impl Iterator<Item = Vec<&'a Finding>>,
    titles: &HashMap<String, String>,
) -> String {
    let row = |group: Vec<&Finding>| {
        let (finding, others) = group.split_first().expect("a group has a finding");
        let state = match finding.status {
            Status::New if !finding.reduced => "unreduced".into(),
            status => status.to_string(),
        };
        let blame = match (finding.blame, finding.component()) {
            (Blame::Compiler, Some(component)) => component.to_string(),
            (blame, _) => blame.to_string(),
        };
        let hits: u64 = group.iter().map(|finding| finding.total_hits()).sum();
        let ids: Vec<_> =
            others.iter().take(SHOWN_RELATED).map(|other| other.id.as_str()).collect();
        let more = if others.len() > ids.len() { " ..." } else { "" };
        let related = if ids.is_empty() {
            String::new()
        } else {
            format!(" ({} related: {}{more})", others.len(), ids.join(" "))
        };
        [
            finding.id.clone(),
            state,
            finding.culprit().into(),
            blame,
            hits.to_string(),
            titles[&finding.id].clone() + &related,
        ]
    };
    let heading = ["id", "state", "culprit", "blame", "hits", "title"].map(String::from);
    let rows: Vec<_> = [heading].into_iter().chain(groups.map(row)).collect();
    if rows.len() == 1 { "no findings".into() } else { table(&rows) }
}
