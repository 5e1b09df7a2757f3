//! What a run did, node by node: for the reducer, and for measuring how alive a program is.

use std::ops::Range;

use hlslsmith_hlsl::numeric::Scalar;
use hlslsmith_hlsl::syntax::NodeId;

#[derive(Clone, Debug, Default)]
pub struct Trace {
    nodes: Vec<NodeTrace>,
    /// Every buffer access, one entry for each scalar, in the order executed.
    pub accesses: Vec<Access>,
}

#[derive(Clone, Debug, Default)]
struct NodeTrace {
    reached: bool,
    seen: Option<Seen>,
}

/// The first value of an expression, before any implicit conversion.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seen {
    /// Flattened, matrices row by row. The bits are zero-extended from the type's width.
    pub components: Vec<(Scalar, u64)>,
    /// Whether every invocation got this value every time.
    pub constant: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Access {
    /// An index into the pipeline's resources.
    pub resource: usize,
    /// Which buffer of a resource array.
    pub element: usize,
    pub bytes: Range<u32>,
    pub write: bool,
    pub invocation: u32,
    pub node: NodeId,
}

impl Trace {
    /// Whether any invocation began this statement or expression.
    pub fn reached(&self, node: NodeId) -> bool {
        self.nodes.get(node.0 as usize).is_some_and(|node| node.reached)
    }

    /// `None` for an expression that was never evaluated for its value, or that holds a resource.
    pub fn value(&self, node: NodeId) -> Option<&Seen> {
        self.nodes.get(node.0 as usize)?.seen.as_ref()
    }

    pub(super) fn reach(&mut self, node: NodeId) {
        self.entry(node).reached = true;
    }

    pub(super) fn observe(
        &mut self,
        node: NodeId,
        components: impl Iterator<Item = (Scalar, u64)>,
    ) {
        match &mut self.entry(node).seen {
            Some(seen) => {
                seen.constant = seen.constant && components.eq(seen.components.iter().copied());
            }
            unseen => *unseen = Some(Seen { components: components.collect(), constant: true }),
        }
    }

    fn entry(&mut self, node: NodeId) -> &mut NodeTrace {
        let index = node.0 as usize;
        if index >= self.nodes.len() {
            self.nodes.resize_with(index + 1, NodeTrace::default);
        }
        &mut self.nodes[index]
    }
}
