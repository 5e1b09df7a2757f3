//! What is wrong, with which shader, and in which part of the compiler.

use hlslsmith_difftest::{Blame, BlameReason, Change, Component, Verdict};
use hlslsmith_harness::compiler::{SOURCE_FILE, Target};
use hlslsmith_hlsl::case::ShaderStage;
use similar::TextDiff;

use super::part::{Part, fact};
use crate::report::text::ReportText;
use crate::store::{Attachment, Finding, SpirvOptRun};

/// A longer shader is only in the commands.
const MAX_LINES: usize = 60;
const MAX_TWIN_LINES: usize = 30;

pub(super) fn of(text: &ReportText) -> Vec<Part> {
    let (finding, source) = (text.finding, text.case.source.trim());
    let mut parts = vec![Part::prose(opening(finding, &shader(text)))];
    parts.extend((source.lines().count() <= MAX_LINES).then(|| Part::code("hlsl", source)));
    // For these the message says it all.
    let is_evident =
        matches!(finding.reason, Some(BlameReason::NoOutput | BlameReason::InvalidOutput));
    let reason = (!is_evident).then(|| text.reason().into());
    let sentences = [
        reason,
        place(finding),
        finding.spirv_opt.as_ref().map(spirv_opt),
        other_version(finding),
        contrast(finding),
    ];
    let sentences: Vec<String> = sentences.into_iter().flatten().collect();
    parts.extend((!sentences.is_empty()).then(|| Part::prose(sentences.join(" "))));
    parts.extend(twin(text).into_iter().flatten());
    let caveats: Vec<_> = finding.caveats.iter().map(|caveat| caveat.explanation()).collect();
    parts
        .extend((!caveats.is_empty()).then(|| Part::prose(format!("Note: {}", caveats.join(" ")))));
    parts
}

/// With its stage, and the flags without which the fault may not show.
fn shader(text: &ReportText) -> String {
    let stage = match text.case.flags.stage() {
        ShaderStage::Compute => String::new(),
        stage => format!("{stage} "),
    };
    let tuning = text.case.flags.tuning().into_iter().map(String::from);
    let mut flags = Vec::from_iter(tuning.chain(text.finding.configured_flags()));
    flags.dedup();
    match flags.join(" ") {
        flags if flags.is_empty() => format!("this {stage}shader"),
        flags => format!("this {stage}shader (with {})", fact(&flags)),
    }
}

fn opening(finding: &Finding, shader: &str) -> String {
    let compiler =
        fact(finding.compiler.kind().map_or(&finding.compiler.name, |kind| kind.program()));
    let (culprit, target) = (fact(finding.culprit()), finding.target);
    let output = if finding.ir_command.is_some() { "LLVM IR".into() } else { target.to_string() };
    let misbehaves = match finding.verdict {
        Verdict::ShaderHang => "does not end",
        _ if finding.wrong_values.is_empty() => "has undefined behaviour that the source has not",
        _ => "computes wrong values",
    };
    let module = format!("the {target} that {compiler} makes of {shader}");
    match (finding.blame, finding.verdict) {
        (Blame::Device, Verdict::DeviceCrash) => format!("{culprit} crashes on {module}."),
        (Blame::Device, Verdict::ShaderHang) => format!("{culprit} hangs on {module}."),
        (Blame::Device, _) => format!("{culprit} computes wrong values with {module}."),
        (Blame::Translator, Verdict::CompilerCrash) => format!("{culprit} crashes on {module}."),
        (Blame::Translator, Verdict::InvalidSpirv) => {
            format!("{culprit} makes invalid SPIR-V of {module}.")
        }
        (Blame::Translator, _) => {
            format!("{culprit} translates {module} into SPIR-V that {misbehaves}.")
        }
        (_, Verdict::DeviceCrash) => format!("A driver crashes on {module}."),
        (_, Verdict::CompilerCrash) => {
            format!("{compiler} crashes when it compiles {shader} to {target}.")
        }
        (_, Verdict::CompilerHang) => {
            format!("{compiler} does not finish compiling {shader} to {target}.")
        }
        (_, Verdict::Rejected) => format!("{compiler} refuses to compile {shader} to {target}."),
        (_, Verdict::InvalidIr | Verdict::InvalidSpirv) => {
            format!("{compiler} makes invalid {output} of {shader}.")
        }
        _ => format!("{compiler} compiles {shader} to {output} that {misbehaves}."),
    }
}

/// Says no more than was measured: a stage is named only if its input is sound.
fn place(finding: &Finding) -> Option<String> {
    let state = if finding.verdict.needs_execution() { "wrong" } else { "invalid" };
    let has_output = !matches!(
        finding.verdict,
        Verdict::CompilerCrash | Verdict::CompilerHang | Verdict::Rejected
    );
    let optimiser = if finding.spirv_opt_flags().is_some() { "spirv-opt" } else { "the optimiser" };
    // Without a front end's IR to look at, all that is known is what `-Od` gives.
    let has_own_ir = finding.compiler.kind().is_some_and(|it| it.reproduction().shares_front_end);
    let front_end = match finding.target {
        Target::Dxil if !has_own_ir => "the front end or the lowering to DXIL",
        _ => "the front end",
    };
    Some(match (finding.component(), finding.passes()) {
        _ if finding.blame != Blame::Compiler => return None,
        (_, [pass, ..]) => format!(
            "The fault is in {optimiser}: the code is sound before its pass {}, and {state} from there on.",
            fact(pass)
        ),
        (Some(Component::FrontEnd), _) if has_output => {
            format!("The fault is in {front_end}: the code is {state} before it is optimised.")
        }
        (Some(Component::FrontEnd), _) if finding.verdict == Verdict::Rejected => {
            "The error comes from the front end.".into()
        }
        (Some(Component::FrontEnd), _) => {
            format!(
                "The fault is in {front_end}: there is no valid code even without optimisation."
            )
        }
        // It runs under `-Od` too.
        (Some(Component::Optimiser), _) if finding.spirv_opt_flags().is_some() => {
            "The fault is in spirv-opt: the code that it is given is sound.".into()
        }
        (Some(Component::Optimiser), _) => {
            "The fault is in the optimiser: the code is sound without optimisation.".into()
        }
        (Some(Component::BackEnd), _) => {
            "The fault is in the back end: the code that it is given is sound.".into()
        }
        _ => "Which stage of the compiler is at fault is not known.".into(),
    })
}

fn spirv_opt(SpirvOptRun { version, fails }: &SpirvOptRun) -> String {
    let version = fact(version);
    match fails {
        true => format!("spirv-opt {version} has the fault too, with no compiler involved."),
        false => format!(
            "spirv-opt {version} on its own does **not** have the fault, so it may be fixed, and only the compiler's copy out of date."
        ),
    }
}

/// Such as `lavapipe` for a fault of `lavapipe-22`.
fn other_version(finding: &Finding) -> Option<String> {
    let passing = finding
        .runs
        .iter()
        .filter(|run| run.compiler == finding.compiler.name && run.verdict == Verdict::Ok);
    let is_its_kin = |name: &&str| {
        finding.culprit().strip_prefix(name).is_some_and(|rest| rest.starts_with('-'))
    };
    let other = passing
        .filter_map(|run| run.driver())
        .find(is_its_kin)
        .filter(|_| finding.blame == Blame::Device)?;
    Some(format!("{} does **not** have the fault, so it may be fixed already.", fact(other)))
}

fn contrast(finding: &Finding) -> Option<String> {
    let contrast = finding.contrast.as_ref()?;
    let other = fact(&contrast.other_build);
    Some(match contrast.change {
        Change::Regression => format!("It is a regression: {other} does not have it."),
        Change::Fix => format!("It is fixed in {other}."),
    })
}

pub(super) fn twin(text: &ReportText) -> Option<[Part; 2]> {
    let twin = text.case_in(Attachment::Twin)?;
    let [failing, passing] = [&text.case, &twin].map(|case| format!("{}\n", case.source.trim()));
    let diff = TextDiff::from_lines(&failing, &passing);
    let diff = diff.unified_diff().context_radius(0).header(SOURCE_FILE, SOURCE_FILE).to_string();
    let changes: Vec<_> = diff.lines().skip(2).filter(|line| !line.starts_with("@@")).collect();
    (1..=MAX_TWIN_LINES).contains(&changes.len()).then(|| {
        [
            Part::prose("The fault goes away with this change:"),
            Part::code("diff", changes.join("\n")),
        ]
    })
}
