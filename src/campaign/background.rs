//! What goes on beside a hunt, on threads of its own: the report is refreshed and findings are filed.

use std::io::IsTerminal;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Result;
use hlslsmith_harness::process;
use hlslsmith_triage::report::filing::{Action, Filer};
use hlslsmith_triage::report::page;
use hlslsmith_triage::store::{self, Folder};

use crate::stderr::note;

/// The pause between rounds doubles from the first to the longest, so that a page is there soon.
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// In a large folder a round takes seconds, and the pause is then this many times as long.
const PAUSES_PER_CHORE: u32 = 50;
const FILING_FAILED: &str = "some findings are not filed yet";

/// Runs `hunt`, and leaves the report up to date however that ends.
pub fn alongside<T>(
    folder: &Folder,
    mut filer: Option<Filer>,
    hunt: impl FnOnce() -> Result<T>,
) -> Result<T> {
    store::tidy(folder)?;
    let refresh = || -> Result<()> {
        folder.remember_mutes()?;
        page::write(folder)?;
        Ok(())
    };
    let outcome = std::thread::scope(|scope| {
        let ((_reporting, end_of_reporting), (_filing, end_of_filing)) =
            (mpsc::channel(), mpsc::channel());
        scope.spawn(move || repeat("the report is out of date", &end_of_reporting, refresh));
        // A tracker may make it wait for an hour, which must not hold up the report.
        if let Some(filer) = &mut filer {
            scope.spawn(move || {
                repeat(FILING_FAILED, &end_of_filing, || file(filer, folder, false))
            });
        }
        hunt()
    });
    if let Some(filer) = filer.as_mut().filter(|_| !process::interrupted())
        && let Err(error) = file(filer, folder, true)
    {
        say(format_args!("warning: {FILING_FAILED}: {error:#}"));
    }
    let refreshed = refresh();
    outcome.and_then(|outcome| refreshed.map(|()| outcome))
}

fn file(filer: &mut Filer, folder: &Folder, is_last: bool) -> Result<()> {
    Ok(filer.run(folder, &mut |outcome| {
        let is_back = matches!(outcome.action, Action::NeedsApproval { .. })
            && !outcome.duplicates.is_empty();
        if matches!(outcome.action, Action::Filed { .. }) || is_back && is_last {
            say(outcome);
        }
    })?)
}

/// Until the sender of `end` is dropped. A chore that fails is no reason to stop hunting.
fn repeat(trouble: &str, end: &Receiver<()>, mut chore: impl FnMut() -> Result<()>) {
    let mut pause = FIRST_PAUSE;
    let mut failing = false;
    while end.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
        let started = Instant::now();
        let result = chore();
        if let (Err(error), false) = (&result, failing || process::interrupted()) {
            say(format_args!("warning: {trouble}: {error:#}"));
        }
        failing = result.is_err();
        pause = LONGEST_PAUSE.min(pause * 2).max(started.elapsed() * PAUSES_PER_CHORE);
    }
}

/// On a terminal it takes the place of the live progress line, which is then drawn again below.
fn say(line: impl std::fmt::Display) {
    let erase = if std::io::stderr().is_terminal() { "\r\x1b[K" } else { "" };
    note(format_args!("{erase}{line}"));
}
