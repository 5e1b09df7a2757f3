//! Statements.

use super::{Attribute, Declaration, Expr, Node, Variable};

/// The statements of one scope. The body of a branch or loop is always a block, braced or not.
pub type Block = Vec<Stmt>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stmt {
    pub node: Node,
    pub attributes: Vec<Attribute>,
    pub kind: StmtKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum StmtKind {
    /// One variable: `int a, b;` is two statements.
    Variable(Box<Variable>),
    /// A local struct, enum or typedef.
    Declaration(Box<Declaration>),
    Expr(Expr),
    Block(Block),
    /// An empty `otherwise` is no `else`.
    If {
        condition: Expr,
        then: Block,
        otherwise: Block,
    },
    Switch {
        selector: Expr,
        arms: Vec<SwitchArm>,
    },
    /// `init` holds variables of one base type, or one expression.
    For {
        init: Block,
        condition: Option<Expr>,
        step: Option<Expr>,
        body: Block,
    },
    While {
        condition: Expr,
        body: Block,
    },
    DoWhile {
        body: Block,
        condition: Expr,
    },
    Break,
    Continue,
    Discard,
    Return(Option<Expr>),
}

/// One label and the statements up to the next, into which it falls unless it jumps.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SwitchArm {
    /// `None` is `default`.
    pub label: Option<Expr>,
    pub body: Block,
}

impl From<StmtKind> for Stmt {
    fn from(kind: StmtKind) -> Self {
        Self { node: Node::default(), attributes: Vec::new(), kind }
    }
}

impl From<Expr> for Stmt {
    fn from(expr: Expr) -> Self {
        StmtKind::Expr(expr).into()
    }
}

impl From<Variable> for Stmt {
    fn from(variable: Variable) -> Self {
        StmtKind::Variable(Box::new(variable)).into()
    }
}
