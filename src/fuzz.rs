//! The campaign under libFuzzer, one input at a time.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{env, fmt};

use anyhow::{Context, Result, anyhow, ensure};
use hlslsmith_difftest::{Runner, Trial};
pub use hlslsmith_gen::Profile;
use hlslsmith_gen::{Mask, generate};
use hlslsmith_harness::config::Generation;
use hlslsmith_harness::{process, toolchain};
use hlslsmith_triage::store::{self, Attachment, Finding, Folder, Mutes, Status};

use crate::campaign::hunt::new_log;
use crate::campaign::reduction::Reducer;
use crate::campaign::{Campaign, Covering, Policy, Shard};
use crate::stream::program::TestProgram;
use crate::stream::steering::SteeringMode;
use crate::stream::{Guidance, NO_SEEDS, Seeds, Stream, focus};

/// As the program's exit status for bad usage, input or toolchain.
const BAD_INPUT: i32 = 2;
const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");
/// One makes libFuzzer keep the input, and all would soon fill its counters.
const BLOCKS_SHOWN: usize = 8;
/// libFuzzer ends a run without warning, which may lose one part in so many of its steering and coverage.
const MOST_LOST: u32 = 20;
const SAVE_INTERVAL: Duration = Duration::from_secs(2);

/// Its seeds decide what an input stands for, so printing and replaying need them as fuzzing does.
fn stream(profile: Profile) -> &'static Stream {
    static STREAM: OnceLock<Stream> = OnceLock::new();
    STREAM.get_or_init(|| {
        let config = env::var_os("HLSLSMITH_CONFIG").map(PathBuf::from);
        let focus = or_exit(focus::read(profile, &Generation::default(), config.as_deref()));
        Stream::new(profile, seeds()).with_focus(focus)
    })
}

fn seeds() -> Seeds {
    // libFuzzer passes over flags that begin with two dashes.
    let flag = env::args_os()
        .find_map(|argument| Some(argument.to_str()?.strip_prefix("--seeds=")?.into()));
    let folder = flag.or_else(|| env::var_os("HLSLSMITH_SEEDS"));
    folder.map_or_else(Seeds::default, |folder| or_exit(Seeds::in_folder(Path::new(&folder))))
}

pub struct Fuzzer {
    stream: &'static Stream,
    campaign: Campaign,
    /// libFuzzer was given files to run, and not a corpus to grow.
    replaying: bool,
    keep_going: bool,
    /// Of the input that was steered last, which libFuzzer runs next.
    mode: SteeringMode,
    /// The position of the compiler that it was steered for. They take turns.
    turn: Option<usize>,
    started: Instant,
    saved: Instant,
    saved_all: Instant,
}

/// What libFuzzer should know of an input.
#[derive(Default)]
pub struct Report {
    /// Hashes of what the compilers made of it, and blocks of theirs that it was the first to reach.
    pub features: Vec<u32>,
    /// The run should end with this input as its artifact.
    pub crash: bool,
}

/// Shows an input as the program that it stands for.
pub struct Source<'a>(pub Profile, pub &'a [u8]);

impl fmt::Debug for Source<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match stream(self.0).seeds.mutant(self.1) {
            Some(Ok(mutant)) => f.write_str(&mutant.test.case.source),
            Some(Err(dropped)) => write!(f, "// {}", dropped.0),
            None => f.write_str(&hlslsmith_hlsl::print(&generate(self.0, self.1).program)),
        }
    }
}

impl Fuzzer {
    pub fn start(profile: Profile) -> Self {
        or_exit(Self::open(profile))
    }

    pub fn test(&mut self, bytes: &[u8]) -> Report {
        if self.replaying && self.stream.seeds.are_missing_for(bytes) {
            return or_exit(Err(anyhow!(NO_SEEDS)));
        }
        let Ok(prepared) = self.stream.program(bytes) else { return Report::default() };
        or_exit(if self.replaying { self.replay(&prepared) } else { self.fuzz(&prepared) })
    }

    /// `bytes` without the bans of its mask, on which a mutation would be wasted.
    pub fn unsteer(bytes: &[u8]) -> Vec<u8> {
        let (mask, rest) = Mask::split(bytes);
        mask.without_rules().join(rest)
    }

    /// `bytes` with a mask that avoids known bugs, and at times as a mutant if there are seeds.
    pub fn steer(&mut self, bytes: &[u8], seed: u32) -> Vec<u8> {
        self.turn = Some(
            self.turn.map_or(0, |turn| turn + 1) % self.campaign.runner.toolchain.compilers.len(),
        );
        let (steering, compiler) = (Some(&self.campaign.steering), self.compiler());
        let guidance = Guidance { steering, compiler, ..Guidance::default() };
        let steered;
        (steered, self.mode) = self.stream.guide(bytes.to_vec(), seed.into(), &guidance);
        steered
    }

    fn compiler(&self) -> Option<&str> {
        Some(self.campaign.runner.toolchain.compilers[self.turn?].name())
    }

    fn open(profile: Profile) -> Result<Self> {
        let stream = stream(profile);
        let names = |variable| {
            env::var(variable)
                .map_or(Vec::new(), |list| list.split(',').map(String::from).collect())
        };
        let runner = Runner::open(&toolchain::Options {
            worker: build_worker()?,
            config: env::var_os("HLSLSMITH_CONFIG").map(PathBuf::from),
            llvm_build: None,
            dxc_dir: None,
            compilers: names("HLSLSMITH_COMPILERS"),
            devices: names("HLSLSMITH_DEVICES"),
        })?;
        let out = env::var_os("HLSLSMITH_OUT")
            .map_or(Path::new(CHECKOUT).join("findings"), PathBuf::from);
        let folder = Folder::open_or_create(&out)?.muted_by(Mutes::load_default()?);
        store::tidy(&folder)?;
        let log = new_log(&folder, profile, None, Shard::WHOLE)?;
        let policy = Policy {
            all_devices: false,
            reduce: true,
            reduce_for_steering: true,
            covering: Covering::Afresh,
        };
        // What earlier hunts queued is left to later ones: no input of this run could stand for it.
        let campaign = Campaign::open(runner, folder, log, policy)?;
        Ok(Self {
            stream,
            campaign,
            replaying: env::args_os().skip(1).any(|argument| Path::new(&argument).is_file()),
            keep_going: env::var_os("HLSLSMITH_KEEP_GOING").is_some_and(|value| value == "1"),
            mode: SteeringMode::Steered,
            turn: None,
            started: Instant::now(),
            saved: Instant::now(),
            saved_all: Instant::now(),
        })
    }

    fn fuzz(&mut self, prepared: &TestProgram) -> Result<Report> {
        let before = self.campaign.known_bugs.unreduced();
        let feedback = self.campaign.test(prepared, self.compiler(), self.mode)?;
        let mut found = false;
        // Reducing at once is what ties a new finding to the input that libFuzzer will save.
        let reducer = Reducer { campaign: &self.campaign, should_stop: &|| false };
        let reduced = feedback.queued.iter().map(|name| reducer.reduce_named(name));
        let all = reduced.collect::<Result<Vec<_>>>()?.into_iter().flatten();
        for recorded in all.filter(|it| it.new && it.finding.reduced) {
            if self.campaign.known_bugs.folder().finding(&recorded.finding.id)?.status
                != Status::Muted
            {
                self.show(&recorded.finding)?;
                found = true;
            }
        }
        // What cannot be reduced is a finding all the same.
        for finding in self.campaign.known_bugs.unreduced() {
            if finding.status == Status::New
                && before.iter().all(|earlier| earlier.id != finding.id)
            {
                self.show(&finding)?;
                found = true;
            }
        }
        if found || self.saved.elapsed() >= SAVE_INTERVAL {
            self.campaign.log.lock().unwrap().seconds = self.started.elapsed().as_secs_f64();
            if found || self.saved_all.elapsed() >= self.started.elapsed() / MOST_LOST {
                self.campaign.save()?;
                self.saved_all = Instant::now();
            } else {
                self.campaign.save_counts()?;
            }
            self.saved = Instant::now();
        }
        let blocks = feedback.new_blocks.into_iter().take(BLOCKS_SHOWN);
        Ok(Report {
            features: feedback.module_features.into_iter().chain(blocks).collect(),
            crash: found && !self.keep_going,
        })
    }

    /// Unsteered, on every device, and with no regard to what is known.
    fn replay(&self, prepared: &TestProgram) -> Result<Report> {
        let test = &prepared.test;
        let trials = self.campaign.runner.examine(test)?;
        let faults: Vec<_> = trials.iter().flat_map(Trial::faults).map(|seen| &seen.run).collect();
        eprintln!("\n{}", test.case.source);
        for run in &faults {
            let device =
                run.device.as_ref().map(|device| format!(" on {device}")).unwrap_or_default();
            eprintln!("{}{device} {}: {}", run.compiler, run.verdict, run.message);
        }
        Ok(Report { features: Vec::new(), crash: !faults.is_empty() })
    }

    fn show(&self, finding: &Finding) -> Result<()> {
        let folder = self.campaign.known_bugs.folder();
        let case = folder.case(&finding.id)?;
        let path = folder.path(&finding.id, Attachment::Case);
        eprintln!(
            "\nnew finding: {}\n\n{}\n\nsaved as {}\n",
            finding.signature_line(),
            case.source.trim(),
            path.display()
        );
        Ok(())
    }
}

/// Compilers and drivers run in the ordinary program, which has no instrumentation to slow them.
fn build_worker() -> Result<PathBuf> {
    let checkout = Path::new(CHECKOUT);
    let target =
        env::var_os("CARGO_TARGET_DIR").map_or(checkout.join("target"), |dir| checkout.join(dir));
    let mut cargo = Command::new(env!("CARGO"));
    // Build scripts watch what `cargo run` sets, so passing it on would rebuild what is up to date.
    let of_package =
        |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_some_and(of_package)) {
        cargo.env_remove(name);
    }
    let status = cargo
        .args(["build", "--release", "--bin", "hlslsmith", "--target-dir"])
        .arg(&target)
        .current_dir(checkout)
        .env_remove("RUSTFLAGS")
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .status()
        .context("cannot run cargo to build the workers")?;
    ensure!(status.success(), "cannot build the workers; `cargo build --release` shows why");
    Ok(target.join("release/hlslsmith"))
}

/// Trouble with the toolchain or the folder is no finding, so it must not end as a crash does.
fn or_exit<T>(result: Result<T>) -> T {
    result.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        process::exit_at_once(BAD_INPUT)
    })
}
