//! `check`.

use std::path::PathBuf;

use anyhow::Result;
use hlslsmith_difftest::{Blame, Verdict};

use super::options::{Jobs, ShaderArgs, ToolchainArgs};
use super::output::{Exit, Output, table};
use crate::check::{Record, Row, check};

/// Run .test and .hlsl files on every compiler and device, and validate .spv files
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hlslsmith check --compiler clang --device lavapipe my.test")]
pub struct Args {
    /// Files, or folders to search
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// For `git bisect run`: exit with 125 where it cannot be told whether the files pass
    #[arg(long)]
    bisect: bool,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    shader: ShaderArgs,
    #[command(flatten)]
    toolchain: ToolchainArgs,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let mut status = Exit::Fine;
    let mut show = |record: Record| {
        status = status.max(exit(&record, args.bisect));
        output.print(&record, text(&record));
    };
    let mut checked = || {
        let (request, options) = (args.shader.request()?, args.toolchain.options()?);
        check(&args.files, &request, &options, &args.jobs.pool()?, &mut show)
    };
    match checked() {
        Err(error) if args.bisect => {
            eprintln!("cannot tell: {error:#}");
            Ok(Exit::CannotTell)
        }
        checked => checked.map(|()| status),
    }
}

fn exit(record: &Record, bisect: bool) -> Exit {
    let any = |test: fn(Verdict) -> bool| record.runs.iter().any(|row| test(row.verdict));
    let passes = |row: &Row| row.verdict == Verdict::Ok || row.validated && row.is_compile_only;
    match (record.error.is_some(), bisect) {
        (true, true) => Exit::CannotTell,
        (true, false) => Exit::BadInput,
        _ if any(Verdict::is_fault) => Exit::Fault,
        (_, true) if !record.runs.iter().any(passes) => Exit::CannotTell,
        _ => Exit::Fine,
    }
}

fn text(record: &Record) -> String {
    let cells = |row: &Row| {
        let name = |name: &Option<String>| name.clone().unwrap_or_else(|| "-".into());
        let blame = match (row.blame, row.component) {
            (Some(Blame::Compiler), Some(component)) => format!("blame: compiler, {component}; "),
            (Some(blame), _) => format!("blame: {blame}; "),
            (None, _) => String::new(),
        };
        let xfail = row
            .xfail
            .as_ref()
            .map(|condition| format!(" (XFAIL: {condition})"))
            .unwrap_or_default();
        let message = row.message.lines().next().unwrap_or_default();
        let verdict = match row.verdict {
            Verdict::Unsupported if row.validated && row.is_compile_only => "validated".into(),
            verdict => verdict.to_string(),
        };
        [
            format!("  {}", name(&row.compiler)),
            name(&row.device.as_ref().map(ToString::to_string)),
            format!("{verdict}{xfail}"),
            blame + message,
        ]
    };
    let mut lines = vec![record.file.clone()];
    lines.extend(record.error.iter().map(|error| format!("  error: {error}")));
    lines.extend(record.notes.iter().map(|note| format!("  note: {note}")));
    let shaders: Vec<_> = record.runs.chunk_by(|a, b| a.case == b.case).collect();
    for rows in &shaders {
        if let Row { entry, profile: Some(profile), is_compile_only, .. } = &rows[0]
            && (shaders.len() > 1 || *is_compile_only)
        {
            let entry = entry.iter().map(|name| format!(" -E {name}"));
            lines.push(format!("  -T {profile}{}", entry.collect::<String>()));
        }
        lines.push(table(&rows.iter().map(cells).collect::<Vec<_>>()));
    }
    lines.join("\n")
}
