//! Splits a file into its parts, as `split-file` does.

use super::{MAX_FILE_BYTES, ReadError, Result};
use crate::parse::token_ranges;

const MAX_INCLUDES: usize = 64;

#[derive(Clone, Copy)]
pub struct Line<'a> {
    /// From 1.
    pub number: usize,
    pub text: &'a str,
}

fn part_name(line: &str) -> Option<&str> {
    ["#", "//", ";"]
        .iter()
        .find_map(|lead| line.strip_prefix(lead)?.strip_prefix("--- "))
        .map(str::trim)
}

/// What stands before the first part marker, as when a test is quoted in a message.
pub fn margin(text: &str) -> Option<&str> {
    text.lines().find_map(|line| {
        let marker = line.trim_start_matches([' ', '\t', '>']);
        let name = part_name(marker)?;
        (name.ends_with(".hlsl") || name.ends_with(".yaml"))
            .then(|| &line[..line.len() - marker.len()])
    })
}

/// The lines of a test, without their margin.
pub fn lines(text: &str) -> Result<Vec<Line<'_>>> {
    let margin = margin(text).ok_or_else(|| {
        ReadError::invalid(
            None,
            "this is not a .test file: it has no line such as `#--- source.hlsl`",
        )
    })?;
    let unquoted = text.lines().map(|line| {
        line.strip_prefix(margin).or(line.strip_prefix(margin.trim_end())).unwrap_or(line)
    });
    Ok(unquoted.zip(1..).map(|(text, number)| Line { number, text }).collect())
}

/// A part's marker and the lines after it.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub marker: Line<'a>,
    pub lines: &'a [Line<'a>],
}

pub struct Parts<'a>(Vec<Part<'a>>);

impl<'a> Parts<'a> {
    /// A Markdown fence ends a part too, unless it is in a comment of a shader.
    pub fn split(lines: &'a [Line<'a>]) -> Self {
        let part = |piece: &'a [Line<'a>]| {
            let (marker, lines) = (piece[0], &piece[1..]);
            let is_yaml = marker.text.trim_end().ends_with(".yaml");
            let text: String = lines.iter().flat_map(|line| [line.text, "\n"]).collect();
            let mut tokens = token_ranges(if is_yaml { "" } else { &text }).into_iter().peekable();
            let mut start = 0;
            let is_fence = |line: &Line| {
                while tokens.next_if(|token| token.end <= start).is_some() {}
                let is_code = is_yaml || tokens.peek().is_some_and(|token| token.start <= start);
                start += line.text.len() + 1;
                is_code && line.text.starts_with("```")
            };
            Part { marker, lines: &lines[..lines.iter().position(is_fence).unwrap_or(lines.len())] }
        };
        Self(lines.chunk_by(|_, next| part_name(next.text).is_none()).map(part).collect())
    }

    pub fn has_pipeline(&self) -> bool {
        let mut names = self.0.iter().filter_map(|part| part_name(part.marker.text));
        names.any(|name| name.ends_with(".yaml"))
    }

    fn all(&self, name: &str) -> impl Iterator<Item = Part<'a>> {
        self.0.iter().copied().filter(move |part| part_name(part.marker.text) == Some(name))
    }

    /// The part that the command on `line` names.
    pub fn named(&self, name: &str, line: usize) -> Result<Part<'a>> {
        let mut parts = self.all(name);
        match (parts.next(), parts.next()) {
            (Some(part), None) => Ok(part),
            (_, Some(second)) => {
                let message = format!("a second part is named `{name}`: keep one test in a file");
                Err(ReadError::invalid(second.marker.number, message))
            }
            (None, _) => {
                let message =
                    format!("the command names `{name}`, but there is no `#--- {name}` part");
                Err(ReadError::invalid(line, message))
            }
        }
    }

    /// A shader and the number of its first line, with the parts that it includes pasted in.
    pub fn source(&self, name: &str, line: usize) -> Result<(usize, String)> {
        let part = self.named(name, line)?;
        let start =
            part.lines.iter().position(|line| !line.text.trim().is_empty()).ok_or_else(|| {
                ReadError::invalid(part.marker.number, format!("the part `{name}` is empty"))
            })?;
        let mut source = String::new();
        let mut includes = 0;
        let mut pending: Vec<_> = part.lines[start..].iter().rev().collect();
        while let Some(line) = pending.pop() {
            let included =
                line.text.trim().strip_prefix("#include").map(|name| name.trim().trim_matches('"'));
            match included.and_then(|name| self.all(name).next()) {
                Some(part) => pending.extend(part.lines.iter().rev()),
                None => source.extend([line.text, "\n"]),
            }
            includes += usize::from(included.is_some());
            if includes > MAX_INCLUDES || source.len() > MAX_FILE_BYTES {
                let message =
                    format!("more than {MAX_INCLUDES} includes, or more text than a file may hold");
                return Err(ReadError::invalid(line.number, message));
            }
        }
        Ok((part.lines[start].number, format!("{}\n", source.trim_end())))
    }
}
