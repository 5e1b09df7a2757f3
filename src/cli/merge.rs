//! `merge`.

use std::path::PathBuf;

use anyhow::Result;
use hlslsmith_triage::report::page;
use hlslsmith_triage::store::{Folder, Merged, merge};
use serde_json::json;

use super::options::MuteArg;
use super::output::{Exit, Output};
use crate::stderr::warn;

/// Join findings folders. The same bug becomes one finding, and merging again changes nothing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hlslsmith merge shard-1 shard-2 --out findings")]
pub struct Args {
    /// The findings folders to take from; they are not changed
    #[arg(required = true, value_name = "DIR")]
    sources: Vec<PathBuf>,
    /// The folder to merge into, which may hold findings already
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    mutes: MuteArg,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let sources =
        args.sources.iter().map(|path| Folder::open(path)).collect::<Result<Vec<_>, _>>()?;
    let mutes = args.mutes.load()?;
    let target = Folder::open_or_create(&args.out)?;
    for source in sources {
        let Merged { added, joined, damaged } = merge(&target, &source)?;
        damaged.iter().for_each(|damage| warn(format_args!("skipped: {damage}")));
        let name = source.root().to_string_lossy();
        let record = json!({ "source": name, "added": added, "joined": joined });
        output.print(
            &record,
            format_args!("{name}: {added} added, {joined} joined to known findings"),
        );
    }
    page::write(&target.muted_by(mutes))?;
    Ok(Exit::Fine)
}
