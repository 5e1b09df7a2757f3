//! The DirectX Shader Compiler, as a library or as a program.

mod api;
mod backtrace;
mod library;
mod messages;
mod passes;
mod unroll;

use std::{
    env,
    path::{Path, PathBuf},
};

use hlslsmith_hlsl::case::ShaderStage;

pub use self::messages::AMBIGUOUS_RESOURCE;
use self::{
    library::{DxcService, Library, Request},
    messages::MESSAGES,
};
use super::{
    adapter::{Adapter, BuildTree, Configuration, Facts},
    compilation::{Compilation, CompileFailure, Error, Shader},
    flags::{self, Unsupported},
    installation::Installation,
    job::{self, Job, JobResult, SOURCE_FILE},
    reporting::{ReportForm, Reproduction, Upstream},
    spec::{Spec, Target},
};
use crate::{
    artifact::{Code, Dxil, Snapshot, Stage},
    cache,
    crash::needs_sanitiser,
    spirv::Validator,
    text::pattern,
    worker,
};

static FACTS: Facts = Facts {
    program: "dxc",
    output_flag: "-Fo",
    configurations: &[
        Configuration { name: "dxc", target: Target::Spirv, flags: &[], default: true },
        Configuration { name: "dxc-dxil", target: Target::Dxil, flags: &[], default: true },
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
        let named_by = |variable| {
            BUILD_TREE.find(Path::new(&env::var_os(variable).filter(|it| !it.is_empty())?))
        };
        let on_path = || which::which(FACTS.program).ok();
        named_by("HLSLSMITH_DXC_DIR")
            .or_else(|| BUILD_TREE.find(&cache::installed("dxc-release")?))
            .or_else(|| on_path().map(|program| library::beside(&program).unwrap_or(program)))
            .or_else(|| named_by("VULKAN_SDK"))
            .or_else(packaged)
    },
    required_flags: |_| &[],
    remedy: "put dxc on PATH, or give --dxc-dir",
    oldest_current_version: [1, 9],
    upgrade: Some("`hlslsmith setup dxc-release` installs Microsoft's current release"),
    messages: &MESSAGES,
    refused_features: messages::refused_features,
    tuning: |target| match target {
        Target::Spirv => &[
            &[
                "-Od",
                "-Oconfig=-Os",
                "-Oconfig=-O,--loop-unswitch",
                "-Oconfig=-O,--loop-peeling",
                "-Oconfig=-O,--loop-invariant-code-motion,--code-sink",
                "-Oconfig=-O,--strength-reduction",
            ],
            &["-Zi", "-fspv-debug=vulkan"],
            &["-fspv-reduce-load-size"],
            &["-fspv-preserve-bindings"],
        ],
        Target::Dxil => &[
            &["-Od", "-O1", "-O2"],
            &["-Zi"],
            &["-Gfp"],
            &["-Gis"],
            &["-Wall"],
            &["-all-resources-bound"],
            &["-res-may-alias"],
        ],
    },
    lit_feature: Some("DXC"),
    is_reference: true,
    is_arbiter: true,
    tracker: Some(Upstream { repository: "microsoft/DirectXShaderCompiler", takes_reports: true }),
    report_form: |fault| ReportForm {
        title_prefix: (fault.target == Some(Target::Spirv)).then_some("[SPIR-V] "),
        labels: match fault.target {
            Some(Target::Spirv) => vec!["bug", "spirv", "needs-triage"],
            _ => vec!["bug", "needs-triage"],
        },
        headings: ["Description", "Steps to Reproduce", "Actual Behavior", "Environment"],
        explorer: Some("dxc_trunk"),
        ..ReportForm::GENERAL
    },
    reproduction: Reproduction {
        embeds_spirv_opt: true,
        retired_flags: &[ALLOW_ARRAYS],
        ..Reproduction::PLAIN
    },
};

/// The library comes first because it can be kept warm.
const BUILD_TREE: BuildTree = BuildTree {
    option: "--dxc-dir",
    files: &["lib/libdxcompiler.so", "libdxcompiler.so", "bin/dxc", "dxc"],
};

const ALLOW_ARRAYS: &str = "-fvk-allow-rwstructuredbuffer-arrays";

fn packaged() -> Option<PathBuf> {
    Some(cache::installed("dxc")?.join("libdxcompiler.so"))
}

pub(super) struct Dxc {
    spec: Spec,
    version: Option<String>,
    /// The library that compiles or, for a program, the one that it is a shell around.
    library: Option<Library>,
    /// To assemble what spirv-opt prints.
    spirv_tools: Option<Validator>,
    /// [`ALLOW_ARRAYS`] went within 1.8, once such arrays needed it no more.
    knows_array_flag: bool,
}

impl Adapter for Dxc {
    fn facts() -> &'static Facts {
        &FACTS
    }

    fn open(spec: &Spec, installation: &mut Installation, worker: &Path) -> Result<Self, Error> {
        let library = if spec.is_library() {
            Some(spec.path.clone())
        } else if let Some(linked) = installation.add_libraries(&["libdxcompiler"])?.pop() {
            Some(linked)
        } else {
            library::beside(&spec.path).inspect(|library| installation.add([library.clone()]))
        };
        if spec.is_library() && needs_sanitiser(&spec.path) {
            return Err(Error::Unusable(format!(
                "{} was built with AddressSanitizer, so only its own program can load it; name bin/dxc instead",
                spec.path.display()
            )));
        }
        let library = library
            .filter(|path| !needs_sanitiser(path))
            .map(|path| Library::new(path, installation, worker));
        let version = match library.as_ref().filter(|_| spec.is_library()) {
            Some(library) => Some(installation.remember("version", || library.version())?),
            None => {
                let version = pattern!(r"dxcompiler\S*: (\d[^\s;]*(?:;[\w-]+\))?)");
                installation.version(FACTS.program, "--version", version)?
            }
        };
        let spirv_tools = Validator::find(worker);
        let mut dxc =
            Self { spec: spec.clone(), version, library, spirv_tools, knows_array_flag: false };
        if dxc.is_old_release() && spec.target == Target::Spirv {
            let answer =
                installation.remember(ALLOW_ARRAYS, || Ok(dxc.knows(ALLOW_ARRAYS)?.to_string()))?;
            dxc.knows_array_flag = answer == "true";
        }
        Ok(dxc)
    }

    fn serve_if_asked() {
        worker::serve_if_asked::<DxcService>();
    }

    fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    fn arguments<'a>(&self, shader: &Shader<'a>) -> Result<Vec<&'a str>, Unsupported> {
        flags::in_dxc_spelling(shader, self.spec.target, &self.spirv_arguments(shader))
    }

    /// Without optimisation SPIR-V is still legalised, while DXIL is finished.
    fn stages(&self) -> &'static [Stage] {
        let level = self.spec.flags.iter().rfind(|flag| pattern!("^[-/]O[d0-3]$").is_match(flag));
        match (level.is_some_and(|level| level.ends_with(['d', '0'])), self.spec.target) {
            (false, _) => &[Stage::FrontEnd, Stage::Optimiser],
            (true, Target::Spirv) => &[Stage::FrontEnd, Stage::BackEnd],
            (true, Target::Dxil) => &[Stage::FrontEnd],
        }
    }

    fn stage_flags(&self, stage: Stage) -> &'static [&'static str] {
        match self.spec.target {
            _ if self.stages().last() == Some(&stage) => &[],
            Target::Spirv => &["-fcgl"],
            Target::Dxil => &["-Od"],
        }
    }

    fn compile(&self, job: &Job, stage: Stage) -> Result<Compilation, Error> {
        let mut compilation = self.compile_once(job, stage)?;
        if let Some(CompileFailure::Unsupported { reason }) = &compilation.failure
            && reason.contains(unroll::NO_BOUND)
            && unroll::are_all_counted(job.source)
        {
            compilation.failure = Some(CompileFailure::Rejected { message: reason.clone() });
        }
        if let Some(CompileFailure::Invalid { message }) = &compilation.failure
            && self.spec.target == Target::Spirv
            && pattern!("[Pp]ointer|OpSelect|OpPhi").is_match(message)
            && (messages::selects_a_buffer(message) || self.has_ambiguous_resource(job)?)
        {
            compilation.failure =
                Some(CompileFailure::Unsupported { reason: AMBIGUOUS_RESOURCE.into() });
        }
        let is_invalid = matches!(compilation.failure, Some(CompileFailure::Invalid { .. }));
        if is_invalid
            || (compilation.failure.is_some() && messages::failed_validation(&compilation.log))
        {
            compilation.artifacts = self.compile_once(&job.with(&["-Vd"]), stage)?.artifacts;
        }
        Ok(compilation)
    }

    fn coverable_files(&self) -> Result<&[PathBuf], &'static str> {
        let file = self.compiling_library().map(|_| std::slice::from_ref(&self.spec.path));
        file.ok_or("it is a program or a wrapper script, and only libdxcompiler.so is kept warm")
    }

    fn notes(&self) -> Vec<&'static str> {
        let note =
            "a third party's copy, pinned by hash; for your own, put dxc on PATH or give --dxc-dir";
        Vec::from_iter(packaged().filter(|packaged| *packaged == self.spec.path).map(|_| note))
    }

    fn pass_snapshots(&self, job: &Job) -> Result<Option<Vec<Snapshot>>, Error> {
        let job = job.with(&["-Vd"]);
        match (self.spec.target, &self.spirv_tools, &self.library) {
            (Target::Spirv, Some(tools), _) => {
                let run = self.run(&job.with(&["-fspv-print-all"]))?;
                let log = run.log();
                let is_whole = run.finished.succeeded()
                    && !run.finished.is_cut()
                    && log.len() < Snapshot::MOST_BYTES;
                if is_whole { passes::of_spirv_opt(&log, tools) } else { Ok(None) }
            }
            (Target::Dxil, _, Some(library)) => {
                match self.compile_once(&job, Stage::Optimiser)?.result() {
                    Ok(Code::Dxil(real)) => passes::replay(library, &job, &real.text),
                    _ => Ok(None),
                }
            }
            _ => Ok(None),
        }
    }
}

impl Dxc {
    fn is_old_release(&self) -> bool {
        self.version().is_some_and(|version| FACTS.is_old_release(version))
    }

    fn knows(&self, flag: &str) -> Result<bool, Error> {
        let job = Job::probe("[numthreads(1, 1, 1)] void main() {}").with(&["-spirv", flag]);
        Ok(self.run(&job)?.finished.succeeded())
    }

    /// HLSL forbids it. DXC says so only for DXIL, and for SPIR-V leaves it to the validator.
    fn has_ambiguous_resource(&self, job: &Job) -> Result<bool, Error> {
        let mut for_dxil = job.clone();
        for_dxil
            .arguments
            .retain(|flag| !pattern!("^-(?:spirv$|fspv-|fvk-|Oconfig)").is_match(flag));
        Ok(self.run(&for_dxil)?.log().contains(AMBIGUOUS_RESOURCE))
    }

    fn spirv_arguments(&self, shader: &Shader) -> Vec<&'static str> {
        let (source, mut arguments) = (shader.source, Vec::new());
        // What is never run may well need other extensions.
        let may_run = shader.flags.stage() == ShaderStage::Compute
            && !pattern!(r"Texture|\bdd[xy]|fwidth|WaveMatch|WaveMulti|vk::ext_").is_match(source);
        if self.is_old_release() && may_run && source.contains("Wave") {
            // Otherwise wave operations declare an NVIDIA capability that they do not use.
            arguments
                .extend(["-fspv-extension=KHR", "-fspv-extension=SPV_EXT_descriptor_indexing"]);
        }
        if self.knows_array_flag
            && pattern!(r"RWStructuredBuffer\s*<[^;(){}]*>\s*\w+\s*\[").is_match(source)
        {
            arguments.push(ALLOW_ARRAYS);
        }
        arguments
    }

    /// None if a program compiles.
    fn compiling_library(&self) -> Option<&Library> {
        self.library.as_ref().filter(|_| self.spec.is_library())
    }

    fn run(&self, job: &Job) -> Result<JobResult, Error> {
        match self.compiling_library() {
            Some(library) => library.compile(job),
            None => job.run_program(&self.spec.path, FACTS.output_flag),
        }
    }

    fn compile_once(&self, job: &Job, stage: Stage) -> Result<Compilation, Error> {
        let run = self.run(job)?;
        let Some(container) = run.product().filter(|_| self.spec.target == Target::Dxil) else {
            return Ok(run.compilation(stage, &MESSAGES, job::spirv));
        };
        let compilation = self.disassemble(container, job)?.compilation(stage, &MESSAGES, |text| {
            Ok(Code::Dxil(Dxil { text: job::text(text), container: container.into() }))
        });
        Ok(Compilation { log: run.log() + &compilation.log, ..compilation })
    }

    fn disassemble(&self, container: &[u8], job: &Job) -> Result<JobResult, Error> {
        if let Some(library) = self.compiling_library() {
            // A new process would add nothing to what a new compile shows.
            let job = Job { warmth: worker::Warmth::Warm, ..job.clone() };
            return library.call(Request::Disassemble { container: container.into() }, &job);
        }
        // Given no output file, the program prints the listing.
        let job = job.with(&[SOURCE_FILE]);
        let mut run = job.in_folder(|folder| job.spawn(&self.spec.path, folder))?;
        run.output = Some(std::mem::take(&mut run.finished.stdout).into());
        Ok(run)
    }
}
