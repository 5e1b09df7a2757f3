//! Typed statements. Conditions are scalar `bool`s; mere hints are only in the syntax tree.

use super::{Expr, Slot};
use crate::syntax::Node;

pub type Block = Vec<Stmt>;

#[derive(Clone, Debug)]
pub struct Stmt {
    pub node: Node,
    pub kind: StmtKind,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    /// Gives a variable its first value; a local without one becomes undefined. For a `static`
    /// local it takes effect only the first time that an invocation reaches it.
    Declare {
        slot: Slot,
        components: usize,
        initializer: Option<Expr>,
    },
    Expr(Expr),
    Block(Block),
    If {
        condition: Expr,
        then: Block,
        otherwise: Block,
    },
    /// The selector is a scalar integer.
    Switch {
        selector: Expr,
        arms: Vec<SwitchArm>,
    },
    /// Any of the three loops: `do` is the one that does not `test_first`.
    Loop {
        init: Block,
        condition: Option<Expr>,
        test_first: bool,
        step: Option<Expr>,
        body: Block,
        /// The `n` of `[unroll(n)]`, which DXC may take for a limit on iterations.
        unroll: Option<u32>,
    },
    Break,
    Continue,
    Return(Option<Expr>),
}

#[derive(Clone, Debug)]
pub struct SwitchArm {
    /// In the range of the selector's type. `None` is `default`.
    pub label: Option<i128>,
    pub body: Block,
}
