//! Shell commands that show a fault without hlslsmith. Each script writes the files that it reads,
//! so it can be pasted into an empty folder.

use hlslsmith_difftest::{Blame, Verdict};
use hlslsmith_harness::compiler::{OUTPUT_FILE, Reproduction, SOURCE_FILE, Target, quoted};
use hlslsmith_harness::spirv::Validator;
use hlslsmith_harness::translator::Translator;

use super::text::ReportText;
use crate::store::{Attachment, Finding};

/// A longer header would hide the commands.
const MAX_INLINE_HEADER: usize = 600;
const MODULE_FILE: &str = "module.spv";

pub struct Commands {
    /// Writes a header that only some builds need, if that is too long to be part of `compile`.
    pub header: Option<String>,
    /// Writes the shader.
    pub source: String,
    /// Shows the failure or, for a fault at run time, the code that has it.
    pub compile: String,
    /// Follows `compile`, and runs the shader with the runner of llvm/offload-test-suite.
    pub run: Option<String>,
    /// Shows the fault of spirv-opt or the translator, or builds a driver's module, with no compiler.
    pub module: Option<String>,
}

impl Commands {
    pub fn of(text: &ReportText) -> Self {
        let (finding, source) = (text.finding, &text.case.source);
        let reproduction =
            finding.compiler.kind().map_or(Reproduction::PLAIN, |it| it.reproduction());
        let stand_in = (reproduction.stand_in)(source).filter(|_| !finding.setup.has_own_headers);
        let header =
            stand_in.map(|it| format!("{} ||\n{}", it.is_needless, write(it.name, &it.text)));
        let (short, long) = match header {
            Some(header) if header.len() <= MAX_INLINE_HEADER => (Some(header), None),
            header => (None, header),
        };
        let compile = short.into_iter().chain([shown(finding, reproduction)]);
        // The runner would give DXIL to Direct3D, and not to the translator.
        let is_translated = finding.target == Target::Dxil && finding.blame != Blame::Compiler;
        let run = (finding.verdict.needs_execution() && !is_translated).then(|| {
            let steps = [
                "split-file case.test repro",
                &finding.compiler.command,
                &format!("offloader repro/pipeline.yaml {OUTPUT_FILE}"),
            ];
            steps.join(" &&\n")
        });
        Self {
            header: long,
            source: write(SOURCE_FILE, source),
            compile: Vec::from_iter(compile).join("\n"),
            run,
            module: of_module(text),
        }
    }

    /// All that needs no other file. If that is more than `longest` bytes, the shader is taken
    /// from the finding's `case.test`.
    pub fn in_one(&self, longest: usize) -> String {
        let script = |source: &str| {
            let parts = self.header.as_deref().into_iter().chain([source, &self.compile]);
            Vec::from_iter(parts).join("\n")
        };
        match self.source.len() <= longest {
            true => script(&self.source),
            false => script("split-file case.test repro && cp repro/source.hlsl ."),
        }
    }
}

/// No shell expands anything in the text, and no line of it can end it.
pub(super) fn write(file: &str, text: &str) -> String {
    let mut ends = (0..).map(|number| {
        format!("EOF{}", if number == 0 { String::new() } else { number.to_string() })
    });
    let end = ends.find(|end| !text.contains(end)).expect("the text is finite");
    format!("cat > {} <<'{end}'\n{}\n{end}", quoted(file), text.trim_matches('\n'))
}

fn shown(finding: &Finding, reproduction: Reproduction) -> String {
    let Finding { compiler, ir_command, verdict, blame, target, .. } = finding;
    let program = compiler.kind().map_or("", |kind| kind.program());
    let mut steps = vec![ir_command.as_ref().unwrap_or(&compiler.command).clone()];
    let is_invalid = matches!(verdict, Verdict::InvalidIr | Verdict::InvalidSpirv);
    match target {
        _ if ir_command.is_some() => {
            steps[0].extend(reproduction.skip_validation.iter().map(|flag| format!(" {flag}")));
            steps.push(match is_invalid {
                true => format!(
                    "{program} {} {OUTPUT_FILE} -o /dev/null",
                    reproduction.verify_ir.join(" ")
                ),
                false => format!("cat {OUTPUT_FILE}"),
            });
        }
        Target::Dxil if *blame == Blame::Translator => {
            steps.push(format!("dxc -dumpbin {OUTPUT_FILE}"))
        }
        _ if !is_invalid && !verdict.needs_execution() => {}
        Target::Dxil => steps.push(format!("dxc -dumpbin {OUTPUT_FILE}")),
        Target::Spirv => steps.push(look_at_spirv(*verdict, OUTPUT_FILE)),
    }
    steps.join(" &&\n")
}

fn look_at_spirv(verdict: Verdict, file: &str) -> String {
    match verdict {
        Verdict::InvalidSpirv => format!("spirv-val {} {file}", Validator::ARGUMENTS.join(" ")),
        _ => format!("spirv-dis {file}"),
    }
}

fn of_module(text: &ReportText) -> Option<String> {
    let finding = text.finding;
    let environment = Validator::ARGUMENTS[..2].join(" ");
    let assemble = |listing: String| {
        let code: Vec<_> =
            listing.lines().map(str::trim).filter(|line| !line.starts_with(';')).collect();
        let write = write("module.spvasm", &code.join("\n"));
        format!("{write}\nspirv-as {environment} module.spvasm -o {MODULE_FILE}")
    };
    if finding.blame == Blame::Translator {
        // The translator refuses a container that is not signed, and old releases of DXC sign none.
        let decode = |encoded: String| {
            format!(
                "{}\nbase64 -d < module.base64 > {OUTPUT_FILE} &&\n",
                write("module.base64", &encoded)
            )
        };
        let input = text.file(Attachment::Container).map(decode).unwrap_or_default();
        let (arguments, look) =
            (Translator::ARGUMENTS.join(" "), look_at_spirv(finding.verdict, MODULE_FILE));
        return Some(format!(
            "{input}vkd3d-compiler {arguments} -o {MODULE_FILE} {OUTPUT_FILE} &&\n{look}"
        ));
    }
    let Some(flags) = finding.spirv_opt_flags() else {
        return text
            .file(Attachment::Disassembly)
            .filter(|_| finding.blame == Blame::Device)
            .map(assemble);
    };
    let input =
        text.file(Attachment::SpirvBeforePass).or_else(|| text.file(Attachment::FrontEndSpirv))?;
    let flags = Vec::from_iter(flags.iter().map(|flag| quoted(flag))).join(" ");
    let look = look_at_spirv(finding.verdict, "optimised.spv");
    Some(format!(
        "{} &&\nspirv-opt {flags} {MODULE_FILE} -o optimised.spv &&\n{look}",
        assemble(input)
    ))
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::process::Command;

    use crate::samples::HOSTILE;

    #[test]
    fn a_shell_writes_any_text_back_as_it_is() {
        let folder = tempfile::tempdir().unwrap();
        let text = format!("$(touch ran) `touch ran` \\\nEOF\nEOF1\ntouch ran\n'EOF2'\n{HOSTILE}");
        let script = super::write("a file", &text);
        assert!(
            Command::new("sh")
                .args(["-c", &script])
                .current_dir(&folder)
                .status()
                .unwrap()
                .success()
        );
        assert_eq!(fs::read_to_string(folder.path().join("a file")).unwrap(), text + "\n");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}
