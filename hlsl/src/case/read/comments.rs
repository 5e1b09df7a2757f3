//! The comments that speak to lit and FileCheck.

use super::parts::Line;
use super::{ReadError, Result};
use crate::case::filecheck::{Directive, Kind};
use crate::case::keywords::{FORMAT_VERSION, VERSION_KEY};
use crate::case::{Annotations, Condition, ExpectedFailure};

const MAX_DIRECTIVES: usize = 10_000;

/// A keyword counts only at the start of a comment, so that prose and logs around a test do not.
pub struct Comments<'a> {
    /// Without their `#` or `//`.
    lines: Vec<Line<'a>>,
    /// Whether the file carries our version marker.
    pub is_ours: bool,
}

/// One `RUN` line and its continuations.
pub struct Command {
    pub line: usize,
    pub text: String,
}

fn value<'a>(line: &Line<'a>, keyword: &str) -> Option<&'a str> {
    line.text.strip_prefix(keyword)?.strip_prefix(':').map(str::trim)
}

impl<'a> Comments<'a> {
    pub fn find(lines: &[Line<'a>]) -> Result<Self> {
        let comment = |line: &Line<'a>| {
            let text = line.text.trim();
            let body = text.trim_start_matches(['#', '/', ';']);
            (body.len() < text.len()).then(|| Line { text: body.trim_start(), ..*line })
        };
        let lines: Vec<_> = lines.iter().filter_map(comment).collect();
        let marker = lines.iter().find_map(|line| Some((line.number, value(line, VERSION_KEY)?)));
        match marker {
            Some((line, version)) if !version.parse().is_ok_and(|v: u32| v <= FORMAT_VERSION) => {
                let message = format!(
                    "the file is in format version {version}, and this hlslsmith reads up to \
                     {FORMAT_VERSION}: use a newer hlslsmith"
                );
                Err(ReadError::invalid(line, message))
            }
            _ => Ok(Self { lines, is_ours: marker.is_some() }),
        }
    }

    fn for_lit(&self) -> impl Iterator<Item = &Line<'a>> {
        self.lines.iter().take_while(|line| line.text != "END.")
    }

    pub fn commands(&self) -> Result<Vec<Command>> {
        let mut commands = Vec::new();
        let mut unfinished: Option<Command> = None;
        for line in self.for_lit() {
            if value(line, "DEFINE").is_some_and(|text| text.starts_with("%{")) {
                let message = "lit's DEFINE is not supported: write the text out in the RUN lines";
                return Err(ReadError::unsupported(line.number, message));
            }
            let Some(text) = value(line, "RUN") else { continue };
            let mut command =
                unfinished.take().unwrap_or(Command { line: line.number, text: String::new() });
            command.text.extend([text.trim_end_matches('\\'), " "]);
            if text.ends_with('\\') {
                unfinished = Some(command);
            } else {
                commands.push(command);
            }
        }
        match unfinished {
            Some(command) => {
                Err(ReadError::invalid(command.line, "the RUN line ends in `\\`, but none follows"))
            }
            None => Ok(commands),
        }
    }

    pub fn annotations(&self) -> Result<Annotations> {
        let mut annotations = Annotations::default();
        let mut links = Vec::new();
        for line in self.for_lit() {
            let conditions = |keyword| {
                let items = value(line, keyword).unwrap_or_default().split(',');
                let parse = |item| {
                    Condition::parse(item).map_err(|why| ReadError::invalid(line.number, why))
                };
                items.filter(|item| !item.trim().is_empty()).map(parse).collect::<Result<Vec<_>>>()
            };
            annotations.requires.extend(conditions("REQUIRES")?);
            annotations.unsupported.extend(conditions("UNSUPPORTED")?);
            for condition in conditions("XFAIL")? {
                annotations
                    .xfail
                    .push(ExpectedFailure { condition, links: std::mem::take(&mut links) });
            }
            if line.text.starts_with("Bug") || line.text.starts_with("Unimplemented") {
                let words = line.text.split_whitespace();
                links.extend(words.filter(|word| word.starts_with("http")).map(String::from));
            } else if value(line, "UNSUPPORTED").is_some() {
                links.clear();
            }
        }
        Ok(annotations)
    }

    /// The `CHECK` lines for the FileCheck command on `command_line`.
    pub fn directives(&self, prefixes: &[String], command_line: usize) -> Result<Vec<Directive>> {
        let mut directives = Vec::new();
        for line in &self.lines {
            let Some((label, pattern)) = line.text.split_once(':') else { continue };
            let mut suffixes =
                prefixes.iter().filter_map(|prefix| label.strip_prefix(prefix.as_str()));
            let Some((kind, count)) = suffixes.find_map(kind_and_count) else { continue };
            if count > MAX_DIRECTIVES - directives.len() {
                return Err(ReadError::invalid(
                    line.number,
                    format!("more than {MAX_DIRECTIVES} CHECK lines"),
                ));
            }
            let directive = Directive::new(kind, pattern)
                .map_err(|why| ReadError::invalid(line.number, why))?;
            directives.extend(std::iter::repeat_n(directive, count));
        }
        if directives.is_empty() {
            let message =
                format!("FileCheck is run, but there is no `{}:` line", prefixes.join(":` or `"));
            return Err(ReadError::invalid(command_line, message));
        }
        Ok(directives)
    }
}

fn kind_and_count(suffix: &str) -> Option<(Kind, usize)> {
    match suffix.strip_prefix("-COUNT-") {
        Some(count) => Some((Kind::Later, count.parse().ok()?)),
        None => Some((suffix.parse().ok()?, 1)),
    }
}
