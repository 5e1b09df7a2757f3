//! A YAML tree whose nodes know their line, and typed access that names what is wrong.

use std::str::FromStr;

use saphyr_parser::{Event, Parser};

use super::parts::Part;
use super::{ReadError, Result};
use crate::case::Format;

const MAX_NESTING: usize = 32;

pub struct Node {
    pub line: usize,
    value: Value,
}

enum Value {
    Scalar(String),
    List(Vec<Node>),
    /// Keys and values in turn.
    Map(Vec<Node>),
}

/// Parses `part` and hands its root to `interpret`.
///
/// YAML forbids tabs in indentation, but editors put them there. Only the schema can tell how
/// wide they were, so the first usual width at which `interpret` succeeds is taken.
pub fn read<T>(part: Part, mut interpret: impl FnMut(&Node) -> Result<T>) -> Result<T> {
    let mut attempt =
        |tab_width| interpret(&parse(&document(part, tab_width)?, part.marker.number)?);
    attempt(8).or_else(|error| match part.lines.iter().any(|line| line.text.contains('\t')) {
        true => attempt(4).or_else(|_| attempt(2)).map_err(|_| error),
        false => Err(error),
    })
}

/// The part as standard YAML, line for line. LLVM's parser lets a bracketed list continue at any
/// indentation, skips its spare commas, and takes any `#` for a comment.
fn document(part: Part, tab_width: usize) -> Result<String> {
    const DEEPER_THAN_ANY_KEY: &str = "                        ";
    let mut document = String::new();
    let mut open_brackets = 0usize;
    let mut previous = ' ';
    for line in part.lines.iter().take_while(|line| line.text.trim_end() != "...") {
        let uncommented = line.text.split('#').next().unwrap_or_default().trim_end();
        let is_quoted = uncommented.contains(['"', '\'']);
        let code = match uncommented.trim_start() {
            start if start.starts_with("//") => "",
            _ if is_quoted => line.text,
            _ => uncommented,
        };
        let start = document.len();
        if open_brackets > 0 && !code.is_empty() {
            document += DEEPER_THAN_ANY_KEY;
        }
        for c in code.chars() {
            match c {
                '\t' => document += &" ".repeat(tab_width - (document.len() - start) % tab_width),
                ',' if !is_quoted && [',', '['].contains(&previous) => {}
                _ => document.push(c),
            }
            match c {
                '[' | '{' if open_brackets == MAX_NESTING => return Err(too_deep(line.number)),
                '[' | '{' => open_brackets += 1,
                ']' | '}' => open_brackets = open_brackets.saturating_sub(1),
                _ => {}
            }
            previous = if c.is_whitespace() { previous } else { c };
        }
        document.push('\n');
    }
    Ok(document)
}

fn too_deep(line: usize) -> ReadError {
    ReadError::invalid(line, format!("the YAML nests deeper than the limit of {MAX_NESTING}"))
}

fn parse(document: &str, lines_before: usize) -> Result<Node> {
    let mut open: Vec<Node> = Vec::new();
    for event in Parser::new_from_str(document) {
        let (event, span) = event.map_err(|error| {
            let line = lines_before + error.marker().line();
            ReadError::invalid(line, format!("the pipeline is not valid YAML: {}", error.info()))
        })?;
        let node = |value| Node { line: lines_before + span.start.line(), value };
        let finished = match event {
            Event::Scalar(text, ..) => Some(node(Value::Scalar(text.into()))),
            Event::SequenceEnd | Event::MappingEnd => open.pop(),
            Event::SequenceStart(..) | Event::MappingStart(..) => {
                let is_list = matches!(event, Event::SequenceStart(..));
                let started =
                    node(if is_list { Value::List(Vec::new()) } else { Value::Map(Vec::new()) });
                if open.len() == MAX_NESTING {
                    return Err(too_deep(started.line));
                }
                open.push(started);
                None
            }
            Event::Alias(_) => {
                return Err(node(Value::List(Vec::new()))
                    .error("YAML aliases are not allowed: write the value out"));
            }
            _ => None,
        };
        match (finished, open.last_mut().map(|parent| &mut parent.value)) {
            (Some(child), Some(Value::List(children) | Value::Map(children))) => {
                children.push(child)
            }
            (Some(root), _) => return Ok(root),
            (None, _) => {}
        }
    }
    Err(ReadError::invalid(lines_before, "the pipeline is empty"))
}

impl Node {
    pub fn error(&self, message: impl Into<String>) -> ReadError {
        ReadError::invalid(self.line, message)
    }

    pub fn text(&self) -> Result<&str> {
        match &self.value {
            Value::Scalar(text) => Ok(text),
            _ => Err(self.error("expected a single value here, not a list or a map")),
        }
    }

    pub fn items(&self) -> Result<&[Node]> {
        match &self.value {
            Value::List(items) => Ok(items),
            Value::Scalar(text) if ["", "~", "null"].contains(&text.as_str()) => Ok(&[]),
            _ => Err(self.error("expected a list here")),
        }
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    pub fn bits(&self, format: Format) -> Result<u64> {
        let text = self.text()?;
        let hint = if format == Format::Float16 {
            ", which takes bit patterns such as 0x3C00"
        } else {
            ""
        };
        format
            .parse(text)
            .ok_or_else(|| self.error(format!("`{text}` is not a value of format {format}{hint}")))
    }

    pub fn number(&self) -> Result<u32> {
        let text = self.text()?;
        let number = Format::UInt32.parse(text).map(|bits| bits as u32);
        number.ok_or_else(|| {
            self.error(format!("`{text}` is not a whole number within the limit of {}", u32::MAX))
        })
    }

    /// A number in `1..=limit`, called `what` in the message.
    pub fn count(&self, what: &str, limit: u32) -> Result<u32> {
        match self.number()? {
            count if (1..=limit).contains(&count) => Ok(count),
            count => Err(self
                .error(format!("{what} is {count}, but must be from 1 to the limit of {limit}"))),
        }
    }

    pub fn boolean(&self) -> Result<bool> {
        match self.text()?.to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" | "y" => Ok(true),
            "false" | "no" | "off" | "n" => Ok(false),
            other => Err(self.error(format!("`{other}` is neither true nor false"))),
        }
    }

    /// One of an enumeration, called `what` in the message.
    pub fn choice<T: FromStr>(&self, what: &str) -> Result<T> {
        let text = self.text()?;
        text.parse().map_err(|_| self.error(format!("`{text}` is not a known {what}")))
    }

    /// The node as a map, whatever its keys.
    pub fn any_map(&self) -> Result<Map<'_>> {
        match &self.value {
            Value::Map(entries) => Ok(Map { node: self, entries }),
            _ => Err(self.error("expected `Key: value` lines here")),
        }
    }

    /// The node as a map with no keys but `known`, and none twice.
    pub fn map(&self, known: &[&str]) -> Result<Map<'_>> {
        let map = self.any_map()?;
        let mut seen = Vec::new();
        for key in map.entries.iter().step_by(2) {
            let name = key.text()?;
            if !known.contains(&name) {
                return Err(key
                    .error(format!("unknown key `{name}`: expected one of {}", known.join(", "))));
            }
            if seen.contains(&name) {
                return Err(key.error(format!("the key `{name}` is given twice")));
            }
            seen.push(name);
        }
        Ok(map)
    }
}

pub struct Map<'a> {
    node: &'a Node,
    entries: &'a [Node],
}

impl<'a> Map<'a> {
    pub fn get(&self, key: &str) -> Option<&'a Node> {
        self.entries.chunks_exact(2).find(|entry| entry[0].text() == Ok(key)).map(|entry| &entry[1])
    }

    pub fn required(&self, key: &str) -> Result<&'a Node> {
        self.get(key).ok_or_else(|| self.node.error(format!("the key `{key}` is missing")))
    }

    pub fn optional<T>(
        &self,
        key: &str,
        read: impl FnOnce(&'a Node) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    /// The list under `key`, which is empty if there is none.
    pub fn list(&self, key: &str) -> Result<&'a [Node]> {
        self.get(key).map_or(Ok(&[]), Node::items)
    }
}
