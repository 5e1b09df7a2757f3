//! `show`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use hlslsmith_triage::report::{Commands, ReportText, in_plain_text, titles};
use hlslsmith_triage::store::related;
use serde_json::json;

use super::findings::record;
use super::options::MuteArg;
use super::output::{Exit, Output};

/// Print one finding: its shader, what goes wrong and where, and commands that show it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hlslsmith show findings 3fa9c01b2e")]
pub struct Args {
    /// The findings folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The finding, as `findings` lists it
    id: String,
    #[command(flatten)]
    mutes: MuteArg,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let (folder, id) = (args.mutes.open(&args.folder)?, &args.id);
    let findings = folder.findings()?.sound;
    let finding = findings.iter().find(|finding| finding.goes_by(id)).with_context(|| {
        format!("there is no sound finding `{id}`; `hlslsmith findings` lists the ids")
    })?;
    let text = ReportText::load(&folder, finding)?;
    let title = &titles(&folder, &findings)[&finding.id];
    let group = related(&findings).into_iter().find(|it| it.iter().any(|it| it.id == finding.id));
    let (group, files) = (group.unwrap_or_default(), folder.files(finding));

    let mut record = record(&folder, finding, title, &group);
    record["source"] = json!(text.case.source);
    record["message"] = json!(finding.message);
    record["commands"] = json!(Commands::of(&text).in_one(usize::MAX));
    record["files"] = files.iter().map(|path| path.to_string_lossy()).collect();

    let mut lines = vec![title.clone(), String::new()];
    let (status, hits) = (finding.status, finding.total_hits());
    let reduced = if finding.reduced { "" } else { ", not reduced" };
    lines.push(format!("{}: {status}{reduced}, hits: {hits}", finding.id));
    lines.push(format!("signature: {}", finding.signature_line()));
    lines.extend(finding.link.iter().map(|link| format!("report: {link}")));
    let others = Vec::from_iter(group.iter().map(|it| &*it.id).filter(|id| *id != finding.id));
    lines.extend((!others.is_empty()).then(|| format!("related: {}", others.join(" "))));
    lines.push(format!("\n{}\n\n== Files\n", in_plain_text(&text)));
    lines.extend(files.iter().map(|path| path.display().to_string()));
    // A shader or a compiler's message must not steer the terminal.
    let is_unsafe = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
    output.print(&record, lines.join("\n").replace("\r\n", "\n").replace(is_unsafe, "\u{fffd}"));
    Ok(Exit::Fine)
}
