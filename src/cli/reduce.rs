//! `reduce`.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use hlslsmith_difftest::passes;
use serde_json::json;

use super::options::{Jobs, ShaderArgs, ToolchainArgs};
use super::output::{Exit, Output};
use crate::reduce::{Reduced, reduce_file, twin_path};

/// Find the smallest case that fails in the same way
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hlslsmith reduce --compiler clang crash.hlsl -o small.test")]
pub struct Args {
    /// A .test or .hlsl file. Of several faults, the most serious is kept
    file: PathBuf,
    /// Where to write the result. A twin that passes goes beside it, as OUT.twin.test
    #[arg(long, short, value_name = "OUT.test")]
    out: PathBuf,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    shader: ShaderArgs,
    #[command(flatten)]
    toolchain: ToolchainArgs,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let started = Instant::now();
    let Reduced { source, run, signature, compiles, devices, passes, twin } = reduce_file(
        &args.file,
        &args.out,
        &args.shader.request()?,
        &args.toolchain.options()?,
        &args.jobs.pool()?,
    )?;
    let stage = passes::describe(run.verdict, run.component, &passes);
    let seconds = started.elapsed().as_secs_f64();
    let mut text = format!("{}\n\n{signature}\n", source.trim());
    if !devices.is_empty() {
        text += &format!("fails on: {}\n", devices.join(", "));
    }
    text.extend(stage.iter().map(|stage| format!("stage: {stage}\n")));
    text.extend(twin.iter().map(|twin| format!("{}: {twin}\n", twin_path(&args.out).display())));
    text += &format!("wrote {} after {compiles} compiles in {seconds:.1} s", args.out.display());
    let record = json!({
        "verdict": run.verdict, "signature": signature, "compiles": compiles, "seconds": seconds,
        "compiler": run.compiler, "blame": run.blame, "devices": devices, "twin": twin,
        "component": run.component, "passes": passes, "stage": stage,
    });
    output.print(&record, text);
    Ok(Exit::Fine)
}
