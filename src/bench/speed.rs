//! The same programs in three ways: as a plain harness runs them, and under our two policies.

use anyhow::Result;
use hlslsmith_difftest::TestCase;
use hlslsmith_difftest::{self as difftest, Drivers, EarlierStages, Effort, Runner};
use hlslsmith_gen::{bytes_for_seed, generate};
use hlslsmith_harness::artifact::Code;
use hlslsmith_harness::compiler::{CompileOptions, Compiler};
use hlslsmith_harness::device::RunOptions;
use hlslsmith_harness::spirv::BoundModule;
use hlslsmith_harness::worker::Warmth;
use hlslsmith_hlsl::case::Case;
use hlslsmith_oracle::spirv;
use indicatif::ProgressBar;

use super::ProgramRange;
use super::meter::{Costs, Own};
use crate::stream::Novelty;
use crate::stream::program::{bare_frame, prepare};

#[derive(Default)]
pub struct Speed {
    /// A fresh process for each compile, validation and dispatch.
    pub baseline: Costs,
    pub all_devices: Costs,
    pub default: Costs,
    /// Valid modules that have expected values.
    pub modules: u64,
    /// Those of them that the default policy gave to the drivers.
    pub modules_on_drivers: u64,
    /// Compiles whose valid module, or lack of one, was not that of the plain command.
    pub differing_modules: u64,
}

type Words = Option<Vec<u32>>;

/// The three ways take turns program by program, so that a machine's moods reach them alike.
/// Each policy has a runner of its own, or the second would find that the first had learned its errors.
pub fn measure(
    runners: [&Runner; 2],
    sample: ProgramRange,
    progress: &ProgressBar,
) -> Result<Speed> {
    warm_up(runners, sample)?;
    let [runner, frugal_runner] = runners;
    let mut speed = Speed::default();
    let mut novelty = Novelty::in_mid_hunt();
    for seed in sample.seeds() {
        let way = |runner: &Runner,
                   costs: &mut Costs,
                   test: &mut dyn FnMut(&Compiler, &TestCase) -> Result<Words>| {
            let generated = costs
                .meter(Own::Generator, || generate(sample.profile, &bytes_for_seed(seed, None)));
            let Ok(prepared) = costs.meter(Own::Oracle, || prepare(generated)) else {
                return Ok(Vec::new());
            };
            let compilers = runner.toolchain.compilers.iter();
            costs.meter(Own::Rest, || {
                compilers.map(|it| test(it, &prepared.test)).collect::<Result<Vec<_>>>()
            })
        };
        let plain = way(runner, &mut speed.baseline, &mut |compiler, test| {
            plainly(runner, compiler, test)
        })?;
        let fast = way(runner, &mut speed.all_devices, &mut |compiler, test| {
            let trial =
                runner.trial(compiler, test, Drivers::All, EarlierStages::Never, Effort::Quick)?;
            // As it was compiled: the module that ran may have been given other bindings.
            Ok(match trial.code().filter(|_| trial.is_valid) {
                Some(Code::Spirv(words)) => Some(words.clone()),
                _ => None,
            })
        })?;
        way(frugal_runner, &mut speed.default, &mut |compiler, test| {
            let mut trial = frugal_runner.compile(compiler, &test.case, Effort::Quick)?;
            let Some(module) = trial
                .spirv
                .as_ref()
                .filter(|_| !trial.is_translated)
                .filter(|_| test.reference_run().is_some())
            else {
                return Ok(None);
            };
            let new = novelty.is_new(&spirv::features(module.words()));
            let earned = novelty.earns_drivers(new);
            speed.modules += 1;
            speed.modules_on_drivers += u64::from(earned);
            let reach = if earned { Drivers::All } else { Drivers::IfNeeded };
            frugal_runner.devices().execute(&mut trial, test, reach, Effort::Quick)?;
            Ok(None)
        })?;
        speed.differing_modules += plain.iter().zip(&fast).filter(|(a, b)| a != b).count() as u64;
        progress.inc(1);
    }
    Ok(speed)
}

/// A hunt starts its workers once, and precompiles a header once for each set of flags, so it
/// must not pay for either in every few programs.
fn warm_up(runners: [&Runner; 2], sample: ProgramRange) -> Result<()> {
    let frame = bare_frame();
    let mut flag_sets = Vec::new();
    for seed in sample.seeds() {
        let flags = generate(sample.profile, &bytes_for_seed(seed, None)).flags;
        if !flag_sets.contains(&flags) {
            flag_sets.push(flags);
        }
    }
    for runner in runners {
        for compiler in &runner.toolchain.compilers {
            runner.trial(compiler, &frame, Drivers::All, EarlierStages::Never, Effort::Quick)?;
            // A header is built when its flags come for the second time.
            for flags in flag_sets.iter().chain(&flag_sets) {
                runner.compile(
                    compiler,
                    &Case { flags: flags.clone(), ..frame.case.clone() },
                    Effort::Quick,
                )?;
            }
        }
    }
    Ok(())
}

/// What a lit-style harness does and no more: it has our short time limits, symbolises no crash,
/// and interprets a module only to protect hardware.
fn plainly(runner: &Runner, compiler: &Compiler, test: &TestCase) -> Result<Words> {
    let case = &test.case;
    let options = CompileOptions {
        fresh_process: true,
        ..Effort::Quick.compile_options(compiler, compiler.last_stage())
    };
    let mut compilation = compiler.compile(&difftest::shader(case), &options)?;
    let (None, Some(Code::Spirv(words))) =
        (compilation.failure, compilation.artifacts.pop().map(|it| it.code))
    else {
        return Ok(None);
    };
    let Ok(module) = runner.toolchain.validator.validate(&words, Warmth::Fresh)? else {
        return Ok(None);
    };
    let (Ok(mut bound), Some(_)) =
        (BoundModule::new(&module, &case.pipeline), test.reference_run())
    else {
        return Ok(Some(words));
    };
    for device in &runner.toolchain.devices {
        if device.is_hardware() {
            bound
                .run_on_cpu(|words, pipeline| spirv::execute(words, pipeline, &Default::default()))
                .ok();
        }
        device.run(
            &bound,
            RunOptions { warmth: Warmth::Fresh, ..Effort::Quick.run_options(device) },
        )?;
    }
    Ok(Some(words))
}
