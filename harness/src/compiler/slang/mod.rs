//! Slang, which takes most of HLSL.

mod arguments;
mod library;

use std::{
    path::{Path, PathBuf},
    sync::LazyLock,
};

use self::library::SlangLibrary;
use super::{
    adapter::{Adapter, Configuration, Facts},
    compilation::{Compilation, Error, Shader},
    flags::Unsupported,
    installation::Installation,
    job::{self, Job},
    log::{Messages, Patterns},
    reporting::{ReportForm, Reproduction, Upstream},
    spec::{Spec, Target},
};
use crate::{
    artifact::Stage,
    cache,
    text::pattern,
    worker::{self, Pool, Warmth},
};

static FACTS: Facts = Facts {
    program: "slangc",
    output_flag: "-o",
    configurations: &[Configuration {
        name: "slang",
        target: Target::Spirv,
        flags: &[],
        default: false,
    }],
    build_tree: None,
    find: || packaged().or_else(|| which::which(FACTS.program).ok()),
    // The Slang that `setup` installs comes without its optimiser.
    required_flags: |path| if packaged().is_some_and(|it| it == path) { &["-O0"] } else { &[] },
    remedy: "put slangc on PATH",
    oldest_current_version: [2026, 0],
    upgrade: None,
    messages: &MESSAGES,
    refused_features: |_| Vec::new(),
    tuning: |_| &[],
    lit_feature: None,
    is_reference: false,
    is_arbiter: false,
    tracker: Some(Upstream { repository: "shader-slang/slang", takes_reports: true }),
    report_form: |_| ReportForm::GENERAL,
    reproduction: Reproduction::PLAIN,
};

static MESSAGES: LazyLock<Messages> = LazyLock::new(|| {
    Messages::new(Patterns {
        error: &[r"\b[Ee]rror(?: \d+|\[\w+\]): (.*)"],
        error_place: r"error\[\w+\]: .*\n *--> source\.hlsl:(\d+):(\d+)",
        fatal_error: &[r"^(?:\S+ )?(?:internal error|error ?\[?E?9999\d\]?)[^:\n]*: (.*)"],
        // The preprocessor's, among which are `#error` and `#warning`.
        diagnostic: &[r"^(?:\S+ )?(?:fatal )?(?:error|warning) ?\[?E?15\d{3}\]?: .*"],
        unknown_flag: &[r"(unknown command-line option.*)"],
        intended_refusal: &[r"may only inherit from one other struct type"],
        ..Patterns::default()
    })
});

fn packaged() -> Option<PathBuf> {
    Some(cache::installed("slang")?.join(FACTS.program))
}

pub(super) struct Slang {
    program: PathBuf,
    version: Option<String>,
    library: Option<Pool<SlangLibrary>>,
}

impl Adapter for Slang {
    fn facts() -> &'static Facts {
        &FACTS
    }

    fn open(spec: &Spec, installation: &mut Installation, worker: &Path) -> Result<Self, Error> {
        let libraries = installation.add_libraries(&["libslang"])?;
        let version =
            installation.version(FACTS.program, "-v", pattern!(r"\Av?(\d\S*|unknown)"))?;
        // Other flags can make `slangc` write what its library does not hand over.
        let is_plain = spec.flags.iter().all(|flag| flag.starts_with("-O"));
        let library = libraries.into_iter().next().filter(|_| is_plain);
        let library = library.map(|library| Pool::new(worker, library, spec.activity()));
        Ok(Self { program: spec.path.clone(), version, library })
    }

    fn serve_if_asked() {
        worker::serve_if_asked::<SlangLibrary>();
    }

    fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    fn arguments<'a>(&self, shader: &Shader<'a>) -> Result<Vec<&'a str>, Unsupported> {
        arguments::of(shader)
    }

    fn compile(&self, job: &Job, stage: Stage) -> Result<Compilation, Error> {
        let run = match self.library.as_ref().filter(|_| job.warmth == Warmth::Warm) {
            Some(pool) => library::compile(pool, job)?,
            None => job.run_program(&self.program, FACTS.output_flag)?,
        };
        Ok(run.compilation(stage, &MESSAGES, job::spirv))
    }
}
