//! `file`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use hlslsmith_triage::report::Tracker;
use hlslsmith_triage::report::filing::{Action, DEFAULT_CAP, Filer, GitHub, Options};
use hlslsmith_triage::store::Folder;

use super::options::{DEFAULT_FOLDER, MuteArg, ShaderArgs, ToolchainArgs};
use super::output::{Exit, Output};
use crate::examine::evidence_of;
use crate::stderr::warn;

/// Draft bug reports in DIR/drafts and, with --send, file them on GitHub
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hlslsmith file findings
  hlslsmith file findings 3fa9c01b2e --to llvm/llvm-project --send
  hlslsmith file small.test --compiler clang")]
pub struct Args {
    /// The findings folder, or a reduced .test file, whose draft goes beside it
    #[arg(value_name = "DIR|FILE", default_value = DEFAULT_FOLDER)]
    source: PathBuf,
    /// Only these findings; naming one approves its report
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// The GitHub repository whose issues take the reports [default: draft each for its project]
    #[arg(long, value_name = "OWNER/REPO")]
    to: Option<Tracker>,
    /// The address of the REST API, if not github.com's
    #[arg(long, value_name = "URL", requires = "to")]
    api: Option<String>,
    /// File the reports, with the token in GITHUB_TOKEN
    #[arg(long, requires = "to")]
    send: bool,
    /// The most reports to file
    #[arg(long, value_name = "N", default_value_t = DEFAULT_CAP)]
    max: usize,
    #[command(flatten)]
    mutes: MuteArg,
    #[command(flatten)]
    shader: ShaderArgs,
    #[command(flatten)]
    toolchain: ToolchainArgs,
}

pub fn run(mut args: Args, output: Output) -> Result<Exit> {
    if !args.source.is_file() {
        return file(&args.mutes.open(&args.source)?, args, None, output);
    }
    ensure!(args.ids.is_empty(), "{} is a file, and only a folder has ids", args.source.display());
    let evidence = evidence_of(&args.source, &args.shader.request()?, &args.toolchain.open()?)?;
    let scratch = tempfile::tempdir().context("cannot make a temporary folder; set TMPDIR")?;
    let folder = Folder::open_or_create(scratch.path())?.muted_by(args.mutes.load()?);
    folder.writer()?.save(&evidence.finding, &evidence.attachments)?;
    // To name the file is to approve its report.
    args.ids.push(evidence.finding.id);
    let draft = args.source.with_extension("draft.md");
    file(&folder, args, Some(draft), output)
}

fn file(folder: &Folder, args: Args, draft: Option<PathBuf>, output: Output) -> Result<Exit> {
    let github = GitHub::from_environment(args.api.as_deref())?;
    let github = (github.has_token() || args.api.is_some()).then_some(github);
    if github.is_none() && args.to.is_some() && !args.send {
        warn("GITHUB_TOKEN is not set, so duplicates are not looked for");
    }
    let Args { ids, to, max, send, .. } = args;
    let has_names = !ids.is_empty();
    let options = Options { tracker: to, approved: ids, cap: max, send, draft };
    let mut exit = Exit::Fine;
    let mut outcomes = 0;
    Filer::new(options, github)?.run(folder, &mut |outcome| {
        let is_refused = matches!(outcome.action, Action::Skipped { .. } | Action::Damaged { .. })
            || send && outcome.action == Action::ByHand;
        if has_names && is_refused && !outcome.id.is_empty() {
            exit = Exit::BadInput;
        }
        outcomes += 1;
        output.print(&outcome, &outcome);
    })?;
    if outcomes == 0 {
        output.text("The folder has no findings.");
    }
    Ok(exit)
}
