//! A hunt's progress on stderr: a live line on a terminal, and a line a minute in a log.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use hlslsmith_triage::store::HuntLog;
use indicatif::ProgressBar;

use crate::stderr::note;

const LOG_INTERVAL: Duration = Duration::from_secs(60);

pub struct Progress {
    bar: ProgressBar,
    last_logged: Mutex<Instant>,
}

impl Progress {
    pub fn start() -> Self {
        let style = indicatif::ProgressStyle::with_template("{spinner} {wide_msg}")
            .expect("a valid template");
        Self {
            bar: ProgressBar::new_spinner().with_style(style),
            last_logged: Mutex::new(Instant::now()),
        }
    }

    pub fn say(&self, line: impl std::fmt::Display) {
        self.bar.suspend(|| note(line));
    }

    pub fn show(&self, log: &HuntLog, findings: usize, waiting: usize) {
        let elapsed = humantime::format_duration(Duration::from_secs(log.seconds as u64));
        let mut line = format!(
            "{elapsed}: {} programs, {findings} findings, {waiting} to reduce",
            log.programs
        );
        for (name, tally) in &log.compilers {
            let share = 100 * tally.programs.executed / tally.programs.compiled.max(1);
            line += &format!(", {name} {share}% run");
        }
        let mut last_logged = self.last_logged.lock().unwrap();
        if !self.bar.is_hidden() {
            self.bar.set_message(line);
            self.bar.tick();
        } else if last_logged.elapsed() >= LOG_INTERVAL {
            *last_logged = Instant::now();
            note(line);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
