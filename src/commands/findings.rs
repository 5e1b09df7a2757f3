//! `findings`.

use std::path::PathBuf;

use anyhow::Result;
use hlslsmith_triage::findings::{Attachment, Finding, Folder};
use serde_json::json;

use crate::output::{Exit, Output, table, warn};

/// List the findings in a folder
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hlslsmith findings findings --json")]
pub struct Args {
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let folder = Folder::open(&args.folder)?;
    let findings = sound_findings(&folder)?;
    output.text(overview(&findings));
    for finding in findings.iter().filter(|_| output.json) {
        let record = json!({
            "id": finding.id,
            "compiler": finding.compiler.name,
            "device": finding.device.as_ref().map(|device| &device.name),
            "verdict": finding.verdict,
            "blame": finding.blame,
            "signature": finding.signature(),
            "hits": finding.total_hits(),
            "caveats": finding.caveats,
            "reduced": finding.reduced,
            "test": folder.path(&finding.id, Attachment::Case).to_string_lossy(),
            "change": finding.contrast.as_ref().map(|contrast| contrast.change),
            "other_build": finding.contrast.as_ref().map(|contrast| &contrast.other_build),
            "stage": finding.stage,
            "status": finding.status,
            "link": finding.link,
        });
        output.print(&record, "");
    }
    Ok(Exit::Fine)
}

/// Names the damaged ones on stderr.
pub fn sound_findings(folder: &Folder) -> Result<Vec<Finding>> {
    let listing = folder.findings()?;
    listing.damaged.iter().for_each(|damage| warn(format_args!("skipped a finding: {damage}")));
    Ok(listing.sound)
}

pub fn overview(findings: &[Finding]) -> String {
    if findings.is_empty() {
        return "no findings".into();
    }
    let row = |finding: &Finding| {
        let state = if finding.reduced { finding.status.to_string() } else { "unreduced".into() };
        [
            finding.id.clone(),
            state,
            finding.blame.to_string(),
            finding.total_hits().to_string(),
            finding.signature(),
        ]
    };
    let heading = ["id", "state", "blame", "hits", "signature"].map(String::from);
    table(&[heading].into_iter().chain(findings.iter().map(row)).collect::<Vec<_>>())
}
