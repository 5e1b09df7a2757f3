//! Everything that goes with a finding: the grid, the caveats, the stage and the files.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hlslsmith_difftest::{
    self as difftest, Blame, Devices, Drivers, EarlierStages, Effort, Failure, Reproducer, Run,
    TestCase, Trial, Verdict, blame, passes,
};
use hlslsmith_harness::artifact::{Artifact, Code, Stage};
use hlslsmith_harness::compiler::Compiler;
use hlslsmith_harness::translator::Translator;
use hlslsmith_hlsl::case::{Case, Mismatch};
use hlslsmith_reduce::Twin;
use sha2::{Digest, Sha256};

use crate::measure::{Measured, text_of};
use crate::signature::Keys;
use crate::signature::trigger::Trigger;
use crate::store::{
    Attachment, Attachments, Caveat, CompilerBuild, DeviceBuild, Finding, Setup, SpirvOptRun,
    Status, Variant, WrongValue, now,
};

const MAX_WRONG_VALUES: usize = 16;
/// They make 96 characters of base 64, with no padding.
const BYTES_IN_A_LINE: usize = 72;
const ID_LENGTH: usize = 10;

pub struct Evidence {
    pub finding: Finding,
    pub attachments: Attachments,
}

/// What a finding says of the compiler, which need not be on this machine.
#[derive(Clone)]
pub struct Provenance {
    pub build: CompilerBuild,
    /// Empty for a module from a pack, which does not hold them.
    pub arguments: Vec<String>,
    pub old_release: bool,
    /// Whether the case calls a function of the stand-in for clang's header.
    pub calls_stand_in: bool,
}

impl Provenance {
    pub fn of(compiler: &Compiler, case: &Case) -> Self {
        let build = CompilerBuild {
            name: compiler.name().into(),
            kind: compiler.kind().to_string(),
            version: compiler.version().into(),
            identity: compiler.identity().into(),
            command: compiler.command_line(&difftest::shader(case)),
        };
        let calls_stand_in = !compiler.stand_in_calls(&case.source).is_empty();
        let arguments = compiler.arguments(&difftest::shader(case));
        Self { build, arguments, old_release: compiler.is_old_release(), calls_stand_in }
    }
}

impl Evidence {
    /// Shows the case to every device and compiler. `confirmed` is from [`Reproducer::confirm`].
    pub fn gather(
        reproducer: Reproducer,
        confirmed: Trial,
        test: &TestCase,
    ) -> difftest::Result<Option<Self>> {
        let Reproducer { runner, compiler, failure } = reproducer;
        let mut everywhere = confirmed.clone();
        runner.devices().execute(&mut everywhere, test, Drivers::All, Effort::Thorough)?;
        blame::assign(std::slice::from_mut(&mut everywhere), test);
        // A failure that comes and goes may not have shown this time.
        let mut trials =
            vec![if failure.seen_in(&everywhere).is_some() { everywhere } else { confirmed }];
        for other in runner.toolchain.compilers.iter().filter(|it| it.name() != compiler.name()) {
            trials.push(runner.trial(
                other,
                test,
                Drivers::All,
                EarlierStages::Never,
                Effort::Quick,
            )?);
        }
        runner.settle_blame(&mut trials, test)?;
        let provenance = Provenance::of(compiler, &test.case);
        let mut evidence = Self::of(failure, test, &trials, provenance, runner.devices());
        let (validator, trial) = (&runner.toolchain.validator, &trials[0]);
        if let Some(Self { finding, attachments }) = &mut evidence {
            let compilers = runner.toolchain.compilers.iter();
            finding.setup = Setup {
                flags: compiler.flags().into(),
                has_own_headers: !compiler.has_stand_in_header(),
                versions: compilers.map(|it| (it.name().into(), it.version().into())).collect(),
            };
            let stage = failure.early_stage.unwrap_or(compiler.last_stage());
            let is_of_code =
                failure.verdict.needs_execution() || failure.verdict == Verdict::InvalidIr;
            finding.ir_command = (is_of_code && compiler.yields_llvm_ir(stage))
                .then(|| compiler.command_line_to(&difftest::shader(&test.case), stage));
            if let (Blame::Translator, Some(Code::Dxil(dxil))) = (finding.blame, trial.code()) {
                let input = Translator::input(dxil);
                let lines =
                    input.chunks(BYTES_IN_A_LINE).map(|it| BASE64_STANDARD.encode(it) + "\n");
                attachments.insert(Attachment::Container, lines.collect());
            }
            let translation = trial.spirv.as_ref().filter(|_| trial.is_translated);
            let translation = translation
                .map(|it| Artifact { stage: Stage::BackEnd, code: Code::Spirv(it.words().into()) });
            for artifact in trial.artifact.iter().chain(&translation) {
                attachments.insert(file_of(artifact, true), text_of(&artifact.code, validator)?);
            }
        }
        Ok(evidence)
    }

    /// Adds what is too dear to gather for any case but a reduced one.
    pub fn complete(
        &mut self,
        reproducer: Reproducer,
        reduced: &TestCase,
        measured: &Measured,
        twin: Option<&Twin>,
    ) -> difftest::Result<()> {
        let Self { finding, attachments } = self;
        let Variant { trigger, keys, .. } = (&measured.signature).into();
        (finding.reduced, finding.trigger, finding.keys) = (true, trigger, keys);
        finding.carriers = Trigger::carriers(&reduced.features).names();
        finding.stage = passes::describe(finding.verdict, finding.component(), finding.passes());
        finding.twin = twin.map(|twin| twin.description.clone());
        attachments.extend(twin.map(|twin| (Attachment::Twin, twin.case.to_test_file())));
        let Reproducer { runner, compiler, failure } = reproducer;
        let validator = &runner.toolchain.validator;
        let earlier = compiler.stages().iter().filter(|&&stage| stage != compiler.last_stage());
        let mut optimisers_input = None;
        for &stage in earlier.filter(|_| failure.is_the_compilers()) {
            let options = Effort::Quick.compile_options(compiler, stage);
            for artifact in compiler.compile(&difftest::shader(&reduced.case), &options)?.artifacts
            {
                attachments.insert(file_of(&artifact, false), text_of(&artifact.code, validator)?);
                optimisers_input.get_or_insert(artifact.code);
            }
        }
        let input = measured.pass.as_ref().map(|pass| &pass.input).or(optimisers_input.as_ref());
        if let (Some(flags), Some(Code::Spirv(input))) = (finding.spirv_opt_flags(), input)
            && let Some(version) = validator.optimiser_version(&flags)
        {
            let fails = passes::fails_in_spirv_opt(reproducer, reduced, input, &flags)?;
            finding.spirv_opt = fails.map(|fails| SpirvOptRun { version, fails });
        }
        if let Some(diff) = modules_diff(reproducer, &reduced.case)? {
            attachments.insert(Attachment::ModulesDiff, diff);
        }
        if let Some(pass) = &measured.pass {
            let (before, after) = match pass.input {
                Code::Spirv(_) => (Attachment::SpirvBeforePass, Attachment::SpirvAfterPass),
                _ => (Attachment::IrBeforePass, Attachment::IrAfterPass),
            };
            attachments.insert(before, text_of(&pass.input, validator)?);
            attachments.insert(after, text_of(&pass.output, validator)?);
        }
        Ok(())
    }

    /// `None` unless the first of `trials`, which have their blame, shows the failure.
    pub fn of(
        failure: &Failure,
        test: &TestCase,
        trials: &[Trial],
        provenance: Provenance,
        devices: Devices,
    ) -> Option<Self> {
        let (trial, witnesses) = trials.split_first()?;
        let seen = failure.seen_in(trial)?;
        // A compiler's fault is shown on a real driver where one agrees.
        let on_driver = trial.runs().find(|run| {
            run.driver().is_some() && (run.blame, run.verdict) == (seen.run.blame, seen.run.verdict)
        });
        let shown = on_driver.filter(|_| failure.driver.is_none()).unwrap_or(&seen.run);
        let device = shown.device.as_ref().map(|id| DeviceBuild {
            name: id.to_string(),
            version: devices.executor(Some(id)).version(),
        });
        let earlier = trial.earlier_fault.iter().flat_map(|earlier| earlier.runs());
        let test_file = test.case.to_test_file();
        let Run { verdict, blame, reason, component, symptom, message, .. } = seen.run.clone();
        let (trigger, other_triggers, other_classes, niche, variants) = Default::default();
        let (reduced, twin, hits, turned, link, also_known_as) = Default::default();
        #[rustfmt::skip]
        let finding = Finding {
            id: format!("{:x}", Sha256::digest(failure.class() + &test_file))[..ID_LENGTH].into(),
            caveats: caveats(failure, &provenance, test, shown, witnesses),
            compiler: provenance.build,
            arguments: provenance.arguments,
            ir_command: None,
            setup: Setup::default(),
            spirv_opt: None,
            carriers: Vec::new(),
            target: trial.compiler.target,
            blame: blame.unwrap_or(Blame::Unknown),
            contrast: failure.contrast.clone(),
            stack: trial.stack.clone(),
            wrong_values: seen.mismatches.iter().take(MAX_WRONG_VALUES).map(wrong_value).collect(),
            runs: earlier.chain(trial.runs()).cloned().chain(witnesses.iter().flat_map(Trial::summary)).collect(),
            stage: passes::describe(verdict, component, &[]),
            keys: Some(Keys::of(&Failure::of(&seen.run), test)),
            found: now(),
            status: Status::New,
            device, verdict, reason, symptom, message, trigger, other_triggers, other_classes, niche,
            variants, reduced, twin, hits, turned, link, also_known_as,
        };
        let attachments = Attachments::from([
            (Attachment::Original, test_file.clone()),
            (Attachment::Case, test_file),
            (Attachment::Log, trial.log.clone()),
        ]);
        Some(Self { finding, attachments })
    }
}

/// From the old build's module to the new one's, at the stage that shows the failure.
fn modules_diff(reproducer: Reproducer, case: &Case) -> difftest::Result<Option<String>> {
    let Reproducer { runner, compiler, failure } = reproducer;
    let Some(builds) = runner.builds().filter(|_| failure.contrast.is_some()) else {
        return Ok(None);
    };
    let stage = failure.early_stage.unwrap_or(compiler.last_stage());
    let mut texts = Vec::new();
    for build in builds {
        let options = Effort::Thorough.compile_options(build, stage);
        let Some(artifact) = build.compile(&difftest::shader(case), &options)?.artifacts.pop()
        else {
            return Ok(None);
        };
        texts.push(text_of(&artifact.code, &runner.toolchain.validator)?);
    }
    let diff = similar::TextDiff::from_lines(&texts[0], &texts[1]);
    Ok(Some(diff.unified_diff().header(builds[0].name(), builds[1].name()).to_string()))
}

fn file_of(artifact: &Artifact, is_last: bool) -> Attachment {
    match (&artifact.code, artifact.stage) {
        (Code::Spirv(_), _) if is_last => Attachment::Disassembly,
        (Code::Spirv(_), _) => Attachment::FrontEndSpirv,
        (Code::Dxil(_), _) if is_last => Attachment::Dxil,
        (_, Stage::FrontEnd) => Attachment::FrontEndIr,
        _ => Attachment::OptimisedIr,
    }
}

fn caveats(
    failure: &Failure,
    provenance: &Provenance,
    test: &TestCase,
    shown: &Run,
    witnesses: &[Trial],
) -> Vec<Caveat> {
    let of_compiler = failure.is_the_compilers();
    let of_values = of_compiler && failure.verdict.needs_execution();
    let witnessed = witnesses.iter().any(|other| match of_values {
        true => other.runs().any(|run| run.verdict == Verdict::Ok),
        false => other.accepted(),
    });
    // A crash or an invalid module is a fault whatever the program means.
    let needs_witness = of_values || failure.verdict == Verdict::Rejected;
    let mut reliances = test.reference_run().into_iter().flat_map(|run| &run.reliances);
    let silent = reliances.any(|reliance| reliance.specification_is_silent());
    [
        (Caveat::OnlyWitness, needs_witness && !witnessed),
        (Caveat::OnlyCpu, shown.is_on_cpu()),
        (Caveat::SpecificationSilent, needs_witness && silent),
        (Caveat::StandInHeader, of_compiler && provenance.calls_stand_in),
        (Caveat::OldRelease, of_compiler && provenance.old_release),
    ]
    .into_iter()
    .filter_map(|(caveat, applies)| applies.then_some(caveat))
    .collect()
}

fn wrong_value(mismatch: &Mismatch) -> WrongValue {
    let subscript = mismatch.index.map(|index| format!("[{index}]")).unwrap_or_default();
    WrongValue {
        place: format!("{}{subscript}", mismatch.buffer),
        expected: mismatch.expected.clone(),
        actual: mismatch.actual.clone(),
    }
}
