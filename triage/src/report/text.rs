//! A finding told to a person: what the report page and the bug reports both say.

use hlslsmith_harness::compiler::{OUTPUT_FILE, quoted};
use hlslsmith_harness::spirv::Validator;
use hlslsmith_harness::translator::Translator;
use hlslsmith_hlsl::case::Case;

use crate::store::{Attachment, Finding, Folder, FolderError, Variant};
use hlslsmith_difftest::{Blame, BlameReason, Verdict};

/// A finding keeps any number, and a person reads few.
const MAX_VARIANTS: usize = 12;

pub struct ReportText<'a> {
    pub finding: &'a Finding,
    pub test_file: String,
    pub case: Case,
    /// The number, the signature and the source of each of the first few.
    pub variants: Vec<(usize, String, String)>,
}

impl<'a> ReportText<'a> {
    pub fn load(folder: &Folder, finding: &'a Finding) -> Result<Self, FolderError> {
        let test_file = folder.attachment(&finding.id, Attachment::Case)?;
        let case = folder.case(&finding.id)?;
        let variant = |(it, number): (&Variant, usize)| {
            let source = folder.case_in(&finding.id, Attachment::Variant(number)).ok()?.source;
            Some((number, finding.line_of(it.verdict, &it.symptom, &it.trigger), source))
        };
        let variants = finding.variants.iter().zip(1..=MAX_VARIANTS).filter_map(variant).collect();
        Ok(Self { finding, test_file, case, variants })
    }

    /// One line, without the culprit's name.
    pub fn headline(&self) -> String {
        let Finding { verdict, symptom, trigger, .. } = self.finding;
        let what = match verdict {
            Verdict::WrongResult => "Wrong result",
            Verdict::ShaderHang => "Shader never ends",
            Verdict::DeviceCrash => "Driver crash",
            Verdict::InvalidIr if self.finding.ir_command.is_none() => "Invalid DXIL",
            Verdict::InvalidIr => "Invalid IR",
            Verdict::InvalidSpirv => "Invalid SPIR-V",
            Verdict::CompilerCrash => "Crash",
            Verdict::CompilerHang => "Compiler hang",
            Verdict::OracleSuspect => "Compilers agree against the oracle",
            Verdict::Rejected => "Valid program rejected",
            Verdict::Unsupported | Verdict::Ok => "No fault",
        };
        let features =
            trigger.iter().map(|pattern| in_words(pattern)).collect::<Vec<_>>().join(", ");
        // Wrong results all have much the same symptom, and differ in the code that they need.
        let line = match (verdict.needs_execution() && !features.is_empty(), symptom.is_empty()) {
            (true, _) => format!("{what}: {features}"),
            (false, false) => format!("{what}: {symptom}"),
            (false, true) => what.into(),
        };
        line.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Why the blame falls where it does. It holds no text from outside.
    pub fn reason(&self) -> &'static str {
        match (self.finding.reason, self.finding.blame) {
            (Some(reason), _) => reason.explanation(),
            (None, Blame::Compiler) => "The runs lay the fault on the compiler.",
            (None, Blame::Translator) => "The runs lay the fault on the translator.",
            (None, Blame::Device) => "The runs lay the fault on the driver.",
            (None, Blame::Oracle) => BlameReason::CompilersAgree.explanation(),
            (None, Blame::Unknown) => "The runs do not show whose fault this is.",
        }
    }

    /// Shell commands that show the fault without hlslsmith, given the path of `case.test`.
    pub fn commands(&self, test_path: &str) -> String {
        let Finding { compiler, ir_command, verdict, blame, .. } = self.finding;
        let compile = ir_command.as_ref().unwrap_or(&compiler.command);
        let observe = match *verdict {
            Verdict::InvalidIr if ir_command.is_some() => {
                format!("\nopt -passes=verify -disable-output {OUTPUT_FILE}")
            }
            _ if ir_command.is_some() => format!("\ncat {OUTPUT_FILE}"),
            _ if *blame == Blame::Translator => format!(
                "\nvkd3d-compiler {} -o module.spv {OUTPUT_FILE}",
                Translator::ARGUMENTS.join(" ")
            ),
            Verdict::InvalidSpirv => {
                format!("\nspirv-val {} {OUTPUT_FILE}", Validator::ARGUMENTS.join(" "))
            }
            verdict if verdict.needs_execution() => {
                format!("\noffloader pipeline.yaml {OUTPUT_FILE}")
            }
            _ => String::new(),
        };
        format!("split-file {} repro && cd repro\n{compile}{observe}", shell_word(test_path))
    }
}

/// A feature pattern such as `cast int * loop` as `cast of int (loop)`.
fn in_words(pattern: &str) -> String {
    let mut words =
        pattern.splitn(4, ' ').map(|word| if matches!(word, "*" | "none") { "" } else { word });
    let [construct, element, shape, context] = [(); 4].map(|()| words.next().unwrap_or_default());
    let of = if construct.is_empty() || (element, shape) == ("", "") { "" } else { "of" };
    let context = if context.is_empty() { String::new() } else { format!("({context})") };
    [construct, of, element, shape, &context].join(" ").trim().into()
}

fn shell_word(path: &str) -> String {
    quoted(&if path.starts_with('-') { format!("./{path}") } else { path.into() })
}

/// The start of a text that may be of any length.
pub fn clipped(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    #[test]
    fn a_construct_without_a_type_is_named_alone() {
        assert_eq!(super::in_words("do-while * none *"), "do-while");
        assert_eq!(super::in_words("splat int vector loop"), "splat of int vector (loop)");
    }

    #[test]
    fn a_shell_reads_a_quoted_path_back() {
        let path = "it's \"a\" $HOME `id` \\ *\n.test";
        let script = format!("printf %s {}", super::shell_word(path));
        let printed = Command::new("sh").args(["-c", &script]).output().unwrap().stdout;
        assert_eq!(String::from_utf8(printed).unwrap(), path);
    }
}
