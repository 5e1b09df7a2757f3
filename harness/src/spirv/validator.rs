//! spirv-val and spirv-dis.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use super::{Invalid, ValidModule, ValidatorLibrary, bytes_of, declarations};
use crate::{
    process::{self, Activity, Ending, Error, Finished, Limits},
    scratch::Scratch,
    worker::{Pool, Reply, Warmth},
};

pub(super) const TARGET_ENVIRONMENT: &str = "vulkan1.3";

pub struct Validator {
    programs: PathBuf,
    /// None if this SPIRV-Tools has no shared library.
    pool: Option<Pool<ValidatorLibrary>>,
}

impl Validator {
    /// What follows `spirv-val` in the plain command. Every device is opened with scalar layout.
    pub const ARGUMENTS: [&str; 3] = ["--target-env", TARGET_ENVIRONMENT, "--scalar-block-layout"];

    /// `prefix` is where SPIRV-Tools is installed: it has `bin/spirv-val`.
    pub fn new(worker: &Path, prefix: &Path) -> Self {
        let library = prefix.join("lib/libSPIRV-Tools-shared.so");
        let pool = library.exists().then(|| Pool::new(worker, library, Activity::Validate));
        Self { programs: prefix.join("bin"), pool }
    }

    /// [`Warmth::Fresh`] runs the plain command, which gives the same answers.
    pub fn validate(
        &self,
        words: &[u32],
        warmth: Warmth,
    ) -> Result<Result<ValidModule, Invalid>, Error> {
        if let Err(malformed) = declarations::split(words) {
            return Ok(Err(malformed));
        }
        let words = words.to_vec();
        let verdict = match (&self.pool, warmth) {
            (Some(pool), Warmth::Warm) => match pool.call(&words, Limits::default(), warmth)? {
                Reply::Answered { response, .. } => response.map_err(|message| refused(&message)),
                Reply::Died(finished) => Err(Invalid::Undecided(finished.to_string())),
            },
            _ => verdict_of(&self.run("spirv-val", &Self::ARGUMENTS, &words)?),
        };
        Ok(verdict.and_then(|()| ValidModule::already_validated(words)))
    }

    /// The module as text or, if it is too broken for that, the reason as a comment.
    pub fn disassemble(&self, words: &[u32]) -> Result<String, Error> {
        let finished = self.run("spirv-dis", &["--no-color"], words)?;
        Ok(if finished.succeeded() {
            finished.stdout
        } else {
            format!("; spirv-dis: {}\n", finished.to_string().replace('\n', "\n; "))
        })
    }

    fn run(&self, program: &str, arguments: &[&str], words: &[u32]) -> Result<Finished, Error> {
        let scratch = Scratch::holding(&[("module.spv", &bytes_of(words))])?;
        let mut command = Command::new(self.programs.join(program));
        command.args(arguments).arg(scratch.path().join("module.spv"));
        process::run(command, Limits::default(), &Activity::Validate)
    }
}

/// The command prints `error: line N: ` before the library's message.
fn verdict_of(finished: &Finished) -> Result<(), Invalid> {
    let error = finished.stderr.split_once("error: line ").and_then(|(_, at)| at.split_once(": "));
    match (finished.ending, error) {
        (Ending::Exited(0), _) => Ok(()),
        (Ending::Exited(1), Some((_, message))) => Err(refused(message)),
        _ => Err(Invalid::Undecided(finished.to_string())),
    }
}

fn refused(message: &str) -> Invalid {
    Invalid::Refused(message.trim().into())
}
