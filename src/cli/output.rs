//! Results on stdout, as text or as JSON lines, and the exit status.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::OnceLock;

use serde::Serialize;

#[derive(Clone, Copy, Debug)]
pub struct Output {
    pub json: bool,
}

/// Ordered so that the greatest of several is the one to exit with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Fine = 0,
    Fault = 1,
    BadInput = 2,
    /// What `git bisect run` takes as "skip this commit".
    CannotTell = 125,
}

/// The first write to stdout that failed. The work goes on, since its files may still be of use.
static FAILED_WRITE: OnceLock<io::Error> = OnceLock::new();

impl Output {
    /// Prints `record` under `--json`, and otherwise `text`.
    pub fn print(self, record: &impl Serialize, text: impl Display) {
        if self.json {
            print_line(serde_json::to_string(record).expect("our records have string keys"));
        } else {
            print_line(text);
        }
    }

    /// Prints what has no place in the JSON.
    pub fn text(self, text: impl Display) {
        if !self.json {
            print_line(text);
        }
    }

    /// Fails if any output was lost.
    pub fn finish(self) -> anyhow::Result<()> {
        FAILED_WRITE.get().map_or(Ok(()), |error| anyhow::bail!("cannot write to stdout: {error}"))
    }
}

pub fn print_line(line: impl Display) {
    // A reader that has had enough, as `head` does, is no reason to complain.
    if let Err(error) = writeln!(io::stdout().lock(), "{line}")
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        FAILED_WRITE.get_or_init(|| error);
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// Aligns every column but the last.
pub fn table<const COLUMNS: usize>(rows: &[[String; COLUMNS]]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: Vec<usize> = (0..COLUMNS).map(|column| width(column).unwrap_or(0)).collect();
    let line = |row: &[String; COLUMNS]| {
        let cells = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}"));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
