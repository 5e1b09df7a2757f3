//! How tightly each operator binds, for the parser and the printer alike.

use super::{BinaryOp, Expr, ExprKind, StepOp};

/// From the loosest to the tightest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::FromRepr)]
pub(crate) enum Precedence {
    Comma,
    /// Also that of `?:`. Both group from the right.
    Assignment,
    LogicalOr,
    LogicalAnd,
    BitOr,
    BitXor,
    BitAnd,
    Equality,
    Relation,
    Shift,
    Sum,
    Product,
    Prefix,
    Postfix,
}

impl Precedence {
    pub(crate) fn tighter(self) -> Self {
        Self::from_repr(self as usize + 1).unwrap_or(self)
    }
}

impl BinaryOp {
    pub(crate) fn precedence(self) -> Precedence {
        use BinaryOp::*;
        match self {
            Comma => Precedence::Comma,
            LogicalOr => Precedence::LogicalOr,
            LogicalAnd => Precedence::LogicalAnd,
            BitOr => Precedence::BitOr,
            BitXor => Precedence::BitXor,
            BitAnd => Precedence::BitAnd,
            Equal | NotEqual => Precedence::Equality,
            Less | LessEqual | Greater | GreaterEqual => Precedence::Relation,
            ShiftLeft | ShiftRight => Precedence::Shift,
            Add | Subtract => Precedence::Sum,
            Multiply | Divide | Remainder => Precedence::Product,
        }
    }
}

impl Expr {
    pub(crate) fn precedence(&self) -> Precedence {
        match &self.kind {
            ExprKind::Binary { op, .. } => op.precedence(),
            ExprKind::Assign { .. } | ExprKind::Conditional { .. } => Precedence::Assignment,
            ExprKind::Unary { .. }
            | ExprKind::Step { op: StepOp::PreIncrement | StepOp::PreDecrement, .. }
            | ExprKind::Cast { .. }
            | ExprKind::SizeOf(_)
            | ExprKind::SizeOfType(_) => Precedence::Prefix,
            _ => Precedence::Postfix,
        }
    }
}
