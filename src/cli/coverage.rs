//! `coverage`.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use hlslsmith_harness::coverage::{Counts, Summary};
use hlslsmith_triage::store::{Coverage, Folder};
use serde::Serialize;

use super::options::DEFAULT_FOLDER;
use super::output::{Exit, Output, print_line};
use crate::stderr::warn;

/// Of components in each list, and of functions in each component, without `--all`.
const MOST_COMPONENTS: usize = 20;
const MOST_FUNCTIONS: usize = 5;

/// Show what a folder's hunts have executed of each compiler, and which of its HLSL functions they never have
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hlslsmith coverage findings")]
pub struct Args {
    /// A findings folder
    #[arg(value_name = "DIR", default_value = DEFAULT_FOLDER)]
    folder: PathBuf,
    /// List every component and function, as --json does, and not only the largest
    #[arg(long)]
    all: bool,
}

#[derive(Serialize)]
struct Record<'a> {
    compiler: &'a str,
    configurations: &'a [&'a str],
    version: &'a str,
    /// `None` for the compiler as a whole.
    component: Option<&'a str>,
    #[serde(flatten)]
    counts: Counts,
    never_reached: Vec<&'a String>,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let mut builds = Coverage::all_in(&Folder::open(&args.folder)?)?;
    builds.damaged.iter().for_each(|damage| warn(format_args!("skipped a build: {damage}")));
    ensure!(
        !builds.sound.is_empty(),
        "no hunt in {} has measured coverage; `hlslsmith doctor` says which compilers can be covered",
        args.folder.display()
    );
    // Of a compiler that was rebuilt, only the latest build.
    let mut shown = BTreeSet::new();
    builds.sound.retain(|build| {
        let is_latest = shown.is_disjoint(&build.compilers);
        shown.extend(build.compilers.iter().cloned());
        is_latest
    });
    builds.sound.sort_by(|a, b| a.compilers.cmp(&b.compilers));
    for Coverage { compilers, version, summary, .. } in &builds.sound {
        let configurations = &Vec::from_iter(compilers.iter().map(String::as_str))[..];
        if !output.json {
            print_line(format_args!(
                "{} {version}\n{}",
                configurations.join(", "),
                table(summary, args.all)
            ));
            continue;
        }
        let components =
            summary.components.iter().map(|(name, counts)| (Some(name.as_str()), counts));
        for (component, &counts) in [(None, &summary.total)].into_iter().chain(components) {
            let never_reached = match component {
                Some(name) => summary.never_reached.get(name).into_iter().flatten().collect(),
                None => summary.never_reached.values().flatten().collect(),
            };
            let compiler = configurations.first().unwrap_or(&"");
            output.print(
                &Record { compiler, configurations, version, component, counts, never_reached },
                "",
            );
        }
    }
    Ok(Exit::Fine)
}

fn table(summary: &Summary, all: bool) -> String {
    let (most_components, most_functions) =
        if all { (usize::MAX, usize::MAX) } else { (MOST_COMPONENTS, MOST_FUNCTIONS) };
    let row = |name: &str, it: &Counts| {
        let share = 100 * it.blocks_reached / it.blocks.max(1);
        format!(
            "  {:>7} of {:<7} {:>7} of {:<7} {share:>3}%  {name}\n",
            it.functions_reached, it.functions, it.blocks_reached, it.blocks
        )
    };
    let rest = |count: usize, most: usize, what: &str| match count.checked_sub(most) {
        Some(more @ 1..) => format!("and {more} more {what} (--all lists them)\n"),
        _ => String::new(),
    };
    let mut text =
        format!("  {:^18} {:^18}\n{}", "functions", "blocks", row("in all", &summary.total));
    let mut components: Vec<_> = summary.components.iter().collect();
    components.sort_by_key(|(_, counts)| Reverse(counts.blocks_reached));
    text.extend(components.iter().take(most_components).map(|(name, counts)| row(name, counts)));
    text += &rest(components.len(), most_components, "components");
    let mut never: Vec<_> = summary.never_reached.iter().collect();
    never.sort_by_key(|(_, functions)| Reverse(functions.len()));
    text += "\nHLSL-related functions that were never reached:\n";
    for (component, functions) in never.iter().take(most_components) {
        let names = functions.iter().take(most_functions);
        let names: Vec<_> =
            names.map(|name| name.trim_start_matches(&format!("{component}::"))).collect();
        let more = if functions.len() > most_functions { ", ..." } else { "" };
        text += &format!("  {:>4} in {component}: {}{more}\n", functions.len(), names.join(", "));
    }
    text + &rest(never.len(), most_components, "components")
}
