//! The DirectX Shader Compiler, as a library or as a program.

mod api;
mod backtrace;
mod library;
mod messages;
mod passes;

use std::{
    env,
    path::{Path, PathBuf},
};

use self::{
    library::{DxcLibrary, Request},
    messages::MESSAGES,
};
use super::{
    adapter::{Adapter, BuildTree, Configuration, Facts},
    compilation::{Compilation, CompileFailure, Error, Shader},
    flags::{self, Unsupported},
    installation::Installation,
    job::{self, Job, Run, SOURCE_FILE},
    pass_search::{PassSearch, Trial},
    reporting::{ReportForm, Tracker},
    spec::{Spec, Target},
};
use crate::{
    artifact::{Code, Dxil, Stage},
    cache,
    text::pattern,
    worker::{self, Pool},
};

static FACTS: Facts = Facts {
    program: "dxc",
    output_flag: "-Fo",
    configurations: &[
        Configuration { name: "dxc", target: Target::Spirv, flags: &[], default: true },
        Configuration { name: "dxc-dxil", target: Target::Dxil, flags: &[], default: false },
        Configuration { name: "dxc-Od", target: Target::Spirv, flags: &["-Od"], default: false },
        Configuration {
            name: "dxc-202x",
            target: Target::Spirv,
            flags: &["-HV", "202x"],
            default: false,
        },
    ],
    build_tree: Some(BUILD_TREE),
    find: || {
        let on_path = which::which(FACTS.program).ok();
        (on_path.map(|program| library::beside(&program).unwrap_or(program)))
            .or_else(|| BUILD_TREE.find(Path::new(&env::var_os("VULKAN_SDK")?)))
            .or_else(packaged)
    },
    required_flags: |_| &[],
    remedy: "put dxc on PATH, or give --dxc-dir",
    oldest_current_version: [1, 9],
    messages: &MESSAGES,
    lit_feature: Some("DXC"),
    is_reference: true,
    tracker: Some(Tracker { repository: "microsoft/DirectXShaderCompiler", takes_reports: true }),
    report_form: |_| ReportForm {
        title_prefix: Some("[SPIR-V] "),
        labels: &["bug", "spirv", "needs-triage"],
        headings: ["Description", "Steps to Reproduce", "Actual Behavior", "Environment"],
        explorer: Some("dxc_trunk"),
        ..ReportForm::GENERAL
    },
};

/// The library comes first because it can be kept warm.
const BUILD_TREE: BuildTree = BuildTree {
    option: "--dxc-dir",
    files: &["lib/libdxcompiler.so", "libdxcompiler.so", "bin/dxc", "dxc"],
};

fn packaged() -> Option<PathBuf> {
    Some(cache::installed("dxc")?.join("libdxcompiler.so"))
}

pub(super) struct Dxc {
    path: PathBuf,
    target: Target,
    version: Option<String>,
    /// None if `path` is a program.
    library: Option<Pool<DxcLibrary>>,
}

impl Adapter for Dxc {
    fn facts() -> &'static Facts {
        &FACTS
    }

    fn open(spec: &Spec, installation: &mut Installation, worker: &Path) -> Result<Self, Error> {
        let path = spec.path.clone();
        let library = spec.is_library().then(|| Pool::new(worker, path.clone(), spec.activity()));
        let version = match &library {
            Some(pool) => Some(installation.remember("version", || library::version(pool))?),
            None => {
                let linked = installation.add_libraries(&["libdxcompiler"])?;
                if linked.is_empty() && installation.is_native {
                    installation.add(library::beside(&path));
                }
                let version = pattern!(r"dxcompiler\S*: (\d[^\s;]*(?:;[\w-]+\))?)");
                installation.version(FACTS.program, "--version", version)?
            }
        };
        Ok(Self { path, target: spec.target, version, library })
    }

    fn serve_if_asked() {
        worker::serve_if_asked::<DxcLibrary>();
    }

    fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    fn arguments<'a>(&self, shader: &Shader<'a>) -> Result<Vec<&'a str>, Unsupported> {
        let is_old = self.version().is_some_and(|version| FACTS.is_old_release(version));
        let for_spirv =
            if is_old { spirv_arguments_of_old_releases(shader.source) } else { vec![] };
        flags::in_dxc_spelling(shader, self.target, &for_spirv)
    }

    fn compile(&self, job: &Job) -> Result<Compilation, Error> {
        let mut compilation = self.compile_once(job)?;
        if let Some(CompileFailure::Invalid { .. }) = compilation.failure {
            compilation.artifacts = self.compile_once(&job.with(&["-Vd"]))?.artifacts;
        }
        Ok(compilation)
    }

    fn note(&self) -> Option<&'static str> {
        let note =
            "a third party's copy, pinned by hash; for your own, put dxc on PATH or give --dxc-dir";
        packaged().filter(|packaged| *packaged == self.path).map(|_| note)
    }

    fn find_pass(&self, _: &Job, trial: Trial) -> Result<PassSearch, Error> {
        if self.target == Target::Spirv {
            passes::bisect(trial)
        } else {
            Ok(PassSearch::CannotTell)
        }
    }
}

impl Dxc {
    fn run(&self, job: &Job) -> Result<Run, Error> {
        match &self.library {
            Some(pool) => library::compile(pool, job),
            None => job.run_program(&self.path, FACTS.output_flag),
        }
    }

    fn compile_once(&self, job: &Job) -> Result<Compilation, Error> {
        let (run, stage) = (self.run(job)?, Stage::Optimiser);
        let Some(container) = run.product().filter(|_| self.target == Target::Dxil) else {
            return Ok(run.compilation(stage, &MESSAGES, job::spirv));
        };
        let container = container.to_vec();
        let listing = self.disassemble(&container, job)?;
        let compilation = listing.compilation(stage, &MESSAGES, |text| {
            let text = String::from_utf8_lossy(text).trim_end_matches('\0').into();
            Ok(Code::Dxil(Dxil { text, container }))
        });
        Ok(Compilation { log: run.log() + &compilation.log, ..compilation })
    }

    fn disassemble(&self, container: &[u8], job: &Job) -> Result<Run, Error> {
        if let Some(pool) = &self.library {
            return library::call(pool, &Request::Disassemble { container: container.into() }, job);
        }
        // Given no output file, the program prints the listing.
        let job = job.with(&[SOURCE_FILE]);
        let mut run = job.in_folder(|folder| job.spawn(&self.path, folder))?;
        run.output = Some(std::mem::take(&mut run.finished.stdout).into());
        Ok(run)
    }
}

fn spirv_arguments_of_old_releases(source: &str) -> Vec<&'static str> {
    let mut arguments = Vec::new();
    if source.contains("Wave") {
        // Otherwise wave operations declare an NVIDIA capability that they do not use.
        arguments.extend(["-fspv-extension=KHR", "-fspv-extension=SPV_EXT_descriptor_indexing"]);
    }
    if pattern!(r"RWStructuredBuffer\s*<[^;(){}]*>\s*\w+\s*\[").is_match(source) {
        arguments.push("-fvk-allow-rwstructuredbuffer-arrays");
    }
    arguments
}
