//! Splits a file into its parts, as `split-file` does.

use super::{MAX_FILE_BYTES, ReadError, Result};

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
    /// A Markdown fence ends a part too.
    pub fn split(lines: &'a [Line<'a>]) -> Self {
        let continues =
            |line: &Line| part_name(line.text).is_none() && !line.text.starts_with("```");
        let pieces = lines.chunk_by(|_, next| continues(next));
        Self(pieces.map(|piece| Part { marker: piece[0], lines: &piece[1..] }).collect())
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
