//! The identity and source position of a node.

use std::hash::{Hash, Hasher};

use super::Program;
use super::visit::VisitMut;

/// Names one node of one program, from the last [`Program::renumber`] until the next edit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub u32);

/// A range of bytes in the text that was parsed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The line on which it starts, counting from 1.
    pub fn line(self, source: &str) -> usize {
        1 + source.bytes().take(self.range().start).filter(|&byte| byte == b'\n').count()
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Takes no part in equality or hashing, so that trees compare by structure.
#[derive(Clone, Copy, Debug, Default)]
pub struct Node {
    pub id: NodeId,
    pub span: Option<Span>,
}

impl PartialEq for Node {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Node {}

impl Hash for Node {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl Program {
    /// Numbers the nodes densely from 0 in visiting order, and returns how many there are.
    /// Whoever builds or edits a program calls this before handing it on.
    pub fn renumber(&mut self) -> usize {
        struct Counter(u32);
        impl VisitMut<'_> for Counter {
            fn node(&mut self, node: &mut Node) {
                node.id = NodeId(self.0);
                self.0 += 1;
            }
        }
        let mut counter = Counter(0);
        counter.program(self);
        counter.0 as usize
    }
}
