//! HLSL compilers, each behind the same interface and outside our process.

mod adapter;
mod clang;
mod compilation;
mod dxc;
mod flags;
mod glslang;
mod installation;
mod job;
mod kind;
mod log;
mod reporting;
mod shared;
mod slang;
mod spec;

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use hlslsmith_hlsl::{case::Flags, feature::Pattern};

pub(crate) use self::spec::Spec;
use self::{
    adapter::Adapter, flags::Unsupported, installation::Installation, job::Job, shared::Shared,
};
pub use self::{
    compilation::{Compilation, CompileFailure, CompileOptions, Error, Shader},
    dxc::AMBIGUOUS_RESOURCE,
    flags::is_only_for_vulkan,
    job::{OUTPUT_FILE, SOURCE_FILE},
    kind::Kind,
    reporting::{Effect, Fault, ReportForm, Reproduction, StandIn, Upstream},
    spec::Target,
};
use crate::{
    artifact::{Snapshot, Stage},
    coverage::{Patch, Tracer, Uncoverable},
    process::{self, Limits},
    text::pattern,
    worker::Warmth,
};
pub use crate::{
    crash::{Assertion, Crash},
    text::quoted,
};

const USUAL_TIME_LIMIT: Duration = Duration::from_secs(10);
/// A release build takes about this share of the usual limit for the probe.
const PROBES_IN_A_LIMIT: u32 = 100;
/// So many breakpoints take a hundredth of the shortest time limit.
const HARMLESS_TRAPS: usize = 1000;
const PROBE: &str = "
RWStructuredBuffer<uint> In : register(u0);
RWStructuredBuffer<uint> Out : register(u1);
[numthreads(1, 1, 1)] void main(uint3 id : SV_DispatchThreadID) { Out[id.x] = In[id.x]; }
";

/// One compiler in one configuration. Any number of threads may use it at once.
pub struct Compiler {
    kind: Kind,
    spec: Spec,
    installation: Installation,
    adapter: Box<dyn Adapter>,
    identity: String,
    time_limit: Duration,
    tracer: Option<Arc<Tracer>>,
}

impl Compiler {
    pub(crate) fn open(kind: Kind, spec: Spec, worker: &Path) -> Result<Self, Error> {
        let mut installation = Installation::of(&spec)?;
        let adapter = kind.open(&spec, &mut installation, worker)?;
        let identity = installation.identity()?;
        let time_limit = spec.time_limit.unwrap_or(USUAL_TIME_LIMIT);
        let mut compiler =
            Self { kind, spec, installation, adapter, identity, time_limit, tracer: None };
        if compiler.spec.time_limit.is_none() {
            // A build with assertions and no optimisation is many times slower.
            compiler.time_limit = time_limit.max(compiler.probe_time() * PROBES_IN_A_LIMIT);
        }
        Ok(compiler)
    }

    pub fn name(&self) -> &str {
        &self.spec.name
    }

    /// What it refuses by design, and so is never asked for by its own stream of programs.
    pub fn refused_features(&self) -> Vec<Pattern> {
        let names = (self.kind.facts().refused_features)(self.target());
        names.iter().map(|name| name.parse().expect("it is in the vocabulary")).collect()
    }

    /// Groups of flags, of which a program may have one each. A configuration with flags of its own
    /// is there to be tested with those.
    pub fn tuning(&self) -> &'static [&'static [&'static str]] {
        if self.flags().is_empty() { (self.kind.facts().tuning)(self.target()) } else { &[] }
    }

    pub fn kind(&self) -> Kind {
        self.kind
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
        self.adapter.version().unwrap_or("unknown")
    }

    /// A hash of its files, which tells apart patched builds of one version.
    pub fn identity(&self) -> &str {
        &self.identity
    }

    pub fn is_old_release(&self) -> bool {
        self.kind.facts().is_old_release(self.version())
    }

    /// From now on its warm workers say which basic blocks they are the first to reach, and which of
    /// `watched` they reach. Configurations of one build share their workers, and so their tracer.
    pub fn cover(&mut self, watched: HashSet<u32>) -> Result<(), Uncoverable> {
        static TRACERS: Shared<Tracer> = Shared::new();
        let files = self.coverable_files()?;
        let create = || Tracer::new(files, watched);
        self.tracer = Some(TRACERS.try_of(&self.installation, create)?);
        Ok(())
    }

    pub fn tracer(&self) -> Option<&Arc<Tracer>> {
        self.tracer.as_ref()
    }

    /// How its code differs from that of another build.
    pub fn patch_since(&self, old: &Self) -> Result<Patch, Uncoverable> {
        Patch::between(old.coverable_files()?, self.coverable_files()?)
    }

    fn coverable_files(&self) -> Result<&[PathBuf], Uncoverable> {
        self.adapter.coverable_files().map_err(Uncoverable::NoWarmWorker)
    }

    /// Whether it has been rebuilt since it was opened, so that its identity is out of date.
    pub fn changed_on_disk(&self) -> bool {
        self.installation.changed_on_disk()
    }

    /// What the user should know about it before trusting what it shows.
    pub fn notes(&self) -> Vec<String> {
        let old = "an old release: check its bugs on a current one";
        let notes = self.adapter.notes().into_iter().chain(self.is_old_release().then_some(old));
        notes.chain(self.upgrade()).map(String::from).collect()
    }

    /// How to get a current version, if this is an old one and we offer another.
    pub fn upgrade(&self) -> Option<&'static str> {
        self.kind.facts().upgrade.filter(|_| self.is_old_release())
    }

    /// The stages whose artifacts it can give, in order. The last is what a plain compile yields.
    pub fn stages(&self) -> &[Stage] {
        self.adapter.stages()
    }

    /// Whether the artifact of one of [`Self::stages`] is LLVM IR, which no device takes.
    pub fn yields_llvm_ir(&self, stage: Stage) -> bool {
        self.adapter.has_llvm_ir() && stage != Stage::BackEnd
    }

    /// What to add to the shader's flags for the artifact of one of [`Self::stages`].
    pub fn stage_flags(&self, stage: Stage) -> &[&str] {
        self.adapter.stage_flags(stage)
    }

    /// The arguments of a plain compile, without the program and the files. None at all for a
    /// shader that this compiler cannot be asked to compile.
    pub fn arguments(&self, shader: &Shader) -> Vec<String> {
        self.arguments_to(shader, self.last_stage())
    }

    /// The command for a bug report, which stops after `stage`. It reads `source.hlsl`.
    pub fn command_line_to(&self, shader: &Shader, stage: Stage) -> String {
        let (facts, arguments) = (self.kind.facts(), self.arguments_to(shader, stage));
        let words = [facts.program].into_iter().chain(arguments.iter().map(String::as_str));
        let files = [facts.output_flag, OUTPUT_FILE, SOURCE_FILE];
        words.chain(files).map(quoted).collect::<Vec<_>>().join(" ")
    }

    pub fn command_line(&self, shader: &Shader) -> String {
        self.command_line_to(shader, self.last_stage())
    }

    pub fn compile(&self, shader: &Shader, options: &CompileOptions) -> Result<Compilation, Error> {
        let stage = options.stage.unwrap_or(self.last_stage());
        let job = self.job(shader, options).and_then(|job| match self.stages().contains(&stage) {
            true => Ok(job),
            false => Err(format!("{} shows no {stage}", self.name())),
        });
        let job = match job {
            Ok(job) => job,
            Err(reason) => {
                let failure = Some(CompileFailure::Unsupported { reason });
                return Ok(Compilation { failure, ..Compilation::default() });
            }
        };
        let compilation = self.compile_stage(&job.with(self.stage_flags(stage)), stage)?;
        match self.fault_of_installation(&compilation) {
            Some(cause) => Err(Error::Unusable(format!("compiler {}: {cause}", self.name()))),
            None => Ok(compilation),
        }
    }

    fn compile_stage(&self, job: &Job, stage: Stage) -> Result<Compilation, Error> {
        let mut compilation = self.adapter.compile(job, stage)?;
        let reach = job.trace.as_ref().map(|trace| trace.collect()).unwrap_or_default();
        let may_be_our_doing = match &compilation.failure {
            Some(CompileFailure::Hang { .. }) => reach.traps > HARMLESS_TRAPS,
            Some(CompileFailure::Crash(crash)) => {
                job.trace.is_some() && crash.message.contains("SIGTRAP")
            }
            _ => false,
        };
        if may_be_our_doing {
            let plain = Job { warmth: Warmth::Fresh, trace: None, ..job.clone() };
            compilation = self.adapter.compile(&plain, stage)?;
        }
        Ok(Compilation { reach, ..compilation })
    }

    /// What the build's own parser and verifier find wrong with LLVM IR that it has made. None if
    /// they find nothing, or it has none.
    pub fn verify_ir(&self, text: &str) -> Result<Option<String>, Error> {
        self.adapter.verify_ir(&self.job_for(text, Vec::new(), &CompileOptions::default()))
    }

    /// The module as it enters the optimiser, and after each pass that changed it. Empty if this
    /// build cannot show them all, or they are too large.
    pub fn pass_snapshots(&self, shader: &Shader) -> Result<Vec<Snapshot>, Error> {
        let Ok(mut job) = self.job(shader, &CompileOptions::default()) else {
            return Ok(Vec::new());
        };
        job.limits.log = Snapshot::MOST_BYTES;
        Ok(self.adapter.pass_snapshots(&job)?.unwrap_or_default())
    }

    /// Whether it came without the header that declares HLSL's functions, so that ours is used.
    pub fn has_stand_in_header(&self) -> bool {
        self.adapter.has_stand_in_header()
    }

    /// The functions of the stand-in header that `source` names.
    pub fn stand_in_calls(&self, source: &str) -> Vec<String> {
        self.adapter.stand_in_calls(source)
    }

    /// Compiles again with warnings on. Gives the first about an argument that was cut down to fit
    /// a function of the stand-in header: a wrong result may then be the header's fault.
    pub fn silent_truncation(&self, shader: &Shader) -> Result<Option<String>, Error> {
        let job = self.job(shader, &CompileOptions::default());
        job.map_or(Ok(None), |job| self.adapter.silent_truncation(&job))
    }

    pub fn last_stage(&self) -> Stage {
        *self.stages().last().expect("a compiler has a stage")
    }

    fn arguments_to(&self, shader: &Shader, stage: Stage) -> Vec<String> {
        let job = self.job(shader, &CompileOptions::default());
        job.map(|job| job.with(self.stage_flags(stage)).arguments).unwrap_or_default()
    }

    fn job<'a>(
        &self,
        shader: &Shader<'a>,
        options: &CompileOptions,
    ) -> Result<Job<'a>, Unsupported> {
        let own = self.adapter.arguments(shader)?.into_iter().map(String::from);
        let added = self.flags().iter().cloned();
        Ok(self.job_for(shader.source, own.chain(added).collect(), options))
    }

    fn job_for<'a>(
        &self,
        source: &'a str,
        arguments: Vec<String>,
        options: &CompileOptions,
    ) -> Job<'a> {
        Job {
            source,
            arguments,
            limits: Limits::with_cpu(options.time_limit.unwrap_or(self.time_limit)),
            warmth: if options.fresh_process { Warmth::Fresh } else { Warmth::Warm },
            activity: self.spec.activity(),
            environment: &[],
            trace: self
                .tracer
                .as_ref()
                .filter(|_| !options.fresh_process)
                .and_then(|it| it.trace().ok())
                .map(Arc::new),
        }
    }

    /// The cause of a failure that is due to the installation or the configuration.
    fn fault_of_installation(&self, compilation: &Compilation) -> Option<String> {
        // DXC's messages spell some flags as on Windows.
        let is_configured = |word: &str| self.flags().contains(&word.replacen('/', "-", 1));
        let no_room = pattern!("No space left on device|quota exceeded|File too large");
        let needs_room = |message: &str| format!("{message}; set TMPDIR to a folder with room");
        let failure = compilation.failure.as_ref()?;
        let messages = self.kind.facts().messages;
        let log = messages.own_words(&compilation.log);
        match failure {
            CompileFailure::Unsupported { reason }
                if !messages.points_at_the_source(&compilation.log) =>
            {
                let mut words =
                    reason.split([' ', '\'', '"', ':']).map(|it| it.trim_end_matches('.'));
                words.any(is_configured).then(|| format!("{reason}; correct its `flags`"))
            }
            CompileFailure::Rejected { .. } | CompileFailure::Crash(_)
                if no_room.is_match(&log) =>
            {
                log.lines().find(|line| no_room.is_match(line)).map(needs_room)
            }
            // A shell's status for a program that it cannot find or start.
            CompileFailure::Crash(crash)
                if pattern!("exit status 12[67]$").is_match(&crash.message) =>
            {
                Some(format!(
                    "{} cannot start it: {}",
                    self.path().display(),
                    compilation.log.trim()
                ))
            }
            _ => None,
        }
    }

    /// Zero if the probe does not compile: that trouble is reported when it matters.
    fn probe_time(&self) -> Duration {
        let spent = || process::cpu_by_activity().remove(&self.spec.activity()).unwrap_or_default();
        let measure = || {
            let before = spent();
            let shader = Shader { source: PROBE, flags: &Flags::default(), entry: "main" };
            let options = CompileOptions { fresh_process: true, ..CompileOptions::default() };
            match self.compile(&shader, &options)?.failure {
                None => Ok((spent() - before).as_millis().to_string()),
                Some(failure) => Err(Error::Unusable(format!("{failure:?}"))),
            }
        };
        let milliseconds = self.installation.remember("probe-time", measure).ok();
        Duration::from_millis(milliseconds.and_then(|text| text.parse().ok()).unwrap_or(0))
    }
}
