//! Flags that several commands share.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use hlslsmith_difftest::Runner;
use hlslsmith_gen::{Focus, Profile};
use hlslsmith_harness::config::Generation;
use hlslsmith_harness::toolchain;
use hlslsmith_triage::store::{Folder, Mutes};
use rayon::{ThreadPool, ThreadPoolBuilder};
use strum::IntoEnumIterator;

use crate::inputs::Request;

pub const DEFAULT_FOLDER: &str = "findings";

/// Enough for the deepest program that the parser lets through.
const STACK_BYTES: usize = 16 << 20;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Toolchain")]
pub struct ToolchainArgs {
    /// Use this compiler, and not the default ones (repeatable; `doctor` lists the names)
    #[arg(long = "compiler", value_name = "NAME")]
    pub compilers: Vec<String>,
    /// Use this device, and not the default ones (repeatable; `cpu` is our interpreter)
    #[arg(long = "device", value_name = "NAME")]
    pub devices: Vec<String>,
    /// Read this file in place of ./hlslsmith.toml
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Take `clang` from this LLVM build tree
    #[arg(long, value_name = "DIR")]
    llvm_build: Option<PathBuf>,
    /// Take `dxc` from this build tree or release
    #[arg(long, value_name = "DIR")]
    dxc_dir: Option<PathBuf>,
}

impl ToolchainArgs {
    pub fn options(&self) -> Result<toolchain::Options> {
        let Self { compilers, devices, config, llvm_build, dxc_dir } = self.clone();
        let worker =
            std::env::current_exe().context("cannot find this program to start workers")?;
        Ok(toolchain::Options { worker, config, llvm_build, dxc_dir, compilers, devices })
    }

    pub fn open(&self) -> Result<Runner> {
        Ok(Runner::open(&self.options()?)?)
    }
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Shader")]
pub struct ShaderArgs {
    /// The profile, such as ps_6_6 [default: by what the source shows]
    #[arg(short = 'T', value_name = "PROFILE")]
    target: Option<String>,
    /// The entry point [default: every one]
    #[arg(short = 'E', value_name = "NAME")]
    entry: Option<String>,
    /// Define a macro (repeatable)
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Look for included files here too (repeatable)
    #[arg(short = 'I', value_name = "DIR")]
    include_folders: Vec<PathBuf>,
    /// The version of HLSL, such as 2018; also spelt -HV
    #[arg(long = "HV", value_name = "VERSION")]
    language_version: Option<String>,
    /// Chooses the inputs of a bare .hlsl file
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl ShaderArgs {
    pub fn request(&self) -> Result<Request> {
        let Self { target: profile, entry, defines, include_folders, language_version, seed } =
            self.clone();
        let request = Request { seed, profile, entry, language_version, defines, include_folders };
        request.validate().map(|()| request)
    }
}

/// The command line with DXC's `-HV`, which clap would take for two letters, as a long option.
pub fn respelt(mut words: Vec<OsString>) -> Vec<OsString> {
    let is_for_a_shader =
        |word: &OsString| ["check", "eval", "reduce", "file"].iter().any(|it| word == it);
    let command = words.iter().position(is_for_a_shader).unwrap_or(words.len());
    for word in words[command..].iter_mut().take_while(|word| *word != "--") {
        match word.to_str().and_then(|it| it.strip_prefix("-HV")) {
            Some("") => *word = "--HV".into(),
            Some(joined) => *word = format!("--HV={}", joined.trim_start_matches('=')).into(),
            None => {}
        }
    }
    words
}

#[derive(clap::Args)]
pub struct MuteArg {
    /// The list of known bugs [default: ./hlslsmith-mutes.toml, if it exists]
    #[arg(long, value_name = "FILE")]
    mutes: Option<PathBuf>,
}

impl MuteArg {
    pub fn load(&self) -> Result<Option<Mutes>> {
        Ok(match &self.mutes {
            Some(path) => Some(Mutes::load(path)?),
            None => Mutes::load_default()?,
        })
    }

    pub fn open(&self, folder: &Path) -> Result<Folder> {
        Ok(Folder::open(folder)?.muted_by(self.load()?))
    }

    pub fn path(&self) -> &Path {
        self.mutes.as_deref().unwrap_or(Path::new(Mutes::DEFAULT_PATH))
    }
}

#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Jobs {
    /// How much to do at once [default: the number of cores]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
}

impl Jobs {
    pub fn count(self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        self.jobs.map_or_else(cores, usize::from)
    }

    pub fn pool(self) -> Result<ThreadPool> {
        let pool =
            ThreadPoolBuilder::new().num_threads(self.count()).stack_size(STACK_BYTES).build();
        pool.context("cannot start threads; try fewer --jobs")
    }
}

#[derive(Clone, Copy, Debug, clap::Args)]
pub struct ProfileArg {
    /// Which part of the language to generate
    #[arg(long, default_value_t = Profile::All, value_parser = profile_parser())]
    pub profile: Profile,
}

#[derive(Clone, Debug, clap::Args)]
pub struct FocusArgs {
    /// Put this feature in every generated program (repeatable; `features` lists the names)
    #[arg(long, value_name = "PATTERN")]
    focus: Vec<String>,
    /// Put this feature in no generated program (repeatable)
    #[arg(long, value_name = "PATTERN")]
    without: Vec<String>,
}

impl FocusArgs {
    pub fn read(&self, profile: Profile, config: Option<&Path>) -> Result<Focus> {
        let Self { focus, without } = self.clone();
        crate::stream::focus::read(profile, &Generation { focus, without }, config)
    }
}

fn profile_parser() -> impl TypedValueParser<Value = Profile> {
    let names = Profile::iter().map(|profile| &*profile.to_string().leak());
    PossibleValuesParser::new(names).try_map(|name| name.parse::<Profile>())
}
