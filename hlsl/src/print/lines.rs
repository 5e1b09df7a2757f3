//! Indentation, and the wrapping of long lines.

use std::cmp::Reverse;

const WIDTH: usize = 100;
/// What a line may hold however deeply it is indented.
const LEAST_ROOM: usize = 60;
const INDENT: &str = "  ";

#[derive(Default)]
pub(super) struct Lines {
    text: String,
    depth: usize,
}

impl Lines {
    pub(super) fn finish(self) -> String {
        self.text
    }

    pub(super) fn fits(&self, line: &str) -> bool {
        line.len() <= room(self.depth)
    }

    pub(super) fn blank(&mut self) {
        self.text.push('\n');
    }

    pub(super) fn line(&mut self, mut line: &str) {
        let mut depth = self.depth;
        loop {
            let (head, rest) = line.split_at(first_break(line, room(depth)));
            self.text.extend(std::iter::repeat_n(INDENT, depth).chain([head, "\n"]));
            if rest.is_empty() {
                return;
            }
            (line, depth) = (rest.trim_start(), self.depth + 2);
        }
    }

    pub(super) fn indented(&mut self, contents: impl FnOnce(&mut Self)) {
        self.depth += 1;
        contents(self);
        self.depth -= 1;
    }
}

fn room(depth: usize) -> usize {
    WIDTH.saturating_sub(depth * INDENT.len()).max(LEAST_ROOM)
}

/// Where to end the first line: after the outermost comma or operator in its second half.
fn first_break(line: &str, room: usize) -> usize {
    if line.len() <= room {
        return line.len();
    }
    let mut nesting = 0;
    let mut breaks = Vec::new();
    for (at, pair) in line.as_bytes().windows(2).enumerate() {
        match pair {
            _ if at >= room && !breaks.is_empty() => break,
            [b'(' | b'[' | b'{', _] => nesting += 1,
            [b')' | b']' | b'}', _] => nesting -= 1,
            [last, b' '] if at >= room / 2 && b",;+-*/%&|^<>=?:".contains(last) => {
                breaks.push((Reverse(nesting), *last == b',', at + 1));
            }
            _ => {}
        }
    }
    breaks.into_iter().max().map_or(line.len(), |(.., at)| at)
}
