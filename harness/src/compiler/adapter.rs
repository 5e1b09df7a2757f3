//! What each kind of compiler provides.

use std::{
    path::{Path, PathBuf},
    sync::LazyLock,
};

use super::{
    compilation::{Compilation, Error, Shader},
    flags::Unsupported,
    installation::Installation,
    job::Job,
    log::Messages,
    reporting::{Fault, ReportForm, Reproduction, Upstream},
    spec::{Spec, Target},
};
use crate::{
    artifact::{Snapshot, Stage},
    crash::needs_sanitiser,
};

/// One build of one kind of compiler, in one configuration.
pub(super) trait Adapter: Send + Sync {
    fn facts() -> &'static Facts
    where
        Self: Sized;

    /// Adds to `installation` the other files that the build consists of.
    fn open(spec: &Spec, installation: &mut Installation, worker: &Path) -> Result<Self, Error>
    where
        Self: Sized;

    /// Serves, and never returns, if this process was started as a worker for this kind.
    fn serve_if_asked()
    where
        Self: Sized,
    {
    }

    /// None for a wrapper script that does not say.
    fn version(&self) -> Option<&str>;

    /// The shader's flags in the compiler's spelling, without the files and the configured flags.
    fn arguments<'a>(&self, shader: &Shader<'a>) -> Result<Vec<&'a str>, Unsupported>;

    /// In order, and never empty. A compiler that shows nothing of its inside has only the last.
    fn stages(&self) -> &'static [Stage] {
        &[Stage::BackEnd]
    }

    /// What makes a compile stop after one of those stages.
    fn stage_flags(&self, _stage: Stage) -> &'static [&'static str] {
        &[]
    }

    /// Whether its stages hand on LLVM IR. The artifacts of other compilers' early stages are only
    /// what other flags give.
    fn has_llvm_ir(&self) -> bool {
        false
    }

    /// The job has the stage's flags.
    fn compile(&self, job: &Job, stage: Stage) -> Result<Compilation, Error>;

    /// The files whose code runs in its warm workers, or why it has none to put breakpoints in.
    fn coverable_files(&self) -> Result<&[PathBuf], &'static str> {
        Err("only DXC and clang are covered")
    }

    /// What the user should know about this build before trusting what it shows.
    fn notes(&self) -> Vec<&'static str> {
        Vec::new()
    }

    /// Whether we supply the header that declares HLSL's functions.
    fn has_stand_in_header(&self) -> bool {
        false
    }

    /// The functions of that header that `source` names.
    fn stand_in_calls(&self, _source: &str) -> Vec<String> {
        Vec::new()
    }

    /// The first warning about an argument that was cut down to fit a function of that header.
    fn silent_truncation(&self, _job: &Job) -> Result<Option<String>, Error> {
        Ok(None)
    }

    /// What the verifier finds wrong with the LLVM IR that is the job's source.
    fn verify_ir(&self, _job: &Job) -> Result<Option<String>, Error> {
        Ok(None)
    }

    /// None if they cannot be had.
    fn pass_snapshots(&self, _job: &Job) -> Result<Option<Vec<Snapshot>>, Error> {
        Ok(None)
    }
}

/// What is known of a kind of compiler without a build of it.
pub(crate) struct Facts {
    /// The program's usual name.
    pub program: &'static str,
    /// The flag that names the output file.
    pub output_flag: &'static str,
    /// The built-in names. The kind can target what they target.
    pub configurations: &'static [Configuration],
    pub build_tree: Option<BuildTree>,
    /// The build to use when the user names none.
    pub find: fn() -> Option<PathBuf>,
    /// The flags that the build at a path cannot do without.
    pub required_flags: fn(&Path) -> &'static [&'static str],
    /// What to do, besides `setup`, if there is no build.
    pub remedy: &'static str,
    /// Bugs in earlier versions may well have been fixed.
    pub oldest_current_version: [u32; 2],
    /// How to get a current version, if we offer one.
    pub upgrade: Option<&'static str>,
    pub(super) messages: &'static LazyLock<Messages>,
    /// The feature patterns that it refuses by design.
    pub refused_features: fn(Target) -> Vec<&'static str>,
    /// The flags of `Flags::TUNING` that it heeds. Those in one group exclude each other.
    pub tuning: fn(Target) -> &'static [&'static [&'static str]],
    pub lit_feature: Option<&'static str>,
    pub is_reference: bool,
    pub is_arbiter: bool,
    pub tracker: Option<Upstream>,
    pub report_form: fn(Fault) -> ReportForm,
    pub reproduction: Reproduction,
}

impl Facts {
    pub(super) fn is_old_release(&self, version: &str) -> bool {
        let numbers = version.split(|c: char| !c.is_ascii_digit());
        let numbers: Vec<u32> = numbers.map_while(|number| number.parse().ok()).take(2).collect();
        !numbers.is_empty() && numbers[..] < self.oldest_current_version[..]
    }

    pub fn can_target(&self, target: Target) -> bool {
        self.configurations.iter().any(|configuration| configuration.target == target)
    }
}

pub(crate) struct Configuration {
    pub name: &'static str,
    pub target: Target,
    pub flags: &'static [&'static str],
    /// Whether it is used without being named.
    pub default: bool,
}

/// A folder in which the user has built or unpacked the compiler.
pub(crate) struct BuildTree {
    /// The option of ours that names it.
    pub option: &'static str,
    /// Where in it the compiler may be, the best place first.
    pub files: &'static [&'static str],
}

impl BuildTree {
    pub fn find(&self, folder: &Path) -> Option<PathBuf> {
        let files = self.files.iter().map(|name| folder.join(name)).filter(|file| file.is_file());
        // Our workers cannot load such a library, and its own program can.
        let is_unloadable =
            |file: &PathBuf| file.extension() == Some("so".as_ref()) && needs_sanitiser(file);
        let file = files.min_by_key(is_unloadable)?;
        std::path::absolute(file).ok()
    }
}
