//! spirv-val, spirv-as and spirv-dis.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use super::{
    Invalid, ValidModule, ValidatorLibrary, bytes_of, declarations,
    library::{Request, TARGET_ENVIRONMENT},
    words_of,
};
use crate::{
    cache,
    process::{self, Activity, Ending, Error, Finished, Limits},
    scratch::Scratch,
    worker::{Pool, Reply, Warmth},
};

pub struct Validator {
    programs: PathBuf,
    /// None if this SPIRV-Tools has no shared library.
    pool: Option<Pool<ValidatorLibrary>>,
}

impl Validator {
    /// What follows `spirv-val` in the plain command. Every device is opened with scalar layout.
    pub const ARGUMENTS: [&str; 3] = ["--target-env", TARGET_ENVIRONMENT, "--scalar-block-layout"];

    /// What [`Self::validate_before_legalisation`] adds to them.
    pub const BEFORE_LEGALISATION: &str = "--before-hlsl-legalization";

    /// The pinned SPIRV-Tools comes first: an old one refuses valid modules.
    pub(crate) fn find(worker: &Path) -> Option<Self> {
        let on_path = || Some(which::which("spirv-val").ok()?.parent()?.parent()?.to_owned());
        let prefixes =
            [cache::installed("conda"), env::var_os("VULKAN_SDK").map(PathBuf::from), on_path()];
        let prefix =
            prefixes.into_iter().flatten().find(|it| it.join("bin/spirv-val").is_file())?;
        Some(Self::new(worker, &prefix))
    }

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
        let verdict = self.check(words, false, warmth)?;
        Ok(verdict.and_then(|()| ValidModule::already_validated(words.to_vec())))
    }

    /// For SPIR-V from the stage `FrontEnd`, which may hold resources in variables and pass any
    /// pointer to a function, as legalisation is yet to remove those. No device takes it.
    pub fn validate_before_legalisation(
        &self,
        words: &[u32],
        warmth: Warmth,
    ) -> Result<Result<(), Invalid>, Error> {
        self.check(words, true, warmth)
    }

    /// None if the text is no module.
    pub fn assemble(&self, text: &str) -> Result<Option<Vec<u32>>, Error> {
        if let Some(pool) = &self.pool {
            return Ok(
                match pool.call(&Request::Assemble(text.into()), Limits::default(), Warmth::Warm)? {
                    Reply::Answered { response, .. } => response.ok(),
                    Reply::Died(_) => None,
                },
            );
        }
        let scratch = Scratch::holding(&[("module.spvasm", text.as_bytes())])?;
        let mut command = Command::new(self.programs.join("spirv-as"));
        command
            .args(["--target-env", TARGET_ENVIRONMENT, "module.spvasm"])
            .current_dir(scratch.path());
        process::run(command, Limits::default(), &Activity::Validate)?;
        Ok(fs::read(scratch.path().join("out.spv")).ok().and_then(|bytes| words_of(&bytes).ok()))
    }

    /// What spirv-opt makes of a module, or `None` if it crashes, hangs or gives up.
    pub fn optimise(&self, words: &[u32], flags: &[String]) -> Result<Option<Vec<u32>>, Error> {
        let scratch = Scratch::holding(&[("module.spv", &bytes_of(words))])?;
        let mut command = Command::new(self.programs.join("spirv-opt"));
        command.args(flags).args(["module.spv", "-o", "out.spv"]).current_dir(scratch.path());
        let finished = process::run(command, Limits::default(), &Activity::Validate)?;
        let output = fs::read(scratch.path().join("out.spv")).ok().filter(|_| finished.succeeded());
        Ok(output.and_then(|bytes| words_of(&bytes).ok()))
    }

    /// `None` if there is no spirv-opt here that takes these flags.
    pub fn optimiser_version(&self, flags: &[String]) -> Option<String> {
        let refusal =
            self.run("spirv-opt", &Vec::from_iter(flags.iter().map(String::as_str)), &[]).ok()?;
        let version = self.run("spirv-opt", &["--version"], &[]).ok()?.stderr;
        let version = version.split_whitespace().nth(1).map(String::from);
        version.filter(|_| !refusal.stderr.contains("Unknown flag"))
    }

    pub fn path(&self) -> PathBuf {
        self.programs.join("spirv-val")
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

    fn check(
        &self,
        words: &[u32],
        before_legalisation: bool,
        warmth: Warmth,
    ) -> Result<Result<(), Invalid>, Error> {
        if let Err(malformed) = declarations::split(words) {
            return Ok(Err(malformed));
        }
        let Some(pool) = self.pool.as_ref().filter(|_| warmth == Warmth::Warm) else {
            let mut arguments = Self::ARGUMENTS.to_vec();
            arguments.extend(before_legalisation.then_some(Self::BEFORE_LEGALISATION));
            return Ok(verdict_of(&self.run("spirv-val", &arguments, words)?));
        };
        let request = Request::Validate { words: words.into(), before_legalisation };
        Ok(match pool.call(&request, Limits::default(), warmth)? {
            Reply::Answered { response, .. } => response.map(drop).map_err(|it| refused(&it)),
            Reply::Died(finished) => Err(Invalid::Undecided(finished.to_string())),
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
