//! What happens in place of what should, and the lines of code where it goes wrong.

use std::sync::LazyLock;

use hlslsmith_difftest::{Blame, Component, Verdict};
use hlslsmith_harness::compiler::Target;
use regex::Regex;

use super::part::{Part, fact};
use crate::report::listing::Listing;
use crate::report::text::{ReportText, clipped};
use crate::report::values;
use crate::store::{Attachment, Finding};

const MAX_MESSAGE: usize = 2000;
const MAX_LOG_LINES: usize = 8;
const MAX_WRONG_VALUES: usize = 8;
const MAX_DIFF_LINES: usize = 60;

pub(super) fn of(text: &ReportText) -> Vec<Part> {
    let finding = text.finding;
    let complaint = complaint(text);
    let mut parts = Vec::new();
    if finding.verdict.needs_execution() {
        parts.push(Part::code("", values(text)));
    }
    if finding.wrong_values.is_empty() {
        let lead = match finding.verdict {
            verdict if verdict.needs_execution() => "What happens when the code is run:",
            _ if finding.keys.as_ref().is_some_and(|keys| keys.ill_formed.is_some()) => {
                "The shader is ill-formed, so it should get a diagnostic. Instead:"
            }
            Verdict::Rejected if finding.blame != Blame::Compiler => "The error:",
            _ => "It should compile to valid code. Instead:",
        };
        parts.extend([Part::prose(lead), Part::code("", clipped(&complaint, MAX_MESSAGE))]);
    }
    // After invalid IR, it is that of a later stage that choked on it.
    if died(finding) && !finding.stack.is_empty() {
        parts.push(Part::prose("The innermost functions on the stack:"));
        parts.push(Part::code("", clipped(&finding.stack.join("\n"), MAX_MESSAGE)));
    }
    parts.extend(code(text, &complaint));
    parts
}

/// The lines where it goes wrong.
pub(super) fn code(text: &ReportText, complaint: &str) -> Vec<Part> {
    let finding = text.finding;
    let mut parts = of_pass(text).or_else(|| of_module(text, complaint)).unwrap_or_default();
    if let (Some(diff), Some(contrast)) = (text.file(Attachment::ModulesDiff), &finding.contrast) {
        let lead = format!("How the module differs from that of {}:", fact(&contrast.other_build));
        let shown = Vec::from_iter(diff.lines().take(MAX_DIFF_LINES)).join("\n");
        parts.extend([Part::prose(lead), Part::code("diff", shown)]);
        let whole = Part::Folded {
            summary: "The whole difference",
            parts: vec![Part::code("diff", &diff)],
        };
        parts.extend((diff.lines().count() > MAX_DIFF_LINES).then_some(whole));
    }
    parts
}

pub fn died(finding: &Finding) -> bool {
    matches!(finding.verdict, Verdict::CompilerCrash | Verdict::CompilerHang)
}

fn values(text: &ReportText) -> String {
    let wrong = text.finding.wrong_values.iter().take(MAX_WRONG_VALUES);
    let actual =
        wrong.map(|it| format!("{} = {}, and should be {}", it.place, it.actual, it.expected));
    let groups = [
        ("Input", values::inputs(&text.case)),
        ("Expected", values::outputs(&text.case)),
        ("Actual", actual.collect()),
    ];
    let lines = groups.into_iter().flat_map(|(name, lines)| {
        let label = move |index| if index == 0 { format!("{name}:") } else { String::new() };
        lines.into_iter().enumerate().map(move |(index, line)| format!("{:10}{line}", label(index)))
    });
    clipped(&Vec::from_iter(lines).join("\n"), MAX_MESSAGE)
}

/// The compiler's own words from its first error on, where they say more than the message.
pub fn complaint(text: &ReportText) -> String {
    static FOLDERS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)(^|[ (])/(?:[^/\s]+/)+").expect("a valid pattern"));
    let Finding { verdict, message, .. } = text.finding;
    let is_in_log =
        matches!(verdict, Verdict::Rejected | Verdict::InvalidIr | Verdict::InvalidSpirv);
    let log = text.file(Attachment::Log).filter(|_| is_in_log).unwrap_or_default();
    let first = message.lines().next().unwrap_or_default();
    // The message of a rejection may have been tidied, and its log holds little else.
    let start = if *verdict == Verdict::Rejected && !log.contains(first) { "" } else { first };
    let from_error = log.lines().skip_while(|line| !line.contains(start));
    let lines: Vec<_> =
        from_error.take_while(|line| !line.is_empty()).take(MAX_LOG_LINES).collect();
    // They are those of the machine that found it.
    FOLDERS
        .replace_all(&if lines.is_empty() { message.clone() } else { lines.join("\n") }, "$1")
        .into()
}

fn of_pass(text: &ReportText) -> Option<Vec<Part>> {
    let pass = fact(text.finding.passes().first()?);
    let listing = |files: [Attachment; 2]| {
        Some(Listing::of(&files.into_iter().find_map(|it| text.file(it))?))
    };
    let before = listing([Attachment::IrBeforePass, Attachment::SpirvBeforePass])?;
    let after = listing([Attachment::IrAfterPass, Attachment::SpirvAfterPass])?;
    let [old, new] = before.changes(&after);
    Some(vec![
        Part::prose(format!("Before {pass}, abridged:")),
        Part::code(before.language, old),
        Part::prose("After it:"),
        Part::code(after.language, new),
    ])
}

fn of_module(text: &ReportText, complaint: &str) -> Option<Vec<Part>> {
    let (file, name) = module_to_show(text.finding)?;
    let listing = Some(Listing::of(&text.file(file)?)).filter(|listing| !listing.is_empty())?;
    let fault = quoted_instructions(complaint).find_map(|quoted| listing.position(quoted));
    let code = Part::code(listing.language, listing.around(fault));
    let mut parts = vec![Part::prose(format!("{name}, abridged:")), code];
    let folded = |summary, listing: &Listing| Part::Folded {
        summary,
        parts: vec![Part::code(listing.language, listing.whole())],
    };
    parts.extend(listing.is_long().then(|| folded("All of that code", &listing)));
    // Optimisation may have folded away the very place.
    if text.finding.component() == Some(Component::FrontEnd)
        && matches!(file, Attachment::Disassembly | Attachment::Dxil)
    {
        let early =
            text.file(Attachment::FrontEndSpirv).or_else(|| text.file(Attachment::FrontEndIr));
        parts.extend(early.map(|module| {
            folded("The code without optimisation, abridged", &Listing::of(&module))
        }));
    }
    Some(parts)
}

/// The faulty code or, where there is none, what the failing stage was given.
fn module_to_show(finding: &Finding) -> Option<(Attachment, &'static str)> {
    let died = died(finding);
    Some(match (finding.component(), finding.target) {
        (Some(Component::Translator), _) if died => (Attachment::Dxil, "The DXIL"),
        (Some(Component::BackEnd), _) if died => {
            (Attachment::OptimisedIr, "What the back end is given")
        }
        (Some(Component::Optimiser), _) if died && finding.spirv_opt_flags().is_some() => {
            (Attachment::FrontEndSpirv, "What spirv-opt is given")
        }
        (Some(Component::Optimiser), _) if died => {
            (Attachment::FrontEndIr, "The code without optimisation")
        }
        // It is invalid, and a later stage dies of it.
        (Some(Component::FrontEnd), Target::Spirv) if died => {
            (Attachment::FrontEndSpirv, "The code without optimisation")
        }
        _ if died || finding.verdict == Verdict::Rejected => return None,
        (Some(Component::FrontEnd), _) if finding.ir_command.is_some() => {
            (Attachment::FrontEndIr, "The front end's IR")
        }
        _ if finding.ir_command.is_some() => (Attachment::OptimisedIr, "The optimised IR"),
        (_, Target::Dxil) if matches!(finding.blame, Blame::Translator | Blame::Device) => {
            (Attachment::Disassembly, "The translation to SPIR-V")
        }
        (_, Target::Dxil) => (Attachment::Dxil, "The DXIL"),
        (_, Target::Spirv) => (Attachment::Disassembly, "The SPIR-V"),
    })
}

/// Those nearest to the cause come first. Within one line, an undefined value is quoted after its use.
fn quoted_instructions(complaint: &str) -> impl Iterator<Item = &str> {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)`([^`]*%[^`]*)`|note: at '(.*)' in block|^ +(\S.*)")
            .expect("a valid pattern")
    });
    complaint.lines().flat_map(|line| {
        let all = QUOTED.captures_iter(line).filter_map(|it| it.iter().skip(1).flatten().next());
        all.map(|quoted| quoted.as_str()).collect::<Vec<_>>().into_iter().rev()
    })
}
