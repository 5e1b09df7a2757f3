//! `file`.

use std::path::PathBuf;

use hlslsmith_triage::report::Tracker;
use hlslsmith_triage::report::filing::{Action, DEFAULT_CAP, Filer, GitHub, Options};

use super::options::{DEFAULT_FOLDER, MuteArg};
use super::output::{Exit, Output};
use crate::stderr::warn;

/// Draft bug reports in DIR/drafts and, with --send, file them on GitHub
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hlslsmith file findings --to llvm/llvm-project")]
pub struct Args {
    /// The findings folder
    #[arg(default_value = DEFAULT_FOLDER)]
    dir: PathBuf,
    /// Only these findings; naming one approves its report
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// The GitHub repository whose issues take the reports
    #[arg(long, value_name = "OWNER/REPO")]
    to: Tracker,
    /// The address of the REST API, if not github.com's
    #[arg(long, value_name = "URL")]
    api: Option<String>,
    /// File the reports, with the token in GITHUB_TOKEN
    #[arg(long)]
    send: bool,
    /// The most reports to file
    #[arg(long, value_name = "N", default_value_t = DEFAULT_CAP)]
    max: usize,
    #[command(flatten)]
    mutes: MuteArg,
}

pub fn run(args: Args, output: Output) -> anyhow::Result<Exit> {
    let folder = args.mutes.open(&args.dir)?;
    let github = GitHub::from_environment(args.api.as_deref())?;
    let github = (github.has_token() || args.api.is_some()).then_some(github);
    if github.is_none() && !args.send {
        warn("GITHUB_TOKEN is not set, so duplicates are not looked for");
    }
    let has_names = !args.ids.is_empty();
    let options = Options { tracker: args.to, approved: args.ids, cap: args.max, send: args.send };
    let mut exit = Exit::Fine;
    let mut outcomes = 0;
    Filer::new(options, github)?.run(&folder, &mut |outcome| {
        let is_refused = matches!(outcome.action, Action::Skipped { .. } | Action::Damaged { .. });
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
