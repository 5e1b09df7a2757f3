//! glslang's HLSL front end.

mod arguments;

use std::{
    path::{Path, PathBuf},
    sync::LazyLock,
};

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
use crate::{artifact::Stage, cache, text::pattern};

static FACTS: Facts = Facts {
    program: "glslang",
    output_flag: "-o",
    configurations: &[Configuration {
        name: "glslang",
        target: Target::Spirv,
        flags: &[],
        default: false,
    }],
    build_tree: None,
    find: || {
        let installed = cache::installed("conda").map(|folder| folder.join("bin/glslang"));
        installed.or_else(|| which::which(FACTS.program).ok())
    },
    required_flags: |_| &[],
    remedy: "put glslang on PATH",
    oldest_current_version: [16, 0],
    upgrade: None,
    messages: &MESSAGES,
    refused_features: |_| Vec::new(),
    tuning: |_| &[],
    lit_feature: None,
    is_reference: false,
    is_arbiter: false,
    tracker: Some(Upstream { repository: "KhronosGroup/glslang", takes_reports: false }),
    report_form: |_| ReportForm::GENERAL,
    reproduction: Reproduction::PLAIN,
};

static MESSAGES: LazyLock<Messages> = LazyLock::new(|| {
    Messages::new(Patterns {
        error: &[r"^ERROR: (?:\S+:\d+: )?(.*)", r"^\S+\(\d+\): error at column \d+, (.*)"],
        // Only the first error is more than an echo.
        error_place: r"ERROR: source\.hlsl:(\d+): '([^']+)' :(?s:.*)",
        diagnostic: &[r"^(?:ERROR|WARNING): \S+:\d+: .*"],
        unknown_flag: &[r"Error: (\S+ unrecognized command-line option)"],
        ..Patterns::default()
    })
});

pub(super) struct Glslang {
    program: PathBuf,
    version: Option<String>,
}

impl Adapter for Glslang {
    fn facts() -> &'static Facts {
        &FACTS
    }

    fn open(spec: &Spec, installation: &mut Installation, _: &Path) -> Result<Self, Error> {
        installation.add_libraries(&["libglslang", "libSPIRV"])?;
        let version = pattern!(r"Glslang Version: (?:\d+:)?(\S+)");
        let version = installation.version(FACTS.program, "--version", version)?;
        Ok(Self { program: spec.path.clone(), version })
    }

    fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    fn arguments<'a>(&self, shader: &Shader<'a>) -> Result<Vec<&'a str>, Unsupported> {
        arguments::of(shader)
    }

    fn compile(&self, job: &Job, stage: Stage) -> Result<Compilation, Error> {
        let run = job.run_program(&self.program, FACTS.output_flag)?;
        Ok(run.compilation(stage, &MESSAGES, job::spirv))
    }
}
