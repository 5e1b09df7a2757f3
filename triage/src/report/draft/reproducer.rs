//! How to see the fault on the reader's own machine.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE;
use hlslsmith_difftest::{Blame, Verdict, shader};
use hlslsmith_harness::compiler::{ReportForm, quoted};
use hlslsmith_hlsl::case::Case;
use serde_json::json;

use super::part::{Part, fact};
use crate::report::commands::{Commands, write};
use crate::report::project::Project;
use crate::report::text::ReportText;
use crate::store::{Attachment, Variant, exported};

const MAX_LINK_BYTES: usize = 8000;
const MAX_VARIANTS: usize = 3;

pub(super) fn of(text: &ReportText, project: Project, form: &ReportForm) -> Vec<Part> {
    let finding = text.finding;
    let Commands { header, source, compile, run, module } = Commands::of(text);
    let folded = |summary, script| Part::Folded { summary, parts: vec![Part::code("sh", script)] };
    let mut parts = Vec::new();
    let (first, later) =
        if project == Project::SpirvTools { (module, None) } else { (None, module) };
    if let Some(script) = first {
        parts.push(Part::prose("With SPIRV-Tools alone, in an empty folder:"));
        parts.push(Part::code("sh", script));
    }
    parts
        .extend(header.map(|it| folded("First, only for a packaged clang that has no hlsl.h", it)));
    let lead = if parts.len() > 1 { "With the compiler" } else { "In an empty folder" };
    parts.push(Part::prose(match finding.verdict {
        Verdict::CompilerHang => format!("{lead} (the compile has to be interrupted):"),
        verdict if verdict.needs_execution() => format!("{lead}, to print the code:"),
        _ => format!("{lead}:"),
    }));
    parts.push(Part::code("sh", format!("{source}\n{compile}")));
    let retired = finding.compiler.kind().map_or(&[][..], |kind| kind.reproduction().retired_flags);
    let given = arguments(text).unwrap_or_default();
    for flag in retired.iter().filter(|flag| given.iter().any(|it| it == *flag)) {
        parts.push(Part::prose(format!("With a current release, leave out {}.", fact(flag))));
    }
    parts.extend(explorer_link(text, form, retired).map(Part::Prose));
    let summary = match finding.blame {
        Blame::Device => "The module that the driver is given",
        Blame::Translator if text.file(Attachment::Container).is_some() => {
            "With the translator alone"
        }
        Blame::Translator => "Then the translation, if your dxc signs its output",
        _ => "With SPIRV-Tools alone",
    };
    parts.extend(later.map(|script| folded(summary, script)));
    parts.push(test(text, run));
    let variants = finding.variants.iter().zip(1..=MAX_VARIANTS);
    let sources: Vec<_> = variants.filter_map(|(it, number)| variant(text, it, number)).collect();
    if !sources.is_empty() {
        parts.push(Part::Folded {
            summary: "Other shaders that show what seems to be the same bug",
            parts: sources,
        });
    }
    parts
}

/// With what it takes, where the commands above would not show its fault.
fn variant(text: &ReportText, variant: &Variant, number: usize) -> Option<Part> {
    let Case { source, flags, .. } = text.case_in(Attachment::Variant(number))?;
    let words = ["// -T", &flags.profile].into_iter().chain(flags.arguments.iter().map(|it| &**it));
    let flags = (flags != text.case.flags).then(|| Vec::from_iter(words).join(" "));
    let compiler = variant.compiler.as_ref().map(|name| format!("// Only with {name}"));
    let lines = flags.into_iter().chain(compiler).chain([source.trim().into()]);
    Some(Part::code("hlsl", Vec::from_iter(lines).join("\n")))
}

fn test(text: &ReportText, run: Option<String>) -> Part {
    let finding = text.finding;
    let test = exported(finding.with_configured_flags(text.case.clone())).to_test_file();
    let mut parts = vec![Part::code("sh", write("case.test", &test))];
    if !finding.verdict.needs_execution() {
        return Part::Folded { summary: "As a test for llvm/offload-test-suite", parts };
    }
    if let Some(run) = run {
        parts.push(Part::prose("Then, with the tools of llvm/offload-test-suite:"));
        parts.push(Part::code("sh", run));
    }
    let device = finding.device.as_ref().filter(|_| finding.blame != Blame::Compiler);
    let (compiler, device) =
        (quoted(&finding.compiler.name), quoted(device.map_or("cpu", |it| &it.name)));
    parts.push(Part::prose("With hlslsmith:"));
    parts.push(Part::code(
        "sh",
        format!("hlslsmith check case.test --compiler {compiler} --device {device}"),
    ));
    Part::Folded { summary: "To run it, with its inputs and expected values", parts }
}

/// A record of release 0.2, or of a module from a pack, does not hold them.
fn arguments(text: &ReportText) -> Option<Vec<String>> {
    let finding = text.finding;
    if !finding.arguments.is_empty() {
        return Some(finding.arguments.clone());
    }
    let plain = finding.compiler.kind()?.in_dxc_spelling(&shader(&text.case), finding.target)?;
    Some(plain.into_iter().map(String::from).chain(finding.configured_flags()).collect())
}

/// `retired` are flags that the site's current build refuses.
fn explorer_link(text: &ReportText, form: &ReportForm, retired: &[&str]) -> Option<String> {
    // The site names the program and the files itself, and runs clang in the right mode.
    let flags = arguments(text)?;
    let flags = flags.iter().filter(|it| !it.starts_with("--") && !retired.contains(&it.as_str()));
    let options = Vec::from_iter(flags.map(|flag| quoted(flag))).join(" ");
    let compilers = [json!({ "id": form.explorer?, "options": options })];
    let state = json!({ "sessions": [{ "id": 1, "language": "hlsl", "source": text.case.source, "compilers": compilers }] });
    // The site decodes the state as ASCII.
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).into(),
        _ => format!("\\u{unit:04x}"),
    };
    let ascii: String = state.to_string().encode_utf16().map(escape).collect();
    let link = format!("https://godbolt.org/clientstate/{}", BASE64_URL_SAFE.encode(ascii));
    (link.len() <= MAX_LINK_BYTES)
        .then(|| format!("[Try a current build in Compiler Explorer]({link})"))
}
