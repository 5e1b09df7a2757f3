//! The same programs in three ways: as a plain harness runs them, and under our two policies.

use anyhow::Result;
use hlslsmith_gen::{bytes_for_seed, generate};
use hlslsmith_harness::compiler::{CompileOptions, Compiler, Outcome};
use hlslsmith_harness::device::RunOptions;
use hlslsmith_harness::spirv::BoundModule;
use hlslsmith_harness::worker::Warmth;
use hlslsmith_hlsl::case::Case;
use hlslsmith_oracle::spirv;
use hlslsmith_triage::lab::{self, Care, Lab, Reach};
use hlslsmith_triage::subject::Subject;
use indicatif::ProgressBar;

use super::Sample;
use super::meter::{Costs, Own};
use crate::campaign::Novelty;
use crate::campaign::program::{bare_frame, prepare};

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
/// Each policy has a lab of its own, or the second would find that the first had learned its errors.
pub fn measure(labs: [&Lab; 2], sample: Sample, progress: &ProgressBar) -> Result<Speed> {
    warm_up(labs, sample)?;
    let [lab, frugal_lab] = labs;
    let mut speed = Speed::default();
    let mut novelty = Novelty::in_mid_hunt();
    for seed in sample.seeds() {
        let way = |lab: &Lab,
                   costs: &mut Costs,
                   test: &mut dyn FnMut(&Compiler, &Subject) -> Result<Words>| {
            let generated = costs
                .meter(Own::Generator, || generate(sample.profile, &bytes_for_seed(seed, None)));
            let Ok(prepared) = costs.meter(Own::Oracle, || prepare(generated)) else {
                return Ok(Vec::new());
            };
            let compilers = lab.toolchain.compilers.iter();
            costs.meter(Own::Rest, || {
                compilers.map(|it| test(it, &prepared.subject)).collect::<Result<Vec<_>>>()
            })
        };
        let plain = way(lab, &mut speed.baseline, &mut |compiler, subject| {
            plainly(lab, compiler, subject)
        })?;
        let fast = way(lab, &mut speed.all_devices, &mut |compiler, subject| {
            let trial = lab.trial(compiler, subject, Reach::All, Care::Quick)?;
            Ok(trial.module().map(|module| module.words().to_vec()))
        })?;
        way(frugal_lab, &mut speed.default, &mut |compiler, subject| {
            let mut trial = frugal_lab.build(compiler, &subject.case, Care::Quick)?;
            let Some(module) = trial.module().filter(|_| subject.proof().is_some()) else {
                return Ok(None);
            };
            let new = novelty.is_new(&spirv::features(module.words()));
            let earned = novelty.earns_drivers(new);
            speed.modules += 1;
            speed.modules_on_drivers += u64::from(earned);
            let reach = if earned { Reach::All } else { Reach::Cpu };
            frugal_lab.execute(&mut trial, subject, reach, Care::Quick)?;
            Ok(None)
        })?;
        speed.differing_modules += plain.iter().zip(&fast).filter(|(a, b)| a != b).count() as u64;
        progress.inc(1);
    }
    Ok(speed)
}

/// A hunt starts its workers once, and precompiles a header once for each set of flags, so it
/// must not pay for either in every few programs.
fn warm_up(labs: [&Lab; 2], sample: Sample) -> Result<()> {
    let frame = bare_frame();
    let mut flag_sets = Vec::new();
    for seed in sample.seeds() {
        let flags = generate(sample.profile, &bytes_for_seed(seed, None)).flags;
        if !flag_sets.contains(&flags) {
            flag_sets.push(flags);
        }
    }
    for lab in labs {
        for compiler in &lab.toolchain.compilers {
            lab.trial(compiler, &frame, Reach::All, Care::Quick)?;
            // A header is built when its flags come for the second time.
            for flags in flag_sets.iter().chain(&flag_sets) {
                lab.build(
                    compiler,
                    &Case { flags: flags.clone(), ..frame.case.clone() },
                    Care::Quick,
                )?;
            }
        }
    }
    Ok(())
}

/// What a lit-style harness does and no more: it has our short time limits, symbolises no crash,
/// and interprets a module only to protect hardware.
fn plainly(lab: &Lab, compiler: &Compiler, subject: &Subject) -> Result<Words> {
    let case = &subject.case;
    let time_limit = Some(Care::Quick.limit(compiler.time_limit()));
    let options = CompileOptions { time_limit, fresh_process: true, ..CompileOptions::default() };
    let Outcome::Module(words) = compiler.compile(&lab::shader(case), &options)?.outcome else {
        return Ok(None);
    };
    let Ok(module) = lab.toolchain.validator.validate(&words, Warmth::Fresh)? else {
        return Ok(None);
    };
    let (Ok(mut bound), Some(_)) = (BoundModule::new(&module, &case.pipeline), subject.proof())
    else {
        return Ok(Some(words));
    };
    for device in &lab.toolchain.devices {
        if device.is_hardware() {
            bound
                .run_on_cpu(|words, pipeline| spirv::execute(words, pipeline, &Default::default()))
                .ok();
        }
        device
            .run(&bound, RunOptions { warmth: Warmth::Fresh, ..Care::Quick.run_options(device) })?;
    }
    Ok(Some(words))
}
