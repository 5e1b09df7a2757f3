//! The user's files as cases.

mod bare;
mod request;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hlslsmith_harness::include::{self, LineMap, Pasted, Search};
use hlslsmith_hlsl::case::{self, Case, Flags, ReadCase, ReadError};
use hlslsmith_hlsl::diagnostic::{Diagnostic, DiagnosticKind};
use walkdir::WalkDir;

pub use self::request::Request;

/// A case of a user's file. Its source includes nothing.
pub struct Input {
    pub case: Case,
    pub lines: LineMap,
    /// What the file asks for and the case leaves out.
    pub notes: Vec<String>,
}

/// `paths`, with each folder replaced by the files in it that have one of the `extensions`.
pub fn files(paths: &[PathBuf], extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let before = files.len();
        for entry in WalkDir::new(path).sort_by_file_name() {
            let file =
                entry.with_context(|| format!("cannot search {}", path.display()))?.into_path();
            if file.is_file() && extensions.iter().any(|wanted| has_extension(&file, wanted)) {
                files.push(file);
            }
        }
        ensure!(
            files.len() > before,
            "{} holds no .{} file",
            path.display(),
            extensions.join(" or .")
        );
    }
    Ok(files)
}

pub fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

/// At least one.
pub fn cases(path: &Path, request: &Request) -> Result<Vec<Input>, ReadError> {
    let text = case::read_text(path)?;
    if !case::is_test_file(&text) && !has_extension(path, "test") {
        return bare::inputs(path, &text, request);
    }
    let is_asked_for = |ReadCase { case, .. }: &ReadCase| {
        request.entry.as_ref().is_none_or(|entry| *entry == case.pipeline.entry)
            && request.stage().is_none_or(|stage| stage == case.flags.stage())
    };
    let input = |ReadCase { mut case, source_line, notes }| {
        request.apply(&mut case.flags);
        let Pasted { text, lines } =
            paste(path, &case.source, source_line, &case.flags, request, true)?;
        Ok(Input { case: Case { source: text, ..case }, lines, notes })
    };
    let inputs: Result<Vec<_>, ReadError> =
        case::read(&text)?.into_iter().filter(is_asked_for).map(input).collect();
    Some(inputs?).filter(|inputs| !inputs.is_empty()).ok_or_else(|| {
        invalid("the test has no shader of that entry point and stage: leave out -E and -T".into())
    })
}

/// With the line of the user's file that it is about.
pub fn describe(refusal: &Diagnostic, case: &Case, lines: &LineMap) -> String {
    match refusal.line(&case.source) {
        Some(line) => format!("{}: {refusal}", lines.describe(line)),
        None => refusal.to_string(),
    }
}

fn paste(
    path: &Path,
    source: &str,
    first_line: usize,
    flags: &Flags,
    request: &Request,
    is_confined: bool,
) -> Result<Pasted, ReadError> {
    let folder = path.parent().unwrap_or(Path::new(""));
    let search = Search { folder, more_folders: &request.include_folders, is_confined };
    include::paste(&request.prelude(flags), source, first_line, search, &defines_of_dxc(flags))
        .map_err(invalid)
}

fn defines_of_dxc(flags: &Flags) -> Vec<String> {
    let minor = flags.minor_version().map(|minor| format!("__SHADER_TARGET_MINOR={minor}"));
    minor.into_iter().chain(flags.defines()).collect()
}

fn invalid(message: String) -> ReadError {
    ReadError { kind: DiagnosticKind::Invalid, message, line: None }
}
