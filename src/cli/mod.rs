//! The command line: one file for each command.

mod bench;
mod check;
mod comparison;
mod coverage;
mod doctor;
mod eval;
mod features;
mod file;
mod findings;
mod generate;
mod hunt;
mod merge;
mod options;
mod output;
mod pack;
mod recheck;
mod reduce;
mod replay;
mod report;
mod show;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use hlslsmith_harness::process;

use self::output::{Exit, Output};
use crate::stderr::note;

/// What a shell reports for a program that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

/// A differential fuzzer for HLSL compilers
#[derive(Parser)]
#[command(name = "hlslsmith", version)]
#[command(after_help = "Example:\n  hlslsmith setup && hlslsmith hunt --for 10m")]
struct Cli {
    /// Print one JSON object per line on stdout
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Install the default compilers and software devices into your cache folder
    #[command(after_help = "Example:\n  HLSLSMITH_CACHE=/scratch/hlslsmith hlslsmith setup")]
    Setup {
        /// Only these parts. `dxc-release`, Microsoft's current DXC, is installed only when named
        #[arg(value_name = "PART")]
        parts: Vec<String>,
    },
    Doctor(doctor::Args),
    Hunt(hunt::Args),
    #[command(name = "gen")]
    Generate(generate::Args),
    Eval(eval::Args),
    Check(check::Args),
    Reduce(reduce::Args),
    Findings(findings::Args),
    Show(show::Args),
    Features(features::Args),
    Coverage(coverage::Args),
    Report(report::Args),
    File(file::Args),
    Recheck(recheck::Args),
    Merge(merge::Args),
    Pack(pack::Args),
    Replay(replay::Args),
    Bench(bench::Args),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(hlslsmith completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
    #[command(hide = true)]
    Worker {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<std::ffi::OsString>,
    },
}

pub fn main() -> ExitCode {
    let words = options::respelt(std::env::args_os().collect());
    let Cli { json, command } = match Cli::try_parse_from(&words) {
        // To `git bisect run`, the usual status would mark the commit as bad.
        Err(error) if error.use_stderr() && words.iter().any(|word| word == "--bisect") => {
            note(format_args!("{}", error.render()));
            return Exit::CannotTell.into();
        }
        parsed => parsed.unwrap_or_else(|error| error.exit()),
    };
    let output = Output { json };
    match run(command, output).and_then(|exit| output.finish().map(|()| exit)) {
        Ok(exit) => exit.into(),
        Err(_) if process::interrupted() => INTERRUPTED.into(),
        Err(error) => {
            note(format_args!("error: {error:#}"));
            Exit::BadInput.into()
        }
    }
}

fn run(command: Command, output: Output) -> Result<Exit> {
    match command {
        Command::Setup { parts } => Ok(hlslsmith_harness::setup(&parts).map(|()| Exit::Fine)?),
        Command::Doctor(args) => doctor::run(args, output),
        Command::Hunt(args) => hunt::run(args, output),
        Command::Generate(args) => generate::run(args, output),
        Command::Eval(args) => eval::run(args, output),
        Command::Check(args) => check::run(args, output),
        Command::Reduce(args) => reduce::run(args, output),
        Command::Findings(args) => findings::run(args, output),
        Command::Show(args) => show::run(args, output),
        Command::Features(args) => features::run(args, output),
        Command::Coverage(args) => coverage::run(args, output),
        Command::Report(args) => report::run(args, output),
        Command::File(args) => file::run(args, output),
        Command::Recheck(args) => recheck::run(args, output),
        Command::Merge(args) => merge::run(args, output),
        Command::Pack(args) => pack::run(args, output),
        Command::Replay(args) => replay::run(args, output),
        Command::Bench(args) => bench::run(args, output),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "hlslsmith", &mut script);
            output::print_line(String::from_utf8(script)?.trim_end());
            Ok(Exit::Fine)
        }
        Command::Worker { .. } => hlslsmith_harness::worker_main(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_well_formed_and_shows_an_example() {
        Cli::command().debug_assert();
        for command in Cli::command().get_subcommands().filter(|command| !command.is_hide_set()) {
            let example = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            assert!(example.contains(&format!("hlslsmith {}", command.get_name())), "{command}");
        }
    }
}
