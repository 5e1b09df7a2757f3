//! The build at fault, and what each other build and device at hand did with the same case.

use hlslsmith_difftest::{Blame, DeviceId, Run, Verdict};
use hlslsmith_harness::compiler::ReportForm;

use super::named;
use super::part::{Part, fact};
use crate::store::Finding;

const MAX_RUNS: usize = 64;

pub(super) fn of(finding: &Finding, form: &ReportForm) -> Vec<Part> {
    let compiler = &finding.compiler;
    let mut lines = vec![format!("- Compiler: {}", named(&compiler.name, &compiler.version))];
    if form.asks_about_assertions {
        let has_assertions =
            compiler.version.contains("assertions") || finding.message.contains("Assertion `");
        lines.push(format!(
            "- Assertions: {}",
            if has_assertions { "on" } else { "not known to be on" }
        ));
    }
    let driver = finding.device.iter().filter(|it| it.name != DeviceId::Cpu.to_string());
    lines
        .extend(driver.map(|device| format!("- Device: {}", named(&device.name, &device.version))));
    if finding.blame == Blame::Device && finding.contrast.is_none() {
        lines.push("- Regression: not known".into());
    }
    lines.push(format!("- OS: {} on {}", std::env::consts::OS, std::env::consts::ARCH));
    let mut parts = vec![Part::prose(lines.join("\n"))];
    let by_compiler = grouped(finding.runs.iter().take(MAX_RUNS), |run| run.compiler.clone());
    let rows: Vec<_> = by_compiler.iter().map(|(name, runs)| row(finding, name, runs)).collect();
    if !rows.is_empty() {
        parts.push(Part::prose(format!(
            "The same case with each build at hand:\n\n{}",
            rows.join("\n")
        )));
    }
    parts
}

fn row(finding: &Finding, compiler: &str, runs: &[&Run]) -> String {
    let version = finding.setup.versions.get(compiler);
    let name = version.map_or(fact(compiler), |version| named(compiler, version));
    let tried = runs
        .iter()
        .copied()
        .filter(|run| run.verdict != Verdict::Unsupported || run.is_only_compiled());
    let outcomes =
        grouped(tried, |run| outcome(finding, run)).into_iter().map(|(outcome, runs)| {
            let mut devices: Vec<_> = runs
                .iter()
                .filter(|run| run.early_stage.is_none() && !run.is_only_compiled())
                .filter_map(|run| run.device.as_ref())
                .map(device)
                .collect();
            devices.dedup();
            if devices.is_empty() {
                outcome
            } else {
                format!("{outcome} on {}", devices.join(", "))
            }
        });
    match Vec::from_iter(outcomes).join("; ") {
        outcomes if outcomes.is_empty() => {
            format!("- {name}: no verdict ({})", fact(&runs[0].message))
        }
        outcomes => format!("- {name}: {outcomes}"),
    }
}

fn device(id: &DeviceId) -> String {
    match id {
        DeviceId::Cpu => "hlslsmith's interpreter".into(),
        DeviceId::Driver(name) => fact(name),
    }
}

fn outcome(finding: &Finding, run: &Run) -> String {
    let what = match run.verdict {
        Verdict::Ok if run.device.is_none() => return "compiles".into(),
        Verdict::Unsupported => return "compiles".into(),
        Verdict::Ok => return "right".into(),
        Verdict::InvalidIr if run.early_stage.is_some() => "invalid intermediate IR",
        _ if run.early_stage.is_some() => "wrong intermediate IR",
        Verdict::WrongResult | Verdict::OracleSuspect => "wrong result",
        Verdict::ShaderHang => "does not end",
        Verdict::DeviceCrash | Verdict::CompilerCrash => "crash",
        Verdict::InvalidIr => "invalid IR",
        Verdict::InvalidSpirv => "invalid SPIR-V",
        Verdict::CompilerHang => "hang",
        Verdict::Rejected => "refuses it",
    };
    let place = finding.keys.as_ref().map(|keys| &keys.place);
    let is_alike = match run.verdict {
        _ if run.verdict != finding.verdict => false,
        verdict if verdict.needs_execution() => finding.message.ends_with(&run.message),
        _ => run.symptom == finding.symptom && place.is_none_or(|place| *place == run.place),
    };
    match (run.compiler == finding.compiler.name, is_alike) {
        (true, _) => what.into(),
        (false, true) => "fails in the same way".into(),
        (false, false) => format!("fails in another way ({what})"),
    }
}

/// In the order in which each key first shows.
fn grouped<'a>(
    runs: impl Iterator<Item = &'a Run>,
    key: impl Fn(&Run) -> String,
) -> Vec<(String, Vec<&'a Run>)> {
    let mut groups: Vec<(String, Vec<&Run>)> = Vec::new();
    for run in runs {
        let key = key(run);
        match groups.iter_mut().find(|(its, _)| *its == key) {
            Some((_, group)) => group.push(run),
            None => groups.push((key, vec![run])),
        }
    }
    groups
}
