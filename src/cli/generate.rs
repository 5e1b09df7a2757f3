//! `gen`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use hlslsmith_triage::store::ProgramSizes;
use serde_json::json;

use super::options::{FocusArgs, ProfileArg};
use super::output::{Exit, Output};
use crate::stream::Stream;

/// Write generated programs as .test files with expected values
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  hlslsmith gen --seed 1 --profile matrix_ops --count 100 --out cases"
)]
pub struct Args {
    /// With the version of hlslsmith and the other options, names the program on any machine
    #[arg(long, value_name = "N")]
    seed: u64,
    #[command(flatten)]
    profile: ProfileArg,
    #[command(flatten)]
    focus: FocusArgs,
    /// Write this many, for consecutive seeds
    #[arg(long, value_name = "K", default_value_t = 1, requires = "out")]
    count: u64,
    /// Write DIR/<seed>.test and not to stdout
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Read `focus` and `without` from this file in place of ./hlslsmith.toml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let focus = args.focus.read(args.profile.profile, args.config.as_deref())?;
    let stream = Stream::generated(args.profile.profile).with_focus(focus);
    let Some(folder) = args.out else {
        let test = stream.first_defined(args.seed).0.test.case.to_test_file();
        output.print(&json!({ "seed": args.seed, "test": test }), test.trim_end());
        return Ok(Exit::Fine);
    };
    let unwritable = || format!("cannot write to {}; choose another --out", folder.display());
    fs::create_dir_all(&folder).with_context(unwritable)?;
    let (mut total, mut dropped) = (ProgramSizes::default(), 0);
    for seed in (0..args.count).map(|index| args.seed.wrapping_add(index)) {
        let (prepared, attempts_dropped) = stream.first_defined(seed);
        let path = folder.join(format!("{seed}.test"));
        fs::write(&path, prepared.test.case.to_test_file()).with_context(unwritable)?;
        output.print(&json!({ "seed": seed, "file": path.to_string_lossy() }), path.display());
        total += prepared.measures;
        dropped += attempts_dropped;
    }
    // Only programs that can be run are measured.
    let reached = (total.statements > 0).then(|| {
        let share = 100.0 * total.statements_reached as f64 / total.statements as f64;
        format!(", {share:.1}% of statements reached")
    });
    let reached = reached.unwrap_or_default();
    eprintln!("{} written{reached}, {dropped} dropped as undefined", args.count);
    Ok(Exit::Fine)
}
