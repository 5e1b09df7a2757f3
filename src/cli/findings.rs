//! `findings`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hlslsmith_triage::store::{Attachment, Finding, Folder, Mutes, Status, export};
use serde_json::json;

use super::options::DEFAULT_FOLDER;
use super::output::{Exit, Output, table};
use crate::stderr::warn;

/// List the findings in a folder, mute one, or export them as tests
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hlslsmith findings findings --json
  hlslsmith findings findings --mute 3fa9c01b2e --link https://github.com/me/bugs/issues/7
  hlslsmith findings findings --export offload-test-suite/test/Bugs/hlslsmith")]
pub struct Args {
    /// The findings folder
    #[arg(value_name = "DIR", default_value = DEFAULT_FOLDER)]
    folder: PathBuf,
    /// Write each finding's case to DIR/<id>.test, for the lit of llvm/offload-test-suite
    #[arg(long, value_name = "DIR")]
    export: Option<PathBuf>,
    /// Add this finding to the mute file
    #[arg(long, value_name = "ID", requires = "link")]
    mute: Option<String>,
    /// The bug report that is the reason for --mute
    #[arg(long, value_name = "URL", requires = "mute")]
    link: Option<String>,
    #[command(flatten)]
    mutes: MuteArg,
}

#[derive(clap::Args)]
pub struct MuteArg {
    /// The list of known bugs [default: ./hlslsmith-mutes.toml, if it exists]
    #[arg(long, value_name = "FILE")]
    mutes: Option<PathBuf>,
}

impl MuteArg {
    pub fn load(&self) -> Result<Option<Mutes>> {
        Ok(match &self.mutes {
            Some(path) => Some(Mutes::load(path)?),
            None => Mutes::load_default()?,
        })
    }

    pub fn open(&self, folder: &Path) -> Result<Folder> {
        Ok(Folder::open(folder)?.muted_by(self.load()?))
    }

    fn path(&self) -> &Path {
        self.mutes.as_deref().unwrap_or(Path::new(Mutes::DEFAULT_PATH))
    }
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    if let (Some(id), Some(link)) = (&args.mute, &args.link) {
        let findings = Folder::open(&args.folder)?.findings()?.sound;
        let finding = findings.iter().find(|finding| finding.goes_by(id)).with_context(|| {
            format!("there is no sound finding `{id}`; `hlslsmith findings` lists the ids")
        })?;
        Mutes::add(args.mutes.path(), finding, link)?;
        args.mutes.open(&args.folder)?.remember_mutes()?;
    }
    let folder = args.mutes.open(&args.folder)?;
    let findings = sound_findings(&folder)?;
    if let Some(target) = &args.export {
        export(&folder, &findings, target)?;
    }
    output.text(overview(&findings));
    for finding in findings.iter().filter(|_| output.json) {
        let record = json!({
            "id": finding.id,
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
            "component": finding.component,
            "passes": finding.passes,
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
    let listing = folder.findings_with_sound_cases()?;
    listing.damaged.iter().for_each(|damage| warn(format_args!("skipped a finding: {damage}")));
    Ok(listing.sound)
}

pub fn overview(findings: &[Finding]) -> String {
    if findings.is_empty() {
        return "no findings".into();
    }
    let row = |finding: &Finding| {
        let state = match finding.status {
            Status::New if !finding.reduced => "unreduced".into(),
            status => status.to_string(),
        };
        [
            finding.id.clone(),
            state,
            finding.blame.to_string(),
            finding.total_hits().to_string(),
            finding.signature_line(),
        ]
    };
    let heading = ["id", "state", "blame", "hits", "signature"].map(String::from);
    table(&[heading].into_iter().chain(findings.iter().map(row)).collect::<Vec<_>>())
}
