//! Reads the `.test` format, as people really save and paste it.

mod arguments;
mod buffers;
mod comments;
mod description;
mod parts;
mod schema;
mod script;
#[cfg(test)]
mod tests;
mod yaml;

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub use self::arguments::RunLine;
use self::comments::Comments;
use self::parts::{Line, Parts};
use self::script::{Compile, Step};
use super::{Case, Condition, OutputChecks, Pipeline, ShaderStage, keywords};
use crate::diagnostic::DiagnosticKind;
use crate::text;

use self::buffers::MAX_BUFFER_BYTES;

const MAX_FILE_BYTES: usize = 8 << 20;

/// `%if` may tell these apart.
const COMPILERS: [&str; 2] = ["DXC", "Clang"];

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{message}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
pub struct ReadError {
    pub kind: DiagnosticKind,
    pub message: String,
    /// In the file, from 1.
    pub line: Option<usize>,
}

type Result<T> = std::result::Result<T, ReadError>;

impl ReadError {
    pub(super) fn invalid(line: impl Into<Option<usize>>, message: impl Into<String>) -> Self {
        // A message may quote a line of any length.
        let message = message.into().chars().take(500).collect();
        Self { kind: DiagnosticKind::Invalid, message, line: line.into() }
    }

    fn unsupported(line: usize, message: impl Into<String>) -> Self {
        Self { kind: DiagnosticKind::Unsupported, ..Self::invalid(line, message) }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ReadCase {
    pub case: Case,
    /// The line of the file, from 1, that is the first of the source.
    pub source_line: usize,
    /// What the file asks for and the case leaves out.
    pub notes: Vec<String>,
}

/// The text of a `.test` or `.hlsl` file, with plain line ends.
pub fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| ReadError::invalid(None, format!("cannot read the file: {error}")))?;
    check_size(&bytes)?;
    plain(&text::decode(&bytes))
}

fn check_size(bytes: &[u8]) -> Result<()> {
    if bytes.len() > MAX_FILE_BYTES {
        let message = format!("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
        return Err(ReadError::invalid(None, message));
    }
    Ok(())
}

/// With one kind of line end, and without the no-break spaces that come from a web page.
fn plain(text: &str) -> Result<String> {
    if text.contains('\0') {
        let message = "the file is binary, or UTF-16 with no byte-order mark: save it as UTF-8";
        return Err(ReadError::invalid(None, message));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " "))
}

/// Whether the text has the parts of a `.test` file, as opposed to being a bare shader.
pub fn is_test_file(text: &str) -> bool {
    parts::margin(text).is_some()
}

/// What the `// RUN: %dxc` lines of a bare shader ask for.
pub fn run_lines(source: &str) -> Result<Vec<RunLine>> {
    let lines: Vec<_> =
        source.lines().zip(1..).map(|(text, number)| Line { number, text }).collect();
    let commands = Comments::find(&lines)?.commands()?;
    Ok(script::own_compiles(&commands).iter().map(|arguments| RunLine::of(arguments)).collect())
}

/// One case for each shader that the file runs or compiles, and so at least one. Where `%if` gives the compilers
/// different commands, each gets a case that `REQUIRES` it.
pub fn read(text: &str) -> Result<Vec<ReadCase>> {
    check_size(text.as_bytes())?;
    let text = plain(text)?;
    let lines = parts::lines(&text)?;
    let comments = Comments::find(&lines)?;
    let parts = Parts::split(&lines);
    let [for_dxc, for_clang] =
        COMPILERS.map(|compiler| script::steps(&comments.commands()?, compiler));
    let steps = [for_dxc?, for_clang?];

    let mut cases = Vec::new();
    let mut room = MAX_BUFFER_BYTES;
    for (index, compiler) in COMPILERS.into_iter().enumerate() {
        for step in &steps[index] {
            let is_shared = steps[1 - index].contains(step);
            if is_shared && index > 0 {
                continue;
            }
            for mut read in read_step(step, &parts, &comments, &mut room)? {
                if !is_shared {
                    read.case.annotations.requires.extend(Condition::parse(compiler));
                }
                if !cases.contains(&read) {
                    cases.push(read);
                }
            }
        }
    }
    if cases.is_empty() {
        let message = "no RUN line runs a shader: add `# RUN: %dxc_target -T cs_6_0 -Fo %t.o \
                       %t/source.hlsl` and `# RUN: %offloader %t/pipeline.yaml %t.o`";
        return Err(ReadError::invalid(None, message));
    }
    Ok(cases)
}

/// `room` is how many bytes of buffers the file may still ask for.
fn read_step(
    step: &Step,
    parts: &Parts,
    comments: &Comments,
    room: &mut usize,
) -> Result<Vec<ReadCase>> {
    let Some(pipeline) = &step.pipeline else {
        // With a pipeline that nothing runs, it has more likely been cut short.
        let compiles = if parts.has_pipeline() { &[] } else { step.compiles()? };
        return compiles.iter().map(|it| read_compile(it, None, parts, comments)).collect();
    };
    let yaml = parts.named(pipeline, step.line)?;
    let survey = description::survey(yaml);
    if let Some(reason) = &survey.why_not_run {
        let read = |compile: &Compile| {
            let stage = arguments::flags(&compile.arguments, compile.line)?.0.stage();
            let read = read_compile(compile, survey.entry(stage)?.as_deref(), parts, comments)?;
            survey.check_kinds(&read.case.source)?;
            let note = format!("{reason}, so the file's expected values are left out");
            Ok(ReadCase { notes: vec![note], ..read })
        };
        return step.compiles()?.iter().map(read).collect();
    }
    let description = description::read(yaml, step.must_fail, room)?;
    let (compile, entry) = (&step.compiles()?[0], &description.pipeline.entry);
    let mut read = read_compile(compile, Some(entry), parts, comments)?;
    let ReadCase { case, notes, .. } = &mut read;
    if case.flags.stage() != ShaderStage::Compute {
        let message =
            format!("`-T {}` is no profile for the pipeline's Compute stage", case.flags.profile);
        return Err(ReadError::invalid(compile.line, message));
    }
    if case.pipeline.entry != *entry {
        let message =
            format!("`-E {}` is not the pipeline's entry point, `{entry}`", case.pipeline.entry);
        return Err(ReadError::invalid(compile.line, message));
    }
    (case.pipeline, case.annotations) = (description.pipeline, comments.annotations()?);
    if step.must_fail {
        notes.push("the test expects upstream's runner to fail, so its expected values and specialisation constants are left out".into());
    } else {
        case.expectation.results = description.results;
        if let Some(prefixes) = &step.check_prefixes {
            let directives = comments.directives(prefixes, step.line)?;
            case.expectation.checks =
                Some(OutputChecks { directives, buffers: description.buffers });
        }
    }
    Ok(vec![read])
}

/// A case that is only compiled. `entry` serves unless the command names one.
fn read_compile(
    compile: &Compile,
    entry: Option<&str>,
    parts: &Parts,
    comments: &Comments,
) -> Result<ReadCase> {
    let (flags, named) = arguments::flags(&compile.arguments, compile.line)?;
    let entry = match flags.stage() {
        ShaderStage::Library => "",
        _ => named.as_deref().or(entry).unwrap_or("main"),
    };
    let (source_line, mut source) = parts.source(&compile.source, compile.line)?;
    if comments.is_ours {
        source = keywords::restore(&source);
    }
    let case = Case::new(source, flags, Pipeline::compile_only(entry));
    let case = Case { annotations: comments.annotations()?.without_devices(), ..case };
    Ok(ReadCase { case, source_line, notes: Vec::new() })
}

impl Case {
    /// The first case in the text of a `.test` file.
    pub fn from_test_file(text: &str) -> Result<Self> {
        Ok(read(text)?.swap_remove(0).case)
    }
}
