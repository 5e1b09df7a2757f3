//! A bug report in the form that the culprit's project asks for.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE;
use hlslsmith_harness::compiler::ReportForm;
use serde::Serialize;
use serde_json::json;

use super::fingerprint::Fingerprints;
use super::markdown::{block, inline, table};
use crate::report::text::{ReportText, clipped};
use crate::store::Finding;
use hlslsmith_difftest::{Blame, DeviceId, Verdict};

/// With the limits below, these keep a body under GitHub's 65,536 characters.
const MAX_TEST_BYTES: usize = 20_000;
const MAX_LINK_BYTES: usize = 8000;
const MAX_MESSAGE: usize = 3000;
const MAX_FACT: usize = 120;
const MAX_VARIANTS: usize = 3;
const MAX_VARIANT: usize = 700;
const MAX_ROWS: usize = 16;
const MAX_TITLE: usize = 160;

/// Serialises as GitHub's request to create an issue.
#[derive(Serialize)]
pub struct Draft {
    pub title: String,
    pub body: String,
    pub labels: Vec<&'static str>,
}

/// Mesa's, which suits any driver.
const DRIVER_HEADINGS: [&str; 4] =
    ["Describe the issue", "Steps to reproduce", "Actual behavior", "System information"];

fn form(finding: &Finding) -> ReportForm {
    let form = finding
        .compiler
        .kind()
        .map_or(ReportForm::GENERAL, |kind| kind.report_form(finding.target));
    match finding.blame {
        Blame::Device => {
            ReportForm { headings: DRIVER_HEADINGS, explorer: form.explorer, ..ReportForm::GENERAL }
        }
        Blame::Translator => ReportForm { explorer: form.explorer, ..ReportForm::GENERAL },
        _ => form,
    }
}

impl Draft {
    pub fn of(text: &ReportText) -> Self {
        let finding = text.finding;
        let form = form(finding);
        let sections = [
            description(text),
            reproducer(text, &form),
            behaviour(finding),
            environment(finding, &form),
        ];
        let mut body = String::new();
        for (heading, paragraphs) in form.headings.iter().zip(sections) {
            body += &format!("### {heading}\n\n{}\n\n", paragraphs.join("\n\n"));
        }
        let version = env!("CARGO_PKG_VERSION");
        body += &format!(
            "Found and reduced by the fuzzer hlslsmith {version}. Fingerprints: {}\n",
            Fingerprints::of(finding).all().collect::<Vec<_>>().join(" ")
        );
        let prefix =
            form.title_prefix.map_or(format!("{}: ", fact_text(finding.culprit())), String::from);
        let crash = form.crash_label.filter(|_| finding.verdict == Verdict::CompilerCrash);
        Self {
            title: clipped(&(prefix + &text.headline()), MAX_TITLE),
            body,
            labels: form.labels.iter().copied().chain(crash).collect(),
        }
    }

    /// For a person to read, and to paste where we cannot file.
    pub fn to_markdown(&self) -> String {
        let labels = if self.labels.is_empty() {
            String::new()
        } else {
            format!("Labels: {}\n\n", self.labels.join(", "))
        };
        format!("Title: {}\n\n{labels}{}", inline(&self.title), self.body)
    }
}

fn fact_text(text: &str) -> String {
    clipped(&text.split_whitespace().collect::<Vec<_>>().join(" "), MAX_FACT)
}

fn fact(text: &str) -> String {
    inline(&fact_text(text))
}

fn description(text: &ReportText) -> Vec<String> {
    let finding = text.finding;
    let mut paragraphs =
        vec![inline(&clipped(&text.headline(), MAX_MESSAGE / 4)), text.reason().into()];
    paragraphs.extend(finding.stage.iter().map(|stage| format!("Stage at fault: {}", fact(stage))));
    paragraphs.extend(
        finding.twin.iter().map(|twin| format!("A nearly identical program: {}", fact(twin))),
    );
    paragraphs.extend(
        finding.caveats.iter().map(|caveat| format!("**Caveat:** {}", caveat.explanation())),
    );
    paragraphs
}

fn reproducer(text: &ReportText, form: &ReportForm) -> Vec<String> {
    let commands = block("sh", &clipped(&text.commands("case.test"), MAX_MESSAGE / 3));
    let test = block("", &text.test_file);
    let mut paragraphs = vec![block("hlsl", &clipped(&text.case.source, MAX_MESSAGE))];
    let has_arguments = !text.finding.arguments.is_empty();
    let link =
        form.explorer.filter(|_| has_arguments).map(|compiler| explorer_link(text, compiler));
    paragraphs.extend(
        link.filter(|link| link.len() <= MAX_LINK_BYTES)
            .map(|link| format!("[Open in Compiler Explorer]({link})")),
    );
    paragraphs.push("With `case.test`, a test for llvm/offload-test-suite:".into());
    paragraphs.push(commands);
    paragraphs.push(match test.len() <= MAX_TEST_BYTES {
        true => format!("<details><summary>case.test</summary>\n\n{test}\n\n</details>"),
        false => "`case.test` is too long to quote, and has to be attached.".into(),
    });
    for (_, signature, source) in text.variants.iter().take(MAX_VARIANTS) {
        paragraphs.push(format!(
            "<details><summary>Another case of this bug</summary>\n\n{}\n\n{}\n\n</details>",
            fact(signature),
            block("hlsl", &clipped(source, MAX_VARIANT))
        ));
    }
    paragraphs
}

fn explorer_link(text: &ReportText, compiler: &str) -> String {
    let case = &text.case;
    // The site names the program and the files itself, and runs clang in the right mode.
    let flags = text.finding.arguments.iter().map(String::as_str);
    let options = Vec::from_iter(flags.filter(|flag| !flag.starts_with("--"))).join(" ");
    let compilers = [json!({ "id": compiler, "options": options })];
    let state = json!({ "sessions": [{ "id": 1, "language": "hlsl", "source": case.source, "compilers": compilers }] });
    // The site decodes the state as ASCII.
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).into(),
        _ => format!("\\u{unit:04x}"),
    };
    let ascii: String = state.to_string().encode_utf16().map(escape).collect();
    format!("https://godbolt.org/clientstate/{}", BASE64_URL_SAFE.encode(ascii))
}

fn behaviour(finding: &Finding) -> Vec<String> {
    let mut paragraphs = Vec::new();
    if finding.wrong_values.is_empty() {
        paragraphs.push(
            "Expected: the shader compiles to valid code, and runs to its end. Actual:".into(),
        );
        paragraphs.push(block("", &clipped(&finding.message, MAX_MESSAGE)));
    } else {
        let values = finding.wrong_values.iter().take(MAX_ROWS);
        let rows = values.map(|value| {
            [&value.place, &value.expected, &value.actual].map(|text| clipped(text, MAX_FACT / 2))
        });
        paragraphs.push(table(["Value", "Expected", "Actual"], rows));
    }
    if !finding.stack.is_empty() {
        paragraphs.push(format!(
            "Stack:\n\n{}",
            block("", &clipped(&finding.stack.join("\n"), MAX_MESSAGE))
        ));
    }
    if !finding.runs.is_empty() {
        let rows = finding.runs.iter().take(2 * MAX_ROWS).map(|run| {
            [
                &run.compiler,
                &run.device.as_ref().map_or("-".into(), DeviceId::to_string),
                &run.verdict.to_string(),
            ]
            .map(|text| clipped(text, MAX_FACT / 4))
        });
        paragraphs.push(table(["Compiler", "Device", "Outcome"], rows));
    }
    paragraphs
}

fn environment(finding: &Finding, form: &ReportForm) -> Vec<String> {
    let compiler = &finding.compiler;
    let mut lines =
        vec![format!("- Compiler: {} {}", fact(&compiler.name), fact(&compiler.version))];
    if form.asks_about_assertions {
        let has_assertions =
            compiler.version.contains("assertions") || finding.message.contains("Assertion `");
        lines.push(format!(
            "- Assertions: {}",
            if has_assertions { "on" } else { "not known to be on" }
        ));
    }
    lines.extend(
        finding
            .device
            .iter()
            .map(|device| format!("- Device: {} {}", fact(&device.name), fact(&device.version))),
    );
    if finding.blame == Blame::Device {
        lines.push("- Regression: not known; the table above has any other drivers tried".into());
    }
    lines.push(format!("- OS: {} on {}", std::env::consts::OS, std::env::consts::ARCH));
    vec![lines.join("\n")]
}
