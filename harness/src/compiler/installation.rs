//! The files that make up one build of a compiler, and what it says of itself.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
    process::Command,
    time::{Duration, SystemTime},
};

use regex::Regex;
use sha2::{Digest, Sha256};

use super::{compilation::Error, spec::Spec};
use crate::{
    cache,
    process::{self, Activity, Ending, Limits},
    scratch::Scratch,
    text::{find, pattern},
};

/// A wrapper script may hang whatever it is asked.
const QUERY_TIME: Duration = Duration::from_secs(1);

/// Size and date, or None for a file that is not there.
type Stamp = Option<(u64, SystemTime)>;

pub(super) struct Installation {
    /// False for a wrapper script, which may do anything and start anything.
    pub is_native: bool,
    files: Vec<(PathBuf, Stamp)>,
}

impl Installation {
    pub fn of(spec: &Spec) -> Result<Self, Error> {
        let mut magic = Vec::new();
        File::open(&spec.path).and_then(|file| file.take(4).read_to_end(&mut magic)).map_err(
            |cause| {
                Error::Unusable(format!(
                    "cannot read {}: {cause}; check its `path`",
                    spec.path.display()
                ))
            },
        )?;
        let mut installation = Self { is_native: magic == b"\x7fELF", files: Vec::new() };
        installation.add([spec.path.clone()]);
        Ok(installation)
    }

    pub fn add(&mut self, files: impl IntoIterator<Item = PathBuf>) {
        self.files.extend(files.into_iter().map(|file| (file.clone(), stamp(&file))));
    }

    /// Adds the libraries that the program is linked with whose names begin in one of these ways.
    /// They hold the compiler proper: a rebuild may touch nothing else.
    pub fn add_libraries(&mut self, prefixes: &[&str]) -> Result<Vec<PathBuf>, Error> {
        if !self.is_native {
            return Ok(Vec::new());
        }
        let mut command = Command::new(self.program());
        // The dynamic loader then lists the libraries, as for ldd(1), and runs nothing.
        command.env("LD_TRACE_LOADED_OBJECTS", "1");
        let listing = process::run(command, Limits::default(), &Activity::Setup)?.stdout;
        let linked = pattern!(r"(\S+) => (/.*) \(0x").captures_iter(&listing);
        let own = linked.filter(|line| prefixes.iter().any(|prefix| line[1].starts_with(prefix)));
        let libraries: Vec<PathBuf> = own.map(|line| line[2].into()).collect();
        self.add(libraries.clone());
        Ok(libraries)
    }

    fn program(&self) -> &Path {
        &self.files[0].0
    }

    /// Changes whenever a file's size or date does.
    pub fn key(&self) -> String {
        format!("{:?}", self.files)
    }

    pub fn changed_on_disk(&self) -> bool {
        self.files.iter().any(|(file, before)| stamp(file) != *before)
    }

    /// A hash of the files' contents.
    pub fn identity(&self) -> Result<String, Error> {
        self.remember("identity", || {
            let mut hasher = Sha256::new();
            for (file, _) in &self.files {
                io::copy(&mut File::open(file)?, &mut hasher)?;
            }
            Ok(cache::short_hash(hasher))
        })
    }

    /// Computes a fact once for as long as the files keep their sizes and dates.
    pub fn remember(
        &self,
        fact: &str,
        compute: impl FnOnce() -> Result<String, Error>,
    ) -> Result<String, Error> {
        if !self.is_native {
            return compute();
        }
        let entry = cache::entry(self.key().as_bytes(), fact);
        fs::read_to_string(&entry).or_else(|_| {
            let value = compute()?;
            // A cache that cannot be written only costs time.
            let _ = cache::write_once(&entry, value.as_bytes());
            Ok(value)
        })
    }

    /// What the program prints for one flag. Empty if it is a script that does not answer.
    pub fn ask(&self, flag: &str) -> Result<String, Error> {
        let program = self.program();
        self.remember(flag, || {
            let mut command = Command::new(program);
            command.arg(flag);
            // A script may take the flag for a compile, and write its output.
            let scratch = Scratch::holding(&[])?;
            command.current_dir(scratch.path());
            let limits =
                if self.is_native { Limits::default() } else { Limits::with_cpu(QUERY_TIME) };
            let finished = process::run(command, limits, &Activity::Setup)?;
            match finished.ending {
                Ending::Exited(0) => Ok(finished.stdout + &finished.stderr),
                _ if !self.is_native => Ok(String::new()),
                _ => Err(Error::Unusable(format!(
                    "`{} {flag}` failed: {finished}",
                    program.display()
                ))),
            }
        })
    }

    /// None if it is a script that does not say.
    pub fn version(
        &self,
        name: &str,
        flag: &str,
        version: &Regex,
    ) -> Result<Option<String>, Error> {
        match find(version, &self.ask(flag)?) {
            None if self.is_native => Err(Error::Unusable(format!(
                "{} is not {name}, going by its answer to {flag}; check `kind` and `path`",
                self.program().display()
            ))),
            version => Ok(version.map(String::from)),
        }
    }
}

fn stamp(file: &Path) -> Stamp {
    let metadata = fs::metadata(file).ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}
