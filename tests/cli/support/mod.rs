//! A user's folder in which to run the binary, and small cases to give it.

mod cases;
mod faults;
mod folders;
mod toolchain;

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

pub use cases::*;
pub use faults::*;
pub use folders::*;
use serde_json::Value;
use tempfile::TempDir;
pub use toolchain::*;

/// The current folder of every command, so that its `hlslsmith.toml` applies.
pub struct Project(TempDir);

/// What a command did.
#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With time limits that make a hang cheap.
    pub fn impatient() -> Self {
        let project = Self::new();
        project.configure("[time_limits]\ncompile = '1500ms'\ndispatch = '1s'");
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// Adds to `hlslsmith.toml`.
    pub fn configure(&self, lines: &str) -> &Self {
        let config = OpenOptions::new().create(true).append(true).open(self.path("hlslsmith.toml"));
        writeln!(config.unwrap(), "{lines}").unwrap();
        self
    }

    /// `arguments` are split at white space.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_hlslsmith"));
        command.args(arguments.split_whitespace());
        command
    }

    /// Any program, to be run here and with the installed DXC.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.0).env("HLSLSMITH_DXC_DIR", installed("dxc"));
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    /// Runs another program here, which must succeed.
    pub fn tool(&self, program: impl AsRef<Path>, arguments: &str) {
        Ran::of(self.program(program).args(arguments.split_whitespace())).exits(0);
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "\n{}{}", self.stdout, self.stderr);
        self
    }

    /// Exit status 2, and one message that has all the `words`.
    #[track_caller]
    pub fn refuses(self, words: &[&str]) {
        let ran = self.exits(2);
        assert_eq!(
            ran.stderr.lines().filter(|line| line.starts_with("error")).count(),
            1,
            "{ran:?}"
        );
        assert_mentions(&ran.stderr, words);
    }

    /// The lines that `--json` gave.
    #[track_caller]
    pub fn records(&self) -> Vec<Value> {
        let parse = |line| serde_json::from_str(line).unwrap_or_else(|_| panic!("{self:?}"));
        self.stdout.lines().map(parse).collect()
    }

    #[track_caller]
    pub fn record(&self) -> Value {
        let [record] = self.records().try_into().unwrap_or_else(|_| panic!("{self:?}"));
        record
    }

    /// The runs of `check --json` on one file, as "compiler device verdict blame" without the nulls.
    #[track_caller]
    pub fn runs(&self) -> Vec<String> {
        let brief = |run: &Value| {
            let fields = ["compiler", "device", "verdict", "blame"].map(|key| run[key].as_str());
            fields.into_iter().flatten().collect::<Vec<_>>().join(" ")
        };
        self.record()["runs"].as_array().unwrap().iter().map(brief).collect()
    }
}

#[track_caller]
pub fn assert_mentions(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "no `{word}` in:\n{text}");
    }
}
