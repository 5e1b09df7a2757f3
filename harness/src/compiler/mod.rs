//! HLSL compilers, each behind the same interface and outside our process.

mod arguments;
mod clang;
mod dxc;
mod dxil;
mod installation;
mod log;
mod outcome;
mod pace;
mod run;
mod slang;
mod spec;
mod stage;

use std::{io, path::Path, time::Duration};

use hlslsmith_hlsl::case::Flags;

use self::{clang::Clang, dxil::Translator, installation::Installation};
pub(crate) use self::{
    dxc::{DxcLibrary, library_beside},
    slang::SlangLibrary,
    spec::Spec,
};
pub use self::{
    outcome::{Compilation, Crash, Outcome},
    spec::{Kind, Target},
    stage::{Judgement, Stage},
};
use crate::{process, worker::Pool};

/// What is to be compiled.
#[derive(Clone, Copy, Debug)]
pub struct Shader<'a> {
    pub source: &'a str,
    pub flags: &'a Flags,
    pub entry: &'a str,
}

#[derive(Clone, Debug, Default)]
pub struct CompileOptions {
    /// CPU time, in place of [`Compiler::time_limit`].
    pub time_limit: Option<Duration>,
    /// Runs the plain command in a new process, with nothing kept warm or precompiled.
    pub fresh_process: bool,
    /// Names the functions in a crash of clang, which takes several times as long as a compile.
    pub symbolise: bool,
    /// In the compiler's own spelling.
    pub extra_flags: Vec<String>,
}

impl CompileOptions {
    pub fn with_flags(flags: &[&str]) -> Self {
        Self { extra_flags: flags.iter().map(|&flag| flag.into()).collect(), ..Self::default() }
    }
}

/// Trouble that says nothing about the shader.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Process(#[from] process::Error),
    #[error("{0}")]
    Unusable(String),
    #[error("cannot use a file that a compiler needs: {0}")]
    Io(#[from] io::Error),
}

/// One compiler in one configuration. Any number of threads may use it at once.
pub struct Compiler {
    spec: Spec,
    installation: Installation,
    version: Option<String>,
    identity: String,
    time_limit: Duration,
    runner: Runner,
    translator: Option<Translator>,
}

enum Runner {
    Program,
    Clang(Clang),
    Library(Pool<DxcLibrary>),
    Slang(Pool<SlangLibrary>),
}

impl Compiler {
    pub(crate) fn open(spec: Spec, worker: &Path) -> Result<Self, Error> {
        let mut installation = Installation::of(&spec)?;
        let stage = process::Stage::Compile(spec.name.clone());
        let (version, runner) = if spec.is_library() {
            let pool = Pool::new(worker, spec.path.clone(), stage);
            let version = installation.remember("version", || dxc::version(&pool))?;
            (Some(version), Runner::Library(pool))
        } else {
            let version = installation.program_version(&spec)?;
            let runner = match spec.kind {
                Kind::Clang => {
                    Runner::Clang(Clang::open(&spec, &mut installation, version.is_some())?)
                }
                // Other flags can make `slangc` write what its library does not hand over.
                Kind::Slang if spec.flags.iter().all(|flag| flag.starts_with("-O")) => {
                    match installation.library("libslang") {
                        Some(library) => Runner::Slang(Pool::new(worker, library.into(), stage)),
                        None => Runner::Program,
                    }
                }
                _ => Runner::Program,
            };
            (version, runner)
        };
        let translator =
            (spec.target == Target::Dxil).then(|| Translator::find(&spec)).transpose()?;
        let identity = installation.identity()?;
        let time_limit = spec.time_limit.unwrap_or(pace::USUAL_LIMIT);
        let mut compiler =
            Self { spec, installation, version, identity, time_limit, runner, translator };
        if compiler.spec.time_limit.is_none() {
            compiler.time_limit = compiler.measure_time_limit();
        }
        Ok(compiler)
    }

    pub fn name(&self) -> &str {
        &self.spec.name
    }

    pub fn kind(&self) -> Kind {
        self.spec.kind
    }

    pub fn target(&self) -> Target {
        self.spec.target
    }

    pub fn path(&self) -> &Path {
        &self.spec.path
    }

    /// The flags that its configuration adds to every compile.
    pub fn flags(&self) -> &[String] {
        &self.spec.flags
    }

    /// The configured limit, or else one that suits the speed of this build.
    pub fn time_limit(&self) -> Duration {
        self.time_limit
    }

    pub fn version(&self) -> &str {
        self.version.as_deref().unwrap_or("unknown")
    }

    /// A hash of its files, which tells apart patched builds of one version.
    pub fn identity(&self) -> &str {
        &self.identity
    }

    pub fn is_old_release(&self) -> bool {
        let numbers = self.version().split(|c: char| !c.is_ascii_digit());
        let numbers: Vec<u32> = numbers.map_while(|number| number.parse().ok()).take(2).collect();
        !numbers.is_empty() && numbers[..] < self.kind().oldest_current_version()[..]
    }

    /// Whether it has been rebuilt since it was opened, so that its identity is out of date.
    pub fn changed_on_disk(&self) -> bool {
        self.installation.changed_on_disk()
    }

    /// The command for a bug report. It reads `source.hlsl`.
    pub fn command_line(&self, shader: &Shader) -> String {
        let arguments = self.arguments(shader).unwrap_or_default();
        let words = [self.kind().program()].into_iter().chain(arguments.iter().map(String::as_str));
        words.chain(self.file_arguments()).map(quoted).collect::<Vec<_>>().join(" ")
    }

    pub fn compile(&self, shader: &Shader, options: &CompileOptions) -> Result<Compilation, Error> {
        let run::Output { product, log } = self.run(shader, options)?;
        let outcome = match (product, &self.translator) {
            (Ok(container), Some(translator)) => translator.translate(container)?,
            (Ok(bytes), None) => module(&bytes),
            (Err(Outcome::Invalid { message, .. }), None) if self.kind() == Kind::Dxc => {
                Outcome::Invalid { message, module: self.without_validation(shader, options)? }
            }
            (Err(outcome), _) => outcome,
        };
        Ok(Compilation { outcome, log })
    }

    fn without_validation(
        &self,
        shader: &Shader,
        options: &CompileOptions,
    ) -> Result<Option<Vec<u32>>, Error> {
        let mut options = options.clone();
        options.extra_flags.push("-Vd".into());
        Ok(self.run(shader, &options)?.product.ok().and_then(|bytes| words(&bytes)))
    }
}

/// As one word for a shell. Flags such as `-a=b` stay bare, as a person would type them.
pub fn quoted(word: &str) -> String {
    match log::pattern!(r"^[\w=+,./:-]+$").is_match(word) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

fn module(bytes: &[u8]) -> Outcome {
    words(bytes).map(Outcome::Module).unwrap_or_else(|| Outcome::Invalid {
        message: "the output is not a whole number of words".into(),
        module: None,
    })
}

fn words(bytes: &[u8]) -> Option<Vec<u32>> {
    let (words, []) = bytes.as_chunks() else { return None };
    Some(words.iter().copied().map(u32::from_le_bytes).collect())
}

/// The words of a source, outside comments.
fn identifiers(source: &str) -> impl Iterator<Item = &str> {
    let tokens = log::pattern!(r"//.*|/\*(?s:.*?)\*/|\w+").find_iter(source);
    tokens.map(|token| token.as_str()).filter(|token| !token.starts_with('/'))
}
