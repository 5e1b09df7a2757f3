//! clang, in the mode in which it takes DXC's command line.

mod backtrace;
mod fork_server;
mod messages;
mod passes;
mod precompiled;
mod report;
mod stand_in;
mod verifier;

use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use hlslsmith_hlsl::case::Flags;

use self::{fork_server::ForkServers, messages::MESSAGES, precompiled::PrecompiledHeaders};
use super::{
    adapter::{Adapter, BuildTree, Configuration, Facts},
    compilation::{Compilation, CompileFailure, Error, Shader},
    flags::{self, Unsupported},
    installation::Installation,
    job::{self, Job, JobResult, OUTPUT_FILE, SOURCE_FILE},
    reporting::Upstream,
    shared::Shared,
    spec::{Spec, Target},
};
use crate::{
    artifact::{Code, Dxil, Snapshot, Stage},
    cache,
    crash::Crash,
    text::pattern,
    worker::Warmth,
};

static FACTS: Facts = Facts {
    program: "clang",
    output_flag: "-Fo",
    configurations: &[
        Configuration { name: "clang", target: Target::Spirv, flags: &[], default: true },
        Configuration { name: "clang-dxil", target: Target::Dxil, flags: &[], default: true },
        Configuration { name: "clang-O1", target: Target::Spirv, flags: &["-O1"], default: false },
    ],
    build_tree: Some(BuildTree {
        option: "--llvm-build",
        files: &["bin/clang", "bin/clang-dxc", "clang", "clang-dxc"],
    }),
    // A clang on PATH is there for C, and seldom has what HLSL needs.
    find: || Some(cache::installed("conda")?.join("bin/clang-23")),
    required_flags: |_| &[],
    remedy: "give --llvm-build",
    oldest_current_version: [23, 0],
    upgrade: None,
    messages: &MESSAGES,
    refused_features: messages::refused_features,
    tuning: |_| {
        &[
            &["-Od", "-O1", "-O2"],
            &["-Zi"],
            &["-Wall"],
            &["-Wextra"],
            &["-Wconversion"],
            &["-Wunreachable-code"],
        ]
    },
    lit_feature: Some("Clang"),
    is_reference: true,
    is_arbiter: false,
    tracker: Some(Upstream { repository: "llvm/llvm-project", takes_reports: true }),
    report_form: report::form,
    reproduction: report::REPRODUCTION,
};

static SERVERS: Shared<ForkServers> = Shared::new();

pub(super) struct Clang {
    program: PathBuf,
    /// The program and its own libraries.
    binaries: Vec<PathBuf>,
    target: Target,
    version: Option<String>,
    /// What every run is given besides the shader's flags.
    common_arguments: Vec<String>,
    environment: Vec<(OsString, OsString)>,
    has_stand_in: bool,
    /// Without one, a compile for DirectX ends at the optimised IR.
    has_back_end: bool,
    /// None for a wrapper script, which is always run as it is.
    warm: Option<(Arc<ForkServers>, PrecompiledHeaders)>,
}

impl Adapter for Clang {
    fn facts() -> &'static Facts {
        &FACTS
    }

    fn open(spec: &Spec, installation: &mut Installation, _: &Path) -> Result<Self, Error> {
        let binaries =
            [vec![spec.path.clone()], installation.add_libraries(&["libLLVM", "libclang"])?]
                .concat();
        let version =
            installation.version(FACTS.program, "--version", pattern!(r"clang version (\S+)"))?;
        // Without `-Vd`, its exit status would depend on whether it finds a validator.
        let mut common_arguments =
            ["-fno-crash-diagnostics", "-Wno-everything", "-Vd"].map(String::from).to_vec();
        // A wrapper script that has not given its version is asked nothing more.
        let targets =
            if version.is_some() { installation.ask("-print-targets")? } else { String::new() };
        let has_target = |name| targets.split_whitespace().any(|word| word == name);
        if spec.target == Target::Spirv && !targets.is_empty() && !has_target("spirv") {
            return Err(lacks(spec, "SPIR-V target", "with SPIRV in LLVM_TARGETS_TO_BUILD"));
        }
        let has_back_end = spec.target == Target::Spirv || has_target("dxil");
        let own_headers = if version.is_some() { own_headers(spec, installation)? } else { None };
        let has_stand_in = own_headers.is_none();
        if let Some(headers) = own_headers {
            installation.add(headers);
        } else {
            let header = stand_in::install()?;
            common_arguments.extend(["-I".into(), header.with_file_name("").display().to_string()]);
            installation.add([header]);
        }
        let (program, target) = (spec.path.clone(), spec.target);
        let servers = || {
            (SERVERS.of(installation, || ForkServers::new(&program)), PrecompiledHeaders::default())
        };
        let warm = installation.is_native.then(servers);
        Ok(Self {
            program,
            binaries,
            target,
            version,
            common_arguments,
            environment: backtrace::environment()?,
            has_stand_in,
            has_back_end,
            warm,
        })
    }

    fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    fn arguments<'a>(&self, shader: &Shader<'a>) -> Result<Vec<&'a str>, Unsupported> {
        let mut arguments =
            flags::in_dxc_spelling(shader, self.target, report::REPRODUCTION.spirv_flags)?;
        arguments.retain(|flag| !flag.starts_with(Flags::SPIRV_OPT_PASSES));
        Ok([vec!["--driver-mode=dxc", "--no-default-config"], arguments].concat())
    }

    fn stages(&self) -> &'static [Stage] {
        const ALL: &[Stage] = &[Stage::FrontEnd, Stage::Optimiser, Stage::BackEnd];
        if self.has_back_end { ALL } else { &ALL[..2] }
    }

    fn has_llvm_ir(&self) -> bool {
        true
    }

    fn stage_flags(&self, stage: Stage) -> &'static [&'static str] {
        match stage {
            Stage::FrontEnd => &["-Xclang", "-emit-llvm", "-Xclang", "-disable-llvm-passes"],
            Stage::Optimiser => &["-Xclang", "-emit-llvm"],
            Stage::BackEnd => &[],
        }
    }

    fn compile(&self, job: &Job, stage: Stage) -> Result<Compilation, Error> {
        let run = self.run(job)?;
        let mut compilation = match (stage, self.target, run.product()) {
            (Stage::BackEnd, Target::Dxil, Some(container)) => {
                let dxil = |text: &[u8]| {
                    Ok(Code::Dxil(Dxil { text: job::text(text), container: container.into() }))
                };
                self.run(&job.with(&["-Xclang", "-S"]))?.compilation(stage, &MESSAGES, dxil)
            }
            (Stage::BackEnd, ..) => run.compilation(stage, &MESSAGES, job::spirv),
            _ => run.compilation(stage, &MESSAGES, |text| Ok(Code::LlvmIr(job::text(text)))),
        };
        match &mut compilation.failure {
            Some(failure @ CompileFailure::Rejected { .. }) => {
                if let Some(reason) = stand_in::lack_in_headers(&compilation.log, self.has_stand_in)
                {
                    *failure = CompileFailure::Unsupported { reason };
                }
            }
            // It died without a word, as it does when the stack overflows.
            Some(CompileFailure::Crash(crash)) if crash.message == "SIGSEGV" => {
                let log = self.run(&job.with(backtrace::SURVIVE_OVERFLOW))?.log();
                if log.contains("Stack dump:") {
                    *crash = Crash::read(&log, None, crash.message.clone());
                    compilation.log = log;
                }
            }
            _ => {}
        }
        Ok(compilation)
    }

    fn coverable_files(&self) -> Result<&[PathBuf], &'static str> {
        self.warm.as_ref().map(|_| &self.binaries[..]).ok_or("it is a wrapper script")
    }

    fn notes(&self) -> Vec<&'static str> {
        let notes = [
            self.has_stand_in.then_some(
                "has no hlsl.h, so a stand-in is used; for the real one, give --llvm-build",
            ),
            (!self.has_back_end)
                .then_some("has no DirectX back end, so it is judged as far as its optimised IR"),
        ];
        notes.into_iter().flatten().collect()
    }

    fn has_stand_in_header(&self) -> bool {
        self.has_stand_in
    }

    fn stand_in_calls(&self, source: &str) -> Vec<String> {
        if self.has_stand_in { stand_in::calls(source) } else { Vec::new() }
    }

    fn silent_truncation(&self, job: &Job) -> Result<Option<String>, Error> {
        if self.stand_in_calls(job.source).is_empty() {
            return Ok(None);
        }
        let log = self.run(&job.with(stand_in::SHOW_TRUNCATIONS))?.log();
        Ok(stand_in::truncation(job.source, &log))
    }

    fn verify_ir(&self, job: &Job) -> Result<Option<String>, Error> {
        let job = job.with(verifier::QUIETLY).with(verifier::VERIFY).with(&[
            "-o",
            OUTPUT_FILE,
            SOURCE_FILE,
        ]);
        let job = Job { environment: &self.environment, ..job };
        let run = job.in_folder(|folder| match &self.warm {
            Some((servers, _)) => servers.run(&job, folder),
            None => job.spawn(&self.program, folder),
        })?;
        Ok(verifier::complaint(&run.log()).filter(|_| !run.finished.succeeded()))
    }

    fn pass_snapshots(&self, job: &Job) -> Result<Option<Vec<Snapshot>>, Error> {
        let Some(text) = self.run(&job.with(self.stage_flags(Stage::FrontEnd)))?.text() else {
            return Ok(None);
        };
        let first = Snapshot { pass: String::new(), code: Code::LlvmIr(text) };
        let job = job.with(self.stage_flags(Stage::Optimiser)).with(passes::PRINT_CHANGES);
        let JobResult { finished, .. } = self.run(&job)?;
        let is_whole = finished.succeeded() && !finished.is_cut();
        Ok(is_whole.then(|| [vec![first], passes::snapshots(&finished.stderr)].concat()))
    }
}

impl Clang {
    fn run(&self, job: &Job) -> Result<JobResult, Error> {
        let mut job = Job { environment: &self.environment, ..job.clone() };
        // After the driver's mode, and before any flag that turns a warning back on.
        job.arguments.splice(1..1, self.common_arguments.iter().cloned());
        match self.warm.as_ref().filter(|_| job.warmth == Warmth::Warm) {
            Some((servers, headers)) => job
                .in_folder(|folder| headers.compile(&job, folder, |job| servers.run(job, folder))),
            None => job.run_program(&self.program, FACTS.output_flag),
        }
    }
}

fn lacks(spec: &Spec, what: &str, remedy: &str) -> Error {
    Error::Unusable(format!("{} has no {what}; build it {remedy}", spec.path.display()))
}

/// The build's HLSL headers, if it has them.
fn own_headers(spec: &Spec, installation: &Installation) -> Result<Option<Vec<PathBuf>>, Error> {
    let include = Path::new(installation.ask("-print-resource-dir")?.trim()).join("include");
    if include.join("hlsl.h").exists() {
        let parts = fs::read_dir(include.join("hlsl")).into_iter().flatten().flatten();
        let mut headers: Vec<_> =
            parts.map(|part| part.path()).filter(|path| path.is_file()).collect();
        headers.sort();
        headers.push(include.join("hlsl.h"));
        return Ok(Some(headers));
    }
    if installation.is_native && !include.join(stand_in::BUILT_ON).exists() {
        return Err(lacks(
            spec,
            "hlsl.h",
            "with -DCLANG_ENABLE_HLSL=ON, and its hlsl-resource-headers",
        ));
    }
    Ok(None)
}
