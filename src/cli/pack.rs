//! `pack`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;

use super::options::{FocusArgs, Jobs, ProfileArg, ToolchainArgs};
use super::output::{Exit, Output};
use crate::pack::packer::{Contents, Packed, pack};
use crate::stream::Stream;

const DEFAULT_PROGRAMS: u64 = 1000;

/// Compile programs into one file, which `replay` runs on a machine that has no compilers
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  hlslsmith pack --programs 3000 --steer findings --out night.pack"
)]
#[command(mut_arg("devices", |devices| devices.hide(true)))]
pub struct Args {
    /// Cases to pack, as .test or .hlsl files; folders are searched
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The pack to write
    #[arg(long, short, value_name = "FILE")]
    out: PathBuf,
    /// Generate this many programs [default: 1000, or none if files are given]
    #[arg(long, value_name = "N")]
    programs: Option<u64>,
    /// Generate programs for this long, such as 90s or 10m
    #[arg(long = "for", value_name = "TIME", value_parser = humantime::parse_duration)]
    duration: Option<Duration>,
    /// The seed of the first program [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    profile: ProfileArg,
    #[command(flatten)]
    focus: FocusArgs,
    /// Avoid the compilers' bugs that this findings folder knows, so that more programs give a module
    #[arg(long, value_name = "DIR")]
    steer: Option<PathBuf>,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    toolchain: ToolchainArgs,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let started = Instant::now();
    let seed = args.seed.unwrap_or_else(|| rand::random::<u32>().into());
    let programs = args.programs.unwrap_or(match args.duration {
        Some(_) => u64::MAX,
        None if args.files.is_empty() => DEFAULT_PROGRAMS,
        None => 0,
    });
    let focus = args.focus.read(args.profile.profile, args.toolchain.config.as_deref())?;
    let contents = Contents {
        files: args.files,
        stream: Stream::generated(args.profile.profile).with_focus(focus),
        steer: args.steer,
        deadline: args.duration.map(|limit| started + limit),
        seed,
        programs,
    };
    let Packed { cases, modules, bytes } =
        pack(&contents, &args.out, args.toolchain.options()?, args.jobs.pool()?)?;
    let total: u64 = modules.values().sum();
    let shares: Vec<_> =
        modules.iter().map(|(name, count)| format!("{count} from {name}")).collect();
    output.print(
        &json!({
            "file": args.out.to_string_lossy(), "cases": cases, "modules": total, "compilers": modules,
            "bytes": bytes, "seed": seed, "seconds": started.elapsed().as_secs_f64(),
        }),
        format_args!(
            "{}: {total} modules of {cases} cases ({}), {:.1} MB",
            args.out.display(), shares.join(", "), bytes as f64 / 1e6
        ),
    );
    Ok(Exit::Fine)
}
