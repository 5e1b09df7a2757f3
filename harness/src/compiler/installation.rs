//! The files that make up one build of a compiler, and what it says of itself.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
    process::Command,
    time::{Duration, SystemTime},
};

use sha2::{Digest, Sha256};

use super::{
    Error, Kind, Spec,
    log::{find, pattern},
};
use crate::{
    cache,
    process::{self, Ending, Limits, Stage},
    scratch::Scratch,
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
        if installation.is_native && !spec.is_library() {
            installation.add(own_libraries(spec)?);
        }
        Ok(installation)
    }

    pub fn add(&mut self, files: impl IntoIterator<Item = PathBuf>) {
        self.files.extend(files.into_iter().map(|file| (file.clone(), stamp(&file))));
    }

    /// The first of the libraries that it is linked with whose name begins with `prefix`.
    pub fn library(&self, prefix: &str) -> Option<&Path> {
        let mut libraries = self.files.iter().skip(1).map(|(file, _)| file.as_path());
        libraries.find(|file| {
            file.file_name().is_some_and(|name| name.to_string_lossy().starts_with(prefix))
        })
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
        let entry = cache::entry(format!("{:?}", self.files).as_bytes(), fact);
        fs::read_to_string(&entry).or_else(|_| {
            let value = compute()?;
            // A cache that cannot be written only costs time.
            let _ = cache::write_once(&entry, value.as_bytes());
            Ok(value)
        })
    }

    /// What the program prints for one flag. Empty if it is a script that does not answer.
    pub fn ask(&self, program: &Path, flag: &str) -> Result<String, Error> {
        self.remember(flag, || {
            let mut command = Command::new(program);
            command.arg(flag);
            // A script may take the flag for a compile, and write its output.
            let scratch = Scratch::holding(&[])?;
            command.current_dir(scratch.path());
            let limits =
                if self.is_native { Limits::default() } else { Limits::with_cpu(QUERY_TIME) };
            let finished = process::run(command, limits, &Stage::Setup)?;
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
    pub fn program_version(&self, spec: &Spec) -> Result<Option<String>, Error> {
        let (flag, version) = match spec.kind {
            Kind::Dxc => ("--version", pattern!(r"dxcompiler\S*: (\d[^\s;]*(?:;[\w-]+\))?)")),
            Kind::Clang => ("--version", pattern!(r"clang version (\S+)")),
            Kind::Glslang => ("--version", pattern!(r"Glslang Version: (?:\d+:)?(\S+)")),
            Kind::Slang => ("-v", pattern!(r"\Av?(\d\S*|unknown)")),
        };
        match find(version, &self.ask(&spec.path, flag)?) {
            None if self.is_native => Err(Error::Unusable(format!(
                "{} is not {}, going by its answer to {flag}; check `kind` and `path`",
                spec.path.display(),
                spec.kind.program()
            ))),
            version => Ok(version.map(String::from)),
        }
    }
}

fn stamp(file: &Path) -> Stamp {
    let metadata = fs::metadata(file).ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

/// The shared libraries that hold the compiler proper: a rebuild may touch nothing else.
fn own_libraries(spec: &Spec) -> Result<Vec<PathBuf>, Error> {
    let mut command = Command::new(&spec.path);
    // The dynamic loader then lists the libraries, as for ldd(1), and runs nothing.
    command.env("LD_TRACE_LOADED_OBJECTS", "1");
    let listing = process::run(command, Limits::default(), &Stage::Setup)?.stdout;
    let own = pattern!(r"lib(?:LLVM|clang|dxcompiler|glslang|slang|SPIRV)\S* => (/.*) \(0x");
    let mut libraries: Vec<_> = own.captures_iter(&listing).map(|line| line[1].into()).collect();
    if spec.kind == Kind::Dxc && libraries.is_empty() {
        libraries.extend(super::dxc::library_beside(&spec.path));
    }
    Ok(libraries)
}
